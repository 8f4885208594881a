//! Conversations, the flags for one run, and what the model is told of its situation.
use crate::{harness::*, server::*};
use std::fs;

fn today(agent: &Agent) -> String {
    let printed = agent.program("date", &["+%Y-%m-%d"]).output().unwrap().stdout;
    String::from_utf8(printed).unwrap().trim().into()
}

#[test]
fn a_new_conversation_keeps_the_skills_and_can_search_the_old() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    agent.write("memory.json", ORIGINAL_MEMORY);
    agent.run(&["--new", "About marmots"]).answers("Done.");
    assert_eq!(server.take()[0].messages().len(), 2);
    agent.run(&["--new"]).fails(0, "new conversation");
    let results = agent.calls(&[
        "(fibonacci 10)",
        "(transcript 1)",
        r#"(transcript (caar (search-transcript "MARMOTS")))"#,
    ]);
    assert_eq!(results[0], "55");
    has(&results[1], "My name is Jamie.");
    has(&results[2], "About marmots");
    agent.run(&["--forget"]).answers("Memory wiped.");
    assert_eq!(agent.eval(r#"(search-transcript "marmots")"#), "NIL");
}

#[test]
fn once_uses_the_skills_and_touches_nothing() {
    let forms = [r#"(defun two () 2) (agent "Task") (fmakunbound 'other) (one)"#];
    let server = Server::script(&[evaluate(&forms)]);
    let agent = Agent::new().against(&server);
    agent.write("memory.json", ORIGINAL_MEMORY);
    agent.write("memory.skills.lisp", "(defun one () 1) (defun other () 0)");
    let files = || {
        let all = agent.folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        Vec::from_iter(all.map(|path| (fs::read(&path).unwrap(), path)))
    };
    let before = files();
    agent.run(&["--once", "Hi"]).answers("Done.");
    let requests = server.take();
    assert_eq!((requests[0].messages().len(), requests[2].last()), (2, "1".into()));
    assert_eq!(files(), before);
}

#[test]
fn undo_takes_back_one_question_and_history_shows_the_rest() {
    let server = Server::script(&[evaluate(&["(+ 1 2)"]), say("Three."), evaluate(&["4"])]);
    let agent = Agent::new().against(&server);
    agent.run(&["--undo"]).fails(1, "no question");
    agent.run(&["First?"]).answers("Three.");
    let before = agent.memory();
    agent.run(&["Second?"]).answers("Done.");
    agent.run(&["--undo"]).answers("Took back: Second?");
    assert_eq!(agent.memory(), before);
    let date = text(&before[1], "date");
    let shown = format!("[{date}]\n> First?\n  ⤷ (+ 1 2)\n    => 3\nThree.");
    agent.run(&["--history"]).answers(&shown);
}

#[test]
fn the_model_the_instructions_and_quiet_hold_for_one_run() {
    let server = Server::script(&[evaluate(&["1"]), say("Ja."), failure(401, "no way")]);
    let agent = Agent::new().against(&server).with("AGENT_MODEL", "usual");
    assert_eq!(agent.run(&["-q", "-m", "other", "-s", "In Dutch.", "Hi"]).answers("Ja.").err, "");
    agent.run(&["--quiet", "Hi"]).fails(1, "no way");
    let requests = server.take();
    has(&requests[0].body, r#""model":"other""#);
    has(&requests[0].system(), "In Dutch.");
    has(&requests[2].body, r#""model":"usual""#);
    lacks(&requests[2].body, "Dutch");
}

#[test]
fn only_the_user_changes_the_model() {
    let server = Server::script(&[evaluate(&[r#"(setf agent:*model* "dear")"#])]);
    let agent = Agent::new().against(&server);
    agent.run(&["--eval", r#"(setf agent:*model* "cheap") (agent:run "Hi")"#]).answers("\"Done.\"");
    let requests = server.take();
    has(&requests[1].last(), "Only the user");
    has(&requests[1].body, r#""model":"cheap""#);
}

#[test]
fn the_model_knows_the_dates_the_limits_and_the_doors() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server).with("AGENT_TIMEOUT", "17").with("TZ", "XXX-14");
    let old = r#"{"role":"user","content":"Old","date":"2020-02-29 10:00:00 UTC"}"#;
    agent.write("memory.json", &format!(r#"[{old},{{"role":"assistant","content":"Yes"}}]"#));
    agent.write("AGENTS.md", "Never edit the tests.");
    let day_before = today(&agent);
    agent.run(&["Hi"]).answers("Done.");
    agent.run(&["--allow", "files, net=a.example", "Hi"]).answers("Done.");
    let [shut, open] = <[Request; 2]>::try_from(server.take()).ok().unwrap();
    assert!([day_before, today(&agent)].iter().any(|day| shut.system().contains(day)));
    for part in ["17 seconds", "16,000", "50 replies", "No door is open"] {
        has(&shut.system(), part);
    }
    for part in
        ["Never edit", "files, net=a.example", agent.folder.file_name().unwrap().to_str().unwrap()]
    {
        has(&open.last(), part);
        lacks(&shut.system(), part);
    }
}

#[test]
fn words_beside_a_call_are_traced() {
    let call = r#"{"function":{"name":"lisp-eval","arguments":{"form":"1"}}}"#;
    let server = Server::script(&[reply(&format!(r#""content":"I look.","tool_calls":[{call}]"#))]);
    has(&Agent::new().against(&server).run(&["Hi"]).answers("Done.").err, "  I look.\n  ⤷ 1 => 1");
}

#[test]
fn a_markdown_skill_is_described_and_returned_whole() {
    let long = "Checks ledgers. ".repeat(60) + "The end.";
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    let body = String::from_iter((0..900).map(|n| format!("Do \"step\" {n}, the next of many.\n")));
    for (scalar, description) in [
        (long.as_str(), long.as_str()),
        (">-\n  Folded\n\n  - lines", "Folded - lines"),
        ("'It''s #1: so' # note", "It's #1: so"),
        ("\"A \\\"b\\\"\n  c\"", "A \"b\" c"),
        ("\"A \\u00e9\" # note", "A é"),
        ("\n  On the next line # note", "On the next line"),
    ] {
        agent.write(
            "skills/a/SKILL.md",
            &format!("---\ndescription: {scalar}\nname: a\n---\n{body}"),
        );
        agent.run(&["--once", "Hi"]).answers("Done.");
        assert!(server.take()[0].system().ends_with(&format!(": {description}")), "{scalar}");
    }
    let result = &agent.calls(&["(skill \"a\")"])[0];
    has(result, &body.replace('"', "\\\""));
    has(result, "/skills/a/");
}
