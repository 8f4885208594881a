//! One question, from the arguments or from stdin, and its answer on stdout.

use crate::runtime::door;
use crate::runtime::extras::data::{self, Datum, PENDING, Pending};
use crate::runtime::extras::{memory, requests, server, settings::settings, turns};
use crate::runtime::os::{self, Fallible, Kind};
use std::path::Path;

pub type Obey = fn(words: &[String], memory: &Path) -> Fallible<()>;

pub fn answer(obey: Obey) -> Fallible<()> {
    if settings().question().is_some() {
        server::check_endpoint()?; // before a long pipe is read for nothing
    }
    let question = gather()?;
    if question.is_some() {
        server::check_endpoint()?;
    } else if !settings().is_new {
        return os::fail(Kind::Usage, "there is no question, in the arguments or on stdin.");
    }
    heed_new()?;
    match question {
        None => Ok(()),
        Some(question) if settings().is_json => answer_in_json(&question),
        Some(question) if question == "--forget" => os::show(&turns::ask(&question)?), // after --
        Some(question) => turns::showing_unsaved(|| obey(&[question], memory::path())),
    }
}

pub fn heed_new() -> Fallible<()> {
    if settings().is_new && !settings().is_dry_run {
        os::trace(&turns::start_anew()?);
    }
    Ok(())
}

/// Returns the words of the question, which are empty if there is only data. That is left pending.
fn gather() -> Fallible<Option<String>> {
    let mut words = settings().question();
    let mut pending = Pending { data: data::read_named_files()?, ..Pending::default() };
    if words.is_some() && !pending.data.is_empty() {
        pending.is_pipe_unread = data::is_piped() && !settings().files.contains(&"-".into());
        if pending.is_pipe_unread {
            os::complain("-f leaves stdin unread. To send that too, add -f -".into());
        }
    } else if let Some(piped) = data::read(None)? {
        match piped.text().map(str::trim).filter(|_| words.is_none()) {
            Some("") => {}
            Some(text) if !pending.data.is_empty() => words = Some(text.into()),
            Some(text) if data::goes_whole(text, settings().context as usize) => {
                // Stdin is the question. If it is a mere line, it does not replace the stored data.
                pending.data.extend(text.contains('\n').then(|| Datum::clone(&piped)));
                words = Some(text.into());
                pending.piped_question = Some(piped);
            }
            _ => pending.data.push(piped),
        }
    }
    let question = words.or((!pending.data.is_empty()).then(String::new));
    PENDING.set(pending);
    Ok(question)
}

/// Stdout gets one valid JSON value or nothing, so what is emitted is held back until the end.
fn answer_in_json(question: &str) -> Fallible<()> {
    let (answer, emitted) = door::hold_output(|| turns::ask(question));
    let answer = answer?;
    if emitted.is_some() {
        os::write_error(&(os::visible(&answer) + "\n"));
    }
    match requests::as_json(emitted.as_ref().unwrap_or(&answer)) {
        Some(json) => os::show(&json),
        None => os::fail(Kind::Fatal, "the answer is not JSON."),
    }
}
