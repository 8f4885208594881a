//! Piped data, as bytes. `lisp/agent/input.lisp` decides what it is.

use super::settings;
use crate::runtime::os::{self, Fallible};
use std::fs::File;
use std::io;
use std::os::{fd::AsFd, unix::fs::FileTypeExt};

/// Is stdin data, even if it is empty? A terminal and /dev/null are devices, and are not.
pub fn is_piped() -> bool {
    let found = io::stdin().as_fd().try_clone_to_owned().and_then(|it| File::from(it).metadata());
    found.is_ok_and(|it| !it.file_type().is_char_device()) && !settings().is_play
}

/// Returns all of a file that -f names, or else of stdin. The form's clock stands still.
pub fn read(file: Option<&str>) -> Fallible<Option<Vec<u8>>> {
    if file.is_none() && !is_piped() {
        return Ok(None);
    }
    os::reset_spinner(false);
    if file.is_none() && !os::is_ready(0, 2000) {
        os::complain("waiting for stdin to end; add </dev/null to skip it.".into());
    }
    let read = os::with_clock(os::FOR_EVER, || match file {
        Some(name) => os::read_capped(File::open(name)?),
        None => os::read_capped(io::stdin()),
    });
    os::reset_spinner(true);
    let bytes = read.map_err(|it| it.during(format!("cannot read {}", file.unwrap_or("stdin"))))?;
    Ok(Some(os::hide_keys(bytes)))
}
