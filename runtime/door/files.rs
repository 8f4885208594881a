//! Files, for forms. Contents cross as bytes, and `libraries/contents.lisp` makes text of them.

use super::approval::can_ask;
use super::paths::{Access, consent, contents, reach, reach_all};
use super::permit::{
    Door, expand, first_open_folder, is_granted, is_open, may_read_any, real_path,
};
use crate::runtime::machine::{Value, Value::*, call, intern, list, octets, string, truth};
use crate::runtime::os::{self, FOR_EVER, Fallible, Kind, SIZE_LIMIT, fail, identity, wait_for};
use std::env;
use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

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
            let (folder, ours) = (os::followed(&reach(Access::Examine, name)?)?, os::our_files());
            // A search must not find its own transcript, nor an edit of all files the skills.
            let entries =
                fs::read_dir(folder)?.flatten().filter(|entry| !ours.contains(&entry.path()));
            Ok(list(&Vec::from_iter(entries.map(describe))))
        }
        ("place", [name]) => {
            // Whoever has any files or programs may know where work is done.
            let is_landmark = [".", "~/"].contains(&name.as_str()) && may_read_any();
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
            wait_for(FOR_EVER, || os::read_capped(File::open(path)?)).map(masked)
        }
        ("is-foreign", [name]) => Ok(truth(is_foreign(&reach(Access::Read, name)?))),
        ("would-ask", [name]) => Ok(truth(can_ask() && !is_open(Door::Files, name))),
        ("open", [name]) => {
            let path = reach(Access::Append, name)?;
            let is_plain = os::is_plain_file(&path);
            let file = wait_for(FOR_EVER, || Ok(File::options().append(true).open(path)?))?;
            Ok(list(&[Int(file.metadata()?.len() as i64), truth(is_plain)]))
        }
        ("reserve", [name]) => {
            reach(Access::Write, name)?;
            os::create_unfinished(&real_path(name)?, 0o666)?;
            Ok(masked_name(real_path(name)?))
        }
        ("write", [name, demands @ ..]) => write(Access::Write, name, demands, data),
        ("append", [name, demands @ ..]) => write(Access::Append, name, demands, data),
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

/// Of the file that is there, Lisp may demand that there be "none", "some", or only "utf-8".
fn write(access: Access, name: &str, demands: &[String], data: Vec<u8>) -> Fallible<Value> {
    let path = reach_all(access, &[name], &data)?.remove(0);
    for demand in demands {
        let objection = match demand.as_str() {
            "none" if path.exists() => "it already exists; use :if-exists :supersede",
            "some" if !path.exists() => "it does not exist",
            "utf-8" if is_foreign(&path) => {
                "it is not UTF-8, so it is left as it is. Write it with :external-format :latin-1 \
                to keep to that encoding, or :utf-8 to convert it."
            }
            _ => continue,
        };
        return fail(Kind::Fatal, objection);
    }
    if access == Access::Write {
        check_replacement(&path, &data)?;
        os::replace(path, Cursor::new(data), 0o666)?;
    } else {
        let mut options = File::options();
        options.append(true).create(true);
        wait_for(FOR_EVER, move || Ok(options.open(path)?.write_all(&data)?))?;
    }
    os::keep(&real_path(name)?);
    Ok(True)
}

/// Returns the real paths of the old file and the new.
fn transfer(access: Access, names: [&str; 2]) -> Fallible<Value> {
    let paths = reach_all(access, &names, &[])?;
    let [from, to] = [paths[0].clone(), paths[1].clone()];
    if access == Access::Copy && identity(&to).is_some_and(|it| identity(&from) == Some(it)) {
        return fail(Kind::Fatal, "it cannot be copied onto itself");
    }
    // To rename a link is not to read what it leads to.
    if access == Access::Copy || !(from.is_symlink() || to.is_symlink()) {
        check_replacement(&to, &contents(&from))?;
    }
    let real = [os::entry_of(&expand(names[0]))?, os::entry_of(&expand(names[1]))?];
    match access {
        Access::Copy if !fs::metadata(&from)?.is_file() => {
            return fail(Kind::Fatal, "only a plain file can be copied");
        }
        Access::Copy => os::replace(to, File::open(&from)?, fs::metadata(&from)?.mode())?,
        _ => fs::rename(from, to)?,
    }
    os::keep(&real_path(names[1])?);
    Ok(list(&real.map(masked_name)))
}

/// A form that reads a file and writes it again may change more than it means to. This refuses to
/// replace a secret by the stars that were shown for it, and points out a change of line endings.
fn check_replacement(path: &Path, new: &[u8]) -> Fallible<()> {
    let old = contents(path);
    let [old, new] = [&old, new].map(String::from_utf8_lossy);
    if os::would_lose_secret(&old, &new) {
        return fail(Kind::Fatal, "it is left as it is, or stars would replace an API key in it");
    }
    let bare_newlines = |text: &str| text.matches('\n').count() - text.matches("\r\n").count();
    if old.matches("\r\n").count() > bare_newlines(&old)
        && bare_newlines(&new) > bare_newlines(&old)
        && !old.contains('\0')
    {
        // This fails only at a limit, which stops the form anyway.
        _ = call(intern("%REMARK-LINE-ENDS"), &[masked_name(path)]);
    }
    Ok(())
}

fn is_foreign(path: &Path) -> bool {
    let bytes = contents(path);
    // A character may be split where the contents are cut off.
    str::from_utf8(&bytes).is_err_and(|it| it.error_len().is_some() || bytes.len() < SIZE_LIMIT)
}

/// Bytes on their way to Lisp, which is never shown a key.
pub fn masked(bytes: impl Into<Vec<u8>>) -> Value {
    octets(os::hide_keys(bytes.into()))
}

fn masked_name(path: impl AsRef<Path>) -> Value {
    let bytes = path.as_ref().as_os_str().as_encoded_bytes();
    string(String::from_utf8_lossy(&os::hide_keys(bytes.into())))
}
