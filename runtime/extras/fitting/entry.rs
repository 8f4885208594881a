//! A message on its way through the chain, and how much room it takes.

use crate::runtime::extras::json::{content, has_role, items_at};
use crate::runtime::extras::text;
use crate::{calls_in, text_at};
use tinyjson::JsonValue;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Question,
    Reply,
    /// It cannot be sent without the entry before it, as a tool's result cannot.
    Dependent,
}

/// After the repairs, the first entry of a list is always the system message.
#[derive(Clone)]
pub struct Entry {
    pub message: JsonValue,
    /// Its number in the memory. A message that an edit to `call_model` has added has none.
    pub number: Option<usize>,
    pub kind: Kind,
}

/// Finds each of the `given` messages in the `stored` ones. They are the same list unless
/// `call_model` was edited, and even then they are often the same messages, changed in place.
pub fn numbered(given: &[JsonValue], stored: &[JsonValue]) -> Vec<Entry> {
    let same_role = |(a, b)| text_at(a, &["role"]) == text_at(b, &["role"]);
    let is_aligned = given.len() == stored.len() && given.iter().zip(stored).all(same_role);
    let mut end = stored.len();
    let entry = |message: &JsonValue| {
        let number = stored[..end].iter().rposition(|other| is_aligned || other == message);
        end = number.unwrap_or(end);
        let kind = match message {
            _ if has_role(message, "tool") => Kind::Dependent,
            _ if has_role(message, "assistant") => Kind::Reply,
            _ => Kind::Question,
        };
        Entry { message: message.clone(), number, kind }
    };
    let mut entries = Vec::from_iter(given.iter().rev().map(entry));
    entries.reverse();
    entries
}

/// Splits entries into steps: a question or a reply, and all that depends on it.
pub fn steps(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &[Entry]> {
    entries.chunk_by(|_, next| next.kind == Kind::Dependent)
}

/// The position of the question that is being answered, or zero if there is none.
pub fn question_in(entries: &[Entry]) -> usize {
    let is_question = |entry: &Entry| entry.kind == Kind::Question;
    let stored = entries.iter().rposition(|entry| is_question(entry) && entry.number.is_some());
    stored.or(entries.iter().rposition(is_question)).unwrap_or(0)
}

/// Estimates the tokens of a message. A picture and a signature are long, but are not read as text.
pub fn tokens(message: &JsonValue) -> usize {
    let size = |value, path: &[&str]| text::tokens(text_at(value, path));
    let call_size = |call| size(call, &["id"]) + size(call, &["function", "arguments"]) + 20;
    let calls: usize = calls_in(message).iter().map(call_size).sum();
    let details = items_at(message, &["reasoning_details"]).iter().map(|it| size(it, &["text"]));
    let thinking = size(message, &["reasoning"]).max(size(message, &["reasoning_content"]));
    let envelope = size(message, &["tool_call_id"]) + 15;
    text::tokens(&content(message)) + calls + thinking.max(details.sum()) + envelope
}

pub fn total_tokens<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> usize {
    entries.into_iter().map(|entry| tokens(&entry.message)).sum()
}

/// The position from which the last steps of `entries` fit into `room` tokens.
pub fn start_of_latest(entries: &[Entry], room: usize) -> usize {
    let mut used = 0;
    let fitting = steps(entries).rev().take_while(|step| {
        used += total_tokens(*step);
        used <= room
    });
    entries.len() - fitting.map(<[Entry]>::len).sum::<usize>()
}

pub fn start_of_last_step(entries: &[Entry]) -> usize {
    entries.iter().rposition(|entry| entry.kind != Kind::Dependent).unwrap_or(0)
}
