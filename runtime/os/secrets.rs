//! Keeping secrets out of what is sent or stored. A *key* is for the model's server, and never
//! reaches Lisp. A *token* is any other secret in the environment. A form may be allowed to use
//! one, but it is masked with stars in whatever comes out.

use super::{base64, decode, encoding::unescaped, locked};
use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex};
use std::{env, ffi::OsString};

/// These hold the keys for the model's server. Neither may reach anything else.
pub const KEY_VARIABLES: [&str; 2] = ["AGENT_API_KEY", "OPENROUTER_API_KEY"];

pub fn env_var(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The keys to hide. A short one, such as "lm-studio", is a placeholder and an ordinary word.
static KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let keys = KEY_VARIABLES.into_iter().filter_map(env_var).map(|key| key.trim().to_string());
    keys.filter(|key| key.len() >= 16).collect()
});

/// The environment that we were started in, less the keys: what forms and programs may see.
pub static ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| {
    env::vars_os().filter(|(name, _)| !KEY_VARIABLES.iter().any(|key| name == key)).collect()
});

/// Overwrites each key with stars.
pub fn hide_keys(mut bytes: Vec<u8>) -> Vec<u8> {
    for key in KEYS.iter().map(String::as_bytes) {
        let is_key = |window: &[u8]| window[0] == key[0] && window == key;
        let mut rest = &mut bytes[..];
        while let Some(start) = rest.windows(key.len()).position(is_key) {
            rest[start..start + key.len()].fill(b'*');
            rest = &mut rest[start + key.len()..];
        }
    }
    bytes
}

// --- Tokens ---

/// A name suggests a secret if it has one of these as a word, or ends in one.
const ENDINGS: &str = "KEY TOKEN SECRET PASS PASSWORD PASSWD PASSPHRASE CREDENTIAL COOKIE WEBHOOK";
/// These count only as whole words.
const WORDS: [&str; 4] = ["AUTH", "PAT", "PWD", "DSN"];

/// Every spelling that is masked. A long token is known from the start, since a program or a file
/// may show it too. A short one could be an ordinary word, so it counts once a form has read it.
static TOKENS: LazyLock<Mutex<BTreeSet<String>>> = LazyLock::new(|| {
    let texts = ENVIRONMENT.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
    Mutex::new(texts.flat_map(|(name, value)| tokens_in(name, value, 16)).collect())
});

pub fn note_variable(name: &str, value: &str) {
    locked(&TOKENS).extend(tokens_in(name, value, 8));
}

pub fn has_tokens() -> bool {
    !locked(&TOKENS).is_empty()
}

fn suggests_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    let mut words = name.split(|it: char| !it.is_alphabetic()).filter(|word| !word.is_empty());
    let last = words.clone().next_back().unwrap_or_default();
    let signs = Vec::from_iter(ENDINGS.split(' ').flat_map(|it| [it.into(), format!("{it}S")]));
    let is_sign = |word: &str| WORDS.contains(&word) || signs.iter().any(|sign| sign == word);
    let is_place = ["PATH", "DIR", "FILE"].iter().any(|ending| last.ends_with(ending));
    !is_place && (signs.iter().any(|sign| last.ends_with(sign)) || words.any(is_sign))
}

/// The spellings of those secrets in a variable that have `shortest` bytes or more.
fn tokens_in(name: &str, value: &str, shortest: usize) -> Vec<String> {
    let is_path = || value.starts_with('/') && std::fs::exists(value).unwrap_or(false); // as in PWD
    let lines = value.lines().map(str::trim).filter(|_| suggests_secret(name) && !is_path());
    let passwords = value.split("://").skip(1).filter_map(password_in);
    // A password such as "postgres" may be an ordinary word, so it is masked only where it stands.
    let is_no_word = |it: &&str| it.len() >= 16 || !it.chars().all(char::is_alphabetic);
    let in_place = passwords.clone().map(|password| format!(":{password}@"));
    // As in jdbc:postgresql://host/app?user=ann&password=...
    let query = value.split(['?', '&', ';']).skip(1).filter_map(|field| field.split_once('='));
    let in_query = query.filter(|(name, _)| suggests_secret(name)).map(|(_, secret)| secret);
    let secrets = lines.chain(passwords.chain(in_query).filter(is_no_word));
    secrets.filter(|secret| secret.len() >= shortest).flat_map(spellings).chain(in_place).collect()
}

/// Given what follows "://" in a URL, such as "user:password@host/path".
fn password_in(url: &str) -> Option<&str> {
    let (login, _host) = url.split([' ', '?']).next()?.rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    // In "host:80/a@b" the @ belongs to the path.
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    (!user.contains('/') && !is_port).then_some(password)
}

/// A secret as it is, as a vector of octets, and in base 64. That encodes three bytes at a time, so
/// it has three spellings, depending on how many bytes come before the secret.
fn spellings(secret: &str) -> Vec<String> {
    let in_base64 = |before: usize| {
        let whole = base64(&[&[0, 0][..before], secret.as_bytes()].concat());
        // The characters at the two ends depend on the neighbouring bytes too.
        whole[(4 * before).div_ceil(3)..4 * (before + secret.len()) / 3].to_string()
    };
    let octets = Vec::from_iter(secret.bytes().map(|byte| byte.to_string())).join(" ");
    [secret.into(), octets].into_iter().chain([0, 1, 2].map(in_base64)).collect()
}

/// Overwrites each token with stars, however a URL, JSON or the printer has escaped it.
pub fn hide_tokens(text: String) -> String {
    let mut bytes = text.into_bytes();
    // One token may begin another, which then sorts after it and has to go first.
    for token in locked(&TOKENS).iter().rev().map(String::as_bytes) {
        let margin = usize::from(token.starts_with(b":") && token.ends_with(b"@")); // in a URL
        for start in 0..bytes.len() {
            if (bytes[start].eq_ignore_ascii_case(&token[0]) || (bytes[start], margin) == (b'%', 0))
                && let Some(rest) = after_token(&bytes[start..], token)
            {
                let end = bytes.len() - rest.len();
                bytes[start + margin..end - margin].fill(b'*');
            }
        }
    }
    String::from_utf8(bytes).unwrap_or_default() // only whole characters were overwritten
}

/// Would writing `new` over `old` replace a secret by the stars that were shown in its place?
pub fn would_lose_secret(old: &str, new: &str) -> bool {
    let secrets = Vec::from_iter(KEYS.iter().chain(&*locked(&TOKENS)).cloned());
    let stars = |secret: &str| decode(hide_keys(hide_tokens(secret.into()).into())).0;
    secrets.iter().any(|it| old.contains(it) && !new.contains(it) && new.contains(&stars(it)))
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
