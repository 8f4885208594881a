//! Claude signs its thinking together with the tools and all the messages before it. If those have
//! changed, as after a summary, the server refuses the request. So a reply with signed thinking is
//! stored with a checksum of its request, in the field "prefix". Where that no longer matches, we
//! leave the thinking out, and all earlier thinking too, since a gap is also refused.

use crate::runtime::extras::json::{self, content, field, items_at, number_at};
use crate::runtime::extras::{server::Fallback, text::checksum};
use crate::runtime::os;
use crate::text_at;
use tinyjson::JsonValue;

fn has_signed_thinking(message: &JsonValue) -> bool {
    let is_signed = |thought| match text_at(thought, &["format"]) {
        "" => field(thought, &["signature"]).is_some(),
        format => format.starts_with("anthropic"),
    };
    items_at(message, &["reasoning_details"]).iter().any(is_signed)
}

/// The checksum of a request before its first message, and then after each message.
fn checksums(options: &JsonValue, messages: &[JsonValue]) -> Vec<f64> {
    let as_text = |value| os::json_text(value, false);
    let json_at = |value, key| field(value, &[key]).map(as_text).unwrap_or_default();
    // These fallbacks drop thinking, which may never be put back, so they count as a change.
    let fallbacks = [Fallback::NoExtraFields, Fallback::CallsAsText].map(Fallback::is_taken);
    let mut sums = vec![checksum(0, [json_at(options, "tools"), format!("{fallbacks:?}")])];
    for message in messages {
        let fields = ["role", "tool_calls", "tool_call_id"].map(|key| json_at(message, key));
        let shown = [content(message), json::media(message).count().to_string().into()];
        sums.push(checksum(checksum(sums[sums.len() - 1], fields), shown));
    }
    sums.into_iter().map(|sum| sum as f64).collect()
}

pub fn without_stale_thinking(mut messages: Vec<JsonValue>, options: &JsonValue) -> Vec<JsonValue> {
    let signed = Vec::from_iter((0..messages.len()).filter(|i| has_signed_thinking(&messages[*i])));
    let sums = checksums(options, &messages[..signed.last().map_or(0, |last| *last)]);
    let is_stale = |i: &usize| number_at(&messages[*i], &["prefix"]) != Some(sums[*i]);
    for i in &signed[..signed.iter().rposition(is_stale).map_or(0, |last| last + 1)] {
        json::remove(&mut messages[*i], &["reasoning", "reasoning_content", "reasoning_details"]);
    }
    messages
}

/// Stores the checksum of `request` with the `message` that answered it, if that needs one.
pub fn mark_thinking(message: &mut JsonValue, request: &JsonValue) {
    if has_signed_thinking(message) {
        let sums = checksums(request, items_at(request, &["messages"]));
        json::set(message, "prefix", sums[sums.len() - 1]);
    }
}
