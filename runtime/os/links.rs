//! Where a path leads.

use super::{Fallible, Kind, fail};
use std::fs;
use std::path::{self, Component, Path, PathBuf};

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// The path with no `..` and no link in it. Unlike `fs::canonicalize`, it needs no file there.
pub fn followed(path: &Path) -> Fallible<PathBuf> {
    resolve(&path::absolute(path)?, &mut 40)
}

/// The same, but a link at the very end stands for itself, as when it is deleted.
pub fn entry_of(path: &Path) -> Fallible<PathBuf> {
    match path.file_name() {
        Some(name) => Ok(followed(folder_of(path))?.join(name)),
        None => followed(path),
    }
}

fn resolve(path: &Path, links_left: &mut usize) -> Fallible<PathBuf> {
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            real.pop();
        } else if let Ok(target) = fs::read_link(real.join(part)) {
            if *links_left == 0 {
                return fail(Kind::Fatal, "it leads through too many symbolic links");
            }
            *links_left -= 1;
            real = resolve(&real.join(target), links_left)?;
        } else {
            real.push(part);
        }
    }
    Ok(real)
}
