//! JSON as text.

use super::{Failure, Fallible, Kind, Response, fail, hide_keys};
use tinyjson::JsonValue;

pub fn parse_json(text: &str) -> Fallible<JsonValue> {
    // The parser recurs with no limit, so brackets outside strings are counted first.
    let may_be_deep = if text.len() > 2000 { text } else { "" };
    let without_escapes = may_be_deep.replace("\\\\", "").replace("\\\"", "");
    let mut depth = 0;
    for mark in without_escapes.split('"').step_by(2).flat_map(str::bytes) {
        match mark {
            b'[' | b'{' if depth >= 2000 => return fail(Kind::Fatal, "it is nested too deep"),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    text.parse().or_else(|error| fail(Kind::Fatal, error))
}

/// Returns the JSON of a good response, with any key masked. Any other goes with the failure.
pub fn json_in(response: Response) -> Fallible<JsonValue> {
    let response = Response { body: hide_keys(response.body), ..response };
    let body = String::from_utf8_lossy(&response.body);
    if let (..300, Ok(json)) = (response.status, parse_json(&body)) {
        return Ok(json);
    }
    let words = format!("the server said {}: {body:.2000}", response.status);
    Err(Failure { kind: Kind::Fatal, words, response: Some(response.into()) })
}

/// Keys are sorted, so that the same value is always the same bytes, which a server can cache.
/// "messages" comes last, so that a request begins as the one before it did.
/// Stored summaries hold checksums of the indented layout, so that must not change.
pub fn json_text(value: &JsonValue, is_indented: bool) -> String {
    let mut out = vec![];
    write_json(value, is_indented.then_some(0), &mut out);
    String::from_utf8(out).unwrap_or_default()
}

pub fn indented_json(items: &[JsonValue]) -> String {
    let mut out = vec![];
    write_parts(b"[]", items.iter().map(|item| (None, item)), Some(0), &mut out);
    String::from_utf8(out).unwrap_or_default() + "\n"
}

fn write_json<'a>(value: &'a JsonValue, depth: Option<usize>, out: &mut Vec<u8>) {
    match value {
        JsonValue::Array(all) => write_parts(b"[]", all.iter().map(|it| (None, it)), depth, out),
        JsonValue::Object(fields) => {
            let mut fields = Vec::from_iter(fields.iter().map(|(key, it)| (Some(key), it)));
            // First letters settle most comparisons, and a long memory has many to make.
            let rank = |key: &'a String| (key == "messages", key.bytes().next(), key);
            fields.sort_unstable_by_key(|(key, _)| key.map(rank));
            write_parts(b"{}", fields.into_iter(), depth, out)
        }
        JsonValue::String(text) => write_string(text, out),
        _ => value.write_to(out).unwrap_or_else(|_infinite| out.extend(b"null")),
    }
}

fn write_string(text: &str, out: &mut Vec<u8>) {
    if text.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        [b"\"", text.as_bytes(), b"\""].into_iter().for_each(|part| out.extend_from_slice(part));
    } else {
        _ = JsonValue::String(text.into()).write_to(out); // writing to memory cannot fail
    }
}

fn write_parts<'a>(
    brackets: &[u8; 2],
    parts: impl Iterator<Item = (Option<&'a String>, &'a JsonValue)>,
    depth: Option<usize>,
    out: &mut Vec<u8>,
) {
    let new_line = |depth: Option<usize>, out: &mut Vec<u8>| {
        if let Some(depth) = depth {
            out.push(b'\n');
            out.resize(out.len() + 2 * depth, b' ');
        }
    };
    let inner = depth.map(|depth| depth + 1);
    out.push(brackets[0]);
    new_line(inner, out);
    for (i, (key, part)) in parts.enumerate() {
        if i > 0 {
            out.push(b',');
            new_line(inner, out);
        }
        if let Some(key) = key {
            write_string(key, out);
            out.extend_from_slice(if depth.is_some() { b": " } else { b":" });
        }
        write_json(part, inner, out);
    }
    new_line(depth, out);
    out.push(brackets[1]);
}
