//! Which model is asked, with which options, and what its server has shown that it cannot take.

use crate::runtime::extras::{json, settings::settings};
use crate::{obj, text_at};
use std::cell::RefCell;
use tinyjson::JsonValue;

/// Something to leave out of a request, or to say in another way, after a refusal.
#[derive(Clone, Copy, PartialEq)]
pub enum Fallback {
    /// Do not ask for the request to be cached.
    NoCaching,
    /// Send only those fields of a message that every server knows.
    NoExtraFields,
    /// Send the tool calls of earlier questions, and their results, as plain text.
    CallsAsText,
    /// Leave out the pictures and PDFs of earlier questions.
    NoOldMedia,
}

/// What has been learned from refusals. It holds until the run ends or the model changes.
#[derive(Default)]
pub struct Limits {
    pub model: String,
    /// How many tokens a request may hold, if that is fewer than AGENT_CONTEXT.
    pub context: Option<usize>,
    /// The longest reply that the account can pay for, if there is a limit.
    pub max_tokens: Option<f64>,
    pub fallbacks: Vec<Fallback>,
}

impl Fallback {
    pub fn is_taken(self) -> bool {
        LIMITS.with_borrow(|limits| limits.fallbacks.contains(&self))
    }
}

thread_local! {
    pub static LIMITS: RefCell<Limits> = RefCell::default();
    /// The model that the user has chosen at the prompt.
    static CHOSEN_MODEL: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// How many tokens a request may hold.
pub fn context() -> usize {
    LIMITS.with_borrow(|limits| limits.context).unwrap_or(settings().context as usize)
}

/// Applies -m, -o and /model to the fields of a request.
pub fn with_users_options(mut options: JsonValue) -> JsonValue {
    json::fields(&mut options).extend(settings().options.iter().cloned());
    if let Some(name) = CHOSEN_MODEL.with_borrow(Option::clone) {
        json::set(&mut options, "model", name);
    }
    options
}

/// The options for a request that wants only words, such as a summary. They are those of the
/// `latest` request if there was one, less any about tools or the format of the reply.
pub fn side_options(latest: Option<JsonValue>) -> JsonValue {
    let mut options = with_users_options(latest.unwrap_or(obj([("model", crate::model().into())])));
    json::remove(&mut options, &["tools", "tool_choice", "parallel_tool_calls"]);
    json::remove(&mut options, &["response_format", "stop"]);
    options
}

pub fn choose_model(name: &str) -> String {
    CHOSEN_MODEL.set(Some(name.into()));
    model()
}

pub fn model() -> String {
    text_at(&side_options(None), &["model"]).into()
}
