//! The programs that a form runs.
use crate::{harness::*, server::*};
use std::process::Command;

fn agent() -> Agent {
    Agent::new().with("AGENT_ALLOW", "run")
}

/// Waits until the process whose number is in the file "pid" has gone, or is a zombie.
fn wait_for_the_end(agent: &Agent) {
    let path = format!("/proc/{}/stat", agent.read("pid").trim());
    wait_until(|| std::fs::read_to_string(&path).map_or(true, |state| state.contains(") Z")));
}

#[test]
fn input_and_output() {
    check(
        &agent(),
        r#"(uiop:run-program '("printf" "%s" "$HOME; *") :output :string) => "$HOME; *"
           (uiop:run-program '("cat") :output :string) => ""
           (uiop:run-program "printf 'a\\r\\nb\\r\\n'" :output :lines) => ("a" "b")
           (uiop:run-program "echo a; echo b >/dev/stderr; echo c" :output :lines :error-output :output) => ("a" "b" "c")
           (uiop:run-program "printf '\\377\\0'" :element-type '(unsigned-byte 8) :output #'alexandria:read-stream-content-into-byte-vector) => #(255 0)
           (with-input-from-string (in (make-string 3000000 :initial-element #\é)) (length (uiop:run-program "cat" :input in :output :string))) => 3000000
           (with-input-from-string (in (make-string 3000000)) (uiop:run-program "true" :input in)) => NIL
           (uiop:run-program "pwd" :directory "/" :output :line) => "/"
           (read-line (sb-ext:process-output (sb-ext:run-program "echo" '("hi") :search t :output :stream))) => "hi"
           (uiop:run-program "yes" :output :string) => ERROR: 24 MiB
           (uiop:run-program '("no-such-program")) => ERROR: no-such-program: No such file
           (uiop:run-program "true" :directory "none/") => ERROR: no folder none/
           (nth-value 2 (uiop:run-program "kill -9 $$" :ignore-error-status t)) => 137"#,
    );
}

#[test]
fn nothing_runs_if_its_output_may_not_be_written() {
    let agent = agent();
    has(&agent.eval(r#"(uiop:run-program "touch ran" :output "out")"#), "--allow files");
    assert!(!agent.has_file("ran"));
}

#[test]
fn a_failure_or_a_timeout_shows_the_end_of_what_was_printed() {
    let failed = agent().eval(r#"(uiop:run-program "seq 99999; echo $((6*7)) >&2; exit 3")"#);
    has(&failed, "error code 3");
    has(&failed, "99999\nIts error output:\n42");
    let form = r#"(loop (ignore-errors (uiop:run-program "echo $((6*7)); sleep 99")))"#;
    let results = agent().with("AGENT_TIMEOUT", "2").calls(&[form, "(loop)"]);
    has(&results[0], "(AGENT_TIMEOUT).\nIts output:\n42");
    lacks(&results[1], "42");
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_ends_with_its_form() {
    let agent = agent();
    check(
        &agent,
        r#"(progn (uiop:run-program "sleep 999 & echo $! >pid") (uiop:run-program "kill -0 $(cat pid)")) => NIL"#,
    );
    wait_for_the_end(&agent);
    let agent = agent.with("AGENT_TIMEOUT", "2");
    has(&agent.eval(r#"(uiop:run-program "sleep 999 & echo $! >pid; wait")"#), "Out of time");
    wait_for_the_end(&agent);
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_ends_with_the_agent() {
    for signal in ["INT", "TERM"] {
        let agent = agent();
        let form = r#"(uiop:run-program "sleep 999 & echo $! >new; mv new pid; wait")"#;
        let mut child = agent.heeding_signals(BINARY, &["--eval", form]).spawn().unwrap();
        wait_until(|| agent.has_file("pid"));
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert!(!child.wait().unwrap().success());
        wait_for_the_end(&agent);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_has_no_terminal() {
    let agent = agent().with("AGENT", BINARY).with("FORM", r#"(uiop:run-program ": </dev/tty")"#);
    let mut script = agent.program("script", &["-qec", "$AGENT --eval \"$FORM\"", "/dev/null"]);
    has(&Ran::of(script.spawn().unwrap()).out, "exited with error code");
}

#[test]
fn the_trace_shows_the_whole_command() {
    let line = format!("true {} && echo the-end", "a".repeat(200));
    let form =
        format!("(uiop:run-program {}) (uiop:run-program '(\"echo\" \"a b\"))", quote(&line));
    let ran = agent().run(&["--eval", &form]);
    has(&ran.err, &format!("$ {line}\n"));
    has(&ran.err, "$ echo 'a b'\n");
}
