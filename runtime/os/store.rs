//! Our own files: the memory and what lies beside it. They are opened here alone, and never
//! through a link, which a form or a cloned repository could have aimed anywhere.

use super::files::{Owner, replace_through};
use super::{Fallible, Kind, at_exit, complain, entry_of, env_var, fail, folder_of, followed};
use super::{hide_keys, locked, sleep};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

/// What takes the place of the memory's ".json" in the name of each file that goes with it.
pub const SIDE_FILES: [&str; 7] = [
    ".skills.lisp",
    ".skills.values",
    ".summaries.json",
    ".past.json",
    ".branches",
    ".attachments",
    ".input.txt",
];

/// The memory's name, and where that leads.
static MEMORY: OnceLock<[PathBuf; 2]> = OnceLock::new();

/// Returns where the memory really is, which may be at the end of a link and need not exist yet.
pub fn locate_memory(path: &Path) -> Fallible<&'static Path> {
    let name = path.to_string_lossy();
    if name.ends_with('/') || (path.exists() && !path.is_file() && !is_device(path)) {
        return fail(Kind::Fatal, format!("the memory {name} is not a file."));
    }
    let real = if path.is_symlink() && !is_device(path) { followed(path)? } else { path.into() };
    Ok(&MEMORY.get_or_init(|| [path.into(), real])[1])
}

/// The folder of the user's own skills, which serve in every working folder.
pub fn user_folder() -> Option<PathBuf> {
    let absolute = |name| env_var(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = absolute("XDG_CONFIG_HOME").or_else(|| Some(absolute("HOME")?.join(".config")))?;
    followed(&folder.join("lisp-agent")).ok()
}

/// A memory such as /dev/null keeps nothing, even in a `chroot` that has no such file.
pub fn is_device(path: &Path) -> bool {
    path == "/dev/null" || fs::metadata(path).is_ok_and(|found| found.file_type().is_char_device())
}

/// For memory.json, ".skills.lisp" gives memory.skills.lisp.
pub fn beside(memory: &Path, ending: &str) -> PathBuf {
    let name = memory.to_string_lossy();
    format!("{}{ending}", name.strip_suffix(".json").unwrap_or(&name)).into()
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("tmp")
}

/// The memory, its lock, the files that go with it and their drafts, with no link in their folders.
pub fn our_files() -> Vec<PathBuf> {
    let Some([named, memory]) = MEMORY.get().filter(|it| !is_device(&it[1])) else { return vec![] };
    let Ok(memory) = entry_of(memory) else { return vec![] };
    let mut files = Vec::from(SIDE_FILES.map(|ending| beside(&memory, ending)));
    files.extend([memory.with_added_extension("lock"), memory].into_iter().chain(entry_of(named)));
    files.iter().flat_map(|file| [file.clone(), draft_of(file)]).collect()
}

/// Refuses a path that leads through a link. For people who keep dotfiles, the skills file may lead
/// to a `.lisp` file, and a skill to a `.md` file.
fn unlinked(path: &Path) -> Fallible<PathBuf> {
    let home = MEMORY.get().map_or(path.parent(), |[_, memory]| memory.parent());
    let mut steps = path.ancestors().take_while(|step| Some(*step) != home);
    let Some(link) = steps.find(|step| step.is_symlink()) else { return Ok(path.into()) };
    let real = followed(path)?;
    let ends = |path: &Path, ending| path.to_string_lossy().ends_with(ending);
    if (ends(path, "skills.lisp") && ends(&real, ".lisp"))
        || (ends(path, ".md") && ends(&real, ".md"))
    {
        return Ok(real);
    }
    fail(Kind::Refused, format!("{} is a link, which is not followed", link.display()))
}

/// Returns the bytes of a file with any key masked, or `None` if there is no such file.
pub fn read_bytes(path: &Path) -> Fallible<Option<Vec<u8>>> {
    let read = || match unlinked(path)? {
        real if !real.exists() || is_device(&real) => Ok(None),
        real if real.is_file() => Ok(Some(hide_keys(fs::read(real)?))),
        _ => fail(Kind::Fatal, "it is not a file"),
    };
    read().map_err(|failure| failure.during(format!("cannot read {}", path.display())))
}

/// The same for text, less any byte order mark.
pub fn read_text(path: &Path) -> Fallible<Option<String>> {
    match read_bytes(path)?.map(String::from_utf8).transpose() {
        Ok(text) => Ok(text.map(|text| text.trim_start_matches('\u{feff}').into())),
        Err(_) => fail(Kind::Fatal, format!("cannot read {}: it is not UTF-8", path.display())),
    }
}

/// Returns the names in one of our folders.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = unlinked(folder).ok().and_then(|folder| fs::read_dir(folder).ok());
    let names = entries.into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.filter_map(|name| name.into_string().ok()).collect()
}

/// Returns the path of `name` if `folder` lists it, so that a path such as `../x` is never opened.
pub fn entry_in(folder: &Path, name: &str) -> Option<PathBuf> {
    names_in(folder).iter().any(|listed| listed == name).then(|| folder.join(name))
}

/// Replaces a file whole and syncs it, so that a crash leaves the old contents or the new.
pub fn save(path: &Path, contents: impl AsRef<[u8]>) -> Fallible<()> {
    let write = || -> Fallible<()> {
        let path = unlinked(path)?;
        if !is_device(&path) {
            replace_through(&cleared_draft(&path)?, &path, contents.as_ref(), Owner::Agent)?;
            _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all()); // not all can
        }
        Ok(())
    };
    write().map_err(|failure| failure.during(format!("cannot save {}", path.display())))
}

fn cleared_draft(path: &Path) -> Fallible<PathBuf> {
    fs::create_dir_all(folder_of(path))?;
    _ = fs::remove_file(draft_of(path)); // left by a run that was killed
    Ok(draft_of(path))
}

/// Fails as saving `path` would, but changes nothing.
fn check_writable(path: &Path) -> Fallible<()> {
    let draft = cleared_draft(&unlinked(path)?)?;
    File::create_new(&draft).and_then(|_| fs::remove_file(&draft))?;
    if path.exists() {
        File::options().append(true).open(path)?;
    }
    Ok(())
}

/// Deletes a file or a whole folder, if it is there, and any draft of it. Of a link, only the link.
pub fn delete(path: &Path) -> Fallible<()> {
    let remove = || -> Fallible<()> {
        if is_device(path) {
            return Ok(());
        }
        unlinked(path.parent().unwrap_or(path))?;
        _ = fs::remove_file(draft_of(path));
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => Ok(fs::remove_dir_all(path)?),
            // A file that is mounted by itself cannot be removed, but an empty one is as good.
            Ok(_) => match fs::remove_file(path) {
                Err(error) if error.kind() == ErrorKind::ResourceBusy => Ok(fs::write(path, "")?),
                removed => Ok(removed?),
            },
            Err(_missing) => Ok(()),
        }
    };
    remove().map_err(|failure| failure.during(format!("cannot delete {}", path.display())))
}

// --- Taking turns on a memory ---
// The lock is the system's, so it is let go however a run ends. Its file is there
// only while it is held.

static HELD: Mutex<Option<(File, PathBuf)>> = Mutex::new(None);

/// Keeps other runs off the memory for as long as it lives.
pub struct Lock {
    is_outermost: bool,
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_outermost {
            release();
        }
    }
}

fn release() {
    if let Some((_file, path)) = locked(&HELD).take() {
        _ = fs::remove_file(path);
    }
}

/// If the memory cannot be written, this fails before anything has been spent.
pub fn lock(memory: &Path) -> Fallible<Lock> {
    if is_device(memory) || locked(&HELD).is_some() {
        return Ok(Lock { is_outermost: false });
    }
    let acquire = || -> Fallible<Lock> {
        fs::create_dir_all(folder_of(memory))?;
        let path = memory.with_added_extension("lock");
        let mut file = try_lock(&path)?;
        if file.is_none() {
            complain(format!("waiting for another run to finish with {}.", memory.display()));
        }
        while file.is_none() {
            sleep(0.01)?;
            file = try_lock(&path)?;
        }
        *locked(&HELD) = file.zip(Some(path));
        at_exit(release);
        let lock = Lock { is_outermost: true };
        check_writable(memory).map(|()| lock)
    };
    acquire().map_err(|it| it.during(format!("the memory {} cannot be written", memory.display())))
}

fn try_lock(path: &Path) -> io::Result<Option<File>> {
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        fs::remove_file(path)?; // a link, which must not be followed
    }
    let file = File::options().append(true).create(true).open(path)?;
    if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
        return Ok(None);
    }
    // Whoever held it may have deleted it between our opening and our locking.
    let ours = file.metadata()?.ino();
    Ok(path.symlink_metadata().is_ok_and(|found| found.ino() == ours).then_some(file))
}
