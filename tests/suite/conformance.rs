//! Model-written cases, each with the answers that SBCL gave.
use crate::{harness::*, server::*};

/// The same text, except that floats may differ in the ninth digit and an error's words are free.
pub fn same(expected: &str, got: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        let text = text.find("ERROR:").map_or(text, |at| &text[..at + 6]);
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

pub fn run(cases: &str) {
    let mut misses = String::new();
    for case in cases.lines().map(|line| line.parse().unwrap()) {
        let calls = items(&field(&case, "calls"));
        let forms: Vec<String> = calls.iter().map(|call| text(call, "form")).collect();
        let agent = Agent::new().with("AGENT_TIMEOUT", "300");
        for (call, got) in
            calls.iter().zip(agent.calls(&forms.iter().map(String::as_str).collect::<Vec<_>>()))
        {
            let expected = text(call, "result");
            if !same(&expected, &got) {
                misses += &format!("{}\n  expected {expected}\n  got {got}\n", text(&case, "name"));
            }
        }
    }
    assert!(misses.is_empty(), "{misses}");
}

#[test]
fn data() {
    run(include_str!("../cases/data.jsonl"));
}

#[test]
fn numbers() {
    run(include_str!("../cases/numbers.jsonl"));
}

#[test]
fn everyday() {
    run(include_str!("../cases/everyday.jsonl"));
}

#[test]
fn corners() {
    run(include_str!("../cases/corners.jsonl"));
}

#[test]
fn forms() {
    run(include_str!("../cases/forms.jsonl"));
}
