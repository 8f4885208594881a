//! Nothing is lost without a word: large values, and every kind of change to global state.
use crate::{harness::*, server::*};
use std::fs;

fn stored_values(agent: &Agent) -> Vec<String> {
    let files = fs::read_dir(agent.folder.join("memory.skills.values")).unwrap().flatten();
    Vec::from_iter(files.map(|file| file.file_name().into_string().unwrap()))
}

#[test]
fn megabytes_of_text_and_thousands_of_records_come_back() {
    let agent = Agent::new();
    let results = agent.calls(&[
        "(defvar *text* (make-string 2500000 :initial-element #\\é)) (defstruct row id name)",
        "(defvar *rows*
           (loop for i below 15000 collect (make-row :id i :name (format nil \"~r\" 2))))
         (defvar *last* (car (last *rows*)))",
    ]);
    assert_eq!(results, ["ROW", "*LAST*"]);
    let probe = "(list (count #\\é *text*) *last* (position *last* *rows*))";
    assert_eq!(agent.eval(probe), r#"(2500000 #S(ROW :ID 14999 :NAME "two") 14999)"#);
}

#[test]
fn a_large_value_holds_whatever_a_small_one_can() {
    let agent = Agent::new();
    let probe = "(let ((row (nth 201 *ring*)))
                   (list (butlast row) (funcall (car (last row))) (eq (car row) (caar *ring*))))";
    let results = agent.calls(&[
        r#"(defpackage :far (:use :cl)) (in-package :far) (defstruct box item)
           (defvar *ring*
             (loop with name = (gensym) for i below 200
                   collect (list name 'near '|a b| :|low| :é 'inf t nil 1/3 #\a 1e100 -0.0
                                 (expt 2 70) (vector i) '`(a ,b) (make-box :item i) #p"a"
                                 '(agent:table 1)
                                 (format nil "\"\\~c~%" #\Return) (let ((i i)) (lambda () i)))))
           (setf (cdr (last *ring*)) *ring*) 1"#,
        probe,
    ]);
    has(&results[1], "#S(BOX :ITEM 1)");
    assert_eq!(stored_values(&agent).len(), 1);
    assert_eq!(agent.calls(&[probe])[0], results[1]);
}

#[test]
fn a_large_value_is_written_only_when_it_changes() {
    let agent = Agent::new();
    agent.calls(&["(defvar *list* (make-list 5000))
                   (let ((n 0) (list (make-list 5000)))
                     (defun next () (+ (incf n) (length list))))"]);
    let first = stored_values(&agent);
    assert_eq!(agent.calls(&["(defun f ()) (setf *list* *list*) (next)"]), ["5001"]);
    assert_eq!(stored_values(&agent), first);
    agent.calls(&["(push 1 *list*) 1"]);
    let second = stored_values(&agent);
    assert_eq!((second.len(), second.iter().filter(|name| first.contains(name)).count()), (2, 1));
    assert_eq!(agent.eval("(list (length *list*) (next))"), "(5001 5002)");

    fs::remove_dir_all(agent.folder.join("memory.skills.values")).unwrap();
    has(&agent.run(&["--eval", "*list*"]).err, "which held the value, is missing");
}

#[test]
fn past_the_limit_both_are_told_and_the_last_saved_value_stays() {
    for size in [1, 5000] {
        let agent = Agent::new();
        agent.calls(&[&format!(
            "(defvar *notes* (make-list {size})) (push (+ 4000 711) *notes*)
                                (defmacro early () (car *notes*)) (defun f () (early))"
        )]);
        agent.calls(&["(push 0 *notes*) 1"]);
        let server = Server::script(&[evaluate(&["(push (make-array 2000000) *notes*) 1"])]);
        let agent = agent.against(&server);
        has(&agent.run(&["-q", "Go."]).answers("Done.").err, "*NOTES* is too large");
        has(&server.take()[1].body, "*NOTES* will not be there in the next run");
        check(&agent, "*notes* => ERROR: too large\n(defparameter *notes* (f)) => *NOTES*");

        let file = agent.read("memory.skills.lisp");
        let kept = file.split_once("saved:\n;; ").unwrap().1.lines().next().unwrap();
        agent.write("memory.skills.lisp", kept);
        assert_eq!(
            agent.eval("(list (second *notes*) (length *notes*))"),
            format!("(4711 {})", size + 2)
        );
    }
}

/// Each is a change, then a form and what that is to give in the next run.
const SAVED: &[[&str; 3]] = &[
    [
        "(defclass a () ()) (setf (find-class 'b) (find-class 'a))",
        "(type-of (make-instance 'b))",
        "A",
    ],
    ["(defclass c () ()) (funcall #'(setf find-class) nil 'c)", "(find-class 'c nil)", "NIL"],
    [
        "(ensure-generic-function 'g :lambda-list '(x))",
        "(type-of #'g)",
        "STANDARD-GENERIC-FUNCTION",
    ],
    ["(ensure-generic-function 'h) (defmethod h (x)) (fmakunbound 'h)", "(fboundp 'h)", "NIL"],
    [
        "(defmethod m (x) 1) (defmethod m ((x null)) 2)
         (apply 'remove-method (list #'m (find-method #'m nil '(null))))",
        "(m nil)",
        "1",
    ],
    ["(funcall 'make-package :p) (apply #'export (list (intern \"A\" :p) :p))", "'p:a", "P:A"],
    ["(mapc #'use-package '(:ppcre))", "(split \",\" \"a,b\")", "(\"a\" \"b\")"],
    ["(defun d () 1) (setf (documentation #'d t) \"D\")", "(documentation 'd 'function)", "\"D\""],
    [
        "(defun e () \"E\" 1) (setf (documentation 'e 'function) nil)",
        "(documentation #'e t)",
        "NIL",
    ],
    ["(setf (documentation (find-class 'a) t) \"A\")", "(documentation 'a 'type)", "\"A\""],
    [
        "(let ((n 0)) (defmacro next () (incf n))) (defun one () (next))",
        "(list (one) (next))",
        "(1 2)",
    ],
    [
        "(defmacro rule (name) (get name :rule)) (setf (get 'k :rule) 1) (defun old () (rule k))
         (setf (get 'k :rule) 2)",
        "(list (old) (rule k))",
        "(1 2)",
    ],
    ["(defvar *g* (gensym)) (defvar *h* (list *g*))", "(eq *g* (car *h*))", "T"],
    [
        "(defvar *data* (list (make-hash-table) '(agent:table eql) '(1 agent:call + 1 2)))",
        "(mapcar #'length (cdr *data*))",
        "(2 5)",
    ],
    ["(let ((*readtable* (copy-readtable))) (set-macro-character #\\! 'list))", "'!a", "!A"],
    ["(setq count 3)", "count", "3"],
    [
        "(defmacro counter () (let ((n (gensym))) `(let ((,n 0)) (lambda () (incf ,n)))))
         (defvar *counter* (counter)) (funcall *counter*)",
        "(funcall *counter*)",
        "2",
    ],
    [
        "(defvar *a* (list 1)) (defvar *b* (list *a*)) (defmacro head () (car *a*))
         (defun then () (head)) (setf (car *a*) 2)",
        "(list (then) *b* (eq *a* (car *b*)))",
        "(1 ((2)) T)",
    ],
    ["(defvar *deep* (reduce #'list (make-list 99) :from-end t))", "(length *deep*)", "2"],
    ["(setf (get (gensym) :unseen) (random 10))", "1", "1"],
];

#[test]
fn a_change_is_saved_however_it_was_made() {
    let agent = Agent::new();
    lacks(&agent.calls(&Vec::from_iter(SAVED.iter().map(|it| it[0]))).concat(), "ERROR");
    lacks(&agent.read("memory.json"), "not be there in the next run");
    assert_eq!(agent.run(&["--eval", "1"]).answers("1").err, "");
    let probes = Vec::from_iter(SAVED.iter().map(|it| it[1]));
    assert_eq!(agent.calls(&probes), Vec::from_iter(SAVED.iter().map(|it| it[2])));
}

/// Each is a change, and what its result is to name.
const TOLD: &[[&str; 2]] = &[
    ["(set-macro-character #\\! (lambda (in char) (read in)))", "*READTABLE*"],
    ["(funcall 'set-dispatch-macro-character #\\# #\\? 'list)", "*READTABLE*"],
    ["(setf shasht:*read-default-object-format* :alist)", "*READ-DEFAULT-OBJECT-FORMAT*"],
    ["(nconc *features* (list :mine))", "*FEATURES*"],
    ["(set '*print-length* 50) (error \"Too late.\")", "*PRINT-LENGTH*"],
    ["(setf *random-state* (make-random-state))", "*RANDOM-STATE*"],
    ["(defparameter *input* 1)", "*INPUT*"],
    ["(defun id () (incf (car (load-time-value (list 0))))) (id)", "LOAD-TIME-VALUE"],
    [
        "(let ((method (defmethod g (x)))) (add-method (remove-method #'g method) method))",
        "ADD-METHOD",
    ],
    ["(setf (documentation *package* t) \"Mine.\")", "docstring"],
    ["(defvar *g* (make-symbol \"G\")) (setf (get *g* :a) 1)", "#:G"],
    ["(setf (get *g* :b) 2)", "#:G"],
    ["(defun parse-csv ()) (fmakunbound 'parse-csv)", "PARSE-CSV"],
    ["(eval (macroexpand '(defun expanded ())))", "EXPANDED"],
    ["(setf (macro-function 'short) (macro-function 'when))", "SHORT"],
];

#[test]
fn what_is_not_saved_is_named_once() {
    let calls = Vec::from_iter(TOLD.iter().flat_map(|it| [it[0], "1"]));
    for (results, [change, name]) in Agent::new().calls(&calls).chunks(2).zip(TOLD) {
        let note = results[0].lines().last().unwrap();
        assert!(note.contains(name) && note.contains("next run"), "{change} gave {note}");
        assert_eq!(results[1], "1", "after {change}");
    }
}

#[test]
fn a_file_with_crlf_reads_as_a_clean_one_and_keeps_its_line_ends() {
    let agent = Agent::new();
    let file = "; Mine.\r\n(defun f ()\r\n  (format nil \"a ~\r\n     b\r\nc\"))\r\n";
    agent.write("memory.skills.lisp", file);
    let results = agent.calls(&["(f)", "(defvar *crlf* \"\r\n\") (defun crlf ()\r\n \"\r\n\")"]);
    assert_eq!(results[0], "\"a b\nc\"");
    let saved = agent.read("memory.skills.lisp");
    assert!(saved.starts_with(file) && !saved.replace("\r\n", "").contains('\n'), "{saved:?}");
    assert_eq!(agent.eval("(list (length *crlf*) (length (crlf)))"), "(2 2)");
}

#[test]
fn a_crlf_that_format_2_wrote_in_a_string_is_data() {
    let agent = Agent::new();
    agent.write("memory.skills.lisp", ";;;; Skills\n(defparameter *page* \"a\r\nb\")\n");
    assert_eq!(agent.eval("(length *page*)"), "4");
}
