//! Sequences, arrays, tables and FORMAT.
use crate::harness::*;

/// A string is stored in one of three ways, by its length and its highest code. The same work on a
/// general vector of characters, which the kernel's loops do not see, says what is right.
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
fn the_kernel_sorts_as_lisp_does() {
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

#[test]
fn stored_checksums_keep_their_values() {
    let form = r#"(list (sys::%hash "é’ summary") (sys::%mix 12345 -6789))"#;
    assert_eq!(Agent::new().eval(form), "(3884091818 3755095649)");
}

#[test]
fn the_time_limit_stops_the_kernels_loops() {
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
