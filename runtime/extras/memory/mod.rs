//! The memory, as the extras see it. `main.rs` reads and writes the file itself.

mod conversation; // what is known about the turn in progress
mod git; // keeping the memory out of a repository
mod transcript; // all conversations, past and present, as one numbered list

use super::settings::settings;
use crate::runtime::os::{self, Fallible, Lock};
pub use conversation::{
    Conversation, InProgress, Summary, begin, current, depth, nesting, outermost,
};
pub use git::refuse_if_tracked;
pub use transcript::{branch_files, messages, own_messages, past, path, side_file};
pub use transcript::{read_transcript, search_transcript};

/// Keeps other runs out. Whatever writes to the memory, or beside it, takes this lock first.
pub fn lock() -> Fallible<Option<Lock>> {
    settings().writable_memory().inspect(|_| git::exclude_memory()).map(os::lock).transpose()
}
