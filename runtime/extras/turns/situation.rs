//! What the model cannot know by itself. `fitting/notes.rs` explains how it is told.

use crate::runtime::extras::{fitting, memory, settings::settings, skills, text};
use crate::runtime::{door, os, os::Fallible};
use std::{env, sync::atomic::Ordering::Relaxed};
use tinyjson::JsonValue;

const NOTHING_KEPT: &str = "Nothing from this run is saved: not the conversation, not what you \
    define, and no change to a variable. If the user wants something kept, say that it is not.";
const PAST: &str = "There were conversations before this one. (search-transcript \"text\") finds \
    their messages, and (transcript first last) reads them.";
const ONLY_JSON: &str = "A program reads it, so it must be one JSON value, with no other words.\n\
    If you use emit, all that you emit must be that one value instead.";

/// Stores with `question` what has changed since `history`. `room` is the most tokens for the list
/// of skills, and again for AGENTS.md.
pub fn add_notes(question: &mut JsonValue, history: &[JsonValue], room: usize) -> Fallible<()> {
    let skills = skills::descriptions()?;
    let mut used = 0;
    let fitting = skills.iter().take_while(|(label, line)| {
        used += text::tokens(label) + text::tokens(line);
        used <= room
    });
    let (listed, left_out) = skills.split_at(fitting.count());
    let mut notes = situation(room);
    if !skills.is_empty() {
        let more = format!("{} more are left out. ", left_out.len());
        let more = if left_out.is_empty() { "" } else { &more };
        let have = format!("You have those in the notes already. {more}");
        notes.push(("Skills".into(), have + "(skills) lists them all."));
    }
    notes.extend_from_slice(listed);

    // A skill that is merely left out of the list is not withdrawn.
    let told = fitting::notes_in_force(history);
    let is_gone = |label: &String| notes.iter().chain(left_out).all(|(other, _)| other != label);
    let withdrawn = told.iter().filter(|it| is_gone(&it.0)).map(|it| (it.0.clone(), String::new()));
    let masked = notes.iter().map(|(label, text)| (label.clone(), os::hide_tokens(text.clone())));
    let changes = Vec::from_iter(masked.filter(|note| !told.contains(note)).chain(withdrawn));
    if !changes.is_empty() {
        fitting::set_notes(question, &changes);
    }
    Ok(())
}

fn situation(room: usize) -> Vec<(String, String)> {
    let settings = settings();
    let mut notes = vec![];
    let mut note = |label: &str, text: &str| notes.push((label.to_string(), text.to_string()));
    note("Today", &os::now(c"%A, %Y-%m-%d, in the time zone %Z (%z)"));
    let (seconds, steps) = (settings.timeout, settings.steps);
    let limits = format!("A call may take {seconds} seconds, a result is cut at 16,000 characters");
    note("Limits", &format!("{limits}, and a question gets {steps} replies."));
    note("Doors", &doors());
    if settings.is_once || settings.memory.is_none() {
        note("Memory", NOTHING_KEPT);
    } else if let Some(file) = settings.memory
        && (os::beside(file, ".past.json").exists()
            || (settings.is_new && settings.is_dry_run && file.exists()))
    {
        note("Past", PAST);
    }
    if door::may_read_any()
        && let Ok(folder) = env::current_dir()
    {
        note("Working folder", &folder.join("").to_string_lossy());
    }
    let files = agents_files();
    for file in &files {
        let whole = skills::read_markdown(file.as_ref());
        note(file, &text::clip_to_tokens(&whole, room / files.len()));
    }
    if settings.is_json && memory::nesting() == 0 {
        note("Answer", ONLY_JSON);
    }
    notes.retain(|(_, text)| !text.is_empty());
    notes
}

fn doors() -> String {
    let open = match door::open_list().join(", ").as_str() {
        "" => "No door is open, so forms can only compute".into(),
        list => format!("Open are {list}"),
    };
    let others = match door::MAY_ASK.load(Relaxed) {
        true => "at a shut one the user is asked",
        false => "only the user can open one, with --allow",
    };
    format!("{open}. The doors are net, read, files, run (programs) and env; {others}.")
}

/// Each AGENTS.md that a form could read, from the top of the repository down to this folder.
fn agents_files() -> Vec<String> {
    let here = env::current_dir().unwrap_or_default();
    let levels = here.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let names = (0..=levels).rev().map(|up| "../".repeat(up) + "AGENTS.md");
    names.filter(|name| std::fs::exists(name).unwrap_or(false) && door::may_read(name)).collect()
}
