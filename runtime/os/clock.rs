//! Time passing. The work runs on a thread with a deep stack, while the first thread keeps the
//! clock, draws the spinner and heeds signals. So every wait can be cut short.

use super::{
    _exit, Failure, Fallible, Kind, SIGINT, SIGNAL, catch_signals, clock, complain, die_of, fail,
    local_time, restore_terminal, spin, take_proxies,
};
use crate::runtime::machine::{
    Outcome, STACK_LIMIT, THROW, TIME_LEFT, Value, Value::*, call, fit_heap, is_trusted,
    take_thrown_value,
};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, mpsc};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

pub const TICK: Duration = Duration::from_millis(10);
pub const FOR_EVER: Duration = Duration::from_secs(1 << 40);

/// At the prompt, Ctrl-C sets this, and does not end the process.
pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);
pub static AT_PROMPT: AtomicBool = AtomicBool::new(false);
/// True while saved skills load. They may only compute, and only processor time counts.
pub static SEALED: AtomicBool = AtomicBool::new(false);

/// Does `work`, and exits with the status that its outcome calls for.
pub fn supervise(work: fn() -> Fallible<()>) -> ! {
    catch_signals();
    take_proxies();
    let worker = thread::Builder::new().stack_size(STACK_LIMIT + (48 << 20));
    let started = worker.spawn(move || {
        fit_heap();
        conclude(work())
    });
    if let Err(error) = started {
        conclude(Err(Failure::from(error).during("cannot start")));
    }
    loop {
        let before = clock();
        thread::sleep(TICK);
        let passed = if SEALED.load(Relaxed) { (clock() - before) / 1000 } else { 10 };
        TIME_LEFT.fetch_sub(passed, Relaxed);
        match SIGNAL.swap(0, Relaxed) {
            0 => spin(),
            SIGINT if AT_PROMPT.load(Relaxed) => INTERRUPTED.store(true, Relaxed),
            signal => {
                tidy_up();
                die_of(signal)
            }
        }
        if INTERRUPTED.load(Relaxed) {
            TIME_LEFT.store(-1, Relaxed); // which stops a form
        }
    }
}

pub fn conclude(outcome: Fallible<()>) -> ! {
    tidy_up();
    let Err(Failure { kind, words, .. }) = outcome else { _exit(0) };
    match kind {
        Kind::Closed => _exit(0), // as when HEAD has seen enough
        Kind::Usage => complain(format!("{words}\nTry lisp-agent --help.")),
        _ if words.is_empty() => {} // it has been shown
        _ => complain(words),
    }
    _exit(if kind == Kind::Usage { 2 } else { 1 })
}

static CHORES: Mutex<Vec<fn()>> = Mutex::new(vec![]);

/// Has `chore` done however the process ends, short of SIGKILL. It may run on either thread.
pub fn at_exit(chore: fn()) {
    let mut chores = locked(&CHORES);
    if !chores.iter().any(|other| std::ptr::fn_addr_eq(*other, chore)) {
        chores.push(chore);
    }
}

fn tidy_up() {
    locked(&CHORES).iter().for_each(|chore| chore());
    restore_terminal();
}

/// A panic ends the process, so no lock is ever poisoned.
pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// Does `work` on a clock of its own, while that of any form around it stands still.
pub fn with_clock<T>(allowed: Duration, work: impl FnOnce() -> T) -> T {
    let outer = TIME_LEFT.swap(allowed.as_millis() as i64, Relaxed);
    let result = work();
    TIME_LEFT.store(outer, Relaxed);
    result
}

/// Calls `function` with less time than there is. Returns the limit that stopped it, if one did.
pub fn call_within(milliseconds: i64, function: &Value) -> Outcome {
    let held_back = TIME_LEFT.load(Relaxed).saturating_sub(milliseconds.max(0)).max(0);
    TIME_LEFT.fetch_sub(held_back, Relaxed);
    let outcome = call(function.clone(), &[]);
    TIME_LEFT.fetch_add(held_back, Relaxed);
    let is_limit = THROW.with_borrow(|(tag, _)| *tag == True) && !INTERRUPTED.load(Relaxed);
    if outcome.is_err() && is_limit { Ok(take_thrown_value()) } else { outcome.and(Ok(Nil)) }
}

pub fn check_interrupt() -> Fallible<()> {
    if INTERRUPTED.load(Relaxed) { fail(Kind::Interrupted, "interrupted.") } else { Ok(()) }
}

/// Repeats `attempt`, which should block for a `TICK`, until it has a result. The wait also ends
/// when `patience` does, when the form's time does, and on Ctrl-C.
pub fn wait_until<T>(patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Fallible<T> {
    let start = Instant::now();
    loop {
        check_interrupt()?;
        if let Some(result) = attempt() {
            return Ok(result);
        }
        if start.elapsed() >= patience || (!is_trusted() && TIME_LEFT.load(Relaxed) < 0) {
            return fail(Kind::Timeout, "it timed out");
        }
    }
}

/// Waits for work that blocks. It gets a thread of its own, which can be left behind.
pub fn wait_for<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce() -> Fallible<T> + Send + 'static,
) -> Fallible<T> {
    check_interrupt()?;
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(work()).is_ok())?;
    wait_until(patience, || receiver.recv_timeout(TICK).ok())?
}

/// The local time, in a format of `strftime`'s.
pub fn now(format: &std::ffi::CStr) -> String {
    let seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    local_time(seconds as i64, format)
}
