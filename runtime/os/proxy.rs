//! Which proxy the environment names for a request, if any.

use super::{ENVIRONMENT, Fallible, Kind, fail, is_loopback};
use super::{encoding::unescaped, system::remove_variable, url::server_of};
use std::sync::LazyLock;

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
