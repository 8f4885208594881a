//! What happens around the original's loop: before a question, at each step and after each call.
//! This file has the commands for a whole conversation: --new, --undo, --history and --forget.

mod situation; // what the notes say
mod question; // a turn, its steps and its sub-agents
mod calls; // around a tool call

use super::json::{call_text, content, field, has_role, items_at};
use super::{data, memory, settings::settings, skills, text::one_line};
use crate::runtime::os::{self, Fallible, Kind, Lock};
use crate::{calls_in, recall, remember, text_at};
pub use calls::{Caller, caller, keep_skills, point_out_repeats, run_typed};
pub use question::{ask, showing_unsaved, sub_agent};
pub use question::{count_step, prepare_question, save_progress, take_turn};
use std::path::Path;
use tinyjson::JsonValue;

/// Moves the conversation to the end of the past ones.
pub fn start_anew() -> Fallible {
    let (_lock, messages) = (memory::lock()?, memory::own_messages()?);
    if messages.len() > 1 {
        skills::load(Some(&messages))?; // which saves any that are only in the transcript
        remember(&[memory::past()?, messages].concat(), &memory::side_file(".past.json"))?;
        os::delete(&memory::side_file(".summaries.json"))?;
        os::delete(memory::path())?;
    }
    data::prune()?;
    Ok("Started a new conversation.".into())
}

pub fn undo() -> Fallible {
    let (_lock, messages) = (memory::lock()?, memory::own_messages()?);
    let Some(last) = messages.iter().rposition(|message| has_role(message, "user")) else {
        return os::fail(Kind::Fatal, "there is no question to take back.");
    };
    skills::load(Some(&messages))?;
    remember(&messages[..last], memory::path())?;
    if data::data_start(&messages[last]).is_some() && field(&messages[last], &["data"]).is_none() {
        os::delete(&memory::side_file(".input.txt"))?; // where format 2 has the data
    }
    data::prune()?;
    Ok(format!("Took back: {}", one_line(&data::own_words(&messages[last]), 200)))
}

pub fn shown_history() -> Fallible {
    let messages = recall(settings().memory.unwrap_or(memory::path()))?;
    let lines = Vec::from_iter(messages.iter().flat_map(lines_for)).join("\n");
    let lines = lines.trim_matches('\n');
    Ok(if lines.is_empty() { "There is no conversation yet." } else { lines }.into())
}

fn lines_for(message: &JsonValue) -> Vec<String> {
    let mut lines = vec![];
    if has_role(message, "tool") {
        lines.push(format!("    => {}", one_line(&content(message), 90)));
    } else if has_role(message, "assistant") {
        lines.extend(content(message).trim().lines().map(String::from));
        let calls = calls_in(message).iter().map(call_text);
        lines.extend(calls.map(|call| format!("  ⤷ {}", one_line(&call, 90))));
    } else if !has_role(message, "system") {
        lines.push(String::new());
        lines.extend(field(message, &["date"]).map(|date| format!("[{}]", text_at(date, &[]))));
        lines.extend(data::own_words(message).trim().lines().map(|line| format!("> {line}")));
        if let data @ [_, ..] = items_at(message, &["data"]) {
            let names = Vec::from_iter(data.iter().map(|entry| text_at(entry, &["name"])));
            lines.push(format!("  with {}", names.join(", ")));
        }
    }
    lines
}

pub fn forget_side_files(memory: &Path) -> Fallible<Lock> {
    let lock = os::lock(memory)?;
    for ending in os::SIDE_FILES.into_iter().filter(|_| !os::is_device(memory)) {
        os::delete(&os::beside(memory, ending))?;
    }
    Ok(lock)
}
