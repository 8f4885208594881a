//! Where a path leads, and replacing a file so that, whatever happens, there is the old one or the
//! whole new one. The new contents go into a draft beside it, which takes its name at the end.

use super::{FOR_EVER, Fallible, Kind, at_exit, fail, locked, wait_for};
use std::fs::{self, File};
use std::io::ErrorKind::{self, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::{self, Component, Path, PathBuf};
use std::{mem, process, sync::Mutex, time::UNIX_EPOCH};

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

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// One of our own files, which is private and is synced to the disk.
    Agent,
    /// A form's file. One that is there keeps its mode, and a new one gets this.
    Form { mode: u32 },
}

/// Drafts, and new files that nothing has been written to. They go when the form ends, or we do.
static UNFINISHED: Mutex<Vec<(PathBuf, Option<Identity>)>> = Mutex::new(vec![]);

/// A device and an inode.
type Identity = (u64, u64);

pub fn identity(path: &Path) -> Option<Identity> {
    fs::metadata(path).ok().map(|it| (it.dev(), it.ino()))
}

pub fn create_unfinished(path: &Path, mode: u32) -> io::Result<File> {
    at_exit(|| mem::forget(remove_unfinished())); // it stays locked, so that no other is begun
    let mut unfinished = locked(&UNFINISHED);
    let file = File::options().read(true).write(true).create_new(true).mode(mode).open(path)?;
    unfinished.push((path.into(), identity(path)));
    Ok(file)
}

pub fn keep(path: &Path) {
    locked(&UNFINISHED).retain(|(other, _)| other != path);
}

/// Returns the lock on the list.
pub fn remove_unfinished() -> impl Drop {
    let mut unfinished = locked(&UNFINISHED);
    // The form may have moved a link into the path since, so that it leads to some other file.
    for (path, _) in unfinished.drain(..).filter(|(path, made)| identity(path) == *made) {
        _ = fs::remove_file(path);
    }
    unfinished
}

/// Not a device or a pipe, nor a name such as /dev/stdout, which may stand for a file that is open.
pub fn is_plain_file(path: &Path) -> bool {
    let special = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc", "/sys"];
    path.is_file() && !special.iter().any(|start| path.starts_with(start))
}

/// Replaces a form's file. A link to it stays a link.
pub fn replace(path: PathBuf, mut source: impl Read + Send + 'static, mode: u32) -> Fallible<()> {
    let real = followed(&path)?;
    wait_for(FOR_EVER, move || {
        if path.exists() && !is_plain_file(&path) {
            return Ok(io::copy(&mut source, &mut File::create(path)?).map(drop)?);
        }
        let moment = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let draft = real.with_file_name(format!(".lisp-agent-{}-{moment}", process::id()));
        Ok(replace_through(&draft, &real, source, Owner::Form { mode })?)
    })
}

pub fn replace_through(draft: &Path, path: &Path, new: impl Read, owner: Owner) -> io::Result<()> {
    let replaced = fill_draft(draft, path, new, owner);
    _ = fs::remove_file(draft);
    keep(draft);
    replaced
}

/// Writes the draft, and renames it to `path`.
fn fill_draft(draft: &Path, path: &Path, mut source: impl Read, owner: Owner) -> io::Result<()> {
    // Renaming would replace even a file that may not be written.
    let old = path.exists().then(|| File::options().write(true).open(path)?.metadata());
    let old = old.transpose()?;
    let barriers = [PermissionDenied, ReadOnlyFilesystem, ResourceBusy];
    let is_barred = |error: &io::Error| old.is_some() && barriers.contains(&error.kind());
    let mode = match owner {
        Owner::Form { mode } if old.is_none() => mode & 0o777,
        _ => 0o600,
    };
    let mut new = match create_unfinished(draft, mode) {
        Err(error) if is_barred(&error) => return overwrite(path, source),
        created => created?,
    };
    io::copy(&mut source, &mut new)?;
    if owner == Owner::Agent {
        sync(&new)?;
    } else if let Some(old) = &old {
        _ = fchown(&new, None, Some(old.gid()));
        _ = fchown(&new, Some(old.uid()), None); // which only root may do
        _ = new.set_permissions(old.permissions()); // which some file systems do not have
    }
    match fs::rename(draft, path) {
        Err(error) if is_barred(&error) => new.rewind().and_then(|()| overwrite(path, new)),
        renamed => renamed,
    }
}

/// Some disks cannot sync, and say so in many ways. Only these errors mean that data was lost.
fn sync(file: &File) -> io::Result<()> {
    const EIO: i32 = 5;
    let full = [ErrorKind::StorageFull, ErrorKind::QuotaExceeded];
    let is_loss = |it: &io::Error| full.contains(&it.kind()) || it.raw_os_error() == Some(EIO);
    file.sync_all().or_else(|error| if is_loss(&error) { Err(error) } else { Ok(()) })
}

/// For a file that may be written but not renamed: its folder is not ours, or it is mounted by
/// itself. The old contents are put back after a failure, and a signal has to wait.
fn overwrite(path: &Path, mut source: impl Read) -> io::Result<()> {
    let (old, mut new) = (fs::read(path)?, vec![]);
    source.read_to_end(&mut new)?;
    let file = File::options().write(true).open(path)?;
    let fill = |all: &[u8]| file.write_all_at(all, 0).and_then(|()| file.set_len(all.len() as u64));
    let _no_exit = locked(&UNFINISHED);
    fill(&new).inspect_err(|_| _ = fill(&old))
}
