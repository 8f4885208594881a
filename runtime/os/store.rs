//! Our own files: the memory and what lies beside it. They are opened here alone, and never
//! through a link, which a form or a cloned repository could have aimed anywhere.

use super::{Fallible, Kind, fail, hide_keys};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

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

static MEMORY: OnceLock<PathBuf> = OnceLock::new();

/// Returns where the memory really is, which may be at the end of a link and need not exist yet.
pub fn locate_memory(path: &Path) -> Fallible<&'static Path> {
    let name = path.to_string_lossy();
    if name.ends_with('/') || (path.exists() && !path.is_file() && !is_device(path)) {
        return fail(Kind::Fatal, format!("the memory {name} is not a file."));
    }
    Ok(MEMORY.get_or_init(|| if is_device(path) { path.into() } else { follow_links(path) }))
}

/// A memory such as /dev/null keeps nothing, even in a `chroot` that has no such file.
pub fn is_device(path: &Path) -> bool {
    path == "/dev/null" || fs::metadata(path).is_ok_and(|found| found.file_type().is_char_device())
}

fn follow_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(folder_of(path).join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.into()), next).take(40).last().unwrap_or_default()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// For memory.json, ".skills.lisp" gives memory.skills.lisp.
pub fn beside(memory: &Path, ending: &str) -> PathBuf {
    let name = memory.to_string_lossy();
    format!("{}{ending}", name.strip_suffix(".json").unwrap_or(&name)).into()
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("tmp")
}

/// Is this entry of a folder the memory, its lock, a file that goes with it, or a draft of one?
pub fn is_our_file(path: &Path) -> bool {
    let Some(memory) = MEMORY.get().filter(|it| it.file_name().is_some()) else { return false };
    let ours = SIDE_FILES.map(|ending| beside(memory, ending)).into_iter();
    let mut ours = ours.chain([memory.clone(), memory.with_added_extension("lock")]);
    let real_folder = |path| fs::canonicalize(folder_of(path)).ok();
    ours.any(|it| [it.file_name(), draft_of(&it).file_name()].contains(&path.file_name()))
        && real_folder(path) == real_folder(memory)
}

/// Refuses a path that leads through a link. For people who keep dotfiles, the skills file may lead
/// to a `.lisp` file, and a skill to a `.md` file.
fn unlinked(path: &Path) -> Fallible<PathBuf> {
    let home = MEMORY.get().map_or(path.parent(), |memory| memory.parent());
    let mut steps = path.ancestors().take_while(|step| Some(*step) != home);
    let Some(link) = steps.find(|step| step.is_symlink()) else { return Ok(path.into()) };
    let real = follow_links(path);
    let ends = |path: &Path, ending| path.to_string_lossy().ends_with(ending);
    if (ends(path, ".skills.lisp") && ends(&real, ".lisp"))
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

/// Replaces a file whole and syncs it, so that a crash leaves the old contents or the new.
pub fn save(path: &Path, contents: impl AsRef<[u8]>) -> Fallible<()> {
    let write = || -> Fallible<()> {
        let path = unlinked(path)?;
        if is_device(&path) {
            return Ok(());
        }
        let mut draft = create_draft(&path)?;
        let written = draft.write_all(contents.as_ref()).and_then(|()| draft.sync_all());
        written.and_then(|()| fs::rename(draft_of(&path), &path)).inspect_err(|_| {
            _ = fs::remove_file(draft_of(&path));
        })?;
        Ok(File::open(folder_of(&path))?.sync_all()?)
    };
    write().map_err(|failure| failure.during(format!("cannot save {}", path.display())))
}

fn create_draft(path: &Path) -> Fallible<File> {
    fs::create_dir_all(folder_of(path))?;
    _ = fs::remove_file(draft_of(path)); // left by a run that was killed
    Ok(File::options().write(true).create_new(true).mode(0o600).open(draft_of(path))?)
}

/// Fails as saving `path` would, but changes nothing.
pub fn check_writable(path: &Path) -> Fallible<()> {
    create_draft(&unlinked(path)?)?;
    fs::remove_file(draft_of(path))?;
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
            Ok(_) => Ok(fs::remove_file(path)?),
            Err(_missing) => Ok(()),
        }
    };
    remove().map_err(|failure| failure.during(format!("cannot delete {}", path.display())))
}
