//! The memory, as the extras see it. `main.rs` reads and writes the file itself.
//!
//! The *transcript* is the conversations from before --new, which have a file of their own, and
//! then the one in the memory, numbered as one list.

mod conversation; // what is known about the turn in progress
mod git; // keeping the memory out of a repository

use super::json::{self, call_text, content};
use super::{settings::settings, text};
use crate::runtime::os::{self, Fallible, Kind, Lock, fail};
use crate::{calls_in, quoted, recall, text_at};
pub use conversation::{Conversation, InProgress, Summary, begin, current, depth, nesting};
pub use git::refuse_if_tracked;
use std::path::{Path, PathBuf};
use tinyjson::JsonValue;

/// Keeps other runs out. Whatever writes to the memory, or beside it, takes this lock first.
pub fn lock() -> Fallible<Option<Lock>> {
    settings().writable_memory().inspect(|_| git::exclude_memory()).map(os::lock).transpose()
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

pub fn branch_files() -> Vec<String> {
    os::names_in(&side_file(".branches"))
}

/// The whole transcript, or that of a branch.
pub fn messages(branch: Option<&str>) -> Fallible<Vec<JsonValue>> {
    match branch {
        None => Ok(Vec::from_iter(past()?.into_iter().chain(own_messages()?))),
        Some(name) if branch_files().contains(&format!("{name}.json")) => {
            recall(&side_file(&format!(".branches/{name}.json")))
        }
        Some(name) => fail(Kind::Fatal, format!("There is no branch called {name:?}.")),
    }
}

/// For `(transcript first last)`: those messages, as JSON.
pub fn read_transcript(first: usize, last: usize, branch: Option<&str>) -> Fallible {
    let mut all = messages(branch)?;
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
pub fn search_transcript(wanted: &str, branch: Option<&str>) -> Fallible {
    let wanted = wanted.to_lowercase();
    let hit = |(number, message): (usize, &JsonValue)| {
        let calls = calls_in(message).iter().map(|call| format!(" {}", call_text(call)));
        let whole = content(message).into_owned() + &String::from_iter(calls);
        let position = text::length(whole.to_lowercase().split_once(&wanted)?.0);
        let skipped = text::first(&whole, position.saturating_sub(80));
        let excerpt = text::one_line(&whole[skipped.len()..], 240);
        let role = quoted(text_at(message, &["role"]));
        Some(JsonValue::from(vec![(number as f64).into(), role, excerpt.into()]))
    };
    let mut hits = Vec::from_iter(messages(branch)?.iter().enumerate().filter_map(hit));
    if hits.len() > 50 {
        hits.drain(25..hits.len() - 25);
    }
    Ok(os::json_text(&hits.into(), false))
}
