//! The door: a form's only way to files, programs, the network and the environment. All that passes
//! is checked by `permit`. Each file uses only those above it in this list.

mod approval; // asking the user
mod permit; // the one check
mod paths; // whether a form may use a path
mod files;
mod programs;
mod sandbox; // running a form within its limits
mod requests; // the primitives that lead here

pub use approval::MAY_ASK;
pub use permit::{may_read, may_read_any, open_doors, open_list};
pub use sandbox::{Evaluation, TIME_LIMIT, enter, failed, run_in_sandbox};
pub use sandbox::{discard_output, emit, hold_output};

pub const TABLES: &[super::machine::Table] = &[requests::REQUESTS, sandbox::SANDBOX];
