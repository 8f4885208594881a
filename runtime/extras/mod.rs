//! All that the original lacks. `main.rs` calls the functions that are named at the end. The
//! policies are Lisp, in `lisp/agent/`, and what guards the user is here.

mod batch; // requests side by side
mod calls; // what goes on around a tool call
mod commands; // what the command line asks for
mod conversation; // turns, steps and sub-agents
mod convert; // JSON as Lisp data
mod data; // piped data, as bytes
mod flags; // each flag and variable, with its help
mod git; // keeping the memory out of a repository
mod json_mode;
mod play; // a person as the model
mod requests; // the way round `post`
mod services; // Lisp asks Rust
mod settings;
mod skills; // the skills file
mod spending; // tokens, dollars and the budget

use {convert::*, settings::*};

pub const TABLES: &[super::machine::Table] = &[services::SERVICES, calls::CALLS];

pub use calls::{keep_skills, point_out_repeats};
pub use commands::{flags_and_modes, forget_side_files};
pub use conversation::{count_step, prepare_question, save_progress, take_turn};
pub use requests::fit_and_retry;
