//! A question, end to end, and the command line.
use crate::{harness::*, server::*};
use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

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
    assert_eq!(requests[3].messages()[2..stored.len()], stored[2..]);
    assert!(requests[3].system().starts_with(&text(&stored[0], "content")));
    assert!(requests[3].last().ends_with("]\n\n--again"));
    has(&requests[0].head, &format!("Authorization: Bearer {KEY}\r\n"));
    has(&requests[0].body, r#""model":"~anthropic/claude-sonnet-latest""#);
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
    assert_eq!(agent.eval("(lisp-implementation-version)"), quote(env!("CARGO_PKG_VERSION")));
    agent.run(&["--once", "--new", "Hi"]).fails(2, "--once");
    agent.run(&["--json", "--history"]).fails(2, "--json");
    agent.run(&["--quiet=no", "Hi"]).fails(2, "takes no value");
    agent.run(&["--undo", "--history"]).fails(2, "no other mode");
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
fn a_missing_key_names_the_ways_on() {
    let ran = Agent::with_default_endpoint().run(&["Hi"]);
    for way in ["OPENROUTER_API_KEY", "https://openrouter.ai/keys", "AGENT_ENDPOINT", "--play"] {
        ran.fails(1, way);
    }
}

#[test]
fn a_question_may_look_like_a_flag() {
    let agent = Agent::new().against(&Server::script(&[]));
    agent.write("memory.json", ORIGINAL_MEMORY);
    agent.run(&["--", "--forget"]).answers("Done.");
    has(&agent.read("memory.json"), "Jamie");
}

#[test]
fn the_one_tool_takes_one_string() {
    let server = Server::script(&[]);
    Agent::new().against(&server).run(&["Hi"]).answers("Done.");
    let tools = items(&field(&server.take()[0].body.parse().unwrap(), "tools"));
    let function = field(&tools[0], "function");
    let schema = r#"{"type": "object", "required": ["form"], "properties": {
        "form": {"type": "string", "description": "One or more Common Lisp forms"}}}"#;
    assert_eq!((tools.len(), text(&tools[0], "type")), (1, "function".into()));
    assert_eq!(text(&function, "name"), "lisp-eval");
    assert_eq!(field(&function, "parameters"), schema.parse().unwrap());
    for name in ["(emit text)", ":null", "ask-each"] {
        has(&text(&function, "description"), name);
    }
}
