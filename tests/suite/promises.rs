//! What a release offered keeps working, and what it stored keeps opening. `tests/released/` holds
//! the files that each release wrote, and the Lisp names that it added. They never change.
use crate::{harness::*, server::*};
use std::{fs, path::Path};

fn with_released_files(format: &str) -> Agent {
    let agent = Agent::new();
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(format);
    for folder in ["", "memory.branches", "memory.attachments", "memory.skills.values"] {
        for entry in fs::read_dir(released.join(folder)).into_iter().flatten().flatten() {
            if entry.path().is_file() {
                let copy = agent.folder.join(folder).join(entry.file_name());
                fs::create_dir_all(copy.parent().unwrap()).unwrap();
                fs::write(copy, fs::read(entry.path()).unwrap()).unwrap();
            }
        }
    }
    agent
}

#[test]
fn format_1_opens() {
    let agent = with_released_files("1");
    let before = agent.memory();
    check(
        &agent,
        r#"(list (total) (next-id) (area (make-instance 'shape :side 3))) => (700 3 9)
           (gethash "bob" *ages*) => 1180591620717411303424
           (item-name (first *stock*)) => "thé"
           *big* => ERROR: too large
           (defvar *reply* (cdar (transcript 2 2 :branch "branch-1"))) => *REPLY*
           (cdr (assoc "content" *reply* :test #'equal)) => "Teal.""#,
    );
    assert_eq!(agent.memory()[..before.len()], before);
    let ran = agent.run(&["--eval", "(list (total) (next-id))"]);
    assert_eq!(ran.answers("(700 4)").err, "");
}

#[test]
fn format_2_opens_as_released_and_as_saved_again() {
    let agent = with_released_files("2").with("AGENT_ALLOW", "env=SHOP_TOKEN");
    let agent = agent.with("SHOP_TOKEN", "second-0123456789");
    let before = agent.memory();
    for ticks in [3, 4] {
        let table = format!(
            r#"(list (shop:price 2) (eq *shared* (second *both*)) (funcall *add5* 1)) => (6 T 6)
               (list (tick) (peek)) => ({ticks} {ticks})
               (list (get 'apple 'colour) (size *crate*) (made *crate*)) => (:RED 4 7)
               (list (aref *grid* 1 1) (aref (gethash "k" *index*) 1)) => (4.5 1/3)
               (days (make-condition 'late :days 2)) => 2
               (list (babel:octets-to-string *octets*) (subseq *token* 0 6)) => ("thé" "second")
               (third (parse-csv *input*)) => ("fév" "999")
               *sink* => ERROR: cannot be printed"#
        );
        check(&agent, &table);
    }
    has(&agent.eval("(search-transcript \"Petrel\")"), "My boat");
    has(&agent.eval("(transcript 0 9 :branch \"branch-1\")"), "Teal.");
    assert_eq!(agent.memory()[..before.len()], before);
}

#[test]
fn format_3_opens_as_released_and_as_saved_again() {
    let agent = with_released_files("3");
    let before = agent.memory();
    for (ticket, marks) in [(2, 4100), (3, 4101)] {
        let table = format!(
            r#"(list (price *rows*) (length *squares*) (ticket)) => (3 4100 {ticket})
               (list (eq *eldest* (first *pets*)) (pet-name *eldest*)) => (T "Io")
               (list (aref *marks* 9) (vector-push-extend 2 *marks*)) => (1 {marks})
               (mapcar #'car agent:*files*) => ("jan.csv" "feb.csv")"#
        );
        check(&agent, &table);
    }
    has(&agent.eval("(search-transcript \"Wren\")"), "My kite");
    has(&agent.run(&["--history"]).out, "> compare them\n");
    assert_eq!(agent.memory()[..before.len()], before);
}

#[test]
fn summaries_are_not_paid_for_again() {
    let server = Server::script(&[]);
    let agent = with_released_files("1").against(&server).with("AGENT_CONTEXT", "7000");
    agent.run(&["Hi"]).answers("Done.");
    let requests = server.take();
    assert_eq!(requests.len(), 1);
    has(&requests[0].body, "have a cat");
}

#[test]
fn every_name_is_still_defined() {
    let names = [
        include_str!("../released/1/names.txt"),
        include_str!("../released/2/names.txt"),
        include_str!("../released/3/names.txt"),
    ];
    let tests = names.iter().flat_map(|names| names.lines()).map(|line| {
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
