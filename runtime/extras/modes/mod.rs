//! Doing what the command line asks for.

mod keys; // stdin as it comes, by keys or by lines
mod editor; // editing a line
mod prompt; // the interactive prompt
mod think; // --think

use super::data::{self, PENDING, Pending};
use super::settings::{self, Command, SETTINGS, settings};
use super::{memory, requests, server, skills, turns};
use crate::runtime::os::{self, Failure, Fallible, Kind};
use crate::runtime::{door, machine};
use std::io::{self, IsTerminal};
use std::{path::Path, sync::atomic::Ordering::Relaxed, time::Duration};

type Obey = fn(words: &[String], memory: &Path) -> Fallible<()>;

/// Takes the flags out of `arguments`. A question goes on to `obey`, and so does --forget.
pub fn flags_and_modes(arguments: &[String], memory: &Path, obey: Obey) -> Fallible<()> {
    let mut given = settings::read(arguments)?;
    match given.command {
        Command::Help => return os::show(&settings::help()),
        Command::Version => return os::show(concat!("lisp-agent ", env!("CARGO_PKG_VERSION"))),
        _ => given.memory = Some(os::locate_memory(memory)?).filter(|it| !os::is_device(it)),
    }
    let settings = SETTINGS.get_or_init(|| given);
    pass_on_settings()?;
    if let (None, Some(real)) = (os::env_var("AGENT_MEMORY"), settings.memory) {
        memory::refuse_if_tracked(memory, real)?;
    }
    match settings.command {
        Command::Forget => obey(&["--forget".into()], memory::path()),
        Command::Eval => turns::run_typed(&settings.forms.join("\n")),
        Command::Keep => os::show(&skills::keep(&settings.words)?),
        Command::Undo => os::show(&turns::undo()?),
        Command::History => os::show(&turns::shown_history()?),
        Command::Prompt | Command::Think => {
            PENDING.set(Pending { data: data::read_named_files()?, ..Pending::default() });
            heed_new()?;
            if settings.command == Command::Think { think::think() } else { prompt::run() }
        }
        _ => answer(obey),
    }
}

/// Tells the rest of the runtime what it needs to know.
fn pass_on_settings() -> Fallible<()> {
    let settings = settings();
    if let Some(folder) = &settings.lisp_folder {
        let read = machine::read_library(Path::new(folder));
        read.map_err(|it| Failure::from(it).during(format!("AGENT_LISP: cannot use {folder}")))?;
    }
    os::QUIET.store(settings.is_quiet, Relaxed);
    os::at_exit(server::report);
    os::reset_spinner(true);
    // With --once, many runs may share a terminal. With --think, nobody is watching it.
    let is_shared = settings.is_once && !io::stdin().is_terminal();
    let is_watched = !is_shared && settings.command != Command::Think;
    door::MAY_ASK.store(is_watched && io::stderr().is_terminal(), Relaxed);
    door::TIME_LIMIT.set(Duration::from_secs_f64(settings.timeout));
    door::open_doors(&settings.doors.join(","))
}

// --- One question, from the arguments or from stdin ---

fn answer(obey: Obey) -> Fallible<()> {
    if settings().question().is_some() {
        server::check_endpoint()?; // before a long pipe is read for nothing
    }
    let question = gather()?;
    if question.is_some() {
        server::check_endpoint()?; // before --new sets the conversation aside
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

fn heed_new() -> Fallible<()> {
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
        let is_stdin = |file: &String| ["-", "/dev/stdin", "/dev/fd/0"].contains(&file.as_str());
        pending.is_pipe_unread = data::is_piped() && !settings().files.iter().any(is_stdin);
        if pending.is_pipe_unread {
            os::complain("-f leaves stdin unread. To send that too, add -f -");
        }
    } else if let Some(piped) = data::read("-")? {
        match piped.text().map(str::trim).filter(|_| words.is_none()) {
            Some("") => {}
            Some(text) if !pending.data.is_empty() => words = Some(text.into()),
            Some(text) if data::goes_whole(text, settings().context as usize) => {
                // Stdin is the question. If it is a mere line, it does not replace the stored data.
                pending.data.extend(text.contains('\n').then(|| piped.clone()));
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
