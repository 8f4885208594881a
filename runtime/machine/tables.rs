//! Hash tables: finding and adding an entry. `lisp/data/tables.lisp` describes their layout.

use super::{
    EQUAL, Outcome, Value, Value::*, check_limits, elements, get, has_room, hash, id, intern,
    is_kind, item, list, object, pair, primitives, resize, same, size, store, truth,
};

const TEST: usize = 0;
const BUCKETS: usize = 1;
const FREE: usize = 2;
const START: usize = 3;
const COUNT: usize = 4;
const FIRST_VALUE: usize = 6;

primitives! { HASHING, operate_inline:
    "%FIND-ENTRY" [key, table] if is_table(table) => find_entry(key, table);
    "%GETHASH" [key, table, default, both] if is_table(table) => find_entry(key, table).map(|at| {
        let value = if let Int(index) = at { part(table, index as usize) } else { default.clone() };
        if *both == Nil { value } else { Several(pair(value, list(&[truth(at != Nil)]))) }
    });
    "REMHASH" [key, table] if is_table(table) => remove(key, table).map(truth);
    "%PUTHASH" [key, table, new] if is_table(table) => {
        has_room(table, size(table)? + 2)?;
        put(key, table, new).map(|()| new.clone())
    };
    "%NEXT-ENTRY" [table, Int(index)] => next_entry(table, *index as usize + 2),
        [table, Nil] if is_table(table) => {
            // Remembering this keeps a table that is emptied from the front from getting slow.
            let first = next_entry(table, number(table, START));
            store(table, START, if first == Nil { &Int(FIRST_VALUE as i64) } else { &first });
            first
        };
}

fn is_table(value: &Value) -> bool {
    is_kind(value, "HASH-TABLE")
}

#[inline(always)]
fn part(row: &Value, index: usize) -> Value {
    item(row, index).unwrap_or(Nil)
}

fn number(table: &Value, field: usize) -> usize {
    id(&part(table, field)) as usize
}

/// The indexes of the values, from `start` on. The key of one that was removed is `Unbound`.
fn entries(table: &Value, start: usize) -> impl Iterator<Item = usize> {
    let indexes = (start..size(table).unwrap_or(0)).step_by(2);
    indexes.filter(|index| part(table, index.wrapping_sub(1)) != Unbound)
}

fn next_entry(table: &Value, start: usize) -> Value {
    entries(table, start).next().map_or(Nil, |index| Int(index as i64))
}

/// The index of the value for `key`, or `nil`.
fn find_entry(key: &Value, table: &Value) -> Outcome {
    let (test, buckets) = (number(table, TEST), part(table, BUCKETS));
    if let Some(count @ 1..) = size(&buckets) {
        let mut rest = part(&buckets, hash(key, test)? as usize % count);
        while let Cons(link) = rest {
            let index = get(&link.car);
            if same(key, &part(table, (id(&index) as usize).wrapping_sub(1)), test)? {
                return Ok(index);
            }
            check_limits()?;
            rest = get(&link.cdr);
        }
    } else {
        for index in (FIRST_VALUE..size(table).unwrap_or(0)).step_by(2) {
            if same(key, &part(table, index - 1), test)? {
                return Ok(Int(index as i64));
            }
        }
    }
    Ok(Nil)
}

fn put(key: &Value, table: &Value, new: &Value) -> Outcome<()> {
    let index = match find_entry(key, table)? {
        Int(index) => index as usize,
        _ => new_entry(key, table)?,
    };
    store(table, index, new);
    Ok(())
}

/// What may throw comes first, so that a table is never left half changed.
fn new_entry(key: &Value, table: &Value) -> Outcome<usize> {
    let count = number(table, COUNT) + 1;
    if count > size(&part(table, BUCKETS)).unwrap_or(7) {
        let buckets = object(Nil, vec![Nil; (3 * count) | 1]);
        for index in entries(table, FIRST_VALUE) {
            check_limits()?;
            file(&part(table, index - 1), index, table, &buckets)?;
        }
        store(table, BUCKETS, &buckets);
    }
    let (end, free) = (size(table).unwrap_or(0), part(table, FREE));
    let index = if let Cons(free) = &free { id(&get(&free.car)) as usize } else { end + 1 };
    file(key, index, table, &part(table, BUCKETS))?;
    match free {
        Cons(free) => store(table, FREE, &get(&free.cdr)),
        _ => resize(table, end + 2, &Nil),
    };
    store(table, index.wrapping_sub(1), key);
    store(table, START, &Int(index.min(number(table, START)) as i64));
    store(table, COUNT, &Int(count as i64));
    Ok(index)
}

/// Adds `index` to the bucket for `key`, if there are any buckets.
fn file(key: &Value, index: usize, table: &Value, buckets: &Value) -> Outcome<()> {
    if let Some(count @ 1..) = size(buckets) {
        let place = hash(key, number(table, TEST))? as usize % count;
        store(buckets, place, &Cons(pair(Int(index as i64), part(buckets, place))));
    }
    Ok(())
}

fn remove(key: &Value, table: &Value) -> Outcome<bool> {
    let place @ Int(index) = &find_entry(key, table)? else { return Ok(false) };
    let buckets = part(table, BUCKETS);
    if let Some(count @ 1..) = size(&buckets) {
        let bucket = hash(key, number(table, TEST))? as usize % count;
        let mut others = elements(&part(&buckets, bucket)).unwrap_or_default();
        others.retain(|other| other != place);
        store(&buckets, bucket, &list(&others));
    }
    store(table, (*index as usize).wrapping_sub(1), &Unbound);
    store(table, *index as usize, &Nil);
    store(table, FREE, &Cons(pair(place.clone(), part(table, FREE))));
    store(table, COUNT, &Int(number(table, COUNT) as i64 - 1));
    Ok(true)
}

/// An `equal` table. A small one does without buckets, unless a key repeats.
pub fn equal_table(mut entries: Vec<(Value, Value)>) -> Outcome {
    let mut is_plain = entries.len() <= 32;
    for (i, (key, _)) in entries.iter().enumerate().take(32) {
        is_plain &= !entries[..i].iter().any(|(other, _)| same(key, other, EQUAL).unwrap_or(true));
    }
    let mut items = Vec::with_capacity(FIRST_VALUE - 1 + 2 * entries.len());
    let count = if is_plain { entries.len() } else { 0 };
    items.extend([Int(EQUAL as i64), Nil, Nil, Int(FIRST_VALUE as i64), Int(count as i64)]);
    items.extend(entries.drain(..count).flat_map(<[Value; 2]>::from));
    let table = object(intern("HASH-TABLE"), items);
    entries.iter().try_for_each(|(key, value)| put(key, &table, value))?;
    Ok(table)
}
