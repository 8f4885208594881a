//! The shape of the source, and what the lazy loader needs of the library.
use crate::{harness::*, server::quote};
use std::fs;
use std::path::{Path, PathBuf};

const MAIN: &str = include_str!("../../main.rs");

fn library() -> Vec<(String, String)> {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime/lisp")).unwrap();
    let folders = folders.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let files = folders.flat_map(|folder| fs::read_dir(folder).unwrap());
    files
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "lisp"))
        .map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// The definer and the name of each member of each `%deffamily`. They are worked out here from the
/// tables, so that a member which the index misses is noticed.
fn family_members() -> Vec<String> {
    let all = String::from_iter(library().into_iter().map(|it| it.1));
    let families = all.split("\n(").filter(|form| form.starts_with("%deffamily "));
    let families = Vec::from_iter(families.map(|form| format!("({form}\n")));
    let list = r#"
        (flet ((spell (it) (if (sys::%namep it) (sys::%name it) (princ-to-string it))))
          (dolist (text (uiop:split-string *input* :separator '(#\Page)))
            (destructuring-bind (columns rows &rest templates) (rest (sys::%read text))
              (dolist (row (mapcar #'alexandria:ensure-list rows))
                (assert (= (length row) (length columns)))
                (loop for (definer pattern) in templates
                      for name = (spell pattern)
                      do (loop for column in columns and cell in row
                               do (setq name (sys::%replace-all (spell column) (spell cell) name)))
                         (format t "(~(~a ~a~) ~%" (spell definer) name))))))"#;
    let listed = Agent::new().pipe(&["--eval", list], families.join("\u{c}").as_bytes()).out;
    let members = listed.lines().filter(|line| line.starts_with('('));
    let members = Vec::from_iter(members.map(String::from));
    assert!(members.len() > 400, "{listed}");
    members
}

#[test]
fn no_line_is_too_long() {
    for (path, text) in library().iter().chain([&("main.rs".into(), MAIN.into())]) {
        assert_eq!(text.lines().find(|line| line.chars().count() > 100), None, "in {path}");
    }
}

#[test]
fn each_public_definition_has_a_docstring() {
    let is_public = |form: &&str| {
        let mut words = form.split([' ', '\n']);
        ["defun", "defmacro", "defvar", "defconstant"].contains(&words.next().unwrap())
            && !words.next().unwrap().starts_with('%')
    };
    let all = String::from_iter(library().into_iter().map(|it| it.1));
    let forms = all.split("\n(").filter(is_public).map(|form| format!("({form}\n"));
    let forms = Vec::from_iter(forms);
    let check = r#"(loop for text in (uiop:split-string *input* :separator '(#\Page))
                         for form = (sys::%read text)
                         unless (some #'stringp (cdddr form)) collect (second form))"#;
    Agent::new().pipe(&["--eval", check], forms.join("\u{c}").as_bytes()).answers("NIL");

    // A brace would be a column that the family does not have.
    let members = family_members();
    let members = Vec::from_iter(members.iter().map(|line| &line[1..]).filter(is_public));
    let check = r#"(loop for line in (uiop:split-string *input* :separator '(#\Page))
                         for (definer name) = (uiop:split-string (string-upcase line))
                         for type = (if (search definer "DEFUN DEFMACRO") 'function 'variable)
                         for doc = (documentation (read-from-string name) type)
                         when (or (not doc) (find #\{ doc)) collect name)"#;
    Agent::new().pipe(&["--eval", check], members.join("\u{c}").as_bytes()).answers("NIL");
    assert!(forms.len() + members.len() > 800);
}

/// Calls of a primitive's name never reach a function of that name, unless through `funcall`.
#[test]
fn no_private_function_hides_behind_a_primitive() {
    let all: String = library().into_iter().map(|(_, text)| text).collect();
    let all = all + &family_members().join("\n");
    for primitive in all.lines().filter_map(|line| line.strip_prefix("(%defprimitive %")) {
        let name = primitive.split(' ').next().unwrap();
        let is_fallback = primitive.contains(&format!("(funcall '%{name} "));
        assert_eq!(all.contains(&format!("\n(defun %{name} ")), is_fallback, "%{name}");
    }
}

/// A macro that needs itself in order to be read fails only when it is the first one needed.
#[test]
fn each_definition_loads_first() {
    let slots = [
        " defvar defconstant ",
        " defun defgeneric ",
        " defmacro define-compiler-macro ",
        " %defprimitive ",
        " defsetf define-setf-expander ",
        " deftype define-condition ",
    ];
    let agent = Agent::new().with("AGENT_ALLOW", "all").with("AGENT_MEMORY", "/dev/null");
    let mut loads = vec![];
    for (path, text) in
        library().into_iter().chain([("a family".into(), family_members().join("\n"))])
    {
        let others = ["(%slot", "(%defrecord", "(%deffamily"];
        for line in text.lines().filter(|line| {
            line.starts_with('(') && !others.iter().any(|other| line.starts_with(other))
        }) {
            let words: Vec<&str> = line[1..].split(' ').collect();
            let slot = slots.iter().position(|names| names.contains(&format!(" {} ", words[0])));
            let load = format!(
                "(sys::%slot (sys::%intern {}) {})",
                quote(&words[1].to_uppercase()),
                slot.expect(&path)
            );
            assert!(!loads.contains(&load), "{line} is defined twice");
            if slot == Some(2) {
                agent.run(&["--eval", &format!("{load} 1")]).answers("1");
            }
            loads.push(load);
        }
    }
    assert_eq!(agent.calls(&[&(loads.join(" ") + " 1")]), ["1"]);
    let sources = loads.join(" ").replace("%slot (sys::%intern", "%definition (string");
    assert_eq!(agent.calls(&[&format!("(position nil (list {sources}))")]), ["NIL"]);
}

pub fn rust_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(Some(path.with_extension("rs")).filter(|file| file.exists())),
    }
}

fn code_in(file: &Path) -> String {
    let source = fs::read_to_string(file).unwrap();
    String::from_iter(
        source.lines().map(|line| line.split("//").next().unwrap().to_string() + "\n"),
    )
}

/// The names that follow `prefix` in the paths of `code`. For `super::{a, b::c}` they are a and b.
fn names_after(code: &str, prefix: &str) -> Vec<String> {
    let is_name = |it: char| it.is_alphanumeric() || it == '_';
    let mut names = vec![];
    for rest in code.split(prefix).skip(1) {
        let mut depth = 0;
        for piece in rest.split_inclusive(['{', '}', ',']) {
            if depth == 0 || (depth == 1 && rest.starts_with('{')) {
                names.extend(piece.trim_start().split(|it| !is_name(it)).next().map(String::from));
            }
            depth += i32::from(piece.ends_with('{')) - i32::from(piece.ends_with('}'));
            if depth <= 0 || !rest.starts_with('{') {
                break;
            }
        }
    }
    names.retain(|name| !name.is_empty() && name != "self");
    names
}

/// Returns each use of a later module by an earlier one, in `folder` and in the folders within it.
/// A folder's own `mod.rs` counts as its last module. `path` is the folder's, as Rust spells it.
fn uses_out_of_order(folder: &Path, path: &str) -> Vec<String> {
    let listing = code_in(&folder.join("mod.rs"));
    let declared =
        listing.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
    let modules = Vec::from_iter(declared.map(|rest| rest.split(';').next().unwrap()));
    let exports = |module: &&str| names_after(&listing, &format!("use {module}::"));
    let mut faults = vec![];
    for (i, module) in modules.iter().enumerate() {
        let mut allowed = Vec::from_iter(modules[..=i].iter().flat_map(exports));
        allowed.extend(modules[..=i].iter().map(|name| name.to_string()));
        for file in rust_files(&folder.join(module)) {
            let mut used = names_after(&code_in(&file), &format!("{path}::"));
            if file == folder.join(module).with_extension("rs")
                || file == folder.join(module).join("mod.rs")
            {
                used.extend(names_after(&code_in(&file), "super::"));
            }
            used.retain(|name| !allowed.contains(name) && name != "PRIMITIVES");
            faults.extend(used.iter().map(|name| format!("{} uses {name}", file.display())));
        }
        if folder.join(module).is_dir() {
            faults.extend(uses_out_of_order(&folder.join(module), &format!("{path}::{module}")));
        }
    }
    faults
}

#[test]
fn each_module_uses_only_those_before_it() {
    let runtime = Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime");
    assert_eq!(uses_out_of_order(&runtime, "runtime"), [""; 0]);

    let sample = Agent::new();
    sample.write("mod.rs", "mod a;\nmod b;\npub use b::{f, g};");
    sample.write("a.rs", "use super::{a::x, g};\nuse crate::top::b::f;");
    sample.write("b.rs", "use super::a::x;");
    assert_eq!(uses_out_of_order(&sample.folder, "top").len(), 2);
}

/// A reader can see where each name comes from. Only the variants of an enum may come unlisted.
#[test]
fn nothing_comes_from_a_glob() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for file in rust_files(&root.join("runtime")).into_iter().chain([root.join("main.rs")]) {
        lacks(&code_in(&file).replace("Value::*", ""), "::*");
    }
}

#[test]
fn the_manual_names_only_flags_and_variables_that_the_help_has() {
    let help = Agent::new().run(&["--help"]).out;
    let manual = include_str!("../../README.md");
    let words = manual.split(|sign: char| !sign.is_ascii_alphanumeric() && !"-_".contains(sign));
    let of_other_programs = [
        "--release",
        "--no-default-features",
        "--features",
        "--rm",
        "--user",
        "--locked",
        "--path",
    ];
    let ours = words.filter(|word| word.starts_with("AGENT_") || word.starts_with("--"));
    for word in ours.filter(|word| !of_other_programs.contains(word) && !word.ends_with('-')) {
        has(&help, &format!(" {word} "));
    }
}
