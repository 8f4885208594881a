//! Looking into JSON values and messages, and changing them. A message may come from any server or
//! from a file that was edited by hand, so whatever is missing or malformed counts as empty.

use crate::runtime::os;
use crate::{argument, at, calls_in, obj, quoted, text_at};
use std::collections::{HashMap, HashSet};
use std::{borrow::Cow, sync::LazyLock, sync::Mutex};
use tinyjson::JsonValue;

/// Like `at`, but null counts as missing.
pub fn field<'a>(value: &'a JsonValue, path: &[&str]) -> Option<&'a JsonValue> {
    at(value, path).filter(|found| !found.is_null())
}

pub fn items_at<'a>(value: &'a JsonValue, path: &[&str]) -> &'a [JsonValue] {
    at(value, path).and_then(JsonValue::get::<Vec<_>>).map_or(&[], Vec::as_slice)
}

pub fn number_at(value: &JsonValue, path: &[&str]) -> Option<f64> {
    at(value, path)?.get().copied()
}

/// A string as it is, and any other value as JSON.
pub fn shown(value: &JsonValue) -> String {
    value.get().cloned().unwrap_or_else(|| os::json_text(value, false))
}

/// The fields of `value`, which is first replaced by an empty object if it is anything else.
pub fn fields(value: &mut JsonValue) -> &mut HashMap<String, JsonValue> {
    if !value.is_object() {
        *value = obj([]);
    }
    value.get_mut().expect("it has just been made an object")
}

pub fn set(object: &mut JsonValue, key: &str, new: impl Into<JsonValue>) {
    match fields(object).get_mut(key) {
        Some(old) => *old = new.into(), // which spares each request a new key for each message
        None => _ = fields(object).insert(key.into(), new.into()),
    }
}

pub fn remove(object: &mut JsonValue, keys: &[&str]) {
    fields(object).retain(|key, _| !keys.contains(&key.as_str()));
}

/// The array in the field `key`, if there is one.
pub fn items_mut<'a>(object: &'a mut JsonValue, key: &str) -> Option<&'a mut Vec<JsonValue>> {
    fields(object).get_mut(key)?.get_mut()
}

// --- Messages ---

/// One part of a message's content, such as {"type": "text", "text": "Hi"}.
pub fn part(kind: &str, value: JsonValue) -> JsonValue {
    obj([("type", quoted(kind)), (kind, value)])
}

pub fn message(role: &str, text: &str) -> JsonValue {
    obj([("role", quoted(role)), ("content", quoted(text))])
}

pub fn has_role(message: &JsonValue, role: &str) -> bool {
    text_at(message, &["role"]).trim().eq_ignore_ascii_case(role)
}

/// The text of a message, whose content may be a string or an array of parts.
pub fn content(message: &JsonValue) -> Cow<'_, str> {
    let text_of = |part| text_at(field(part, &["text"]).unwrap_or(part), &[]);
    match at(message, &["content"]) {
        Some(JsonValue::Array(parts)) => parts.iter().map(text_of).collect(),
        Some(JsonValue::String(text)) => text.into(),
        _ => "".into(),
    }
}

/// The parts of a message's content that are pictures or PDFs.
pub fn media(message: &JsonValue) -> impl Iterator<Item = &JsonValue> {
    let parts = items_at(message, &["content"]).iter();
    parts.filter(|part| field(part, &["image_url"]).or(field(part, &["file"])).is_some())
}

pub fn set_content(message: &mut JsonValue, text: &str, mut media: Vec<JsonValue>) {
    if media.is_empty() {
        return set(message, "content", quoted(text));
    }
    media.insert(0, part("text", quoted(text)));
    set(message, "content", media);
}

/// Replaces the text of a message, and keeps its pictures.
pub fn set_text(message: &mut JsonValue, text: &str) {
    if content(message) != text {
        set_content(message, text, media(message).cloned().collect());
    }
}

/// The form in a tool call or, for another tool, that tool's name and arguments.
pub fn call_text(call: &JsonValue) -> String {
    let [name, arguments] = ["name", "arguments"].map(|key| text_at(call, &["function", key]));
    let in_object = at(call, &["function", "arguments", "form"]).and_then(|it| it.get().cloned());
    argument(call, "form").or(in_object).unwrap_or_else(|| format!("{name} {arguments}"))
}

/// The text of a message, and then that of each of its calls after a `label`.
pub fn with_calls(message: &JsonValue, label: &str) -> String {
    let calls = calls_in(message).iter().map(|call| format!("{label}{}", call_text(call)));
    content(message).into_owned() + &String::from_iter(calls)
}

/// Returns a call's arguments as a string of valid JSON, if they are an object at all. Models send
/// the object itself, or put real line breaks inside its strings.
pub fn valid_arguments(call: &JsonValue) -> Option<String> {
    let given = at(call, &["function", "arguments"])?;
    let JsonValue::String(text) = given else {
        return given.is_object().then(|| os::json_text(given, false));
    };
    let text = if is_object(text) { text.clone() } else { repaired(text) };
    is_object(&text).then_some(text)
}

/// Each request asks this of every call in the history, so the texts that pass are cached.
fn is_object(json: &str) -> bool {
    static PASSED: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    let mut passed = os::locked(&PASSED);
    let parses = || os::parse_json(json).is_ok_and(|it| it.is_object());
    passed.contains(json) || (parses() && passed.insert(json.into()))
}

/// Mends two faults in JSON strings: raw control characters, and half of a surrogate pair.
pub fn repaired(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut repaired, mut rest, mut is_in_string) = (String::new(), json, false);
    while let Some(first) = rest.chars().next() {
        let is_paired = || matches!(unit(&rest[6..]), Some(0xdc00..0xe000));
        let (length, new) = match (first, unit(rest)) {
            (_, Some(0xd800..0xdc00)) if is_paired() => (12, None),
            (_, Some(0xd800..0xe000)) => (6, Some(0xfffd)),
            ('\\', _) => (rest.ceil_char_boundary(2), None),
            _ => (first.len_utf8(), (first < ' ' && is_in_string).then_some(first as u32)),
        };
        repaired += &new.map_or(rest[..length].into(), |code| format!("\\u{code:04x}"));
        is_in_string ^= first == '"';
        rest = &rest[length..];
    }
    repaired
}

/// Gives each call a type, and an id that no other in its message has. `new_id` is given the
/// position of a call that needs one.
pub fn complete_calls(calls: &mut [JsonValue], new_id: impl Fn(usize) -> String) {
    for i in 0..calls.len() {
        let id = text_at(&calls[i], &["id"]);
        if id.is_empty() || calls[..i].iter().any(|earlier| text_at(earlier, &["id"]) == id) {
            set(&mut calls[i], "id", new_id(i));
        }
        set(&mut calls[i], "type", quoted("function"));
    }
}

pub fn set_arguments(call: &mut JsonValue, arguments: String) {
    set(fields(call).entry("function".into()).or_insert(JsonValue::Null), "arguments", arguments);
}
