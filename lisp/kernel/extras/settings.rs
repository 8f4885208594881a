//! The command line and the environment, read once into one table, which `lisp/agent/` gets too.
//! Its keys are the long flags, the variables, and a few facts: see `read_settings`.

use crate::kernel::door::{MAY_ASK, TIME_LIMIT, open_doors};
use crate::kernel::machine::read_library;
use crate::kernel::os::{
    Failure, Fallible, Kind, Lock, QUIET, env_var, fail, hide_keys, is_device, locate_memory, lock,
    reset_spinner,
};
use crate::recall;
use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, ffi::OsString, time::Duration};
use tinyjson::JsonValue;

pub static SETTINGS: OnceLock<HashMap<String, JsonValue>> = OnceLock::new();

pub const HELP: &str = include_str!("help.txt");

/// Each of these says what to do, in place of asking a question.
const COMMANDS: [&str; 5] = ["--eval", "--forget", "--think", "--undo", "--history"];
const SWITCHES: &str = "--help --version --quiet --new --once --forget --think --undo --history";
const WITH_VALUES: &str = "--eval --allow --file --model --system --wakes --budget";

/// Each number, its default, and whether it must be whole.
const NUMBERS: [(&str, f64, bool); 7] = [
    ("AGENT_TIMEOUT", 30.0, false),
    ("AGENT_STEPS", 50.0, true),
    ("AGENT_CONTEXT", 100_000.0, true),
    ("AGENT_WAIT", 600.0, false),
    ("AGENT_PAUSE", 5.0, false),
    ("--wakes", 100.0, true),
    ("--budget", 1.0, false),
];

pub fn setting(name: &str) -> Option<&'static str> {
    SETTINGS.get()?.get(name)?.get::<String>().map(String::as_str)
}

pub fn is_set(name: &str) -> bool {
    setting(name).is_some()
}

pub fn number(name: &str) -> f64 {
    SETTINGS.get().and_then(|all| all.get(name)?.get().copied()).unwrap_or_default()
}

pub fn seconds(name: &str) -> Duration {
    Duration::from_secs_f64(number(name))
}

/// Fills `SETTINGS`, and returns the flag that says what to do, or else "prompt" or "question".
pub fn read_settings() -> Fallible<&'static str> {
    let mut given = read_arguments()?;
    if let Some(flag) = ["--help", "--version"].into_iter().find(|it| given.contains_key(*it)) {
        return Ok(flag);
    }
    let command = choose_command(&given)?;
    let doors = env_var("AGENT_ALLOW").into_iter().chain(given.remove("--allow"));
    given.insert("doors".into(), Vec::from_iter(doors).join(","));
    given.insert("command".into(), command.into());
    if let Some(folder) = env_var("AGENT_LISP") {
        read_library(Path::new(&folder)).map_err(|it| Failure::from(it).during("AGENT_LISP"))?;
    }
    let memory = locate_memory(&env_var("AGENT_MEMORY").unwrap_or("memory.json".into()))?;
    if !is_device(memory) {
        if memory.with_file_name("skills").is_dir() {
            given.insert("documents".into(), memory.with_file_name("skills").display().to_string());
        }
        given.insert("memory".into(), memory.display().to_string());
    }
    if io::stderr().is_terminal() && env_var("TERM").as_deref() != Some("dumb") {
        given.insert("screen".into(), String::new());
    }
    if io::stderr().is_terminal() && io::stdin().is_terminal() && command != "--think" {
        given.insert("interactive".into(), String::new());
    }

    let mut all = HashMap::new();
    for (name, default, is_whole) in NUMBERS {
        let spelt = given.remove(name).or_else(|| env_var(name));
        let number = spelt.map_or(Ok(default), |it| read_number(name, &it, is_whole))?;
        all.insert(name.into(), number.into());
    }
    all.extend(given.into_iter().map(|(name, value)| (name, value.into())));
    SETTINGS.get_or_init(|| all);
    open_doors(setting("doors").unwrap_or_default())?;
    QUIET.store(is_set("--quiet"), Relaxed);
    MAY_ASK.store(is_set("interactive"), Relaxed);
    TIME_LIMIT.set(seconds("AGENT_TIMEOUT"));
    reset_spinner(true);
    Ok(command)
}

/// Returns each flag with its value, and under "words" the other arguments.
fn read_arguments() -> Fallible<HashMap<String, String>> {
    let masked = |argument: OsString| String::from_utf8(hide_keys(argument.into_encoded_bytes()));
    let arguments: Result<Vec<_>, _> = env::args_os().skip(1).map(masked).collect();
    let Ok(arguments) = arguments else { return fail(Kind::Usage, "an argument is not UTF-8.") };
    let mut rest = arguments.into_iter();
    let mut given = HashMap::new();
    let mut add = |name: &str, separator: &str, value: String| {
        let earlier = given.remove(name).filter(|_| !separator.is_empty());
        given.insert(
            name.to_string(),
            earlier.map_or(value.clone(), |it| format!("{it}{separator}{value}")),
        );
    };
    while let Some(word) = rest.next() {
        let (name, value) = word.split_once('=').map_or((&*word, None), |(a, b)| (a, Some(b)));
        let name = long_name(name);
        if word == "--" {
            rest.by_ref().for_each(|word| add("words", " ", word));
        } else if SWITCHES.split(' ').any(|flag| flag == name) && value.is_none() {
            add(name, "", String::new());
        } else if WITH_VALUES.split(' ').any(|flag| flag == name) {
            let Some(value) = value.map(String::from).or_else(|| rest.next()) else {
                return fail(Kind::Usage, format!("{name} needs a value."));
            };
            let separator = match name {
                "--allow" => ",",
                "--eval" | "--system" | "--file" => "\n",
                _ => "", // the last one counts
            };
            add(name, separator, value);
        } else if looks_like_flag(&word) {
            return fail(Kind::Usage, format!("unknown flag {word}. A question can follow --."));
        } else {
            add("words", " ", word);
        }
    }
    Ok(given)
}

fn long_name(flag: &str) -> &str {
    match flag {
        "-h" => "--help",
        "-V" => "--version",
        "-q" => "--quiet",
        "-f" => "--file",
        "-m" => "--model",
        "-s" => "--system",
        _ => flag,
    }
}

fn looks_like_flag(word: &str) -> bool {
    let name = word.strip_prefix('-').unwrap_or_default();
    name.starts_with(|first: char| first == '-' || first.is_alphabetic()) && !name.contains(' ')
}

fn choose_command(given: &HashMap<String, String>) -> Fallible<&'static str> {
    let has = |name: &str| given.contains_key(name);
    let command = match Vec::from_iter(COMMANDS.into_iter().filter(|it| has(it)))[..] {
        [] if !has("words") && io::stdin().is_terminal() => "prompt",
        [] => "question",
        ["--think"] => "--think",
        [only] if !has("words") && !has("--new") => only,
        [first, ..] => {
            return fail(Kind::Usage, format!("{first} goes with no question and no other mode."));
        }
    };
    if command != "--think" && (has("--wakes") || has("--budget")) {
        fail(Kind::Usage, "--wakes and --budget go with --think.")
    } else if has("--once") && ["--new", "--undo", "--forget", "--think"].into_iter().any(has) {
        fail(Kind::Usage, "--once writes nothing, so it cannot go with a flag that does.")
    } else if given.get("--file").is_some_and(|names| names.contains('\n')) {
        fail(Kind::Usage, "-f takes one file. For more, pipe them: cat a b | lisp-agent ...")
    } else {
        Ok(command)
    }
}

fn read_number(name: &str, spelt: &str, is_whole: bool) -> Fallible<f64> {
    match spelt.trim().parse::<f64>() {
        Ok(it) if it > 0.0 && it < 1e9 && (it.fract() == 0.0 || !is_whole) => Ok(it),
        _ => {
            let kind = if is_whole { "whole number" } else { "number" };
            let range = "above 0 and below a billion";
            fail(Kind::Usage, format!("{name} must be a {kind} {range}, not {spelt:?}."))
        }
    }
}

/// The memory, unless this run is to leave no trace.
pub fn kept_memory() -> Option<&'static Path> {
    setting("memory").filter(|_| !is_set("--once")).map(Path::new)
}

pub fn lock_memory() -> Fallible<Option<Lock>> {
    kept_memory().map(lock).transpose()
}

pub fn stored_memory() -> Option<&'static Path> {
    setting("memory").map(Path::new)
}

pub fn recall_stored() -> Fallible<Vec<JsonValue>> {
    recall(stored_memory())
}

pub fn is_eval() -> bool {
    is_set("--eval")
}
