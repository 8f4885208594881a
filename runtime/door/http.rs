//! HTTP, for forms.

use super::permit::{Door, permit};
use super::{approval::Contents, names::masked};
use crate::runtime::machine::{Value, Value::*, list};
use crate::runtime::os::{
    Fallible, Kind, fail, fetch, host_of, receive_all, receive_head, tidy_url, wait_for,
};
use std::time::Duration;

/// Makes a form's request, and returns (status body name value...). Lisp follows the redirects,
/// so each of them passes the door.
pub fn exchange(
    method: &str,
    url: &str,
    headers: &[String],
    body: Vec<u8>,
    seconds: u64,
) -> Fallible<Value> {
    if !method.bytes().all(|sign| sign.is_ascii_graphic()) {
        return fail(Kind::Fatal, format!("{method:?} is not a method"));
    }
    let url = tidy_url(url);
    let usual = ["User-Agent: lisp-agent", "Accept: */*"];
    let unusual = headers.iter().filter(|it| !usual.contains(&it.as_str()));
    let unusual = String::from_iter(unusual.map(|header| format!(" [{header}]")));
    let action = format!("send {method} {url}{unusual}");
    permit(&[(Door::Net, host_of(&url)?)], &action, Contents { new: &body, old: &[] })?;
    let request = minreq::Request::new(minreq::Method::Custom(method.into()), &url)
        .with_headers(headers.iter().filter_map(|header| header.split_once(": ")))
        .with_follow_redirects(false)
        .with_max_headers_size(1 << 20)
        .with_timeout(seconds)
        .with_body(body);
    let receive = if method == "HEAD" { receive_head } else { receive_all };
    let response = wait_for(Duration::from_secs(seconds), move || fetch(request, &url, receive))?;
    let mut reply = vec![Int(response.status.into()), masked(response.body)];
    reply.extend(response.headers.into_iter().flat_map(<[_; 2]>::from).map(masked));
    Ok(list(&reply))
}
