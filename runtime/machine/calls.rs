//! Calls that a loop makes into Lisp, and the two primitives that work on the caller's own stack.

use super::{
    FUNCTION, MOST_ARGUMENTS, Outcome, Primitive, Row, Table, Value, Value::*, call, decline, get,
    intern, walk,
};
use crate::{Node, Stack, finish, node, value};

/// A function that a loop calls again and again, for its first value. One that stands for a
/// primitive, as `#'<` does, is not entered at all unless its row declines.
pub struct Callee<'a> {
    function: &'a Value,
    row: Option<Row>,
    stack: Stack,
}

impl Callee<'_> {
    pub fn new(function: &Value) -> Callee<'_> {
        Callee { function, row: row_for(function), stack: vec![] }
    }

    #[inline]
    pub fn call(&mut self, args: &[&Value]) -> Outcome {
        let result = self.row.and_then(|row| row(args)).unwrap_or_else(|| self.enter(args))?;
        Ok(if let Several(values) = result { get(&values.car) } else { result })
    }

    /// What this gives for `element` as a `:key`, which may be `nil`.
    #[inline]
    pub fn key_of(&mut self, element: &Value) -> Outcome {
        if *self.function == Nil { Ok(element.clone()) } else { self.call(&[element]) }
    }

    #[inline(never)]
    fn enter(&mut self, args: &[&Value]) -> Outcome {
        self.stack.reserve(16);
        self.stack.push(self.function.clone());
        self.stack.extend(args.iter().copied().cloned());
        finish(TailCall(0), 0, &mut self.stack)
    }
}

fn row_for(function: &Value) -> Option<Row> {
    let name = match function {
        Closure(closure) if let Cons(own) = closure.code.parameters.first()? => get(&own.car),
        other => other.clone(),
    };
    let Name(symbol) = &name else { return None };
    let primitive = symbol.entry?.primitive?;
    (name == *function || get(&symbol.slots[FUNCTION]) == *function).then_some(primitive.row)
}

pub const CALLING: Table = &[
    Primitive {
        name: "%APPLY",
        row: |_| None,
        analyse: |head, parts| {
            node(move |stack| {
                let [function, args] = &*parts else { return decline(&head, &[], stack) };
                let (function, args) = (value(function, stack)?, value(args, stack)?);
                spread(&function, &args, stack)
                    .unwrap_or_else(|| decline(&head, &[&function, &args], stack))
            })
        },
    },
    Primitive {
        name: "%TAKE-KEYS",
        row: |_| None,
        analyse: |head, parts| {
            node(move |stack| {
                let [args, keys, variables @ ..] = &*parts else {
                    return decline(&head, &[], stack);
                };
                let (args, keys) = (value(args, stack)?, value(keys, stack)?);
                match take_keys(&args, &keys, variables, stack) {
                    Some(true) => Ok(Nil),
                    _ => call(intern("%CHECK-KEYS"), &[args, keys]),
                }
            })
        },
    },
];

/// Pushes a call, as `funcall` does, whose arguments are the elements of a list.
fn spread(function: &Value, args: &Value, stack: &mut Stack) -> Option<Outcome> {
    let start = stack.len();
    stack.push(function.clone());
    let ended = walk(args, |count, arg| {
        stack.push(arg);
        count as usize == MOST_ARGUMENTS
    });
    matches!(ended, Some((_, Nil))).then_some(Ok(TailCall(start)))
}

/// Gives each of `variables` its keyword argument, if it has one. `keys` is a list of their owner
/// and their keywords. Returns whether all the arguments were well formed and known.
fn take_keys(args: &Value, keys: &Value, variables: &[Node], stack: &mut Stack) -> Option<bool> {
    let Cons(keys) = keys else { return None };
    let (keys, top) = (get(&keys.cdr), stack.len().wrapping_sub(1));
    let mut all_known = true;
    let (count, _) = walk(args, |i, key| {
        if i % 2 == 0 {
            // Of two arguments with one keyword the first counts, so it is looked up afresh.
            match (walk(&keys, |_, known| known == key), find_key(args, &key)) {
                (Some((place, Cons(_))), Some(Cons(found)))
                    if let Some(Node::Local(depth)) = variables.get(place as usize) =>
                {
                    stack[top - depth] = get(&found.car);
                }
                _ => all_known = false,
            }
        }
        false
    })?;
    Some(all_known && count % 2 == 0)
}

/// What follows `key` in a property list.
pub fn find_key(plist: &Value, key: &Value) -> Option<Value> {
    Some(match walk(plist, |i, it| i % 2 == 0 && it == *key)? {
        (_, Cons(found)) => get(&found.cdr),
        _ => Nil,
    })
}
