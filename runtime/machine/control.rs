//! Passing control from Rust to Lisp: by a call, or by a throw.

use super::{Outcome, Thrown, Value, Value::*, exceeded_limit, string};
use crate::finish;
use std::cell::RefCell;

/// Calls a Lisp function from Rust, on a stack of its own.
pub fn call(function: Value, args: &[Value]) -> Outcome {
    let mut stack = Vec::with_capacity(32);
    stack.push(function);
    stack.extend_from_slice(args);
    finish(TailCall(0), 0, &mut stack)
}

thread_local! {
    pub static THROW: RefCell<(Value, Value)> = const { RefCell::new((Nil, Nil)) };
}

pub fn throw<T>(tag: Value, value: Value) -> Outcome<T> {
    THROW.set((tag, value));
    Err(Thrown)
}

pub fn take_thrown_value() -> Value {
    let (_tag, value) = THROW.replace((Nil, Nil));
    value
}

/// Every call, loop turn and nested form passes here, so nothing that the model writes runs away.
pub fn check_limits() -> Outcome<()> {
    exceeded_limit().map_or(Ok(()), |limit| throw(True, string(limit)))
}
