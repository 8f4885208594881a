//! Which doors are open, and the one check of them.

use super::{Access, ask_user, real_path};
use crate::kernel::machine::is_trusted;
use crate::kernel::os::{Fallible, Kind, fail, host_of};
use std::cell::RefCell;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Door {
    Net,
    Files,
    Run,
    Env,
}

pub const DOORS: [Door; 4] = [Door::Net, Door::Files, Door::Run, Door::Env];

impl Door {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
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
    /// What the user has let the running form do to which file, so as not to be asked twice.
    pub static CONSENTS: RefCell<Vec<(Access, PathBuf)>> = const { RefCell::new(vec![]) };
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
            Some(("files", folder)) if !folder.is_empty() => {
                grant(Door::Files, Some(real_path(folder)?.display().to_string()))
            }
            _ => {
                let doors = "net, files, run, env or all, or net=HOST, files=FOLDER or env=NAME";
                let words = format!("--allow and AGENT_ALLOW take {doors}, not {item:?}.");
                return fail(Kind::Usage, words);
            }
        }
    }
    Ok(())
}

fn named(name: &str) -> impl Iterator<Item = Door> {
    DOORS.into_iter().filter(move |door| name == "all" || name == door.name())
}

/// The doors that are open, as --allow would spell them.
pub fn open_list() -> Vec<String> {
    GRANTS.with_borrow(|grants| grants.iter().map(|it| it.door.flag(&it.scope)).collect())
}

/// May a form read this file without asking?
pub fn may_read(path: &str) -> bool {
    is_open(Door::Files, path)
}

/// Is any file open to forms? Then the model is told where it works.
pub fn may_read_any() -> bool {
    GRANTS.with_borrow(|grants| grants.iter().any(|it| it.door == Door::Files))
}

fn grant(door: Door, scope: Option<String>) {
    GRANTS.with_borrow_mut(|grants| grants.push(Grant { door, scope }));
}

/// A path has to be real. Only a door that is wide open admits the empty target.
pub fn is_granted(door: Door, target: &str) -> bool {
    let covers = |scope: &String| match door {
        Door::Files => Path::new(target).starts_with(scope),
        _ => scope == target,
    };
    let admits = |it: &Grant| it.door == door && it.scope.as_ref().is_none_or(covers);
    GRANTS.with_borrow(|grants| grants.iter().any(admits))
}

pub fn is_open(door: Door, target: &str) -> bool {
    match door {
        Door::Files => {
            real_path(target).is_ok_and(|path| is_granted(door, &path.to_string_lossy()))
        }
        _ => is_granted(door, target),
    }
}

pub fn first_open_folder() -> Option<String> {
    GRANTS.with_borrow(|grants| grants.iter().find(|it| it.door == Door::Files)?.scope.clone())
}

/// Passes if `door` is open for each of `targets`, or else if the user agrees to `action`.
pub fn permit(door: Door, targets: &[String], action: &str) -> Fallible<()> {
    let shut = targets.iter().filter(|target| !is_trusted() && !is_granted(door, target));
    let mut scopes = Vec::from_iter(shut.map(|target| narrowest_scope(door, target)));
    scopes.dedup();
    if scopes.is_empty() {
        return Ok(());
    }
    let flags = Vec::from_iter(scopes.iter().map(|scope| door.flag(scope))).join(",");
    let choices = format!("y = yes, n = no, a = always in this run, as --allow {flags}: ");
    let refusal = format!("not allowed: the user must pass --allow {flags}");
    match ask_user(&format!("A form wants to {action}\nAllow it? {choices}")).as_str() {
        "y" | "yes" => {}
        "a" | "always" => scopes.into_iter().for_each(|scope| grant(door, scope)),
        "" => return fail(Kind::Refused, refusal),
        _ => return fail(Kind::Refused, refusal + " (they were asked, and said no)"),
    }
    Ok(())
}

fn narrowest_scope(door: Door, target: &str) -> Option<String> {
    let path = Path::new(target);
    match door {
        Door::Run => None,
        Door::Files if !path.is_dir() => path.parent().map(|folder| folder.display().to_string()),
        _ => Some(target.into()),
    }
}
