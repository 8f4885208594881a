//! Notes tell the model what it cannot know by itself, such as the date. Each has a label and a
//! text. A question is stored with the notes that have changed since the one before, and an empty
//! text withdraws a note. The first notes are sent in the system message, and later ones in front of
//! their questions, so that a change never alters the start of the request.

use super::entry::{Entry, Kind};
use crate::runtime::extras::json::{self, content, items_at};
use crate::runtime::extras::server::LIMITS;
use crate::runtime::extras::{settings::settings, text};
use crate::{quoted, text_at};
use tinyjson::JsonValue;

type Note = (String, String);

/// Stores with `question` those of the `current` notes that differ from what `history` has told.
/// A label in `unchanged` is neither told nor withdrawn.
pub fn add_notes(
    question: &mut JsonValue,
    history: &[JsonValue],
    current: &[Note],
    unchanged: &[Note],
) {
    let told = Notes::of(history, true).in_force(usize::MAX);
    let is_gone = |label: &String| current.iter().chain(unchanged).all(|(other, _)| other != label);
    let withdrawn = told.iter().filter(|it| is_gone(&it.0)).map(|it| (it.0.clone(), String::new()));
    let changed = current.iter().filter(|note| !told.contains(note)).cloned();
    let notes = Vec::from_iter(changed.chain(withdrawn));
    if !notes.is_empty() {
        json::set(question, "notes", as_field(&notes));
    }
}

/// In a message they are an array of pairs, since that keeps their order.
fn as_field(notes: &[Note]) -> Vec<JsonValue> {
    notes.iter().map(|(label, text)| vec![quoted(label), quoted(text)].into()).collect()
}

fn as_lines(notes: &[Note]) -> String {
    let line = |(label, text): &Note| match text.as_str() {
        "" => format!("{label}: (This no longer holds.)"),
        _ => format!("{label}: {text}"),
    };
    Vec::from_iter(notes.iter().map(line)).join("\n")
}

/// The notes of a conversation.
pub struct Notes {
    /// The number of each message that has any, with its notes.
    stored: Vec<(usize, Vec<Note>)>,
    /// The notes of messages with a lower number than this go in the system message.
    system_end: usize,
}

impl Notes {
    /// Unless the list to be sent `is_whole`, it may lack any note, so all go in the system message.
    pub fn of(messages: &[JsonValue], is_whole: bool) -> Notes {
        let note = |pair| (text_at(pair, &["0"]).to_string(), text_at(pair, &["1"]).to_string());
        let all =
            messages.iter().map(|it| Vec::from_iter(items_at(it, &["notes"]).iter().map(note)));
        let stored = Vec::from_iter(all.enumerate().filter(|(_, notes)| !notes.is_empty()));
        let first = stored.first().filter(|_| is_whole);
        Notes { system_end: first.map_or(usize::MAX, |(number, _)| number + 1), stored }
    }

    /// The notes that hold after the messages before number `end`.
    fn in_force(&self, end: usize) -> Vec<Note> {
        let mut notes: Vec<Note> = vec![];
        for note in self.stored.iter().filter(|(number, _)| *number < end).flat_map(|it| &it.1) {
            match notes.iter_mut().find(|(label, _)| *label == note.0) {
                Some(old) => old.clone_from(note),
                None => notes.push(note.clone()),
            }
        }
        notes.retain(|(_, text)| !text.is_empty());
        notes
    }

    /// Gives each question its notes. They stay apart from its text until the summaries are made.
    pub fn assigned(&self, mut entries: Vec<Entry>) -> Vec<Entry> {
        for entry in entries.iter_mut().filter(|entry| entry.kind == Kind::Question) {
            let number = entry.number.filter(|number| *number >= self.system_end);
            if let Some((_, notes)) = self.stored.iter().find(|it| Some(it.0) == number) {
                let heading = "[Notes, which replace any with the same label]";
                entry.notes = format!("{heading}\n{}\n[End of the notes]\n\n", as_lines(notes));
            }
        }
        entries
    }

    /// Adds to the stored system message the notes that hold at the `cut`, and the text of -s.
    pub fn system_message(&self, stored: &JsonValue, cut: usize) -> JsonValue {
        let notes = as_lines(&self.in_force(cut.max(self.system_end)));
        let notes = text::clip_to_tokens(&notes, LIMITS.with_borrow(|limits| limits.context) / 2);
        let mut parts = vec![content(stored).into_owned(), notes];
        parts.extend_from_slice(&settings().instructions);
        parts.retain(|part| !part.is_empty());
        let mut message = stored.clone();
        json::set_text(&mut message, &parts.join("\n\n"));
        message
    }

    /// Writes the notes into the messages' texts.
    pub fn written(&self, mut entries: Vec<Entry>, cut: usize) -> Vec<Entry> {
        entries[0].message = self.system_message(&entries[0].message, cut);
        for entry in entries.iter_mut().filter(|entry| !entry.notes.is_empty()) {
            let whole = std::mem::take(&mut entry.notes) + &content(&entry.message);
            json::set_text(&mut entry.message, &whole);
        }
        entries
    }

    /// The field "notes" for the system message of a sub-agent that starts from this conversation.
    pub fn field_at(&self, cut: usize) -> Vec<JsonValue> {
        as_field(&self.in_force(cut.max(self.system_end)))
    }
}
