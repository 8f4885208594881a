//! A proxy of our own, on loopback, that lives for one request. It exists because `minreq` does not
//! lend out its socket, and makes two mistakes with it:
//!
//! - It aborts the process if a proxy resets the connection, and misreports one that refuses.
//! - It takes a chunked body that breaks off for a whole one. Only TLS would notice.
//!
//! So the relay makes the real connection, copies bytes both ways, and says what became of them.

use super::{Failure, Fallible, Kind, Response, fail, locked, routes::Proxy};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

/// Sends a request, and reads as much of the response as is wanted.
pub type Receive = fn(minreq::Request) -> Fallible<Response>;

/// What the relay has seen. It notes a thing before `minreq` can learn of it.
#[derive(Default)]
struct Log {
    received: Vec<u8>,
    failure: Option<Failure>,
}

/// Sends `request` through the relay, and from there through `proxy` if there is one.
pub fn relay(
    request: minreq::Request,
    proxy: Option<Proxy>,
    receive: Receive,
) -> Fallible<Response> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let login = proxy.as_ref().map_or("", |proxy| &proxy.login);
    let entrance = minreq::Proxy::new(format!("http://{login}{}", listener.local_addr()?))?;
    let log = Arc::new(Mutex::new(Log::default()));
    let relays_log = Arc::clone(&log);
    thread::Builder::new().spawn(move || {
        let Ok((client, _)) = listener.accept() else { return };
        drop(listener);
        let served = serve(&client, proxy, &relays_log);
        locked(&relays_log).failure = served.err();
        _ = client.shutdown(Shutdown::Both);
    })?;
    let outcome = receive(request.with_proxy(entrance));
    let Log { received, failure } = std::mem::take(&mut *locked(&log));
    match (outcome, failure) {
        (Ok(response), _) if lacks_last_chunk(&response, &received) => {
            fail(Kind::Passing, "the response was cut short")
        }
        (Ok(response), Some(failure)) if ends_with_connection(&response) => Err(failure),
        (Err(_), Some(failure)) => Err(failure),
        (outcome, _) => outcome,
    }
}

/// `minreq` opens with "CONNECT host:port HTTP/1.1", and any login as a header.
fn serve(mut client: &TcpStream, proxy: Option<Proxy>, log: &Mutex<Log>) -> Fallible<()> {
    let opening = read_head(&mut BufReader::new(client))?;
    let target = opening.split(' ').nth(1).unwrap_or_default();
    let server = match proxy {
        None => TcpStream::connect(target).map_err(passing)?,
        Some(Proxy { variable, address, .. }) => {
            tunnel(&address, &format!("{opening}Host: {target}\r\n\r\n"))
                .map_err(|failure| failure.during(format!("the proxy in {variable}")))?
        }
    };
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
    thread::Builder::new().spawn(move || {
        _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Both)
    })?;
    let mut bytes = vec![0; 1 << 16];
    while let size @ 1.. = (&server).read(&mut bytes).map_err(passing)? {
        locked(log).received.extend(&bytes[..size]);
        if client.write_all(&bytes[..size]).is_err() {
            break; // `minreq` has had enough, and knows why
        }
    }
    Ok(())
}

/// Returns a connection that the proxy at `address` has joined to the server.
fn tunnel(address: &str, opening: &str) -> Fallible<TcpStream> {
    let mut proxy = TcpStream::connect(address).map_err(passing)?;
    proxy.write_all(opening.as_bytes()).map_err(passing)?;
    let answer = read_head(&mut BufReader::new(&proxy).take(1 << 16)).map_err(passing)?;
    match answer.lines().next().and_then(|line| line.split_once(' ')) {
        Some((_, status)) if status.starts_with('2') => Ok(proxy),
        Some((_, status)) => {
            let kind = if status.starts_with('5') { Kind::Passing } else { Kind::Fatal };
            fail(kind, format!("it said {status:.200}"))
        }
        None => fail(Kind::Passing, "it closed the connection"),
    }
}

fn passing(error: io::Error) -> Failure {
    Failure::new(Kind::Passing, error)
}

/// Returns the lines that come before a blank one.
fn read_head(source: &mut impl BufRead) -> io::Result<String> {
    let lines = source.lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    lines.map(|line| Ok(line? + "\r\n")).collect()
}

/// Each chunk follows a line with its size in hex, and the last has the size zero.
fn lacks_last_chunk(response: &Response, mut received: &[u8]) -> bool {
    let is_chunked = response
        .header("transfer-encoding")
        .is_some_and(|it| it.to_lowercase().contains("chunked"));
    if !is_chunked || !received.starts_with(b"HTTP") || read_head(&mut received).is_err() {
        return false; // it is not chunked, or it came through TLS
    }
    while let Some(Ok(line)) = (&mut received).lines().next() {
        match usize::from_str_radix(line.split(';').next().unwrap_or_default().trim(), 16) {
            Ok(0) => return false,
            Ok(size) => received = received.get(size..).unwrap_or_default(),
            Err(_) => {} // the line break after a chunk
        }
    }
    !response.body.is_empty()
}

/// Is there nothing but a clean close to say that `response` is whole?
/// `minreq` makes a 503 of silence.
fn ends_with_connection(response: &Response) -> bool {
    let size = response.header("content-length").or(response.header("transfer-encoding"));
    size.is_none() && (!response.body.is_empty() || response.status == 503)
}
