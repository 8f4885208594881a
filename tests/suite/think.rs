//! --think, and sub-agents.
use crate::{harness::*, server::*};
use std::{io::Write, process::Stdio, thread, time::Duration};

fn pauses(ran: &Ran) -> Vec<&str> {
    ran.err
        .lines()
        .filter_map(|line| line.strip_prefix("  [next waking in ")?.split(' ').next())
        .collect()
}

#[test]
fn it_thinks_alone_ever_less_often_and_goes_on_after_a_restart() {
    let server = Server::script(&[say("Hm."), evaluate(&["1"])]);
    let agent = Agent::new().against(&server).with("AGENT_PAUSE", "0.002");
    let ran = agent.run(&["--think", "tides", "--wakes", "10", "--budget", "9"]);
    assert_eq!(pauses(&ran).join(" "), "0.002 0.002 0.004 0.008 0.016 0.032 0.064 0.12 0.12");
    ran.fails(0, "stopping after 10 wakings");
    has(&ran.err, "UTC] Hm.");
    has(&server.take()[0].last(), "UTC] You wake. You care about: tides");
    agent.run(&["--think"]).fails(0, "--budget");
    let requests = server.take();
    assert_eq!(requests.len(), 4);
    has(&requests[0].body, "Hm.");
}

#[test]
fn it_hears_everyone_and_answers_whom_it_chooses() {
    let server = Server::model(|request| match request.last().contains("ann: hello") {
        true => evaluate(&["(say \"hi\nthere\" :to \"ann\")"]),
        false => say("A thought."),
    });
    let agent = Agent::new().against(&server).with("AGENT_PAUSE", "1000");
    let mut child = agent
        .command(&["--think", "--wakes", "3", "--budget=9"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    agent.wait_for_memory("A thought.");
    agent.run(&["A plain question"]).answers("A thought.");
    child.stdin.as_mut().unwrap().write_all(b"ann: hello\nbob: psst\n").unwrap();
    agent.wait_for_memory("ann: hello\\nbob: psst");
    child.stdin.as_mut().unwrap().write_all(b"bob: well?\n").unwrap();
    Ran::of(child).answers("ann: hi there");
    let last = server.take().pop().unwrap();
    has(&last.body, "A plain question");
    has(&last.last(), "bob: well?");
}

#[test]
fn a_server_that_is_down_loses_no_line_and_a_refused_key_ends_it() {
    let server = Server::script(
        &[vec![failure(503, "down"); 5], vec![say("Up."), failure(401, "bad key")]].concat(),
    );
    let agent = Agent::new().against(&server);
    agent.pipe(&["--think"], b"ann: hello\n").fails(1, "bad key");
    has(&agent.read("memory.json"), "ann: hello");
}

#[test]
fn a_sub_agent_is_mapped_over_parts() {
    let server = Server::model(|request| match request.last().strip_prefix("Part ") {
        Some(part) => (thread::sleep(Duration::from_millis(800)), say(&part.to_uppercase())).1,
        None if request.last() == "Go" => evaluate(&[
            r#"(mapcar (lambda (p) (agent (format nil "Part ~a" p))) '("a" "b" "c"))"#,
            r#"(transcript 0 2 :branch "branch-2")"#,
        ]),
        None => say("Done."),
    });
    let agent = Agent::new().against(&server).with("AGENT_TIMEOUT", "2");
    agent.run(&["Go"]).answers("Done.");
    assert_eq!(server.take()[1].messages().len(), 2);
    let [mapped, branch] = [3, 4].map(|i| text(&agent.memory()[i], "content"));
    assert!(mapped.starts_with("(\"A\" \"B\" \"C\")") && mapped.contains("branch-3"), "{mapped}");
    for part in [r#"("parent" . "memory.json")"#, r#"("forked_at" . 2)"#, "Part b"] {
        has(&branch, part);
    }
    agent.run(&["--forget"]).answers("Memory wiped.");
    assert!(!agent.folder.join("memory.branches").exists());
}

#[test]
fn a_fork_sees_its_parents_history_and_shares_its_definitions() {
    let server = Server::script(&[
        evaluate(&["(defvar *x* 5) (agent \"Task\" :fork t)"]),
        evaluate(&["*x*"]),
    ]);
    let agent = Agent::new().against(&server);
    agent.write("memory.json", ORIGINAL_MEMORY);
    agent.run(&["Go"]).answers("Done.");
    let requests = server.take();
    has(&requests[1].body, "My name is Jamie.");
    assert!(requests[1].last().ends_with("\nTask") && requests[2].last() == "5");
    agent.run(&["--eval", "(princ (agent \"Task\" :fork t)) (agent:run \"Hi\")"]);
    assert!(server.take().iter().map(|request| request.body.contains("Jamie")).eq([true; 2]));
}

#[test]
fn a_sub_agent_that_calls_itself_for_ever_is_stopped() {
    let server = Server::model(|_| evaluate(&["(agent \"Again\")"]));
    let ran = Agent::new().against(&server).with("AGENT_STEPS", "9").run(&["Go"]);
    ran.fails(1, "AGENT_STEPS");
    has(&ran.err, "only 3 deep");
    assert_eq!(server.take().len(), 9);
}
