//! Which key a server gets.

use super::{Fallible, Kind, env_var, fail, host_of, is_loopback, secrets::KEY_VARIABLES};

const NO_KEY: &str = "OPENROUTER_API_KEY is not set. Get a key at https://openrouter.ai/keys, or \
    set AGENT_ENDPOINT to use another server. To see the agent work with neither, be the model \
    yourself: lisp-agent --play \"What is 2 to the 100th?\"";

/// Returns the header that carries the key for `url`, if there is one. OpenRouter's key goes only
/// there, or to this machine, where a gateway may need it.
pub fn authorization(url: &str) -> Fallible<Option<(&'static str, String)>> {
    let host = host_of(url)?;
    let is_openrouter = url.starts_with("https:") && format!(".{host}").ends_with(".openrouter.ai");
    let names = &KEY_VARIABLES[..if is_openrouter || is_loopback(&host) { 2 } else { 1 }];
    let keys = names.iter().filter_map(|name| Some((name, env_var(name)?.trim().to_string())));
    match keys.into_iter().find(|(_, key)| !key.is_empty()) {
        None if is_openrouter => fail(Kind::Fatal, NO_KEY),
        None => Ok(None),
        Some((name, key)) if key.contains(|it: char| it.is_whitespace() || it.is_control()) => {
            fail(Kind::Fatal, format!("{name} has a space or a line break in it."))
        }
        Some((_, key)) => Ok(Some(("Authorization", format!("Bearer {key}")))),
    }
}
