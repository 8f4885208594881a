//! Beginning a turn, preparing its question, and counting its steps.

use super::situation;
use crate::runtime::extras::json::{self, content};
use crate::runtime::extras::requests::RECEIVED;
use crate::runtime::extras::settings::{Command, settings};
use crate::runtime::extras::{data, fitting, memory, server, skills, text};
use crate::runtime::os::{self, Fallible, Kind, fail};
use std::path::Path;
use tinyjson::JsonValue;

/// The user's turn is in progress for as long as this lives.
pub struct Turn {
    _conversation: memory::InProgress,
}

impl Drop for Turn {
    /// Whether the question's data is still wanted depends on whether the question was stored.
    fn drop(&mut self) {
        if data::has_attached() {
            _ = data::prune(); // a failure only leaves a file behind
        }
    }
}

pub fn take_turn(memory: &Path) -> Fallible<Turn> {
    server::check_endpoint()?;
    server::renew_steps();
    fitting::renew_allowance();
    Ok(Turn { _conversation: memory::begin(memory, false, memory::lock()?) })
}

/// Loads the skills, and gives the last of `messages` its date, its notes and its data.
pub fn prepare_question(messages: &mut [JsonValue]) -> Fallible<()> {
    let [history @ .., question] = messages else { return Ok(()) };
    memory::current().borrow_mut().update(history);
    if memory::nesting() == 0 {
        skills::load(settings().history().map(|_| &*history))?;
        data::PENDING.with_borrow(|pending| data::attach(pending, question, server::context()))?;
    }
    json::set_text(question, &os::hide_tokens(content(question).into()));
    json::set(question, "date", text::now());
    situation::add_notes(question, history, server::context() / 6)?;
    memory::current().borrow_mut().update(messages);
    Ok(())
}

/// Ends a question that is getting nowhere. Otherwise `messages` become the transcript.
pub fn count_step(messages: &[JsonValue]) -> Fallible<()> {
    let conversation = memory::current();
    if let Some((6.., result)) = conversation.borrow().repeated_failure() {
        let words = "stopped, since the model keeps repeating a call that fails";
        return fail(Kind::Passing, format!("{words}: {:.200}", result.replace('\n', " ")));
    }
    server::take_step()?;
    conversation.borrow_mut().update(messages);
    Ok(())
}

pub fn save_progress(messages: &[JsonValue]) -> Fallible<()> {
    let file = memory::current().borrow().file.clone();
    file.map_or(Ok(()), |file| crate::remember(messages, &file))
}

/// Asks a question that did not come from the command line, and returns the answer.
pub fn ask(question: &str) -> Fallible {
    showing_unsaved(|| crate::run(question, memory::path()))
}

/// An answer has been paid for, so it is shown even if `turn` then fails to save it.
pub fn showing_unsaved<T>(turn: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
    let result = turn();
    let answer = RECEIVED.with_borrow_mut(|received| received.answer.take());
    let is_lost = result.as_ref().is_err_and(|failure| failure.kind != Kind::Closed);
    match answer.filter(|_| is_lost && settings().command != Command::Think) {
        Some(answer) if settings().is_json => os::complain(answer),
        Some(answer) => _ = os::show(&answer),
        None => {}
    }
    result
}
