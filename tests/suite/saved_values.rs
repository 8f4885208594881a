//! A saved value comes back at any size, is never lost, and never passes for new data.
use crate::{harness::*, server::*};
use std::{fs, process::Stdio};

/// In these, each `_` stands for another value.
const HOLDERS: &[&str] = &[
    "(list _ _ _)",
    "(cons _ _)",
    "(vector _ _)",
    "(make-array '(2 2) :initial-contents (list (list _ 1) (list 2 _)))",
    "(make-array 3 :fill-pointer 2 :adjustable t :initial-element _)",
    "(make-array 1 :displaced-to (vector 0 _) :displaced-index-offset 1)",
    "(alexandria:plist-hash-table (list \"k\" _ '(1) _) :test 'equal)",
    "(make-box :item _)",
    "(make-instance 'crate :item _)",
    "(let ((held _)) (lambda () held))",
    "(let ((ring (list 1 _))) (setf (cddr ring) ring))",
    "(car (push _ *pool*))",
];

const LEAVES: &[&str] = &[
    "(car (last *pool* 2))",
    "(car *pool*)",
    "nil",
    "t",
    "-7",
    "(expt 3 50)",
    "2/3",
    "-1.5e-9",
    "#c(1 2)",
    "#\\Space",
    "#\\é",
    "'plain",
    "'|odd one|",
    ":key",
    "'agent:table",
    "'far::away",
    "(gensym)",
    "(format nil \"a\\\"\\\\~c~%語\" #\\Return)",
    "(copy-seq #*1011)",
    "(vector)",
    "#'car",
    "#'shape",
    "(make-array 2 :element-type 'character :fill-pointer 1 :initial-element #\\a)",
    "#p\"a/b.c\"",
    "(make-array '(1 2) :element-type 'bit)",
    "(find-package :far)",
    "(find-class 'crate)",
    "(quri:uri \"http://a/b\")",
];

/// `shape` describes a value in full, and numbers its parts, so that sharing shows.
const SETUP: &str = "(defpackage :far) (defstruct box item) (defvar *pool* (list (list :first)))
    (defclass crate () ((item :initarg :item :reader item)))
    (defun shape (it &optional (seen (make-hash-table :test 'eq)))
      (labels ((all (items) (mapcar (lambda (item) (shape item seen)) items)))
        (cond ((or (numberp it) (characterp it) (and (symbolp it) (symbol-package it))) it)
              ((gethash it seen))
              ((progn (setf (gethash it seen) (list :seen (hash-table-count seen))) nil))
              ((symbolp it) (symbol-name it))
              ((consp it) (all (list (car it) (cdr it))))
              ((and (simple-vector-p it) (> (length it) 99)) (list (length it) (count 7 it)))
              ((arrayp it)
               (list (array-element-type it) (array-dimensions it) (adjustable-array-p it)
                     (and (array-has-fill-pointer-p it) (fill-pointer it))
                     (all (loop for i below (array-total-size it) collect (row-major-aref it i)))))
              ((hash-table-p it) (all (alexandria:hash-table-plist it)))
              ((box-p it) (all (list :box (box-item it))))
              ((typep it 'crate) (all (list :crate (item it))))
              ((and (functionp it) (not (member it (list #'car #'shape)))) (all (list (funcall it))))
              (t (prin1-to-string it)))))";

fn nest(random: &mut Random, depth: usize) -> String {
    let mut pieces = random.pick(if depth == 0 { LEAVES } else { HOLDERS }).split('_');
    let first = pieces.next().unwrap().to_string();
    pieces.fold(first, |form, piece| {
        let less = 1 + random.below(2);
        form + &nest(random, depth.saturating_sub(less)) + piece
    })
}

/// A value goes into a file of its own above 4,000 parts, and is left out above a million.
#[test]
fn random_values_come_back_after_two_restarts() {
    let seeds = std::env::var("SEEDS").map_or(8, |seeds| seeds.parse().unwrap());
    on_a_pool(&Vec::from_iter(1..=seeds), |seed| {
        let random = &mut Random::seeded(*seed);
        let sizes = [0, 3950 + random.below(50), 4001, if *seed == 1 { 999_000 } else { 9000 }];
        let define = |(i, size)| {
            format!(
                "(defvar *v{i}* (list (make-array {size} :initial-element 7) {}))",
                nest(random, 4)
            )
        };
        let definitions = String::from_iter(sizes.iter().enumerate().map(define));
        let (agent, probe) = (Agent::new(), "(shape (list *v3* *v0* *v2* *v1* *pool*))");
        let first = agent.calls(&[SETUP, &definitions, probe]);
        lacks(&first.concat(), "ERROR");
        lacks(&first.concat(), "next run");
        assert_eq!(agent.calls(&[probe])[0], first[2], "seed {seed}");
        // Only one of those that hold a shared part is read, and the others must see the change.
        let change = "(let ((part (find-if #'consp *pool*))) (setf (car part) :changed)) 1";
        let expected = Agent::new().calls(&[SETUP, &definitions, change, probe]).remove(3);
        agent.calls(&[change]);
        assert_eq!(agent.calls(&[probe])[0], expected, "seed {seed}");
        let over = agent.calls(&["(push (make-array 1000001) *v0*) 1"]);
        has(&over[0], "*V0* will not be there in the next run");
    });
}

const NOTES: &str = "(defvar *notes* (loop for i below 5000 collect (format nil \"note ~a.\" i)))";

#[test]
fn a_large_value_is_read_only_when_used_and_is_never_deleted_if_damaged() {
    for (fault, later) in [
        ("#<oops>", "(length *notes*)"),
        (")", "(defparameter *notes* 1)"),
        ("(", "(setq *notes* 1)"),
        ("))", "(makunbound '*notes*)"),
    ] {
        let agent = Agent::new();
        agent.calls(&[NOTES]);
        let file = fs::read_dir(agent.folder.join("memory.skills.values"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        let damaged = fs::read_to_string(file.path()).unwrap().replace("\"note 20.\"", fault);
        fs::write(file.path(), &damaged).unwrap();
        assert_eq!(agent.run(&["--eval", "1"]).answers("1").err, "");

        let agent = agent
            .against(&Server::script(&[evaluate(&[later, "(defvar *notes* 2) (setq *notes* 3)"])]));
        has(&agent.run(&["-q", "Go"]).err, file.file_name().to_str().unwrap());
        assert_eq!(agent.calls(&["(incf *notes*)", "(defun f ())"])[0], "4");
        assert_eq!(fs::read_to_string(file.path()).unwrap(), damaged);
    }
}

#[test]
fn an_entry_that_failed_to_load_is_never_rewritten() {
    let agent = Agent::new();
    let broken = "(defparameter *pet* (agent:restore '(agent:instance cat (name . \"Io\"))))\n(defun f (&odd . 1 2))\n";
    agent.write("memory.skills.lisp", broken);
    agent.calls(&["(defparameter *pet* 1) (defun f () 2)", "(defstruct cat name)"]);
    has(&agent.read("memory.skills.lisp"), broken);
    assert_eq!(agent.eval("(list *pet* (f))"), "(1 2)");
}

const TODOS: &str =
    "(defvar *todos* (list \"one\")) (defun add (text) (length (push text *todos*)))
                     (let ((n 0)) (defun next () (incf n)))";

#[test]
fn eval_saves_changes_to_what_is_saved_and_nothing_else() {
    let agent = Agent::new();
    agent.calls(&[TODOS]);
    assert_eq!(agent.eval("(defvar *scratch* 1) (defun add2 ()) (next) (add \"two\")"), "2");
    has(&agent.eval("(add \"failed\") (fmakunbound 'add) (error \"No.\")"), "No.");
    agent.run(&["--once", "--eval", "(add \"once\")"]).answers("3");
    let ran = agent.run(&["--eval", "(defstruct new) (add (make-new))"]);
    has(&ran.answers("3").err, "*TODOS* keeps its old value");
    let probe = "(list *todos* (next) (boundp '*scratch*) (fboundp 'add2))";
    assert_eq!(agent.eval(probe), r#"(("two" "one") 2 NIL NIL)"#);
}

#[test]
fn eval_overwrites_no_change_that_another_run_has_made() {
    for (meanwhile, status, todos) in [("(add 2)", 1, "(2 \"one\")"), ("(next)", 0, "(1 \"one\")")]
    {
        let agent = Agent::new().with("AGENT_ALLOW", "files");
        agent.calls(&[TODOS]);
        let form = "(add 1) (close (open \"begun\" :direction :output)) (emit *input*)";
        let mut slow = agent.command(&["--eval", form]).stdin(Stdio::piped()).spawn().unwrap();
        wait_until(|| agent.has_file("begun"));
        agent.eval(meanwhile); // it does not have to wait for the other
        drop(slow.stdin.take());
        let ran = Ran::of(slow);
        assert_eq!(
            (ran.status, ran.err.contains("changed *TODOS*")),
            (status, status == 1),
            "{ran:?}"
        );
        assert_eq!(agent.eval("*todos*"), todos);
    }
}

#[test]
fn under_once_the_model_is_told_that_nothing_is_kept() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    for flags in [&["--once", "Hi"][..], &["Hi"]] {
        agent.run(flags).answers("Done.");
        assert_eq!(
            server.take()[0].system().contains("Nothing from this run is saved"),
            flags.len() == 2
        );
    }
}

#[test]
fn a_filter_does_not_answer_from_old_data() {
    let first = "(defparameter *rate* (list 2)) (defparameter *rows* (parse-csv *input*))
                 (let ((text *input*)) (defun old-text () text))";
    let later = "(defparameter *cell* (caar *rows*)) (defun show () (princ *rows*) (emit \"OLD\"))";
    let agent =
        Agent::new().against(&Server::script(&[evaluate(&[first, "(defvar *plain* (list 1))"])]));
    agent.pipe(&["Go"], b"OLD,x\n").answers("Done.");
    agent.calls(&[later]);
    for (form, name) in [("(show)", "*ROWS*"), ("*cell*", "*CELL*"), ("(old-text)", "OLD-TEXT")] {
        agent.pipe(&["--eval", form], b"NEW,y\n").fails(1, name);
        has(&agent.eval(form), "OLD");
    }
    agent.pipe(&["--eval", "(if nil *input* *cell*)"], b"NEW").fails(1, "*CELL*");
    agent.pipe(&["--eval", "(list *cell* *input*)"], b"NEW").answers(r#"("OLD" "NEW")"#);
    agent
        .pipe(&["--eval", "(list *rate* *plain* (if nil *rows*))"], b"NEW")
        .answers("((2) (1) NIL)");
    agent.calls(&["(setq *cell* (list 3))"]);
    agent.pipe(&["--eval", "*cell*"], b"NEW").answers("(3)");
}
