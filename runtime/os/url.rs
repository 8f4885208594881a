//! Tidying URLs, and taking them apart.

use super::{Fallible, Kind, fail};
use std::net::IpAddr;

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
pub fn server_of(url: &str) -> Fallible<(String, u16)> {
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
