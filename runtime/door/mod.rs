//! The door. Lisp has no other way to the system, and all that passes is checked by `permit`.

mod approval; // asking the user
mod files;
mod http;
mod paths; // where a name leads
mod permit; // the one check
mod programs;
mod replacing; // a file, whole or not at all
mod requests; // the primitives that lead here
mod sandbox; // running a form within its limits

pub use {approval::*, files::*, http::*, paths::*, permit::*, programs::*};
pub use {replacing::*, requests::*, sandbox::*};

use super::machine::Table;

pub const TABLES: &[Table] = &[requests::REQUESTS, sandbox::SANDBOX];
