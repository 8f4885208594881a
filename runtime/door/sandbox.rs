//! Running the model's code: its source goes into the model's image, and text comes out.

use super::end_form;
use crate::runtime::machine::{
    Image, Value, Value::*, charge, elements, is_trusted, primitives, refund, string, text,
};
use crate::runtime::os::{
    FOR_EVER, Fallible, HAS_EMITTED, Kind, SEALED, TICK, call_within, check_interrupt, conclude,
    enter, hide_tokens, wait_until, with_clock, write_out,
};
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::{thread, time::Duration};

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
        let arguments = || vec![string(text), Int(allowed.as_millis() as i64)];
        // Lisp stops the form at `allowed`. The rest is for printing and for the skills.
        let overall = 2 * allowed + Duration::from_secs(5);
        with_clock(overall, || enter(Image::Model, function, arguments, evaluation))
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

fn evaluation(result: Value) -> Evaluation {
    match elements(&result).as_deref() {
        Some([printed, failed, changed]) => Evaluation {
            text: hide_tokens(text(printed)),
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
    (result, take_output(Vec::pop))
}

/// Takes back what is being held.
pub fn discard_output() -> Option<String> {
    take_output(|held| held.last_mut().map(Option::take))
}

fn take_output(take: fn(&mut Vec<Option<String>>) -> Option<Option<String>>) -> Option<String> {
    HELD.with_borrow_mut(take).flatten().inspect(|output| refund(output.len()))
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
            print(&output);
        }
    })
}

fn print(output: &str) {
    let written = with_clock(FOR_EVER, || write_out(output, false)); // a reader may be slow
    written.unwrap_or_else(|failure| conclude(Err(failure)))
}

/// Saved skills can only compute while they load.
pub fn is_sealed() -> bool {
    SEALED.load(Relaxed) && !is_trusted()
}

primitives! { SANDBOX:
    "%CALL-WITHIN" [Int(limit), function] => call_within(*limit, function);
    "%SLEEP" [Int(milliseconds @ 0..)] if !is_sealed() => {
        sleep(*milliseconds as u64).or_else(|failure| failure.throw())
    };
    // Data is held back. What a form prints at the prompt is shown at once.
    "%EMIT" [output, is_data] if !is_sealed() => {
        if *is_data == Nil { print(&text(output)) } else { emit(text(output)) }
        Nil
    };
}

fn sleep(milliseconds: u64) -> Fallible<Value> {
    let time = Duration::from_millis(milliseconds);
    write_out("", true)?;
    _ = wait_until(time, || -> Option<()> {
        thread::sleep(TICK.min(time));
        None
    });
    // A form needs no telling: Ctrl-C takes away its time.
    if is_trusted() { check_interrupt().map(|()| Nil) } else { Ok(Nil) }
}
