//! What the model's requests and a form's have in common: URLs, proxies, the response.

mod proxy;
mod relay;

pub use proxy::take_proxies;

use super::{Fallible, Kind, fail};
use proxy::{Proxy, proxy_for};
use relay::relay;
use std::io::Read;
use std::net::IpAddr;

pub const USER_AGENT: &str = concat!("lisp-agent/", env!("CARGO_PKG_VERSION"));
/// The most bytes in stdin, a file, a response or a program's output.
pub const SIZE_LIMIT: usize = 24 << 20;

/// Puts the scheme in lower case, escapes spaces, and gives a query the path that it may lack.
pub fn tidy_url(url: &str) -> String {
    let (scheme, rest) = url.trim().split_at(url.trim().find(':').unwrap_or(0));
    let url = scheme.to_lowercase() + &rest.replace(' ', "%20");
    match url.split_once('?') {
        Some((start, query)) if start.matches('/').count() == 2 => format!("{start}/?{query}"),
        _ => url,
    }
}

pub fn host_of(url: &str) -> Fallible<String> {
    server_of(url).map(|(host, _port)| host)
}

/// Returns the host and port of `url`, and refuses any URL that `minreq` would read in another way.
fn server_of(url: &str) -> Fallible<(String, u16)> {
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://")).unwrap_or_default();
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let usual_port = if url.starts_with("https") { "443" } else { "80" };
    let (host, port) = authority.split_once(':').unwrap_or((authority, usual_port));
    let is_plain = |sign: char| sign.is_ascii_alphanumeric() || "-._".contains(sign);
    if host.is_empty() || !host.chars().all(is_plain) || url.contains(|sign| sign <= ' ') {
        fail(Kind::Usage, format!("{url:?} is not a plain http:// or https:// URL."))
    } else if let Ok(port) = port.parse() {
        Ok((host.to_ascii_lowercase(), port))
    } else {
        fail(Kind::Usage, format!("{url:?} has a bad port. Passwords are not supported."))
    }
}

pub fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// If `text` starts with an escape such as %2F, returns that byte and the rest.
pub fn unescaped(text: &[u8]) -> Option<(u8, &[u8])> {
    let (digits, rest) = text.strip_prefix(b"%")?.split_at_checked(2)?;
    Some((u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?, rest))
}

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

pub struct Response {
    pub status: u16,
    /// Their names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    fn header(&self, wanted: &str) -> Option<String> {
        self.headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.to_lowercase())
    }
}

/// One of the two functions below.
pub type Receive = fn(minreq::Request) -> Fallible<Response>;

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
