//! The library: all of the Lisp, as one text. The order is a reading order, and nothing more.

use std::{fs, io, path::Path, sync::OnceLock};

macro_rules! lisp_files {
    ($($folder:literal: $($file:ident)*)*) => {
        concat!($($(
            include_str!(concat!("../lisp/", $folder, "/", stringify!($file), ".lisp")),
        )*)*)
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
    "tool": toplevel running results hints notation calls input forms changes log keeping watching
        variables marks writing restoring closures environment saving loading listing copying
};

static REPLACEMENT: OnceLock<String> = OnceLock::new();

pub fn library() -> &'static str {
    REPLACEMENT.get().map_or(BUILT_IN, String::as_str)
}

/// Takes the library from each `FOLDER/*/*.lisp` instead, so that a change to it needs no build.
pub fn read_library(folder: &Path) -> io::Result<()> {
    fs::metadata(folder.join("core/boot.lisp"))?;
    let mut text = String::new();
    for part in fs::read_dir(folder)?.flatten().filter(|entry| entry.path().is_dir()) {
        for file in fs::read_dir(part.path())?.flatten().map(|entry| entry.path()) {
            if file.is_file() && file.extension().is_some_and(|ending| ending == "lisp") {
                text += "\n";
                text += &fs::read_to_string(file)?.replace("\r\n", "\n");
            }
        }
    }
    REPLACEMENT.get_or_init(|| text);
    Ok(())
}
