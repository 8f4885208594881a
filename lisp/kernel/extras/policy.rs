//! Going from Rust into Lisp. Rust drives the agent. Where it goes beyond the original, it asks
//! `lisp/agent/` to decide, through one of the functions here.

use super::{from_lisp, is_set, load_skills, number, setting, skill_lines, to_lisp};
use crate::kernel::machine::{Image, Value, Value::*, list, pair, string, text, truth};
use crate::kernel::os::{
    Fallible, Kind, Response, TRACE_DEPTH, authorization, check_interrupt, enter, fail, hide_keys,
    host_of, show, trace,
};
use crate::{at, endpoint};
use std::cell::{Cell, RefCell};
use std::path::Path;
use tinyjson::JsonValue;

thread_local! {
    /// How many conversations are in progress: a question's, and then its sub-agents'.
    pub static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// How many messages of the innermost one Lisp has been given.
    static GIVEN: Cell<usize> = const { Cell::new(0) };
    /// Its file, if it has one.
    static FILE: RefCell<Option<String>> = const { RefCell::new(None) };
    pub static STEPS_LEFT: Cell<f64> = const { Cell::new(0.0) };
    /// The model that the user chose at the prompt.
    pub static CHOSEN_MODEL: RefCell<Option<String>> = const { RefCell::new(None) };
    static HAS_ASKED: Cell<bool> = const { Cell::new(false) };
}

pub fn policy(function: &str, arguments: impl FnOnce() -> Vec<Value>) -> Fallible<JsonValue> {
    enter(Image::Agent, function, arguments, |value| from_lisp(&value))
}

pub fn run_lisp_command() -> Fallible<()> {
    policy("AGENT-COMMAND", Vec::new).map(drop)
}

/// A conversation is in progress for as long as this lives.
pub struct Conversation {
    outer_given: usize,
    outer_file: Option<String>,
}

pub fn begin_conversation(file: Option<&Path>) -> Conversation {
    DEPTH.set(DEPTH.get() + 1);
    TRACE_DEPTH.store(DEPTH.get(), std::sync::atomic::Ordering::Relaxed);
    let file = file.map(|file| file.display().to_string());
    Conversation { outer_given: GIVEN.replace(0), outer_file: FILE.replace(file) }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
        TRACE_DEPTH.store(DEPTH.get(), std::sync::atomic::Ordering::Relaxed);
        GIVEN.set(self.outer_given);
        FILE.set(self.outer_file.take());
    }
}

pub fn prepare_question(history: &[JsonValue]) -> Fallible<()> {
    check_endpoint()?;
    STEPS_LEFT.set(number("AGENT_STEPS"));
    load_skills(Some(history))
}

pub fn chosen_model() -> Option<String> {
    CHOSEN_MODEL.with_borrow(Option::clone).or(setting("--model").map(String::from))
}

pub fn show_unsaved(answer: &str) {
    if DEPTH.get() == 1 && !is_set("--think") {
        _ = show(answer);
    }
}

/// Counts a request against the question's allowance, which its sub-agents share.
pub fn count_request() -> Fallible<()> {
    if STEPS_LEFT.replace(STEPS_LEFT.get() - 1.0) >= 1.0 {
        return Ok(());
    }
    let steps = number("AGENT_STEPS");
    let words = format!("stopped after {steps} requests with no answer (AGENT_STEPS).");
    fail(Kind::Passing, words + " The next question can go on from here.")
}

/// Returns the body to post in place of `request`. Lisp is given each message only once.
pub fn fit_to_server(request: &JsonValue) -> Fallible<String> {
    let messages = at(request, &["messages"]).and_then(JsonValue::get::<Vec<_>>);
    let messages = messages.map_or(&[][..], Vec::as_slice);
    let given = GIVEN.replace(messages.len());
    let skills = if given == 0 { skill_lines()? } else { JsonValue::Null };
    HAS_ASKED.set(true);
    let arguments = || {
        let [model, tools] = ["model", "tools"].map(|key| at(request, &[key]).map_or(Nil, to_lisp));
        let file = FILE.with_borrow(|file| file.as_ref().map_or(Nil, string));
        let new = list(&Vec::from_iter(messages[given..].iter().map(to_lisp)));
        vec![model, tools, new, truth(given == 0), file, to_lisp(&skills)]
    };
    enter(Image::Agent, "AGENT-REQUEST", arguments, |body| text(&body))
}

/// Returns the server's reply, mended, or `None` if there is to be another request.
pub fn accept_or_retry(response: Fallible<Response>) -> Fallible<Option<JsonValue>> {
    check_interrupt()?;
    let reply = match response {
        Err(failure) => policy("AGENT-UNREACHABLE", || vec![failure.to_lisp(), string(endpoint())]),
        Ok(Response { status, headers, body }) => policy("AGENT-REPLY", || {
            let header = |(name, value): &(_, _)| Cons(pair(string(name), string(value)));
            let body = String::from_utf8_lossy(&hide_keys(body)).into_owned();
            vec![
                Int(status.into()),
                list(&Vec::from_iter(headers.iter().map(header))),
                string(body),
            ]
        }),
    }?;
    Ok(at(&reply, &["choices"]).is_some().then_some(reply))
}

/// Returns `result`, with a note if the same call keeps failing in the same way.
pub fn note_repeats(call: &JsonValue, result: String) -> Fallible<String> {
    let arguments = || vec![to_lisp(call), string(result)];
    enter(Image::Agent, "AGENT-FAILURE", arguments, |result| text(&result))
}

pub fn report_cost() -> Fallible<()> {
    if HAS_ASKED.take() {
        trace(&enter(Image::Agent, "AGENT-COST", Vec::new, |line| text(&line))?);
    }
    Ok(())
}

/// Fails now, before anything is read or spent, on settings that a question could not use.
pub fn check_endpoint() -> Fallible<()> {
    host_of(&endpoint()).map_err(|failure| failure.during("AGENT_ENDPOINT"))?;
    authorization(&endpoint()).map(drop)
}
