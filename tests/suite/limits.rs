//! Code that runs away is stopped, and the next call works.
use crate::harness::*;

fn survives(agent: Agent, cases: &[(&str, &str)]) {
    for (form, words) in cases {
        let results = agent.calls(&["(defun kept () 7)", form, "(kept)"]);
        assert!(results[1].contains("ERROR: ") && results[2] == "7", "{form:.80}: {results:.200?}");
        has(&results[1], words);
    }
}

#[test]
fn time() {
    let cases = [
        "(loop)",
        "(sleep 1000)",
        "(expt 7 (expt 10 9))",
        "(search (format nil \"~999999@a\" 1) (make-string 9999999 :initial-element #\\Space))",
        "(loop (handler-case (loop) (condition () nil)))",
        "(defun again () (unwind-protect (loop) (again))) (again)",
        "(loop (sys::%catch t (sys::%call-within 99999999 (lambda () (loop)))))",
    ];
    survives(Agent::new().with("AGENT_TIMEOUT", "1"), &cases.map(|form| (form, "Out of time")));
    let result = Agent::new().with("AGENT_TIMEOUT", "1").eval("(princ 'so-far) (loop)");
    assert!(result.starts_with("SO-FAR\nERROR: Out of time"), "{result}");
}

#[test]
fn space() {
    let cases = [
        ("(defun down (n) (1+ (down n))) (down 1)", "stack"),
        ("(let ((l nil)) (loop (push 1 l)))", "Heap"),
        ("(make-array 10000000000)", "Out of room"),
        ("(let ((s \"x\")) (loop (setq s (concatenate 'string s s))))", "Out of room"),
    ];
    survives(Agent::new().with("AGENT_TIMEOUT", "300"), &cases);
}

#[test]
fn a_heap_that_stays_full_can_be_cleared() {
    let agent = Agent::new().with("AGENT_TIMEOUT", "300").with("AGENT_MEMORY", "/dev/null");
    let fill = "(defvar *l* nil) (loop (push (make-array 1000) *l*))";
    let results = agent.calls(&[fill, "(setq *l* nil)", "(length (make-list 1000000))"]);
    assert!(results[0].starts_with("ERROR: ") && results[1..] == ["NIL", "1000000"], "{results:?}");
}

#[test]
fn bad_text_and_reaching_out() {
    let cases = [
        ("(+ 1", "parenthesis"),
        ("1)", "parenthesis"),
        (&"(".repeat(100_000), "parenthesis"),
        ("(read-line)", "*INPUT*"),
        ("(sb-ext:exit)", "cannot exit"),
        ("(sys::%in-scope (x nil) (car x))", "not of type LIST"),
        ("(funcall (block b (lambda () (return-from b 1))))", "has been left"),
    ];
    survives(Agent::new(), &cases);
}

#[test]
fn large_and_circular_things_harm_nothing() {
    let agent = Agent::new().with("AGENT_TIMEOUT", "300");
    check(
        &agent,
        "(let ((l (list 1 2))) (setf (cddr l) l)) => #1=(1 2 . #1#)
         (let ((l (list 1))) (setf (car l) l)) => #1=(#1#)
         (length (make-list 3000000)) => 3000000
         (let ((l nil)) (dotimes (i 3000000) (setq l (list l))) 1) => 1
         (dotimes (i 1000000) (labels ((a () (b)) (b () #'a)) (a))) => NIL",
    );
}

#[test]
fn a_long_result_keeps_its_ends_and_says_how_to_read_the_rest() {
    let whole = Vec::from_iter((0..9000).map(|n| format!("é{n}"))).join(" ") + " \nNIL";
    let print = r#"(dotimes (i 9000) (format t "é~d " i))"#;
    let results = Agent::new().calls(&[print, "(subseq agent:*result* 9598 21598)"]);
    let part = |start, end| String::from_iter(whole.chars().take(end).skip(start));
    let size = whole.chars().count();
    assert!(results[0].starts_with(&part(0, 9598)) && results[0].ends_with(&part(46493, size)));
    has(&results[0], &format!("characters 9598 to 46493 of {size} are cut"));
    has(&results[0], "(subseq agent:*result* 9598 21598)");
    assert_eq!(results[1], format!("\"{}\"", part(9598, 21598)));
}

#[test]
fn little_address_space_is_enough_and_is_kept_to() {
    let agent = Agent::new().with("AGENT_TIMEOUT", "300");
    let run = |form| {
        let line = ["-c", "ulimit -v 1048576; exec \"$0\" --eval \"$1\"", BINARY, form];
        Ran::of(agent.program("sh", &line).spawn().unwrap())
    };
    run("(+ 1 2)").answers("3");
    has(&run("(let (l) (loop (push 1 l)))").out, "Heap exhausted");
}
