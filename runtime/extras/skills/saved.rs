//! The skills file, a folder with a file for each large value that it names, and the user's own
//! skills. `lisp/tool/` makes sense of their text. Here it is only read and written.

use crate::runtime::door::{self, TIME_LIMIT};
use crate::runtime::extras::memory;
use crate::runtime::extras::settings::{Command, settings};
use crate::runtime::machine::{self, Value, Value::Nil, elements, intern, list, string, text};
use crate::runtime::os::{self, Fallible, Kind, SEALED};
use crate::{argument, calls_in, recall};
use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tinyjson::JsonValue;

thread_local! {
    /// The text of the skills file when Lisp last agreed with it.
    static LOADED: RefCell<Option<String>> = const { RefCell::new(None) };
    static HAS_LOADED_USERS: Cell<bool> = const { Cell::new(false) };
}

/// The skills file, and the folder of values.
fn places() -> Option<[PathBuf; 2]> {
    settings()
        .memory
        .map(|memory| [".skills.lisp", ".skills.values"].map(|it| os::beside(memory, it)))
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

/// The name of each definition, and a line that describes it. The methods of one name share a line.
pub fn descriptions() -> Fallible<Vec<(String, String)>> {
    let mut lines: Vec<(String, String)> = vec![];
    let all = if machine::has_started() { strings(sealed("%SKILL-LINES", &[])?) } else { vec![] };
    for [name, line] in all.as_chunks().0 {
        match lines.iter_mut().find(|(other, _)| other == name) {
            Some((_, earlier)) => *earlier += &format!(" {line}"),
            None => lines.push((name.clone(), line.clone())),
        }
    }
    Ok(lines)
}

/// Loads the user's skills once, and then what is new in the skills file. If there never was such a
/// file, the definitions are in the memory, which is read unless its `history` is given.
pub fn load(history: Option<&[JsonValue]>) -> Fallible<()> {
    if !HAS_LOADED_USERS.replace(true)
        && let Some(file) = users_file()
    {
        let load = |text| sealed("%LOAD-USERS-SKILLS", &[string(text)]);
        report(&file, os::read_text(&file).and_then(|text| text.map_or(Ok(Nil), load)));
    }
    if let Some([file, _]) = places() {
        let loaded = os::read_text(&file).and_then(|text| {
            let before = LOADED.replace(Some(text.clone().unwrap_or_default()));
            match text {
                Some(text) if Some(&text) != before.as_ref() => {
                    sealed("%LOAD-SKILLS", &[string(text)])
                }
                None if before.is_none() => recover(history).map(|()| Nil),
                _ => Ok(Nil),
            }
        });
        report(&file, loaded);
    }
    os::check_interrupt()
}

fn report(file: &Path, skipped: Fallible<Value>) {
    match skipped.map(strings) {
        Ok(forms) => {
            forms.iter().for_each(|it| os::complain(format!("{}: skipped {it}", file.display())))
        }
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
    let folder = places().map(|[_, folder]| folder).unwrap_or_default();
    let (file, is_listed) = (folder.join(name), os::entry_in(&folder, name).is_some());
    match if is_listed { os::read_text(&file)? } else { None } {
        Some(text) => {
            // Loading it should not use up the time of the form that asks for it.
            machine::TIME_LEFT.fetch_add(text.len() as i64 / 200, Relaxed);
            Ok((text, file))
        }
        None => os::fail(
            Kind::Missing,
            format!("The file {}, which held the value, is missing.", file.display()),
        ),
    }
}

/// Writes what has changed into the file as it is now, which a person may have edited meanwhile.
pub fn save() -> Fallible<()> {
    let Some([file, folder]) = places().filter(|_| keeping() != Nil) else { return Ok(()) };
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
        for name in
            os::names_in(&folder).iter().filter(|it| old.contains(*it) && !new.contains(*it))
        {
            _ = os::delete(&folder.join(name)); // it would only take room
        }
        if LOADED.with_borrow(|loaded| loaded.as_ref() == Some(&old)) {
            LOADED.set(Some(new.clone()));
        }
        sealed("%SKILLS-SAVED", &[]).map(drop)
    };
    attempt().inspect_err(|it| os::complain(format!("the skills were not saved: {}", it.words)))
}

/// --keep: copies the definitions with these `names` to the user's own skills, and says what it did.
pub fn keep(names: &[String]) -> Fallible {
    let Some(file) = users_file() else {
        return os::fail(
            Kind::Fatal,
            "--keep needs HOME or XDG_CONFIG_HOME, to know where to write.",
        );
    };
    let old = os::read_text(&file)?;
    load(None)?;
    let copied = sealed("%COPY-SKILLS", &[list(&Vec::from_iter(names.iter().map(string)))]);
    let mut lines = strings(copied.map_err(|failure| failure.during("nothing was kept"))?);
    let _lock = os::lock(&file)?;
    if lines.is_empty() || os::read_text(&file)? != old {
        return os::fail(
            Kind::Fatal,
            format!("{} has just been changed. Try again.", file.display()),
        );
    }
    os::save(&file, lines.remove(0))?;
    Ok(format!("{}\nThey are in {}, and load in every folder.", lines.join("\n"), file.display()))
}
