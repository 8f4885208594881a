//! How a primitive is defined and run. It is a row in a table: a name, and then its cases.
//!
//!     "SQUARE" [Int(n)] => Int(n.checked_mul(*n)?), [x] => float(real(x)? * real(x)?)?;
//!
//! A case is the shape of the arguments and the result. A primitive need know only what is common:
//! if no case fits, or a `?` meets `None`, it declines, and Lisp has a turn. See `decline`.

use super::{
    FUNCTION, MACRO, Outcome, PRIMITIVE, Primitive, Row, Symbol, Value, Value::*, elements, get,
    intern, list, lookup,
};
use crate::{Node, Stack, value};

pub type Table = &'static [Primitive];

/// Defines a `Table`. Unless another way is named, its rows are run by `operate`.
macro_rules! primitives {
    ($table:ident: $($rows:tt)*) => {
        primitives! { $table, operate: $($rows)* }
    };
    ($table:ident, $run:ident: $($name:literal $($args:pat $(if $if:expr)? => $to:expr),+;)*) => {
        pub const $table: $crate::runtime::machine::Table = &[$({
            const ROW: $crate::runtime::machine::Row = |args| match *args {
                $($args $(if $if)? => Some($to.into()),)+
                #[allow(unreachable_patterns)]
                _ => None,
            };
            $crate::runtime::machine::Primitive {
                name: $name,
                row: ROW,
                analyse: |head, parts| $crate::node(move |stack| {
                    $crate::runtime::machine::$run(&head, &parts, stack, ROW)
                }),
            }
        }),*];
    };
}
pub(crate) use primitives;

/// The primitive for a call of `head`, if there is one. A name such as `+` is also a macro, which
/// rewrites `(+ a b c)` into calls with two arguments.
pub fn primitive_for(head: &Symbol, args: &[Value]) -> Option<&'static Primitive> {
    let entry = head.entry?;
    let has_function = entry.starts[FUNCTION] > 0 && !head.name.starts_with('%');
    let has_macro = args.len() != 2 && get(&head.slots[MACRO]) != Nil;
    entry.primitive.filter(|_| !(has_macro || (has_function && needs_expanding(head, args))))
}

/// A call with keywords, as in `(find c text :start 1)`, is for the library's function. And once a
/// local function has had the name, only `%expand` can tell which is meant.
fn needs_expanding(head: &Symbol, args: &[Value]) -> bool {
    const NOTES: usize = 8;
    let starts = |it: &Value, start| matches!(it, Name(name) if name.name.starts_with(start));
    let is_local = |note: &Value| matches!(note, Cons(note) if starts(&get(&note.car), "%LOCAL"));
    (args.len() > 2 && args[1..].iter().any(|arg| starts(arg, ":")))
        || elements(&get(&head.slots[NOTES])).is_some_and(|notes| notes.iter().any(is_local))
}

/// Runs a primitive. Short argument lists stay off the heap.
#[inline(never)]
pub fn operate(head: &Symbol, parts: &[Node], stack: &mut Stack, row: Row) -> Outcome {
    let run = |args: &[&Value], stack| row(args).unwrap_or_else(|| decline(head, args, stack));
    let mut next = |node| value(node, stack);
    match parts {
        [a] => run(&[&next(a)?], stack),
        [a, b] => run(&[&next(a)?, &next(b)?], stack),
        [a, b, c] => run(&[&next(a)?, &next(b)?, &next(c)?], stack),
        [a, b, c, d] => run(&[&next(a)?, &next(b)?, &next(c)?, &next(d)?], stack),
        _ => operate_on_many(head, parts, stack, row),
    }
}

/// Kept apart, as its large frame would lessen how deep every recursion can go.
#[inline(never)]
fn operate_on_many(head: &Symbol, parts: &[Node], stack: &mut Stack, row: Row) -> Outcome {
    let run = |args: &[&Value], stack| row(args).unwrap_or_else(|| decline(head, args, stack));
    let mut args = [const { Nil }; 10];
    if parts.len() > args.len() {
        let args = parts.iter().map(|part| value(part, stack)).collect::<Outcome<Vec<_>>>()?;
        return run(&Vec::from_iter(&args), stack);
    }
    for (arg, part) in args.iter_mut().zip(parts) {
        *arg = value(part, stack)?;
    }
    run(&args.each_ref()[..parts.len()], stack)
}

/// The same, but a variable or a constant is lent to the row where it lies, and not copied.
#[inline(always)]
pub fn operate_inline(head: &Symbol, parts: &[Node], stack: &mut Stack, row: Row) -> Outcome {
    let run = |args: &[&Value], stack| row(args).unwrap_or_else(|| decline(head, args, stack));
    let lent = match parts {
        [a] if let Some(a) = lend(a, stack) => row(&[a]),
        [a] => return run(&[&value(a, stack)?], stack),
        [a, b] if let (Some(a), Some(b)) = (lend(a, stack), lend(b, stack)) => row(&[a, b]),
        [a, b] => return run(&[&value(a, stack)?, &value(b, stack)?], stack),
        [a, b, c] if let [Some(a), Some(b), Some(c)] = [a, b, c].map(|it| lend(it, stack)) => {
            row(&[a, b, c])
        }
        _ => return operate(head, parts, stack, row),
    };
    // Fetching what could be lent has no effects, so it can be done again in order to decline.
    lent.unwrap_or_else(|| operate(head, parts, stack, |_| None))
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
pub fn decline(head: &Symbol, args: &[&Value], stack: &mut Stack) -> Outcome {
    let (start, args) = (stack.len(), args.iter().copied().cloned());
    let is_defined = |slot: &usize| head.entry.is_some_and(|entry| entry.starts[*slot] > 0);
    match [PRIMITIVE, FUNCTION].into_iter().find(is_defined) {
        Some(slot) => stack.extend([lookup(head, slot)?].into_iter().chain(args)),
        None => {
            stack.extend([intern("%DECLINED"), intern(&head.name), list(&Vec::from_iter(args))])
        }
    }
    Ok(TailCall(start))
}
