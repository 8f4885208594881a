//! Fitting a long history into the model's window. The messages before a *cut* are replaced by one
//! message of summaries. The cut moves only when the window is full, and then a long way, so that
//! in between the start of the request stays the same and can be cached.

use super::entry::{Entry, Kind, question_in, start_of_last_step, start_of_latest, total_tokens};
use super::{entry::steps, notes::without_notes, old_data::transcript_offset, summaries};
use crate::runtime::extras::json::{self, call_text, content, has_role, message};
use crate::runtime::extras::text::{self, clip, length};
use crate::runtime::extras::{memory::Conversation, server};
use crate::runtime::os::{self, Fallible};
use crate::{calls_in, obj, text_at};

/// `room` gives the tokens that there are for all but the system message, with the current cut.
pub fn summarised(
    mut entries: Vec<Entry>,
    conversation: &mut Conversation,
    room: &dyn Fn(&Conversation) -> usize,
) -> Fallible<Vec<Entry>> {
    if conversation.cut == 0 {
        if total_tokens(&entries[1..]) <= room(conversation) {
            return Ok(entries);
        }
        conversation.summaries = summaries::load(conversation);
        conversation.cut = conversation.summaries.last().map_or(0, |last| last.numbers.end);
    }
    loop {
        summaries::catch_up(&entries, conversation)?;
        let (cut, room) = (conversation.cut, room(conversation));
        let is_kept = |entry: &Entry| entry.number.is_none_or(|number| number >= cut);
        let digest = digest(&entries, conversation, room);
        let size = total_tokens(entries[1..].iter().filter(|it| is_kept(it)).chain(&digest));
        let further = next_cut(&entries, cut, room).filter(|it| size > room && *it > cut);
        let Some(further) = further else {
            entries.retain(is_kept);
            entries.splice(1..1, digest);
            return Ok(squeezed(entries, room));
        };
        conversation.cut = further;
    }
}

/// Leaves about a fifth of the room filled, and cuts before a question if that can be done.
fn next_cut(entries: &[Entry], cut: usize, room: usize) -> Option<usize> {
    let (question, latest) = (question_in(entries), start_of_latest(entries, room / 5));
    let is_short_turn = total_tokens(&entries[question..]) <= room / 2;
    let position = if latest <= question {
        (latest..=question).find(|i| entries[*i].kind == Kind::Question)?
    } else if is_short_turn && entries[question].number > Some(cut) {
        question
    } else {
        latest.min(start_of_last_step(entries))
    };
    entries[position..].iter().find_map(|entry| entry.number)
}

/// The messages that stand for all before the cut. The summaries get about a third of the room.
fn digest(entries: &[Entry], conversation: &mut Conversation, room: usize) -> Vec<Entry> {
    let offset = transcript_offset(conversation);
    let gaps = summaries::gaps(entries, conversation).into_iter();
    let mut stretches = Vec::from_iter(gaps.map(|gap| (gap, "A gap: not summarised.")));
    stretches.extend(conversation.summaries.iter().map(|it| (it.numbers.clone(), &*it.text)));
    stretches.sort_by_key(|(numbers, _)| numbers.start);
    if stretches.is_empty() {
        return vec![];
    }
    let share = (room / 3 / stretches.len()).saturating_sub(18).max(10);
    let lines = stretches.iter().map(|(numbers, summary)| {
        let (first, last) = (offset + numbers.start, offset + numbers.end - 1);
        format!("[messages {first}-{last}] {}\n", text::clip_to_tokens(summary, share))
    });
    let mut whole = format!(
        "Earlier messages, summarised. (transcript start end) returns the raw messages, and \
        (search-transcript \"text\") finds them.\n{}",
        text::clip_to_tokens(&String::from_iter(lines), room / 2)
    );

    let first_kept = entries.iter().position(|entry| entry.number >= Some(conversation.cut));
    let (before, kept) = entries.split_at(first_kept.unwrap_or(entries.len()));
    let mut messages = vec![message("user", "")];
    if kept.first().is_some_and(|first| first.kind == Kind::Question) {
        messages.push(message("assistant", "Noted."));
    } else if let position @ 1.. = question_in(before) {
        // The cut falls inside a turn, so that turn's question is repeated, with its pictures.
        let asked = content(&before[position].message);
        let shown = text::clip_to_tokens(without_notes(&asked), room / 5);
        if shown != without_notes(&asked) && position == question_in(entries) {
            warn_of_cut_question(&asked);
        }
        whole += &format!("The question that they break off in:\n{shown}");
        messages[0] = before[position].message.clone();
    }
    json::set_text(&mut messages[0], &whole);
    let entry = |message| Entry { message, number: None, kind: Kind::Dependent };
    messages.into_iter().map(entry).collect()
}

fn warn_of_cut_question(question: &str) {
    let (start, context) = (text::one_line(without_notes(question), 30), server::context());
    let reason = format!("to fit a request of {context} tokens (AGENT_CONTEXT)");
    os::complain_once(format!("{start:?}: the question is cut short, {reason}."));
}

// --- The last resort, for messages that summaries cannot replace ---

/// `room` is the tokens that there are for all but the system message.
fn squeezed(mut entries: Vec<Entry>, room: usize) -> Vec<Entry> {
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
    json::fields(&mut message).retain(|key, it| !key.starts_with("reasoning") || is_short(it));
    Entry { message, ..*entry }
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
