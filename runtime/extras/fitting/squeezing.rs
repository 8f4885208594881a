//! The last resort, for messages that summaries cannot replace and that are too long together.

use super::entry::{Entry, Kind, question_in, start_of_latest, steps, total_tokens};
use super::window::warn_of_cut_question;
use crate::runtime::extras::json::{self, call_text, content, has_role};
use crate::runtime::extras::text::{clip, length};
use crate::runtime::os;
use crate::{calls_in, obj, text_at};

/// `room` is the tokens that there are for all but the system message.
pub fn squeezed(mut entries: Vec<Entry>, room: usize) -> Vec<Entry> {
    if total_tokens(&entries[1..]) <= room {
        return entries;
    }
    // The first step is the system message and the summaries, which have been fitted already.
    let fitted = steps(&entries).next().map_or(0, <[Entry]>::len);
    let mut rest = entries.split_off(fitted);
    let room = room.saturating_sub(total_tokens(&entries[1..])).max(50);
    rest.drain(..start_of_latest(&rest, room).min(question_in(&rest)));
    let mut short = shortened(&rest, room);
    while total_tokens(&short) > room && drop_half_the_calls(&mut rest) {
        short = shortened(&rest, room);
    }
    let question = question_in(&rest);
    if let Some(Entry { message, kind: Kind::Question, .. }) = rest.get(question)
        && content(message) != content(&short[question].message)
    {
        warn_of_cut_question(&content(message));
    }
    entries.extend(short);
    entries
}

/// Cuts every text to one length, the longest with which they fit, but no shorter than 40.
fn shortened(entries: &[Entry], room: usize) -> Vec<Entry> {
    let mut limit = 4 * room;
    loop {
        let short = Vec::from_iter(entries.iter().map(|entry| clipped(entry, limit.max(40))));
        if limit < 40 || total_tokens(&short) <= room {
            return short;
        }
        limit = limit * 4 / 5;
    }
}

fn clipped(entry: &Entry, limit: usize) -> Entry {
    let mut message = entry.message.clone();
    json::set_text(&mut message, &clip(&content(&entry.message), limit));
    for call in json::items_mut(&mut message, "tool_calls").into_iter().flatten() {
        if length(text_at(call, &["function", "arguments"])) > limit + 20 {
            let arguments = obj([("form", clip(&call_text(call), limit).into())]);
            json::set_arguments(call, os::json_text(&arguments, false));
        }
    }
    // Reasoning is of no use in part.
    let is_short = |value: &_| os::json_text(value, false).len() <= limit;
    json::fields(&mut message)
        .retain(|key, value| !key.starts_with("reasoning") || is_short(value));
    Entry::new(message, entry.number, entry.kind)
}

/// Keeps the first half of each reply's calls, and their results. Returns whether any were dropped.
fn drop_half_the_calls(entries: &mut Vec<Entry>) -> bool {
    let (before, mut results_left) = (entries.len(), 0);
    entries.retain_mut(|Entry { message, .. }| {
        if has_role(message, "tool") {
            results_left -= 1;
            return results_left >= 0;
        }
        let count = calls_in(message).len();
        results_left = count.div_ceil(2) as isize;
        if count > 1 {
            let kept = calls_in(message)[..count.div_ceil(2)].to_vec();
            *message = json::message("assistant", "(More calls were run than there is room for.)");
            json::set(message, "tool_calls", kept);
        }
        true
    });
    entries.len() < before
}
