//! From the list that `call_model` was given to the list that is sent. This is a chain of
//! functions from messages to messages, and none of them changes the memory.
//!
//! A server can cache the start of a request, so each function gives the same result for the same
//! earlier messages. Then every request merely extends the one before, until summaries are needed.

mod entry; // a message on its way through the chain
mod repairs; // making any history well formed
mod old_data; // not paying again for the data of earlier days
mod notes; // telling the model the date, its limits and its skills
mod summaries; // making and storing summaries
mod window; // choosing what they replace, and cutting what is too long even so
mod thinking; // leaving out reasoning that the server would refuse

use super::json::{self, content, field, items_at};
use super::server::{self, Fallback};
use super::{data, memory::Conversation, text};
use crate::runtime::os::{self, Fallible};
use crate::{SYSTEM_PROMPT, obj, text_at};
pub use entry::tokens;
pub use notes::{notes_in_force, set_notes};
pub use thinking::mark_thinking;
use tinyjson::JsonValue;

/// Returns messages that fit into one request beside `options`. They still have our own fields, so
/// that a sub-agent can store them. `finished` makes them ready for the server.
pub fn fitted(
    given: &[JsonValue],
    options: &JsonValue,
    conversation: &mut Conversation,
) -> Fallible<Vec<JsonValue>> {
    let stored = &conversation.messages;
    let entries = entry::numbered(given, stored);
    let is_whole = entries.iter().flat_map(|it| it.number).count() == stored.len();
    // A list that lacks some messages may lack any note, so then all go in the system message.
    let noted = if is_whole { notes::first_noted(stored) } else { stored.len() };

    let entries = repairs::repaired(entries, is_whole);
    let entries = old_data::shortened(entries, conversation);
    let entries = repairs::with_calls_as_text(entries);
    let entries = notes::written(entries, &conversation.messages, noted);
    // The system message also holds the notes of what is summarised, so it depends on the cut.
    let prompt = entries[0].message.clone();
    let system = |it: &Conversation| {
        notes::system_message(prompt.clone(), &it.messages[..noted.max(it.cut)])
    };
    let overhead = text::tokens(&os::json_text(options, false)) + 50;
    let room = |it: &_| server::context().saturating_sub(overhead + tokens(&system(it))).max(200);
    let mut entries = window::summarised(entries, conversation, &room)?;
    entries[0].message = system(conversation);
    Ok(entries.into_iter().map(|entry| entry.message).collect())
}

/// The messages that a sub-agent starts with under `:fork t`: what its parent was last sent.
pub fn forked(parent: &mut Conversation) -> Fallible<Vec<JsonValue>> {
    let (stored, options) = (parent.messages.clone(), parent.options.clone().unwrap_or(obj([])));
    let mut messages = fitted(&stored, &options, parent)?;
    // What these fields stand for is in the messages by now.
    messages.iter_mut().for_each(|message| json::remove(message, &["notes", "corrections"]));
    // The sub-agent adds the notes to its system message itself, so it gets them apart.
    let prompt = stored.first().filter(|first| json::has_role(first, "system")).map(content);
    messages[0] = json::message("system", prompt.as_deref().unwrap_or(SYSTEM_PROMPT));
    let noted = notes::first_noted(&stored).max(parent.cut);
    set_notes(&mut messages[0], &notes_in_force(&stored[..noted]));
    Ok(messages)
}

// --- The end of the chain ---

pub fn finished(mut messages: Vec<JsonValue>, options: &JsonValue) -> Vec<JsonValue> {
    let has_tokens = os::has_tokens();
    // New messages are masked before they are stored. This is for those that were stored earlier.
    for message in messages.iter_mut().filter(|_| has_tokens) {
        json::set_text(message, &os::hide_tokens(content(message).into()));
    }
    let messages = thinking::without_stale_thinking(with_media(messages), options);
    messages.into_iter().map(without_own_fields).collect()
}

/// Puts in the pictures and PDFs that the messages name. A reply's annotations may hold a whole
/// parsed PDF, which saves parsing it again, so they are sent only as long as a PDF is.
fn with_media(mut messages: Vec<JsonValue>) -> Vec<JsonValue> {
    let mut has_pdf = false;
    for message in &mut messages {
        let parts = Vec::from_iter(data::media_entries(message).into_iter().map(data::media_part));
        if !parts.is_empty() {
            let remark = if parts.contains(&None) { old_data::NOT_SHOWN } else { "" };
            let media = json::media(message).cloned().chain(parts.into_iter().flatten()).collect();
            json::set_content(message, &format!("{}{remark}", content(message)), media);
        }
        has_pdf |= json::media(message).any(|part| field(part, &["file"]).is_some());
        let is_parsed_pdf = |annotation| text_at(annotation, &["type"]) == "file";
        if !has_pdf && items_at(message, &["annotations"]).iter().any(is_parsed_pdf) {
            json::remove(message, &["annotations"]);
        }
    }
    messages
}

/// We store some fields with a message that mean nothing to a server.
fn without_own_fields(mut message: JsonValue) -> JsonValue {
    json::remove(&mut message, &["date", "notes", "data", "words", "unread"]); // of a question
    json::remove(&mut message, &["prefix", "corrections", "received"]); // of a reply
    json::remove(&mut message, &["parent", "forked_at"]); // of a branch's first message
    if Fallback::NoExtraFields.is_taken() {
        let standard = ["role", "content", "tool_calls", "tool_call_id", "id", "type", "function"];
        let strip = |it: &mut _| json::fields(it).retain(|key, _| standard.contains(&key.as_str()));
        strip(&mut message);
        json::items_mut(&mut message, "tool_calls").into_iter().flatten().for_each(strip);
    }
    message
}
