//! Sending an HTTP request, for the agent or for a form, and reading its response.

use super::relay::{Receive, relay};
use super::routes::{host_of, is_loopback, proxy_for};
use super::{Fallible, Kind, Response, env_var, fail, secrets::KEY_VARIABLES};
use std::io::Read;

pub const USER_AGENT: &str = concat!("lisp-agent/", env!("CARGO_PKG_VERSION"));
/// The most bytes in stdin, a file, a response or a program's output.
pub const SIZE_LIMIT: usize = 24 << 20;

const NO_KEY: &str = "OPENROUTER_API_KEY is not set. Get a key at https://openrouter.ai/keys, or \
    set AGENT_ENDPOINT to use another server. To see the agent work with neither, be the model \
    yourself: lisp-agent --play \"What is 2 to the 100th?\"";

/// Returns the header that carries the key for `url`, if there is one. OpenRouter's key goes only
/// there, or to this machine, where a gateway may need it.
pub fn authorization(url: &str) -> Fallible<Option<(&'static str, String)>> {
    let host = host_of(url)?;
    let is_openrouter = url.starts_with("https:") && format!(".{host}").ends_with(".openrouter.ai");
    let names = &KEY_VARIABLES[..if is_openrouter || is_loopback(&host) { 2 } else { 1 }];
    let mut keys = names.iter().filter_map(|name| Some((name, env_var(name)?.trim().to_string())));
    match keys.find(|(_, key)| !key.is_empty()) {
        None if is_openrouter => fail(Kind::Fatal, NO_KEY),
        None => Ok(None),
        Some((name, key)) if key.contains(|it: char| it.is_whitespace() || it.is_control()) => {
            fail(Kind::Fatal, format!("{name} has a space or a line break in it."))
        }
        Some((_, key)) => Ok(Some(("Authorization", format!("Bearer {key}")))),
    }
}

/// Sends a request for `url`, and blocks until the response has come. It may have been cut short,
/// which does no harm to JSON: that then fails to parse.
pub fn send(request: minreq::Request, url: &str) -> Fallible<Response> {
    match proxy_for(url)? {
        None => receive_all(request),
        proxy => relay(request, proxy, receive_all),
    }
}

/// The same for a response that may not be JSON. Only TLS or the relay can tell if it is cut short.
pub fn fetch(request: minreq::Request, url: &str, receive: Receive) -> Fallible<Response> {
    match proxy_for(url)? {
        None if url.starts_with("https") => receive(request),
        proxy => relay(request, proxy, receive),
    }
}

pub fn read_capped(source: impl Read) -> Fallible<Vec<u8>> {
    let mut bytes = vec![];
    source.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > SIZE_LIMIT { fail(Kind::Oversized, "it is over 24 MiB") } else { Ok(bytes) }
}

pub fn receive_head(request: minreq::Request) -> Fallible<Response> {
    let head = request.send_lazy()?;
    Ok(Response { status: head.status_code, headers: head.headers, body: vec![] })
}

pub fn receive_all(request: minreq::Request) -> Fallible<Response> {
    let response = request.send_lazy()?;
    let status = response.status_code;
    let headers = response.headers.clone();
    let mut body = vec![];
    if !matches!(status, ..200 | 204 | 304) {
        let mut source = response.take(SIZE_LIMIT as u64 + 1);
        source.read_to_end(&mut body).map_err(minreq::Error::IoError)?;
    }
    Ok(Response { status, headers, body: read_capped(&body[..])? })
}
