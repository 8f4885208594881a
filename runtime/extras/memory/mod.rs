//! The memory, as the extras see it. `main.rs` reads and writes the file itself.
//!
//! The *transcript* is the conversations from before --new, which have a file of their own, and
//! then the one in the memory, numbered as one list.

mod conversation; // what is known about the turn in progress
mod git; // keeping the memory out of a repository

use super::{json, settings::settings, text};
use crate::runtime::os::{self, Fallible, Kind, Lock, fail};
use crate::{quoted, recall, text_at};
pub use conversation::{Conversation, InProgress, Summary, begin, current, depth, nesting};
pub use git::refuse_if_tracked;
use std::path::{Path, PathBuf};
use std::sync::Once;
use tinyjson::JsonValue;

/// Keeps other runs out. Whatever writes to the memory, or beside it, takes this lock first.
pub fn lock() -> Fallible<Option<Lock>> {
    static EXCLUDED: Once = Once::new();
    let Some(memory) = settings().writable_memory() else { return Ok(None) };
    if os::env_var("AGENT_MEMORY").is_none() {
        EXCLUDED.call_once(|| git::exclude_memory(memory));
    }
    os::lock(memory).map(Some)
}

/// The memory, or /dev/null if this run has no history.
pub fn path() -> &'static Path {
    settings().history().unwrap_or(Path::new("/dev/null"))
}

/// A file that goes with the memory, such as memory.past.json for the ending ".past.json".
pub fn side_file(ending: &str) -> PathBuf {
    settings().history().map_or(path().into(), |memory| os::beside(memory, ending))
}

pub fn past() -> Fallible<Vec<JsonValue>> {
    let past = recall(&side_file(".past.json"))?;
    Ok(if past.len() > 1 { past } else { vec![] }) // for no file, `recall` gives a system prompt
}

/// The user's own conversation, whether or not it is in progress.
pub fn own_messages() -> Fallible<Vec<JsonValue>> {
    conversation::users_messages().map_or_else(|| recall(path()), Ok)
}

pub fn transcript() -> Fallible<Vec<JsonValue>> {
    Ok([past()?, own_messages()?].concat())
}

pub fn branch_file(name: &str) -> PathBuf {
    side_file(&format!(".branches/{name}.json"))
}

pub fn branch(name: &str) -> Fallible<Vec<JsonValue>> {
    match os::entry_in(&side_file(".branches"), &format!("{name}.json")) {
        Some(file) => recall(&file),
        None => fail(Kind::Fatal, format!("There is no branch called {name:?}.")),
    }
}

/// For `(transcript first last)`: those messages, as JSON.
pub fn excerpt(mut all: Vec<JsonValue>, first: usize, last: usize) -> Fallible {
    if first >= all.len() {
        let words = format!("there are {}, numbered from 0", all.len());
        return fail(Kind::Fatal, format!("There is no message {first}: {words}."));
    }
    all.truncate(first.max(last + 1));
    let mut wanted = all.split_off(first);
    wanted.iter_mut().for_each(|message| json::remove(message, &["notes", "prefix", "words"]));
    Ok(os::json_text(&wanted.into(), false))
}

/// For `(search-transcript text)`: the number, the role and an excerpt of each match, as JSON.
pub fn search(messages: &[JsonValue], wanted: &str) -> String {
    let wanted = wanted.to_lowercase();
    let hit = |(number, message): (usize, &JsonValue)| {
        let whole = json::with_calls(message, " ");
        let position = text::length(whole.to_lowercase().split_once(&wanted)?.0);
        let skipped = text::first(&whole, position.saturating_sub(80));
        let excerpt = text::one_line(&whole[skipped.len()..], 240);
        let role = quoted(text_at(message, &["role"]));
        Some(JsonValue::from(vec![(number as f64).into(), role, excerpt.into()]))
    };
    let mut hits = Vec::from_iter(messages.iter().enumerate().filter_map(hit));
    if hits.len() > 50 {
        hits.drain(25..hits.len() - 25);
    }
    os::json_text(&hits.into(), false)
}
