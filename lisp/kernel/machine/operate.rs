//! How a primitive is defined and run. It is a row in a table: a name, and then its cases.
//!
//!     "SQUARE" [Int(n)] => Int(n.checked_mul(*n)?), [x] => float(real(x)? * real(x)?)?;
//!
//! A case is the shape of the arguments and the result. A primitive need know only what is common:
//! if no case fits, or a `?` meets `None`, it declines, and Lisp has a turn. See `decline`.

use super::{
    FUNCTION, MACRO, Outcome, PRIMITIVE, Symbol, Value, Value::*, check_limits, get, intern, list,
    lookup,
};
use crate::{Node, Stack, finish, value};
use std::rc::Rc;

pub struct Primitive {
    pub name: &'static str,
    /// Makes the node for a call, from its operator and its analysed arguments.
    pub analyse: fn(Rc<Symbol>, Box<[Node]>) -> Node,
}

pub type Table = &'static [Primitive];

/// Defines a `Table`. Unless another way is named, its rows are run by `operate`.
macro_rules! primitives {
    ($table:ident: $($rows:tt)*) => {
        primitives! { $table, operate: $($rows)* }
    };
    ($table:ident, $run:ident: $($name:literal $($args:pat $(if $if:expr)? => $to:expr),+;)*) => {
        pub const $table: $crate::kernel::machine::Table = &[$($crate::kernel::machine::Primitive {
            name: $name,
            analyse: |head, parts| $crate::node(move |stack| {
                $crate::kernel::machine::$run(&head, &parts, stack, |args| match *args {
                    $($args $(if $if)? => Some($to.into()),)+
                    #[allow(unreachable_patterns)]
                    _ => None,
                })
            }),
        }),*];
    };
}
pub(crate) use primitives;

/// A row's result is a value, or an `Outcome` if it may run Lisp and so throw.
type Row = fn(&[&Value]) -> Option<Outcome>;

impl From<Value> for Outcome {
    fn from(value: Value) -> Outcome {
        Ok(value)
    }
}

/// The primitive for a call of `head`, if there is one. A name such as `+` is also a macro, which
/// rewrites `(+ a b c)` into calls with two arguments.
pub fn primitive_for(head: &Symbol, args: &[Value]) -> Option<&'static Primitive> {
    head.entry?.primitive.filter(|_| args.len() == 2 || get(&head.slots[MACRO]) == Nil)
}

/// Runs a primitive. Short argument lists stay off the heap.
#[inline(never)]
pub fn operate(head: &Symbol, parts: &[Node], stack: &mut Stack, row: Row) -> Outcome {
    let run = |args: &[&Value]| row(args).unwrap_or_else(|| decline(head, args));
    let mut next = |node| value(node, stack);
    match parts {
        [a] => run(&[&next(a)?]),
        [a, b] => run(&[&next(a)?, &next(b)?]),
        [a, b, c] => run(&[&next(a)?, &next(b)?, &next(c)?]),
        [a, b, c, d] => run(&[&next(a)?, &next(b)?, &next(c)?, &next(d)?]),
        _ => run(&Vec::from_iter(&parts.iter().map(next).collect::<Outcome<Vec<_>>>()?)),
    }
}

/// The same, but a variable or a constant is lent to the row where it lies, and not copied.
#[inline(always)]
pub fn operate_inline(head: &Symbol, parts: &[Node], stack: &mut Stack, row: Row) -> Outcome {
    let run = |args: &[&Value]| row(args).unwrap_or_else(|| decline(head, args));
    match parts {
        [a] if let Some(a) = lend(a, stack) => run(&[a]),
        [a] => run(&[&value(a, stack)?]),
        [a, b] if let (Some(a), Some(b)) = (lend(a, stack), lend(b, stack)) => run(&[a, b]),
        [a, b] => run(&[&value(a, stack)?, &value(b, stack)?]),
        [a, b, c] if let [Some(a), Some(b), Some(c)] = [a, b, c].map(|it| lend(it, stack)) => {
            run(&[a, b, c])
        }
        _ => operate(head, parts, stack, row),
    }
}

#[inline(always)]
fn lend<'a>(node: &'a Node, stack: &'a Stack) -> Option<&'a Value> {
    match node {
        Node::Constant(value) => Some(value),
        Node::Local(depth) => stack.iter().nth_back(*depth).filter(|it| !matches!(it, Shared(_))),
        Node::Form(_) => None,
    }
}

/// Leaves a call to the `%defprimitive` of the same name, or else to the library's function of that
/// name. They know the rare cases, and how to word an error.
#[cold]
fn decline(head: &Symbol, args: &[&Value]) -> Outcome {
    let args = Vec::from_iter(args.iter().copied().cloned());
    let is_defined = |slot: &usize| head.entry.is_some_and(|entry| entry.starts[*slot] > 0);
    match [PRIMITIVE, FUNCTION].into_iter().find(is_defined) {
        Some(slot) => call(lookup(head, slot)?, &args),
        None => call(intern("%DECLINED"), &[intern(&head.name), list(&args)]),
    }
}

/// Calls a Lisp function from Rust, on a stack of its own.
pub fn call(function: Value, args: &[Value]) -> Outcome {
    let mut stack = Vec::with_capacity(32);
    stack.push(function);
    stack.extend_from_slice(args);
    finish(TailCall(0), 0, &mut stack)
}

/// A long loop gives up by declining: the call into Lisp then throws.
pub fn within_limits() -> bool {
    check_limits().is_ok()
}

pub fn truth(condition: bool) -> Value {
    if condition { True } else { Nil }
}
