//! Arithmetic against its identities, on seeded operands, and at its edges and limits.
use crate::harness::*;

/// Digits of all ones, all zeros or a lone top bit are those that carries and guesses trip on.
const OPERANDS: &str = "
  (defun digit ()
    (case (random 6) (0 0) (1 1) (2 (ash 1 63)) (3 (1- (ash 1 64))) (t (random (ash 1 64)))))
  (defun natural (most)
    (let ((n 0))
      (dotimes (i (1+ (random most)) (1+ (ash n (- (random 64)))))
        (setq n (+ (ash n 64) (digit))))))
  (defun whole (most) (* (natural most) (- 1 (* 2 (random 2)))))
  (defun fraction (most) (/ (whole most) (natural most)))
  (defun point (most) (complex (fraction most) (whole most)))
  (defun euclid (a b) (if (zerop b) (abs a) (euclid b (rem a b))))";

/// Each line of `identities` must hold of `a`, `b` and `c`, made by `maker`, and a small `k`.
#[track_caller]
fn hold(maker: &str, turns: usize, identities: &str) {
    let form = format!(
        "{OPERANDS}
         (defmacro failures (&rest identities)
           `(append ,@(loop for it in identities collect `(unless ,it (list ',it a b c k)))))
         (let ((*random-state* (sb-ext:seed-random-state {turns})))
           (loop repeat {turns} for a = {maker} for b = {maker} for c = {maker} for k = (random 200)
                 when (failures {identities}) return it
                 count t))"
    );
    assert_eq!(Agent::new().with("AGENT_TIMEOUT", "600").eval(&form), turns.to_string());
}

const FIELD: &str = "
    (eql (- (+ a b) b) a)
    (eql (* a (+ b c)) (+ (* b a) (* c a)))
    (eql (/ (* a b) b) a)
    (eql (* (/ a b) b) a)
    (eql (+ a (- a)) 0)
    (eql (* (expt a 3) (expt a -2)) a)
    (eql (read-from-string (prin1-to-string a)) a)
    (= (sxhash (/ (* a b) b)) (sxhash a))";

const ROUNDING: &str = "
    (multiple-value-bind (q r) (floor a b) (and (eql (+ (* q b) r) a) (eql r (mod a b))))
    (let ((r (/ (mod a b) b))) (and (<= 0 r) (< r 1)))
    (eql (ceiling a b) (- (floor (- a) b)))
    (eql (abs (truncate a b)) (floor (abs a) (abs b)))
    (eql (rem a b) (- a (* b (truncate a b))))
    (<= (abs (nth-value 1 (round a b))) (abs (/ b 2)))
    (evenp (round (* b (+ k 1/2)) b))
    (eq (< a b) (minusp (- a b)))";

const INTEGERS: &str = "
    (eql (gcd (* a c) (* b c)) (* (abs c) (euclid a b)))
    (eql (* (gcd a b) (lcm a b)) (abs (* a b)))
    (eql (isqrt (* a a)) (abs a))
    (eql (isqrt (1- (* a a))) (1- (abs a)))
    (eql (ash a k) (* a (expt 2 k)))
    (eql (ash a (- k)) (floor a (expt 2 k)))
    (eql (+ (logand a b) (logior a b)) (+ a b))
    (eql (logxor a b) (- (logior a b) (logand a b)))
    (eql (lognot a) (- -1 a))
    (eql (ldb (byte k 0) a) (mod a (expt 2 k)))
    (eql (ldb (byte 64 7) a) (mod (floor a 128) (expt 2 64)))
    (eql (ldb (byte 70 k) (dpb a (byte 70 k) b)) (ldb (byte 70 0) a))
    (eql (logcount (abs a)) (count #\\1 (format nil \"~b\" a)))
    (eql (integer-length (abs a)) (length (format nil \"~b\" (abs a))))
    (let ((radix (+ 2 (mod k 35)))) (eql (parse-integer (format nil \"~vr\" radix a) :radix radix) a))";

/// A number lies between the halfway points on either side of its float.
const FLOATS: &str = "
    (let ((x (float a)))
      (<= (abs (- (rational x) a)) (expt 2 (1- (nth-value 1 (integer-decode-float x))))))
    (eq (< a (float b)) (< a (rational (float b))))
    (eq (= a (float a)) (= a (rational (float a))))
    (eql (floor (float a)) (floor (rational (float a))))
    (eql (read-from-string (prin1-to-string (float a))) (float a))";

#[test]
fn integers_keep_their_identities() {
    hold("(whole 2)", 2000, &[FIELD, ROUNDING, INTEGERS, FLOATS].concat());
    hold("(whole 7)", 1500, &[FIELD, ROUNDING, INTEGERS, FLOATS].concat());
    hold("(whole 200)", 25, &[FIELD, ROUNDING, INTEGERS].concat());
}

#[test]
fn ratios_and_complex_numbers_keep_theirs() {
    let is_lowest = "(eql (euclid (numerator (+ a b)) (denominator (+ a b))) 1)";
    hold("(fraction 3)", 1000, &[FIELD, ROUNDING, FLOATS, is_lowest].concat());
    hold("(point 2)", 300, FIELD);
}

#[test]
fn edges() {
    let table = r#"
        (list (- (- (expt 2 63))) (abs (- (expt 2 63))) (/ (- (expt 2 63)) -1)) => (9223372036854775808 9223372036854775808 9223372036854775808)
        (list (gcd (- (expt 2 63)) 0) (mod (- (expt 2 63)) -1) (gcd) (gcd -4) (lcm 0 0)) => (9223372036854775808 0 0 4 0)
        (list (ash -5 (- (expt 10 30))) (ash 5 (- (expt 2 63))) (ash 0 (expt 10 30))) => (-1 0 0)
        (list (expt -1 (1+ (expt 10 30))) (expt 0 0) (expt 2/3 -2) (expt 1 (- (expt 2 63)))) => (-1 1 9/4 1)
        (list (float (+ (expt 2 100) (expt 2 47))) (float (+ (expt 2 100) (expt 2 47) 1))) => (1.2676506002282294e30 1.2676506002282297e30)
        (list (float (/ 3 (expt 2 1075))) (float (/ -1 (expt 10 400)))) => (1.0e-323 -0.0)
        (list (- 0.0) 1e7 9999999.0 0.001 0.00099) => (-0.0 1.0e7 9999999.0 0.001 9.9e-4)
        (mapcar #'floatp (sort (list (expt 10 30) 1e25 3 (- (expt 10 400)) -1e300) #'<)) => (NIL T NIL T NIL)
        (format nil "~,2f ~,2f ~,9f ~$ ~,3f" 0.125 2.675 0.1 -3.14159 -0.0001) => "0.13 2.67 0.100000000 -3.14 -0.000"
        (multiple-value-list (parse-integer "x-1٢3y" :start 1 :junk-allowed t)) => (-123 5)
        (multiple-value-list (parse-integer " +" :junk-allowed t)) => (NIL 2)
        (list (typep 255 '(unsigned-byte 8)) (typep 256 '(mod 256)) (typep 1.0 'bit)) => (T NIL NIL)
        (list (< (expt 2.0 53) (1+ (expt 2 53))) (= (expt 2.0 53) (expt 2 53)) (= (expt 2.0 70) (expt 2 70))) => (T T T)
        (parse-integer "1" :radix 37) => ERROR: (INTEGER 2 36)
        (floor (expt 2 70) 0) => ERROR: DIVISION-BY-ZERO
        (/ #c(1 2) 0) => ERROR: DIVISION-BY-ZERO
        (expt 0 -1) => ERROR: DIVISION-BY-ZERO
        (* 1.5 (expt 10 400)) => ERROR: too large to be a float
        (* #c(1e200 1) #c(1e200 1)) => ERROR: FLOATING-POINT-OVERFLOW
        (round 1 nil) => ERROR: REAL
        (< #c(1 2) 3) => ERROR: REAL
        (logxor 1 2.0) => ERROR: INTEGER
        (random 0) => ERROR: (INTEGER 1)
        (floor 1 2 3) => ERROR: 3 arguments"#;
    check(&Agent::new(), table);
}

#[test]
fn each_date_follows_the_last() {
    let form = "
        (let ((time 0))
          (loop for year from 1900 to 2401
                for leap = (and (zerop (mod year 4)) (or (plusp (mod year 100)) (zerop (mod year 400))))
                do (loop for month from 1
                         for days in (list 31 (if leap 29 28) 31 30 31 30 31 31 30 31 30 31)
                         do (loop for day from 1 to days
                                  do (assert (= time (encode-universal-time 0 0 0 day month year 0)))
                                     (assert (equal (subseq (multiple-value-list (decode-universal-time time 0)) 3 6)
                                                    (list day month year)))
                                     (incf time 86400))))
          (/ time 86400))";
    assert_eq!(Agent::new().with("AGENT_TIMEOUT", "300").eval(form), "183352");
}

#[test]
fn local_time() {
    check(
        &Agent::new().with("TZ", "NST3:30NDT,M3.2.0,M11.1.0"),
        "(multiple-value-list (decode-universal-time 3976214400)) => (0 30 20 31 12 2025 2 NIL 7/2)
         (multiple-value-list (decode-universal-time 3991852800)) => (0 30 21 30 6 2026 1 T 7/2)
         (encode-universal-time 0 30 21 30 6 2026) => 3991852800
         (multiple-value-list (decode-universal-time 0 1)) => (0 0 23 31 12 1899 6 NIL 1)
         (encode-universal-time 60 0 0 1 1 2026) => ERROR: (MOD 60)
         (encode-universal-time 0 0 0 1 13 2026) => ERROR: (INTEGER 1 12)
         (encode-universal-time 0 0 0 1 1 1066) => ERROR: (INTEGER 1899)",
    );
}

#[test]
fn equal_numbers_are_one_key() {
    let form = "(loop for test in '(eql equal equalp)
                      for table = (make-hash-table :test test)
                      do (dotimes (i 200)
                           (let ((n (mod i 50)))
                             (dolist (key (list (+ (expt 2 64) n) (/ (1+ (* 2 n)) 2) (complex 1 (1+ n))
                                                (complex 1/3 (+ n (expt 2 64))) (complex 1.0 (1+ n))))
                               (incf (gethash key table 0)))))
                      collect (hash-table-count table))";
    assert_eq!(Agent::new().eval(form), "(250 250 200)");
}

#[test]
fn long_work_stops_at_the_limits() {
    let huge = "(let* ((a (1- (ash 1 200000000))) (b (floor (ash a -100000000) 12345)))";
    let works = ["(* a b)", "(floor a b)", "(princ a)"];
    let mut table = works.map(|work| format!("{huge} {work} 1) => ERROR: Out of time\n")).concat();
    table += "(parse-integer (make-string 30000000 :initial-element #\\7)) => ERROR: Out of time
        (gcd (expt 3 3000000) (expt 5 2000000)) => ERROR: Out of time
        (ash 1 (expt 10 12)) => ERROR: Out of room
        (expt 2 (expt 10 30)) => ERROR: Out of room";
    check(&Agent::new().with("AGENT_TIMEOUT", "0.5"), &table);
    let hoard = "(loop for i from 0 collect (ash i 1000000)) => ERROR: heap";
    check(&Agent::new().with("AGENT_TIMEOUT", "300"), hoard);
}

/// The second number may be given the address of the first, which is freed by then.
#[test]
fn a_variable_is_saved_whenever_its_number_changes() {
    let agent = Agent::new();
    agent.calls(&[
        "(defvar *n* (list (expt 2 70) 1/3 #c(1 2)))",
        "(setf (first *n*) 0 (first *n*) (expt 2 71))",
    ]);
    assert_eq!(agent.eval("*n*"), "(2361183241434822606848 1/3 #C(1 2))");
    agent.calls(&["(setf (second *n*) 0 (second *n*) (/ (expt 2 64) 3)) (incf (third *n*) 0.5)"]);
    assert_eq!(agent.eval("(rest *n*)"), "(18446744073709551616/3 #C(1.5 2.0))");
}
