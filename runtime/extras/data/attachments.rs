//! Data is stored with its question. The question's field "data" lists the name, the type and the
//! file of each attachment, and those files are in a folder beside the memory. The question's text
//! is the user's words followed by the previews, and its field "words" says where they end.

use super::preview::describe;
use super::{Datum, read, read_named_files};
use crate::runtime::extras::json::{self, content, field, has_role, items_at, number_at};
use crate::runtime::extras::settings::{Command, settings};
use crate::runtime::extras::{memory, text};
use crate::runtime::os::{self, Fallible};
use crate::{obj, quoted, recall, text_at};
use std::cell::RefCell;
use std::collections::HashMap;
use tinyjson::JsonValue;

const TEXT: &str = "text/plain";
const UNREAD: &str = "Data was piped too, but was not read: the user has to add -f - for that. \
    Earlier data is no substitute.";

/// The data that is to go with the next question. It is cleared once the server has replied.
#[derive(Default)]
pub struct Pending {
    pub data: Vec<Datum>,
    /// Stdin, if that was the question itself.
    pub piped_question: Option<Datum>,
    /// Was stdin left unread, because of -f?
    pub is_pipe_unread: bool,
}

impl Pending {
    /// A question of one piped line stays, since it is `*input*` if nothing else is.
    pub fn clear(&mut self) {
        (self.data, self.is_pipe_unread) = (vec![], false);
    }
}

thread_local! {
    pub static PENDING: RefCell<Pending> = RefCell::default();
    /// This run's attachments, by the name of their files, which --once never writes.
    static HELD: RefCell<HashMap<String, Datum>> = RefCell::default();
}

/// Adds the pending data to `question`, for a request of `context` tokens.
pub fn attach(question: &mut JsonValue, context: usize) -> Fallible<()> {
    PENDING.with_borrow(|Pending { data, piped_question, is_pipe_unread }| {
        if data.is_empty() {
            return Ok(());
        }
        json::set(question, "data", data.iter().map(store).collect::<Fallible<Vec<_>>>()?);
        if piped_question.is_some() {
            return Ok(());
        }
        let count_texts = |data: &[Datum]| data.iter().filter_map(Datum::text).count();
        let room = context / count_texts(data).max(1);
        let words = content(question).into_owned();
        json::set(question, "words", text::length(&words) as f64);
        let mut parts = Vec::from_iter(Some(words).filter(|words| !words.is_empty()));
        parts.extend((0..data.len()).map(|i| describe(&data[i], count_texts(&data[..i]), room)));
        if *is_pipe_unread {
            parts.push(UNREAD.into());
            json::set(question, "unread", true);
        }
        json::set_text(question, &parts.join("\n\n"));
        Ok(())
    })
}

pub fn has_attached() -> bool {
    HELD.with_borrow(|held| !held.is_empty())
}

/// Saves a datum in a new file, and returns its entry for the field "data".
fn store(datum: &Datum) -> Fallible<JsonValue> {
    let (media_type, bytes) = match datum {
        Datum::Text { text, .. } => (TEXT, &os::hide_tokens(text.clone()).into_bytes()),
        Datum::Media { media_type, bytes, .. } => (*media_type, bytes),
    };
    let ending = media_type.split_once('/').filter(|_| media_type != TEXT).map_or("txt", |it| it.1);
    let file = format!("{}.{ending}", text::random_id());
    if settings().writable_memory().is_some() {
        os::save(&memory::side_file(".attachments").join(&file), bytes)?;
    }
    HELD.with_borrow_mut(|held| held.insert(file.clone(), datum.clone()));
    let name = datum.name().unwrap_or("stdin");
    Ok(obj([("name", quoted(name)), ("type", quoted(media_type)), ("file", file.into())]))
}

// --- Looking at a stored question ---

/// How many characters of a question come before its data, if it has any.
pub fn data_start(question: &JsonValue) -> Option<usize> {
    let whole = content(question);
    number_at(question, &["words"]).map(|count| count as usize).or_else(|| {
        // Format 2 has no field "words".
        let found = whole.find("\n\nPiped data, ").map(|start| text::length(&whole[..start]));
        if whole.starts_with("Piped data, ") { Some(0) } else { found }
    })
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

/// Returns `None` if the file is lost. Only a name that is in the folder is opened, never a path.
fn contents(entry: &JsonValue) -> Option<Vec<u8>> {
    let (folder, file) = (memory::side_file(".attachments"), text_at(entry, &["file"]));
    match HELD.with_borrow(|held| held.get(file).cloned()) {
        Some(Datum::Text { text, .. }) => Some(text.into()),
        Some(Datum::Media { bytes, .. }) => Some(bytes),
        None if !os::names_in(&folder).contains(&file.into()) => None,
        None => os::read_bytes(&folder.join(file)).ok()?,
    }
}

/// The part of a message's content that carries a picture or a PDF to the server.
pub fn media_part(entry: &JsonValue) -> Option<JsonValue> {
    let media_type = text_at(entry, &["type"]);
    let url = format!("data:{media_type};base64,{}", os::base64(&contents(entry)?));
    if media_type.starts_with("image/") {
        return Some(obj([
            ("type", quoted("image_url")),
            ("image_url", obj([("url", url.into())])),
        ]));
    }
    let name = text_at(entry, &["name"]).rsplit('/').next()?;
    let name = quoted(if name == "stdin" { "stdin.pdf" } else { name });
    let file = obj([("filename", name), ("file_data", url.into())]);
    Some(obj([("type", quoted("file")), ("file", file)]))
}

/// The texts for `agent:*files*`: this run's, or else those of the latest question that had any.
pub fn latest_texts() -> Fallible<Vec<Datum>> {
    let mut texts = match settings().command {
        Command::Eval if settings().files.is_empty() => Vec::from_iter(read(None)?),
        Command::Eval => read_named_files()?,
        _ => PENDING.with_borrow(|pending| pending.data.clone()),
    };
    texts.retain(|datum| datum.text().is_some());
    let is_pipe_unread = PENDING.with_borrow(|pending| pending.is_pipe_unread);
    if !texts.is_empty() || is_pipe_unread || settings().command == Command::Eval {
        return Ok(texts);
    }
    let piped_question = PENDING.with_borrow(|pending| pending.piped_question.clone());
    Ok(stored_texts(&memory::own_messages()?).unwrap_or(Vec::from_iter(piped_question)))
}

/// If one of a question's texts is lost there are none, so that no other text passes for it.
fn stored_texts(messages: &[JsonValue]) -> Option<Vec<Datum>> {
    let datum =
        |name: &str, bytes| Datum::Text { name: Some(name.into()), text: os::decode(bytes).0 };
    let had_text =
        |it: &&JsonValue| !text_entries(it).is_empty() || field(it, &["unread"]).is_some();
    let Some(question) = messages.iter().rfind(had_text) else {
        let format_2 = os::read_bytes(&memory::side_file(".input.txt")).ok()??;
        return Some(vec![datum("stdin", format_2)]);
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
    for name in os::names_in(&folder).iter().filter(|it| is_ours(it) && !wanted.contains(&&***it)) {
        os::delete(&folder.join(name))?;
        _ = std::fs::remove_dir(&folder); // which succeeds only once it is empty
    }
    if texts.count() > 1 || questions.is_empty() {
        os::delete(&memory::side_file(".input.txt"))?;
    }
    Ok(())
}
