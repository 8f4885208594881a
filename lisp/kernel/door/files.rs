//! Files, for forms. Contents cross as bytes, and `libraries/contents.lisp` makes text of them.

use super::{CONSENTS, Door, first_open_folder, is_granted, is_open, masked, permit};
use crate::kernel::machine::{Value, Value::*, is_trusted, list, string, truth};
use crate::kernel::os::{
    FOR_EVER, Fallible, Kind, SECRETS, SIZE_LIMIT, fail, hide_keys, read_capped, wait_for,
};
use std::env;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{self, Component, Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// To learn what is at a path, or under it.
    Examine,
    Read,
    Write,
    /// A folder. To make a file is to write it.
    Create,
    Delete,
    Rename,
    Copy,
}

/// `names` are paths, and `data` is what to write, if anything.
pub fn use_files(operation: &str, names: &[String], data: Vec<u8>) -> Fallible<Value> {
    match (operation, names) {
        ("status", [name]) => {
            let found = fs::metadata(reach(Access::Examine, name)?)?;
            let path = masked_name(real_path(name)?);
            Ok(list(&[path, truth(found.is_dir()), Int(found.mtime()), Int(found.len() as i64)]))
        }
        ("list", [name]) => {
            let describe = |entry: fs::DirEntry| {
                let name = masked_name(entry.file_name());
                list(&[name, truth(entry.path().is_dir()), truth(entry.path().is_symlink())])
            };
            let entries = fs::read_dir(reach(Access::Examine, name)?)?;
            Ok(list(&Vec::from_iter(entries.flatten().map(describe))))
        }
        ("place", [name]) => {
            // Whoever has any files or programs may know where work is done.
            let is_landmark = [".", "~/"].contains(&name.as_str()) && first_open_folder().is_some();
            if !is_landmark && !is_granted(Door::Run, "") {
                reach(Access::Examine, name)?;
            }
            Ok(masked_name(fs::canonicalize(expand(name).join("."))?))
        }
        ("scratch", [_]) => {
            let usual = env::temp_dir().display().to_string();
            let other = first_open_folder().filter(|_| !is_open(Door::Files, &usual));
            Ok(masked_name(other.unwrap_or(usual)))
        }
        ("read", [name]) => {
            let path = reach(Access::Read, name)?;
            wait_for(FOR_EVER, || read_capped(File::open(path)?)).map(masked)
        }
        ("survey", [name]) => {
            let old = contents(&reach(Access::Write, name)?);
            let holds_key = hide_keys(old.clone()) != old;
            Ok(list(&[truth(str::from_utf8(&old).is_err()), truth(holds_key)]))
        }
        ("write" | "append", [name]) => {
            let path = reach(Access::Write, name)?;
            let is_adding = operation == "append";
            if !is_adding {
                spare_keys(&path, || data.clone())?;
            }
            let mut options = File::options();
            options.write(true).append(is_adding).truncate(!is_adding);
            let size = wait_for(FOR_EVER, move || {
                let mut file = options.open(path)?;
                file.write_all(&data)?;
                Ok(file.metadata()?.len())
            });
            Ok(Int(size? as i64))
        }
        ("create" | "create-private", [name]) => {
            reach(Access::Write, name)?;
            let mode = if operation == "create" { 0o666 } else { 0o600 };
            let path = real_path(name)?;
            File::options().write(true).create_new(true).mode(mode).open(&path)?;
            // A form need not ask again about a file of its own making.
            consent(Access::Read, &path);
            consent(Access::Delete, &path);
            Ok(masked_name(path))
        }
        ("folder", [name]) => {
            let path = reach(Access::Create, name)?;
            let is_new = !path.is_dir();
            fs::create_dir_all(path)?;
            Ok(truth(is_new))
        }
        ("delete", [name]) => {
            let path = reach(Access::Delete, name)?;
            let is_folder = path.symlink_metadata()?.is_dir();
            if is_folder { fs::remove_dir(path) } else { fs::remove_file(path) }?;
            Ok(True)
        }
        ("rename", [from, to]) => transfer(Access::Rename, [from, to]),
        ("copy", [from, to]) => transfer(Access::Copy, [from, to]),
        _ => fail(Kind::Fatal, "there is no such request"),
    }
}

/// Returns the real paths of the old file and the new.
fn transfer(access: Access, names: [&str; 2]) -> Fallible<Value> {
    let paths = reach_all(access, &names)?;
    let [from, to] = [paths[0].clone(), paths[1].clone()];
    let identity = |path: &Path| fs::metadata(path).ok().map(|it| (it.dev(), it.ino()));
    if access == Access::Copy && identity(&to).is_some_and(|it| identity(&from) == Some(it)) {
        return fail(Kind::Fatal, "it cannot be copied onto itself");
    }
    spare_keys(&to, || contents(&from))?;
    let real = [masked_name(real_entry(names[0])?), masked_name(real_entry(names[1])?)];
    match access {
        Access::Copy => wait_for(FOR_EVER, || Ok(fs::copy(from, to).map(drop)?))?,
        _ => fs::rename(from, to)?,
    }
    Ok(list(&real))
}

/// Refuses to replace a key by the stars that Lisp was shown in its place.
fn spare_keys(path: &Path, replacement: impl Fn() -> Vec<u8>) -> Fallible<()> {
    let holds = |bytes: Vec<u8>, part: &str| String::from_utf8_lossy(&bytes).contains(part);
    let is_at_risk = |key: &String| {
        holds(contents(path), key)
            && holds(replacement(), &"*".repeat(key.len()))
            && !holds(replacement(), key)
    };
    if SECRETS.iter().any(is_at_risk) {
        return fail(Kind::Fatal, "it is left as it is, or stars would replace the API key in it");
    }
    Ok(())
}

/// As much of a plain file as a form could have read.
fn contents(path: &Path) -> Vec<u8> {
    let mut bytes = vec![];
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(SIZE_LIMIT as u64).read_to_end(&mut bytes));
    }
    bytes
}

fn masked_name(path: impl AsRef<Path>) -> Value {
    string(String::from_utf8_lossy(&hide_keys(path.as_ref().as_os_str().as_encoded_bytes().into())))
}

// --- Where a name leads ---

fn reach(access: Access, name: &str) -> Fallible<PathBuf> {
    Ok(reach_all(access, &[name])?.remove(0))
}

/// Gets permission, and returns the paths to use: the very ones that were checked.
fn reach_all(access: Access, names: &[&str]) -> Fallible<Vec<PathBuf>> {
    if is_granted(Door::Files, "") {
        return Ok(names.iter().map(|name| expand(name)).collect());
    }
    let locate =
        if matches!(access, Access::Delete | Access::Rename) { real_entry } else { real_path };
    let paths = names.iter().map(|name| locate(name)).collect::<Fallible<Vec<_>>>()?;
    let is_agreed = |(earlier, path): &(Access, PathBuf)| match access {
        Access::Examine => paths[0].starts_with(path),
        _ => *earlier == access && paths == [path.as_path()],
    };
    if !CONSENTS.with_borrow(|consents| consents.iter().any(is_agreed)) {
        let shown = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        let verb = format!("{access:?}").to_lowercase();
        permit(Door::Files, &shown, &format!("{verb} {}", shown.join(" to ")))?;
        consent(access, &paths[0]);
    }
    Ok(paths)
}

fn consent(access: Access, path: &Path) {
    if !is_trusted() && !is_granted(Door::Files, &path.to_string_lossy()) {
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
    resolve(&path::absolute(expand(name))?, &mut 40)
}

/// The same, but a link at the very end stands for itself, as when it is deleted.
fn real_entry(name: &str) -> Fallible<PathBuf> {
    let path = path::absolute(expand(name))?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(entry)) => Ok(resolve(folder, &mut 40)?.join(entry)),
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
