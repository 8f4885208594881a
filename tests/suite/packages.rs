//! Packages, the reader, the printer, LOOP and places.
use crate::harness::*;

#[test]
fn the_agents_names_are_at_hand_in_every_package() {
    check(
        &Agent::new(),
        r#"(defpackage :one) (defpackage :two (:use :cl)) (in-package :one) => #<PACKAGE "ONE">
           (parse-csv "a,b") => (("a" "b"))
           (defun parse-csv (text) (length text)) (parse-csv "a,b") => 3
           (list (two::parse-csv "a") (cl-user::parse-csv "b")) => ((("a")) (("b")))
           (defparameter *input* 1) (defparameter two::*input* 2) *input* => 1⏎[*INPUT* will not be there in the next run, because each run has data of its own.]"#,
    );
    let forms = "(defpackage :day (:use :cl)) (in-package :day) (length *input*)";
    assert_eq!(Agent::new().pipe(&["--eval", forms], b"four").out.trim(), "4");
}

#[test]
fn a_library_can_be_used_after_its_names_were_read() {
    check(
        &Agent::new(),
        r#"(defun early () (iota 2)) (defun flatten (x) :mine) (early) => ERROR: IOTA
           (use-package '(:alexandria :dex)) (list (early) (flatten 1)) => ((0 1) :MINE)
           (list (symbol-package 'get) (eq 'mean 'alexandria:mean)) => (#<PACKAGE "COMMON-LISP"> T)
           (defpackage :p (:use :cl :cl-ppcre)) (p::split "," "a,b") => ("a" "b")
           (defun p::split ()) => ERROR: cannot be redefined
           '*write-alist-as-object* (use-package :shasht) => ERROR: conflict"#,
    );
}

#[test]
fn the_library_is_blind_to_the_package_and_the_readtable() {
    check(
        &Agent::new(),
        r#"(defpackage :bare (:use) (:shadow #:car #:if #:let)) (in-package :bare) 1 => 1
           (cl:setf (cl:readtable-case cl:*readtable*) :preserve) (CL:ERROR "") => ERROR: READTABLE
           (CL:FORMAT CL:NIL "~r ~s" (CL:LOOP FOR x IN '(1 2) SUM x) 'car) => "three car""#,
    );
}

#[test]
fn what_is_built_in_cannot_be_changed() {
    check(
        &Agent::new(),
        r#"(delete-package :cl-user) => ERROR: cannot be deleted
           (unintern 'car :cl) => ERROR: cannot be changed
           (intern "NEW" :cl) => ERROR: cannot be changed
           (rename-package :ppcre :re) => ERROR: cannot be changed
           (with-standard-io-syntax (set-macro-character #\! 'list)) => ERROR: standard readtable"#,
    );
}

#[test]
fn an_unlocked_name_can_be_defined_and_the_library_does_not_see_it() {
    let agent = Agent::new();
    check(
        &agent,
        r#"(defun symbol (x) x) => ERROR: cannot be redefined
           (sb-ext:unlock-package :cl) (defun early () (debug 2)) => EARLY
           (defun debug (n) (if (= n 0) :done (debug (1- n)))) (defun symbol (x) (list x)) => SYMBOL
           (progn (defun length (x) (if x (length nil) :mine)) (length "a")) => :MINE
           (defun list (&rest items) :mine) (defvar count 3) (defclass stream () ()) 1 => 1
           (let () (defun first (x) x)) => ERROR: SHADOW"#,
    );
    check(
        &agent,
        r#"`(,(early) ,(funcall 'symbol 1)) => (:DONE (1))
           `(,@(mapcar 'length '(1)) ,(list)) => (:MINE :MINE)
           `(,(typep 'a 'symbol) ,(coerce "a" 'list) ,(count count '(3))) => (T (#\a) 1)
           `(,(streamp (make-instance 'stream)) ,(typep *standard-output* 'cl:stream)) => (NIL T)
           (loop for row in (parse-csv "a,b") collect (format nil "~{~a~}" row)) => ("ab")
           (sb-ext:lock-package :cl) (defun speed ()) => ERROR: cannot be redefined"#,
    );
}
