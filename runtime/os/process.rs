//! The life of the process. The work runs on a thread with a deep stack, while the first thread
//! keeps the time, draws the spinner and handles signals. So every wait can be cut short.

use super::console::{restore_terminal, spin};
use super::system::{_exit, SIGINT, SIGNAL, catch_signals, clock, die_of};
use super::{AT_PROMPT, Failure, Fallible, INTERRUPTED, Kind, SEALED, TICK, complain, locked};
use crate::runtime::machine::{STACK_LIMIT, TIME_LEFT, fit_heap};
use std::sync::{Mutex, atomic::Ordering::Relaxed};
use std::thread;

/// Does `work`, and exits with the status that its outcome calls for.
pub fn supervise(work: fn() -> Fallible<()>) -> ! {
    catch_signals();
    super::routes::take_proxies();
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
