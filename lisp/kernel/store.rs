//! The memory's place on disk: the files beside it, its lock, and saving that survives a crash.

use crate::*;
use std::cell::RefCell;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::thread;

/// Returns where the memory really is, or `None` for a device such as /dev/null.
pub fn locate_memory(name: Option<&str>) -> Fallible<Option<PathBuf>> {
    let name = name.unwrap_or("memory.json");
    let kind = fs::metadata(name).ok().map(|found| found.file_type());
    if kind.is_some_and(|kind| kind.is_char_device()) {
        Ok(None)
    } else if kind.is_some_and(|kind| !kind.is_file()) || name.ends_with('/') {
        fail(Kind::Fatal, format!("the memory {name} is not a file."))
    } else {
        Ok(Some(follow_links(Path::new(name))))
    }
}

/// Saving replaces a file, and must not replace a link to it. The file need not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(folder_of(path).join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.into()), next).take(40).last().unwrap_or_default()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// The memory, unless this run is to leave no trace.
pub fn memory_file() -> Option<&'static Path> {
    setting("memory").filter(|_| !is_set("--once")).map(Path::new)
}

/// For memory.json, ".skills.lisp" gives memory.skills.lisp, and "/skills" its neighbour, skills.
pub fn beside(memory: &Path, ending: &str) -> PathBuf {
    let name = memory.to_string_lossy();
    match ending.strip_prefix('/') {
        Some(neighbour) => folder_of(memory).join(neighbour),
        None => format!("{}{ending}", name.strip_suffix(".json").unwrap_or(&name)).into(),
    }
}

/// Returns the text of a file, less any byte order mark, or `None` if there is no such file.
pub fn read_text(path: &Path) -> Fallible<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').into())),
        Err(_) if !path.exists() => Ok(None),
        Err(error) => Err(Failure::from(error).during(format!("cannot read {}", path.display()))),
    }
}

/// Replaces a file whole and syncs it, so that a crash leaves the old text or the new.
pub fn save(path: &Path, text: &str) -> Fallible<()> {
    let path = follow_links(path);
    let draft = path.with_added_extension("tmp");
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder_of(&path))?;
        _ = fs::remove_file(&draft); // left by a run that was killed
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, &path)?;
        File::open(folder_of(&path))?.sync_all()
    };
    write().map_err(|error| {
        _ = fs::remove_file(&draft);
        Failure::from(error).during(format!("cannot save {}", path.display()))
    })
}

/// Deletes a file or a whole folder, if it is there, and any draft of it.
pub fn delete(path: &Path) -> Fallible<()> {
    _ = fs::remove_file(path.with_added_extension("tmp"));
    let deleted = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match deleted.map_err(Failure::from) {
        Err(failure) if failure.kind == Kind::Missing => Ok(()),
        other => other.map_err(|it| it.during(format!("cannot delete {}", path.display()))),
    }
}

/// Keeps other runs off the memory until the last copy of the result is dropped. The lock is the
/// system's, so it is let go however the process ends. If the memory cannot be written, this fails
/// before anything has been spent.
pub fn lock_memory() -> Fallible<Option<Rc<File>>> {
    thread_local!(static HELD: RefCell<Weak<File>> = const { RefCell::new(Weak::new()) });
    let (Some(memory), None) = (memory_file(), HELD.with_borrow(Weak::upgrade)) else {
        return Ok(HELD.with_borrow(Weak::upgrade));
    };
    let acquire = || -> Fallible<File> {
        fs::create_dir_all(folder_of(memory))?;
        let lock = File::create(memory.with_added_extension("lock"))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            complain(format!("waiting for another run to finish with {}.", memory.display()));
            wait_until(FOR_EVER, || lock.try_lock().map_err(|_| thread::sleep(TICK)).ok())?;
        }
        let draft = memory.with_added_extension("tmp");
        _ = fs::remove_file(&draft);
        File::create_new(&draft).and_then(|_| fs::remove_file(&draft))?;
        if memory.exists() {
            File::options().append(true).open(memory)?;
        }
        Ok(lock)
    };
    let unwritable = format!("the memory {} cannot be written", memory.display());
    let lock = Rc::new(acquire().map_err(|failure| failure.during(unwritable))?);
    HELD.set(Rc::downgrade(&lock));
    Ok(Some(lock))
}
