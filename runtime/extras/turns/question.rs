//! Beginning a turn, preparing its question, and counting its steps.

use super::situation;
use crate::runtime::extras::json::{self, content};
use crate::runtime::extras::requests::RECEIVED;
use crate::runtime::extras::settings::{Command, settings};
use crate::runtime::extras::{data, fitting, memory, server, skills};
use crate::runtime::os::{self, Fallible, Kind, fail};
use std::{cell::Cell, path::Path};
use tinyjson::JsonValue;

/// So many rows of `ask-each` count as one of AGENT_STEPS.
const ROWS_IN_A_STEP: usize = 20;

thread_local! {
    /// What this question and its sub-agents have used of AGENT_STEPS, counted in rows.
    pub static USED: Cell<usize> = const { Cell::new(0) };
}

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
    USED.set(0);
    fitting::renew_allowance();
    Ok(Turn { _conversation: memory::begin(memory, false, memory::lock()?) })
}

/// Loads the skills, and gives the last of `messages` its date, its notes and its data.
pub fn prepare_question(messages: &mut [JsonValue]) -> Fallible<()> {
    let [history @ .., question] = messages else { return Ok(()) };
    let context = server::LIMITS.with_borrow(|limits| limits.context);
    memory::current().borrow_mut().update(history);
    if memory::nesting() == 0 {
        skills::load(settings().history().map(|_| &*history))?;
        data::attach(question, context)?;
    }
    json::set_text(question, &os::hide_tokens(content(question).into()));
    json::set(question, "date", os::now(c"%Y-%m-%d %H:%M:%S %Z"));
    situation::add_notes(question, history, context / 6)?;
    memory::current().borrow_mut().update(messages);
    Ok(())
}

fn rows_left() -> usize {
    (settings().steps as usize * ROWS_IN_A_STEP).saturating_sub(USED.get())
}

/// Ends a question that is getting nowhere. Otherwise `messages` become the transcript.
pub fn count_step(messages: &[JsonValue]) -> Fallible<()> {
    let conversation = memory::current();
    if let Some((6.., result)) = conversation.borrow().repeated_failure() {
        let words = "stopped, since the model keeps repeating a call that fails";
        return fail(Kind::Passing, format!("{words}: {:.200}", result.replace('\n', " ")));
    } else if rows_left() < ROWS_IN_A_STEP {
        let words =
            format!("stopped after {} requests with no answer (AGENT_STEPS).", settings().steps);
        return fail(Kind::Passing, words + " The next question can go on from here.");
    }
    USED.set(USED.get() + ROWS_IN_A_STEP);
    conversation.borrow_mut().update(messages);
    Ok(())
}

/// Counts the `rows` that `ask-each` is about to send, unless they leave no step for the answer.
pub fn charge_rows(rows: usize) -> Fallible<()> {
    let room = rows_left().saturating_sub(ROWS_IN_A_STEP * memory::depth().min(1));
    if rows > room {
        let words = format!(
            "There is room for {room} new rows, not {rows}, since {ROWS_IN_A_STEP} count as one of \
            AGENT_STEPS. Nothing was asked. Put several rows in each prompt, or tell the user."
        );
        return fail(Kind::Fatal, words);
    }
    USED.set(USED.get() + rows);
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
    match (&result, answer) {
        (Err(failure), _)
            if failure.kind == Kind::Closed || settings().command == Command::Think => {}
        (Err(_), Some(answer)) if settings().is_json => os::complain(answer),
        (Err(_), Some(answer)) => _ = os::show(&answer),
        _ => {}
    }
    result
}
