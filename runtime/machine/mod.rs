//! The Lisp machine: all that the evaluator in `main.rs` works on. Start at `value.rs`.

mod arrays;
mod calls; // from Rust into Lisp, `apply` and keyword arguments
mod collections; // rows, lists and sameness
mod instances; // slots, and choosing a method
mod library; // the text of the Lisp files
mod limits; // throws, and the limits of time, heap and stack
mod numbers;
mod operate; // how a primitive is defined and run
mod primitives; // the main table of what is done in Rust
mod reading; // the model's text, for the reader in main.rs
mod regex; // the matcher
mod sequences; // searching, mapping and sorting
mod shasht; // reading JSON for forms
mod showing; // values as text, for debugging
mod survey; // seeing that a saved value has changed
mod symbols; // the two images, and lazy loading
mod tables; // hash tables
mod text; // strings
mod value;

pub use {arrays::*, calls::*, collections::*, library::*, limits::*, numbers::*, operate::*};
pub use {reading::*, sequences::*, symbols::*, tables::*, text::*, value::*};

pub const TABLES: &[Table] = &[
    primitives::COMMON,
    primitives::OTHERS,
    calls::CALLING,
    arrays::ARRAYS,
    sequences::SEQUENCES,
    tables::HASHING,
    instances::INSTANCES,
    numbers::ARITHMETIC,
    numbers::NUMERIC,
    reading::READING,
    regex::MATCHING,
    shasht::JSON_READING,
    survey::SURVEYING,
];
