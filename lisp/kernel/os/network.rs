//! What the model's requests and a form's have in common: URLs, proxies, the response.

use super::{ENVIRONMENT, Fallible, Kind, fail, remove_variable};
use std::io::Read;
use std::net::IpAddr;
use std::sync::LazyLock;

pub const USER_AGENT: &str = concat!("lisp-agent/", env!("CARGO_PKG_VERSION"));
/// The most bytes in stdin, a file, a response or a program's output.
pub const SIZE_LIMIT: usize = 24 << 20;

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

pub fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Sends a request for `url`, and blocks until the whole response has come.
pub fn send(request: minreq::Request, url: &str) -> Fallible<Response> {
    receive(through_proxy(request, url)?.send_lazy()?)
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
    let is_direct = is_loopback(&host)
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
