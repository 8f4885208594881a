//! The names that a form gives for files, and what it is shown in return.

use crate::runtime::machine::{Value, octets};
use crate::runtime::os::{Fallible, entry_of, followed, hide_keys};
use std::env;
use std::path::{Path, PathBuf};

pub fn expand(name: &str) -> PathBuf {
    match (name.strip_prefix("~/"), env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => Path::new(".").join(name),
    }
}

pub fn real_path(name: &str) -> Fallible<PathBuf> {
    followed(&expand(name))
}

/// Like `real_path`, but a link at the very end stands for itself.
pub fn real_entry(name: &str) -> Fallible<PathBuf> {
    entry_of(&expand(name))
}

/// Bytes on their way to Lisp, which is never shown a key.
pub fn masked(bytes: impl Into<Vec<u8>>) -> Value {
    octets(hide_keys(bytes.into()))
}
