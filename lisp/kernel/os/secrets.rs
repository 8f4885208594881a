//! What must not be shown. A key never reaches Lisp. A token does, but is masked in what comes out.

use super::locked;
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

static TOKENS: Mutex<Vec<String>> = Mutex::new(vec![]);

/// Notes that a form has read a variable. If its name suggests a secret, its value is a token.
pub fn note_variable(name: &str, value: &str) {
    let name = name.to_uppercase();
    let is_secret = ["KEY", "TOKEN", "SECRET", "PASS"].iter().any(|word| name.contains(word));
    if is_secret && value.len() >= 8 {
        locked(&TOKENS).push(value.into());
    }
}

/// Overwrites each token with stars.
pub fn hide_tokens(text: String) -> String {
    locked(&TOKENS).iter().fold(text, |text, token| text.replace(token, &"*".repeat(token.len())))
}
