//! Keeping the default memory out of git. One that AGENT_MEMORY names is left to the user.

use crate::runtime::os::{self, Fallible, Kind};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// Returns what git prints, if the memory is in a work tree and all goes well.
fn git(memory: &Path, arguments: &[&str]) -> Option<String> {
    let folder = fs::canonicalize(os::folder_of(memory)).ok()?;
    folder.ancestors().find(|it| it.join(".git").exists())?;
    let mut git = Command::new("git");
    git.env_clear().envs(os::ENVIRONMENT.clone());
    // A hook has these set for the top of its repository, and we may be in any folder.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"] {
        git.env_remove(name);
    }
    // Without these, a repository's own settings could name a program for git to start.
    git.env("GIT_NO_LAZY_FETCH", "1").args(["-c", "core.fsmonitor=false"]);
    // Git would refuse to look into another user's repository, which needs the check most.
    git.args(["-c", "safe.directory=*"]);
    let done = git.args(arguments).current_dir(folder).stdin(Stdio::null()).output().ok()?;
    done.status.success().then(|| String::from_utf8_lossy(&done.stdout).into())
}

fn our_names(memory: &Path) -> Vec<String> {
    let name = Path::new(memory.file_name().unwrap_or_default());
    let names = os::SIDE_FILES.map(|ending| os::beside(name, ending).display().to_string());
    [name.display().to_string()].into_iter().chain(names).collect()
}

/// A memory that came with a repository could replace the system prompt, and its skills could use
/// any door that is open. `named` is the memory's name, and `real` is where that leads.
pub fn refuse_if_tracked(named: &Path, real: &Path) -> Fallible<()> {
    for memory in [named].into_iter().chain(Some(real).filter(|real| *real != named)) {
        let names = our_names(memory);
        let arguments = ["ls-files", "--"].into_iter().chain(names.iter().map(String::as_str));
        let tracked = git(memory, &Vec::from_iter(arguments)).unwrap_or_default();
        if let Some(file) = tracked.lines().next() {
            let words = format!(
                "git tracks {file}, so it may be someone else's, and could steer the agent. If you \
                trust it, set AGENT_MEMORY={}. If not, let AGENT_MEMORY name another file.",
                named.display()
            );
            return os::fail(Kind::Fatal, words);
        }
    }
    Ok(())
}

/// Lists our files in the repository's `info/exclude`, which is not itself tracked.
pub fn exclude_memory(memory: &Path) {
    let facts = git(memory, &["rev-parse", "--git-path", "info/exclude", "--show-prefix"]);
    let Some((list, prefix)) = facts.as_ref().and_then(|it| it.split_once('\n')) else { return };
    let list = os::folder_of(memory).join(list);
    // Any character in the folder's name that is special in a pattern becomes the wildcard `?`.
    let prefix = prefix.strip_suffix('\n').unwrap_or(prefix).replace(['*', '[', '\\', '\n'], "?");
    let mut names = our_names(memory);
    names.push(format!("{}.lock", names[0]));
    names.push(os::beside(Path::new(&names[0]), ".*.tmp").display().to_string()); // drafts
    let add = || -> Fallible<()> {
        if list.is_symlink() || os::folder_of(&list).is_symlink() {
            return os::fail(Kind::Refused, "it is a link");
        }
        let old = os::decode(fs::read(&list).unwrap_or_default()).0;
        let patterns = names.iter().map(|name| format!("/{prefix}{name}"));
        let new = patterns.filter(|pattern| !old.lines().any(|line| line == pattern));
        let new = String::from_iter(new.map(|pattern| pattern + "\n"));
        if !new.is_empty() {
            fs::create_dir_all(os::folder_of(&list))?;
            write!(File::options().append(true).create(true).open(&list)?, "\n{new}")?;
            if git(memory, &["check-ignore", &names[0]]).is_none() {
                return os::fail(Kind::Refused, "a line with ! in a .gitignore overrules it");
            }
            os::complain(format!("{} now keeps the memory out of git.", list.display()));
        }
        Ok(())
    };
    if let Err(failure) = add() {
        os::complain(format!("git may take the memory: {}", failure.during(list.display()).words));
    }
}
