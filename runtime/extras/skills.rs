//! The skills file, and a folder with a file for each large value that it names. `lisp/tool/` makes
//! sense of their text; here it is only read and written.

use super::{is_eval, kept_memory, lock_memory, recall_stored, stored_memory};
use crate::runtime::door::{TIME_LIMIT, run_in_sandbox};
use crate::runtime::machine::{
    Image, SYMBOLS, Value, Value::*, elements, intern, list, string, text,
};
use crate::runtime::os::{
    Fallible, SEALED, beside, check_interrupt, complain, delete, enter, names_in, read_text, save,
    with_clock,
};
use crate::{argument, calls_in, text_at};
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
    stored_memory().map(|memory| [".skills.lisp", ".skills.values"].map(|it| beside(memory, it)))
}

/// What this run may do to the file, for `%*keeping*`.
pub fn keeping() -> Value {
    match kept_memory() {
        None => Nil,
        Some(_) if is_eval() => intern(":REMOVALS"),
        Some(_) => intern(":ALL"),
    }
}

/// Returns the name of each definition, followed by a line that describes it.
pub fn skill_lines() -> Fallible<JsonValue> {
    let may_have_any = SYMBOLS.with_borrow(|images| !images[Image::Model as usize].is_empty());
    if may_have_any { sealed("%SKILL-LINES", || Nil) } else { Ok(JsonValue::Array(vec![])) }
}

/// Calls one of the functions that handle skills. Whatever they run can only compute.
pub fn sealed(function: &str, argument: impl FnOnce() -> Value) -> Fallible<JsonValue> {
    let arguments = || vec![intern(function), keeping(), argument()];
    let overall = 2 * TIME_LIMIT.get() + Duration::from_secs(300);
    let was_sealed = SEALED.swap(true, Relaxed);
    let plain = |result: Value| Vec::from_iter(strings(&result).map(JsonValue::from)).into();
    let result = with_clock(overall, || enter(Image::Model, "%WITH-SKILLS", arguments, plain));
    SEALED.store(was_sealed, Relaxed);
    result
}

fn strings(list: &Value) -> impl Iterator<Item = String> {
    elements(list).unwrap_or_default().into_iter().map(|item| text(&item))
}

/// Loads what is new in the file. If there never was one, the definitions are in the memory,
/// which is read unless its `history` is given.
pub fn load_skills(history: Option<&[JsonValue]>) -> Fallible<()> {
    let Some([path, folder]) = places() else { return Ok(()) };
    let skipped = match read_text(&path) {
        Ok(Some(text)) if LOADED.replace(Some(text.clone())).as_ref() != Some(&text) => {
            sealed("%LOAD-SKILLS", || list(&[string(&text), stored_values(&folder, &text)]))
        }
        Ok(None) if LOADED.replace(Some(String::new())).is_none() => match history {
            Some(history) => recover(history),
            None => recall_stored().and_then(|all| recover(&all)),
        },
        Ok(_) => return Ok(()),
        Err(failure) => Err(failure),
    };
    match skipped {
        Ok(skipped) => texts(&skipped)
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

fn texts(array: &JsonValue) -> Vec<&str> {
    let items = array.get::<Vec<_>>().into_iter().flatten();
    items.map(|item| text_at(item, &[])).collect()
}

fn recover(history: &[JsonValue]) -> Fallible<JsonValue> {
    let calls = history.iter().flat_map(calls_in);
    let forms = Vec::from_iter(calls.filter_map(|call| argument(call, "form")).map(string));
    if !forms.is_empty() {
        sealed("%REPLAY-SKILLS", || list(&forms))?;
        if !is_eval() && run_in_sandbox("%TOPLEVEL", "")?.skills_changed {
            _ = save_skills(); // a failure has been shown
        }
    }
    Ok(JsonValue::Null)
}

/// Writes what has changed into the file as it is now, which a person may have edited meanwhile.
pub fn save_skills() -> Fallible<()> {
    let Some([path, folder]) = places().filter(|_| kept_memory().is_some()) else { return Ok(()) };
    let attempt = || -> Fallible<()> {
        let _lock = lock_memory()?;
        let old = read_text(&path)?.unwrap_or_default();
        let merged = sealed("%MERGED-SKILLS", || string(&old))?;
        let [new, warnings, ref values @ ..] = texts(&merged)[..] else { return Ok(()) };
        warnings.lines().for_each(|line| complain(format!("{}: {line}", path.display())));
        // In this order, a crash leaves every value that the skills file names.
        for [name, value] in values.as_chunks().0 {
            save(&folder.join(name), value)?;
        }
        if new != old {
            save(&path, new)?;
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
        _ = sealed("%SKILLS-NOT-SAVED", || Nil);
    })
}
