//! Which doors are open, and the one check of them.

use super::approval::{Contents, ask_user};
use crate::runtime::os::{Fallible, Kind, QUIET, complain, fail, followed, host_of};
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Door {
    Net,
    /// Looking at files, which `Files` includes.
    Read,
    Files,
    Run,
    Env,
}

const DOORS: [Door; 5] = [Door::Net, Door::Read, Door::Files, Door::Run, Door::Env];

impl Door {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn includes(self, other: Door) -> bool {
        self == other || (self, other) == (Door::Files, Door::Read)
    }

    /// As --allow spells it.
    fn flag(self, scope: &Option<String>) -> String {
        scope.as_ref().map_or(self.name(), |scope| format!("{}={scope}", self.name()))
    }
}

/// An open door. With a scope, it is open for that host, variable or real folder alone.
struct Grant {
    door: Door,
    scope: Option<String>,
}

thread_local! {
    static GRANTS: RefCell<Vec<Grant>> = const { RefCell::new(vec![]) };
    /// The shut doors that the user has been told of.
    static REPORTED: RefCell<Vec<Door>> = const { RefCell::new(vec![]) };
}

/// The path for a form's name for a file.
pub fn expand(name: &str) -> PathBuf {
    match (name.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => Path::new(".").join(name),
    }
}

pub fn real_path(name: &str) -> Fallible<PathBuf> {
    followed(&expand(name))
}

/// Takes a list such as "run,net=example.org". Only a folder's name may hold a space.
pub fn open_doors(doors: &str) -> Fallible<()> {
    for item in doors.split(',').map(str::trim) {
        let is_host = |name: &str| host_of(&format!("http://{name}")).is_ok_and(|it| it == name);
        match item.split_once('=') {
            None if item.split_whitespace().all(|name| named(name).next().is_some()) => {
                item.split_whitespace().flat_map(named).for_each(|door| grant(door, None))
            }
            Some(("net", host)) if is_host(&host.to_lowercase()) => {
                grant(Door::Net, Some(host.to_lowercase()))
            }
            Some(("env", name)) if !name.is_empty() && !name.contains([' ', '=']) => {
                grant(Door::Env, Some(name.into()))
            }
            Some((name @ ("read" | "files"), folder)) if !folder.is_empty() => {
                let folder = real_path(folder)?.display().to_string();
                named(name).for_each(|door| grant(door, Some(folder.clone())))
            }
            _ => {
                let doors = "net, read, files, run, env or all, \
                    or net=HOST, read=FOLDER, files=FOLDER or env=NAME";
                let words = format!("--allow and AGENT_ALLOW take {doors}, not {item:?}.");
                return fail(Kind::Usage, words);
            }
        }
    }
    Ok(())
}

fn named(name: &str) -> impl Iterator<Item = Door> {
    let is_named = move |door: &Door| name == door.name() || (name == "all" && *door != Door::Read);
    DOORS.into_iter().filter(is_named)
}

/// The doors that are open, as --allow would spell them.
pub fn open_list() -> Vec<String> {
    GRANTS.with_borrow(|grants| grants.iter().map(|it| it.door.flag(&it.scope)).collect())
}

/// May a form read this file without asking?
pub fn may_read(path: &str) -> bool {
    is_open(Door::Read, path)
}

/// Is any file open to forms? Then the model is told where it works.
pub fn may_read_any() -> bool {
    GRANTS.with_borrow(|grants| grants.iter().any(|it| it.door.includes(Door::Read)))
}

fn grant(door: Door, scope: Option<String>) {
    GRANTS.with_borrow_mut(|grants| grants.push(Grant { door, scope }));
}

/// A path has to be real. Only a door that is wide open admits the empty target.
pub fn is_granted(door: Door, target: &str) -> bool {
    let covers = |scope: &String| match door {
        Door::Read | Door::Files => Path::new(target).starts_with(scope),
        _ => scope == target,
    };
    let admits = |it: &Grant| it.door.includes(door) && it.scope.as_ref().is_none_or(covers);
    GRANTS.with_borrow(|grants| grants.iter().any(admits))
}

pub fn is_open(door: Door, path: &str) -> bool {
    real_path(path).is_ok_and(|path| is_granted(door, &path.to_string_lossy()))
}

pub fn first_open_folder() -> Option<String> {
    GRANTS.with_borrow(|grants| grants.iter().find(|it| it.door == Door::Files)?.scope.clone())
}

/// Passes if each door in `needs` is open for its target, or else if the user agrees to `action`.
pub fn permit(needs: &[(Door, String)], action: &str, contents: Contents) -> Fallible<()> {
    let shut = needs.iter().filter(|(door, target)| !is_granted(*door, target));
    let mut wanted = Vec::from_iter(shut.map(|(door, it)| (*door, narrowest_scope(*door, it))));
    wanted.dedup();
    if wanted.is_empty() {
        return Ok(());
    }
    let flags = Vec::from_iter(wanted.iter().map(|(door, scope)| door.flag(scope))).join(",");
    let refusal = format!("not allowed: the user must pass --allow {flags}");
    match ask_user(action, contents, &flags).as_deref() {
        Some("y" | "yes") => {}
        Some("a" | "always") => wanted.into_iter().for_each(|(door, scope)| grant(door, scope)),
        Some(_) => return fail(Kind::Refused, refusal + " (they were asked, and said no)"),
        None => {
            // With no trace, a job that met a shut door would look like one that worked.
            if QUIET.load(Relaxed)
                && !REPORTED.with_borrow(|doors| wanted.iter().all(|it| doors.contains(&it.0)))
            {
                REPORTED.with_borrow_mut(|doors| doors.extend(wanted.iter().map(|(door, _)| door)));
                complain(format!("a form met a shut door. To open it, pass --allow {flags}"));
            }
            return fail(Kind::Refused, refusal);
        }
    }
    Ok(())
}

fn narrowest_scope(door: Door, target: &str) -> Option<String> {
    let path = Path::new(target);
    match door {
        Door::Run => None,
        Door::Read | Door::Files if !path.is_dir() => {
            Some(path.parent().unwrap_or(path).display().to_string())
        }
        _ => Some(target.into()),
    }
}
