//! What must not be shown. A key never reaches Lisp. A token does, but is masked in what comes out.

use super::{locked, unescaped};
use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex};
use std::{env, ffi::OsString};

/// These hold the keys for the model's server. Neither may reach anything else.
pub const KEY_VARIABLES: [&str; 2] = ["AGENT_API_KEY", "OPENROUTER_API_KEY"];

pub fn env_var(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The keys to hide. A short one, such as "lm-studio", is a placeholder and an ordinary word.
pub static SECRETS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let keys = KEY_VARIABLES.into_iter().filter_map(env_var).map(|key| key.trim().to_string());
    keys.filter(|key| key.len() >= 16).collect()
});

/// The environment that we were started in, less the keys: what forms and programs may see.
pub static ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| {
    env::vars_os().filter(|(name, _)| !KEY_VARIABLES.iter().any(|key| name == key)).collect()
});

/// Overwrites each key with stars.
pub fn hide_keys(mut bytes: Vec<u8>) -> Vec<u8> {
    for key in SECRETS.iter().map(String::as_bytes) {
        let is_key = |window: &[u8]| window[0] == key[0] && window == key;
        let mut rest = &mut bytes[..];
        while let Some(start) = rest.windows(key.len()).position(is_key) {
            rest[start..start + key.len()].fill(b'*');
            rest = &mut rest[start + key.len()..];
        }
    }
    bytes
}

pub static TOKENS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Notes that a form has read a variable. If its name suggests a secret, each line of its value is
/// a token, unless it is so short that it could be an ordinary word.
pub fn note_variable(name: &str, value: &str) {
    const SIGNS: &str = "KEY TOKEN SECRET PASS CREDENTIAL COOKIE WEBHOOK AUTH_ _PAT_ _PWD_ _DSN_";
    let name = name.to_uppercase() + "_";
    if SIGNS.split(' ').any(|sign| name.contains(sign)) {
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= 8);
        locked(&TOKENS).extend(lines.map(String::from));
    }
}

/// Overwrites each token with stars, however a URL, JSON or the printer has spelt it.
pub fn hide_tokens(text: String) -> String {
    let mut bytes = text.into_bytes();
    // One token may begin another, which then sorts after it and has to go first.
    for token in locked(&TOKENS).iter().rev() {
        for start in 0..bytes.len() {
            if let Some(rest) = after_token(&bytes[start..], token.as_bytes()) {
                let end = bytes.len() - rest.len();
                bytes[start..end].fill(b'*');
            }
        }
    }
    String::from_utf8(bytes).unwrap_or_default() // only whole characters were overwritten
}

/// If `text` starts with `token`, returns the rest of it. Any byte may be spelt as %XX, and
/// backslashes do not count, since each layer of quoting adds some.
fn after_token<'a>(text: &'a [u8], token: &[u8]) -> Option<&'a [u8]> {
    let [wanted, others @ ..] = token else { return Some(text) };
    let after = |(byte, rest): (u8, &'a [u8])| {
        if !byte.eq_ignore_ascii_case(wanted) && (byte, *wanted) != (b'+', b' ') {
            return None;
        }
        let backslashes = rest.iter().take_while(|it| **it == b'\\' && !others.is_empty());
        after_token(&rest[backslashes.count()..], others)
    };
    match unescaped(text).and_then(after) {
        None if *wanted == b'\\' => after_token(text, others),
        None => after((*text.first()?, &text[1..])),
        rest => rest,
    }
}
