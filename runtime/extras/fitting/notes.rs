//! Notes tell the model what it cannot know by itself, such as the date. Each has a label and a
//! text. A question is stored with the notes that have changed since the one before, and an empty
//! text withdraws a note. The first notes are sent in the system message, and later ones in front
//! of their questions, so that a change never alters the start of the request.

use super::entry::{Entry, Kind};
use crate::runtime::extras::json::{self, content, items_at};
use crate::runtime::extras::{server, settings::settings, text};
use crate::{quoted, text_at};
use tinyjson::JsonValue;

type Note = (String, String);

const START: &str = "[Notes, which replace any with the same label]\n";
const END: &str = "\n[End of the notes]\n\n";

/// In a message they are an array of pairs, since that keeps their order.
pub fn set_notes(message: &mut JsonValue, notes: &[Note]) {
    let pairs = notes.iter().map(|(label, text)| vec![quoted(label), quoted(text)].into());
    json::set(message, "notes", Vec::from_iter(pairs));
}

fn notes_of(message: &JsonValue) -> Vec<Note> {
    let note = |pair| (text_at(pair, &["0"]).into(), text_at(pair, &["1"]).into());
    items_at(message, &["notes"]).iter().map(note).collect()
}

/// The notes that hold after these messages.
pub fn notes_in_force(messages: &[JsonValue]) -> Vec<Note> {
    let mut notes: Vec<Note> = vec![];
    for note in messages.iter().flat_map(notes_of) {
        match notes.iter_mut().find(|(label, _)| *label == note.0) {
            Some(old) => *old = note,
            None => notes.push(note),
        }
    }
    notes.retain(|(_, text)| !text.is_empty());
    notes
}

/// How many messages there are up to and including the first that has notes.
pub fn first_noted(stored: &[JsonValue]) -> usize {
    stored.iter().position(|it| !notes_of(it).is_empty()).map_or(stored.len(), |number| number + 1)
}

fn as_lines(notes: &[Note]) -> String {
    let line = |(label, text): &Note| match text.as_str() {
        "" => format!("{label}: (This no longer holds.)"),
        _ => format!("{label}: {text}"),
    };
    Vec::from_iter(notes.iter().map(line)).join("\n")
}

/// Adds to the `system` message the notes that hold after the `earlier` ones, and the text of -s.
pub fn system_message(mut system: JsonValue, earlier: &[JsonValue]) -> JsonValue {
    let notes = text::clip_to_tokens(&as_lines(&notes_in_force(earlier)), server::context() / 2);
    let mut parts = vec![content(&system).into_owned(), notes];
    parts.extend_from_slice(&settings().instructions);
    parts.retain(|part| !part.is_empty());
    json::set_text(&mut system, &parts.join("\n\n"));
    system
}

/// Writes the notes of each question in front of its text, from number `first` on.
pub fn written(mut entries: Vec<Entry>, stored: &[JsonValue], first: usize) -> Vec<Entry> {
    let is_later_question = |it: &&mut Entry| it.kind == Kind::Question && it.number >= Some(first);
    for Entry { message, number, .. } in entries.iter_mut().filter(is_later_question) {
        let notes = as_lines(&number.map_or(vec![], |number| notes_of(&stored[number])));
        if !notes.is_empty() {
            json::set_text(message, &format!("{START}{notes}{END}{}", content(message)));
        }
    }
    entries
}

/// The text of a question, less what `written` has put in front of it.
pub fn without_notes(text: &str) -> &str {
    text.strip_prefix(START).and_then(|rest| rest.split_once(END)).map_or(text, |(_, rest)| rest)
}
