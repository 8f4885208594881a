//! A result tells the model what happened.
use crate::{harness::*, server::*};

#[test]
fn further_values_follow_the_first() {
    let agent = Agent::new().with("AGENT_ALLOW", "run");
    let program = r#"(uiop:run-program "printf BROKEN >&2; exit 3"
                       :output :string :error-output :string :ignore-error-status t)"#;
    let forms =
        ["(floor 7 2)", program, "(princ 'a) (values nil nil)", "(floor 7 2) 1", "(values)"];
    let expected = [
        "3\n[More values: 1]",
        "\"\"\n[More values: \"BROKEN\", 3]",
        "A\nNIL\n[More values: NIL]",
        "1",
        "NIL",
    ];
    assert_eq!(agent.whole_results(&forms), expected);
    let ignored = agent.whole_results(&[r#"(ignore-errors (error "boo"))"#]);
    assert_eq!(ignored, ["NIL\n[More values: #<SIMPLE-ERROR \"boo\">]"]);
    assert_eq!(agent.eval("(floor 7 2)"), "3");
}

#[test]
fn a_long_value_hides_no_other() {
    let long = "(defun long (c) (make-string 50000 :initial-element c))";
    let four = r#"(princ (long #\p)) (values (long #\x) :short (long #\y) 77)"#;
    let many = "(values-list (loop repeat 500 collect (long #\\z)))";
    let results = Agent::new().whole_results(&[long, four, many]);
    for letter in ["p", "x", "y"] {
        has(&results[1], &letter.repeat(3000));
    }
    has(&results[1], "x\"\n[More values: :SHORT, \"y");
    assert!(results[1].ends_with("y\", 77]") && results[1].len() < 17_000);
    assert!(results[2].len() < 20_000, "{}", results[2].len());
}

#[test]
fn the_headers_of_a_response_are_only_counted() {
    let web = Server::web(|_| http(201, &format!("X-Noise: {}\r\n", "n".repeat(3000)), "ok"));
    let agent = Agent::new().with("AGENT_ALLOW", "net");
    let result = &agent.whole_results(&[&format!("(dex:get \"{}/a\")", web.url)])[0];
    let more = format!("201, #<HASH-TABLE EQUAL {{... 2 more}}>, #<URI {}/a>", web.url);
    assert_eq!(*result, format!("\"ok\"\n[More values: {more}]"));
}

#[test]
fn a_table_shows_its_entries() {
    check(
        &Agent::new(),
        r#"(shasht:read-json "[{\"a\":null,\"b\":{\"c\":[1]}},{}]") => #(#<HASH-TABLE EQUAL {"a" ⇒ :NULL, "b" ⇒ #<HASH-TABLE EQUAL {"c" ⇒ #(1)}>}> #<HASH-TABLE EQUAL {}>)
           (defstruct box in) (make-box :in (alexandria:plist-hash-table '(1 2))) => #S(BOX :IN #<HASH-TABLE EQL {1 ⇒ 2}>)
           (let ((h (make-hash-table))) (setf (gethash 1 h) (list h)) h) => #<HASH-TABLE EQL {1 ⇒ (#<HASH-TABLE EQL {... 1 more}>)}>
           (alexandria:plist-hash-table '(1 #1=(a . #1#))) => #<HASH-TABLE EQL {1 ⇒ #1=(A . #1#)}>
           (car (alexandria:plist-hash-table '(1 2))) => ERROR: {1 ⇒ 2}> is not of type LIST
           (subseq (prin1-to-string (make-hash-table)) 2 31) => "HASH-TABLE :TEST EQL :COUNT 0""#,
    );
}

#[test]
fn a_huge_table_is_cut_short() {
    let wide = "(let ((h (make-hash-table))) (dotimes (i 100000 h) (setf (gethash i h) i)))";
    let shared =
        "(let ((h 0)) (dotimes (i 99 h) (setq h (alexandria:plist-hash-table `(1 ,h 2 ,h)))))";
    let results = Agent::new().calls(&[wide, shared]);
    let shown = results[0].matches(" => ").count();
    assert!(shown > 1000 && results[0].ends_with(&format!("... {} more}}>", 100_000 - shown)));
    assert!(results.iter().all(|it| it.starts_with("#<HASH-TABLE EQL {") && it.len() < 17_000));
}

#[test]
fn a_lost_backslash_is_pointed_out() {
    let agent = Agent::new();
    check(
        &agent,
        r#"(ppcre:scan-to-strings "\d+\.\d" "1.5 d-d") => "d-d"⏎[In a string, \d is read as d and \. is read as . alone. To keep the backslash, as a regex needs, write \\d and \\. there.]
           (list "\\d \" \\" #\d '|a\b| #| "\d" |#) ; "\d" => ("\\d \" \\" #\d |ab|)
           (read-from-string "\"\\d\"") => "d"
           (ppcre:scan "\(" "a") => ERROR: write \\("#,
    );
    let results = agent.calls(&[r#"(defun f () "a\nb") (f)"#, "(f)"]);
    assert!(results[0].starts_with("\"anb\"\n[") && results[0].contains("newline, write ~%"));
    assert_eq!(results[1], "\"anb\"");
    assert_eq!(agent.eval(r#""a\nb""#), "\"anb\"");
}

#[test]
fn other_notations_are_shown_as_lisp() {
    let agent = Agent::new();
    check(
        &agent,
        "expt 2 100 => ERROR: send (expt 2 100)
         (+ 1 2 ... 99) => ERROR: (loop for i from A to B sum i)
         * 6 7 => ERROR: send (* 6 7)
         reduce #'+ '(1 2) => ERROR: send (reduce #'+ '(1 2))
         loop for i to 9 sum i => ERROR: send (loop for i to 9 sum i)
         (defun f (x) x) f \"A\" => ERROR: send (f \"A\")
         (123456789 * 987654321) => ERROR: write (* 123456789 987654321)
         1 - 2 - 3 * 4 => ERROR: write (- (- 1 2) (* 3 4))
         ((1 + 2) * (isqrt 9)) => ERROR: write (* (+ 1 2) (isqrt 9))
         (expt 2 3) + 1 => ERROR: write (+ (expt 2 3) 1)
         (2^3^2) => ERROR: write (expt 2 (expt 3 2))
         sqrt(9 + 7) / max(1, 2) => ERROR: write (/ (sqrt (+ 9 7)) (max 1 2))
         (let ((x 1)) (print (x * 2))) => ERROR: write (* x 2)",
    );
    let sound =
        ["(list '(1 + 2) (- 1/2) nothing)", "(mapcar + '(1))", "(print (nosuch 1))", "expt"];
    for result in agent.calls(&sound) {
        assert!(result.starts_with("ERROR: ") && !result.contains("comes first"), "{result}");
        lacks(&result, "needs parentheses");
    }
}

#[test]
fn a_bad_standard_variable_spoils_one_call() {
    let names = "*package* *readtable* *print-base* *read-base* *print-case* *print-length* \
                 *print-level* *print-right-margin* *features* *gensym-counter* *random-state* \
                 *default-pathname-defaults* *standard-input* *error-output* *macroexpand-hook* \
                 *debugger-hook* *read-suppress*";
    let probe = "(list 'a 12 (random 1) #+unix (symbolp (gensym)) (macroexpand '(when 1)) \
                       (warn \"w\") (read-line nil nil) (merge-pathnames \"f\"))";
    let mut forms = vec!["(defpackage :p (:use :cl)) (in-package :p)".into(), probe.to_string()];
    for (name, rest) in names.split(' ').zip(["", "(car 1)", "'(x 1)"].iter().cycle()) {
        forms.extend([format!("(setf {name} :cl-user) {rest}"), probe.into()]);
    }
    forms.push("(package-name *package*)".into());
    let results = Agent::new().calls(&Vec::from_iter(forms.iter().map(String::as_str)));
    lacks(&results[1], "ERROR");
    for (name, pair) in names.split(' ').zip(results[2..].chunks(2)) {
        has(&pair[0], &format!("[{} has its old value again", name.to_uppercase()));
        assert_eq!(pair[1], results[1], "{name}");
    }
    assert_eq!(results.last().unwrap(), "\"P\"");
    let results = Agent::new().calls(&["(setf *print-base* 16) 255", "(+ 250 4)"]);
    assert!(results[0].starts_with("FF\n[") && results[0].contains("next run"), "{results:?}");
    assert_eq!(results[1], "FE");
}

#[test]
fn eval_cuts_nothing() {
    let printed = Agent::new().eval(r#"(dotimes (i 9000) (write-line "a row")) (make-list 9000)"#);
    assert!(printed == "a row\n".repeat(9000) + &format!("({})", ["NIL"; 9000].join(" ")));
}
