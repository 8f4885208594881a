//! A restart changes nothing: a story of calls ends the same in one process and in several.
use crate::harness::*;

const SETUP: &str = "(defstruct pair left) (defclass box () ((v :initarg :v :accessor v)))
    (defvar *a* 1) (defvar *b* 2) (defvar *c* 3) (defmacro m () 4)
    (defun f () 5) (defun g () 6) (defun h () 7) (defun bump () 8)
    (defun poke (it new)
      (typecase it
        (cons (if (numberp (car it)) (setf (car it) new) (poke (car it) new)))
        (hash-table (setf (gethash :k it) new))
        (pair (setf (pair-left it) new))
        (box (setf (v it) new))))
    (defun show (it &optional (depth 6))
      (flet ((inner (it) (show it (- depth 1))))
        (typecase (if (plusp depth) it :deep)
          (cons (list (length it) (inner (car it)) (inner (second it))))
          (hash-table (list :table (inner (gethash :k it))))
          (pair (list :pair (inner (pair-left it))))
          (box (list :box (inner (v it))))
          (function (list :function (inner (funcall it))))
          (number it))))";

const PROBE: &str =
    "(mapcar #'show (list *a* *b* *c* (get 'a :k) #'f #'g #'h (progn (bump) #'f) *a* *b* *c*))";

/// In these, `$` stands for a variable, `_` for a value and `?` for a number.
const CALLS: &[&str] = &[
    "(defparameter $ _)",
    "(setf $ _)",
    "(setf $ (list _ $))",
    "(poke $ ?)",
    "(setf (get 'a :k) _)",
    "(makunbound '*b*) (defvar *b* ?)",
    "(defmacro m () ?)",
    "(defun g () (list (m) $))",
    "(defun h () ?)",
    "(let ((c _)) (defun h () c))",
    "(let ((c _)) (defun f () c) (defun bump () (poke c ?)))",
    "(let ((c _)) (defun f () c) (defun bump () (setq c (list ? c))))",
    "(bump)",
    "(defclass box () ((v :initarg :v :accessor v) (w :initform ?)))",
];

const RESTARTS: &[&str] =
    &["|", "|", "|(setf $ _)", "|(setf $ (list _ $))", "|(poke $ ?)", "|(bump)"];

const VALUES: &[&str] = &[
    "?",
    "$",
    "$",
    "(m)",
    "#'h",
    "(list _ ?)",
    "(list* _ (make-list 4500))",
    "(alexandria:plist-hash-table (list :k _))",
    "(make-pair :left _)",
    "(make-instance 'box :v _)",
    "(let ((c _)) (lambda () (list c (m))))",
];

fn fill(random: &mut Random, pattern: &str) -> String {
    let piece = |letter| match letter {
        '$' => random.pick(&["*a*", "*b*", "*c*"]).into(),
        '?' => random.below(100).to_string(),
        '_' => {
            let value = random.pick(VALUES);
            fill(random, value)
        }
        _ => letter.to_string(),
    };
    pattern.chars().map(piece).collect()
}

/// Returns the two endings if they differ, and nobody was told of a loss. In a story, `|` is a
/// restart, and what follows it in the same step is run by `--eval`.
fn difference(story: &[String]) -> Option<[String; 2]> {
    let in_one = Vec::from_iter(story.iter().map(|step| step.replace('|', "") + " nil"));
    let in_one = Vec::from_iter(in_one.iter().map(String::as_str));
    let expected = Agent::new().calls(&[&[SETUP], &in_one[..], &[PROBE]].concat()).pop().unwrap();
    lacks(&expected, "ERROR");

    let (agent, mut run, mut told) = (Agent::new(), vec![SETUP], String::new());
    for (step, call) in story.iter().zip(in_one).chain([(&"|".to_string(), "nil")]) {
        if step.starts_with('|') {
            told += &agent.calls(&run).concat();
            let ran = agent.run(&["--eval", call]);
            told += &(ran.out + &ran.err);
            run = vec!["nil"];
        } else {
            run.push(call);
        }
    }
    let got = agent.calls(&[PROBE]).remove(0);
    let was_told = told.contains("in the next run") || told.contains("keeps its old value");
    (got.lines().next() != expected.lines().next() && !was_told).then_some([expected, got])
}

/// Leaves out every step that a failure does not need.
fn shortened(mut story: Vec<String>) -> Vec<String> {
    for i in (0..story.len()).rev() {
        let shorter = [&story[..i], &story[i + 1..]].concat();
        if difference(&shorter).is_some() {
            story = shorter;
        }
    }
    story
}

#[test]
fn random_stories_end_the_same_with_restarts() {
    let seeds = std::env::var("SEEDS").map_or(20, |seeds| seeds.parse().unwrap());
    let failures = on_a_pool(&Vec::from_iter(1..=seeds), |seed| {
        let random = &mut Random::seeded(*seed);
        let step = |_| {
            let choices = if random.below(3) == 0 { RESTARTS } else { CALLS };
            let call = random.pick(choices);
            fill(random, call)
        };
        let story = Vec::from_iter((0..18).map(step));
        difference(&story)?;
        let story = shortened(story);
        Some(format!("seed {seed}: {story:#?} {:#?}\n", difference(&story)))
    });
    let failures = String::from_iter(failures.into_iter().flatten());
    assert!(failures.is_empty(), "{failures}");
}

/// Each is the calls of one run after another, of which the last is a probe, and its result.
const STORIES: &[(&[&str], &str)] = &[
    (
        &[
            "(defun h ()) (defvar *b* (cons #'h (make-list 4500)))",
            "(makunbound '*b*) (defvar *b* 73)",
            "*b*",
        ],
        "73",
    ),
    (
        &[
            "(defun h () 1) (defvar *b* #'h) (defvar *c* (list *b*))",
            "(defun h () 2)",
            "(list (funcall *b*) (funcall (car *c*)) (h))",
        ],
        "(1 1 2)",
    ),
    (
        &[
            "(let ((c 1)) (defun h () c)) (defvar *b* #'h)",
            "(defun h () 2)",
            "(list (funcall *b*) (h))",
        ],
        "(1 2)",
    ),
    (
        &[
            "(defmacro m () 1) (let ((c (lambda () (m)))) (defun f () (funcall c)))",
            "(defmacro m () 2)",
            "(list (f) (m))",
        ],
        "(1 2)",
    ),
    (
        &[
            "(let ((hooks nil)) (defun add (f) (push f hooks)) (defun run () (mapcar 'funcall hooks)))",
            "(defmacro twice (x) `(* 2 ,x)) (add (lambda () (twice 4))) 1",
            "(run)",
        ],
        "(8)",
    ),
];

#[test]
fn a_value_outlives_the_definitions_that_it_was_made_with() {
    on_a_pool(STORIES, |(runs, expected)| {
        let agent = Agent::new();
        let results = Vec::from_iter(runs.iter().flat_map(|run| agent.calls(&[run])));
        assert_eq!(results.last().unwrap(), expected, "{runs:?}");
    });
}

#[test]
fn the_model_is_told_when_a_function_cannot_keep_its_macro() {
    let agent = Agent::new();
    agent.calls(&["(defmacro m () 1) (defmacro other ()) (defvar *all* (list (lambda () (m))))"]);
    let results = agent.calls(&[
        "(defmacro other () 2) (push 1 *all*) 1",
        "(defmacro m () 2) 1",
        "(push (lambda () (m)) *all*) 1",
    ]);
    assert_eq!(results[..2], ["1", "1"]);
    has(&results[2], "uses an earlier M");
}
