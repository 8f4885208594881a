//! Why a request failed. Servers agree on neither statuses nor codes, so this is the one place
//! where errors are told apart by their words. All other code looks at the `Cause`.

use crate::runtime::extras::json::{self, field, items_at, number_at};
use crate::runtime::extras::text::one_line;
use crate::runtime::os::{Failure, Kind, Response};
use crate::text_at;
use std::collections::{BTreeSet, HashMap};
use tinyjson::JsonValue;

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// The request does not fit the model's window.
    TooLong,
    /// The account can pay only for a reply of this many tokens.
    LowCredit(f64),
    /// The key, the credit or the name of the model is at fault, and not the conversation.
    Account,
    /// A picture or a PDF was refused.
    Media,
    PictureTooLarge,
    /// A field from -o, or from an edit to `call_model`, was refused.
    UsersField,
    Caching,
    UnknownField,
    /// No reply came within AGENT_WAIT.
    Timeout,
    Other,
}

pub struct ServerError {
    pub cause: Cause,
    /// The HTTP status, or zero if the server did not refuse anything.
    pub status: u16,
    /// Might the same request work later?
    pub may_pass: bool,
    /// The seconds that Retry-After asks for.
    pub wait: Option<f64>,
    /// What to tell the user.
    pub words: String,
}

// In these patterns `|` separates alternatives, and `*` stands for anything within a sentence.
const TOO_LONG: &str = "context length|context size|context window|too long|too large|\
    too many*tokens|maximum prompt|reduce the length|exceed*token|exceed*length|tokens must|\
    token count*exceed|token limit*exceed|tokens limit*exceed|length*exceed|tokens*exceed|\
    prompt limit*exceed|input limit*exceed|payload size";
const NOT_THE_REQUEST: &str = "took too long|.id |call id|use id";
const MEDIA: &str = "image| vision|multimodal|pdf|content part|content type|content  |file input";
const OVERSIZED: &str = "large|too big|exceed|size|dimension";
const UNKNOWN_FIELD: &str = "unknown|unrecognized|unsupported|unexpected|extra|additional prop";
const ACCOUNT: &str = "model|credit|balance|billing|quota| key|access|support";
const CONTENT: &str = "flagged|moderat|content|polic|safety|messages|input";
const MALFORMED_CALL: &str = "tool use failed|malformed function call|failed to call a function";

impl ServerError {
    pub fn new(may_pass: bool, words: String) -> ServerError {
        ServerError { cause: Cause::Other, status: 0, may_pass, wait: None, words }
    }

    /// For a request that got no response at all.
    pub fn unanswered(failure: Failure, seconds: f64) -> ServerError {
        let endpoint = crate::endpoint();
        if failure.kind == Kind::Timeout {
            let words = format!("{endpoint} did not answer in {seconds} seconds (AGENT_WAIT).");
            return ServerError { cause: Cause::Timeout, ..ServerError::new(false, words) };
        }
        let words = format!("cannot get a reply from {endpoint}: {}.", failure.words);
        ServerError::new(failure.kind == Kind::Passing, words)
    }

    /// For a `response` that refuses `request`. `error` is the error in its body, or else the body.
    pub fn refusal(response: &Response, error: &JsonValue, request: &JsonValue) -> ServerError {
        let status = match response.status {
            ..300 => number_at(error, &["code"]).map_or(502, |code| code as u16),
            status => status,
        };
        let wait = response.header("retry-after").and_then(leading_number);
        let message = message_in(error);
        let codes = [&["code"][..], &["type"], &["metadata", "error_type"]];
        let codes = codes.map(|path| text_at(error, path));
        // A gateway's error page may hold any words, and says nothing about our request.
        let is_page = status >= 500 && message.trim_start().starts_with('<');
        let said = if is_page { String::new() } else { format!("{message}. {}", codes.join(". ")) };
        let cause = classify(status, &said, request);
        let is_busy = matches!((status, wait), (408 | 429 | 500.., _) | (402, Some(_)));
        let may_pass = (is_busy && cause != Cause::Media) || says(&said, MALFORMED_CALL);

        let mut words = format!("the server said {status}: {}", one_line(&message, 2000));
        if let Some(location) = response.header("location") {
            words += &format!(" It redirects to {location}, which is not followed.");
        } else if status == 401 && !crate::endpoint().contains("//openrouter.ai/") {
            words += " Its key goes in AGENT_API_KEY.";
        }
        ServerError { cause, status, may_pass, wait, words }
    }
}

/// The server's own message. The rest of an error may hold anything, even a whole parsed PDF.
fn message_in(error: &JsonValue) -> String {
    let message = field(error, &["message"]).or(field(error, &["detail"])).unwrap_or(error);
    let cause = field(error, &["metadata", "raw"]).map(|raw| format!(" ({})", json::shown(raw)));
    json::shown(message) + &cause.unwrap_or_default()
}

fn classify(status: u16, said: &str, request: &JsonValue) -> Cause {
    let says = |pattern: &str| says(said, pattern);
    let has_media = items_at(request, &["messages"]).iter().flat_map(json::media).next().is_some();
    let is_about_media = has_media && says(MEDIA) && !says("context");
    let fields = users_fields(request);
    let names_users_field = fields.iter().any(|name| says(&format!(" {} ", simplified(name))));
    let is_about_request = !says(NOT_THE_REQUEST) && (!names_users_field || says("context"));
    let is_too_long = is_about_request && says(TOO_LONG);
    // With no max_tokens, OpenRouter wants credit for the longest reply that the model could give.
    // It then says, for example, "you can only afford 2,000".
    let affordable = said.split_once("afford ").and_then(|(_, rest)| leading_number(rest));
    match status {
        402 if let Some(tokens @ 1.0..) = affordable => Cause::LowCredit(tokens),
        // A limit on the tokens of a minute passes, unless this one request is beyond it.
        429 if says("too large|too long|context") && is_too_long => Cause::TooLong,
        408 | 429 => Cause::Other,
        402 if is_too_long => Cause::TooLong,
        401 | 402 => Cause::Account,
        // This is how llama.cpp says that its model cannot see.
        500 if is_about_media && says("not support") => Cause::Media,
        400..500 if is_about_media && (says(OVERSIZED) || status == 413) => Cause::PictureTooLarge,
        400..500 if is_about_media => Cause::Media,
        400.. if is_too_long || status == 413 => Cause::TooLong,
        ..400 | 500.. => Cause::Other,
        _ if names_users_field => Cause::UsersField,
        _ if says("cache control") => Cause::Caching,
        _ if says(UNKNOWN_FIELD) && !says("unknown error|unknown model") => Cause::UnknownField,
        _ if says("support") && !fields.is_empty() => Cause::UsersField,
        _ if says(ACCOUNT) && !says(CONTENT) => Cause::Account,
        _ => Cause::Other,
    }
}

/// Does a sentence of `text` match `pattern`? Case and punctuation do not count, so that
/// "context length" matches "CONTEXT_LENGTH_EXCEEDED".
fn says(text: &str, pattern: &str) -> bool {
    text.split(". ").map(|sentence| format!(" {} ", simplified(sentence))).any(|sentence| {
        pattern.split('|').any(|alternative| {
            let mut parts = alternative.split('*');
            parts.try_fold(&*sentence, |rest, part| Some(rest.split_once(part)?.1)).is_some()
        })
    })
}

fn simplified(text: &str) -> String {
    text.to_lowercase().replace(|it: char| !it.is_alphanumeric() && it != '.', " ")
}

/// The whole number that `text` starts with, in which commas may mark the thousands.
fn leading_number(text: &str) -> Option<f64> {
    let digits = text.trim().split(|it: char| !it.is_ascii_digit() && it != ',').next()?;
    digits.replace(',', "").parse().ok()
}

/// The names of those fields of a request that come from -o, or from an edit to `call_model`.
pub fn users_fields(request: &JsonValue) -> BTreeSet<&str> {
    let ours = ["model", "tools", "messages", "cache_control"];
    let names = request.get::<HashMap<_, _>>().into_iter().flat_map(HashMap::keys);
    names.map(String::as_str).filter(|name| !ours.contains(name)).collect()
}
