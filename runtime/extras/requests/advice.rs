//! What the user can do about a request that failed for good.

use crate::runtime::extras::json::{self, has_role};
use crate::runtime::extras::server::{Cause, ServerError, users_fields};
use crate::runtime::extras::{data, memory, text::one_line};
use tinyjson::JsonValue;

const SMALLER: &str = "This question's picture or PDF may be too large. Make it smaller, as with: \
    magick in.png -resize 50% out.jpg";
const UNSEEN: &str = "The model may be unable to see this question's picture or PDF. Try another.";

pub fn advice(error: &ServerError, sent: &JsonValue) -> Option<String> {
    let conversation = memory::current();
    let conversation = conversation.borrow();
    let mut questions = conversation.messages.iter().rev().filter(|it| has_role(it, "user"));
    let question = questions.next()?;
    let has_media =
        json::media(question).next().is_some() || !data::media_entries(question).is_empty();
    let fields = users_fields(sent);
    let name_fields = || {
        let verb = if fields.len() > 1 { "are" } else { "is" };
        format!("The request had {}, which {verb} yours and never left out.", fields.join(", "))
    };
    match (error.cause, error.status) {
        (Cause::PictureTooLarge, _) | (_, 413) if has_media => Some(SMALLER.into()),
        (Cause::Media, _) if has_media => Some(UNSEEN.into()),
        (Cause::UsersField, _) => Some(name_fields()),
        (Cause::Account, _) => None,
        (_, status) if ![400, 403, 404, 413, 415, 422, 451].contains(&status) => None,
        _ if has_media => Some(UNSEEN.into()),
        (_, 400 | 404 | 422) if !fields.is_empty() => Some(name_fields()),
        (_, status) if status == 404 || conversation.file.is_none() || conversation.is_branch => {
            None
        }
        _ => {
            // The current question has been stored only if it has had a reply.
            let is_stored = !has_role(conversation.messages.last()?, "user");
            let stored = if is_stored { question } else { questions.next()? };
            let words =
                "If the cause is in the conversation, --new starts afresh, and --undo takes back";
            Some(format!("{words}: {}", one_line(&data::own_words(stored), 100)))
        }
    }
}
