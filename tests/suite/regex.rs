//! Regular expressions, beyond the answers of CL-PPCRE in `tests/cases/regex.jsonl`.
use crate::harness::*;

/// Where CL-PPCRE would silently miss what was meant, the answer is Perl's or an error.
#[test]
fn other_dialects() {
    check(
        &Agent::new(),
        r#"(ppcre:scan "(?x: a b ) c" "abc ab c") => 4
           (nth-value 2 (ppcre:scan "(?!(a)b)\\w" "abc")) => #(NIL)
           (ppcre:scan "\\x{263a}" "a☺") => 1
           (ppcre:scan "\\Qa.b\\E" "axb a.b") => 4
           (ppcre:regex-replace "b" "abc" "\\0\\0") => "abbc"
           (ppcre:scan "\\p{L}" "a") => ERROR: not supported
           (ppcre:scan "[[:alpha:]]" "a") => ERROR: POSIX
           (ppcre:scan "(?<year>\\d+)" "1") => ERROR: *ALLOW-NAMED-REGISTERS*
           (ppcre:scan '(:sequence "a") "a") => ERROR: parse trees"#,
    );
}

#[test]
fn scanners_and_subjects() {
    check(
        &Agent::new(),
        r#"(let ((p (copy-seq "a"))) (list (ppcre:scan p "ab") (progn (setf (char p 0) #\b) (ppcre:scan p "ab")))) => (0 1)
           (list (ppcre:scan (ppcre:create-scanner "a" :case-insensitive-mode t) "Aa") (ppcre:scan "a" "Aa")) => (0 1)
           (loop for i below 6000 count (ppcre:scan (format nil "^~d$" i) "5999")) => 1
           (ppcre:split "," (make-array 5 :element-type 'character :initial-contents "a,b,c" :fill-pointer 3)) => ("a" "b")
           (list (ppcre:split "," ",a,,b,," :start 1) (ppcre:split "." "a.b") (ppcre:split "|" "a|b")) => (("a" "" "b") NIL ("a" "|" "b"))
           (ppcre:scan "a" "abc" :start 4) => ERROR: bounding indices
           (ppcre:scan "a" nil) => ERROR: STRING
           (nth-value 1 (ppcre:scan "(a|bc)*" (make-string 500000 :initial-element #\a))) => 500000"#,
    );
}

#[test]
fn the_limits_stop_a_match() {
    let endless = r#"(ppcre:scan "^(a+)+$" (format nil "~60,,,'a@ab" ""))"#;
    has(&Agent::new().with("AGENT_TIMEOUT", "1").calls(&[endless])[0], "time");
    let greedy = r#"(ppcre:scan "(?:|a){2000000000}" "")"#;
    has(&Agent::new().with("AGENT_TIMEOUT", "300").calls(&[greedy])[0], "too many choices");
}

/// The model can call the matcher itself. Each item of a real program is spoilt in turn.
#[test]
fn a_malformed_program_is_an_error() {
    let form = r#"(let* ((scanner (ppcre:create-scanner "(a|bc){2}(?<=c)\\1?(?(1)\\b)(?>d*)"))
                         (program (sys::%scanner-program scanner))
                         (refused 0))
                    (dotimes (i (length program) (> refused 100))
                      (dolist (bad (list nil -1 (expt 2 62) (- (expt 2 63)) (aref program i)))
                        (setf (aref program i) bad)
                        (handler-case (ppcre:scan scanner "abcbcd") (error () (incf refused))))))"#;
    assert_eq!(Agent::new().calls(&[form]), ["T"]);
}

/// CL-PPCRE refuses these, but the first release did not.
#[test]
fn a_look_behind_may_vary_in_length() {
    check(
        &Agent::new(),
        r#"(ppcre:all-matches-as-strings "(?<=id: *|#)\\d+" "id:  1, 2, #3, id:4") => ("1" "3" "4")
           (ppcre:all-matches-as-strings "(?<!a|bc)x." "ax1 bcx2 cx3") => ("x3")"#,
    );
}
