//! Seeing the agent work with no key, and sending it what one likes.
use crate::{context::history, harness::*, server::*};
use std::fs;

fn keyless() -> Agent {
    let agent = Agent::with_default_endpoint();
    fs::remove_file(agent.folder.join("memory.json")).unwrap();
    agent
}

#[test]
fn the_reader_plays_the_model() {
    let agent = keyless();
    let ran = agent.pipe(&["--play", "Big?"], b"(defun big () (expt 2 70))\r\n\n(big)\nIt is.");
    has(&ran.answers("It is.").err, "(big) => 1180591620717411303424");
    let roles = Vec::from_iter(agent.memory().iter().map(|it| text(it, "role"))).join(" ");
    assert_eq!(roles, "system user assistant tool assistant tool assistant");
    assert_eq!(agent.eval("(big)"), "1180591620717411303424");
    let ran = agent.pipe(&["--play", "Ask"], b"(agent \"Colour?\")\nTeal.\nIt says teal.\n");
    has(&ran.answers("It says teal.").err, "=> \"Teal.\"");
    agent.pipe(&["--play", "And?"], b"(big)\n").fails(1, "stdin ended");
    agent.pipe(&["--play"], b"Hi\n").fails(2, "need a question");
}

#[test]
fn a_dry_run_prints_the_very_request_and_writes_nothing() {
    let server = Server::script(&[]);
    let (dry, real) = (keyless(), Agent::new().against(&server));
    for flags in [&["-s", "Be brief.", "-o", "seed=1"][..], &["--new"], &["--once"]] {
        let arguments = [flags, &["Total?"]].concat();
        for agent in [&dry, &real] {
            agent.write("memory.json", ORIGINAL_MEMORY);
        }
        let printed = dry.pipe(&[&["--dry-run"], &arguments[..]].concat(), b"a,b\n1,2\n");
        real.pipe(&arguments, b"a,b\n1,2\n").answers("Done.");
        printed.answers(&server.take()[0].body);
        assert_eq!(dry.read("memory.json"), ORIGINAL_MEMORY);
        assert_eq!(dry.folder.read_dir().unwrap().count(), 1);
    }
    dry.write("memory.json", &history(40));
    has(&dry.with("AGENT_CONTEXT", "3000").run(&["--dry-run", "Hi"]).out, "A gap");
}

#[test]
fn options_go_with_every_request() {
    let server = Server::script(&[evaluate(&["(agent \"Task\") (ask-each '(\"Row\"))"])]);
    let options = ["-o", "top_p=0.5", "--option=effort=none", "-o", r#"provider={"sort":"price"}"#];
    Agent::new().against(&server).run(&[&options[..], &["Hi"]].concat()).answers("Done.");
    let requests = server.take();
    assert_eq!(requests.len(), 4);
    for part in [r#""top_p":0.5"#, r#""effort":"none""#, r#""provider":{"sort":"price"}"#] {
        requests.iter().for_each(|request| has(&request.body, part));
    }
    for wrong in ["top_p", "=1", "messages=[]"] {
        Agent::new().run(&["-o", wrong, "Hi"]).fails(2, "-o ");
    }
}

#[test]
fn an_option_that_is_refused_is_named_and_never_dropped() {
    for words in ["Unknown parameter: 'max_tokns'.", "Invalid request.", "max_tokns is too large"] {
        let server = Server::model(move |request| match request.body.contains("max_tokns") {
            true => failure(400, words),
            false => say("Done."),
        });
        let agent = Agent::new().against(&server);
        agent.write("memory.json", &history(20));
        let ran = agent.run(&["-o", "max_tokns=9", "Hi"]);
        ran.fails(1, "The request had max_tokns");
        lacks(&ran.err, "--undo");
        assert!(!server.take().iter().any(Request::wants_summary));
    }
}

#[test]
fn little_credit_lowers_the_users_own_limit() {
    let server = Server::script(&[failure(402, "You can only afford 2000.")]);
    Agent::new().against(&server).run(&["-o", "max_tokens=9000", "Hi"]).answers("Done.");
    let body = &server.take()[1].body;
    assert!(body.contains(r#""max_tokens":2000"#) && !body.contains("9000"), "{body}");
}

#[test]
fn a_plain_question_leaves_one_file() {
    let agent = Agent::new();
    assert_eq!(agent.calls(&["(+ 1 2)"]), ["3"]);
    let names = Vec::from_iter(agent.folder.read_dir().unwrap().map(|it| it.unwrap().file_name()));
    assert_eq!(names, ["memory.json"]);
}

#[test]
fn the_lisp_can_be_changed_with_no_build() {
    let agent = Agent::new().with("AGENT_LISP", "lisp");
    agent.run(&["--eval", "1"]).fails(1, "AGENT_LISP");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/runtime/lisp");
    assert!(agent.program("cp", &["-r", source, "."]).status().unwrap().success());
    agent.write("lisp/data/mine.lisp", "(defun thrice (x)\r\n\t(* 3 x))\r\n");
    agent.write("lisp/text/zany.lisp", "(defun broken (x)\n");
    assert_eq!(agent.eval("(thrice 14)"), "42");
    has(&agent.eval("(broken 1)"), "definition of BROKEN is malformed");
}
