//! Fitting a long history into the model's window. The messages before a *cut* are replaced by one
//! message of summaries. The cut moves only when the window is full, and then a long way, so that in
//! between the start of the request stays the same and can be cached.

use super::entry::{Entry, Kind, question_in, start_of_last_step, start_of_latest, total_tokens};
use super::old_data::transcript_offset;
use super::summaries;
use crate::runtime::extras::json::{self, content, message};
use crate::runtime::extras::{memory::Conversation, server::LIMITS, text};
use crate::runtime::os::{self, Fallible};

/// `room` gives the tokens that there are for all but the system message, with a given cut.
pub fn summarised(
    mut entries: Vec<Entry>,
    conversation: &mut Conversation,
    room: &dyn Fn(usize) -> usize,
) -> Fallible<Vec<Entry>> {
    if conversation.cut == 0 {
        if total_tokens(&entries[1..]) <= room(0) {
            return Ok(entries);
        }
        conversation.summaries = summaries::load(conversation);
        conversation.cut = conversation.summaries.last().map_or(0, |last| last.numbers.end);
    }
    loop {
        summaries::catch_up(&entries, conversation)?;
        let (cut, room) = (conversation.cut, room(conversation.cut));
        let is_kept = |entry: &Entry| entry.number.is_none_or(|number| number >= cut);
        let digest = digest(&entries, conversation, room);
        let size = total_tokens(entries[1..].iter().filter(|it| is_kept(it)).chain(&digest));
        match next_cut(&entries, cut, room) {
            Some(further) if size > room && further > cut => conversation.cut = further,
            _ => {
                entries.retain(is_kept);
                entries.splice(1..1, digest);
                return Ok(entries);
            }
        }
    }
}

/// Leaves about a fifth of the room filled, and cuts before a question if that can be done.
fn next_cut(entries: &[Entry], cut: usize, room: usize) -> Option<usize> {
    let (question, latest) = (question_in(entries), start_of_latest(entries, room / 5));
    let position = if latest <= question {
        (latest..=question).find(|i| entries[*i].kind == Kind::Question)?
    } else if entries[question].number > Some(cut) && total_tokens(&entries[question..]) <= room / 2
    {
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
        let shown = text::clip_to_tokens(&asked, room / 5);
        if shown != asked && position == question_in(entries) {
            warn_of_cut_question(&asked);
        }
        whole += &format!("The question that they break off in:\n{shown}");
        messages[0] = before[position].message.clone();
    }
    json::set_text(&mut messages[0], &whole);
    messages.into_iter().map(|message| Entry::new(message, None, Kind::Dependent)).collect()
}

pub fn warn_of_cut_question(question: &str) {
    let (start, context) = (text::one_line(question, 30), LIMITS.with_borrow(|it| it.context));
    os::complain_once(format!(
        "{start:?}: the question is cut short, to fit a request of {context} tokens (AGENT_CONTEXT)."
    ));
}
