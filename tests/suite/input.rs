//! Piped data.
use crate::{harness::*, server::*};
use std::{io::BufRead, io::BufReader, process::Stdio};

#[test]
fn stdin_is_the_question_or_goes_with_it() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    agent.pipe(&[], b"Why?\n").answers("Done.");
    agent.pipe(&["Sum"], b"1 2").answers("Done.");
    let requests = server.take();
    assert_eq!(requests[0].last(), "Why?");
    assert!(requests[1].last().starts_with("Sum\n") && requests[1].last().ends_with("\n1 2"));
}

#[test]
fn an_idle_stdin_is_pointed_out() {
    let agent = Agent::new().against(&Server::script(&[]));
    let mut child = agent.command(&["Hi"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    has(&line, "</dev/null");
    Ran::of(child).answers("Done.");
}

#[test]
fn encodings_are_decoded_or_refused_by_name() {
    let agent = Agent::new();
    let show = ["--eval", "*input*"];
    for input in
        [&b"\xc3\xa9\xe2\x82\xac\nb"[..], b"\xef\xbb\xbf\xc3\xa9\xe2\x82\xac\r\nb", b"\xe9\x80\rb"]
    {
        agent.pipe(&show, input).answers("\"é€\nb\"");
    }
    agent.pipe(&["Hi"], b"\xff\xfea\0").fails(1, "UTF-16");
    agent.pipe(&["Hi"], b"\x89PNG\r\n\x1a\n\0").fails(1, "binary");
    agent.pipe(&["Hi"], &vec![b'a'; 25 << 20]).fails(1, "24 MiB");
    has(&agent.eval("*input*"), "No data was piped");
}

#[test]
fn ten_megabytes_cost_what_ten_kilobytes_do() {
    let rows = 400_000;
    let csv = format!("date,region,amount\n{}", "2026-01-01,\"North\",12.25\n".repeat(rows));
    let total =
        "(loop for (nil nil amount) in (rest (parse-csv *input*)) sum (parse-number amount))";
    let server = Server::script(&[evaluate(&[total])]);
    let agent = Agent::new().against(&server).with("AGENT_TIMEOUT", "600");
    agent.pipe(&["Total it"], csv.as_bytes()).answers("Done.");
    let requests = server.take();
    assert_eq!(requests[1].last(), "4900000.0");
    has(&requests[0].last(), &format!("{} characters", csv.len()));
    assert!(requests.iter().all(|request| request.body.len() < 40_000));
}
