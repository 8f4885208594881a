//! Where a request goes: the server in its URL, and the proxy that the environment names, if any.

use super::{ENVIRONMENT, Fallible, Kind, encoding::unescaped, fail, system::remove_variable};
use std::{net::IpAddr, sync::LazyLock};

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

pub struct Proxy {
    /// The variable that names it. A message shows that, since its value may hold a password.
    pub variable: &'static str,
    /// As "host:port".
    pub address: String,
    /// As "user:password@", or empty.
    pub login: String,
}

/// `minreq` heeds these variables for every host, so they are hidden from it.
pub fn take_proxies() {
    LazyLock::force(&ENVIRONMENT);
    ["https_proxy", "http_proxy", "all_proxy"].into_iter().for_each(remove_variable);
}

pub fn proxy_for(url: &str) -> Fallible<Option<Proxy>> {
    let (host, port) = server_of(url)?;
    let usual = if url.starts_with("https") { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let named = [usual, "ALL_PROXY"].into_iter().find_map(|name| Some((name, setting(name)?)));
    let Some((variable, value)) = named.filter(|_| !is_exempt(&host, port)) else {
        return Ok(None);
    };
    let value = value.strip_prefix("http://").unwrap_or(value).trim_end_matches('/');
    if value.contains("://") {
        return fail(Kind::Usage, format!("{variable} must look like http://host:port."));
    }
    let (login, address) = value.split_at(value.rfind('@').map_or(0, |at| at + 1));
    let address = if address.contains(':') { address.into() } else { format!("{address}:1080") };
    Ok(Some(Proxy { variable, address, login: percent_decoded(login) }))
}

/// NO_PROXY lists domains, each perhaps with a port, or is "*".
fn is_exempt(host: &str, port: u16) -> bool {
    let exempt = format!("localhost,{}", setting("NO_PROXY").unwrap_or_default()).to_lowercase();
    let covers = |entry: &str| {
        let name = entry.strip_suffix(&format!(":{port}")).unwrap_or(entry);
        let domain = name.trim_start_matches(['*', '.']);
        name == "*" || (!domain.is_empty() && format!(".{host}").ends_with(&format!(".{domain}")))
    };
    is_loopback(host) || exempt.split([',', ' ']).any(covers)
}

/// The value of a variable, in either letter case.
fn setting(wanted: &str) -> Option<&'static str> {
    let mut found = ENVIRONMENT.iter().filter(|(name, _)| name.eq_ignore_ascii_case(wanted));
    found.find_map(|(_, value)| value.to_str().map(str::trim).filter(|value| !value.is_empty()))
}

fn percent_decoded(text: &str) -> String {
    let (mut rest, mut bytes) = (text.as_bytes(), vec![]);
    while let [first, others @ ..] = rest {
        let (byte, after) = unescaped(rest).unwrap_or((*first, others));
        bytes.push(byte);
        rest = after;
    }
    String::from_utf8_lossy(&bytes).into()
}
