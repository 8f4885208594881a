//! The shape of the source, and what the lazy loader needs of the library.
use crate::{harness::*, server::quote};
use std::{fs, path::Path};

const KERNEL: &str = include_str!("../../main.rs");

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

#[test]
fn no_line_is_too_long() {
    for (path, text) in library().iter().chain([&("main.rs".into(), KERNEL.into())]) {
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
    assert!(forms.len() > 800);
    Agent::new().pipe(&["--eval", check], forms.join("\u{c}").as_bytes()).answers("NIL");
}

/// Calls of a primitive's name never reach a function of that name, unless through `funcall`.
#[test]
fn no_private_function_hides_behind_a_primitive() {
    let all: String = library().into_iter().map(|(_, text)| text).collect();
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
    for (path, text) in library().into_iter() {
        for line in text.lines().filter(|line| {
            line.starts_with('(') && !line.starts_with("(%slot") && !line.starts_with("(%defrecord")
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
}

#[test]
fn each_room_names_only_those_before_it_and_nothing_comes_from_a_glob() {
    let rooms = ["machine", "os", "door", "extras"];
    let kernel = Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime");
    for (i, room) in rooms.iter().enumerate() {
        let mut paths = vec![kernel.join(room)];
        while let Some(path) = paths.pop() {
            if path.is_dir() {
                paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
                continue;
            }
            let source = fs::read_to_string(&path).unwrap();
            let later = rooms[i + 1..].iter().map(|later| format!("runtime::{later}"));
            for banned in later.chain(["crate::*", "super::*", "runtime::*"].map(String::from)) {
                assert!(!source.contains(&banned), "{banned} is in {}", path.display());
            }
        }
    }
    lacks(KERNEL, "::*");
}

#[test]
fn the_manual_names_only_flags_and_variables_that_the_help_has() {
    let help = Agent::new().run(&["--help"]).out;
    let manual = include_str!("../../README.md");
    let words = manual.split(|sign: char| !sign.is_ascii_alphanumeric() && !"-_".contains(sign));
    let of_other_programs = ["--release", "--no-default-features", "--features", "--rm", "--user"];
    let ours = words.filter(|word| word.starts_with("AGENT_") || word.starts_with("--"));
    for word in ours.filter(|word| !of_other_programs.contains(word) && !word.ends_with('-')) {
        has(&help, &format!(" {word} "));
    }
}
