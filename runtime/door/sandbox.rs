//! Running the model's code: source text goes in, and the text of a result comes out.

use super::programs::end_form;
use crate::runtime::machine::{
    HEAP_LEFT, Outcome, THROW, TIME_LEFT, Value, Value::*, call, charge, elements, intern, list,
    primitives, refund, string, take_thrown_value, text,
};
use crate::runtime::os::{FOR_EVER, Fallible, HAS_EMITTED, INTERRUPTED, Kind, check_interrupt};
use crate::runtime::os::{conclude, fail, is_sealed, sleep, with_clock, write_out};
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

thread_local! {
    /// How long one call may take.
    pub static TIME_LIMIT: Cell<Duration> = const { Cell::new(Duration::from_secs(30)) };
    /// What `emit` has written and is held back, for each `hold_output` in progress.
    static HELD: RefCell<Vec<Option<String>>> = const { RefCell::new(vec![]) };
}

#[derive(Default)]
pub struct Evaluation {
    pub text: String,
    pub failed: bool,
    /// Has it defined or changed something that could be kept?
    pub skills_changed: bool,
    /// How many bytes it gave to `emit`, if it called that.
    pub emitted: Option<usize>,
}

/// Any text can be a result.
impl<T: AsRef<str>> From<T> for Evaluation {
    fn from(text: T) -> Evaluation {
        Evaluation { text: text.as_ref().into(), ..Evaluation::default() }
    }
}

pub fn failed(words: &str) -> Evaluation {
    Evaluation { failed: true, ..format!("ERROR: {words}").into() }
}

/// Has the Lisp `function` run `source`, within the limits. See `lisp/tool/toplevel.lisp`.
pub fn run_in_sandbox(function: &str, source: &str) -> Fallible<Evaluation> {
    check_interrupt()?;
    let allowed = TIME_LIMIT.get();
    let attempt = |function, text: &str| {
        let arguments = [string(text), Int(allowed.as_millis() as i64)];
        // Lisp stops the form at `allowed`. The rest is for printing and for the skills.
        let overall = 2 * allowed + Duration::from_secs(5);
        enter(function, &arguments, overall).map(evaluation)
    };
    let (result, output) = hold_output(|| {
        attempt(function, source).or_else(|stop| match stop.kind {
            Kind::Interrupted => Err(stop),
            _ => attempt("%STOPPED", &stop.words).or(Ok(failed(&format!("{}.", stop.words)))),
        })
    });
    end_form();
    let result = Evaluation { emitted: output.as_ref().map(String::len), ..result? };
    // The model will mend a call that failed and make it again, which must not repeat its rows.
    if let Some(output) = output.filter(|_| !result.failed) {
        emit(output);
    }
    write_out("", true).map(|()| result)
}

/// Calls a Lisp function from the agent, and stops it after the time that is `allowed`.
pub fn enter(function: &str, arguments: &[Value], allowed: Duration) -> Fallible<Value> {
    HEAP_LEFT.set(HEAP_LEFT.get().max(4 << 20)); // room to tidy up a full heap
    let outcome =
        with_clock(allowed, || call(intern("%ENTER"), &[intern(function), list(arguments)]));
    outcome.or_else(|_thrown| {
        let words = text(&take_thrown_value());
        check_interrupt().and(fail(Kind::Fatal, words))
    })
}

/// Calls `function` with less time than there is. Returns the limit that stopped it, if one did.
fn call_within(milliseconds: i64, function: &Value) -> Outcome {
    let held_back = TIME_LEFT.load(Relaxed).saturating_sub(milliseconds.max(0)).max(0);
    TIME_LEFT.fetch_sub(held_back, Relaxed);
    let outcome = call(function.clone(), &[]);
    TIME_LEFT.fetch_add(held_back, Relaxed);
    let is_limit = THROW.with_borrow(|(tag, _)| *tag == True) && !INTERRUPTED.load(Relaxed);
    if outcome.is_err() && is_limit { Ok(take_thrown_value()) } else { outcome.and(Ok(Nil)) }
}

fn evaluation(result: Value) -> Evaluation {
    match elements(&result).as_deref() {
        Some([printed, failed, changed]) => Evaluation {
            text: text(printed),
            failed: *failed != Nil,
            skills_changed: *changed != Nil,
            emitted: None,
        },
        _ => failed("The call gave no result."),
    }
}

/// Does `work`, and returns with its result what it emitted, none of which has gone out.
pub fn hold_output<T>(work: impl FnOnce() -> T) -> (T, Option<String>) {
    HELD.with_borrow_mut(|held| held.push(None));
    let result = work();
    let output = discard_output();
    HELD.with_borrow_mut(Vec::pop);
    (result, output)
}

/// Takes back what is being held.
pub fn discard_output() -> Option<String> {
    HELD.with_borrow_mut(|held| held.last_mut()?.take()).inspect(|output| refund(output.len()))
}

/// Adds to what is being held, where it counts towards the heap, or else writes to stdout.
pub fn emit(output: String) {
    HELD.with_borrow_mut(|held| match held.last_mut() {
        Some(so_far) => {
            charge(output.len());
            so_far.get_or_insert_default().push_str(&output);
        }
        None => {
            HAS_EMITTED.store(true, Relaxed);
            print(&output, false);
        }
    })
}

fn print(output: &str, flush: bool) {
    let written = with_clock(FOR_EVER, || write_out(output, flush)); // a reader may be slow
    written.unwrap_or_else(|failure| conclude(Err(failure)))
}

primitives! { SANDBOX:
    "%CALL-WITHIN" [Int(limit), function] => call_within(*limit, function);
    "%SLEEP" [Int(milliseconds @ 0..)] if !is_sealed() => {
        print("", true);
        _ = sleep(*milliseconds as f64 / 1000.0); // Ctrl-C stops the form by taking away its time
        Nil
    };
    // Data is held back. What a form prints at the prompt is shown at once.
    "%EMIT" [output, is_data] if !is_sealed() => {
        if *is_data == Nil { print(&text(output), false) } else { emit(text(output)) }
        Nil
    };
}
