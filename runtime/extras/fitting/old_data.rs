//! Not paying again for the data of earlier days. By the next day a server's cache has expired
//! anyway, so long data and results are then sent as their two ends, and pictures not at all.

use super::entry::{Entry, Kind, question_in};
use crate::runtime::extras::data::{data_start, day_of, has_media};
use crate::runtime::extras::json::{self, content, has_role};
use crate::runtime::extras::memory::{self, Conversation};
use crate::runtime::extras::{server::Fallback, text};

pub const NOT_SHOWN: &str = "\n[What was attached here can no longer be shown.]";

pub fn shortened(mut entries: Vec<Entry>, conversation: &mut Conversation) -> Vec<Entry> {
    let question = question_in(&entries);
    let day = day_of(&entries[question].message);
    let was_asked = |i: &usize| entries[*i].kind == Kind::Question && entries[*i].number.is_some();
    let questions = (0..=question).rev().filter(was_asked);
    let today = questions.take_while(|i| day_of(&entries[*i].message) == day).last();
    let today = today.filter(|_| !conversation.is_branch).unwrap_or(0);

    for entry in &mut entries[..today] {
        shorten(entry, conversation);
    }
    let first_shown = if Fallback::NoOldMedia.is_taken() { question } else { today };
    for Entry { message, number, .. } in &mut entries[..first_shown] {
        if number.is_some() && has_media(message) {
            json::set_content(message, &(content(message).into_owned() + NOT_SHOWN), vec![]);
            json::remove(message, &["data"]);
        }
    }
    entries
}

fn shorten(entry: &mut Entry, conversation: &mut Conversation) -> Option<()> {
    let whole = Some(content(&entry.message)).filter(|whole| whole.len() > 2000)?;
    let start = match entry.kind {
        Kind::Question => data_start(&entry.message)?,
        _ => has_role(&entry.message, "tool").then_some(0)?,
    };
    let size = text::length(&whole).checked_sub(start).filter(|size| *size > 2000)?;
    let number = transcript_offset(conversation) + entry.number?;
    let (head, tail) = (text::first(&whole, start + 600), text::last(&whole, 300));
    let gap = format!("{} characters are left out", size - 900);
    let short = format!("{head}\n[... {gap}: (transcript {number}) has the whole ...]\n{tail}");
    json::set_text(&mut entry.message, &short);
    Some(())
}

/// What to add to a message's number to get its number in `(transcript)`.
pub fn transcript_offset(conversation: &mut Conversation) -> usize {
    let count = || memory::past().map_or(0, |past| past.len());
    if conversation.is_branch { 0 } else { *conversation.past_length.get_or_insert_with(count) }
}
