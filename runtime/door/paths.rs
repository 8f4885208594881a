//! Whether a form may use a path.

use super::approval::{Contents, can_ask};
use super::permit::{Door, expand, is_granted, permit};
use crate::runtime::os::{
    Fallible, Kind, SIZE_LIMIT, entry_of, fail, followed, our_files, user_folder,
};
use std::cell::RefCell;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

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
    // What is deleted or renamed is a link itself, and not what it leads to.
    let real = if matches!(access, Access::Delete | Access::Rename) { entry_of } else { followed };
    let paths = names.iter().map(|name| real(&expand(name))).collect::<Fallible<Vec<_>>>()?;
    let target = &paths[paths.len() - 1];
    check_not_ours(access, &paths)?;
    let is_agreed = |(earlier, path): &(Access, PathBuf)| match access {
        Access::Examine => paths[0].starts_with(path),
        Access::Read | Access::Create | Access::Delete => *earlier == access && paths[0] == *path,
        _ => false, // a yes to these contents is not a yes to others
    };
    if !CONSENTS.with_borrow(|consents| consents.iter().any(is_agreed)) {
        let shown = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        let verb = format!("{access:?}").to_lowercase().replace("append", "append to");
        let mut action = format!("{verb} {}", shown.join(" to "));
        let (mut old, mut moved) = (vec![], None);
        if matches!(access, Access::Write | Access::Rename | Access::Copy)
            && let (true, Ok(found)) = (can_ask(), fs::symlink_metadata(target))
        {
            action += &format!(", in place of its {} bytes", found.len());
            old = contents(target);
            moved = (access != Access::Write).then(|| contents(&paths[0]));
        }
        let change = Contents { new: moved.as_deref().unwrap_or(data), old: &old };
        permit(&Vec::from_iter(doors.into_iter().zip(shown)), &action, change)?;
        consent(access, &paths[0]);
    }
    Ok(paths)
}

/// A door that is open for one folder may not change the user's own skills. Nor may it rename our
/// files: with a link in the memory's place, the next run would read some other file.
fn check_not_ours(access: Access, paths: &[PathBuf]) -> Fallible<()> {
    let is_rename = access == Access::Rename;
    let mut guarded = if is_rename { our_files() } else { vec![] };
    guarded.extend(user_folder());
    for (path, _) in paths.iter().zip(access.doors()).filter(|(_, door)| *door == Door::Files) {
        let is_hit = |it: &&PathBuf| path.starts_with(it) || (is_rename && it.starts_with(path));
        if let Some(ours) = guarded.iter().find(is_hit) {
            let words = format!("not allowed: {} is the agent's own", ours.display());
            return fail(Kind::Refused, words + ", and needs --allow files with no folder");
        }
    }
    Ok(())
}

/// As much of a plain file as a form could have read.
pub fn contents(path: &Path) -> Vec<u8> {
    let mut bytes = vec![];
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(SIZE_LIMIT as u64).read_to_end(&mut bytes));
    }
    bytes
}

pub fn consent(access: Access, path: &Path) {
    if !is_granted(access.doors()[0], &path.to_string_lossy()) {
        CONSENTS.with_borrow_mut(|consents| consents.push((access, path.into())));
    }
}
