//! The Rust under the library, a file for each job. They share one namespace with `main.rs`.

// The Lisp machine
mod collections; // lists, sameness, hash tables and sorting
mod library; // the text of the Lisp files
mod limits; // throws, and the limits of time, heap and stack
mod primitives; // the table of what is done in Rust
mod regex; // the matcher
mod shasht; // reading JSON for forms
mod survey; // seeing that a saved value has changed
mod symbols; // the two images, and lazy loading
mod text; // strings
mod value; // start here

// The door, which is a form's only way to the system
mod door; // the one check
mod files;
mod http;
mod programs;

// Between the agent's Rust and Lisp
mod json; // messages as text and as Lisp data
mod policy; // Rust asks `lisp/agent/`
mod services; // Lisp asks Rust
mod skills; // the skills file
mod tool; // running a call

// Plumbing
mod clock; // time, signals and the exit status
mod console;
mod failure;
mod input;
mod network; // keys and proxies
mod settings;
mod store; // the lock, and saving
mod system; // the C calls

pub use Value::*;
pub use {
    clock::*, console::*, failure::*, input::*, network::*, settings::*, store::*, system::*,
};
pub use {collections::*, library::*, limits::*, primitives::*, symbols::*, text::*, value::*};
pub use {door::*, files::*, http::*, programs::*};
pub use {json::*, policy::*, services::*, skills::*, tool::*};

/// Some files bring primitives of their own. Each is asked in turn, and declines with `None`.
pub type Rows = fn(name: &str, args: &[Value]) -> Option<Outcome>;
pub const MORE_PRIMITIVES: &[Rows] = &[
    regex::regex_primitive,
    shasht::json_primitive,
    survey::survey_primitive,
    agent_primitive,
    door_primitive,
];
