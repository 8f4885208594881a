//! What goes on around a tool call: its definitions are kept, and its result gains notes.

use super::conversation::{STEPS_TAKEN, current, depth};
use super::{requests, skills};
use crate::runtime::door::{self, Evaluation};
use crate::runtime::machine::Value::{self, Nil, True};
use crate::runtime::machine::{intern, object, primitives, string, text};
use crate::runtime::os::{self, Fallible, Kind};
use crate::text_at;
use std::sync::atomic::Ordering::Relaxed;
use tinyjson::JsonValue;

primitives! { CALLS:
    "%CALL-CONTEXT" [] => object(Nil, vec![skills::keeping(), place(), string(requests::model())]);
    "%CHOOSE-MODEL" [name] if depth() == 0 && !os::SEALED.load(Relaxed) => {
        requests::CHOSEN_MODEL.set(Some(text(name)));
        True
    };
}

/// Where the user typed the form, or NIL if it is the model's.
pub fn place() -> Value {
    match super::settings().command {
        super::Command::Prompt if depth() == 0 => intern(":PROMPT"),
        super::Command::Eval if depth() == 0 => intern(":EVAL"),
        _ => Nil,
    }
}

/// Runs `form`, and keeps what it defined, the model's "skills", for the next run.
pub fn keep_skills(form: &str, eval: fn(&str) -> Fallible<Evaluation>) -> Fallible<Evaluation> {
    let doors_before = door::open_list();
    let mut result = eval(form)?;
    let mut notes = vec![];
    if result.skills_changed
        && let Err(failure) = skills::save_skills()
    {
        notes.push(format!("This will not be there in the next run: {}", failure.words));
    }
    if place() == Nil {
        let opened = door::open_list().into_iter().filter(|it| !doors_before.contains(it));
        notes.extend(opened.map(|it| format!("The user has opened the door {it} for this run.")));
        notes.extend(result.emitted.map(|bytes| match result.failed {
            true => {
                format!("The call failed, so none of the {bytes} bytes that it emitted went out.")
            }
            false => format!("Emitted {bytes} bytes to stdout."),
        }));
    }
    result.text.extend(notes.iter().map(|note| format!("\n[{note}]")));
    Ok(result)
}

/// Runs what the user typed as a tool call would be run, and shows the result.
pub fn run_typed(forms: &str) -> Fallible<()> {
    STEPS_TAKEN.set(0.0);
    skills::load_skills(None)?;
    let result = keep_skills(forms, crate::lisp_eval)?;
    if result.failed && result.emitted.is_some() {
        os::HAS_EMITTED.store(true, Relaxed); // stdout is meant for data, so the error is not
    }
    os::show(&result.text)?;
    if result.failed { os::fail(Kind::Fatal, "") } else { Ok(()) }
}

// --- A model that is stuck ---

/// How many times the latest failure has come since a call last worked, and its result.
fn repeats() -> Option<(usize, String)> {
    current(|it| {
        let latest = it.failures.last()?;
        Some((it.failures.iter().filter(|other| *other == latest).count(), latest.1.clone()))
    })?
}

pub fn point_out_repeats(call: &JsonValue, result: &mut Evaluation) {
    let arguments = text_at(call, &["function", "arguments"]);
    current(|it| match result.failed {
        true => it.failures.push((arguments.into(), result.text.clone())),
        false => it.failures.clear(),
    });
    if let Some((times @ 3.., _)) = repeats() {
        result.text += &format!(
            "\n[This same call has now failed in this same way {times} times. Do not repeat it: \
            change it, or tell the user what is in the way.]"
        );
    }
}

pub fn check_progress() -> Fallible<()> {
    let Some((6.., result)) = repeats() else { return Ok(()) };
    let words = "stopped, since the model keeps repeating a call that fails";
    os::fail(Kind::Passing, format!("{words}: {:.200}", result.replace('\n', " ")))
}
