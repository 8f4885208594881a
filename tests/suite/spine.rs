//! A question, end to end, and the command line.
use crate::{harness::*, server::*};
use std::{ffi::OsStr, io::Write, os::unix::ffi::OsStrExt, process::Stdio};

#[test]
fn answers_with_the_tool_and_remembers() {
    let definition =
        "(defun fibonacci (n)\n  (if (< n 2) n (+ (fibonacci (- n 1)) (fibonacci (- n 2)))))";
    let server =
        Server::script(&[evaluate(&[definition]), evaluate(&["(fibonacci 30)"]), say("832040.")]);
    let agent = Agent::new().against(&server);
    let ran = agent.run(&["What", "is it?"]);
    let trace = "  ⤷ (defun fibonacci (n) ...) => FIBONACCI\n  ⤷ (fibonacci 30) => 832040\n";
    assert_eq!(ran.answers("832040.").err, format!("{trace}  [360 tokens in, 90 out, $0.7500]\n"));
    let stored = agent.memory();
    agent.run(&["--", "--again"]).answers("Done.");

    let requests = server.take();
    assert_eq!(requests[0].last(), "What is it?");
    assert_eq!(requests[3].messages()[..stored.len()], stored);
    assert_eq!(requests[3].last(), "--again");
    has(&requests[0].head, &format!("Authorization: Bearer {KEY}\r\n"));
    has(&requests[0].body, r#"{"model":"~anthropic/claude-sonnet-latest","cache_control""#);
    for pair in requests.windows(2) {
        assert!(pair[1].body.starts_with(pair[0].body.trim_end_matches("]}")));
    }
}

#[test]
fn assistant_messages_go_back_whole() {
    let fields = r#""content":"Hi","refusal":null,"reasoning_details":[{"signature":"s","n":1.5}]"#;
    let server = Server::script(&[reply(fields)]);
    let agent =
        Agent::new().against(&server).with("AGENT_MODEL", "other").with("OPENROUTER_API_KEY", "");
    agent.run(&["One"]).answers("Hi");
    agent.run(&["Two"]).answers("Done.");
    let request = &server.take()[1];
    assert_eq!(
        request.messages()[2],
        format!(r#"{{"role":"assistant",{fields}}}"#).parse().unwrap()
    );
    has(&request.body, r#""model":"other""#);
    lacks(&request.head, "Authorization");
}

#[test]
fn eval_works_offline() {
    let agent = Agent::new().with("OPENROUTER_API_KEY", "");
    agent.run(&["--eval", "(princ 1) (values \"a\" 2)"]).answers("1\n\"a\"");
    agent.run(&["--eval", "(princ \"ERROR: no\") 1"]).answers("ERROR: no\n1");
    let ran = agent.run(&["--eval", "(princ 1) (error \"x ~a\" 2)"]);
    assert_eq!((ran.status, ran.out.as_str()), (1, "1\nERROR: x 2\n"));
    assert_eq!(agent.folder.read_dir().unwrap().count(), 0);
}

#[test]
fn usage() {
    let agent = Agent::new();
    has(&agent.run(&["--help"]).out, "Usage: lisp-agent");
    agent.run(&["--version"]).answers(concat!("lisp-agent ", env!("CARGO_PKG_VERSION")));
    agent.run(&["--nope"]).fails(2, "--nope");
    agent.run(&["--eval"]).fails(2, "needs a value");
    agent.run(&["--allow", "disk", "Hi"]).fails(2, "disk");
    agent.run(&["--forget", "Hi"]).fails(2, "no question");
    agent.run(&[]).fails(2, "no question");
    Ran::of(agent.command(&[]).arg(OsStr::from_bytes(b"caf\xe9")).spawn().unwrap())
        .fails(2, "UTF-8");
    Agent::new().with("AGENT_STEPS", "many").run(&["Hi"]).fails(2, "AGENT_STEPS");
    Agent::new().with("AGENT_ENDPOINT", "http://127.0.0.1:99999/").run(&["Hi"]).fails(2, "port");
}

#[test]
fn a_missing_key_says_where_to_get_one() {
    let agent = Agent::new().with("OPENROUTER_API_KEY", "").with("AGENT_ENDPOINT", "");
    agent.run(&["Hi"]).fails(1, "https://openrouter.ai/keys");
}

/// `script`, from util-linux, gives the binary a terminal.
#[test]
#[cfg(target_os = "linux")]
fn the_prompt() {
    let server = Server::script(&[failure(401, "no way"), evaluate(&["(twice 4)"]), say("Eight.")]);
    let agent = Agent::new().against(&server);
    let mut script = agent.program("script", &["-qec", BINARY, "/dev/null"]);
    let mut child = script.stdin(Stdio::piped()).spawn().unwrap();
    let typed =
        "(defun twice (x)\n(* 2 x))\nFirst\nSecond\n(agent:run \"Third\")\n(agent:forget)\n\x04";
    child.stdin.as_mut().unwrap().write_all(typed.as_bytes()).unwrap();
    let ran = Ran::of(child);
    assert_eq!(ran.status, 0);
    for shown in ["TWICE", "no way", "(twice 4) => 8", "Eight.", "\"Done.\"", "Memory wiped."] {
        has(&ran.out, shown);
    }
    assert_eq!(agent.read("memory.json") + &agent.read("memory.skills.lisp"), "");
}
