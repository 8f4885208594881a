//! The skills file, and a folder with a file for each large value that it names. `lisp/tool/` makes
//! sense of their text; here it is only read and written.

use crate::runtime::door::{self, TIME_LIMIT, run_in_sandbox};
use crate::runtime::extras::memory;
use crate::runtime::extras::settings::{Command, settings};
use crate::runtime::machine::{self, Value, Value::*, elements, intern, list, string, text};
use crate::runtime::os::{
    self, Fallible, SEALED, beside, check_interrupt, complain, delete, names_in, read_text,
};
use crate::{argument, calls_in};
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tinyjson::JsonValue;

thread_local! {
    /// The file's text when the model's image last agreed with it.
    static LOADED: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Returns the skills file and the folder of values.
fn places() -> Option<[PathBuf; 2]> {
    settings().memory.map(|memory| [".skills.lisp", ".skills.values"].map(|it| beside(memory, it)))
}

/// What this run may do to the file, for `%*keeping*`.
pub fn keeping() -> Value {
    match settings().writable_memory() {
        None => Nil,
        Some(_) if settings().command == Command::Eval => intern(":REMOVALS"),
        Some(_) => intern(":ALL"),
    }
}

pub fn keep(_names: &[String]) -> Fallible {
    os::fail(os::Kind::Usage, "--keep is not available yet.")
}

/// Returns the name of each definition, and a line that describes it.
pub fn descriptions() -> Fallible<Vec<(String, String)>> {
    let mut lines: Vec<(String, String)> = vec![];
    if machine::has_started() {
        for [name, line] in strings(&sealed("%SKILL-LINES", &[])?).as_chunks().0 {
            match lines.iter_mut().find(|(other, _)| other == name) {
                Some((_, earlier)) => *earlier += &format!(" {line}"),
                None => lines.push((name.clone(), line.clone())),
            }
        }
    }
    Ok(lines)
}

/// Calls one of the Lisp functions that handle skills. Whatever they run can only compute.
pub fn sealed(function: &str, arguments: &[Value]) -> Fallible<Value> {
    let was_sealed = SEALED.swap(true, Relaxed);
    let allowed = 2 * TIME_LIMIT.get() + Duration::from_secs(300);
    let result = door::enter("%WITH-SKILLS", &[intern(function), list(arguments)], allowed);
    SEALED.store(was_sealed, Relaxed);
    result
}

fn strings(list: &Value) -> Vec<String> {
    elements(list).unwrap_or_default().iter().map(text).collect()
}

/// Loads what is new in the file. If there never was one, the definitions are in the memory,
/// which is read unless its `history` is given.
pub fn load(history: Option<&[JsonValue]>) -> Fallible<()> {
    let Some([path, folder]) = places() else { return Ok(()) };
    let skipped = match read_text(&path) {
        Ok(Some(text)) if LOADED.replace(Some(text.clone())).as_ref() != Some(&text) => {
            sealed("%LOAD-SKILLS", &[list(&[string(&text), stored_values(&folder, &text)])])
        }
        Ok(None) if LOADED.replace(Some(String::new())).is_none() => match history {
            Some(history) => recover(history),
            None => crate::recall(settings().memory.unwrap_or(memory::path()))
                .and_then(|all| recover(&all)),
        },
        Ok(_) => return Ok(()),
        Err(failure) => Err(failure),
    };
    match skipped {
        Ok(skipped) => strings(&skipped)
            .iter()
            .for_each(|problem| complain(format!("{}: skipped {problem}", path.display()))),
        Err(failure) => complain(format!("{}. The skills were not loaded.", failure.words)),
    }
    check_interrupt()
}

/// Returns the name and the text of each file in `folder` that `skills` mentions.
fn stored_values(folder: &Path, skills: &str) -> Value {
    let entry = |name: String| {
        let text = read_text(&folder.join(&name)).map_err(|failure| complain(failure.words));
        Some(list(&[string(name), string(text.ok()??)]))
    };
    let names = names_in(folder).into_iter().filter(|name| skills.contains(name));
    list(&Vec::from_iter(names.filter_map(entry)))
}

fn recover(history: &[JsonValue]) -> Fallible<Value> {
    let calls = history.iter().flat_map(calls_in);
    let forms = Vec::from_iter(calls.filter_map(|call| argument(call, "form")).map(string));
    if !forms.is_empty() {
        sealed("%REPLAY-SKILLS", &[list(&forms)])?;
        if settings().command != Command::Eval && run_in_sandbox("%TOPLEVEL", "")?.skills_changed {
            _ = save(); // a failure has been shown
        }
    }
    Ok(Nil)
}

/// Writes what has changed into the file as it is now, which a person may have edited meanwhile.
pub fn save() -> Fallible<()> {
    let Some([path, folder]) = places().filter(|_| settings().writable_memory().is_some()) else {
        return Ok(());
    };
    let attempt = || -> Fallible<()> {
        let _lock = memory::lock()?;
        let old = read_text(&path)?.unwrap_or_default();
        let merged = sealed("%MERGED-SKILLS", &[string(&old)])?;
        let merged = strings(&merged);
        let [new, warnings, values @ ..] = &merged[..] else { return Ok(()) };
        warnings.lines().for_each(|line| complain(format!("{}: {line}", path.display())));
        // In this order, a crash leaves every value that the skills file names.
        for [name, value] in values.as_chunks().0 {
            os::save(&folder.join(name), value)?;
        }
        if *new != old {
            os::save(&path, new)?;
        }
        for name in names_in(&folder).iter().filter(|it| old.contains(*it) && !new.contains(*it)) {
            _ = delete(&folder.join(name)); // it would only take room
        }
        if LOADED.with_borrow(|loaded| loaded.as_ref() == Some(&old)) {
            LOADED.set(Some(new.into()));
        }
        Ok(())
    };
    attempt().inspect_err(|failure| {
        complain(format!("the skills were not saved: {}", failure.words));
        _ = sealed("%SKILLS-NOT-SAVED", &[]);
    })
}
