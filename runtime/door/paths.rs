//! Where a name leads, and whether a form may go there.

use super::{Door, is_granted, permit};
use crate::runtime::machine::is_trusted;
use crate::runtime::os::{Fallible, Kind, fail};
use std::cell::RefCell;
use std::path::{self, Component, Path, PathBuf};
use std::{env, fs};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// To learn what is at a path, or under it.
    Examine,
    Read,
    Write,
    Append,
    /// A folder. To make a file is to write it.
    Create,
    Delete,
    Rename,
    Copy,
}

impl Access {
    /// The door for its first path, and for its second if it has one.
    fn doors(self) -> [Door; 2] {
        match self {
            Access::Examine | Access::Read => [Door::Read; 2],
            Access::Copy => [Door::Read, Door::Files],
            _ => [Door::Files; 2],
        }
    }
}

thread_local! {
    /// What the user has let the running form do to which file, so as not to be asked twice.
    pub static CONSENTS: RefCell<Vec<(Access, PathBuf)>> = const { RefCell::new(vec![]) };
}

pub fn reach(access: Access, name: &str) -> Fallible<PathBuf> {
    Ok(reach_all(access, &[name], &[])?.remove(0))
}

/// Gets permission, and returns the paths to use: the very ones that were checked. `data` is what
/// would be written.
pub fn reach_all(access: Access, names: &[&str], data: &[u8]) -> Fallible<Vec<PathBuf>> {
    let doors = access.doors();
    if doors.iter().all(|door| is_granted(*door, "")) {
        return Ok(names.iter().map(|name| expand(name)).collect());
    }
    let locate =
        if matches!(access, Access::Delete | Access::Rename) { real_entry } else { real_path };
    let paths = names.iter().map(|name| locate(name)).collect::<Fallible<Vec<_>>>()?;
    let is_agreed = |(earlier, path): &(Access, PathBuf)| match access {
        Access::Examine => paths[0].starts_with(path),
        Access::Read | Access::Create | Access::Delete => *earlier == access && paths[0] == *path,
        _ => false, // a yes to these contents is not a yes to others
    };
    if !CONSENTS.with_borrow(|consents| consents.iter().any(is_agreed)) {
        let shown = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        let verb = format!("{access:?}").to_lowercase().replace("append", "append to");
        let mut action = format!("{verb} {}", shown.join(" to "));
        if matches!(access, Access::Write | Access::Rename | Access::Copy)
            && let Some(Ok(old)) = paths.last().map(fs::symlink_metadata)
        {
            action += &format!(", in place of its {} bytes", old.len());
        }
        permit(&Vec::from_iter(doors.into_iter().zip(shown)), &action, data)?;
        consent(access, &paths[0]);
    }
    Ok(paths)
}

pub fn consent(access: Access, path: &Path) {
    if !is_trusted() && !is_granted(access.doors()[0], &path.to_string_lossy()) {
        CONSENTS.with_borrow_mut(|consents| consents.push((access, path.into())));
    }
}

pub fn expand(name: &str) -> PathBuf {
    match (name.strip_prefix("~/"), env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => Path::new(".").join(name),
    }
}

/// The path with no `..` and no link in it. Unlike `fs::canonicalize`, it needs no file there.
pub fn real_path(name: &str) -> Fallible<PathBuf> {
    followed(&expand(name))
}

pub fn followed(path: &Path) -> Fallible<PathBuf> {
    resolve(&path::absolute(path)?, &mut 40)
}

/// The same, but a link at the very end stands for itself, as when it is deleted.
pub fn real_entry(name: &str) -> Fallible<PathBuf> {
    let path = path::absolute(expand(name))?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(entry)) => Ok(followed(folder)?.join(entry)),
        _ => real_path(name),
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
