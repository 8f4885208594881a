//! Sub-agents. One is just the same loop on other messages, which are saved in a file of their own.
//! The first of them names the parent's file, and how many messages that had.

use super::question::prepare_question;
use crate::runtime::extras::json::{self, message};
use crate::runtime::extras::{fitting, memory, server};
use crate::runtime::os::{Fallible, Kind, fail};
use crate::{SYSTEM_PROMPT, agent_loop, answer_in, remember};
use std::path::Path;
use tinyjson::JsonValue;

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
    let (_lock, taken) = (memory::lock()?, memory::branch_files());
    let mut names = (1..).map(|number| format!("branch-{number}"));
    let name = names.find(|name| !taken.contains(&format!("{name}.json"))).unwrap_or_default();
    let file = memory::side_file(&format!(".branches/{name}.json"));
    let mut messages = opening(is_fork)?;
    messages.push(message("user", task));
    let answer = run(messages, &file);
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

fn run(mut messages: Vec<JsonValue>, file: &Path) -> Fallible {
    let _conversation = memory::begin(file, true, None);
    prepare_question(&mut messages)?;
    let history = agent_loop(messages)?;
    remember(&history, file)?;
    Ok(answer_in(&history).into())
}
