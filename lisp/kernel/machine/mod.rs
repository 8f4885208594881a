//! The Lisp machine: all that the evaluator in `main.rs` works on. Start at `value.rs`.

mod collections; // lists, sameness, hash tables and sorting
mod library; // the text of the Lisp files
mod limits; // throws, and the limits of time, heap and stack
mod numbers;
mod operate; // how a primitive is defined and run
mod primitives; // the main table of what is done in Rust
mod regex; // the matcher
mod shasht; // reading JSON for forms
mod survey; // seeing that a saved value has changed
mod symbols; // the two images, and lazy loading
mod text; // strings
mod value;

pub use {collections::*, library::*, limits::*, numbers::*, operate::*};
pub use {symbols::*, text::*, value::*};

pub const TABLES: &[Table] = &[
    primitives::COMMON,
    primitives::OTHERS,
    numbers::ARITHMETIC,
    numbers::NUMERIC,
    regex::MATCHING,
    shasht::JSON_READING,
    survey::SURVEYING,
];
