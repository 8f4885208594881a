//! The limits of time, heap and stack that stop a form which runs away.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

const HEAP_LIMIT: isize = 1 << 30;
pub const STACK_LIMIT: usize = 400 << 20;
pub const MOST_ARGUMENTS: usize = 1 << 22;
pub const MOST_ITEMS: usize = 1 << 25;

/// In milliseconds, counted down by `supervise`.
pub static TIME_LEFT: AtomicI64 = AtomicI64::new(0);

thread_local! {
    pub static HEAP_LEFT: Cell<isize> = const { Cell::new(HEAP_LIMIT) };
    static STACK_END: usize = stack_address() - STACK_LIMIT;
}

pub fn charge(bytes: usize) {
    HEAP_LEFT.set(HEAP_LEFT.get() - bytes as isize);
}

pub fn refund(bytes: usize) {
    HEAP_LEFT.set(HEAP_LEFT.get() + bytes as isize);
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

fn stack_address() -> usize {
    let here = 0u8;
    (&raw const here).addr()
}

#[inline]
pub fn exceeded_limit() -> Option<&'static str> {
    let too_deep = STACK_END.with(|end| stack_address() < *end);
    if TIME_LEFT.load(Relaxed) < 0 {
        Some("time")
    } else if HEAP_LEFT.get() < 0 {
        Some("heap")
    } else {
        too_deep.then_some("stack")
    }
}

/// A long loop gives up by declining: the call into Lisp then throws.
pub fn within_limits() -> bool {
    exceeded_limit().is_none()
}
