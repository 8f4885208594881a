//! After an error: change the request, or wait and send it again, or end the turn.

use super::advice::advice;
use crate::runtime::extras::server::Fallback::{
    self, CallsAsText, NoCaching, NoEarlierPictures, NoExtraFields,
};
use crate::runtime::extras::server::{self, Cause, LIMITS, ServerError};
use crate::runtime::extras::{fitting, json::items_at, settings::settings, text};
use crate::runtime::os::{self, Fallible, Kind};
use std::sync::Arc;
use tinyjson::JsonValue;

const MOST_CHANGES: usize = 10;
const MOST_PAUSES: i32 = 4;
const MOST_SECONDS: f64 = 25.0;

/// Builds the request again, under the limits as they are now.
type Build<'a> = &'a dyn Fn() -> Fallible<Arc<JsonValue>>;

/// What has been tried for one request.
#[derive(Default)]
pub struct Retries {
    changes: usize,
    pauses: i32,
    seconds: f64,
    fallbacks_at_first: Vec<Fallback>,
}

/// A first pause is a fifth of AGENT_PAUSE, and each is twice as long as the one before.
pub fn pause_after(earlier_pauses: i32) -> f64 {
    settings().pause / 5.0 * 2f64.powi(earlier_pauses)
}

impl Retries {
    pub fn new() -> Retries {
        Retries {
            fallbacks_at_first: LIMITS.with_borrow(|it| it.fallbacks.clone()),
            ..Retries::default()
        }
    }

    /// Prepares another try after the `error` that `sent` has met, or fails if there is to be none.
    pub fn prepare(&mut self, error: &ServerError, sent: &JsonValue, build: Build) -> Fallible<()> {
        self.changes += 1;
        if (self.changes <= MOST_CHANGES && change_request(error, sent, build)?)
            || self.pause(error)?
            // This is how llama.cpp reports a history that its template does not accept.
            || (error.status == 500 && error.may_pass && take(CallsAsText, sent, build)?)
        {
            return Ok(());
        }
        // They did not help, so later questions should not have to make do with them.
        LIMITS.with_borrow_mut(|limits| limits.fallbacks.clone_from(&self.fallbacks_at_first));
        let mut words = error.words.clone();
        words.extend(error.wait.map(|wait| format!(" It asks for a wait of {wait} seconds.")));
        words.extend(advice(error, sent).map(|advice| format!("\n{advice}")));
        let may_pass = error.may_pass || error.cause == Cause::Timeout;
        os::fail(if may_pass { Kind::Passing } else { Kind::Fatal }, words)
    }

    /// Waits and returns true, if that may help and does not take too long.
    fn pause(&mut self, error: &ServerError) -> Fallible<bool> {
        let seconds = pause_after(self.pauses).max(error.wait.unwrap_or(0.0));
        if !error.may_pass || self.pauses == MOST_PAUSES || self.seconds + seconds > MOST_SECONDS {
            return Ok(false);
        }
        self.pauses += 1;
        self.seconds += seconds;
        os::complain(format!("{} Retrying in {seconds:.1} seconds.", error.words));
        os::sleep(seconds).map(|()| true)
    }
}

/// Makes the change that `error` calls for, and returns whether there is one.
fn change_request(error: &ServerError, sent: &JsonValue, build: Build) -> Fallible<bool> {
    let tools = text::tokens(&os::json_text(&items_at(sent, &["tools"]).to_vec().into(), false));
    let tokens: usize = items_at(sent, &["messages"]).iter().map(fitting::tokens).sum();
    if server::adapt(error, tools + tokens) {
        return Ok(true);
    }
    let fallbacks: &[Fallback] = match (error.cause, error.status) {
        (Cause::Media | Cause::PictureTooLarge, _) | (_, 413) => &[NoEarlierPictures],
        (_, status) if ![400, 404, 409, 415, 422].contains(&status) => &[],
        (Cause::Caching, _) => &[NoCaching, NoExtraFields, CallsAsText, NoEarlierPictures],
        (Cause::UnknownField, _) => &[NoExtraFields, CallsAsText, NoEarlierPictures],
        _ => &[CallsAsText, NoEarlierPictures],
    };
    for fallback in fallbacks {
        if take(*fallback, sent, build)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes a fallback and returns true, provided that it changes the request.
fn take(fallback: Fallback, sent: &JsonValue, build: Build) -> Fallible<bool> {
    if fallback.is_taken() {
        return Ok(false);
    }
    let before = LIMITS.with_borrow(|limits| limits.fallbacks.clone());
    // If leaving out fields has not helped, it may do harm: some servers need their own back.
    let kept = before.iter().filter(|it| (fallback, **it) != (CallsAsText, NoExtraFields));
    LIMITS.with_borrow_mut(|limits| limits.fallbacks = kept.copied().chain([fallback]).collect());
    let is_changed = *build()? != *sent;
    if !is_changed {
        LIMITS.with_borrow_mut(|limits| limits.fallbacks = before);
    } else if fallback == NoEarlierPictures {
        os::complain("the server refused the request; leaving out earlier pictures.".into());
    }
    Ok(is_changed)
}
