//! What saving the skills asks of the kernel: to see that a value has changed, and into a closure.

use super::{Value, Value::*, call, elements, get, id, list, pair, prepend, primitives, size};
use std::collections::HashMap;
use std::rc::Rc;

// A variable that a closure has captured is shown to Lisp as the cons whose car holds it.
primitives! { SURVEYING:
    "%SURVEY" [values, Int(room)] => survey(&elements(values)?, *room);
    "%CAPTURED" [Closure(function)] => {
        let variables = function.code.captured_names.iter().zip(&function.captured);
        let variables = variables.map(|(name, cell)| Cons(pair(name.clone(), unbox(cell))));
        list(&variables.collect::<Vec<_>>())
    };
    "%APPLY-TO-CELLS" [function, cells] => {
        let share = |cell| if let Cons(cell) = cell { Shared(cell) } else { cell };
        call(function.clone(), &Vec::from_iter(elements(cells)?.into_iter().map(share)))
    };
}

fn unbox(cell: &Value) -> Value {
    if let Shared(cell) = cell { Cons(cell.clone()) } else { cell.clone() }
}

/// Returns a fingerprint for each of `values`, consed onto the parts that several of them hold.
/// A fingerprint changes too when one of those parts comes to be shared, or ceases to be.
fn survey(values: &[Value], room: i64) -> Value {
    let walks: Vec<_> = values.iter().map(|value| walk(value, room)).collect();
    let mut holders = HashMap::new();
    for address in walks.iter().flatten().flat_map(|(_, parts)| parts.keys()) {
        *holders.entry(*address).or_insert(0) += 1;
    }
    let (mut fingerprints, mut shared) = (vec![], vec![]);
    for walk in &walks {
        fingerprints.push(walk.as_ref().map_or(Nil, |(hash, parts)| {
            let start = shared.len();
            shared.extend(parts.values().filter(|part| holders[&id(part)] > 1).cloned());
            Int(shared[start..].iter().map(id).fold(*hash, i64::wrapping_add))
        }));
    }
    prepend(&[list(&fingerprints)], list(&shared))
}

/// Hashes all that `value` holds, and finds the parts that something else may hold as well.
/// Gives up after `room` parts and characters.
fn walk(value: &Value, mut room: i64) -> Option<(i64, HashMap<i64, Value>)> {
    let mix =
        |hash: i64, more: i64| (hash ^ more).wrapping_mul(0x2545_f491_4f6c_dd1d).rotate_left(29);
    let (mut hash, mut parts, mut work) = (0, HashMap::new(), vec![value.clone()]);
    while let Some(part) = work.pop() {
        let (kind, references) = match &part {
            Nil => (1, 0),
            True => (2, 0),
            Int(_) => (3, 0),
            Float(_) => (4, 0),
            Char(_) => (5, 0),
            Cons(it) => (0, Rc::strong_count(it)),
            Str(it) => (0, Rc::strong_count(it)),
            Object(it) => (0, Rc::strong_count(it)),
            Closure(it) => (0, Rc::strong_count(it)),
            _ => (6, 0),
        };
        hash = mix(mix(hash, kind), id(&part));
        // One reference is its holder's, and one is `part`.
        if references > 2 && parts.insert(id(&part), part.clone()).is_some() {
            continue;
        }
        room -= size(&part).unwrap_or(1) as i64;
        match &part {
            _ if room < 0 => return None,
            Cons(cons) => work.extend([get(&cons.cdr), get(&cons.car)]),
            Str(string) => hash = string.borrow().iter().map(i64::from).fold(hash, mix),
            Object(object) => {
                hash = mix(hash, id(&get(&object.kind)));
                work.extend_from_slice(&object.items.borrow());
            }
            Closure(function) => work.extend(function.captured.iter().map(unbox)),
            _ => {}
        }
    }
    Some((hash, parts))
}
