//! Sending one request, once, and understanding what comes back. A question, a summary and a row
//! of `ask-each` all go this way.

mod limits; // what this server has shown that it cannot take
mod error; // why a request failed
mod spending; // tokens, dollars and steps
mod reply; // making a reply fit to be stored
mod play; // a person as the model

use super::json::{self, field, number_at};
use super::settings::settings;
use crate::runtime::os::{self, Fallible};
pub use error::{Cause, ServerError, users_fields};
pub use limits::{Fallback, LIMITS, Limits};
pub use limits::{choose_model, context, model, side_options, with_users_options};
pub use reply::{Reply, finish_reason, message_of, words_in};
pub use spending::{SUMMARIES_LEFT, check_room_for_rows, count_rows, renew_allowance, take_step};
pub use spending::{check_budget, report};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tinyjson::JsonValue;

pub type Post = fn(&JsonValue) -> Fallible<JsonValue>;

/// The function that `call_model` passed to `fit_and_retry`. Summaries and rows use it too.
pub static POST: Mutex<Post> = Mutex::new(crate::post);

/// Fails now, before anything is read or spent, on settings that a question could not use.
pub fn check_endpoint() -> Fallible<()> {
    if settings().uses_server() {
        os::host_of(&crate::endpoint()).map_err(|failure| failure.during("AGENT_ENDPOINT"))?;
        os::authorization(&crate::endpoint())?;
    }
    Ok(())
}

/// Puts a request together, with a limit on the reply if the account needs one.
pub fn body(mut options: JsonValue, messages: Vec<JsonValue>) -> Arc<JsonValue> {
    if let Some(affordable) = LIMITS.with_borrow(|limits| limits.max_tokens) {
        let is_newer = field(&options, &["max_completion_tokens"]).is_some();
        let name = if is_newer { "max_completion_tokens" } else { "max_tokens" };
        let chosen = number_at(&options, &[name]).unwrap_or(affordable);
        json::set(&mut options, name, chosen.min(affordable));
    }
    json::set(&mut options, "messages", messages);
    Arc::new(options)
}

/// Fails only if the whole turn must end, as on Ctrl-C. A server's error is in the `Reply`.
pub fn send(request: &Arc<JsonValue>) -> Fallible<Reply> {
    check_budget()?;
    if settings().is_dry_run {
        os::conclude(os::write_out(&(os::json_text(request, false) + "\n"), true));
    }
    let (post, shared) = (*os::locked(&POST), request.clone());
    let posted = match settings().is_play {
        true => Ok(play::play(request)?),
        false => os::wait_for(Duration::from_secs_f64(settings().wait), move || post(&shared)),
    };
    os::check_interrupt()?;
    Ok(reply::checked(posted, request))
}

/// Lowers the limits after an `error` for a request of `tokens`. Returns whether that may help.
pub fn adapt(error: &ServerError, tokens: usize) -> bool {
    let max_tokens = LIMITS.with_borrow(|limits| limits.max_tokens);
    match error.cause {
        Cause::LowCredit(affordable) if max_tokens.is_none_or(|most| affordable < most) => {
            LIMITS.with_borrow_mut(|limits| limits.max_tokens = Some(affordable));
        }
        // A request that is smaller than this has nothing left to leave out.
        Cause::TooLong if tokens > 1200 => {
            let smaller = tokens.min(context()) * 3 / 5;
            LIMITS.with_borrow_mut(|limits| limits.context = Some(smaller));
            os::complain("the request is too long for the model; sending less of the history.");
        }
        _ => return false,
    }
    true
}
