//! The way round `post`. `lisp/agent/request.lisp` fits the request to the server, and is handed
//! `post` as a service, to call as often as it needs.

use super::conversation::{consult, current, nesting};
use super::{Command, from_lisp, play, settings, spending, to_alist, to_lisp};
use crate::runtime::machine::Value::{self, Int, Nil};
use crate::runtime::machine::{elements, intern, list, string};
use crate::runtime::os::{self, Failure, Fallible, Kind};
use crate::{answer_in, at, calls_in, quoted};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tinyjson::JsonValue;

pub type Post = fn(&JsonValue) -> Fallible<JsonValue>;

thread_local! {
    pub static POST: Cell<Post> = const { Cell::new(crate::post) };
    /// The model that the user chose at the prompt.
    pub static CHOSEN_MODEL: RefCell<Option<String>> = const { RefCell::new(None) };
    /// The latest body, and the Lisp messages that it was made of.
    static LATEST: RefCell<Option<(Arc<JsonValue>, Vec<Value>)>> = const { RefCell::new(None) };
    static ANSWER: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Returns what `post(request)` would, if all went well and the server had room for any history.
pub fn fit_and_retry(request: &JsonValue, post: Post) -> Fallible<JsonValue> {
    POST.set(post);
    let messages = at(request, &["messages"]).filter(|it| it.is_array());
    let Some(JsonValue::Array(all)) = messages else { return post(request) };
    let is_transcript = current(|it| it.messages == *all) == Some(true);
    let given = || messages.filter(|_| !is_transcript).map_or(Nil, to_lisp);
    let reply = from_lisp(&consult("AGENT-REQUEST", || vec![options(request), given()])?);
    if let Some(message) = at(&reply, &["choices", "0", "message"])
        && calls_in(message).is_empty()
        && nesting() == 0
    {
        ANSWER.set(Some(answer_in(std::slice::from_ref(message)).into()));
    }
    Ok(reply)
}

/// The fields of `request` other than its messages, with those that the user has chosen.
pub fn options(request: &JsonValue) -> Value {
    let chosen = CHOSEN_MODEL.with_borrow(|it| it.as_ref().map(|it| ("model".into(), quoted(it))));
    let users = settings().options.iter().chain(&chosen).map(|(name, value)| (name, value));
    let fields = request.get::<HashMap<_, _>>().into_iter().flatten();
    to_alist(HashMap::<_, _>::from_iter(
        fields.filter(|(name, _)| *name != "messages").chain(users),
    ))
}

pub fn model() -> String {
    let flag = settings().options.iter().rfind(|(name, _)| name == "model");
    let flag = flag.and_then(|(_, name)| name.get().cloned());
    CHOSEN_MODEL.with_borrow(Option::clone).or(flag).unwrap_or_else(crate::model)
}

/// Posts what Lisp has built, and returns the `outcome`.
pub fn post_for_lisp(options: &Value, messages: &Value) -> Fallible<Value> {
    spending::check_budget()?;
    let body = body(options, elements(messages).unwrap_or_default());
    if settings().is_dry_run {
        os::conclude(os::write_out(&(os::json_text(&body, false) + "\n"), true));
    } else if settings().is_play {
        return outcome(Ok(play::play(&body)?));
    }
    outcome(patiently(POST.get(), body))
}

pub fn patiently(post: Post, body: Arc<JsonValue>) -> Fallible<JsonValue> {
    os::wait_for(Duration::from_secs_f64(settings().wait), move || post(&body))
}

/// Most messages are the very ones that were sent last time, and need no converting.
fn body(options: &Value, messages: Vec<Value>) -> Arc<JsonValue> {
    let (old_body, old) = LATEST.take().unzip();
    let same = old.iter().flatten().zip(&messages).take_while(|(old, new)| old == new).count();
    let fields = |json: JsonValue| HashMap::try_from(json).unwrap_or_default();
    let all = old_body.and_then(|it| fields(Arc::unwrap_or_clone(it)).remove("messages"));
    let mut all: Vec<JsonValue> = all.and_then(|it| it.try_into().ok()).unwrap_or_default();
    all.truncate(same);
    all.extend(messages[same..].iter().map(from_lisp));
    let mut body = fields(from_lisp(options));
    body.insert("messages".into(), all.into());
    let body = Arc::new(JsonValue::from(body));
    LATEST.set(Some((body.clone(), messages)));
    body
}

/// For Lisp: `(:reply json)`, `(:response body status headers)` for any other, or a failure.
pub fn outcome(posted: Fallible<JsonValue>) -> Fallible<Value> {
    os::check_interrupt()?;
    Ok(match posted {
        Ok(reply) => list(&[intern(":REPLY"), to_lisp(&reply)]),
        Err(Failure { response: Some(response), .. }) => {
            let headers = response.headers.iter().map(|(name, it)| list(&[name, it].map(string)));
            let body = string(String::from_utf8_lossy(&response.body));
            let status = Int(response.status.into());
            list(&[intern(":RESPONSE"), body, status, list(&Vec::from_iter(headers))])
        }
        Err(failure) => failure.to_lisp(),
    })
}

/// Fails now, before anything is read or spent, on settings that a question could not use.
pub fn check_endpoint() -> Fallible<()> {
    if settings().is_play || settings().is_dry_run {
        return Ok(());
    }
    os::host_of(&crate::endpoint()).map_err(|failure| failure.during("AGENT_ENDPOINT"))?;
    os::authorization(&crate::endpoint()).map(drop)
}

pub fn take_answer() -> Option<String> {
    ANSWER.take()
}

/// An answer has been paid for, so it is shown even if `turn` then fails to save it.
pub fn showing_unsaved<T>(turn: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
    match (turn(), take_answer()) {
        (Err(failure), Some(answer))
            if failure.kind != Kind::Closed && settings().command != Command::Think =>
        {
            _ = os::show(&answer);
            Err(failure)
        }
        (result, _) => result,
    }
}
