//! The skills file, a folder with a file for each large value that it names, and the user's own
//! skills. `lisp/tool/` makes sense of their text. Here it is only read and written.

use crate::runtime::door::{self, TIME_LIMIT};
use crate::runtime::extras::memory;
use crate::runtime::extras::settings::{Command, settings};
use crate::runtime::machine::{self, Value, Value::Nil, elements, intern, list, string, text};
use crate::runtime::os::{self, Failure, Fallible, Kind, SEALED, fail};
use crate::{argument, calls_in, recall};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tinyjson::JsonValue;

const FILE: &str = ".skills.lisp";
const VALUES: &str = ".skills.values";

static HAS_LOADED: AtomicBool = AtomicBool::new(false);

fn beside_memory(ending: &str) -> Option<PathBuf> {
    settings().memory.map(|memory| os::beside(memory, ending))
}

fn users_file() -> Option<PathBuf> {
    os::user_folder().map(|folder| folder.join("skills.lisp"))
}

/// What this run saves, for `%*keeping*`.
pub fn keeping() -> Value {
    match settings().writable_memory() {
        None => Nil,
        Some(_) if settings().command == Command::Eval => intern(":CHANGES"),
        Some(_) => intern(":ALL"),
    }
}

/// Calls one of the Lisp functions that handle skills. Whatever they run can only compute.
pub fn sealed(function: &str, arguments: &[Value]) -> Fallible<Value> {
    let was_sealed = SEALED.swap(true, Relaxed);
    let allowed = 2 * TIME_LIMIT.get() + Duration::from_secs(300);
    let result = door::enter("%WITH-SKILLS", &[intern(function), list(arguments)], allowed);
    SEALED.store(was_sealed, Relaxed);
    result
}

fn strings(list: Value) -> Vec<String> {
    elements(&list).unwrap_or_default().iter().map(text).collect()
}

/// The name of each definition, and a line that describes it.
pub fn descriptions() -> Fallible<Vec<(String, String)>> {
    let all = if machine::has_started() { strings(sealed("%SKILL-LINES", &[])?) } else { vec![] };
    Ok(all.as_chunks().0.iter().cloned().map(From::from).collect())
}

/// Loads the user's skills once, and then what is new in the skills file. If there never was such a
/// file, the definitions are in the memory, which is read unless its `history` is given.
pub fn load(history: Option<&[JsonValue]>) -> Fallible<()> {
    let is_first = !HAS_LOADED.swap(true, Relaxed);
    if let Some(file) = users_file().filter(|_| is_first) {
        load_file(&file, "%LOAD-USERS-SKILLS", || Ok(()));
    }
    if let Some(file) = beside_memory(FILE) {
        load_file(&file, "%LOAD-SKILLS", || if is_first { recover(history) } else { Ok(()) });
    }
    os::check_interrupt()
}

/// Hands the text of `file` to a Lisp `function`, and tells the user of what did not load.
fn load_file(file: &Path, function: &str, if_missing: impl Fn() -> Fallible<()>) {
    let skipped = os::read_text(file).and_then(|text| match text {
        Some(text) => sealed(function, &[string(text)]).map(strings),
        None => if_missing().map(|()| vec![]),
    });
    let name = file.display();
    match skipped {
        Ok(forms) => forms.iter().for_each(|it| os::complain(format!("{name}: skipped {it}"))),
        Err(failure) => os::complain(format!("{}. The skills were not loaded.", failure.words)),
    }
}

fn recover(history: Option<&[JsonValue]>) -> Fallible<()> {
    let Some(history) = history else {
        return recover(Some(&recall(settings().memory.unwrap_or(memory::path()))?));
    };
    let signs = ["(def", "makunbound", "(set", "package", "(import", "(export"];
    let forms = history.iter().flat_map(calls_in).filter_map(|call| argument(call, "form"));
    let forms = forms.filter(|form| signs.iter().any(|sign| form.to_lowercase().contains(sign)));
    let forms = Vec::from_iter(forms.map(string));
    if !forms.is_empty()
        && sealed("%REPLAY-SKILLS", &[list(&forms)])? != Nil
        && keeping() == intern(":ALL")
    {
        _ = save(); // a failure has been shown
    }
    Ok(())
}

/// The text of a large value, and the path of its file.
pub fn stored_value(name: &str) -> Fallible<(String, PathBuf)> {
    let folder = beside_memory(VALUES).unwrap_or_default();
    let file = folder.join(name);
    let missing = format!("The file {}, which held the value, is missing.", file.display());
    let text = os::entry_in(&folder, name).map_or(Ok(None), |listed| os::read_text(&listed))?;
    let text = text.ok_or(Failure::new(Kind::Missing, missing))?;
    // Loading it should not use up the time of the form that asks for it.
    machine::TIME_LEFT.fetch_add(text.len() as i64 / 200, Relaxed);
    Ok((text, file))
}

/// Writes what has changed into the file as it is now, which a person may have edited meanwhile.
pub fn save() -> Fallible<()> {
    let Some(memory) = settings().writable_memory() else { return Ok(()) };
    let [file, folder] = [FILE, VALUES].map(|ending| os::beside(memory, ending));
    let attempt = || -> Fallible<()> {
        let _lock = memory::lock()?;
        let old = os::read_text(&file)?.unwrap_or_default();
        let merged = strings(sealed("%MERGED-SKILLS", &[string(&old)])?);
        let [new, values @ ..] = &merged[..] else { return Ok(()) };
        // In this order, a crash leaves every value that the skills file names.
        for [name, value] in values.as_chunks().0 {
            os::save(&folder.join(name), value)?;
        }
        if *new != old {
            os::save(&file, new)?;
        }
        let is_dropped = |name: &String| old.contains(name) && !new.contains(name);
        for name in os::names_in(&folder).into_iter().filter(is_dropped) {
            _ = os::delete(&folder.join(name)); // it would only take room
        }
        sealed("%SKILLS-SAVED", &[]).map(drop)
    };
    attempt().inspect_err(|it| os::complain(format!("the skills were not saved: {}", it.words)))
}

/// --keep: copies the definitions with these `names` to the user's own skills, and says what it did.
pub fn keep(names: &[String]) -> Fallible {
    let Some(file) = users_file() else {
        return fail(Kind::Fatal, "--keep needs HOME or XDG_CONFIG_HOME, to know where to write.");
    };
    let old = os::read_text(&file)?;
    load(None)?;
    let copied = sealed("%COPY-SKILLS", &[list(&Vec::from_iter(names.iter().map(string)))]);
    let mut lines = strings(copied.map_err(|failure| failure.during("nothing was kept"))?);
    let _lock = os::lock(&file)?;
    if lines.is_empty() || os::read_text(&file)? != old {
        return fail(Kind::Fatal, format!("{} has just been changed. Try again.", file.display()));
    }
    os::save(&file, lines.remove(0))?;
    Ok(format!("{}\nThey are in {}, and load in every folder.", lines.join("\n"), file.display()))
}
