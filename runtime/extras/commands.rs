//! Doing what the command line asks for.

use super::conversation::consult;
use super::{Command, SETTINGS, calls, data, flags, git, or_nowhere, requests, settings, spending};
use crate::runtime::door;
use crate::runtime::machine::{self, Value::Nil};
use crate::runtime::os::{self, Failure, Fallible, Lock};
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

type Obey = fn(words: &[String], memory: &Path) -> Fallible<()>;

/// Takes the flags out of `arguments`. A question goes on to `obey`, and so does --forget.
pub fn flags_and_modes(arguments: &[String], memory: &Path, obey: Obey) -> Fallible<()> {
    let mut given = flags::read(arguments)?;
    match given.command {
        Command::Help => return os::show(&flags::help()),
        Command::Version => return os::show(concat!("lisp-agent ", env!("CARGO_PKG_VERSION"))),
        _ => {}
    }
    given.memory = Some(os::locate_memory(memory)?).filter(|it| !os::is_device(it));
    // With --once, many runs may share a terminal. With --think, nobody is watching it.
    given.may_ask = io::stderr().is_terminal()
        && given.command != Command::Think
        && (!given.is_once || io::stdin().is_terminal());
    SETTINGS.get_or_init(|| given);
    pass_on_settings()?;
    if let (None, Some(real)) = (os::env_var("AGENT_MEMORY"), settings().memory) {
        git::refuse_if_tracked(memory, real)?;
    }
    let memory = or_nowhere(settings().history());
    match settings().command {
        Command::Question => match gather_question()? {
            None => Ok(()),
            Some(question) if settings().is_json => super::json_mode::answer(&question, memory),
            Some(question) if question == "--forget" => os::show(&ask(&question)?), // after --
            Some(question) => requests::showing_unsaved(|| obey(&[question], memory)),
        },
        Command::Forget => obey(&["--forget".into()], memory),
        Command::Eval => calls::run_typed(&settings().forms.join("\n")),
        Command::History => {
            let messages = super::recall_stored()?.into();
            os::show(&machine::text(&consult("SERVE-HISTORY", || vec![super::to_lisp(&messages)])?))
        }
        _ => consult("AGENT-COMMAND", Vec::new).map(drop),
    }
}

/// Tells the other rooms what they need to know.
fn pass_on_settings() -> Fallible<()> {
    let settings = settings();
    if let Some(folder) = &settings.lisp_folder {
        let read = machine::read_library(Path::new(folder));
        read.map_err(|it| Failure::from(it).during(format!("AGENT_LISP: {folder} is no lisp/")))?;
    }
    os::QUIET.store(settings.is_quiet, Relaxed);
    os::at_exit(spending::report);
    os::reset_spinner(true);
    door::MAY_ASK.store(settings.may_ask, Relaxed);
    door::TIME_LIMIT.set(Duration::from_secs_f64(settings.timeout));
    door::open_doors(&settings.doors.join(","))
}

/// Returns the question, and leaves any data with Lisp. With only --new, there is none.
fn gather_question() -> Fallible<Option<String>> {
    let words = settings().question();
    if words.is_some() {
        requests::check_endpoint()?;
        if !data::is_piped() && settings().files.is_empty() && !settings().is_new {
            return Ok(words);
        }
    }
    let question = consult("AGENT-GATHER", Vec::new)?;
    Ok((question != Nil).then(|| machine::text(&question)))
}

/// Asks a question that did not come from the command line, and returns the answer.
pub fn ask(question: &str) -> Fallible<String> {
    requests::showing_unsaved(|| crate::run(question, or_nowhere(settings().history())))
}

pub fn forget_side_files(memory: &Path) -> Fallible<Lock> {
    let lock = os::lock(memory)?;
    for ending in os::SIDE_FILES.into_iter().filter(|_| !os::is_device(memory)) {
        os::delete(&os::beside(memory, ending))?;
    }
    Ok(lock)
}
