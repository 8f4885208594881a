//! Nothing stored is lost.
use crate::{harness::*, server::*};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::{fs, process::Command, thread, time::Duration};

#[test]
fn the_originals_memory_opens_whole() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    let original = items(&ORIGINAL_MEMORY.parse().unwrap());
    for text in
        [ORIGINAL_MEMORY.into(), format!("\u{feff}{}", ORIGINAL_MEMORY.replace('\n', "\r\n"))]
    {
        agent.write("memory.json", &text);
        agent.run(&["Hi"]).answers("Done.");
        assert_eq!(agent.memory()[..original.len()], original);
        assert_eq!(server.take()[0].messages()[1..original.len()], original[1..]);
    }
    for name in ["memory.json", "memory.skills.lisp"] {
        assert_eq!(
            fs::metadata(agent.folder.join(name)).unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
    agent.run(&["--forget"]).answers("Memory wiped.");
    assert!(!agent.has_file("memory.json") && !agent.has_file("memory.skills.lisp"));
}

#[test]
fn what_is_not_a_memory_is_left_untouched() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    let deep =
        format!(r#"[{{"role":"user","content":{}{}}}]"#, "[".repeat(100_000), "]".repeat(100_000));
    let staff = r#"[{"name":"Ann","role":"user"},{"name":"Bob","role":"assistant"}]"#;
    let posts = r#"[{"role":"user","content":"Hi"},{"role":"editor","content":"Yes"}]"#;
    for text in [&ORIGINAL_MEMORY[..500], &deep, r#"{"name":"x"}"#, staff, posts, "[1]"] {
        agent.write("memory.json", text);
        agent.run(&["Hi"]).fails(1, "AGENT_MEMORY");
        agent.run(&["--forget"]).fails(1, "memory.json");
        assert_eq!(agent.read("memory.json"), text);
    }
    assert!(server.take().is_empty());
    agent.write("memory.json", "");
    agent.run(&[&"[".repeat(1000)]).answers("Done.");
    agent.run(&["Brackets in a string do not nest."]).answers("Done.");
}

#[test]
fn places() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server).with("AGENT_MEMORY", "new/folder/m.json");
    agent.run(&["Hi"]).answers("Done.");
    symlink("new/folder/m.json", agent.folder.join("link.json")).unwrap();
    let agent = agent.with("AGENT_MEMORY", "link.json");
    agent.run(&["Second"]).answers("Done.");
    assert!(agent.folder.join("link.json").is_symlink());
    has(&agent.read("new/folder/m.json"), "Second");

    server.take();
    agent
        .with("AGENT_MEMORY", "new/folder/m.json/inside.json")
        .run(&["Hi"])
        .fails(1, "cannot be written");
    assert!(server.take().is_empty());
}

#[test]
fn a_device_means_no_memory() {
    let agent = Agent::new().against(&Server::script(&[])).with("AGENT_MEMORY", "null");
    let node = agent.folder.join("null");
    // Only root can make a device, and only root could replace the real one.
    if !Command::new("mknod").arg(&node).args(["c", "1", "3"]).output().unwrap().status.success() {
        symlink("/dev/zero", &node).unwrap();
    }
    assert_eq!(agent.calls(&["(defun f () 1)"]), ["F"]);
    agent.run(&["--forget"]).answers("Memory wiped.");
    assert!(fs::metadata(node).unwrap().file_type().is_char_device());
    assert_eq!(agent.folder.read_dir().unwrap().count(), 1);
}

#[test]
fn a_failed_save_leaves_the_old_memory_and_shows_the_answer() {
    let agent = Agent::new().against(&Server::script(&[say(&"x".repeat(50_000))]));
    agent.write("memory.json", ORIGINAL_MEMORY);
    let limited = "ulimit -f 20; exec \"$0\" Hi";
    let done = agent.program("sh", &["-c", limited, BINARY]).output().unwrap();
    has(&String::from_utf8_lossy(&done.stderr), "cannot save");
    assert_eq!((done.status.code(), done.stdout.len()), (Some(1), 50_001));
    assert_eq!(agent.read("memory.json"), ORIGINAL_MEMORY);
}

#[test]
fn an_interrupted_call_is_mended_and_not_run_again() {
    let server = Server::script(&[evaluate(&["(+ 20 22)", "(sleep 1000)"])]);
    let agent = Agent::new().against(&server);
    let mut child = agent.start(&["Hi"]);
    agent.wait_for_memory("\"42\"");
    let waiting = agent.start(&["Again"]);
    thread::sleep(Duration::from_secs(2));
    child.kill().and_then(|()| child.wait()).unwrap();
    has(&Ran::of(waiting).answers("Done.").err, "waiting for another run");
    has(&text(&server.take()[1].messages()[4], "content"), "interrupted");
}

#[test]
fn kills_at_random_moments_leave_it_whole() {
    let server = Server::model(|_| evaluate(&["(defparameter *n* (random 1000))"]));
    let agent = Agent::new().against(&server).with("AGENT_CONTEXT", "99999999");
    agent.write("memory.json", ORIGINAL_MEMORY);
    let (mut random, mut before) = (Random(7), agent.memory());
    for _ in 0..60 {
        let mut child = agent.start(&["Hi"]);
        wait_until(|| !server.take().is_empty());
        thread::sleep(Duration::from_micros(random.below(40_000) as u64));
        child.kill().and_then(|()| child.wait()).unwrap();
        let after = agent.memory();
        assert_eq!(after[..before.len()], before);
        before = after;
    }
    assert!(before.len() > 20);
    agent.against(&Server::script(&[])).run(&["Last"]).answers("Done.");
}

#[test]
fn runs_at_once_lose_no_turn() {
    let agent = Agent::new().against(&Server::model(|request| say(&request.last())));
    let children: Vec<_> = (0..20).map(|n| agent.start(&[&format!("Q{n}")])).collect();
    for (n, child) in children.into_iter().enumerate() {
        Ran::of(child).answers(&format!("Q{n}"));
    }
    assert_eq!(agent.memory().len(), 41);
}

#[test]
fn a_reader_that_leaves_loses_nothing() {
    let agent = Agent::new().against(&Server::script(&[say(&"line\n".repeat(50_000))]));
    let mut child = agent.start(&["Hi"]);
    drop(child.stdout.take());
    let ran = Ran::of(child);
    assert!(ran.status == 0 && !ran.err.contains("lisp-agent:"), "{ran:?}");
    assert_eq!(agent.memory().len(), 3);
}
