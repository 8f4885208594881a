//! Getting a usable reply out of a server, however many requests that takes.

mod corrections; // asking again after a reply that is no answer
mod retries; // trying again after an error
mod rows; // `ask-each`

use super::json::{self, content, field, items_at, message, number_at};
use super::server::{self, Fallback, LIMITS, Limits, Post, finish_reason, message_of};
use super::{data, fitting, memory, text};
use crate::runtime::os::{self, Fallible};
use crate::{answer_in, at, calls_in, obj, quoted, text_at};
pub use corrections::as_json;
pub use rows::{ask_each, keeping_answers};
use std::{cell::RefCell, collections::HashMap, sync::Once};
use tinyjson::JsonValue;

/// What has come from the model, until someone takes it.
#[derive(Default)]
pub struct Received {
    pub has_reply: bool,
    pub has_calls: bool,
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
    let options = server::with_users_options(options_of(request));
    let conversation = memory::current();
    conversation.borrow_mut().options = Some(options.clone());
    let model = text_at(&options, &["model"]);
    if LIMITS.with_borrow(|limits| limits.model != model) {
        LIMITS.set(Limits { model: model.into(), ..Limits::default() });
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
            Ok(reply) => match corrections::objection(&reply, &sent, corrections.len() / 2)? {
                None => return Ok(accepted(reply, &sent, corrections)),
                Some(objection) => {
                    let rejected = message("assistant", &content(message_of(&reply)));
                    corrections.extend([rejected, message("user", &objection)]);
                }
            },
        }
    }
}

/// The fields of `request` other than its messages.
fn options_of(request: &JsonValue) -> JsonValue {
    let fields = request.get::<HashMap<String, JsonValue>>().into_iter().flatten();
    let others = fields.filter(|(name, _)| *name != "messages");
    HashMap::from_iter(others.map(|(name, value)| (name.clone(), value.clone()))).into()
}

/// Claude caches the start of a request only when it is asked to.
fn with_caching(mut options: JsonValue) -> JsonValue {
    let is_refused = Fallback::NoCaching.is_taken() || Fallback::NoExtraFields.is_taken();
    let is_claude = text_at(&options, &["model"]).to_lowercase().contains("claude");
    if is_claude && !is_refused && field(&options, &["cache_control"]).is_none() {
        json::set(&mut options, "cache_control", obj([("type", quoted("ephemeral"))]));
    }
    options
}

/// Stores in the reply's message what is needed to send the next request as this one was `sent`.
fn accepted(mut reply: JsonValue, sent: &JsonValue, corrections: Vec<JsonValue>) -> JsonValue {
    match finish_reason(&reply) {
        "length" => os::complain("the reply was cut off at the model's length limit."),
        "content_filter" => os::complain("the reply was cut off by a content filter."),
        _ => {}
    }
    check_tokens_read(&reply, sent);
    let message = &mut reply["choices"][0]["message"];
    fitting::mark_thinking(message, sent);
    if !corrections.is_empty() {
        json::set(message, "corrections", corrections);
    }
    RECEIVED.with_borrow_mut(|received| {
        received.has_reply = true;
        received.has_calls |= !calls_in(message).is_empty();
        if calls_in(message).is_empty() && memory::nesting() == 0 {
            received.answer = Some(answer_in(std::slice::from_ref(message)).into());
        }
    });
    if memory::nesting() == 0 {
        data::clear_pending();
    }
    reply
}

/// Ollama silently drops the oldest messages of a request that does not fit its window.
fn check_tokens_read(reply: &JsonValue, sent: &JsonValue) {
    static WARNING: Once = Once::new();
    let count = |name| number_at(reply, &["usage", name]).unwrap_or(0.0);
    let read = (count("prompt_tokens") + count("cache_read_input_tokens")) as usize;
    let size = |message| text::tokens(&content(message)) + 20 * calls_in(message).len();
    let sizes = items_at(sent, &["messages"]).iter().map(size);
    // No model's window is under 256 tokens, and no estimate is off by this much.
    if read >= 256 && sizes.sum::<usize>() > 4000.max(read.saturating_mul(5) / 2) {
        let words = format!(
            "the server read only {read} tokens, and may have dropped the rest. Give the model a \
            larger window, or set AGENT_CONTEXT to the one that it has."
        );
        WARNING.call_once(|| os::complain(words));
    }
}
