//! What happens around a tool call: its definitions are saved, and its result gains notes.

use crate::runtime::door::{self, Evaluation};
use crate::runtime::extras::settings::{Command, settings};
use crate::runtime::extras::{memory, requests, server, skills};
use crate::runtime::os::{self, Fallible, Kind};
use crate::text_at;
use std::sync::atomic::Ordering::Relaxed;
use tinyjson::JsonValue;

/// Who wrote the form that is running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caller {
    Model,
    /// The user, at the prompt.
    Prompt,
    /// The user, after --eval.
    Eval,
}

pub fn caller() -> Caller {
    match settings().command {
        Command::Prompt if memory::depth() == 0 => Caller::Prompt,
        Command::Eval if memory::depth() == 0 => Caller::Eval,
        _ => Caller::Model,
    }
}

/// Runs `form`, and saves what it defined, the model's "skills", for the next run.
pub fn keep_skills(form: &str, eval: fn(&str) -> Fallible<Evaluation>) -> Fallible<Evaluation> {
    let doors_before = door::open_list();
    let has_failed = |result: &Fallible<Evaluation>| result.as_ref().map_or(true, |it| it.failed);
    let mut result = requests::keeping_answers(|| eval(form), has_failed)?;
    let mut notes = vec![];
    if result.skills_changed
        && let Err(failure) = skills::save()
    {
        if caller() == Caller::Eval {
            return os::fail(Kind::Fatal, ""); // `save` has said why
        }
        notes.push(format!("This will not be there in the next run: {}", failure.words));
    }
    if caller() == Caller::Model {
        let opened = door::open_list().into_iter().filter(|it| !doors_before.contains(it));
        notes.extend(opened.map(|it| format!("The user has opened the door {it} for this run.")));
        notes.extend(result.emitted.map(|size| match result.failed {
            true => {
                format!("The call failed, so none of the {size} bytes that it emitted went out.")
            }
            false => format!("Emitted {size} bytes to stdout."),
        }));
    }
    if caller() != Caller::Eval {
        result.text = os::hide_tokens(result.text); // the output of --eval is the user's own data
    }
    result.text.extend(notes.iter().map(|note| format!("\n[{note}]")));
    Ok(result)
}

/// Runs what the user typed as a tool call would be run, and shows the result.
pub fn run_typed(forms: &str) -> Fallible<()> {
    server::renew_allowance();
    skills::load(None)?;
    // What is emitted waits until the changes are saved, since --eval fails if they cannot be.
    let (result, emitted) = door::hold_output(|| keep_skills(forms, crate::lisp_eval));
    let result = result?;
    emitted.into_iter().for_each(door::emit);
    if result.failed && (result.emitted.is_some() || result.text.is_empty()) {
        os::HAS_EMITTED.store(true, Relaxed); // stdout is meant for data, so the error is not
    }
    os::write_out("", true)?;
    os::show(&result.text)?;
    if result.failed { os::fail(Kind::Fatal, "") } else { Ok(()) }
}

/// Warns a model that keeps repeating a call that fails. If it goes on, `count_step` ends the turn.
pub fn point_out_repeats(call: &JsonValue, result: &mut Evaluation) {
    let (conversation, arguments) = (memory::current(), text_at(call, &["function", "arguments"]));
    let mut conversation = conversation.borrow_mut();
    match result.failed {
        true => conversation.failures.push((arguments.into(), result.text.clone())),
        false => conversation.failures.clear(),
    }
    if let Some((times @ 3.., _)) = conversation.repeated_failure() {
        result.text += &format!(
            "\n[This same call has now failed in this same way {times} times. Do not repeat it: \
            change it, or tell the user what is in the way.]"
        );
    }
}
