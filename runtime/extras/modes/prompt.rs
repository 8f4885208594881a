//! The prompt: words are a question, and what starts with a parenthesis is Lisp.

use super::editor::Editor;
use crate::runtime::extras::data::{self, PENDING};
use crate::runtime::extras::{json::has_role, memory, server, skills, turns};
use crate::runtime::machine::{self, Value::Nil, string};
use crate::runtime::os::{self, Fallible, Kind, fail};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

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
    let messages = memory::messages(None).unwrap_or_default();
    let typed =
        messages.iter().filter(|it| has_role(it, "user") && data::data_start(it) != Some(0));
    let mut questions = Vec::from_iter(typed.map(data::own_words));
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
        ("/model", name) => {
            server::CHOSEN_MODEL.with_borrow_mut(|it| it.insert(name.into()).clone())
        }
        ("/new" | "/clear", "") => telling_lisp(turns::start_anew()?, "%RENEW-DATA")?,
        ("/undo", "") => telling_lisp(turns::undo()?, "%RENEW-DATA")?,
        ("/forget", "") => telling_lisp(crate::forget(memory::path())?, "%FORGET-ALL")?,
        ("/history", "") => turns::shown_history()?,
        ("/skills", "") => skills::load(None).and_then(|()| skills::listing())?,
        (
            "/new" | "/clear" | "/undo" | "/forget" | "/history" | "/skills" | "/exit" | "/quit",
            _,
        ) => {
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

/// What -f named waits for a question that is answered, but a picture may be why none is.
fn ask(question: &str) -> Fallible {
    turns::ask(question).inspect_err(|failure| {
        PENDING.with_borrow_mut(|pending| {
            if failure.kind == Kind::Fatal && pending.data.iter().any(|it| it.text().is_none()) {
                pending.data.retain(|datum| datum.text().is_some());
                os::complain("the next question will go without the picture or PDF.".into());
            }
        })
    })
}

fn run_lisp(entry: &str) -> Fallible<()> {
    let is_word =
        |word: &str| word.chars().all(|it| it.is_ascii_alphabetic() || "',?.".contains(it));
    let words = Vec::from_iter(entry.trim_matches(['(', ')']).split(' '));
    let may_be_prose = (entry.starts_with('(') && !entry.ends_with(')'))
        || (words.len() > 2 && words.into_iter().all(is_word));
    turns::run_typed(entry).inspect_err(|failure| {
        if failure.kind == Kind::Fatal && may_be_prose {
            let advice = "put a word before the ( or use (agent:run \"…\")";
            os::write_error(&format!("That was run as Lisp. To ask it as a question, {advice}.\n"));
        }
    })
}
