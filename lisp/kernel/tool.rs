//! Running the model's code: its source goes into the model's image, and text comes out.

use crate::*;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Runs what the user typed as a tool call would be run, and shows the result.
pub fn run_typed(forms: &str) -> Fallible<()> {
    STEPS_LEFT.set(number("AGENT_STEPS"));
    load_skills(None)?;
    let result = lisp_eval(forms)?;
    show(&result.text)?;
    if result.failed { fail(Kind::Fatal, "") } else { Ok(()) }
}

pub struct Evaluation {
    pub text: String,
    pub failed: bool,
    pub skills_changed: bool,
}

/// Runs `source` in the model's image, within the limits. See `lisp/tool/toplevel.lisp`.
pub fn run_toplevel(source: &str, allowed: Duration) -> Fallible<Evaluation> {
    check_interrupt()?;
    let finish = |function, text: &str| {
        let limit = Int(allowed.as_millis() as i64);
        let arguments = || vec![string(text), limit, keeping(), place(), string(model())];
        // Lisp stops the form at `allowed`. The rest is for printing and for the skills.
        let overall = 2 * allowed + Duration::from_secs(5);
        with_clock(overall, || enter(Image::Model, function, arguments, evaluation))
    };
    let result = finish("%TOPLEVEL", source).or_else(|stop| match stop.kind {
        Kind::Interrupted => Err(stop),
        _ => finish("%STOPPED", &stop.words).or(Ok(failed(&format!("Stopped: {}.", stop.words)))),
    });
    end_programs();
    write_out("", true).and(result)
}

/// Where the user typed the form, or NIL if it is the model's.
fn place() -> Value {
    match DEPTH.get() {
        0 if AT_PROMPT.load(Relaxed) => intern(":PROMPT"),
        0 => intern(":EVAL"),
        _ => Nil,
    }
}

fn evaluation(result: Value) -> Evaluation {
    match elements(&result).as_deref() {
        Some([printed, failed, changed]) => Evaluation {
            text: text(printed),
            failed: *failed != Nil,
            skills_changed: *changed != Nil,
        },
        _ => failed("The call gave no result."),
    }
}

pub fn failed(words: &str) -> Evaluation {
    Evaluation { text: format!("ERROR: {words}"), failed: true, skills_changed: false }
}
