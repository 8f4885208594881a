//! Definitions outlive the process.
use crate::{harness::*, server::*};

#[test]
fn every_kind_of_definition_survives() {
    let agent = Agent::new();
    agent.calls(&[
        "(defun f (x) (m x))",
        "(defmacro m (x) `(* 2 ,x)) (defun f (x) \"Twice.\" (m x))",
        "(defstruct q head tail) (defvar *q* (let ((c (list 1))) (make-q :head c :tail c)))",
        "(defclass dog () ((name :initarg :name :reader name))) (defmethod speak ((d dog)) (name d))",
        "(defmethod speak ((n integer)) n) (defvar *h* (make-hash-table :test 'equal))",
        "(setf (gethash \"k\" *h*) (make-instance 'dog :name \"Rex\")) (setf loose 1/3)",
        "(defvar *v* (make-array 0 :fill-pointer 0)) (vector-push-extend #'car *v*)",
        "(let ((n 0)) (defun next () (incf n)) (defun peek () n)) (next)",
        "(defvar *big* (make-list 999999)) (defvar *closure* (lambda () 1))",
        "(progn (defconstant +c+ '|a b|) (define-condition oops (error) ()))",
    ]);
    check(
        &agent,
        r#"(list (f 2) (speak (gethash "k" *h*)) (speak 3) loose +c+) => (4 "Rex" 3 1/3 |a b|)
           (list (eq (q-head *q*) (q-tail *q*)) (vector-push-extend 1 *v*) (aref *v* 0)) => (T 1 #<FUNCTION CAR>)
           (list (next) (peek) (typep (make-condition 'oops) 'error)) => (2 2 T)
           *big* => ERROR: too large
           *closure* => ERROR: cannot be printed"#,
    );
    assert_eq!(agent.eval("(peek)"), "2");
    for change in ["1.5", "2.5", "0", "NIL", "T", "0.0"] {
        agent.calls(&[&format!("(setf (car (q-head *q*)) {change})")]);
        assert_eq!(agent.eval("(q-tail *q*)"), format!("({change})"));
    }
    has(&agent.eval("(skills)"), "(defun f (x)) Twice.");
    assert_eq!(agent.read("memory.skills.lisp").matches("(defun f ").count(), 1);
    agent.eval("(fmakunbound 'f)");
    agent.calls(&["(fmakunbound 'speak)"]);
    assert_eq!(agent.eval("(list (fboundp 'f) (fboundp 'speak) (m 1))"), "(NIL NIL 2)");
}

#[test]
fn edits_stay_and_faulty_definitions_are_skipped() {
    let agent = Agent::new().with("AGENT_ALLOW", "files");
    let file = "; Mine.\n(defun a () 1) ; one\n(defparameter *day*   (* 24 60))\n(defvar *e* (loop))\n\
                (defvar *w* (open \"made\" :direction :output))\n(defun broken (x\n(defun b () 2)\n";
    agent.write("memory.skills.lisp", file);
    let ran = agent.run(&["--eval", "(list (a) (b) *day*)"]);
    for name in ["*e*", "*w*", "broken"] {
        has(&ran.answers("(1 2 1440)").err, name);
    }
    assert!(!agent.folder.join("made").exists());
    agent.calls(&["(defun a () 11)", "(defun c () 3)"]);
    assert_eq!(
        agent.read("memory.skills.lisp"),
        file.replace("() 1)", "() 11)") + "\n(defun c () 3)\n"
    );
}

#[test]
fn definitions_are_recovered_from_the_transcript() {
    let agent = Agent::new();
    agent.write("memory.json", ORIGINAL_MEMORY);
    agent.run(&["--eval", "(fibonacci 20)"]).answers("6765");
    assert_eq!(agent.calls(&["(fibonacci 20)", "(fmakunbound 'fibonacci)"])[0], "6765");
    has(&agent.eval("(fibonacci 20)"), "undefined");
}

#[test]
fn the_model_is_told_of_skills_that_it_cannot_see() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    agent.write("memory.skills.lisp", "(defun area (r &key exact) \"Of a circle.\" r)");
    agent.write("skills/tea.md", "# Tea\n\nHow to brew.\n\nSecret step.");
    agent.write(
        "skills/pdf/SKILL.md",
        "---\r\nname: pdf\r\ndescription: Fill in forms\r\n---\r\nBody",
    );
    agent.run(&["Hi"]).answers("Done.");
    let system = text(&server.take()[0].messages()[0], "content");
    for shown in
        ["(defun area (r &key exact)) Of a circle.", "\"tea\"", "How to brew.", "Fill in forms"]
    {
        has(&system, shown);
    }
    lacks(&system, "Secret step");
    has(&agent.eval("(skill \"tea\")"), "Secret step.");
}
