//! The two kinds of skill: Lisp definitions that the model wrote, and instructions in Markdown that
//! the user wrote. Each kind may lie beside the memory, or in the user's own folder.

mod markdown;
mod saved;

use crate::runtime::os::Fallible;
pub use markdown::{instructions, read_markdown};
pub use saved::{keep, keeping, load, save, sealed, stored_value};

/// A label and a line of description for each skill of either kind.
pub fn descriptions() -> Fallible<Vec<(String, String)>> {
    Ok([markdown::descriptions(), saved::descriptions()?].concat())
}

/// The same as text, for `(skills)` and /skills.
pub fn listing() -> Fallible {
    let markdown = markdown::descriptions().into_iter().map(|(label, line)| label + ": " + &line);
    let saved = saved::descriptions()?.into_iter().map(|(_name, line)| line);
    Ok(Vec::from_iter(saved.chain(markdown)).join("\n"))
}
