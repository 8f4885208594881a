//! HTTP, for forms.

use super::{Door, masked, permit};
use crate::kernel::machine::{Value, Value::*, list};
use crate::kernel::os::{
    Fallible, Kind, Response, fail, host_of, receive, through_proxy, wait_for,
};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{thread, time::Duration};

/// Makes a form's request, and returns (status body name value...). Lisp follows the redirects,
/// so each of them passes the door.
pub fn exchange(
    method: &str,
    url: &str,
    headers: &[String],
    body: Vec<u8>,
    seconds: u64,
) -> Fallible<Value> {
    permit(Door::Net, &[host_of(url)?], &format!("send {method} {url}"))?;
    let request = minreq::Request::new(minreq::Method::Custom(method.into()), url)
        .with_headers(headers.iter().filter_map(|header| header.split_once(": ")))
        .with_follow_redirects(false)
        .with_max_headers_size(1 << 20)
        .with_timeout(seconds)
        .with_body(body);
    let mut routed = through_proxy(request.clone(), url)?;
    let ending = Arc::default();
    if routed == request && url.starts_with("http:") {
        routed = routed.with_proxy(relay(url, Arc::clone(&ending))?);
    }
    let is_head = method == "HEAD";
    let response = wait_for(Duration::from_secs(seconds), move || match routed.send_lazy()? {
        head if is_head => {
            Ok(Response { status: head.status_code, headers: head.headers, body: vec![] })
        }
        whole => receive(whole),
    })?;
    let is_chunked = |(name, _): &(String, _)| name.eq_ignore_ascii_case("Transfer-Encoding");
    let has_chunks = response.headers.iter().any(is_chunked) && !response.body.is_empty();
    if has_chunks && ending.lock().is_ok_and(|ending| lacks_last_chunk(&ending)) {
        return fail(Kind::Passing, "the response was cut short");
    }
    let mut reply = vec![Int(response.status.into()), masked(response.body)];
    reply.extend(response.headers.into_iter().flat_map(<[_; 2]>::from).map(masked));
    Ok(list(&reply))
}

/// `minreq` takes a chunked body that breaks off for a whole one, and only TLS would notice. So
/// plain HTTP goes through this relay, which keeps the `ending` of what the server has sent.
fn relay(url: &str, ending: Arc<Mutex<Vec<u8>>>) -> Fallible<minreq::Proxy> {
    let authority = url.split(['/', '?']).nth(2).unwrap_or_default();
    let address =
        if authority.contains(':') { authority.into() } else { format!("{authority}:80") };
    let mut server = wait_for(Duration::from_secs(30), move || Ok(TcpStream::connect(address)?))?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let proxy = minreq::Proxy::new(listener.local_addr()?.to_string())?;
    thread::Builder::new().spawn(move || -> io::Result<()> {
        let (mut client, _) = listener.accept()?;
        BufReader::new(&client).lines().find(|line| !line.as_ref().is_ok_and(|it| !it.is_empty()));
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?; // in answer to its CONNECT
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        thread::Builder::new().spawn(move || {
            _ = io::copy(&mut from, &mut to);
            to.shutdown(Shutdown::Both)
        })?;
        let mut bytes = vec![0; 1 << 16];
        while let Ok(size @ 1..) = server.read(&mut bytes) {
            if let Ok(mut ending) = ending.lock() {
                ending.extend(&bytes[size.saturating_sub(32)..size]);
            }
            client.write_all(&bytes[..size])?;
        }
        client.shutdown(Shutdown::Both)
    })?;
    Ok(proxy)
}

/// The last chunk is a line with the size zero. Any trailers follow, and then a blank line.
fn lacks_last_chunk(ending: &[u8]) -> bool {
    let last_line = ending.trim_ascii_end().rsplit(|byte| *byte == b'\n').next();
    last_line.is_some_and(|line| line.iter().any(|digit| *digit != b'0'))
        && !ending.ends_with(b"\r\n\r\n")
}
