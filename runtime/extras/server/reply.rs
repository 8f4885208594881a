//! Turning whatever a server sent into a reply whose message can be stored, or else into an error.

use super::{ServerError, spending};
use crate::runtime::extras::json::{self, content, field};
use crate::runtime::extras::settings::{Command, settings};
use crate::runtime::extras::text::{one_line, random_id};
use crate::runtime::os::{self, Failure, Fallible, Response};
use crate::{at, calls_in, quoted, text_at};
use tinyjson::JsonValue;

pub type Reply = Result<JsonValue, ServerError>;

pub fn message_of(reply: &JsonValue) -> &JsonValue {
    let choice = json::items_at(reply, &["choices"]).first();
    choice.and_then(|choice| at(choice, &["message"])).unwrap_or(&JsonValue::Null)
}

pub fn finish_reason(reply: &JsonValue) -> &str {
    text_at(reply, &["choices", "0", "finish_reason"])
}

/// `posted` is what `post` returned for `request`.
pub fn checked(posted: Fallible<JsonValue>, request: &JsonValue) -> Reply {
    let (mut reply, response) = match posted {
        Ok(reply) => (reply, Response { status: 200, headers: vec![], body: vec![] }),
        Err(Failure { response: Some(response), .. }) => {
            let body = String::from_utf8_lossy(&response.body);
            (os::parse_json(&json::repaired(&body)).unwrap_or(quoted(&body)), *response)
        }
        Err(failure) => return Err(ServerError::unanswered(failure, settings().wait)),
    };
    let has_cost = field(&reply, &["usage"]).is_some_and(spending::count);
    // An error may come with the status 200, and some servers put an empty one beside an answer.
    let places = [&["error"][..], &["choices", "0", "error"], &["0", "error"]];
    let error = places.iter().filter_map(|path| at(&reply, path)).find(|error| !is_empty(error));
    if error.is_some() || response.status >= 300 {
        return Err(ServerError::refusal(&response, error.unwrap_or(&reply), request));
    } else if !message_of(&reply).is_object() || finish_reason(&reply) == "error" {
        let problem = match one_line(&json::shown(&reply), 200).as_str() {
            "" => "blank.".into(),
            start => format!("cut short or not a completion: {start}"),
        };
        return Err(ServerError::new(true, format!("the server's reply is {problem}")));
    } else if !has_cost && settings().command == Command::Think {
        let words = "the server reports no cost, so --budget cannot work; --wakes still stops it.";
        os::complain_once(words);
    }
    make_storable(&mut reply["choices"][0]["message"]);
    if calls_in(message_of(&reply)).is_empty() {
        words_in(&reply)?;
    }
    Ok(reply)
}

fn is_empty(error: &JsonValue) -> bool {
    match error {
        JsonValue::Object(fields) => fields.values().all(is_empty),
        JsonValue::Array(items) => items.is_empty(),
        JsonValue::String(text) => text.is_empty(),
        other => [JsonValue::Null, false.into(), 0.0.into()].contains(other),
    }
}

/// The text of a reply. An empty one is an error, and worth another try.
pub fn words_in(reply: &JsonValue) -> Result<String, ServerError> {
    let message = message_of(reply);
    if !content(message).trim().is_empty() {
        return Ok(content(message).trim().into());
    }
    let reasons = [text_at(message, &["refusal"]), finish_reason(reply)];
    let reason = reasons.iter().find(|it| !it.is_empty()).map(|it| format!(" ({it})"));
    let words = format!("the model gave an empty answer{}.", reason.unwrap_or_default());
    Err(ServerError::new(true, words))
}

/// Gives `message` plain text for its content, and calls that can be run and answered. If that
/// changes the content, the original is kept in the field "received".
fn make_storable(message: &mut JsonValue) {
    json::set(message, "role", quoted("assistant"));
    let text = quoted(after_thinking(&content(message)));
    if let Some(received) = field(message, &["content"]).filter(|it| **it != text).cloned() {
        json::set(message, "received", received);
        json::set(message, "content", text);
    }
    match json::items_mut(message, "tool_calls") {
        Some(calls) if !calls.is_empty() => {
            json::complete_calls(calls, |_| random_id());
            for call in calls {
                let as_given = text_at(call, &["function", "arguments"]).into();
                json::set_arguments(call, json::valid_arguments(call).unwrap_or(as_given));
            }
        }
        _ => json::remove(message, &["tool_calls"]),
    }
}

/// Some models begin with <think>...</think>. An answer may also just talk about those tags, but
/// then a sentence goes on after them, or they stand in a code fence.
fn after_thinking(text: &str) -> &str {
    let opened = text.trim_start().strip_prefix("<think>");
    if let Some(thought) = opened.filter(|thought| !thought.starts_with([' ', ',', '.'])) {
        return thought.split_once("</think>").map_or("", |(_, answer)| answer.trim_start());
    }
    for (i, tag) in text.match_indices("</think>") {
        let (before, after) = (&text[..i], &text[i + tag.len()..]);
        // Some templates write the opening tag themselves, so that only the closing one comes.
        let closes_template = before.rsplit('\n').next().is_some_and(|it| it.trim().is_empty())
            && !before.contains("<think>")
            && before.matches("```").count() % 2 == 0;
        let ends_line = after.lines().next().is_none_or(|rest| rest.trim().is_empty());
        if ends_line && (opened.is_some() || closes_template) {
            return after.trim_start();
        }
    }
    text
}
