//! What a release offered keeps working, and what it stored keeps opening. `tests/released/` holds
//! files that the first release wrote, and the Lisp names that it defined. They never change.
use crate::{harness::*, server::*};

fn with_released_files() -> Agent {
    let agent = Agent::new();
    agent.write("memory.json", include_str!("../released/memory.json"));
    agent.write("memory.skills.lisp", include_str!("../released/memory.skills.lisp"));
    agent.write("memory.summaries.json", include_str!("../released/memory.summaries.json"));
    let branch = include_str!("../released/memory.branches/branch-1.json");
    agent.write("memory.branches/branch-1.json", branch);
    agent
}

#[test]
fn the_memory_the_skills_and_the_branches_open() {
    let agent = with_released_files();
    let before = agent.memory();
    check(
        &agent,
        r#"(list (total) (next-id) (area (make-instance 'shape :side 3))) => (700 3 9)
           (list (gethash "bob" *ages*) (item-name (first *stock*))) => (1180591620717411303424 "thé")
           *big* => ERROR: too large
           (cdr (assoc "content" (cdar (transcript 2 2 :branch "branch-1")) :test #'equal)) => "Teal.""#,
    );
    assert_eq!(agent.memory()[..before.len()], before);
    let ran = agent.run(&["--eval", "(list (total) (next-id))"]);
    assert_eq!(ran.answers("(700 4)").err, "");
}

#[test]
fn summaries_are_not_paid_for_again() {
    let server = Server::script(&[]);
    let agent = with_released_files().against(&server).with("AGENT_CONTEXT", "7000");
    agent.run(&["Hi"]).answers("Done.");
    let requests = server.take();
    assert_eq!(requests.len(), 1);
    has(&requests[0].body, "have a cat");
}

#[test]
fn every_name_is_still_defined() {
    let tests = include_str!("../released/names.txt").lines().map(|line| {
        let (name, kind) = line.split_once(' ').unwrap();
        let test = if kind == "function" { "fboundp" } else { "boundp" };
        format!("(unless ({test} '{name}) (print '{name}))")
    });
    assert_eq!(Agent::new().calls(&[&(String::from_iter(tests) + "t")]), ["T"]);
}

#[test]
fn the_flags_the_settings_and_the_statuses_are_the_same() {
    let mut agent = Agent::new().against(&Server::script(&[])).with("AGENT_ALLOW", "net, env");
    for name in ["AGENT_TIMEOUT", "AGENT_STEPS", "AGENT_WAIT", "AGENT_PAUSE", "AGENT_CONTEXT"] {
        agent = agent.with(name, "9000");
    }
    agent.run(&["--allow=files", "--allow", "run", "--", "--odd"]).answers("Done.");
    agent.run(&["-5", "plus 2"]).answers("Done.");
    agent.run(&["--eval", "1", "--eval=(agent:run \"Hi\")"]).answers("\"Done.\"");
    for flag in ["--help", "-h", "--version", "-V", "--forget"] {
        let ran = agent.run(&[flag]);
        assert!(ran.status == 0 && !ran.out.is_empty() && ran.err.is_empty(), "{ran:?}");
    }
    agent.run(&["--wakes=1"]).fails(2, "--think");
}
