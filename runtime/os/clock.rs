//! Time limits, and waiting in a way that Ctrl-C can end.

use super::{Fallible, Kind, fail, local_time};
use crate::runtime::machine::TIME_LEFT;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{cell::Cell, sync::mpsc, thread};

pub const TICK: Duration = Duration::from_millis(10);
pub const FOR_EVER: Duration = Duration::from_secs(1 << 40);

/// At the prompt, Ctrl-C sets this, and does not end the process.
pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);
pub static AT_PROMPT: AtomicBool = AtomicBool::new(false);
/// True while saved skills load. They may only compute, and only processor time counts.
pub static SEALED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Is a form's clock running? The agent's own work has none.
    static IS_TIMED: Cell<bool> = const { Cell::new(false) };
}

/// Does `work` on a clock of its own, while that of any form around it stands still.
pub fn with_clock<T>(allowed: Duration, work: impl FnOnce() -> T) -> T {
    let outer = TIME_LEFT.swap(allowed.as_millis() as i64, Relaxed);
    let was_timed = IS_TIMED.replace(allowed < FOR_EVER);
    let result = work();
    IS_TIMED.set(was_timed);
    TIME_LEFT.store(outer, Relaxed);
    result
}

pub fn is_sealed() -> bool {
    SEALED.load(Relaxed)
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
        if start.elapsed() >= patience || (IS_TIMED.get() && TIME_LEFT.load(Relaxed) < 0) {
            return fail(Kind::Timeout, "it timed out");
        }
    }
}

pub fn sleep(seconds: f64) -> Fallible<()> {
    let time = Duration::from_secs_f64(seconds);
    _ = wait_until(time, || -> Option<()> {
        thread::sleep(TICK.min(time));
        None
    });
    check_interrupt()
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
