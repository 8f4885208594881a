//! Classes, generic functions, structures, types and restarts.

/// Twenty or so model-written cases of each kind: mistakes that must be refused, redefinition,
/// SUBTYPEP, the built-in classes, restarts, DEFSTRUCT's options and the corners of numbers.
#[test]
fn the_standards_corners() {
    crate::conformance::run(include_str!("../cases/objects.jsonl"));
}
