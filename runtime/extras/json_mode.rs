//! --json: stdout is one valid JSON value, or nothing.

use super::requests;
use crate::runtime::door;
use crate::runtime::os::{self, Fallible, Kind};
use std::path::Path;

/// What is emitted is held back, so that stdout stays empty unless all goes well.
pub fn answer(question: &str, memory: &Path) -> Fallible<()> {
    let (answer, emitted) = door::hold_output(|| crate::run(question, memory));
    let answer =
        answer.inspect_err(|_| requests::take_answer().into_iter().for_each(os::complain))?;
    if emitted.is_some() {
        os::write_error(&(os::visible(&answer) + "\n"));
    }
    match as_json(emitted.as_ref().unwrap_or(&answer)) {
        Some(json) => os::show(&json),
        None => os::fail(Kind::Fatal, "the answer is not JSON."),
    }
}

/// Would `answer` do, or else what has been emitted? If that would not, it is thrown away.
pub fn accepts(answer: &str) -> bool {
    match door::discard_output() {
        Some(emitted) => as_json(&emitted).map(door::emit).is_some(),
        None => as_json(answer).is_some(),
    }
}

/// Returns the one JSON value that `text` is, less any code fence, in a form that `show` leaves be.
fn as_json(text: &str) -> Option<String> {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let inside =
        fenced.map(|it| it.split_once('\n').map_or(it.trim_start_matches("json"), |it| it.1));
    let json = inside.unwrap_or(text).trim();
    os::parse_json(json).ok()?;
    let spell = |sign: char| match sign {
        '\r' => String::new(),
        '\u{7f}'..='\u{9f}' => format!("\\u{:04x}", sign as u32),
        _ => sign.into(),
    };
    Some(json.chars().map(spell).collect())
}
