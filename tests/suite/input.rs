//! Piped data.
use crate::{harness::*, server::*};
use std::{fs, os::unix::fs::PermissionsExt};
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
    agent.pipe(&["Hi"], b"a\0b\0c\0d\0").fails(1, "UTF-16");
    agent.pipe(&["Hi"], b"\x89\x01\x02\xfe").fails(1, "binary");
    agent.pipe(&["--eval", "(length *input*)"], b"a\0b\n").answers("4");
    agent.pipe(&show, b"").answers("\"\"");
    agent.pipe(&["Hi"], &vec![b'a'; 25 << 20]).fails(1, "24 MiB");
    has(&agent.eval("*input*"), "No data was piped");
}

const TOTAL: &str =
    "(loop for (nil nil amount) in (rest (parse-csv *input*)) sum (parse-number amount))";

fn table(rows: usize) -> String {
    format!("date,region,amount\n{}end,,0\n", "2026-01-01,\"North\",12.25\n".repeat(rows))
}

#[test]
fn ten_megabytes_cost_no_more_than_ten_kilobytes_do() {
    let [small, large] = [(400, "4900.0"), (400_000, "4900000.0")].map(|(rows, total)| {
        let server = Server::script(&[evaluate(&[TOTAL])]);
        let agent = Agent::new().against(&server).with("AGENT_TIMEOUT", "600");
        agent.pipe(&["Total it"], table(rows).as_bytes()).answers("Done.");
        let requests = server.take();
        assert_eq!(requests[1].last(), total);
        requests.iter().map(|request| request.body.len()).sum::<usize>()
    });
    assert!(large < small + 50, "{large} bytes against {small}");
}

#[test]
fn data_goes_whole_up_to_a_quarter_of_the_window_and_is_described_beyond() {
    let server = Server::script(&[]);
    let data = table(2000).replace("1,\"North\",", "1 in North ");
    for tokens in ["100000", "40000"] {
        let agent = Agent::new().against(&server).with("AGENT_CONTEXT", tokens);
        agent.pipe(&["Look"], data.as_bytes()).answers("Done.");
    }
    let requests = server.take();
    has(&requests[0].last(), &data);
    for part in [&format!("{} characters in 2002 lines", data.len()), "date,region", "\nend,,0"] {
        has(&requests[1].last(), part);
    }
    assert!(requests[1].last().len() < 4000);
}

#[test]
fn the_latest_data_is_there_for_the_next_question() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    agent.pipe(&["First"], table(4).as_bytes()).answers("Done.");
    agent.pipe(&[], b"A question on stdin is not data.\n").answers("Done.");
    agent.pipe(&["--once", "Nor is this kept"], table(1).as_bytes()).answers("Done.");
    assert_eq!(agent.calls(&[TOTAL]), ["49.0"]);
    let kept = fs::read_dir(agent.folder.join("memory.attachments")).unwrap().next().unwrap();
    let kept = kept.unwrap().metadata().unwrap();
    assert_eq!(kept.permissions().mode() & 0o777, 0o600);
    has(&agent.eval("*input*"), "No data was piped");
    let once = Server::script(&[evaluate(&["(boundp '*input*)"])]);
    Ran::of(agent.command(&["--once", "Hi"]).env("AGENT_ENDPOINT", &once.url).spawn().unwrap());
    assert_eq!(once.take()[1].last(), "NIL");

    agent.pipe(&["Second"], table(8).as_bytes()).answers("Done.");
    assert_eq!(agent.calls(&[TOTAL]), ["98.0"]);
    agent.run(&["--forget"]).answers("Memory wiped.");
    assert!(!agent.has_file("memory.attachments"));
}

#[test]
fn a_named_file_is_as_if_piped_and_leaves_stdin_for_the_question() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    agent.write("t.csv", &format!("\u{feff}{}", table(4).replace('\n', "\r\n")));
    agent.pipe(&["Sum"], table(4).as_bytes()).answers("Done.");
    agent.run(&["-f", "t.csv", "Sum"]).answers("Done.");
    agent.pipe(&["--file=t.csv"], b"Sum\n").answers("Done.");
    let asked = Vec::from_iter(server.take().iter().map(Request::last));
    assert_eq!(asked[1..], [asked[0].replace("Piped data", "The file \"t.csv\"").as_str(); 2]);
    agent.run(&["-f", "t.csv", "--eval", TOTAL]).answers("49.0");
    agent.run(&["-f", "missing.csv", "Sum"]).fails(1, "missing.csv");
    assert!(server.take().is_empty());
}

#[test]
fn what_is_emitted_is_all_of_stdout() {
    let skill = r#"(defun shout () (dotimes (i 50000) (emit (string-upcase *input*))))"#;
    let server = Server::script(&[evaluate(&[skill, "(shout)"])]);
    let agent = Agent::new().against(&server);
    let ran = agent.pipe(&["Shout"], "é\x1b\t".as_bytes());
    assert!(ran.status == 0 && ran.out == "É\x1b\t".repeat(50_000));
    has(&ran.err, "\nDone.\n");
    assert!(server.take()[1].body.len() < 5000);

    let ran = agent.pipe(&["--eval", "(shout)"], b"b");
    assert!(ran.status == 0 && ran.out == "B".repeat(50_000) && ran.err.is_empty());
    let ran = agent.run(&["--eval", r#"(emit "a") (error "Oops")"#]);
    assert_eq!((ran.status, &*ran.out, &*ran.err), (1, "", "ERROR: Oops\n"));
}

#[test]
fn only_a_call_that_succeeds_emits() {
    let agent = Agent::new();
    let forms = [r#"(emit "1 ") (car 5)"#, r#"(emit "1 ") (emit "2")"#];
    let agent = agent.against(&Server::script(&[evaluate(&forms)]));
    assert_eq!(agent.run(&["Go"]).out, "1 2");
    has(&text(&agent.memory()[3], "content"), "none of the 2 bytes");
    assert_eq!(text(&agent.memory()[4], "content"), "NIL\n[Emitted 3 bytes to stdout.]");
}
