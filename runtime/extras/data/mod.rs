//! The data that comes with a question: what is piped, or named with -f.

mod input; // reading it, and finding out what it is
mod preview; // what the model is shown of it
mod attachments; // storing it with its question, and finding it again

pub use attachments::{
    PENDING, Pending, attach, has_attached, latest_texts, media_entries, media_part, prune,
};
pub use attachments::{data_start, day_of, own_words};
pub use input::{Datum, is_piped, read, read_named_files};
pub use preview::goes_whole;
