//! Making summaries, and caching them in a file beside the memory. Once there are more than ten of
//! one level the oldest ten are merged, so the older a message is, the less room it takes.

use super::entry::{Entry, start_of_last_step, start_of_latest, total_tokens};
use crate::runtime::extras::json::{has_role, items_at, message, number_at, with_calls};
use crate::runtime::extras::memory::{Conversation, Summary};
use crate::runtime::extras::server::{self, SUMMARIES_LEFT};
use crate::runtime::extras::{settings::settings, text};
use crate::runtime::os::{self, Fallible};
use crate::{obj, quoted, text_at};
use std::{ops::Range, path::PathBuf};
use tinyjson::JsonValue;

fn checksum(messages: &[JsonValue]) -> u64 {
    text::checksum(0, messages.iter().map(|message| os::json_text(message, true)))
}

fn file_of(conversation: &Conversation) -> Option<PathBuf> {
    conversation.file.as_ref().map(|file| os::beside(file, ".summaries.json"))
}

/// Returns the stored summaries whose messages have not changed. A damaged file counts as none.
pub fn load(conversation: &Conversation) -> Vec<Summary> {
    let text = file_of(conversation).and_then(|file| os::read_text(&file).ok()?);
    let stored = os::parse_json(&text.unwrap_or_default()).unwrap_or(JsonValue::Null);
    let (messages, mut previous_end) = (&conversation.messages, 0);
    let valid = |stored: &JsonValue| {
        let number = |key| number_at(stored, &[key]).map(|number| number as usize);
        let numbers = number("first")?..number("last")?.saturating_add(1);
        let is_in_place = previous_end <= numbers.start && numbers.end < messages.len();
        let checksum = checksum(messages.get(numbers.clone()).filter(|_| is_in_place)?);
        let (level, text) = (number("level")?, text_at(stored, &["text"]).into());
        previous_end = (number("check")? as u64 == checksum).then_some(numbers.end)?;
        Some(Summary { numbers, level, text, checksum })
    };
    items_at(&stored, &["summaries"]).iter().filter_map(valid).collect()
}

fn save(conversation: &Conversation) -> Fallible<()> {
    let Some(file) = file_of(conversation) else { return Ok(()) };
    let number = |count: usize| JsonValue::from(count as f64);
    let stored = |Summary { numbers, level, text, checksum }: &Summary| {
        let [first, last, level] = [numbers.start, numbers.end - 1, *level].map(number);
        let (text, check) = (quoted(text), (*checksum as f64).into());
        obj([("first", first), ("last", last), ("level", level), ("text", text), ("check", check)])
    };
    let all = Vec::from_iter(conversation.summaries.iter().map(stored));
    os::save(&file, os::json_text(&obj([("summaries", all.into())]), true))
}

/// The stretches of messages before the cut that no summary covers, oldest first.
pub fn gaps(entries: &[Entry], conversation: &Conversation) -> Vec<Range<usize>> {
    let first = conversation.messages.first().is_some_and(|it| has_role(it, "system")).into();
    let covered = conversation.summaries.iter().map(|summary| &summary.numbers);
    let starts = [first].into_iter().chain(covered.clone().map(|numbers| numbers.end));
    let ends = covered.map(|numbers| numbers.start).chain([conversation.cut]);
    let gaps = starts.zip(ends).map(|(start, end)| start..end);
    gaps.filter(|gap| !gap.is_empty() && !within(entries, gap).is_empty()).collect()
}

fn within<'a>(entries: &'a [Entry], numbers: &Range<usize>) -> &'a [Entry] {
    let is_inside = |entry: &Entry| entry.number.is_some_and(|number| numbers.contains(&number));
    let (first, last) = (entries.iter().position(is_inside), entries.iter().rposition(is_inside));
    first.zip(last).map_or(&[], |(first, last)| &entries[first..=last])
}

/// What one request is to summarise.
struct Job {
    numbers: Range<usize>,
    level: usize,
    parts: Vec<String>,
}

/// Summarises the gaps, latest first, and then merges summaries, as far as the allowance goes.
pub fn catch_up(entries: &[Entry], conversation: &mut Conversation) -> Fallible<()> {
    let mut made = 0;
    while settings().uses_server()
        && SUMMARIES_LEFT.get() > 0
        && let Some(job) = fill_job(entries, conversation).or(merge_job(&conversation.summaries))
    {
        SUMMARIES_LEFT.set(SUMMARIES_LEFT.get() - 1);
        made += usize::from(run(job, conversation)?);
    }
    if made > 0 {
        let noun = if made == 1 { "summary" } else { "summaries" };
        let mut report = format!("the history is long: made {made} {noun} of older messages");
        if !gaps(entries, conversation).is_empty() {
            report += ". A question makes at most ten such requests, and later ones do the rest";
        }
        os::trace(&format!("[{report}]"));
    }
    Ok(())
}

/// Takes as much from the end of the latest gap as fits into a request.
fn fill_job(entries: &[Entry], conversation: &Conversation) -> Option<Job> {
    let mut inside = within(entries, &gaps(entries, conversation).pop()?);
    let context = server::context();
    let start = start_of_latest(inside, context * 7 / 10).min(start_of_last_step(inside));
    // A small remainder is not worth a request of its own.
    if total_tokens(&inside[..start]) > context / 10 {
        inside = &inside[start..];
    }
    // An edit to `call_model` may have left out the ends of the gap, and then they stay a gap.
    let known = inside.iter().filter_map(|entry| entry.number);
    let numbers = known.clone().min()?..known.max()? + 1;
    let retold = |it| format!("{}: {}", text_at(it, &["role"]), with_calls(it, "\nIt ran: "));
    Some(Job { numbers, level: 1, parts: inside.iter().map(|it| retold(&it.message)).collect() })
}

fn merge_job(summaries: &[Summary]) -> Option<Job> {
    let ten = &summaries.chunk_by(|a, b| a.level == b.level).find(|alike| alike.len() > 10)?[..10];
    let parts = ten.iter().map(|summary| summary.text.clone()).collect();
    let level = ten[0].level.saturating_add(1);
    Some(Job { numbers: ten[0].numbers.start..ten[9].numbers.end, level, parts })
}

/// Returns whether a summary was made. If not, it lowers the limits or else ends the allowance.
fn run(job: Job, conversation: &mut Conversation) -> Fallible<bool> {
    let (task, Job { numbers, level, .. }) = (os::hide_tokens(task_for(&job)), job);
    let options = server::side_options(conversation.options.clone());
    let reply = server::send(&server::body(options, vec![message("user", &task)]))?;
    match reply.and_then(|reply| server::words_in(&reply)) {
        Ok(text) => {
            let checksum = checksum(&conversation.messages[numbers.clone()]);
            conversation.summaries.retain(|old| !numbers.contains(&old.numbers.start));
            conversation.summaries.push(Summary { numbers, level, text, checksum });
            conversation.summaries.sort_by_key(|summary| summary.numbers.start);
            save(conversation).unwrap_or_else(|failure| os::complain(failure.words));
            return Ok(true);
        }
        Err(error) if server::adapt(&error, text::tokens(&task)) => {}
        Err(error) => {
            let (first, last) = (numbers.start, numbers.end - 1);
            os::complain(format!("no summary of messages {first}-{last}: {}", error.words));
            SUMMARIES_LEFT.set(0);
        }
    }
    Ok(false)
}

fn task_for(Job { numbers, parts, .. }: &Job) -> String {
    let context = server::context();
    let (room, mut material) = (context.saturating_sub(150), parts.join("\n"));
    if text::tokens(&material) > room {
        let share = (room / parts.len()).saturating_sub(10);
        let clipped = Vec::from_iter(parts.iter().map(|part| text::clip_to_tokens(part, share)));
        material = text::clip_to_tokens(&clipped.join("\n"), room);
    }
    let (first, last, words) = (numbers.start, numbers.end - 1, (context / 100).clamp(30, 300));
    format!(
        "Summarise messages {first}-{last} of your conversation in at most {words} words, for your \
        own later use. Keep names, numbers, decisions, definitions and open tasks. Reply with the \
        summary alone.\n\n{material}"
    )
}
