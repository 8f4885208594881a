//! Sending one request, and understanding what comes back. A question, a summary and a row of
//! `ask-each` all go this way.

mod limits; // what this server has shown that it cannot take
mod error; // why a request failed
mod spending; // tokens, dollars and the budget
mod reply; // making a reply fit to be stored
mod play; // a person as the model
mod sending;

pub use error::{Cause, ServerError, users_fields};
pub use limits::CHOSEN_MODEL;
pub use limits::{Fallback, LIMITS, Limits, model, side_options, with_users_options};
pub use reply::{finish_reason, message_of, words_in};
pub use sending::{POST, Post, adapt, body, check_endpoint, send};
pub use spending::{check_budget, report};
