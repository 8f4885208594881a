//! Replies that are no answer: a tool call written as text, or under --json anything but JSON. The
//! model is told what was wrong, and asked again.

use crate::runtime::door;
use crate::runtime::extras::json::{content, field, items_at};
use crate::runtime::extras::{memory, server::message_of, settings::settings, text::one_line};
use crate::runtime::os::{self, Fallible, Kind, fail};
use crate::{at, calls_in};
use tinyjson::JsonValue;

const ONLY_TEXT: &str =
    "That call was only text, so nothing was run. Call the tool itself, or else answer.";
const NO_TOOLS: &str =
    "the model keeps writing its call as text, so it or its server may not support tools";
const NOT_JSON: &str = "That was not one valid JSON value, so it was thrown away, with all that \
    you emitted.\nReply with the JSON alone, or emit it again.";

/// Returns what to tell the model, if `reply` will not do. It has been corrected `earlier` times.
pub fn objection(reply: &JsonValue, sent: &JsonValue, earlier: usize) -> Fallible<Option<String>> {
    let (text, conversation) = (content(message_of(reply)), memory::current());
    let (text, tools) = (text.trim(), items_at(sent, &["tools"]));
    let is_written_call = is_tagged_call(text) || is_json_call(text, tools);
    if !calls_in(message_of(reply)).is_empty() {
        Ok(None)
    } else if is_written_call && earlier < 2 {
        Ok(Some(ONLY_TEXT.into()))
    } else if is_written_call {
        fail(Kind::Passing, format!("{NO_TOOLS}: {}", one_line(text, 200)))
    } else if !settings().is_json || conversation.borrow().is_branch || gives_json(text) {
        Ok(None)
    } else if conversation.borrow().invalid_answers < 2 {
        conversation.borrow_mut().invalid_answers += 1;
        Ok(Some(NOT_JSON.into()))
    } else {
        let words = "the model did not give one JSON value (--json). It said";
        fail(Kind::Fatal, format!("{words}: {}", one_line(text, 2000)))
    }
}

/// Is `text` nothing but calls in tags, such as <tool_call>{...}</tool_call>?
fn is_tagged_call(text: &str) -> bool {
    let is_call = |piece: &str| {
        let (inside, after) = piece.split_once("</tool_call>").unwrap_or((piece, ""));
        let inside = inside.trim_start();
        after.trim().is_empty()
            && (inside.starts_with(['[', '{', '<', '(']) || inside.starts_with("lisp-eval"))
    };
    match text.strip_prefix("<tool_call>") {
        Some(rest) => rest.split("<tool_call>").all(is_call),
        None => text.starts_with("<function=") && text.ends_with("</function>"),
    }
}

/// Is `text` nothing but JSON values that each name one of the `tools`, and its arguments?
fn is_json_call(text: &str, tools: &[JsonValue]) -> bool {
    let is_call = |value: &JsonValue| {
        let first = field(value, &["0"]).or(field(value, &["tool_calls", "0"])).unwrap_or(value);
        let call = field(first, &["function"]).unwrap_or(first);
        field(call, &["arguments"]).or(field(call, &["parameters"])).is_some()
            && tools.iter().any(|tool| at(tool, &["function", "name"]) == at(call, &["name"]))
    };
    let lines = without_fence(text.trim_start_matches("[TOOL_CALLS]")).lines().map(str::trim);
    let array = format!("[{}]", String::from_iter(lines).replace("}{", "},{"));
    let values = os::parse_json(&array).unwrap_or(JsonValue::Null);
    field(&values, &["0"]).is_some() && items_at(&values, &[]).iter().all(is_call)
}

fn without_fence(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let Some(fenced) = fenced else { return text.trim() };
    fenced.split_once('\n').map_or(fenced.trim_start_matches("json"), |(_name, code)| code).trim()
}

/// Will stdout get JSON? It gets what was emitted, or else the `answer`. Emitted text that is not
/// JSON is thrown away.
fn gives_json(answer: &str) -> bool {
    match door::discard_output() {
        Some(emitted) => as_json(&emitted).map(door::emit).is_some(),
        None => as_json(answer).is_some(),
    }
}

/// Returns the one JSON value that `text` is. Control characters, which `os::show` would spell out
/// in a way that JSON does not allow, become escapes.
pub fn as_json(text: &str) -> Option<String> {
    let json = without_fence(text);
    os::parse_json(json).ok()?;
    let spell = |character: char| match character {
        '\r' => String::new(),
        '\u{7f}'..='\u{9f}' => format!("\\u{:04x}", character as u32),
        _ => character.into(),
    };
    Some(json.chars().map(spell).collect())
}
