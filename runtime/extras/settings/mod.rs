//! The settings, which are read once from the command line and the environment.

mod flags; // what can be set, and how each is spelt

use crate::quoted;
use crate::runtime::os::{self, Fallible, Kind, fail};
use flags::Meaning::{self, Count, Field, Mode, Number, Switch, Text};
pub use flags::{Command, Settings, help};
use flags::{FLAGS, VARIABLES, defaults};
use std::io::{self, IsTerminal};
use std::{path::Path, sync::OnceLock};

pub static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub fn settings() -> &'static Settings {
    SETTINGS.get_or_init(defaults) // the defaults apply if `flags_and_modes` is cut out
}

pub fn read(arguments: &[String]) -> Fallible<Settings> {
    let mut settings = defaults();
    let (mut given, mut modes) = (vec![], vec![]);
    let mut rest = arguments.iter().cloned();
    while let Some(word) = rest.next() {
        let (name, value) = word.split_once('=').map_or((&*word, None), |(a, b)| (a, Some(b)));
        let is_named = |spelling: &str| spelling.split([',', ' ']).any(|it| it == name);
        let flag = FLAGS.iter().find(|(spelling, ..)| name.starts_with('-') && is_named(spelling));
        match (flag, value) {
            _ if word == "--" => settings.words.extend(&mut rest),
            (Some((_, _, Mode(command))), None) => modes.push(*command),
            (Some((_, _, Switch(set))), None) => set(&mut settings),
            (Some((_, _, Mode(_) | Switch(_))), _) => return misuse(name, "takes no value"),
            (Some((_, _, meaning)), _) => match value.map(String::from).or_else(|| rest.next()) {
                Some(value) => apply(name, meaning, value, &mut settings)?,
                None => return misuse(name, "needs a value"),
            },
            _ if looks_like_flag(&word) => {
                let words = format!("unknown flag {word}. A question can follow --.");
                return fail(Kind::Usage, words);
            }
            _ => settings.words.push(word.clone()),
        }
        if matches!(name, "-f" | "--file") {
            let count = count_files(&arguments[arguments.len() - rest.len()..]);
            settings.files.extend(rest.by_ref().take(count));
        }
        given.extend(flag.map(|_| name.to_string()));
    }
    if let Some(command) = modes.iter().find(|it| matches!(it, Command::Help | Command::Version)) {
        return Ok(Settings { command: *command, ..settings });
    }
    for (name, _, meaning) in VARIABLES {
        os::env_var(name).map_or(Ok(()), |value| apply(name, meaning, value, &mut settings))?;
    }
    modes.extend(settings.forms.first().map(|_| Command::Eval));
    modes.dedup();
    settings.command = choose_command(&modes, &settings)?;
    check_company(&given, &settings).map(|()| settings)
}

/// The shell turns `-f *.csv` into one flag and many names, so the words after a file are files too
/// as long as they exist. A folder among them is counted, so that it is reported and hides none.
fn count_files(words: &[String]) -> usize {
    let paths = words.iter().take_while(|word| !word.starts_with('-')).map(Path::new);
    let existing = Vec::from_iter(paths.take_while(|path| path.exists()));
    existing.iter().rposition(|path| !path.is_dir()).map_or(0, |last| last + 1)
}

fn apply(name: &str, meaning: &Meaning, value: String, settings: &mut Settings) -> Fallible<()> {
    let number = value.trim().parse::<f64>().ok().filter(|it| *it > 0.0 && *it < 1e9);
    let range = format!("above 0 and below a billion, not {value:?}");
    match (meaning, number) {
        (Text(set), _) => set(settings, value),
        (Number(_, set), Some(number)) => set(settings, number),
        (Number(..), _) => return misuse(name, &format!("must be a number {range}")),
        (Count(_, set), Some(number)) if number.fract() == 0.0 => set(settings, number),
        (Count(..), _) => return misuse(name, &format!("must be a whole number {range}")),
        (Field, _) => match value.split_once('=') {
            Some(("messages", _) | ("stream", "true")) => {
                return misuse(name, &format!("cannot set {value}"));
            }
            Some((field, value)) if !field.is_empty() => {
                let value = os::parse_json(value).unwrap_or(quoted(value));
                settings.options.push((field.into(), value));
            }
            _ => return misuse(name, &format!("takes NAME=VALUE, not {value:?}")),
        },
        _ => {}
    }
    Ok(())
}

fn misuse<T>(name: &str, problem: &str) -> Fallible<T> {
    fail(Kind::Usage, format!("{name} {problem}."))
}

fn looks_like_flag(word: &str) -> bool {
    let name = word.strip_prefix('-').unwrap_or_default();
    name.starts_with(|first: char| first == '-' || first.is_alphabetic()) && !name.contains(' ')
}

fn choose_command(modes: &[Command], settings: &Settings) -> Fallible<Command> {
    match *modes {
        [] if settings.words.is_empty() && io::stdin().is_terminal() => Ok(Command::Prompt),
        [] => Ok(Command::Question),
        [Command::Think] => Ok(Command::Think),
        [Command::Keep] if settings.words.is_empty() => misuse("--keep", "needs a name"),
        [Command::Keep] if !settings.is_new => Ok(Command::Keep),
        [only] if settings.words.is_empty() && !settings.is_new => Ok(only),
        [first, ..] => {
            let flag = format!("--{first:?}").to_lowercase();
            misuse(&flag, "goes with no question and no other mode")
        }
    }
}

/// Refuses the `given` flags that make no sense with the others.
fn check_company(given: &[String], settings: &Settings) -> Fallible<()> {
    let Settings { command, is_new, .. } = *settings;
    let writes = is_new
        || matches!(command, Command::Undo | Command::Forget | Command::Think | Command::Keep);
    let needs_question = settings.is_json || settings.is_play || settings.is_dry_run;
    let lacks_words = settings.is_play && settings.question().is_none();
    if command != Command::Think && given.iter().any(|it| it == "--wakes" || it == "--budget") {
        misuse("--wakes and --budget", "go with --think")
    } else if settings.is_once && writes {
        misuse("--once", "writes nothing, so it cannot go with a flag that does")
    } else if needs_question && (command != Command::Question || lacks_words) {
        misuse("--json, --play and --dry-run", "need a question, and go with no other mode")
    } else {
        Ok(())
    }
}
