//! A file that is replaced is the old one or the whole new one, and nothing is left beside it.
use crate::harness::*;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

fn agent() -> Agent {
    let agent = Agent::new().with("AGENT_ALLOW", "all").with("AGENT_MEMORY", "/dev/null");
    agent.write("d/a", "old");
    agent.write("big", &"new\n".repeat(50_000));
    agent
}

#[track_caller]
fn is_untouched(agent: &Agent) {
    assert_eq!(agent.read("d/a"), "old");
    assert_eq!(fs::read_dir(agent.folder.join("d")).unwrap().count(), 1, "there is litter");
}

fn shell(agent: &Agent, line: &str, form: &str) -> Ran {
    Ran::of(agent.program("sh", &["-c", line, BINARY, form]).spawn().unwrap())
}

const WRITE_BIG: &str = r#"(alexandria:write-string-into-file (uiop:read-file-string "big") "d/a" :if-exists :supersede) 1"#;

#[test]
fn a_full_disk() {
    let agent = agent();
    for form in [
        WRITE_BIG,
        &WRITE_BIG.replace(":supersede", ":overwrite"),
        &WRITE_BIG.replace("d/a", "d/new"),
        r#"(uiop:copy-file "big" "d/a")"#,
        r#"(uiop:copy-file "big" "d/new")"#,
        r#"(uiop:run-program "cat big" :output "d/a")"#,
    ] {
        has(&shell(&agent, r#"ulimit -f 64; "$0" --eval "$1""#, form).out, "too large");
        is_untouched(&agent);
    }
}

#[test]
fn an_error_a_time_limit_or_a_signal() {
    let writing = |name: &str, ending: &str| {
        format!(
            r#"(with-open-file (s "{name}" :direction :output :if-exists :supersede)
                 (princ 1 s) (finish-output s)
                 (with-open-file (other "d/new" :direction :output) {ending}))"#
        )
    };
    let agent = agent().with("AGENT_TIMEOUT", "0.5");
    for (ending, words) in [("(error \"no\")", "ERROR: no"), ("(sleep 9)", "Out of time")] {
        has(&agent.eval(&writing("d/a", ending)), words);
        is_untouched(&agent);
    }
    let agent = agent.with("AGENT_TIMEOUT", "60");
    let form = writing("d/a", r#"(uiop:run-program "kill -TERM $PPID; sleep 60")"#);
    assert_eq!(agent.run(&["--eval", &form]).status, -1);
    is_untouched(&agent);

    let line = r#""$0" --eval "$1" & until cmp -s big d/a; do sleep 0.01; done; kill $!; wait $!"#;
    assert_eq!(shell(&agent, line, r#"(loop (uiop:copy-file "big" "d/a"))"#).status, 143);
    assert!(agent.read("d/a") == agent.read("big"));
    assert_eq!(fs::read_dir(agent.folder.join("d")).unwrap().count(), 1, "there is litter");
}

#[test]
fn the_mode_and_the_links_stay() {
    let agent = agent();
    fs::set_permissions(agent.folder.join("d/a"), Permissions::from_mode(0o750)).unwrap();
    symlink("d/a", agent.folder.join("link")).unwrap();
    check(
        &agent,
        r#"(progn (uiop:copy-file "big" "link") (length (uiop:read-file-string "d/a"))) => 200000
           (alexandria:write-string-into-file "one" "link" :if-exists :supersede) => "one"
           (alexandria:write-string-into-file "two" "d/a" :if-exists :rename) => "two"
           (alexandria:write-string-into-file "T" "link" :if-exists :overwrite) => "T"
           (progn (setq kept (open "kept" :direction :output)) (princ 1 kept)) => 1
           (list (uiop:read-file-string "kept") (close kept) (uiop:read-file-string "kept")) => ("" T "1")"#,
    );
    assert_eq!([agent.read("d/a"), agent.read("d/a.bak")], ["Two", "one"]);
    assert_eq!(agent.folder.join("d/a").metadata().unwrap().mode(), 0o100750);
    assert!(agent.folder.join("link").is_symlink());
}

#[test]
fn devices_and_pipes_are_written_at_once() {
    let agent = agent();
    let form = r#"(with-open-file (s "/dev/stdout" :direction :output :if-exists :supersede)
                    (princ "early " s) (finish-output s) (error "late"))"#;
    has(&agent.eval(&form.replace("(error \"late\")", "(close s :abort t)")), "early T");
    shell(&agent, r#""$0" --eval "$1" >>out"#, form);
    has(&agent.read("out"), "early ERROR: late");
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_and_its_folder_each_have_their_own_mode() {
    let agent = agent();
    agent.write("fixed", "old");
    // Root may write anywhere, until it gives that up.
    let run = r#"[ $(id -u) = 0 ] && humbly="setpriv --bounding-set=-dac_override"
        $humbly "$0" --eval "$1""#;
    shell(&agent, "chmod a-w d fixed", "");
    has(&shell(&agent, run, &WRITE_BIG.replace("d/a", "fixed")).out, "Permission denied");
    has(&shell(&agent, run, r#"(uiop:copy-file "big" "fixed")"#).out, "Permission denied");
    has(&shell(&agent, &format!("ulimit -f 64; {run}"), WRITE_BIG).out, "too large");
    is_untouched(&agent);
    shell(&agent, run, WRITE_BIG).answers("1");
    shell(&agent, "chmod u+w d", "");
    assert!(agent.read("d/a") == agent.read("big") && agent.read("fixed") == "old");
}
