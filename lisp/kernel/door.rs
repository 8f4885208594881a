//! The door. Lisp has no other way to the system, and all that passes is checked by `permit`.

use crate::*;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

const DOORS: [&str; 5] = ["net", "files", "run", "env", "all"];

/// An open door. With a scope, it is open for that host, variable or real folder alone.
struct Grant {
    door: String,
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
            None if item.split_whitespace().all(|door| DOORS.contains(&door)) => {
                item.split_whitespace().for_each(|door| grant(door, None))
            }
            Some(("net", host)) if is_host(&host.to_lowercase()) => {
                grant("net", Some(host.to_lowercase()))
            }
            Some(("env", name)) if !name.is_empty() && !name.contains([' ', '=']) => {
                grant("env", Some(name.into()))
            }
            Some(("files", folder)) if !folder.is_empty() => {
                grant("files", Some(real_path(folder)?.display().to_string()))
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

fn grant(door: &str, scope: Option<String>) {
    GRANTS.with_borrow_mut(|grants| grants.push(Grant { door: door.into(), scope }));
}

/// A path has to be real. Only a door that is wide open admits the empty target.
pub fn is_granted(door: &str, target: &str) -> bool {
    let covers = |scope: &String| match door {
        "files" => Path::new(target).starts_with(scope),
        _ => scope == target,
    };
    let admits = |it: &Grant| it.door == door && it.scope.as_ref().is_none_or(covers);
    GRANTS.with_borrow(|grants| grants.iter().any(|it| it.door == "all" || admits(it)))
}

pub fn is_open(door: &str, target: &str) -> bool {
    match door {
        "files" => real_path(target).is_ok_and(|path| is_granted(door, &path.to_string_lossy())),
        _ => is_granted(door, target),
    }
}

pub fn first_open_folder() -> Option<String> {
    GRANTS.with_borrow(|grants| grants.iter().find(|it| it.door == "files")?.scope.clone())
}

/// Passes if `door` is open for each of `targets`, or else if the user agrees to `action`.
pub fn permit(door: &str, targets: &[String], action: &str) -> Fallible<()> {
    let shut = targets.iter().filter(|target| !is_trusted() && !is_granted(door, target));
    let mut scopes = Vec::from_iter(shut.map(|target| narrowest_scope(door, target)));
    scopes.dedup();
    if scopes.is_empty() {
        return Ok(());
    }
    let flag = |scope: &Option<_>| scope.as_ref().map_or(door.into(), |it| format!("{door}={it}"));
    let flags = Vec::from_iter(scopes.iter().map(flag)).join(",");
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

fn narrowest_scope(door: &str, target: &str) -> Option<String> {
    let path = Path::new(target);
    match door {
        "run" => None,
        "files" if !path.is_dir() => path.parent().map(|folder| folder.display().to_string()),
        _ => Some(target.into()),
    }
}

/// Bytes on their way to Lisp, which is never shown a key.
pub fn masked(bytes: impl Into<Vec<u8>>) -> Value {
    octets(hide_keys(bytes.into()))
}

/// `(%door door request...)` returns a reply, or a failure as `(:kind "words")`.
pub fn door_primitive(name: &str, args: &[Value]) -> Option<Outcome> {
    Some(Ok(match (name, args) {
        ("%DOOR", [door, request @ ..]) => {
            pass(&text(door), request)?.unwrap_or_else(|failure| failure.to_lisp())
        }
        // These need no permission.
        ("%ENCODE", [characters @ Str(_)]) => octets(text(characters).into_bytes()),
        ("%DECODE-LOSSILY", [raw]) => string(String::from_utf8_lossy(&bytes(raw)?)),
        ("%ZONE", [Int(seconds)]) => string(local_time(*seconds, c"%z")),
        _ => return None,
    }))
}

fn pass(door: &str, request: &[Value]) -> Option<Fallible<Value>> {
    let words = |list: &Value| Some(Vec::from_iter(elements(list)?.iter().map(text)));
    Some(match (door, request) {
        _ if SEALED.load(Relaxed) && !is_trusted() => {
            fail(Kind::Refused, "not allowed: saved skills can only compute while they load")
        }
        ("env", [name]) => read_variable(text(name)),
        ("files", [operation, paths, data]) => {
            use_files(&text(operation), &words(paths)?, bytes(data)?)
        }
        ("run", [command, folder, input, merge]) => {
            run_program(&words(command)?, &text(folder), bytes(input)?, *merge != Nil)
        }
        ("net", [method, url, headers, body, Int(seconds @ 1..1_000_000)]) => {
            exchange(&text(method), &text(url), &words(headers)?, bytes(body)?, *seconds as u64)
        }
        _ => return None,
    })
}

fn read_variable(name: String) -> Fallible<Value> {
    permit("env", std::slice::from_ref(&name), &format!("read the variable {name}"))?;
    let found = ENVIRONMENT.iter().find(|(other, _)| *other == *name);
    Ok(found.map_or(Nil, |(_, value)| masked(value.as_encoded_bytes())))
}
