//! Piped data, as bytes. `lisp/agent/input.lisp` makes text and a question of it.

use super::{check_endpoint, is_set, policy, setting};
use crate::kernel::machine::octets;
use crate::kernel::os::{
    FOR_EVER, Fallible, complain, hide_keys, is_ready, read_capped, reset_spinner, with_clock,
};
use std::fs::File;
use std::io::{self, IsTerminal};

/// Returns all of stdin, or of the file that -f names, as bytes. The form's clock stands still.
pub fn read_data(file: Option<&'static str>) -> Fallible<Vec<u8>> {
    if file.is_none() && io::stdin().is_terminal() {
        return Ok(vec![]);
    }
    reset_spinner(false);
    if file.is_none() && !is_ready(0, 2000) {
        complain("waiting for stdin to end; add </dev/null to skip it.".into());
    }
    let read = with_clock(FOR_EVER, || match file {
        Some(name) => read_capped(File::open(name)?),
        None => read_capped(io::stdin()),
    });
    reset_spinner(true);
    let bytes = read.map_err(|it| it.during(format!("cannot read {}", file.unwrap_or("stdin"))))?;
    Ok(hide_keys(bytes))
}

/// Returns the question: the words on the command line, with any data. With only --new, there is
/// none.
pub fn gather_question() -> Fallible<Option<String>> {
    let words = setting("words").filter(|words| !words.trim().is_empty());
    if words.is_some() {
        check_endpoint()?;
    }
    let piped = if words.is_some() && is_set("--file") { vec![] } else { read_data(None)? };
    if words.is_some() && piped.is_empty() && !is_set("--file") && !is_set("--new") {
        return Ok(words.map(String::from));
    }
    Ok(policy("AGENT-QUESTION", || vec![octets(piped)])?.try_into().ok())
}
