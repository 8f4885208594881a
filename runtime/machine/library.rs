//! The library: all of the Lisp, as one text. The order is a reading order, and nothing more.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{borrow::Cow, fs, io};

macro_rules! lisp_files {
    ($($folder:literal: $($file:ident)*)*) => {
        concat!($($(include_str!(concat!("../lisp/", $folder, "/", stringify!($file), ".lisp")),)*)*)
    };
}

const BUILT_IN: &str = lisp_files! {
    "core": boot bootstrap records primitives binding lambda control places definitions symbols
        names packages locks defpackage loop
    "numbers": arithmetic integers bits floats math random time
    "data": conses lists sets sequences searching sorting arrays characters strings tables
    "objects": types subtypes classes defclass slots instances structures generics dispatch
        conditions errors restarts
    "text": streams unicode readtables reader tokens sharpsign printer atoms pretty format
        directives numerals describe
    "libraries": system encodings pathnames files contents programs uri http html json regex
        scanners ppcre split csv amounts alexandria
    "tool": toplevel results hints notation calls running changes pieces keeping removing watching
        values storing restoring closures environment saving listing
    "agent": basics messages conversation request view given mending squeezing thinking bulk
        summaries notes documents reply retries input attachments history fork rows stdin think
        prompt editor
};

pub struct Library {
    pub text: Cow<'static, str>,
    /// Where `lisp/agent/` begins, which comes last.
    pub agents_start: usize,
}

static LIBRARY: OnceLock<Library> = OnceLock::new();

pub fn library() -> &'static Library {
    LIBRARY.get_or_init(|| {
        let agents_start = BUILT_IN.rfind(include_str!("../lisp/agent/basics.lisp")).unwrap_or(0);
        Library { text: BUILT_IN.into(), agents_start }
    })
}

/// Takes the library from each `FOLDER/*/*.lisp` instead, so that a change to it needs no build.
pub fn read_library(folder: &Path) -> io::Result<()> {
    let entries = |folder: &Path| -> io::Result<BTreeSet<PathBuf>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
    };
    let mut text = String::new();
    let mut add = |part: &Path| -> io::Result<usize> {
        let start = text.len();
        for file in entries(part)? {
            if file.is_file() && file.extension().is_some_and(|ending| ending == "lisp") {
                text += "\n";
                text += &fs::read_to_string(file)?.replace("\r\n", "\n");
            }
        }
        Ok(start)
    };
    for part in entries(folder)?.iter().filter(|it| it.is_dir() && !it.ends_with("agent")) {
        add(part)?;
    }
    let agents_start = add(&folder.join("agent"))?;
    LIBRARY.get_or_init(|| Library { text: text.into(), agents_start });
    Ok(())
}
