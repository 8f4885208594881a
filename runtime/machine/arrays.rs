//! Reaching the elements of an array. `lisp/data/arrays.lisp` does displaced arrays and errors.

use super::{
    Value, Value::*, get, is_kind, is_simple, item, object, primitives, size, store, truth,
};

// The fields of an array's header.
const STORAGE: usize = 0;
const DIMENSIONS: usize = 1;
const FILL_POINTER: usize = 2;

primitives! { ARRAYS, operate_inline:
    "AREF" [row, Int(i)] if is_simple(row) => item(row, *i as usize)?,
        [array, ref subscripts @ ..] => with_element(array, subscripts, item)?;
    "%SET-AREF" [row, Int(i), new] if is_simple(row) => store_element(row, *i as usize, new)?,
        [array, ref subscripts @ .., new] => {
            with_element(array, subscripts, |row, index| store_element(row, index, new))?
        };
    "CHAR" [row @ Str(_), Int(i)] => item(row, *i as usize)?;
    "SCHAR" [row @ Str(_), Int(i)] => item(row, *i as usize)?;
    "SVREF" [row @ Object(it), Int(i)] if get(&it.kind) == Nil => item(row, *i as usize)?;
    "BIT" [row, Int(i)] if is_kind(row, "BIT") => item(row, *i as usize)?;
    "SBIT" [row, Int(i)] if is_kind(row, "BIT") => item(row, *i as usize)?;
    "ARRAY-IN-BOUNDS-P" [row, Int(i)] if is_simple(row) => truth((*i as usize) < size(row)?),
        [array, ref subscripts @ ..] if is_kind(array, "%ARRAY") => {
            truth(row_major(item(array, DIMENSIONS)?, subscripts)?.is_some())
        };
    "VECTOR-PUSH-EXTEND" [new, vector] if is_kind(vector, "%ARRAY") => {
        let Int(index) = item(vector, FILL_POINTER)? else { return None };
        store_element(&item(vector, STORAGE)?, index as usize, new)?;
        store(vector, FILL_POINTER, &Int(index + 1));
        Int(index)
    };
    // Bit number 2a + b of the table is the result for the bits a and b.
    "%COMBINE-BITS" [Int(table), Object(left), Object(right)] => {
        let (a, b) = (left.items.borrow(), right.items.borrow());
        let bit = |value: &Value| i64::from(*value == Int(1));
        let bits = a.iter().zip(b.iter()).map(|(a, b)| Int(table >> (2 * bit(a) + bit(b)) & 1));
        object(get(&left.kind), bits.collect())
    };
}

/// The place of an element when all are laid out in a row, or `Some(None)` if it is out of bounds.
#[inline]
fn row_major(mut dimensions: Value, subscripts: &[&Value]) -> Option<Option<usize>> {
    let mut index = Some(0);
    for subscript in subscripts {
        let (Cons(rest), Int(i)) = (dimensions, subscript) else { return None };
        let Int(size) = get(&rest.car) else { return None };
        let inside = index.filter(|_| (0..size).contains(i));
        index = inside.map(|outer: usize| outer.wrapping_mul(size as _).wrapping_add(*i as _));
        dimensions = get(&rest.cdr);
    }
    (dimensions == Nil).then_some(index)
}

/// Hands `visit` the storage of an array that has a header, and the index of an element in it.
#[inline]
fn with_element(
    array: &Value,
    subscripts: &[&Value],
    visit: impl FnOnce(&Value, usize) -> Option<Value>,
) -> Option<Value> {
    let Object(header) = array else { return None };
    let fields = is_kind(array, "%ARRAY").then(|| header.items.borrow())?;
    visit(fields.get(STORAGE)?, row_major(fields.get(DIMENSIONS)?.clone(), subscripts)??)
}

/// Like `store`, but a vector of bits takes nothing else.
#[inline]
pub fn store_element(row: &Value, i: usize, new: &Value) -> Option<Value> {
    can_hold(row, new).then(|| store(row, i, new))?
}

#[inline]
pub fn can_hold(row: &Value, new: &Value) -> bool {
    matches!(new, Int(0 | 1)) || !is_kind(row, "BIT")
}

/// The simple row that holds the elements of a vector, and how many of them are active.
pub fn active_part(vector: &Value) -> Option<(Value, usize)> {
    if is_simple(vector) {
        return Some((vector.clone(), size(vector)?));
    }
    let storage = item(vector, STORAGE).filter(|_| is_kind(vector, "%ARRAY"))?;
    let length = match (item(vector, FILL_POINTER)?, item(vector, DIMENSIONS)?) {
        (Int(fill), _) => size(&storage)?.min(fill as usize),
        (_, Cons(dimensions)) if get(&dimensions.cdr) == Nil => size(&storage)?,
        _ => return None,
    };
    Some((storage, length))
}
