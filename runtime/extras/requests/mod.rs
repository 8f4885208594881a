//! Getting a usable reply out of a server, however many requests that takes.

mod corrections; // asking again after a reply that is no answer
mod advice; // what the user can do about a refusal
mod retries; // trying again after an error
mod rows; // `ask-each`

use super::json::{self, content, field, items_at, message, number_at};
use super::server::{self, LIMITS, Limits, Post, finish_reason, message_of};
use super::{data, fitting, memory, text};
use crate::runtime::os::{self, Fallible};
use crate::{answer_in, at, calls_in, obj, quoted, text_at};
pub use corrections::as_json;
pub use rows::{ask_each, keeping_answers};
use std::{cell::RefCell, collections::HashMap};
use tinyjson::JsonValue;

/// What this run has received so far.
#[derive(Clone, Default)]
pub struct Received {
    pub replies: usize,
    pub replies_with_calls: usize,
    /// The answer to the user's question. It is paid for, so it is shown even if saving it fails.
    pub answer: Option<String>,
}

thread_local! {
    pub static RECEIVED: RefCell<Received> = RefCell::default();
}

/// Returns what `post(request)` would if the server never failed, and had room for any history.
pub fn fit_and_retry(request: &JsonValue, post: Post) -> Fallible<JsonValue> {
    *os::locked(&server::POST) = post;
    let Some(JsonValue::Array(given)) = at(request, &["messages"]) else { return post(request) };
    let (options, conversation) = (options_of(request), memory::current());
    conversation.borrow_mut().options = Some(options.clone());
    let model = text_at(&options, &["model"]);
    if LIMITS.with_borrow(|limits| limits.model != model) {
        LIMITS.set(Limits::new(model));
    }
    let (mut retries, mut corrections) = (retries::Retries::new(), vec![]);
    loop {
        let build = || {
            let mut messages = fitting::fitted(given, &options, &mut conversation.borrow_mut())?;
            messages.extend_from_slice(&corrections);
            Ok(server::body(with_caching(options.clone()), fitting::finished(messages, &options)))
        };
        let sent = build()?;
        match server::send(&sent)? {
            Err(error) => retries.prepare(&error, &sent, &build)?,
            Ok(reply) => match corrections::objection(&reply, &options, corrections.len() / 2)? {
                None => return Ok(accepted(reply, &sent, corrections)),
                Some(objection) => {
                    let rejected = message("assistant", &content(message_of(&reply)));
                    corrections.extend([rejected, message("user", objection)]);
                }
            },
        }
    }
}

/// The fields of `request` other than its messages, with those that the user has chosen.
fn options_of(request: &JsonValue) -> JsonValue {
    let fields = request.get::<HashMap<String, JsonValue>>().into_iter().flatten();
    let others =
        fields.filter(|(name, _)| *name != "messages").map(|(a, b)| (a.clone(), b.clone()));
    server::with_users_options(HashMap::from_iter(others).into())
}

/// Claude caches the start of a request only when it is asked to.
fn with_caching(mut options: JsonValue) -> JsonValue {
    let is_refused =
        server::Fallback::NoCaching.is_taken() || server::Fallback::NoExtraFields.is_taken();
    let is_claude = text_at(&options, &["model"]).to_lowercase().contains("claude");
    if is_claude && !is_refused && field(&options, &["cache_control"]).is_none() {
        json::set(&mut options, "cache_control", obj([("type", quoted("ephemeral"))]));
    }
    options
}

/// Stores in the reply's message what is needed to send the next request as this one was `sent`.
fn accepted(mut reply: JsonValue, sent: &JsonValue, corrections: Vec<JsonValue>) -> JsonValue {
    match finish_reason(&reply) {
        "length" => os::complain("the reply was cut off at the model's length limit.".into()),
        "content_filter" => os::complain("the reply was cut off by a content filter.".into()),
        _ => {}
    }
    check_tokens_read(&reply, sent);
    let message = &mut reply["choices"][0]["message"];
    fitting::mark_thinking(message, sent);
    if !corrections.is_empty() {
        json::set(message, "corrections", corrections);
    }
    RECEIVED.with_borrow_mut(|received| {
        received.replies += 1;
        if !calls_in(message).is_empty() {
            received.replies_with_calls += 1;
        } else if memory::nesting() == 0 {
            received.answer = Some(answer_in(std::slice::from_ref(message)).into());
        }
    });
    if memory::nesting() == 0 {
        data::PENDING.with_borrow_mut(data::Pending::clear);
    }
    reply
}

/// Ollama silently drops the oldest messages of a request that does not fit its window.
fn check_tokens_read(reply: &JsonValue, sent: &JsonValue) {
    let counts =
        ["prompt_tokens", "cache_read_input_tokens"].map(|it| number_at(reply, &["usage", it]));
    let read = counts.into_iter().flatten().sum::<f64>() as usize;
    let size = |message| text::tokens(&content(message)) + 20 * calls_in(message).len();
    let sent: usize = items_at(sent, &["messages"]).iter().map(size).sum();
    // No model's window is under 256 tokens, and no estimate is off by this much.
    if read >= 256 && sent > 4000.max(read.saturating_mul(5) / 2) {
        os::complain_once(format!(
            "the server read only {read} tokens, and may have dropped the rest. Give the model a \
            larger window, or set AGENT_CONTEXT to the one that it has."
        ));
    }
}
