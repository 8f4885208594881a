//! The shape of the source, and what the lazy loader needs of the library.
use crate::{harness::*, server::quote};
use std::{fs, path::Path};

const KERNEL: &str = include_str!("../../main.rs");

fn library() -> Vec<(String, String)> {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("lisp")).unwrap();
    let files = folders.flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap());
    files
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "lisp"))
        .map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn it_keeps_its_shape() {
    for (path, text) in library().iter().chain([&("main.rs".into(), KERNEL.into())]) {
        assert_eq!(text.lines().find(|line| line.chars().count() > 100), None, "in {path}");
    }
}

#[test]
fn each_public_definition_has_a_docstring() {
    let form = r#"(loop with text = (sys::%library)
          for (name definer start) in (sys::%library-definitions)
          for end = (search (format nil "~%(") text :start2 (1+ start))
          when (member definer '("defun" "defmacro" "defvar" "defconstant") :test #'equal)
            unless (some #'stringp (cdddr (sys::%read (subseq text start end)))) collect name)"#;
    assert_eq!(Agent::new().eval(form), "NIL");
}

/// Calls of a primitive's name never reach a function of that name, unless through `funcall`.
#[test]
fn no_private_function_hides_behind_a_primitive() {
    let all: String = library().into_iter().map(|(_, text)| text).collect();
    for primitive in all.lines().filter_map(|line| line.strip_prefix("(%defprimitive %")) {
        lacks(&all, &format!("\n(defun %{} ", primitive.split(' ').next().unwrap()));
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
    for (path, text) in library() {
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
fn the_readme_shows_the_real_loop() {
    let start = KERNEL.find("fn agent_loop(").unwrap();
    let length = KERNEL[start..].find("\n}\n").unwrap() + 3;
    has(
        include_str!("../../README.md"),
        &format!("```rust\n{}```", &KERNEL[start..start + length]),
    );
}
