//! What `main.rs` stands on. Each module uses only those before it, and `README.md` has a map.

pub mod machine; // values, symbols and primitives
pub mod os; // failures, the clock, the console, our own files and the network
pub mod door; // a form's only way to the system
pub mod extras; // all that the original lacks

/// The primitives of every module. They meet here, so that `machine` need not name the others.
pub const PRIMITIVES: [&[machine::Table]; 3] = [machine::TABLES, door::TABLES, extras::TABLES];
