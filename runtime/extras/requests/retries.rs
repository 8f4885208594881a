//! After an error: change the request, or wait and send it again, or end the turn with advice.

use crate::runtime::extras::json::{has_role, items_at};
use crate::runtime::extras::server::Fallback::{CallsAsText, NoCaching, NoExtraFields, NoOldMedia};
use crate::runtime::extras::server::{self, Cause, Fallback, LIMITS, ServerError};
use crate::runtime::extras::{data, data::SHRINK, fitting, memory, settings::settings, text};
use crate::runtime::os::{self, Fallible, Kind};
use std::sync::Arc;
use tinyjson::JsonValue;

const MOST_CHANGES: usize = 10;
const MOST_PAUSES: i32 = 4;
const MOST_SECONDS: f64 = 25.0;

/// Builds the request again, under the limits as they are now.
type Build<'a> = &'a dyn Fn() -> Fallible<Arc<JsonValue>>;

/// What has been tried for one request.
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
        let fallbacks_at_first = LIMITS.with_borrow(|limits| limits.fallbacks.clone());
        Retries { changes: 0, pauses: 0, seconds: 0.0, fallbacks_at_first }
    }

    /// Prepares another try after the `error` that `sent` has met, or fails if there is to be none.
    pub fn prepare(&mut self, error: &ServerError, sent: &JsonValue, build: Build) -> Fallible<()> {
        self.changes += 1;
        if (self.changes <= MOST_CHANGES && change_request(error, sent, build)?)
            || self.pause(error)?
            // This is how local servers report a history that their model cannot take.
            || (error.status == 500 && take_one(&[CallsAsText, NoOldMedia], sent, build)?)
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
    let fallbacks: &[Fallback] = match (error.cause, error.status) {
        (Cause::Media | Cause::PictureTooLarge, _) | (_, 413) => &[NoOldMedia],
        (_, status) if ![400, 404, 409, 415, 422].contains(&status) => &[],
        (Cause::Caching, _) => &[NoCaching, NoExtraFields, CallsAsText, NoOldMedia],
        (Cause::UnknownField, _) => &[NoExtraFields, CallsAsText, NoOldMedia],
        _ => &[CallsAsText, NoOldMedia],
    };
    // 413 is about bytes. Pictures have the most, and leaving them out costs no summaries.
    Ok((error.status == 413 && take_one(fallbacks, sent, build)?)
        || server::adapt(error, tools + tokens)
        || take_one(fallbacks, sent, build)?)
}

/// Takes the first of the `fallbacks` that changes the request, and returns whether one does.
fn take_one(fallbacks: &[Fallback], sent: &JsonValue, build: Build) -> Fallible<bool> {
    let before = LIMITS.with_borrow(|limits| limits.fallbacks.clone());
    for &new in fallbacks.iter().filter(|fallback| !before.contains(fallback)) {
        // If leaving out fields has not helped, it may do harm: some servers need their own back.
        let kept = before.iter().copied().filter(|old| (new, *old) != (CallsAsText, NoExtraFields));
        LIMITS.with_borrow_mut(|limits| limits.fallbacks = kept.chain([new]).collect());
        if *build()? != *sent {
            if new == NoOldMedia {
                os::complain("the server refused the request; leaving out earlier pictures.");
            }
            return Ok(true);
        }
    }
    LIMITS.with_borrow_mut(|limits| limits.fallbacks = before);
    Ok(false)
}

const LARGE: &str = "This question's picture or PDF may be too large.";
const UNSEEN: &str = "The model may be unable to see this question's picture or PDF. Try another.";
const UNDO: &str =
    "If the cause is in the conversation, --new starts afresh, and --undo takes back";

/// What the user can do about a request that has failed for good.
fn advice(error: &ServerError, sent: &JsonValue) -> Option<String> {
    let conversation = memory::current();
    let memory::Conversation { messages, file, is_branch, .. } = &*conversation.borrow();
    let question = messages.iter().rfind(|it| has_role(it, "user"))?;
    // The last message is stored only if it is a result, and not a question that got no reply.
    let stored = messages[..messages.len() - 1].iter().rfind(|it| has_role(it, "user"));
    let has_media = data::has_media(question);
    let fields = Vec::from_iter(server::users_fields(sent));
    let (names, verb) = (fields.join(", "), if fields.len() > 1 { "are" } else { "is" });
    let name_fields = format!("The request had {names}, which {verb} yours and never left out.");
    match (error.cause, error.status) {
        (Cause::PictureTooLarge | Cause::TooLong, _) if has_media => {
            Some(format!("{LARGE} {SHRINK}"))
        }
        (Cause::Media, _) if has_media => Some(UNSEEN.into()),
        (Cause::UsersField, _) => Some(name_fields),
        (Cause::Account, _) => None,
        (_, status) if ![400, 403, 404, 413, 415, 422, 451].contains(&status) => None,
        _ if has_media => Some(UNSEEN.into()),
        (_, 400 | 404 | 422) if !fields.is_empty() => Some(name_fields),
        (_, status) if status == 404 || file.is_none() || *is_branch => None,
        _ => Some(format!("{UNDO}: {}", text::one_line(&data::own_words(stored?), 100))),
    }
}
