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
mod window; // choosing what they replace
mod squeezing; // cutting texts, if even that is not enough
mod thinking; // leaving out reasoning that the server would refuse
mod finishing; // pictures in, and our own fields out

use super::{json, memory::Conversation, server::LIMITS, text};
use crate::runtime::os::{self, Fallible};
use crate::{SYSTEM_PROMPT, obj};
pub use entry::tokens;
pub use finishing::finished;
pub use notes::add_notes;
pub use summaries::renew_allowance;
pub use thinking::mark_thinking;
use tinyjson::JsonValue;

/// Returns messages that fit into one request beside `options`. They still have our own fields, so
/// that a sub-agent can store them. `finished` makes them ready for the server.
pub fn fitted(
    given: &[JsonValue],
    options: &JsonValue,
    conversation: &mut Conversation,
) -> Fallible<Vec<JsonValue>> {
    let entries = entry::numbered(given, &conversation.messages);
    let is_whole = entries.iter().flat_map(|it| it.number).count() == conversation.messages.len();
    let notes = notes::Notes::of(&conversation.messages, is_whole);
    let overhead = text::tokens(&os::json_text(options, false)) + 50;

    let entries = repairs::repaired(entries, is_whole);
    let entries = old_data::shortened(entries, conversation);
    let entries = repairs::with_calls_as_text(entries);
    let entries = notes.assigned(entries);
    // The system message holds the notes of what is summarised, so the room depends on the cut.
    let system = entries[0].message.clone();
    let room = |cut| {
        let context = LIMITS.with_borrow(|limits| limits.context);
        context.saturating_sub(overhead + tokens(&notes.system_message(&system, cut))).max(200)
    };
    let entries = window::summarised(entries, conversation, &room)?;
    let entries = notes.written(entries, conversation.cut);
    let entries = squeezing::squeezed(entries, room(conversation.cut));
    Ok(entries.into_iter().map(|entry| entry.message).collect())
}

/// The messages that a sub-agent starts with under `:fork t`: what its parent was last sent.
pub fn forked(parent: &mut Conversation) -> Fallible<Vec<JsonValue>> {
    let (stored, options) = (parent.messages.clone(), parent.options.clone().unwrap_or(obj([])));
    let mut messages = fitted(&stored, &options, parent)?;
    // What these fields stand for is in the messages by now.
    messages.iter_mut().for_each(|message| json::remove(message, &["notes", "corrections"]));
    // The sub-agent adds the notes to its system message itself, so it gets them apart.
    let prompt = stored.first().filter(|first| json::has_role(first, "system")).map(json::content);
    messages[0] = json::message("system", prompt.as_deref().unwrap_or(SYSTEM_PROMPT));
    json::set(&mut messages[0], "notes", notes::Notes::of(&stored, true).field_at(parent.cut));
    Ok(messages)
}
