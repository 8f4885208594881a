//! JSON as Lisp data: an object is an association list, an array a vector, and true, false and null
//! are T, :FALSE and :NULL.

use crate::runtime::machine::{
    Value, Value::*, elements, float, get, intern, items, list, object, pair, real, string, text,
};
use std::collections::HashMap;
use tinyjson::JsonValue;

pub fn to_lisp(json: &JsonValue) -> Value {
    match json {
        JsonValue::Null => intern(":NULL"),
        JsonValue::Boolean(false) => intern(":FALSE"),
        JsonValue::Boolean(true) => True,
        JsonValue::Number(x) if x.fract() == 0.0 && x.abs() < 1e15 => Int(*x as i64),
        JsonValue::Number(x) => float(*x).unwrap_or_else(|| intern(":NULL")),
        JsonValue::String(text) => string(text),
        JsonValue::Array(items) => object(Nil, items.iter().map(to_lisp).collect()),
        JsonValue::Object(fields) => to_alist(fields),
    }
}

pub fn to_alist<'a>(fields: impl IntoIterator<Item = (&'a String, &'a JsonValue)>) -> Value {
    let entry = |(key, value)| Cons(pair(string(key), to_lisp(value)));
    list(&Vec::from_iter(fields.into_iter().map(entry)))
}

pub fn from_lisp(value: &Value) -> JsonValue {
    let entry = |entry: &Value| match entry {
        Cons(entry) => Some((text(&get(&entry.car)), from_lisp(&get(&entry.cdr)))),
        _ => None,
    };
    match value {
        True => true.into(),
        Name(name) if name.name == ":FALSE" => false.into(),
        _ if let Some(number) = real(value) => number.into(),
        _ if let Some(all) = elements(value) => {
            HashMap::from_iter(all.iter().flat_map(entry)).into()
        }
        Str(_) => text(value).into(),
        _ if let Some(items) = items(value) => Vec::from_iter(items.iter().map(from_lisp)).into(),
        _ => JsonValue::Null,
    }
}
