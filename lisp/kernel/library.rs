//! The library: all of the Lisp, as one text. The order is a reading order, and nothing more.

use std::sync::LazyLock;

macro_rules! lisp_files {
    ($($folder:literal: $($file:ident)*)*) => {
        concat!($($(include_str!(concat!("../", $folder, "/", stringify!($file), ".lisp")),)*)*)
    };
}

pub const LIBRARY: &str = lisp_files! {
    "core": boot bootstrap records primitives binding lambda control places definitions symbols
        names packages defpackage loop
    "numbers": arithmetic bignums integers bits floats math random time
    "data": conses lists sets sequences searching sorting arrays characters strings tables
    "objects": types subtypes classes defclass slots instances structures generics dispatch
        conditions errors restarts
    "text": streams unicode readtables reader tokens sharpsign printer atoms pretty format
        directives numerals describe
    "libraries": system encodings pathnames files contents programs uri http html json regex
        scanners ppcre split csv alexandria
    "tool": toplevel hints calls running pieces keeping removing watching values closures
        environment saving listing
    "agent": basics request view mending summaries situation documents reply retries usage input
        conversations fork services stdin think prompt editor
};

/// Is this place in `LIBRARY` part of `lisp/agent/`, which comes last?
pub fn is_agents(start: u32) -> bool {
    const FIRST_FILE: &str = include_str!("../agent/basics.lisp");
    static BEGINNING: LazyLock<Option<usize>> = LazyLock::new(|| LIBRARY.rfind(FIRST_FILE));
    Some(start as usize) >= *BEGINNING
}
