//! --think: an agent that does not wait to be asked, after Laude's Headlong. It wakes, takes an
//! ordinary turn on the ordinary memory, and pauses. What people write is one more observation in
//! that single stream, and the agent speaks only when it chooses to, with `say`.

use super::keys::Input;
use crate::runtime::extras::text::{counted, now};
use crate::runtime::extras::{primitives::IS_UNHEARD, requests::RECEIVED};
use crate::runtime::extras::{server, settings::settings, turns};
use crate::runtime::os::{self, Fallible, Kind};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

pub fn think() -> Fallible<()> {
    server::check_endpoint()?;
    let mut unanswered = vec![];
    let outcome = keep_waking(&mut unanswered);
    if !unanswered.is_empty() {
        os::complain(format!("these lines never reached the model:\n{}", unanswered.join("\n")));
    }
    outcome
}

/// `observed` holds the lines from stdin that are not in the memory yet.
fn keep_waking(observed: &mut Vec<String>) -> Fallible<()> {
    let (mut input, shortest, mut pause) = (Input::default(), settings().pause, 0.1);
    for waking in 1.. {
        let news = observe(&mut input, pause)?;
        observed.extend_from_slice(&news);
        let thought = turns::ask(&waking_message(observed));
        let received = RECEIVED.take();
        if received.has_reply {
            observed.clear();
        }
        match thought {
            Ok(thought) => os::write_error(&format!("[{}] {}\n", now(), os::visible(&thought))),
            Err(failure) if failure.kind == Kind::Passing => os::complain(failure.words),
            Err(failure) => return Err(failure),
        }
        server::report();
        if let Some(reason) = reason_to_stop(waking) {
            os::complain(reason);
            break;
        }
        // The pause doubles while the agent neither hears nor does anything.
        if waking == 1 || (!news.is_empty() && observed.is_empty()) {
            pause = shortest;
        } else if !received.has_calls {
            pause = (2.0 * pause).min(60.0 * shortest);
        }
        os::trace(&format!("[next waking in {pause:?} seconds]"));
    }
    Ok(())
}

fn reason_to_stop(wakings: usize) -> Option<String> {
    if let Err(spent) = server::check_budget() {
        Some(format!("stopping: {}", spent.words))
    } else if wakings as f64 >= settings().wakes {
        Some(format!("stopping after {} (--wakes).", counted(wakings, "waking")))
    } else {
        IS_UNHEARD.load(Relaxed).then(|| "stopping: stdout is closed.".into())
    }
}

/// Waits for `seconds`, or only until there is a line on stdin. Returns the lines that are there.
fn observe(input: &mut Input, seconds: f64) -> Fallible<Vec<String>> {
    let end = Instant::now() + Duration::from_secs_f64(seconds);
    let left = || end.saturating_duration_since(Instant::now());
    let mut lines = vec![];
    while !input.has_ended
        && lines.len() < 200
        && let Some(line) = input.line(if lines.is_empty() { left() } else { 2 * os::TICK })?
    {
        lines.extend(Some(line).filter(|line| !line.trim().is_empty()));
    }
    if lines.is_empty() {
        os::sleep(left().as_secs_f64())?;
    }
    Ok(lines)
}

fn waking_message(observed: &[String]) -> String {
    let care = settings().question().map(|it| format!(" You care about: {it}")).unwrap_or_default();
    let news = match observed {
        [] => "Nothing new has been observed.".into(),
        lines => format!("Observed:\n{}", lines.join("\n")),
    };
    format!(
        "[{}] You wake.{care}\nYour reply is a private thought. To speak, if you choose to, \
        evaluate (say \"text\" :to \"name\").\n{news}",
        now()
    )
}
