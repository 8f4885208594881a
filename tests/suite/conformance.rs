//! Model-written cases, each with the answers that SBCL gave.
use crate::{harness::*, server::*};
use std::fs;

/// An error's words are our own, but it is of one of these kinds just when SBCL's is. Each kind has
/// the words that show it. The last is for what goes wrong only here.
const KINDS: &[&[&str]] = &[
    &["is undefined", "is a macro, not a function"],
    &["is unbound"],
    &["DIVISION-BY-ZERO"],
    &["FLOATING-POINT-OVERFLOW"],
    &["Invalid index"],
    &["junk in string"],
    &["error in FORMAT"],
    &["not support", "not allowed: ", "Out of time", "exhausted", "its report failed"],
];

/// Was the same printed, and was the value the same or the error of the same kind?
pub fn same(expected: &str, got: &str) -> bool {
    let got = &without_more_values(got);
    match (expected.split_once("ERROR:"), got.split_once("ERROR:")) {
        (Some(theirs), Some(ours)) => same_text(theirs.0, ours.0) && same_error(theirs.1, ours.1),
        _ => same_text(expected, got),
    }
}

fn same_error(expected: &str, got: &str) -> bool {
    let expected = &Vec::from_iter(expected.split_whitespace()).join(" ");
    let is_of = |kind: &[&str], message: &str| kind.iter().any(|words| message.contains(words));
    KINDS.iter().all(|kind| is_of(kind, expected) == is_of(kind, got))
        && culprit(expected).is_none_or(|culprit| got.contains(culprit))
}

/// The function that SBCL missed or the value that it refused, less its package, unless that has
/// no lasting name.
fn culprit(message: &str) -> Option<&str> {
    let rest = message.strip_prefix("The function ").or(message.strip_prefix("The value "))?;
    let culprit = rest.split(" is ").next().filter(|culprit| !culprit.contains("#<"))?;
    culprit.rsplit(':').next()
}

/// Floats may differ in the ninth digit.
fn same_text(expected: &str, got: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        let numeric = |c: &char| c.is_ascii_digit() || ".e-".contains(*c);
        let chars: Vec<char> = text.chars().collect();
        chars.chunk_by(|a, b| numeric(a) == numeric(b)).map(String::from_iter).collect()
    };
    let close = |a: &String, b: &String| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(x), Ok(y)) if a.contains('.') && a.len() > 10 => (x - y).abs() <= x.abs() * 1e-9,
        _ => a == b,
    };
    let (expected, got) = (words(expected), words(got));
    expected.len() == got.len() && expected.iter().zip(&got).all(|(a, b)| close(a, b))
}

/// What is wrong with our answers to one case, if anything.
fn misses(line: &str) -> String {
    let case = line.parse().unwrap();
    let calls = items(&field(&case, "calls"));
    let forms = Vec::from_iter(calls.iter().map(|call| text(call, "form")));
    let agent = Agent::new().with("AGENT_TIMEOUT", "300");
    let results = match &forms[..] {
        [form] => vec![agent.eval(form)], // which takes a fraction of a question's time
        _ => agent.calls(&Vec::from_iter(forms.iter().map(String::as_str))),
    };
    let mut misses = String::new();
    for (call, got) in calls.iter().zip(results) {
        let expected = text(call, "result");
        if !same(&expected, &got) {
            misses += &format!("{}\n  expected {expected}\n  got {got}\n", text(&case, "name"));
        }
    }
    misses
}

/// Checks the cases, of which each line holds one.
fn run(cases: &str) {
    let misses = on_a_pool(&Vec::from_iter(cases.lines()), |line| misses(line)).concat();
    assert!(!cases.is_empty() && misses.is_empty(), "{misses}");
}

/// `CASES=regex cargo test every_case_file` runs only the files with that in their names.
#[test]
fn every_case_file() {
    let wanted = std::env::var("CASES").unwrap_or_default();
    let files =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap().flatten();
    let files = files.filter(|file| file.file_name().to_string_lossy().contains(&wanted));
    run(&String::from_iter(files.map(|file| fs::read_to_string(file.path()).unwrap())));
}

#[test]
fn not_any_error_will_do() {
    let refused = "ERROR: The value\n  -1\nis not of type\n  UNSIGNED-BYTE";
    assert!(same(refused, "ERROR: The value -1 is not of type (INTEGER 0)"));
    assert!(!same(refused, "ERROR: The value NIL is not of type LIST"));
    assert!(!same("ERROR: duplicate slot name X", "ERROR: The function DEFSTRUCT is undefined."));
    assert!(!same("ERROR: The function A::F is undefined.", "ERROR: The function G is undefined."));
    assert!(!same("1\nERROR: too many dots", "ERROR: too many dots"));
}
