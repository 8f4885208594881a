//! A turn, whether the user's or a sub-agent's: preparing its question, and counting its steps.

use super::situation;
use crate::runtime::extras::json::{self, content, message};
use crate::runtime::extras::requests::RECEIVED;
use crate::runtime::extras::settings::{Command, settings};
use crate::runtime::extras::{data, fitting, memory, server, skills, text};
use crate::runtime::os::{self, Fallible, Kind, fail};
use crate::{SYSTEM_PROMPT, agent_loop, answer_in, remember};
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
    server::renew_allowance();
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
    file.map_or(Ok(()), |file| remember(messages, &file))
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

// --- Sub-agents ---
// One is just the same loop on other messages, which are saved in a file of their own. The first
// of them names the parent's file, and how many messages that had.

const MOST_NESTED: usize = 3;
const ROLE: &str = "Another agent has given you a task: do it, and reply with the result alone.";

/// Returns the answer to `task`, and the name of the branch if one was saved, even after a failure.
pub fn sub_agent(task: &str, is_fork: bool) -> Fallible<(Fallible, Option<String>)> {
    if task.trim().is_empty() {
        return fail(Kind::Fatal, "The task is empty.");
    } else if memory::nesting() >= MOST_NESTED {
        let words = format!("Sub-agents can nest only {MOST_NESTED} deep. Do this task yourself.");
        return fail(Kind::Fatal, words);
    }
    server::check_endpoint()?;
    let (_lock, taken) = (memory::lock()?, os::names_in(&memory::side_file(".branches")));
    let mut names = (1..).map(|number| format!("branch-{number}"));
    let name = names.find(|name| !taken.contains(&format!("{name}.json"))).unwrap_or_default();
    let (file, mut messages) = (memory::branch_file(&name), opening(is_fork)?);
    messages.push(message("user", task));
    let answer = run_branch(messages, &file);
    Ok((answer, file.is_file().then_some(name)))
}

fn opening(is_fork: bool) -> Fallible<Vec<JsonValue>> {
    let parent = memory::current();
    if memory::depth() == 0 {
        // The user typed the form, so the parent is the conversation as it is stored.
        let (file, messages) = (Some(memory::path().into()), memory::own_messages()?);
        parent.replace(memory::Conversation { file, messages, ..Default::default() });
    }
    let mut parent = parent.borrow_mut();
    let mut messages = match is_fork {
        true => fitting::forked(&mut parent)?,
        false => vec![message("system", &format!("{SYSTEM_PROMPT} {ROLE}"))],
    };
    let parents_file = parent.file.as_deref().and_then(Path::file_name).unwrap_or_default();
    json::set(&mut messages[0], "parent", parents_file.to_string_lossy().into_owned());
    json::set(&mut messages[0], "forked_at", parent.messages.len() as f64);
    Ok(messages)
}

fn run_branch(mut messages: Vec<JsonValue>, file: &Path) -> Fallible {
    let _conversation = memory::begin(file, true, None);
    prepare_question(&mut messages)?;
    let history = agent_loop(messages)?;
    remember(&history, file)?;
    Ok(answer_in(&history).into())
}
