//! How Lisp reaches the agent. `lisp/tool/calls.lisp` has the functions that the model sees. A form
//! can also call these primitives directly, so every check is made here.

use super::settings::{Command, settings};
use super::turns::{self, Caller, caller};
use super::{data, memory, requests, server, skills};
use crate::runtime::machine::Value::{self, Cons, Int, Nil, Str};
use crate::runtime::machine::{self, Outcome, intern, list, pair, primitives, string, text, truth};
use crate::runtime::os::{self, Fallible, Kind, fail};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Has `say` found that nobody reads stdout any more?
pub static IS_UNHEARD: AtomicBool = AtomicBool::new(false);

primitives! { AGENT:
    "%CALLER" [] => intern(format!(":{:?}", caller()).to_uppercase());
    "%KEEPING" [] => skills::keeping();
    "%MODEL" [] => string(server::model()),
             [name @ Str(_)] => serve(|| match caller() {
                 Caller::Model => fail(Kind::Refused, "Only the user can change the model."),
                 _ => Ok(string(server::choose_model(&text(name)))),
             });
    "%TEXTS" [] => or_error(os::with_clock(os::FOR_EVER, latest_texts));
    "%GIVEN-DATA-P" [] => truth(data::is_piped() || !settings().files.is_empty());
    "%STORED-TEXT" [name] => or_error(skills::stored_value(&text(name)).map(|(contents, file)| {
        Cons(pair(string(contents), string(file.to_string_lossy())))
    }));
    "%COMPLAIN" [words] => {
        os::complain(os::hide_tokens(text(words)));
        Nil
    };
    "%SKILL-DESCRIPTIONS" [] => serve(|| skills::listing().map(string));
    "%INSTRUCTIONS" [name] => serve(|| skills::instructions(&text(name)).map(string));
    "%TRANSCRIPT" [Int(first @ 0..), Int(last @ 0..), branch] => serve(|| {
        memory::excerpt(transcript(branch)?, *first as usize, *last as usize).map(string)
    });
    "%SEARCH-TRANSCRIPT" [wanted, branch] => {
        serve(|| Ok(string(memory::search(&transcript(branch)?, &text(wanted)))))
    };
    "%SUB-AGENT" [task, is_fork] => serve(|| {
        let (answer, branch) = turns::sub_agent(&text(task), *is_fork != Nil)?;
        let failure = answer.as_ref().err().map(|failure| &failure.words);
        Ok(list(&[answer.as_ref().ok(), failure, branch.as_ref()].map(|it| it.map_or(Nil, string))))
    });
    "%ASK-EACH" [prompts] => serve(|| ask_each(&machine::elements(prompts).unwrap_or_default()));
    "%SAY" [line] => serve(|| say(&os::hide_tokens(text(line))).map(|()| Nil));

    // For the user to type
    "%RUN" [question] => typed(|| turns::ask(&text(question)));
    "%NEW" [] => typed(turns::start_anew);
    "%UNDO" [] => typed(turns::undo);
    "%HISTORY" [] => typed(turns::shown_history);
    "%FORGET" [] => typed(|| crate::forget(memory::path()));
}

fn transcript(branch: &Value) -> Fallible<Vec<tinyjson::JsonValue>> {
    if *branch == Nil { memory::transcript() } else { memory::branch(&text(branch)) }
}

/// A failure becomes a Lisp error, which the form can handle.
fn or_error(result: Fallible<Value>) -> Outcome {
    result.or_else(|failure| machine::call(intern("ERROR"), &[string("~a"), string(failure.words)]))
}

/// While the agent works for a form, that form's clock stands still.
fn serve(work: impl FnOnce() -> Fallible<Value>) -> Outcome {
    or_error(match os::is_sealed() {
        true => fail(Kind::Refused, "Saved skills can only compute while they load."),
        false => os::with_clock(os::FOR_EVER, work),
    })
}

fn typed(command: impl FnOnce() -> Fallible) -> Outcome {
    let refusal = "That is for the user to type. To ask a sub-agent, use (agent \"task\").";
    serve(|| match caller() {
        Caller::Model => fail(Kind::Refused, refusal),
        _ => command().map(string),
    })
}

fn latest_texts() -> Fallible<Value> {
    let entry = |(name, text): (&str, &str)| Cons(pair(string(name), string(text)));
    Ok(list(&Vec::from_iter(data::texts_in(&data::latest_texts()?).map(entry))))
}

/// Returns the list of answers consed onto a note about any that failed.
fn ask_each(prompts: &[Value]) -> Fallible<Value> {
    let prompts = Vec::from_iter(prompts.iter().map(|prompt| os::hide_tokens(text(prompt))));
    let results = requests::ask_each(&prompts);
    // The user is told of missing rows too, since with -q the job would seem to have worked.
    let results = results.inspect_err(|failure| os::complain(&failure.words))?;
    let reasons = Vec::from_iter(results.iter().filter_map(|result| result.as_ref().err()));
    let count = format!("{} of {} rows failed, and are NIL.", reasons.len(), results.len());
    let note = reasons.first().map(|first| format!("{count} The first reason: {first}"));
    note.iter().for_each(|note| os::complain(format!("ask-each: {note}")));
    let answers = Vec::from_iter(results.iter().map(|result| result.as_ref().map_or(Nil, string)));
    Ok(Cons(pair(list(&answers), note.map_or(Nil, string))))
}

fn say(words: &str) -> Fallible<()> {
    if settings().command == Command::Question {
        let words = "SAY is for --think. Here, put what you have to say in your answer.";
        return fail(Kind::Fatal, words);
    }
    let line = os::visible(&words.replace(['\n', '\r', '\u{2028}', '\u{2029}'], " "));
    os::write_out(&(line + "\n"), true).or_else(|_| {
        IS_UNHEARD.store(true, Relaxed);
        fail(Kind::Fatal, "Nobody is listening any more.")
    })
}
