//! Seeded nonsense must give values or errors: never a panic, an abort or a hang.
//! `FUZZ=250000 cargo test fuzz` gives each target that many inputs.
use crate::{harness::*, server::quote, source::rust_files};
use std::{fs, path::Path};

const BATCH: usize = 2500;

/// Applies the Lisp function `target` to each input, in batches. Some inputs must give a value, or
/// else the target was never reached.
fn fuzz(seed: u64, target: &str, input: impl Fn(&mut Random) -> String) {
    let (random, agent) = (&mut Random(seed), Agent::new().with("AGENT_TIMEOUT", "120"));
    let count: usize = std::env::var("FUZZ").map_or(5000, |count| count.parse().unwrap());
    for done in (0..count).step_by(BATCH) {
        let inputs: Vec<String> = (done..count).take(BATCH).map(|_| input(random)).collect();
        let form = format!(
            "(loop for input in (read-from-string *input*)
                   count t into tried
                   count (handler-case (progn ({target} input) t) (serious-condition () nil))
                     into accepted
                   finally (return (list tried (> accepted (/ tried 100)))))"
        );
        agent
            .pipe(&["--eval", &form], format!("({})", inputs.join("\n")).as_bytes())
            .answers(&format!("({} T)", inputs.len()));
    }
}

fn pieces(text: &str) -> Vec<&str> {
    text.split(' ').chain([" "]).collect()
}

#[test]
#[should_panic(expected = "NIL)")]
fn a_target_that_is_undefined_is_noticed() {
    fuzz(1, "no-such-target", |random| random.below(9).to_string());
}

#[test]
fn the_readers() {
    let syntax = pieces(
        "( ( ) ) ' ` , ,@ . \" \\ | ; # #\\ #( #' #| |# #x #2A #1= #1# #+ #: \
         #* #C : a 1 -1 / e é 1e999",
    );
    let both = "(lambda (s) (sys::%read s) (prin1-to-string (read-from-string s)))";
    fuzz(1, both, |random| quote(&random.several(&syntax, 9, "")));
}

/// Each row of the machine's tables of primitives starts a line, with its name in quotes.
fn primitives() -> Vec<String> {
    let machine = Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime/machine");
    let source =
        String::from_iter(rust_files(&machine).iter().map(|it| fs::read_to_string(it).unwrap()));
    let rows = source.lines().filter_map(|line| line.strip_prefix("    \"")?.split_once("\" "));
    let rows = rows.filter(|(_, cases)| cases.starts_with(['[', 'r']));
    rows.map(|(name, _)| name.replace('%', "sys::%")).collect()
}

/// Fails unless each of `heads` is defined. A misspelt one would only add errors that nobody sees.
fn check_defined(heads: &[String]) {
    let form = format!(
        "(remove-if-not (lambda (head) (handler-case (progn (eval (list head)) nil)
                                         (undefined-function () t)
                                         (error () nil)))
                        '({}))",
        heads.join(" ")
    );
    assert_eq!(Agent::new().eval(&form), "NIL");
}

#[test]
#[should_panic(expected = "%SORT-BY")]
fn a_head_that_is_undefined_is_noticed() {
    check_defined(&["car".into(), "sys::%sort-by".into()]);
}

#[test]
fn the_primitives_and_the_special_forms() {
    let mut heads = primitives();
    assert!(heads.len() > 120);
    check_defined(&heads);
    let special = "if setq funcall %apply %let %lambda %all %in-scope %block %protect %take-keys";
    heads.extend(special.split(' ').map(|head| head.replace('%', "sys::%")));
    let values = pieces(
        "0 1 -1 3 9223372036854775807 -9223372036854775808 0.0 -1e308 nil t v v x (x) () (v) \
         'x '(1) (vector) \"é\" #\\a #'car (gensym) (list) (make-hash-table) '(2.5) '(:a)",
    );
    fuzz(2, "eval", |random| {
        let head = &heads[random.below(heads.len())];
        format!(
            "(let ((v (vector 1 -5 9223372036854775807))) ({head} {}))",
            random.several(&values, 5, " ")
        )
    });
}

/// Each call has the right number of arguments, so that most reach the loops in the machine.
#[test]
fn the_loops_over_strings_and_tables() {
    let shapes = Vec::from_iter(
        "%scan S S I I,%scan C S I I,%scan-past S S I I,%search S S I,%search S S I I,%push C S,\
         %split-at S S I I,%slice S I I,%extend S S I I,%resize S I C,%set S I C,%recase S t I I,\
         %add S S,%text-order S S,%set h I I,%set h I S,%resize h I I,%puthash I h S,\
         %puthash S h I"
            .split(','),
    );
    let head = |shape: &&str| format!("sys::{}", shape.split(' ').next().unwrap());
    check_defined(&Vec::from_iter(shapes.iter().map(head)));
    let strings = ["s", "s", "(string \"\")", "(copy-seq \"a’a\")", "(format nil \"~31a\" #\\é)"];
    let numbers = pieces("0 0 1 2 3 6 30 31 -1 2.0 9223372036854775807 -9223372036854775808");
    let numbers = &numbers[..numbers.len() - 1];
    fuzz(5, "eval", |random| {
        let words = random.pick(&shapes).split(' ').map(|word| match word.trim_end_matches(')') {
            "S" => random.pick(&strings).into(),
            "C" => random.pick(&["#\\a", "#\\é", "#\\’", "nil"]).into(),
            "I" => word.replace('I', random.pick(numbers)),
            _ => word.to_string(),
        });
        let call = Vec::from_iter(words).join(" ");
        format!(
            "(let ((s (copy-seq \"banana\")) (h (make-hash-table :test 'equal)))
               (dotimes (i 9) (setf (gethash i h) i))
               (sys::{call})
               (list (gethash s h) (gethash 3 h) (string-upcase s)))"
        )
    });
}

#[test]
fn format() {
    let syntax = pieces(
        "~ ~ ~ ~ ~ : @ , 0 2 -1 v # ' a s d r f e g $ p c t [ ] ( ) < > ; ^ * ? % & x ~9{ ~} ~a",
    );
    let values = pieces("1 -7 0 2.5 1e-30 1/3 nil \"s\" #\\c (1) ((1)) 12");
    fuzz(3, "(lambda (call) (apply #'format nil call))", |random| {
        format!("({} {})", quote(&random.several(&syntax, 9, "")), random.several(&values, 4, " "))
    });
}

#[test]
fn the_json_reader() {
    let syntax = pieces("{ } [ ] , : \" \" \"a\" \\ \\u \\ud83d d83d 1 - . e 1e999 true null é");
    fuzz(4, "(lambda (s) (shasht:write-json (shasht:read-json s) nil))", |random| {
        quote(&random.several(&syntax, 9, ""))
    });
}
