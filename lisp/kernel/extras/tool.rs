//! Running the model's code: its source goes into the model's image, and text comes out.

use super::{DEPTH, STEPS_LEFT, load_skills, number};
use crate::kernel::machine::{Value, Value::*, intern};
use crate::kernel::os::{AT_PROMPT, Fallible, Kind, fail, show};
use crate::lisp_eval;
use std::sync::atomic::Ordering::Relaxed;

/// Runs what the user typed as a tool call would be run, and shows the result.
pub fn run_typed(forms: &str) -> Fallible<()> {
    STEPS_LEFT.set(number("AGENT_STEPS"));
    load_skills(None)?;
    let result = lisp_eval(forms)?;
    show(&result.text)?;
    if result.failed { fail(Kind::Fatal, "") } else { Ok(()) }
}

/// Where the user typed the form, or NIL if it is the model's.
pub fn place() -> Value {
    match DEPTH.get() {
        0 if AT_PROMPT.load(Relaxed) => intern(":PROMPT"),
        0 => intern(":EVAL"),
        _ => Nil,
    }
}
