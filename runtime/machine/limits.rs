//! Throws, and the limits of time, heap and stack that stop a form which runs away.

use super::{Value, Value::*, charge, refund, string};
use std::cell::{Cell, RefCell};
use std::hint::black_box;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// A throw is under way. Its tag and value wait in `THROW`, so that an `Outcome` fits registers.
pub struct Thrown;
pub type Outcome<T = Value> = Result<T, Thrown>;

pub const HEAP_LIMIT: isize = 1 << 30;
pub const STACK_LIMIT: usize = 400 << 20;
pub const MOST_ARGUMENTS: usize = 1 << 22;
pub const MOST_ITEMS: usize = 1 << 25;

/// What a symbol is taken to cost the allocator.
pub const SYMBOL_BYTES: usize = 320;

/// In milliseconds, counted down by `supervise`.
pub static TIME_LEFT: AtomicI64 = AtomicI64::new(0);

thread_local! {
    pub static THROW: RefCell<(Value, Value)> = const { RefCell::new((Nil, Nil)) };
    pub static HEAP_LEFT: Cell<isize> = const { Cell::new(HEAP_LIMIT) };
    pub static STACK_END: usize = stack_address() - STACK_LIMIT;
}

pub fn throw<T>(tag: Value, value: Value) -> Outcome<T> {
    THROW.set((tag, value));
    Err(Thrown)
}

pub fn take_thrown_value() -> Value {
    let (_tag, value) = THROW.replace((Nil, Nil));
    value
}

/// Bytes that count towards the heap limit until they are dropped.
pub struct Weight(usize);

pub fn weigh(bytes: usize) -> Weight {
    charge(bytes);
    Weight(bytes)
}

impl Drop for Weight {
    fn drop(&mut self) {
        refund(self.0);
    }
}

/// Lowers the heap limit if the system would refuse that much, as it does under `ulimit -v`.
pub fn fit_heap() {
    let is_available =
        |bytes: isize| black_box(&mut Vec::<u8>::new()).try_reserve(bytes as _).is_ok();
    while !is_available(HEAP_LEFT.get() / 4 * 5) {
        HEAP_LEFT.set(HEAP_LEFT.get() / 2);
    }
}

pub fn stack_address() -> usize {
    let here = 0u8;
    (&raw const here).addr()
}

/// Every call, loop turn and nested form passes here, so nothing that the model writes runs away.
pub fn check_limits() -> Outcome<()> {
    let too_deep = STACK_END.with(|end| stack_address() < *end);
    let limit = if TIME_LEFT.load(Relaxed) < 0 {
        "time"
    } else if HEAP_LEFT.get() < 0 {
        "heap"
    } else if too_deep {
        "stack"
    } else {
        return Ok(());
    };
    throw(True, string(limit))
}
