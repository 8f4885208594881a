//! Definitions outlive the process.
use crate::{conformance::same, harness::*, server::*};

#[test]
fn every_kind_of_definition_survives() {
    let agent = Agent::new();
    agent.calls(&[
        "(defun f (x) (m x))",
        "(defmacro m (x) `(* 2 ,x)) (defun f (x) \"Twice.\" (m x))",
        "(defstruct q head tail) (defvar *q* (let ((c (list 1))) (make-q :head c :tail c)))",
        "(defclass dog () ((name :initarg :name :reader name)))",
        "(defmethod speak ((d dog)) (name d))",
        "(defmethod speak ((n integer)) n) (defvar *h* (make-hash-table :test 'equal))",
        "(setf (gethash \"k\" *h*) (make-instance 'dog :name \"Rex\")) (setf loose 1/3)",
        "(defvar *v* (make-array 0 :fill-pointer 0)) (vector-push-extend #'car *v*)",
        "(let ((n 0)) (defun next () (incf n)) (defun peek () n)) (next)",
        "(defvar *big* (make-array 2000000)) (defvar *out* (make-string-output-stream))",
        "(progn (defconstant +c+ '|a b|) (define-condition oops (error) ()))",
    ]);
    check(
        &agent,
        r#"(list (f 2) (speak (gethash "k" *h*)) (speak 3) loose +c+) => (4 "Rex" 3 1/3 |a b|)
           (eq (q-head *q*) (q-tail *q*)) => T
           (list (vector-push-extend 1 *v*) (aref *v* 0)) => (1 #<FUNCTION CAR>)
           (list (next) (peek) (typep (make-condition 'oops) 'error)) => (2 2 T)
           *big* => ERROR: too large
           *out* => ERROR: cannot be printed"#,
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
    let file = "; Mine.\n(defun a () 1) ; one\n(defparameter *day*   (* 24 60))\n\
                (defvar *e* (loop))\n(defvar *w* (open \"made\" :direction :output))\n\
                (defun broken (x\n(defun b () 2)\n";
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

/// Makes each call in a process of its own, which must have nothing to complain of.
fn restarting(agent: &Agent, forms: &[String]) -> Vec<String> {
    let call = |form: &String| {
        let server = Server::script(&[evaluate(&[form])]);
        let child = agent.command(&["Go."]).env("AGENT_ENDPOINT", &server.url).spawn();
        lacks(&Ran::of(child.unwrap()).answers("Done.").err, "lisp-agent:");
        text(server.take().last().unwrap().messages().last().unwrap(), "content")
    };
    forms.iter().map(call).collect()
}

/// Takes all the cases that are about restarts, and one in eight of the rest, or in `SPACING`.
#[test]
fn cases_give_the_same_results_with_a_new_process_for_each_call() {
    let spacing = std::env::var("SPACING").map_or(8, |count| count.parse().unwrap());
    let mut cases = vec![];
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = file.unwrap().path();
        let lines = std::fs::read_to_string(&path).unwrap();
        let all = lines.lines().map(|line| line.parse().unwrap());
        let several = all.filter(|case| items(&field(case, "calls")).len() > 1);
        cases.extend(several.step_by(if path.ends_with("restarts.jsonl") { 1 } else { spacing }));
    }
    let misses = on_a_pool(&cases, |case| {
        let calls = items(&field(case, "calls"));
        let forms = Vec::from_iter(calls.iter().map(|call| text(call, "form")));
        let results = restarting(&Agent::new().with("AGENT_TIMEOUT", "300"), &forms);
        let wrong =
            calls.iter().zip(results).filter(|(call, got)| !same(&text(call, "result"), got));
        String::from_iter(wrong.map(|(_, got)| format!("{}: {got:.300}\n", text(case, "name"))))
    });
    assert!(cases.len() > 60 && misses.concat().is_empty(), "{}", misses.concat());
}

/// In these, F and G stand for a function or a macro, X and Y for a variable, and N for a number.
const STEPS: &[&str] = &[
    "(defun F () N)",
    "(defun F () (list N (ignore-errors (leaf)) X))",
    "(defun F () (funcall (let ((X N)) (lambda () X))))",
    "(defun leaf () N)",
    "(defmacro leaf () N)",
    "(defmacro F () (or (ignore-errors (leaf)) N))",
    "(defmacro F () `(list N (leaf)))",
    "(let ((count N)) (defun F () (incf count)) (defun G () (list count)))",
    "(let ((cell (list N))) (flet ((bump () (incf (car cell)))) (defun F () (bump))))",
    "(fmakunbound 'F) (defmethod F () N)",
    "(fmakunbound 'F) (setf (fdefinition 'F) (let ((count N)) (lambda () (incf count))))",
    "(fmakunbound 'F)",
    "(fmakunbound 'leaf)",
    "(defvar X N)",
    "(defparameter X (list N))",
    "(declaim (special X))",
    "(setq X N)",
    "(setq X (cons N Y))",
    "(setf (car X) N)",
    "(makunbound 'X)",
    "(setf (get 'X 'mark) Y)",
    "(remprop 'X 'mark)",
    "(defclass box () ((slot-N :initform N) (item :initarg :item :accessor item)))",
    "(setq X (make-instance 'box :item Y))",
    "(setf (item X) N)",
];

const PROBE: &str = "(labels ((show (it) (typecase it
                                           (standard-object (list :box (show (item it))))
                                           (cons (cons (show (car it)) (show (cdr it))))
                                           (t it))))
                       (loop for form in '((f1) (f2) (f3) x1 x2 (get 'x1 'mark) (get 'x2 'mark)
                                           (let ((x1 :bound)) (symbol-value 'x1)) (eq x1 (cdr x2)))
                             collect (handler-case (show (eval form)) (error () :none))))";

#[test]
fn random_changes_give_the_same_results_with_a_new_process_for_each_call() {
    let series = std::env::var("SERIES").map_or(12, |count| count.parse().unwrap());
    for seed in 1..=series {
        let mut random = Random::seeded(seed);
        let mut step = || {
            let mut step = random.pick(STEPS).replace('N', &random.below(100).to_string());
            for (mark, names) in [("FG", &["f1", "f2", "f3"][..]), ("XY", &["x1", "x2"])] {
                for mark in mark.chars() {
                    step = step.replace(mark, random.pick(names));
                }
            }
            format!("(ignore-errors (eval '(progn {step})))")
        };
        let forms = Vec::from_iter((0..15).map(|_| [step(), step(), PROBE.into()].join("\n")));
        let expected = Agent::new().calls(&Vec::from_iter(forms.iter().map(String::as_str)));
        let agent = Agent::new();
        for (i, got) in restarting(&agent, &forms).iter().enumerate() {
            let got = got.lines().filter(|line| !line.contains("kept its old value"));
            let steps = forms[..=i].join("\n").replace(PROBE, "");
            assert_eq!(Vec::from_iter(got).join("\n"), expected[i], "seed {seed}:\n{steps}");
        }
    }
}

#[test]
fn packages_and_the_objects_of_libraries_come_back() {
    let forms = [
        "(defpackage :geo (:use :cl) (:export #:area)) (in-package :geo) (defvar *unit* 'foot)",
        "(defun area (r) (list (* r r) *unit*)) (area 2)",
        "(in-package :cl-user) (setf geo::*unit* 'yard) (use-package '(:geo :ppcre))",
        "(import 'alexandria:iota) (shadow 'first) (defun words (text) (split \" \" text))",
        "(defun first () (iota 2)) (defvar *random* (sb-ext:seed-random-state 1))",
        "(defvar *things* (list (quri:uri \"http://a/b\") *package*))",
        "(defvar *as* (create-scanner \"a+\"))",
        "(list (area 3) (words \"a b\") (first) (random 1000 *random*))",
        "(list (scan *as* \"baa\") *things* (random 1000 *random*))",
    ];
    let expected = Agent::new().calls(&forms);
    has(&expected[7], "((9 YARD) (\"a\" \"b\") (0 1) ");
    assert_eq!(restarting(&Agent::new(), &forms.map(String::from)), expected);
}

#[test]
fn a_cache_is_dropped_with_a_word_and_its_function_stays() {
    let agent = Agent::new();
    let results = agent.calls(&[
        "(let ((c (make-hash-table))) (defun f (n) (setf (gethash n c) n) (hash-table-count c)))",
        "(let ((c (make-array 2000000 :initial-element 1))) (defun h () (incf (aref c 0))))",
        "(f (make-array 2000000))",
        "(h)",
    ]);
    has(&results[1], "[The value of C in H will not be there in the next run");
    has(&results[2], "C in F");
    assert_eq!(results[3], "2");
    assert_eq!(agent.eval("(list (f 1) (h))"), "(1 2)");
}

#[test]
fn an_old_value_is_not_kept_in_silence_and_never_replaces_the_input() {
    let agent = Agent::new();
    agent.calls(&["(defvar *n* 1) (defparameter *input* \"old\") (defparameter *print-base* 16)"]);
    let results = agent.calls(&["(defvar *n* 2)", "(defparameter *n* 16) (defvar *n* 3) *n*"]);
    has(&results[0], "[*N* kept its old value, from an earlier run. DEFPARAMETER replaces it.]");
    assert_eq!(results[1], "16");
    let probe = ["--eval", "(list *input* *n*)"];
    agent.pipe(&probe, b"new").answers("(\"new\" 16)");
    std::fs::remove_file(agent.folder.join("memory.skills.lisp")).unwrap();
    agent.pipe(&probe, b"new").answers("(\"new\" 16)");
    agent.write(
        "memory.skills.lisp",
        "(defvar *n* 16) (setq *input* 1) (defparameter *print-base* 2)",
    );
    agent.pipe(&probe, b"new").answers("(\"new\" 16)");
}

#[test]
fn a_value_from_the_environment_is_read_again() {
    let agent = Agent::new().with("AGENT_ALLOW", "env").with("SHOP", "first-12345").with("N", "1");
    agent.calls(&[
        "(defvar *token* (uiop:getenv \"SHOP\")) (defvar *n* (parse-integer (uiop:getenv \"N\")))",
        "(defvar *headers* (list (cons :auth (format nil \"Bearer ~a\" *token*))))",
        "(let ((token (uiop:getenv \"SHOP\")) (n 0)) (defun f () (incf n) token))",
        "(eval `(defun g () ,*token*)) (f)",
    ]);
    let agent = agent.with("SHOP", "later-12345").with("N", "2");
    for _ in 0..2 {
        lacks(&agent.read("memory.skills.lisp"), "-12345");
        assert_eq!(
            restarting(&agent, &["(list *token* *n* *headers* (f) (g))".into()]),
            [r#"("later-12345" 2 ((:AUTH . "Bearer later-12345")) "later-12345" "later-12345")"#]
        );
    }
    let results = restarting(&agent.with("AGENT_ALLOW", ""), &["*token*".into()]);
    has(&results[0], "--allow env");
}

#[test]
fn changing_one_definition_in_a_persons_form_touches_no_other() {
    let agent = Agent::new();
    let file = "#| Mine #| all |# (mine) |#\n\
                (progn (defun a () 1) ; one\n  (defun b () 2) (defun c ()))\n\
                (let ((n 0)) ; shared\n  (defun inc () (incf n))\n  (defun peek () n))\n\
                (defvar *l* nil)\n(push 1 *l*)\n(defvar *sum* (+ 1 2))\n";
    agent.write("memory.skills.lisp", file);
    let forms = ["(defun a () 3) (inc)", "(fmakunbound 'b) (defun peek () 4) (push 2 *l*)"];
    restarting(&agent, &forms.map(String::from));
    has(&agent.read("memory.skills.lisp"), &file.replace("(n 0)", "(n 1)"));
    assert_eq!(agent.eval("(list (a) (fboundp 'b) (inc) (peek) *l*)"), "(3 NIL 2 4 (2 1))");
}

#[test]
fn an_edit_that_is_made_during_a_question_is_merged() {
    let agent = Agent::new().with("AGENT_ALLOW", "files");
    agent.write("memory.skills.lisp", "(defun a () 1)\n(defun b () 2)\n(defun gone ())\n");
    agent.calls(&[
        r#"(with-open-file (out "memory.skills.lisp" :direction :output :if-exists :supersede)
             (format out "(defun a () 1) ; mine~%(defun b () 20)~%(defun c () 30)"))"#,
        "(defun a () 10) (defun d () 40)",
    ]);
    assert_eq!(
        agent.read("memory.skills.lisp"),
        "(defun a () 10) ; mine\n(defun b () 20)\n(defun c () 30)\n\n(defun d () 40)\n"
    );
}

#[test]
fn eval_never_leaves_less_than_it_found() {
    let agent = Agent::new();
    agent.calls(&["(defun f () 1) (defvar *x* 1) (defvar *y* 1)"]);
    agent.eval("(fmakunbound 'f) (defun f () 2) (makunbound '*x*) (setq *x* 2) (makunbound '*y*)");
    assert_eq!(agent.eval("(list (f) *x* (boundp '*y*))"), "(1 2 NIL)");
}

#[test]
fn a_file_of_the_first_release_may_have_a_macro_after_its_use() {
    let agent = Agent::new();
    let heading =
        "The agent's skills. Edit them freely: only a definition that changes is rewritten.";
    let definitions = "(defun f () (let ((*x* (m))) (g)))\n(defun g () *x*)\n\
                       (defmacro m () 2)\n(defparameter *x* 1)";
    agent.write("memory.skills.lisp", &format!(";;;; {heading}\n\n{definitions}\n"));
    let forms = ["(defmacro m () 3) (f)", "(list (f) (m))"].map(String::from);
    assert_eq!(restarting(&agent, &forms), ["2", "(2 3)"]);
}

#[test]
fn a_file_that_is_not_utf8_is_named_and_left() {
    let agent = Agent::new();
    let (path, bytes) = (agent.folder.join("memory.skills.lisp"), b"; caf\xe9\n(defun a () 1)\n");
    std::fs::write(&path, bytes).unwrap();
    agent.calls(&["(defun b () 2)"]);
    has(&agent.run(&["--eval", "1"]).err, "memory.skills.lisp");
    assert_eq!(std::fs::read(&path).unwrap(), bytes);
}

#[test]
fn a_result_says_when_the_file_cannot_be_saved() {
    let agent = Agent::new();
    std::fs::write(agent.folder.join("memory.skills.lisp"), b"; caf\xe9").unwrap();
    has(&agent.calls(&["(defun f () 1)"])[0], "will not be there in the next run");
}

#[test]
fn a_changed_docstring_survives() {
    let agent = Agent::new();
    agent.calls(&[r#"(defun f () "Old." 1)"#, r#"(setf (documentation 'f 'function) "New.")"#]);
    assert_eq!(agent.eval("(documentation 'f 'function)"), r#""New.""#);
}
