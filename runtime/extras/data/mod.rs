//! The data that comes with a question: what is piped, or named with -f.
//!
//! It is stored with its question. The question's field "data" lists the name, the type and the
//! file of each attachment, and those files are in a folder beside the memory. The question's text
//! is the user's words followed by the previews, and its field "words" says where the words end.

mod input; // reading it, and finding out what it is
mod preview; // what the model is shown of it

use super::json::{self, content, field, has_role, items_at, number_at};
use super::settings::{Command, settings};
use super::{memory, text};
use crate::runtime::os::{self, Fallible};
use crate::{obj, quoted, recall, text_at};
pub use input::{Datum, SHRINK, is_piped, read, read_named_files};
use input::{STDIN, TEXT};
pub use preview::goes_whole;
use std::{cell::RefCell, collections::HashMap};
use tinyjson::JsonValue;

const UNREAD: &str = "Data was piped too, but was not read: the user has to add -f - for that. \
    Earlier data is no substitute.";

/// The data that is to go with the next question.
#[derive(Default)]
pub struct Pending {
    pub data: Vec<Datum>,
    /// Stdin, if that was the question itself. It is `*input*` if nothing else is.
    pub piped_question: Option<Datum>,
    /// Was stdin left unread, because of -f?
    pub is_pipe_unread: bool,
}

thread_local! {
    pub static PENDING: RefCell<Pending> = RefCell::default();
    /// This run's attachments, by the name of their files. The files have their secrets masked,
    /// and --once writes none, so these are used first.
    static HELD: RefCell<HashMap<String, Vec<u8>>> = RefCell::default();
}

/// Once the server has replied, the data is stored with its question.
pub fn clear_pending() {
    PENDING.set(Pending { piped_question: PENDING.take().piped_question, ..Pending::default() });
}

/// Adds the `pending` data to `question`, for a request of `context` tokens.
pub fn attach(pending: &Pending, question: &mut JsonValue, context: usize) -> Fallible<()> {
    let room = context / texts_in(&pending.data).count().max(1);
    let (mut entries, mut previews) = (vec![], vec![]);
    for (i, datum) in pending.data.iter().enumerate() {
        // Secrets are masked before the preview is cut, or a part of one could be left in it.
        let text = datum.text().map(|text| os::hide_tokens(text.into()));
        let masked = text.map_or_else(|| datum.clone(), |text| Datum::of_text(&datum.name, text));
        entries.push(store(datum, &masked.bytes)?);
        previews.push(preview::describe(&masked, texts_in(&pending.data[..i]).count(), room));
    }
    if !entries.is_empty() {
        json::set(question, "data", entries);
    }
    if !previews.is_empty() && pending.piped_question.is_none() {
        let words = content(question).into_owned();
        json::set(question, "words", text::length(&words) as f64);
        if pending.is_pipe_unread {
            previews.push(UNREAD.into());
            json::set(question, "unread", true);
        }
        let gap = if words.is_empty() { "" } else { "\n\n" };
        json::set_text(question, &(words + gap + &previews.join("\n\n")));
    }
    Ok(())
}

/// The name and the contents of each text.
pub fn texts_in(data: &[Datum]) -> impl Iterator<Item = (&str, &str)> {
    data.iter().filter_map(|datum| Some((&*datum.name, datum.text()?)))
}

pub fn has_attached() -> bool {
    HELD.with_borrow(|held| !held.is_empty())
}

/// Saves the `masked` bytes of a datum in a new file, and returns its entry for the field "data".
fn store(Datum { name, media_type, bytes }: &Datum, masked: &[u8]) -> Fallible<JsonValue> {
    let ending = media_type.rsplit('/').next().filter(|_| *media_type != TEXT).unwrap_or("txt");
    let file = format!("{}.{ending}", text::random_id());
    if settings().writable_memory().is_some() {
        os::save(&memory::side_file(".attachments").join(&file), masked)?;
    }
    HELD.with_borrow_mut(|held| held.insert(file.clone(), bytes.clone()));
    Ok(obj([("name", quoted(name)), ("type", quoted(media_type)), ("file", file.into())]))
}

// --- Looking at a stored question ---

/// How many characters of a question come before its data, if it has any.
pub fn data_start(question: &JsonValue) -> Option<usize> {
    if let Some(count) = number_at(question, &["words"]) {
        return Some(count as usize);
    }
    let whole = content(question);
    // Format 2 has no field "words", so there the start of the preview is looked for.
    let start = whole.starts_with("Piped data, ").then_some(0).or(whole.find("\n\nPiped data, "));
    start.map(|start| text::length(&whole[..start]))
}

/// What the user wrote, without the data, unless there is nothing else.
pub fn own_words(question: &JsonValue) -> String {
    let count = data_start(question).filter(|count| *count > 0);
    text::first(&content(question), count.unwrap_or(usize::MAX)).into()
}

pub fn day_of(question: &JsonValue) -> &str {
    text::first(text_at(question, &["date"]), "2026-01-31".len())
}

fn text_entries(question: &JsonValue) -> Vec<&JsonValue> {
    items_at(question, &["data"]).iter().filter(|it| text_at(it, &["type"]) == TEXT).collect()
}

pub fn media_entries(question: &JsonValue) -> Vec<&JsonValue> {
    items_at(question, &["data"]).iter().filter(|it| text_at(it, &["type"]) != TEXT).collect()
}

pub fn has_media(question: &JsonValue) -> bool {
    json::media(question).next().is_some() || !media_entries(question).is_empty()
}

/// Returns `None` if the file is lost.
fn contents(entry: &JsonValue) -> Option<Vec<u8>> {
    let (folder, file) = (memory::side_file(".attachments"), text_at(entry, &["file"]));
    HELD.with_borrow(|held| held.get(file).cloned())
        .or_else(|| os::read_bytes(&os::entry_in(&folder, file)?).ok()?)
}

/// The part of a message's content that carries a picture or a PDF to the server.
pub fn media_part(entry: &JsonValue) -> Option<JsonValue> {
    let media_type = text_at(entry, &["type"]);
    let url = format!("data:{media_type};base64,{}", os::base64(&contents(entry)?));
    if media_type.starts_with("image/") {
        return Some(json::part("image_url", obj([("url", url.into())])));
    }
    let name = text_at(entry, &["name"]).rsplit('/').next()?;
    let name = quoted(if name == STDIN { "stdin.pdf" } else { name });
    Some(json::part("file", obj([("filename", name), ("file_data", url.into())])))
}

/// The texts for `agent:*files*`: this run's, or else those of the latest question that had any.
pub fn latest_texts() -> Fallible<Vec<Datum>> {
    PENDING.with_borrow(|pending| match settings().command {
        Command::Eval if settings().files.is_empty() => Ok(Vec::from_iter(read("-")?)),
        Command::Eval => read_named_files(),
        _ if texts_in(&pending.data).count() > 0 || pending.is_pipe_unread => {
            Ok(pending.data.clone())
        }
        _ => {
            let stored = stored_texts(&memory::own_messages()?);
            Ok(stored.unwrap_or_else(|| Vec::from_iter(pending.piped_question.clone())))
        }
    })
}

/// If one of a question's texts is lost there are none, so that no other text passes for it.
fn stored_texts(messages: &[JsonValue]) -> Option<Vec<Datum>> {
    let datum = |name: &str, bytes| Datum::of_text(name, os::decode(bytes).0);
    let had_text = |it| !text_entries(it).is_empty() || field(it, &["unread"]).is_some();
    let Some(question) = messages.iter().rfind(|message| had_text(message)) else {
        let format_2 = os::read_bytes(&memory::side_file(".input.txt")).ok()??;
        return Some(vec![datum(STDIN, format_2)]);
    };
    let entries = text_entries(question).into_iter();
    entries.map(|entry| Some(datum(text_at(entry, &["name"]), contents(entry)?))).collect()
}

/// Deletes all but the texts of the last two questions that had any, and the latest day's pictures.
pub fn prune() -> Fallible<()> {
    let Some(path) = settings().writable_memory() else { return Ok(()) };
    let (messages, folder) = (recall(path)?, memory::side_file(".attachments"));
    let questions = Vec::from_iter(messages.iter().rev().filter(|it| has_role(it, "user")));
    let texts = questions.iter().map(|it| text_entries(it)).filter(|entries| !entries.is_empty());
    let recent = questions.iter().take_while(|it| day_of(it) == day_of(questions[0]));
    let wanted = texts.clone().take(2).chain(recent.map(|it| media_entries(it))).flatten();
    let wanted = Vec::from_iter(wanted.map(|entry| text_at(entry, &["file"])));
    let is_ours = |name: &str| name.find('.') == Some(text::random_id().len());
    let is_unwanted = |name: &str| is_ours(name) && !wanted.contains(&name);
    for name in os::names_in(&folder).iter().filter(|name| is_unwanted(name)) {
        os::delete(&folder.join(name))?;
        _ = std::fs::remove_dir(&folder); // which succeeds only once it is empty
    }
    if texts.count() > 1 || questions.is_empty() {
        os::delete(&memory::side_file(".input.txt"))?;
    }
    Ok(())
}
