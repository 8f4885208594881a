//! Sending an HTTP request, for the agent or for a form, and reading its response.

use super::proxy::proxy_for;
use super::relay::{Receive, relay};
use super::{Fallible, Kind, Response, fail};
use std::io::Read;

pub const USER_AGENT: &str = concat!("lisp-agent/", env!("CARGO_PKG_VERSION"));
/// The most bytes in stdin, a file, a response or a program's output.
pub const SIZE_LIMIT: usize = 24 << 20;

/// Sends a request for `url`, and blocks until the response has come. It may have been cut short,
/// which does no harm to JSON: that then fails to parse.
pub fn send(request: minreq::Request, url: &str) -> Fallible<Response> {
    match proxy_for(url)? {
        None => receive_all(request),
        proxy => relay(request, proxy, receive_all),
    }
}

/// The same for a response of any kind, whose end the relay has to see, unless TLS guards it.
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
