//! The Rust under the library, a file for each job.

mod door;
mod evaluator;
mod library;
mod limits;
mod primitives;
mod symbols;
mod value;

pub use Value::*;
pub use door::*;
pub use evaluator::*;
pub use library::*;
pub use limits::*;
pub use primitives::*;
pub use symbols::*;
pub use value::*;
