//! Requests side by side, for `ask-each`. `lisp/agent/rows.lisp` decides when to start each.

use super::conversation::{STEPS_TAKEN, depth, steps_left};
use super::requests::{POST, outcome, patiently};
use super::{play, settings, spending};
use crate::runtime::machine::Value::{self, Cons, Int};
use crate::runtime::machine::pair;
use crate::runtime::os::{self, Fallible, Kind};
use std::cell::Cell;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use tinyjson::JsonValue;

const ROWS_IN_A_STEP: f64 = 20.0;

/// A request's ticket, and what came of it.
type Arrival = (i64, Fallible<JsonValue>);

thread_local! {
    static ARRIVALS: (Sender<Arrival>, Receiver<Arrival>) = mpsc::channel();
    static TICKETS: Cell<i64> = const { Cell::new(0) };
}

/// Takes the steps for so many rows, unless that would leave the question none for its answer.
pub fn count_rows(rows: i64) -> Fallible<()> {
    let room = ((steps_left() - depth().min(1) as f64) * ROWS_IN_A_STEP).round().max(0.0);
    if rows as f64 > room {
        let words = format!(
            "There is room for {room} new rows, not {rows}, since {ROWS_IN_A_STEP} count as one of \
            AGENT_STEPS. Nothing was asked. Put several rows in each prompt, or tell the user."
        );
        return os::fail(Kind::Fatal, words);
    }
    STEPS_TAKEN.set((STEPS_TAKEN.get() * ROWS_IN_A_STEP + rows as f64).round() / ROWS_IN_A_STEP);
    Ok(())
}

/// Starts a request, and returns its ticket.
pub fn launch(body: JsonValue) -> Fallible<Value> {
    spending::check_budget()?;
    let ticket = TICKETS.replace(TICKETS.get() + 1);
    let (sender, post) = (ARRIVALS.with(|(sender, _)| sender.clone()), POST.get());
    if settings().is_play {
        _ = sender.send((ticket, Ok(play::play(&body)?)));
    } else {
        let work = move || sender.send((ticket, patiently(post, body.into()))).is_ok();
        thread::Builder::new().spawn(work)?;
    }
    Ok(Int(ticket))
}

/// Waits for any request to end, and returns its ticket consed onto its `outcome`.
pub fn land() -> Fallible<Value> {
    let arrival = || ARRIVALS.with(|(_, receiver)| receiver.recv_timeout(os::TICK).ok());
    let (ticket, posted) = os::wait_until(os::FOR_EVER, arrival)?;
    Ok(Cons(pair(Int(ticket), outcome(posted)?)))
}
