//! The conversations in progress: a question's, and inside it its sub-agents'. Each has a record in
//! Lisp (`lisp/agent/conversation.lisp`), which is kept in step with the loop's list of messages.

use super::{from_lisp, lock_memory, requests, settings, skills, to_lisp};
use crate::runtime::machine::Value::{self, Int, Nil};
use crate::runtime::machine::{Image, intern, list, string, truth};
use crate::runtime::os::{self, Fallible, Kind, Lock, fail};
use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use tinyjson::JsonValue;

const MOST_NESTED: usize = 3;

#[derive(Default)]
pub struct Conversation {
    file: Option<PathBuf>,
    is_branch: bool,
    record: Value,
    /// The messages that Lisp has been given.
    pub messages: Vec<JsonValue>,
    /// The calls that have failed since one last worked, each with its result.
    pub failures: Vec<(String, String)>,
}

thread_local! {
    static CONVERSATIONS: RefCell<Vec<Conversation>> = const { RefCell::new(vec![]) };
    /// By this question and its sub-agents.
    pub static STEPS_TAKEN: Cell<f64> = const { Cell::new(0.0) };
}

/// How many are in progress. With none, any form that runs is one that the user typed.
pub fn depth() -> usize {
    CONVERSATIONS.with_borrow(Vec::len)
}

pub fn nesting() -> usize {
    CONVERSATIONS.with_borrow(|all| all.iter().filter(|it| it.is_branch).count())
}

/// Looks at the innermost one. If `take_turn` has been cut out, there is none.
pub fn current<T>(look: impl FnOnce(&mut Conversation) -> T) -> Option<T> {
    CONVERSATIONS.with_borrow_mut(|all| all.last_mut().map(look))
}

/// Calls a function of `lisp/agent/`, about the conversation in progress.
pub fn consult(function: &str, arguments: impl FnOnce() -> Vec<Value>) -> Fallible<Value> {
    let record = current(|it| it.record.clone()).unwrap_or(Nil);
    let arguments = || vec![record, intern(function), list(&arguments())];
    os::enter(Image::Agent, "AGENT-CALL", arguments, |result| result)
}

/// A conversation is in progress for as long as this lives.
pub struct Turn {
    _lock: Option<Lock>,
}

pub fn take_turn(memory: &Path) -> Fallible<Turn> {
    requests::check_endpoint()?;
    STEPS_TAKEN.set(0.0);
    begin(memory, false)
}

fn begin(file: &Path, is_branch: bool) -> Fallible<Turn> {
    let _lock = lock_memory()?;
    let file = Some(file.to_path_buf()).filter(|file| !os::is_device(file));
    let name = file.as_ref().map_or(Nil, |file| string(file.to_string_lossy()));
    let record = consult("NEW-CONVERSATION", || vec![name, truth(is_branch)])?;
    let conversation = Conversation { file, is_branch, record, ..Conversation::default() };
    CONVERSATIONS.with_borrow_mut(|all| all.push(conversation));
    os::TRACE_DEPTH.store(depth(), Relaxed);
    Ok(Turn { _lock })
}

impl Drop for Turn {
    fn drop(&mut self) {
        _ = consult("AGENT-END", Vec::new); // it only tidies up
        CONVERSATIONS.with_borrow_mut(Vec::pop);
        os::TRACE_DEPTH.store(depth(), Relaxed);
    }
}

/// Loads the skills, and gives the last of `messages` its date, its notes and its data.
pub fn prepare_question(messages: &mut [JsonValue]) -> Fallible<()> {
    let [history @ .., question] = messages else { return Ok(()) };
    share(history)?; // first, since a skill may ask for an earlier question's data as it loads
    if nesting() == 0 {
        skills::load_skills(settings().history().map(|_| &*history))?;
    }
    if depth() > 0 {
        let skills = skills::skill_lines()?;
        let arguments = || vec![to_lisp(question), to_lisp(&skills)];
        *question = from_lisp(&consult("AGENT-QUESTION", arguments)?);
    }
    share(messages)
}

/// Gives Lisp the messages that it lacks. Usually the list has only grown, but it need not have.
fn share(messages: &[JsonValue]) -> Fallible<()> {
    let update = |it: &mut Conversation| {
        let same = it.messages.iter().zip(messages).take_while(|(old, new)| old == new).count();
        it.messages.truncate(same);
        it.messages.extend_from_slice(&messages[same..]);
        same
    };
    let Some(same) = current(update) else { return Ok(()) };
    let new = || list(&Vec::from_iter(messages[same..].iter().map(to_lisp)));
    consult("AGENT-MESSAGES", || vec![Int(same as i64), new()]).map(drop)
}

pub fn steps_left() -> f64 {
    settings().steps - STEPS_TAKEN.get()
}

/// Ends a question that is getting nowhere, and otherwise takes `messages` for the transcript.
pub fn count_step(messages: &[JsonValue]) -> Fallible<()> {
    super::calls::check_progress()?;
    if steps_left() < 1.0 {
        let steps = settings().steps;
        let words = format!("stopped after {steps} requests with no answer (AGENT_STEPS).");
        return fail(Kind::Passing, words + " The next question can go on from here.");
    }
    STEPS_TAKEN.set(STEPS_TAKEN.get() + 1.0);
    share(messages)
}

pub fn save_progress(messages: &[JsonValue]) -> Fallible<()> {
    current(|it| it.file.clone()).flatten().map_or(Ok(()), |file| crate::remember(messages, &file))
}

/// A sub-agent is no more than the same loop, on messages and a file of its own.
pub fn run_branch(mut messages: Vec<JsonValue>, file: &Path) -> Fallible<String> {
    if nesting() >= MOST_NESTED {
        let words = format!("Sub-agents can nest only {MOST_NESTED} deep. Do this task yourself.");
        return fail(Kind::Fatal, words);
    }
    requests::check_endpoint()?;
    let _turn = begin(file, true)?;
    prepare_question(&mut messages)?;
    let history = crate::agent_loop(messages)?;
    crate::remember(&history, file)?;
    Ok(crate::answer_in(&history).into())
}
