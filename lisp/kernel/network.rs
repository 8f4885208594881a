//! What the model's requests and a form's have in common: keys, proxies, the response.

use crate::*;
use std::io::Read;
use std::net::IpAddr;
use std::sync::LazyLock;
use std::{env, ffi::OsString};

pub const USER_AGENT: &str = concat!("lisp-agent/", env!("CARGO_PKG_VERSION"));
/// The first that is set is sent to the endpoint. Neither may reach anything else.
pub const KEY_VARIABLES: [&str; 2] = ["AGENT_API_KEY", "OPENROUTER_API_KEY"];
/// The most bytes in stdin, a file, a response or a program's output.
pub const SIZE_LIMIT: usize = 24 << 20;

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

/// Returns the header that carries the key, unless there is no key and none is needed.
pub fn authorization() -> Fallible<Option<(&'static str, String)>> {
    let is_blank = |name: &&str| env_var(name).is_none_or(|key| key.trim().is_empty());
    let name = KEY_VARIABLES.into_iter().find(|name| !is_blank(name)).unwrap_or(KEY_VARIABLES[1]);
    match env_var(name).unwrap_or_default().trim() {
        "" if env_var("AGENT_ENDPOINT").is_some() => Ok(None),
        "" => {
            let problem = format!("{name} is not set, and {} needs a key.", endpoint());
            let advice = "Get one at https://openrouter.ai/keys, or set AGENT_ENDPOINT";
            fail(Kind::Fatal, format!("{problem} {advice} to use another server."))
        }
        key if key.contains(|sign: char| sign.is_whitespace() || sign.is_control()) => {
            fail(Kind::Fatal, format!("{name} has a space or a line break in it."))
        }
        key => Ok(Some(("Authorization", format!("Bearer {key}")))),
    }
}

/// Puts the scheme in lower case, and escapes spaces.
pub fn tidy_url(url: &str) -> String {
    let (scheme, rest) = url.trim().split_at(url.trim().find(':').unwrap_or(0));
    scheme.to_lowercase() + &rest.replace(' ', "%20")
}

/// Returns the host of `url`, and refuses any URL that `minreq` would read in another way.
pub fn host_of(url: &str) -> Fallible<String> {
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://")).unwrap_or_default();
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let (host, port) = authority.split_once(':').unwrap_or((authority, "80"));
    let is_plain = |sign: char| sign.is_ascii_alphanumeric() || "-._".contains(sign);
    if host.is_empty() || !host.chars().all(is_plain) || url.contains(|sign| sign <= ' ') {
        fail(Kind::Usage, format!("{url:?} is not a plain http:// or https:// URL."))
    } else if port.parse::<u16>().is_err() {
        fail(Kind::Usage, format!("{url:?} has a bad port. Passwords are not supported."))
    } else {
        Ok(host.to_ascii_lowercase())
    }
}

/// `minreq` heeds these variables for every host, so they are hidden from it: see below.
pub fn take_proxies() {
    LazyLock::force(&ENVIRONMENT);
    ["https_proxy", "http_proxy", "all_proxy"].into_iter().for_each(remove_variable);
}

/// Sends a request for `url` through the proxy, if the environment names one for it.
pub fn through_proxy(request: minreq::Request, url: &str) -> Fallible<minreq::Request> {
    let named = |wanted: &str| {
        let mut found = ENVIRONMENT.iter().filter(|(name, _)| name.eq_ignore_ascii_case(wanted));
        found.find_map(|(_, value)| value.to_str().filter(|value| !value.is_empty()))
    };
    let host = host_of(url)?;
    let exempt = format!("localhost,{}", named("NO_PROXY").unwrap_or_default()).to_lowercase();
    let is_direct = host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
        || exempt.split([',', ' ']).any(|name| {
            let domain = name.trim_start_matches(['*', '.']);
            name == "*" || host == domain || host.ends_with(&format!(".{domain}"))
        });
    let name = if url.starts_with("https") { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    match named(name).filter(|_| !is_direct).map(|it| minreq::Proxy::new(it.trim_end_matches('/')))
    {
        None => Ok(request),
        Some(Ok(proxy)) => Ok(request.with_proxy(proxy)),
        Some(Err(_)) => fail(Kind::Usage, format!("{name} must look like http://host:port.")),
    }
}

pub fn read_capped(source: impl Read) -> Fallible<Vec<u8>> {
    let mut bytes = vec![];
    source.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > SIZE_LIMIT { fail(Kind::Oversized, "it is over 24 MiB") } else { Ok(bytes) }
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub fn receive(response: minreq::ResponseLazy) -> Fallible<Response> {
    let status = response.status_code;
    let headers = response.headers.clone();
    let mut body = vec![];
    if !matches!(status, ..200 | 204 | 304) {
        let mut source = response.take(SIZE_LIMIT as u64 + 1);
        source.read_to_end(&mut body).map_err(minreq::Error::IoError)?;
    }
    Ok(Response { status, headers, body: read_capped(&body[..])? })
}
