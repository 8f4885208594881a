//! Requests through a proxy. Only that ever sees the made-up name of the server.
use crate::{harness::*, server::*};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::{sync::mpsc, thread};

/// Answers each head that comes on a connection with the next of `answers`, and then hangs up. With
/// none, it leaves the request unread, which resets the connection.
fn proxy(answers: &[&str]) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let answers = Vec::from_iter(answers.iter().map(|answer| answer.to_string()));
    let (sender, heads) = mpsc::channel();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            _ = client.peek(&mut [0]);
            for answer in &answers {
                let lines = BufReader::new(Read::by_ref(&mut client)).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                _ = sender.send(head.join("\n"));
                _ = client.write_all(answer.as_bytes());
            }
        }
    });
    (address, heads)
}

const JOINED: &str = "HTTP/1.1 200 Connection established\r\n\r\n";
const GET: &str = "(dex:get \"http://web.invalid:81?a=1\")";

fn through(variable: &str, proxy: &str) -> Agent {
    Agent::new().with("AGENT_ALLOW", "net").with(variable, proxy)
}

#[test]
fn a_proxy_that_fails_is_named_with_the_cause() {
    for (answers, cause) in [
        (&[][..], "the proxy in HTTP_PROXY: Connection reset"),
        (&[""], "the proxy in HTTP_PROXY: it closed the connection"),
        (&[&*http(407, "", "")], "the proxy in HTTP_PROXY: it said 407"),
        (&[&*http(403, "", "no")], "the proxy in HTTP_PROXY: it said 403"),
    ] {
        let agent = through("HTTP_PROXY", &format!("http://ann:hush@{}", proxy(answers).0));
        has(&agent.eval(GET), cause);
        let ran = agent.with("AGENT_ENDPOINT", "http://model.invalid/").run(&["Hi"]);
        ran.fails(1, cause);
        lacks(&ran.err, "hush");
    }
    has(&through("ALL_PROXY", "socks5://127.0.0.1:1").eval(GET), "ALL_PROXY must look like");
}

#[test]
fn what_a_proxy_is_told() {
    let (address, heads) = proxy(&[JOINED, &http(200, "", "ok")]);
    assert_eq!(through("all_proxy", &format!("http://ann:p%40ss@{address}/")).eval(GET), "\"ok\"");
    let login = "Proxy-Authorization: Basic YW5uOnBAc3M="; // ann:p@ss
    let opening = format!("CONNECT web.invalid:81 HTTP/1.1\n{login}\nHost: web.invalid:81");
    assert_eq!(heads.recv().unwrap(), opening);
    let request = heads.recv().unwrap();
    has(&request, "GET /?a=1 HTTP/1.1");
    lacks(&request, "Proxy-");
}

#[test]
fn a_body_that_is_cut_short_behind_a_proxy() {
    let cut = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\na\r\n\r\n";
    has(&through("HTTP_PROXY", &proxy(&[JOINED, cut]).0).eval(GET), "cut short");
}

#[test]
fn an_exempt_host_may_have_a_port() {
    let web = Server::web(|_| http(200, "", "direct"));
    // The resolver reads 127.1 as 127.0.0.1, while to the agent it is the name of another host.
    let place = web.url.replace("http://127.0.0.1", "127.1");
    let (address, _heads) = proxy(&[JOINED, &http(200, "", "proxied")]);
    for (exempt, route) in [(&*place, "direct"), ("127.1:1", "proxied"), ("27.1,", "proxied")] {
        let agent = through("HTTP_PROXY", &address).with("NO_PROXY", exempt);
        assert_eq!(agent.eval(&format!("(dex:get \"http://{place}\")")), quote(route));
    }
}
