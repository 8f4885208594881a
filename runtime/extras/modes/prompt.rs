//! The prompt: words are a question, and what starts with a parenthesis is Lisp.

use super::editor::Editor;
use crate::runtime::extras::data::{self, PENDING, Pending};
use crate::runtime::extras::{json::has_role, memory, server, skills, turns};
use crate::runtime::machine::{self, Value::Nil, string};
use crate::runtime::os::{self, Fallible, Kind, fail};
use std::{path::Path, sync::atomic::Ordering::Relaxed};

const HELP: &str = "Words are a question. What starts with ( is Lisp, as the model has it.
  /new          (agent:new)                start a new conversation
  /undo         (agent:undo)               take back the last question
  /history      (agent:history)            show the conversation
  /forget       (agent:forget)             wipe the memory and the skills
  /model NAME   (setf agent:*model* \"…\")   change the model
  /skills       (skills)                   list what has been defined
                (agent:run \"question\")     ask from Lisp
                * ** ***                   the last values
Alt-Enter starts a new line. Ctrl-C stops what is going on. /exit or Ctrl-D leaves.";
const LONE_COMMANDS: &str = "/new /clear /undo /forget /history /skills /exit /quit";
const WAYS_OUT: [&str; 6] = ["exit", "quit", "/exit", "/quit", "(exit)", "(quit)"];

pub fn run() -> Fallible<()> {
    os::write_error("Ask a question, or type Lisp in parentheses. There is /help, and /exit.\n");
    os::AT_PROMPT.store(true, Relaxed);
    let mut editor = Editor::new(earlier_questions());
    loop {
        os::HAS_EMITTED.store(false, Relaxed);
        os::INTERRUPTED.store(false, Relaxed);
        let outcome = match read_entry(&mut editor) {
            Ok(Some(entry)) if !WAYS_OUT.contains(&&*entry.to_lowercase()) => obey(&entry),
            Ok(_) => return Ok(()),
            Err(_cancelled) => continue,
        };
        match outcome {
            Err(failure) if failure.kind == Kind::Closed => return Ok(()),
            Err(failure) if failure.kind == Kind::Interrupted => os::write_error("\nStopped.\n"),
            Err(failure) if !failure.words.is_empty() => os::complain(failure.words),
            _ => {}
        }
        server::report();
    }
}

/// What was typed in earlier runs, which excludes piped data and the wakings of --think.
fn earlier_questions() -> Vec<String> {
    let messages = memory::transcript().unwrap_or_default();
    let is_typed = |it: &&_| has_role(it, "user") && data::data_start(it) != Some(0);
    let mut questions = Vec::from_iter(messages.iter().filter(is_typed).map(data::own_words));
    questions.retain(|words| words.len() < 2000 && !words.contains("] You wake."));
    questions.dedup();
    questions
}

/// Returns a question, or Lisp with as many lines as it takes, or `None` at the end.
fn read_entry(editor: &mut Editor) -> Fallible<Option<String>> {
    let mut entry = String::new();
    while let Some(line) = editor.read_line(if entry.is_empty() { "> " } else { "  " })? {
        entry += &(line + "\n");
        if !is_lisp(entry.trim()) || skills::sealed("%UNFINISHED-P", &[string(&entry)])? == Nil {
            return Ok(Some(entry.trim().into()));
        }
    }
    Ok(None)
}

fn is_lisp(entry: &str) -> bool {
    entry.starts_with('(') || ["*", "**", "***"].contains(&entry)
}

fn obey(entry: &str) -> Fallible<()> {
    let (word, rest) = entry.split_once(char::is_whitespace).unwrap_or((entry, ""));
    // A question may well start with a path, such as /etc/hosts or /tmp.
    let is_name = |name: &str| name.chars().all(|it| it.is_alphanumeric() || "-_?".contains(it));
    let is_command = word.strip_prefix('/').is_some_and(is_name);
    let reply = match (word.to_lowercase().as_str(), rest.trim()) {
        ("", _) => return Ok(()),
        ("help", "") | ("/help" | "/?", _) => HELP.into(),
        ("/model", "") => server::model(),
        ("/model", name) => server::choose_model(name),
        ("/new" | "/clear", "") => telling_lisp(turns::start_anew()?, "%RENEW-DATA")?,
        ("/undo", "") => telling_lisp(turns::undo()?, "%RENEW-DATA")?,
        ("/forget", "") => telling_lisp(crate::forget(memory::path())?, "%FORGET-ALL")?,
        ("/history", "") => turns::shown_history()?,
        ("/skills", "") => skills::load(None).and_then(|()| skills::listing())?,
        (name, _) if LONE_COMMANDS.split(' ').any(|command| command == name) => {
            return fail(Kind::Usage, format!("{word} takes nothing after it."));
        }
        _ if is_command && (rest.is_empty() || word == "/" || !Path::new(word).exists()) => {
            return fail(Kind::Usage, format!("there is no command {word}. /help lists them."));
        }
        _ if is_lisp(entry) => return run_lisp(entry),
        _ => ask(entry)?,
    };
    os::show(&reply)
}

/// After a command has changed the memory, Lisp must forget what it knew of it.
fn telling_lisp(reply: String, function: &str) -> Fallible {
    if machine::has_started() {
        skills::sealed(function, &[])?;
    }
    Ok(reply)
}

/// After a failure, the files of -f go with the next question. A picture may be what was refused,
/// and would then block every question, so it is dropped.
fn ask(question: &str) -> Fallible {
    let has_media = |pending: &Pending| pending.data.iter().any(|datum| datum.text().is_none());
    turns::ask(question).inspect_err(|failure| {
        if failure.kind == Kind::Fatal && PENDING.with_borrow(has_media) {
            PENDING.with_borrow_mut(|pending| pending.data.retain(|datum| datum.text().is_some()));
            os::complain("the next question will go without the picture or PDF.");
        }
    })
}

fn run_lisp(entry: &str) -> Fallible<()> {
    let inside = entry.trim_matches(['(', ')']);
    let is_plain = inside.chars().all(|it| it.is_ascii_alphabetic() || " ',?.".contains(it));
    let goes_on = entry.starts_with('(') && !entry.ends_with(')');
    let may_be_prose = goes_on || (is_plain && inside.split(' ').count() > 2);
    turns::run_typed(entry).inspect_err(|failure| {
        if failure.kind == Kind::Fatal && may_be_prose {
            let advice = "put a word before the ( or use (agent:run \"…\")";
            os::write_error(&format!("That was run as Lisp. To ask it as a question, {advice}.\n"));
        }
    })
}
