//! The Rust under the library, a file for each job.

mod collections;
mod door;
mod evaluator;
mod library;
mod limits;
mod primitives;
mod regex;
mod symbols;
mod text;
mod value;

pub use Value::*;
pub use collections::*;
pub use door::*;
pub use evaluator::*;
pub use library::*;
pub use limits::*;
pub use primitives::*;
pub use symbols::*;
pub use text::*;
pub use value::*;

/// Other files bring primitives of their own. Each is asked in turn, and declines with `None`.
pub type Rows = fn(name: &str, args: &[Value]) -> Option<Outcome>;
pub const MORE_PRIMITIVES: &[Rows] = &[regex::regex_primitive, system_primitive];

fn system_primitive(name: &str, args: &[Value]) -> Option<Outcome> {
    use std::sync::atomic::Ordering::Relaxed;
    Some(Ok(match (name, args) {
        ("%TIME-LEFT", [Int(new)]) if is_trusted() => Int(TIME_LEFT.swap(*new, Relaxed)),
        ("%DOOR", [Int(patience), request]) => match door(*patience, &elements(request)?) {
            Ok(reply) => string(reply),
            Err(reason) => list(&[string(reason.to_string())]),
        },
        _ => return None,
    }))
}
