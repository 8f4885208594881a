//! The library: all of the Lisp, as one text. The order is a reading order, and nothing more.

macro_rules! lisp_files {
    ($($folder:literal: $($file:ident)*)*) => {
        concat!($($(include_str!(concat!("../", $folder, "/", stringify!($file), ".lisp")),)*)*)
    };
}

pub const LIBRARY: &str = lisp_files! {
    "core": boot bootstrap records primitives binding lambda control places definitions symbols
        names loop packages defpackage
    "numbers": arithmetic bignums integers bits floats math random time
    "data": conses lists sets sequences searching sorting arrays characters strings tables
    "objects": types structures classes instances generics conditions errors restarts dispatch slots
        subtypes defclass
    "text": streams unicode reader printer pretty format directives numerals describe atoms
        readtables sharpsign tokens
    "libraries": system files pathnames programs http uri json regex ppcre alexandria split csv
        scanners contents encodings html
    "tool": toplevel running calls hints pieces keeping removing closures values watching
        environment saving listing
    "agent": basics request view mending summaries situation documents reply retries usage input
        conversations fork services stdin think prompt editor
};

/// Is this place in `LIBRARY` part of `lisp/agent/`, which comes last?
pub fn is_agents(start: u32) -> bool {
    const FIRST_FILE: &str = include_str!("../agent/basics.lisp");
    static BEGINNING: std::sync::LazyLock<Option<usize>> =
        std::sync::LazyLock::new(|| LIBRARY.rfind(FIRST_FILE));
    Some(start as usize) >= *BEGINNING
}
