//! Sequences, arrays, tables and FORMAT.
use crate::harness::*;

/// A string is stored in one of three ways, by its length and its highest code. The same work on a
/// general vector of characters, which the machine's loops do not see, says what is right.
#[test]
fn strings_behave_alike_however_they_are_stored() {
    let form = r#"
        (loop for size in '(0 1 29 30 31 70) always
          (loop for odd across "bé’😀" always
            (let* ((text (coerce (loop for i below size collect (if (= (mod i 7) 3) odd #\a))
                                 'string))
                   (items (map 'vector #'identity text))
                   (part (format nil "a~a" odd)))
              (flet ((results (it)
                       (list (position odd it) (position odd it :from-end t) (count odd it)
                             (search part it) (search part it :from-end t :end2 (max 0 (1- size)))
                             (split-sequence:split-sequence odd it) (remove odd it)
                             (substitute #\’ #\a it) (reverse it) (fill (copy-seq it) #\é)
                             (concatenate 'string it part it))))
                (equalp (results text) (results items))))))"#;
    assert_eq!(Agent::new().eval(form), "T");
}

#[test]
fn the_machine_sorts_as_lisp_does() {
    let form = "
        (let ((numbers (loop for i below 500 collect (mod (* i 7919) (if (evenp i) 101 50.5)))))
          (push (1+ (expt 2 53)) numbers)
          (push (expt 2.0 53) numbers)
          (loop for (order key) in (list (list #'< nil) (list #'> nil) (list #'> #'floor)
                                         (list #'string< #'princ-to-string))
                always (equal (stable-sort (copy-list numbers) order :key key)
                              (stable-sort (copy-list numbers) (lambda (a b) (funcall order a b))
                                           :key key))))";
    assert_eq!(Agent::new().eval(form), "T");
}

#[test]
fn rotating_goes_either_way_and_round() {
    check(
        &Agent::new(),
        r#"(alexandria:rotate (list 1 2 3 4)) => (4 1 2 3)
           (alexandria:rotate (list 1 2 3 4) -5) => (2 3 4 1)
           (alexandria:rotate (list 1 2 3 4) 8) => (1 2 3 4)
           (alexandria:rotate nil 3) => NIL
           (let ((v (vector 1 2 3 4 5))) (alexandria:rotate v 2) v) => #(4 5 1 2 3)
           (alexandria:rotate (copy-seq "abc") -1) => "bca""#,
    );
}

/// A control string that is written in the call is compiled, and any other is interpreted.
#[test]
fn format_gives_the_same_either_way() {
    let rows = [
        (r#""~4,'0d-~2,'0d ~:@d ~,,'.,4:b" 987 3 1234567 37"#, "0987-03 +1,234,567 10.0101"),
        (r#""~va|~v@a|~v,vd|~#d" 4 "ab" nil 'c 3 nil -7 5 6"#, "ab  |C| -7| 5"),
        (
            r#""~8,2f|~,0f|~,0f|~3f|~f" -2.675 20.5 21.5 0.126 1e10"#,
            "   -2.67|20.|22.|.13|10000000000.0",
        ),
        (
            r#""~$ ~2,3,8,'*:@$ ~,2e ~3,1,,'#f" 1999/100 0.5 999.9 99.96"#,
            "19.99 +*000.50 1.00e+3 ###",
        ),
        (r#""~3,4r ~:r ~@r ~5d ~s" 8 2 14 'x "y""#, r#"  22 second XIV X \"y\""#),
    ];
    for (call, text) in rows {
        let both = format!(
            "(list (format nil {call}) (apply #'format nil (list {call})) \
                                  (with-output-to-string (out) (format out {call})))"
        );
        assert_eq!(Agent::new().eval(&both), format!(r#"("{text}" "{text}" "{text}")"#));
    }
    check(
        &Agent::new(),
        r#"(if t 1 (format nil "~a ~q")) => 1
           (let ((to nil) (n 0)) (list (format to "~2d~2d" (incf n) (incf n) (incf n)) n)) => (" 1 2" 3)
           (format nil "~2d~2d" 1) => ERROR: no more arguments
           (format nil "~1,2,3,4,5d" 1) => ERROR: ~D takes at most 4
           (format nil "~,vf" "2" 1.5) => ERROR: no integer
           (format nil "~5,vd" 0 1) => ERROR: CHARACTER"#,
    );
}

#[test]
fn cleaning_text() {
    check(
        &Agent::new(),
        r#"(string-capitalize "éCOLE o'neil 2ND x-ray") => "École O'Neil 2nd X-Ray"
           (string-capitalize "ab cd ef" :start 1 :end 4) => "aB Cd ef"
           (list (string-trim "’ " " ’a b’") (string-left-trim '(#\A 1) 'aba) (string-right-trim #(#\a) "aa")) => ("a b" "BA" "")
           (map 'list #'alphanumericp "a٢-é") => (T T NIL T)
           (let (seen) (list (assoc (progn (push 1 seen) "b") '(("b")) :test (progn (push 2 seen) 'equal)) seen)) => (("b") (2 1))"#,
    );
}

#[test]
fn the_time_limit_stops_the_machines_loops() {
    let ring = "(defun ring () (let ((l (list 1))) (setf (cdr l) l)))";
    let forms = [
        "(length (ring))",
        "(nthcdr (expt 10 18) (ring))",
        "(equal (ring) (ring))",
        "(last (ring))",
        "(find 2 (ring))",
        "(reduce #'max (ring))",
        "(every #'= (ring) (ring))",
        "(let ((s (make-string 3000000 :initial-element #\\’)))
           (string-trim (format nil \"~999999@a\" #\\’) s))",
        "(sort (make-list 1000000 :initial-element (make-string 1000000)) #'string<)",
    ];
    for form in forms {
        has(
            &Agent::new().with("AGENT_TIMEOUT", "1").eval(&format!("{ring} {form}")),
            "Out of time",
        );
    }
}

#[test]
fn chains_of_any_kind_are_freed_without_recursion() {
    check(
        &Agent::new().with("AGENT_TIMEOUT", "300"),
        "(let (x) (dotimes (i 12000000) (push i x))) => NIL
         (let (x) (dotimes (i 4000000) (setq x (vector x)))) => NIL
         (let (x) (dotimes (i 4000000) (let ((y x)) (setq x (lambda () y))))) => NIL",
    );
}
