//! The language as a whole: messages, hygiene, depth, size, and what other people's code needs.
use crate::{harness::*, server::*};

#[test]
fn errors_say_what_to_change() {
    check(
        &Agent::new(),
        r#"(+ 1 "a") => ERROR: "a" is not of type NUMBER (in +)
           (second 5) => ERROR: 5 is not of type LIST
           (nth 1 'x) => ERROR: X is not of type LIST (in NTH)
           (mapcar #'1+ 5) => ERROR: MAPCAR
           (last '(1) -1) => ERROR: (in LAST)
           (defstruct point x) (point-x 5) => ERROR: (in POINT-X)
           (aref #(1) 3) => ERROR: Invalid index 3
           (string-upcase 5) => ERROR: 5 is not of type (OR STRING SYMBOL CHARACTER)
           (split-string "a") => ERROR: Did you mean UIOP:SPLIT-STRING?
           (cons 1) => ERROR: CONS was called with 1 argument
           (defun f (a &optional b) a) (f) => ERROR: (A &OPTIONAL B)
           (count 1 '(1) :tset #'=) => ERROR: :TSET to COUNT
           (format nil "~q" 1) => ERROR: ~Q
           (loop for x inn '(1)) => ERROR: INN
           (defun length (x) x) => ERROR: LENGTH belongs to the package COMMON-LISP
           (drakma:http-request "x") => ERROR: DRAKMA does not exist
           (defgeneric g (a)) (defmethod g (a b) a) => ERROR: (A B) does not fit (A)
           (trace foo) => ERROR: TRACE
           (compile-file "x") => ERROR: does not support
           (* 1e300 1e300) => ERROR: FLOATING-POINT-OVERFLOW
           (list '1e999) => ERROR: FLOATING-POINT-OVERFLOW
           (+ 1 . 2) => ERROR: malformed"#,
    );
}

/// In each of these the value is refused by an operator that the form does not use in that way.
#[test]
fn errors_blame_no_innocent_operator() {
    let forms = [
        "(evenp 'x)",
        "(second 'x)",
        "(dolist (item 'x) (car item))",
        "(progn (length nil) (cadr (cons 1 'x)))",
    ];
    for (form, got) in forms.iter().zip(Agent::new().calls(&forms)) {
        assert!(got.starts_with("ERROR: The value X is not of type"), "{form}: {got}");
        assert!(!got.contains("(in "), "{form}: {got}");
    }
}

#[test]
fn the_models_names_never_break_the_library() {
    check(
        &Agent::new(),
        r#"(dolist (name '(n i out form body name key item text start end scope x a b)) (eval `(defvar ,name 5))) => NIL
           (defconstant size 1) (define-symbol-macro result (error "no")) (defmacro row () 1) => ROW
           (defun %map (x) x) (defun %print (x) x) (defun parse-csv (x) x) => PARSE-CSV
           (let ((list '(3 1)) (%key 2) (%or 4)) (case 1 (1 (or nil (list %key %or (sort list #'<)))))) => (2 4 (1 3))
           (format nil "~{~a~^,~} ~,1f" (loop for k below 2 collect (list k)) n) => "(0),(1) 5.0"
           (defclass cook () ((s :initform 1 :accessor skills))) (skills (make-instance 'cook)) => 1
           (defun get-n () n) (let ((n 6)) (get-n)) => 6"#,
    );
}

#[test]
fn depth_and_size() {
    check(
        &Agent::new().with("AGENT_TIMEOUT", "600"),
        "(defun deep (n) (if (= n 0) 0 (1+ (deep (1- n))))) (deep 100000) => 100000
         (defun down (n) (if (= n 0) :done (down (1- n)))) (down 5000000) => :DONE
         (defun early (n) (when (= n 0) (return-from early 0)) (early (1- n))) (early 1000000) => 0
         (let ((l (make-list 1000000 :initial-element 1))) (list (apply #'+ (mapcar #'abs l)) (equal l (copy-tree l)) (length (remove 2 (append l l))) (remove-duplicates l))) => (1000000 T 2000000 (1))",
    );
}

/// SBCL refuses these names, but here they work, although the machine has a primitive for each.
#[test]
fn a_local_function_hides_a_primitive() {
    let form = "(list (labels ((find (x) (- x)) (last (x) x) (search (x) 9))
                        (list (find 1) (last '(1 2)) (search nil) (butlast '(1 2))))
                      (find #\\a \"a\") (last '(1 2)) (search nil nil))";
    assert_eq!(Agent::new().eval(form), "((-1 (1 2) 9 (1)) #\\a (2) 0)");
}

/// Any change to the readtable leaves all reading to Lisp, even one that changes nothing.
#[test]
fn the_two_readers_agree_on_every_case() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let lines =
        String::from_iter(files.map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap()));
    let calls = lines.lines().flat_map(|line| items(&field(&line.parse().unwrap(), "calls")));
    let mut texts = Vec::from_iter(calls.map(|call| quote(&text(&call, "form"))));
    let corners = [
        "(1 . 2) (1 .\n2) (a . b c)",
        "( . a)",
        "`(a . ,@b)",
        "'(1, 2)",
        "(a #|é|#) (é #+no b)",
        "(a ')",
        "12. +5 1e5 1.5d0 .5 -.5e1 1/2 1_0 inf nan 1e999",
        "123456789012345678901234567890",
        "(|a b| |a b| a|b c|d a\\( #\\( #\\é)",
        "(#:a #:a #1=(x) #1# #|x|#)",
        "(a;b\nc\"d\"e`f)",
        "\"\\d",
    ];
    texts.extend(corners.map(quote));
    let compare = r#"
        (defun forms (text)
          (sys::%reading (coerce text 'simple-string)
            (lambda (in)
              (loop with *print-circle* = t and *read-eval* = nil
                    for form = (handler-case (read in nil in) (error (e) (string (type-of e))))
                    until (eq form in) collect (prin1-to-string form)
                    until (stringp form)))))
        (defvar *in-lisp* (copy-readtable))
        (setf (readtable-case *in-lisp*) :upcase)
        (loop for text across (shasht:read-json *input*)
              unless (equal (forms text) (let ((*readtable* *in-lisp*)) (forms text)))
                collect text)"#;
    assert!(texts.len() > 2000);
    Agent::new()
        .pipe(&["--eval", compare], format!("[{}]", texts.join(",")).as_bytes())
        .answers("NIL");
    let in_rust = "(sys::%reading \"(a 'b)\" (lambda (in) (sys::%read-form in 0)))";
    assert_eq!(Agent::new().eval(in_rust), "((A (QUOTE B)) . 6)");
}

#[test]
fn a_local_function_does_not_capture_backquote_or_values() {
    check(
        &Agent::new(),
        "(flet ((append (a b) :mine)) `(,@(cons 1 nil) 2)) => (1 2)
         (flet ((list (a) :mine)) (multiple-value-list (values 1 2))) => (1 2)
         `(,@5 1) => ERROR: 5 is not of type LIST",
    );
}
