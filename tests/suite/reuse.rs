//! What is taught in one folder serves in all, and a table costs few tokens.
use crate::{harness::*, server::*};

const USERS_FILE: &str = ".config/lisp-agent/skills.lisp";
const STATS: &str = "(defparameter *places* 2)
    (defun average (xs)   (/ (reduce #'+ xs) (length xs))) ; as typed
    (defun spread (xs) \"The variance.\"
      (format nil \"~,vf\" *places* (- (average (mapcar #'* xs xs)) (expt (average xs) 2))))
    (defun scratch () :not-wanted)";

/// A home, and two working folders that share it.
fn three_folders() -> [Agent; 3] {
    let home = Agent::new();
    let [first, second] =
        [(); 2].map(|()| Agent::new().with("HOME", home.folder.to_str().unwrap()));
    [home, first, second]
}

#[test]
fn a_kept_skill_serves_in_another_folder_and_only_the_user_changes_it() {
    let [home, first, second] = three_folders();
    first.calls(&[STATS]);
    has(&first.run(&["--keep", "spread"]).out, "Added *places*.\nAdded average.\nAdded spread.\n");
    let kept = home.read(USERS_FILE);
    has(&kept, "(defun average (xs)   (/");
    lacks(&kept, "scratch");
    assert_eq!(second.eval("(spread '(1 2 3))"), "\"0.67\"");
    let server = Server::script(&[]);
    let second = second.against(&server);
    second.run(&["Hi"]).answers("Done.");
    has(&server.take()[0].system(), "(defun spread (xs)) The variance.");
    assert_eq!(second.folder.read_dir().unwrap().count(), 1);

    second.calls(&["(defun average (xs) 0) (setf *places* 1)"]);
    assert_eq!(second.eval("(spread '(1 2 3))"), "\"0.0\"");
    second.calls(&["(fmakunbound 'spread)"]);
    has(&second.eval("(spread '(1))"), "undefined");
    second.run(&["--forget"]);
    assert_eq!(second.eval("(spread '(1 2 3))"), "\"0.67\"");
    let write = format!("(delete-file \"~/{USERS_FILE}\")");
    has(&second.with("AGENT_ALLOW", "files=~/").eval(&write), "not allowed");
    assert_eq!(home.read(USERS_FILE), kept);

    first.calls(&["(defun average (xs) 1)"]);
    has(&first.run(&["--keep", "AVERAGE"]).out, "Replaced average.\n");
    assert_eq!(home.read(USERS_FILE).matches("(defun average").count(), 1);
}

#[test]
fn all_that_a_skill_uses_is_kept_in_one_file() {
    let [home, first, second] = three_folders();
    first.calls(&[
        "(defpackage :geo (:use :cl) (:export #:twice)) (defpackage :unused) (use-package :ppcre)",
        "(defstruct pet name) (defstruct toy name) (defmacro geo:twice (x) `(* 2 ,x))",
        "(defvar *toys* (loop repeat 3000 collect (make-toy :name 1))) (defvar *toy* (car *toys*))",
        "(let ((n 0)) (defun next () (incf n))) (next) (defmethod size ((it string)) (split \",\" it))",
        "(defun all (pet) (list (and pet (pet-name pet)) (geo:twice (next)) (size \"a,b\") (position *toy* *toys*)))",
    ]);
    first.run(&["--keep", "all"]);
    lacks(&home.read(USERS_FILE), "unused");
    let ran = second.run(&["--eval", "(all (make-pet :name :io))"]);
    assert_eq!(ran.answers(r#"(:IO 4 ("a" "b") 0)"#).err, "");
    assert_eq!(first.run(&["--eval", "(all nil)"]).answers(r#"(NIL 4 ("a" "b") 0)"#).err, "");
    assert_eq!(home.folder.join(".config/lisp-agent").read_dir().unwrap().count(), 1);
}

#[test]
fn nothing_is_kept_for_an_unknown_name_or_piped_data() {
    let [home, first, _] = three_folders();
    let forms = [
        "(defun fine ())",
        "(defparameter *rows* (parse-csv *input*)) (defun size () (length *rows*))",
    ];
    let first = first.against(&Server::script(&[evaluate(&forms)]));
    first.pipe(&["Go"], b"name,pay\nAnn,91000\n").answers("Done.");
    first.run(&["--keep", "fine", "size"]).fails(1, "*ROWS*");
    first.run(&["--keep", "fine", "nonesuch"]).fails(1, "nonesuch");
    first.run(&["--keep", "car"]).fails(1, "car");
    first.run(&["--keep"]).fails(2, "needs a name");
    assert!(!home.has_file(".config"));
    first.with("HOME", "").run(&["--keep", "fine"]).fails(1, "HOME");
}

#[test]
fn the_users_markdown_skills_are_offered_and_the_folders_win() {
    let config = Agent::new();
    let agent = Agent::new().with("XDG_CONFIG_HOME", config.folder.to_str().unwrap());
    config.write("lisp-agent/skills/tea.md", "Warm the pot.");
    config.write("lisp-agent/skills/pie/SKILL.md", "Use apples.");
    config.write("lisp-agent/skills.lisp", "(defvar *f* (open \"made\" :direction :output))");
    agent.write("skills/pie.md", "Use pears.");
    let ran = agent.run(&["--allow", "all", "--eval", "(list (skill \"tea\") (skill \"pie\"))"]);
    assert!(ran.out.contains("Warm the pot.") && ran.out.contains("Use pears."), "{ran:?}");
    has(&ran.err, "can only compute");
}

#[test]
fn agents_md_is_found_up_to_the_top_of_the_repository() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    for (file, text) in [
        ("AGENTS.md", "Outside."),
        ("repo/AGENTS.md", "Use tabs."),
        ("repo/src/AGENTS.md", "No tests."),
    ] {
        agent.write(file, text);
    }
    agent.write("repo/.git/HEAD", "");
    for (door, seen) in [("read", [false, true, true]), ("read=.", [false, false, true])] {
        let mut command = agent.command(&["--once", "--allow", door, "Hi"]);
        Ran::of(command.current_dir(agent.folder.join("repo/src")).spawn().unwrap())
            .answers("Done.");
        let system = server.take()[0].system();
        assert_eq!(["Outside.", "Use tabs.", "No tests."].map(|it| system.contains(it)), seen);
    }
}

#[test]
fn a_long_table_goes_as_its_ends_and_other_text_whole() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    for (header, line, is_table) in [
        ("id,region,amount\n", "#,north,3.50\n", true),
        ("Sales 2026\n\nid;note;amount\n", "#;\"a; \"\"b\"\"\nc d e f\";3,50\n", true),
        ("id\treview\n", "#\tIt was good, on the whole (mostly).\n", true),
        ("id, name, pay\n", "#, Ann, 300000\n", true),
        ("", "#,1.5,2.25,1000\n", true),
        ("", "On day #, it rained and we stayed in.\n", false),
        ("", "2026-01-01 12:00:00,123 INFO worker # has started\n", false),
        ("", "12:00:00 | INFO | worker # has started up\n", false),
        ("", "{\"id\":#,\"level\":\"info\"}\n", false),
        ("", "total+=add(#,1,2);\n", false),
        ("--- a\n+++ b\n@@ -1 +1 @@\n", "+#,north,3.50\n", false),
    ] {
        let rows = String::from_iter((1000..2000).map(|n| line.replace('#', &n.to_string())));
        agent.pipe(&["--once", "Look"], (header.to_string() + &rows).as_bytes()).answers("Done.");
        let sent = server.take()[0].last();
        assert!(
            sent.contains(header) && sent.contains("1999") && sent.contains("1500") != is_table,
            "{line}"
        );
    }
}

#[test]
fn eval_fails_if_every_point_may_mark_thousands() {
    let total =
        ["--eval", "(loop for row in (rest (parse-csv *input*)) sum (parse-number (second row)))"];
    let ran = Agent::new().pipe(&total, b"Name;Betrag\nA;1.250\nB;2.500\nC;750\n");
    assert!(ran.status == 1 && ran.out.contains(":decimal"), "{ran:?}");
    Agent::new().pipe(&total, b"name,kg\nA,1.250\nB,2.500\n").answers("3.75");
}
