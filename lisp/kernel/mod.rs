//! The Rust under the library, a file for each job.

mod clock;
mod collections;
mod console;
mod door;
mod failure;
mod files;
mod http;
mod input;
mod json;
mod library;
mod limits;
mod network;
mod policy;
mod primitives;
mod programs;
mod regex;
mod saving;
mod services;
mod settings;
mod shasht;
mod skills;
mod store;
mod symbols;
mod system;
mod text;
mod tool;
mod value;

pub use Value::*;
pub use clock::*;
pub use collections::*;
pub use console::*;
pub use door::*;
pub use failure::*;
pub use files::*;
pub use http::*;
pub use input::*;
pub use json::*;
pub use library::*;
pub use limits::*;
pub use network::*;
pub use policy::*;
pub use primitives::*;
pub use programs::*;
pub use services::*;
pub use settings::*;
pub use skills::*;
pub use store::*;
pub use symbols::*;
pub use system::*;
pub use text::*;
pub use tool::*;
pub use value::*;

/// Other files bring primitives of their own. Each is asked in turn, and declines with `None`.
pub type Rows = fn(name: &str, args: &[Value]) -> Option<Outcome>;
pub const MORE_PRIMITIVES: &[Rows] = &[
    regex::regex_primitive,
    saving::saving_primitive,
    shasht::json_primitive,
    agent_primitive,
    door_primitive,
];
