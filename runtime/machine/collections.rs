//! What the other files build on: rows of items, walking a list, and sameness.

use super::{
    HEAP_LEFT, MOST_ITEMS, Outcome, Storage, Value, Value::*, call, check_limits, compare,
    each_width, from_codes, get, hash_number, id, intern, object, recase, same_number, wide,
    within_limits,
};
use std::ops::Range;

// --- Rows: objects and strings alike ---

/// Is this an object whose kind is the library's symbol `name`?
#[inline]
pub fn is_kind(value: &Value, name: &str) -> bool {
    matches!(value, Object(it) if matches!(get(&it.kind), Name(kind) if kind.name == name))
}

/// Is this a string, or a vector with no header?
#[inline]
pub fn is_simple(row: &Value) -> bool {
    let Object(object) = row else { return matches!(row, Str(_)) };
    get(&object.kind) == Nil || is_kind(row, "BIT")
}

#[inline]
pub fn size(row: &Value) -> Option<usize> {
    match row {
        Object(object) => Some(object.items.borrow().len()),
        Str(string) => Some(string.borrow().size()),
        _ => None,
    }
}

#[inline]
pub fn item(row: &Value, i: usize) -> Option<Value> {
    match row {
        Object(object) => object.items.borrow().get(i).cloned(),
        Str(string) => Some(Char(string.borrow().get(i)?.into())),
        _ => None,
    }
}

pub fn store(row: &Value, i: usize, new: &Value) -> Option<Value> {
    match (row, new) {
        (Object(object), _) => *object.items.try_borrow_mut().ok()?.get_mut(i)? = new.clone(),
        (Str(string), Char(code)) => string.edit(|codes| codes.set(i, *code as u32))??,
        _ => return None,
    }
    Some(new.clone())
}

/// May `row` grow to `new_size`? Going a little over the limit is left for the next check to find.
pub fn has_room(row: &Value, new_size: usize) -> Option<()> {
    let (width, most) = if let Str(_) = row { (1, 8 * MOST_ITEMS) } else { (8, MOST_ITEMS) };
    let more = new_size.saturating_sub(size(row)?);
    (new_size < most && (more * width) as isize <= HEAP_LEFT.get()).then_some(())
}

pub fn resize(row: &Value, new_size: usize, fill: &Value) -> Option<Value> {
    has_room(row, new_size)?;
    match (row, fill) {
        (Object(object), _) => object.edit(|items| items.resize(new_size, fill.clone())),
        (Str(string), _) if matches!(fill, Char(_)) || new_size <= size(row)? => {
            string.edit(|codes| codes.resize(new_size, id(fill) as u32))
        }
        _ => None,
    }?;
    Some(row.clone())
}

pub fn slice(row: &Value, span: Range<usize>) -> Option<Value> {
    Some(match row {
        Object(whole) => object(get(&whole.kind), whole.items.borrow().get(span)?.to_vec()),
        Str(whole) => each_width!(whole.borrow().codes(), codes => from_codes(codes.get(span)?)),
        _ => return None,
    })
}

pub fn extend(row: &Value, source: &Value, span: Range<usize>) -> Option<Value> {
    has_room(row, size(row)?.checked_add(span.len())?)?;
    match (row, source) {
        (Object(row), Object(source)) => {
            let source = source.items.borrow();
            source.get(span).and_then(|more| row.edit(|items| items.extend_from_slice(more)))
        }
        (Str(row), Str(source)) => each_width!(source.borrow().codes(), codes => {
            let more = codes.get(span)?.iter().map(wide);
            row.edit(|storage| storage.append(more))
        }),
        _ => None,
    }?;
    Some(row.clone())
}

// --- Lists ---

/// Walks a proper list until `stop` is true of an index and its element, and returns that index and
/// the rest of the list.
pub fn walk(list: &Value, mut stop: impl FnMut(i64, Value) -> bool) -> Option<(i64, Value)> {
    let mut rest = list.clone();
    let mut index = 0;
    while let Cons(pair) = &rest {
        if stop(index, get(&pair.car)) {
            return Some((index, rest));
        }
        rest = get(&pair.cdr);
        index += 1;
        if index % 1024 == 0 && !within_limits() {
            return None;
        }
    }
    (rest == Nil).then_some((index, Nil))
}

pub fn member(item: &Value, list: &Value) -> Option<Value> {
    walk(list, |_, element| element == *item).map(|(_, rest)| rest)
}

// --- Sameness ---

/// The tests of sameness, from the strictest. `lisp/data/tables.lisp` numbers them alike.
const TESTS: [&str; 4] = ["EQ", "EQL", "EQUAL", "EQUALP"];
pub const EQL: usize = 1;
pub const EQUAL: usize = 2;
pub const EQUALP: usize = 3;

/// Are `a` and `b` the same under a test? Objects are left to the Lisp function of its name.
#[inline]
pub fn same(a: &Value, b: &Value, test: usize) -> Outcome<bool> {
    let is_plain = matches!(a, Nil | Int(_) | Char(_) | Name(_)) && test != EQUALP;
    if is_plain { Ok(a == b) } else { same_inside(a, b, test) }
}

fn same_inside(a: &Value, b: &Value, test: usize) -> Outcome<bool> {
    let (mut a, mut b) = (a.clone(), b.clone());
    while let (Cons(x), Cons(y)) = (&a, &b)
        && test >= EQUAL
        && a != b
    {
        check_limits()?;
        if !same(&get(&x.car), &get(&y.car), test)? {
            return Ok(false);
        }
        (a, b) = (get(&x.cdr), get(&y.cdr));
    }
    Ok(match (&a, &b) {
        _ if a == b => true,
        _ if let (EQL | EQUAL, Some(is_same)) = (test, same_number(&a, &b)) => is_same,
        (Str(a), Str(b)) if test == EQUAL => compare(a, b).is_eq(),
        (Str(a), Str(b)) => test == EQUALP && folded(&a.borrow()).eq(folded(&b.borrow())),
        (Object(x), Object(y)) if test == EQUALP && is_open(&a) && get(&x.kind) == get(&y.kind) => {
            check_limits()?;
            let (x, y) = (x.items.borrow(), y.items.borrow());
            let mut pairs = x.iter().zip(y.iter());
            x.len() == y.len()
                && pairs.try_fold(true, |all, (x, y)| Ok(all && same(x, y, test)?))?
        }
        (Int(_), Int(_)) => false,
        (Object(_) | Str(_), Object(_) | Str(_))
            if test == EQUAL && (is_named(&a) || is_named(&b)) =>
        {
            ask(test, a, b)?
        }
        _ => test == EQUALP && ask(test, a, b)?,
    })
}

/// Is this a simple vector or a structure, whose items are all that `equalp` looks at?
fn is_open(value: &Value) -> bool {
    const METACLASS: usize = 3;
    let Object(object) = value else { return false };
    let metaclass = item(&get(&object.kind), METACLASS);
    is_simple(value) || matches!(metaclass, Some(Name(it)) if it.name == "STRUCTURE-CLASS")
}

/// `equal` looks inside no object but some whose kind is a symbol.
fn is_named(value: &Value) -> bool {
    matches!(value, Object(it) if matches!(get(&it.kind), Name(_)))
}

fn ask(test: usize, a: Value, b: Value) -> Outcome<bool> {
    Ok(call(intern(TESTS[test]), &[a, b])? != Nil)
}

fn folded(string: &Storage) -> impl Iterator<Item = u32> {
    string.iter().map(|code| recase(code, false))
}

/// A natural number that is the same for keys that are.
#[inline]
pub fn hash(key: &Value, test: usize) -> Outcome<i64> {
    let hash = if let Int(n) = key { *n } else { hash_parts(key, test, &mut 1000)? };
    Ok(hash & (i64::MAX >> 1))
}

/// Looks at only so many conses and vectors, as a key may be circular. `%key-parts` takes objects
/// apart.
fn hash_parts(key: &Value, test: usize, room: &mut usize) -> Outcome<i64> {
    let mix = |sum: i64, more: i64| (sum.rotate_left(5) ^ more).wrapping_mul(0x517c_c1b7_2722_0a95);
    Ok(match key {
        Cons(pair) if test >= EQUAL && *room > 0 => {
            *room -= 1;
            let car = hash_parts(&get(&pair.car), test, room)?;
            mix(mix(1, car), hash_parts(&get(&pair.cdr), test, room)?)
        }
        // A vector of characters gets the hash of a string.
        Object(object) if test == EQUALP && is_open(key) && *room > 0 => {
            *room -= 1;
            let items = object.items.borrow();
            check_limits()?;
            items.iter().try_fold(0, |sum, it| Ok(mix(sum, hash_parts(it, test, room)?)))?
        }
        Cons(_) if test >= EQUAL => 0,
        _ if test == EQUALP && is_open(key) => 0,
        Str(string) if test == EQUALP => folded(&string.borrow()).map(i64::from).fold(0, mix),
        Str(string) if test == EQUAL => each_width!(string.borrow().codes(), codes => {
            codes.iter().map(|code| wide(code).into()).fold(0, mix)
        }),
        Char(code) if test == EQUALP => recase(*code as u32, false).into(),
        _ if let (EQL | EQUAL, Some(hash)) = (test, hash_number(key)) => hash,
        Object(_) | Float(_) if test == EQUALP || (test == EQUAL && is_named(key)) => {
            let parts = call(intern("%KEY-PARTS"), &[key.clone(), Int(test as i64)])?;
            hash_parts(&parts, test, room)?
        }
        _ => id(key),
    })
}
