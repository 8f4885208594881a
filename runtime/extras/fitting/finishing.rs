//! The end of the chain: making messages ready for the server.

use super::old_data::NOT_SHOWN;
use super::thinking::without_stale_thinking;
use crate::runtime::extras::json::{self, content, field};
use crate::runtime::extras::{data, server::Fallback};
use crate::runtime::os;
use crate::text_at;
use tinyjson::JsonValue;

/// The fields that we store with a message, and that mean nothing to a server.
const OWN_FIELDS: [&str; 10] = [
    "date",
    "notes",
    "data",
    "words",
    "unread",
    "prefix",
    "corrections",
    "received",
    "parent",
    "forked_at",
];
const STANDARD_FIELDS: [&str; 7] =
    ["role", "content", "tool_calls", "tool_call_id", "id", "type", "function"];

pub fn finished(messages: Vec<JsonValue>, options: &JsonValue) -> Vec<JsonValue> {
    let messages = without_stale_thinking(with_media(without_secrets(messages)), options);
    messages.into_iter().map(without_own_fields).collect()
}

/// New messages are masked before they are stored. This is for those that were stored earlier.
fn without_secrets(mut messages: Vec<JsonValue>) -> Vec<JsonValue> {
    for message in messages.iter_mut().take_while(|_| os::has_tokens()) {
        json::set_text(message, &os::hide_tokens(content(message).into()));
    }
    messages
}

/// Puts in the pictures and PDFs that the messages name. A reply's annotations may hold a whole
/// parsed PDF, which saves parsing it again, so they are sent only as long as a PDF is.
fn with_media(mut messages: Vec<JsonValue>) -> Vec<JsonValue> {
    let mut has_pdf = false;
    for message in &mut messages {
        let parts = Vec::from_iter(data::media_entries(message).into_iter().map(data::media_part));
        if !parts.is_empty() {
            let text =
                content(message).into_owned() + if parts.contains(&None) { NOT_SHOWN } else { "" };
            let media = json::media(message).cloned().chain(parts.into_iter().flatten()).collect();
            json::set_content(message, &text, media);
        }
        has_pdf |= json::media(message).any(|part| field(part, &["file"]).is_some());
        if !has_pdf && text_at(message, &["annotations", "0", "type"]) == "file" {
            json::remove(message, &["annotations"]);
        }
    }
    messages
}

fn without_own_fields(mut message: JsonValue) -> JsonValue {
    json::remove(&mut message, &OWN_FIELDS);
    if Fallback::NoExtraFields.is_taken() {
        let keep_standard =
            |it: &mut _| json::fields(it).retain(|key, _| STANDARD_FIELDS.contains(&&**key));
        keep_standard(&mut message);
        json::items_mut(&mut message, "tool_calls").into_iter().flatten().for_each(keep_standard);
    }
    message
}
