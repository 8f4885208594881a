//! Everything that the original agent lacks, with a folder for each job. Each module uses only
//! those above it in this list. `main.rs` calls the functions that are exported at the end.
//!
//! Three words are used throughout. A *turn* is one question and all that leads to its answer. A
//! *step* is one message together with the results of its tool calls. A *branch* is the
//! conversation of a sub-agent.

mod text; // measuring and shortening text
mod json; // looking into messages, and changing them
mod settings; // the command line and the environment
mod memory; // the lock, the conversation in progress, and the transcript
mod data; // what is piped, or named with -f
mod skills; // saved definitions, and Markdown skills
mod server; // sending one request, and understanding the reply
mod fitting; // from the messages in the memory to the messages that are sent
mod requests; // trying again, and `ask-each`
mod turns; // what happens around a question, a tool call and a sub-agent
mod primitives; // how Lisp reaches all of the above
mod modes; // the prompt, --think and the other commands

pub const TABLES: &[super::machine::Table] = &[primitives::AGENT];

pub use modes::flags_and_modes;
pub use requests::fit_and_retry;
pub use turns::{count_step, keep_skills, point_out_repeats, save_progress};
pub use turns::{forget_side_files, prepare_question, take_turn};
