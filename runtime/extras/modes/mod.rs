//! Doing what the command line asks for.

mod keys; // stdin as it comes, by keys or by lines
mod editor; // editing a line
mod prompt; // the interactive prompt
mod think; // --think
mod question; // one question, from the arguments or a pipe

use super::settings::{self, Command, SETTINGS, settings};
use super::{data, memory, server, skills, turns};
use crate::runtime::os::{self, Failure, Fallible};
use crate::runtime::{door, machine};
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Takes the flags out of `arguments`. A question goes on to `obey`, and so does --forget.
pub fn flags_and_modes(arguments: &[String], memory: &Path, obey: question::Obey) -> Fallible<()> {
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
            let files = data::read_named_files()?;
            data::PENDING.with_borrow_mut(|pending| pending.data = files);
            question::heed_new()?;
            if settings.command == Command::Think { think::think() } else { prompt::run() }
        }
        _ => question::answer(obey),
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
    let is_watched =
        settings.command != Command::Think && (!settings.is_once || io::stdin().is_terminal());
    door::MAY_ASK.store(is_watched && io::stderr().is_terminal(), Relaxed);
    door::TIME_LIMIT.set(Duration::from_secs_f64(settings.timeout));
    door::open_doors(&settings.doors.join(","))
}
