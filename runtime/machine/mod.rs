//! The Lisp machine: all that the evaluator in `main.rs` works on. Start at `value.rs`. Each file
//! uses only those above it in this list, and `main.rs`.

mod limits; // of time, heap and stack
mod storage; // the characters of a string
mod digits; // natural numbers of any size
mod value; // every kind of Lisp object
mod text; // making and searching strings
mod control; // calls and throws from Rust
mod library; // the text of the Lisp files
mod family; // definitions that are written once for many names
mod index; // where each name is defined
mod symbols; // interning, and lazy loading
mod operate; // how a primitive is defined and run
mod numbers; // arithmetic
mod collections; // rows, lists and sameness
mod calls; // callbacks, `apply` and keyword arguments
mod arrays; // reaching their elements
mod sequences; // searching, mapping and sorting
mod tables; // hash tables
mod instances; // slots, and choosing a method
mod reading; // the model's text, for the reader in main.rs
mod regex; // the matcher
mod shasht; // reading JSON for forms
mod survey; // seeing that a saved value has changed
mod showing; // values as text, for debugging
mod primitives; // the main table of what is done in Rust

pub use arrays::{active_part, can_hold, store_element};
pub use calls::{Callee, find_key};
pub use collections::{
    EQL, EQUAL, EQUALP, extend, has_room, hash, is_kind, is_simple, item, member, resize, same,
    size, slice, store, walk,
};
pub use control::{THROW, call, check_limits, take_thrown_value, throw};
pub use digits::Bignum;
pub use index::{FUNCTION, MACRO, PRIMITIVE, TYPE, definition};
pub use library::{library, read_library};
pub use limits::{
    HEAP_LEFT, MOST_ARGUMENTS, MOST_ITEMS, STACK_LIMIT, TIME_LEFT, Weight, charge, exceeded_limit,
    fit_heap, refund, weigh, within_limits,
};
pub use numbers::{hash_number, print_integer, same_number};
pub(crate) use operate::primitives;
pub use operate::{Table, decline, operate, operate_inline, primitive_for};
pub use reading::{note_escape, read_in_lisp};
pub use sequences::length;
pub(crate) use storage::each_width;
pub use storage::{CharCode, Codes, Storage, Text, wide};
pub use symbols::{all_symbols, has_started, intern, interned, lookup, symbol};
pub use tables::equal_table;
pub use text::{
    FOREIGN_ZEROS, bytes, change_case, compare, digit_weight, find, from_codes, is_alphanumeric,
    mismatch, octets, recase, scan, search, split, string, text, to_char, trim,
};
pub use value::{
    Entry, Function, Outcome, Primitive, Record, Row, Symbol, Thrown, Value, closure, elements,
    float, get, id, list, object, pair, peek, prepend, real, set, truth,
};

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
