//! What saving the skills asks of the machine: to see that a value has changed,
//! and to look into a closure.

use super::digits::mix;
use super::{
    Value, Value::*, call, each_width, elements, get, id, list, object, pair, prepend, primitives,
    truth,
};
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};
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

/// What a walk through a value has found.
#[derive(Default)]
struct Walk {
    hash: i64,
    size: i64,
    has_record: bool,
    /// The parts that something else may hold too.
    parts: Vec<Value>,
}

/// Who holds such a part: the number of the latest value, and whether it is the only one.
#[derive(Default)]
struct Holders {
    latest: Option<usize>,
    are_several: bool,
    is_repeated: bool,
}

/// Hashes addresses and strings. The standard hasher would double the time of a survey.
#[derive(Default)]
struct Mixer(i64);

impl Hasher for Mixer {
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        let words = words.iter().map(|word| i64::from_le_bytes(*word));
        self.0 = words.chain(rest.iter().map(|byte| *byte as i64)).fold(self.0, mix);
    }

    fn finish(&self) -> u64 {
        self.0 as u64
    }
}

type Register = HashMap<i64, Holders, BuildHasherDefault<Mixer>>;

/// Returns a list for each of `values`: a fingerprint, a hash, a size, whether it holds any record,
/// and vectors of the parts that only it holds more than once, of those that another holds too, and
/// of the functions among its parts that something else holds, such as their name.
/// The hash depends on the value alone, and the fingerprint on what it shares as well.
fn survey(values: &[Value], room: i64) -> Value {
    let mut holders = Register::default();
    let walks = values.iter().enumerate().map(|(i, value)| walk(value, i, room, &mut holders));
    let walks = Vec::from_iter(walks);
    let report = |walk: Walk| {
        let functions = walk.parts.iter().filter(|it| matches!(it, Closure(_))).cloned().collect();
        let (shared, mut own): (Vec<_>, _) =
            walk.parts.into_iter().partition(|part| holders[&id(part)].are_several);
        own.retain(|part| holders[&id(part)].is_repeated);
        let fingerprint = shared.iter().map(id).fold(walk.hash, i64::wrapping_add);
        let facts = [Int(fingerprint), Int(walk.hash), Int(walk.size), truth(walk.has_record)];
        prepend(&facts, list(&[own, shared, functions].map(|parts| object(Nil, parts))))
    };
    list(&Vec::from_iter(walks.into_iter().map(report)))
}

/// Hashes all that `value` holds. Gives up once its size is over `room`.
fn walk(value: &Value, number: usize, room: i64, holders: &mut Register) -> Walk {
    let (mut found, mut work, mut cells) = (Walk::default(), vec![value.clone()], vec![]);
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
        found.hash = mix(mix(found.hash, kind), id(&part));
        // One reference is its holder's, and one is `part`.
        if references > 2 {
            let held = holders.entry(id(&part)).or_default();
            let before = held.latest.replace(number);
            if before != Some(number) {
                held.are_several = before.is_some();
                found.parts.push(part.clone());
            } else {
                held.is_repeated = true;
                // Each closure is saved with the variables of its local functions, so those are
                // looked into each time that they are met.
                if !matches!(part, Closure(_)) {
                    continue;
                }
            }
        }
        found.size += if let Str(text) = &part { 1 + text.borrow().size() as i64 / 8 } else { 1 };
        match &part {
            _ if found.size > room => break,
            Cons(cons) => work.extend([get(&cons.cdr), get(&cons.car)]),
            Str(text) => {
                let hasher = holders.hasher();
                let hash = each_width!(text.borrow().codes(), codes => hasher.hash_one(codes));
                found.hash = mix(found.hash, hash as i64);
            }
            Object(object) => {
                found.hash = mix(found.hash, id(&get(&object.kind)));
                found.has_record |= get(&object.kind) != Nil;
                work.extend(object.items.borrow().iter().take(room as usize).cloned());
            }
            Closure(function) => {
                cells.extend_from_slice(&function.captured); // so that each has a third reference
                work.extend(function.captured.iter().map(unbox));
            }
            _ => {}
        }
    }
    found
}
