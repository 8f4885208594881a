//! What people type, and what their machines do: nothing is dropped, leaked or hidden.
use crate::{harness::*, server::*};
use std::{fs, os::unix::fs::symlink};

const TOKEN: &str = "ghp_abcdefghijklmnopqrstuvwxyz0123456789";

#[test]
fn the_files_of_a_glob_follow_one_flag() {
    let agent = Agent::new().against(&Server::script(&[]));
    ["a.txt", "b.txt", "c.txt", "sub/d.txt"].iter().for_each(|name| agent.write(name, "text"));
    for (line, shown) in [
        ("-f a.txt b.txt c.txt compare", "> compare\n  with a.txt, b.txt, c.txt\n"),
        ("--file=a.txt b.txt -- c.txt too", "> c.txt too\n  with a.txt, b.txt\n"),
        ("-f a.txt sub and b.txt", "> sub and b.txt\n  with a.txt\n"),
    ] {
        agent.run(&Vec::from_iter(line.split(' '))).answers("Done.");
        has(&agent.run(&["--history"]).out, shown);
    }
    agent.run(&["-f", "a.txt", "sub", "b.txt", "compare"]).fails(1, "cannot read sub");
}

#[test]
fn old_data_does_not_stand_in_for_an_unread_pipe() {
    let server = Server::script(&[say("First."), evaluate(&["*input*"])]);
    let agent = Agent::new().against(&server);
    fs::write(agent.folder.join("a.png"), b"\x89PNG\r\n").unwrap();
    agent.pipe(&["Total"], b"OLD,1\n").answers("First.");
    has(&agent.pipe(&["-q", "-f", "a.png", "Check"], b"NEW,2\n").err, "-f -");
    let request = server.take().pop().unwrap();
    has(&request.body, "was not read");
    has(&request.last(), "unbound");
    has(&agent.calls(&["*input*"])[0], "unbound");
}

#[test]
fn each_shut_door_is_named_once_in_a_quiet_run() {
    let forms = ["(open \"a\")", "(ignore-errors (open \"b\"))", "(uiop:getenv \"A\")"];
    let agent = Agent::new().against(&Server::script(&[evaluate(&forms)]));
    let err = agent.run(&["-q", "Go"]).err;
    assert_eq!(
        ["--allow read=", "--allow env=A", "\n"].map(|it| err.matches(it).count()),
        [1, 1, 2]
    );
}

#[test]
fn after_new_the_model_is_told_of_the_past() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    for arguments in [&["Our VAT is 19%."][..], &["--new", "What was it?"]] {
        agent.run(arguments).answers("Done.");
        assert_eq!(server.take()[0].system().contains("search-transcript"), arguments.len() == 2);
    }
}

#[test]
fn a_change_of_line_endings_is_pointed_out() {
    let agent = Agent::new().with("AGENT_ALLOW", "files=.");
    let edit = r#"(let ((lines (uiop:read-file-lines "app.ini")))
                    (with-open-file (out "app.ini" :direction :output :if-exists :supersede)
                      (format out "~{~a~%~}" lines)))"#;
    agent.write("app.ini", "[web]\r\nport=80\r\n");
    let results = agent.calls(&[edit, edit]);
    assert!(results[0].contains("CRLF") && results[1] == "NIL", "{results:?}");
}

#[test]
fn a_narrow_door_cannot_put_a_link_in_the_place_of_the_memory() {
    let agent = Agent::new().with("AGENT_ALLOW", "files=.").with("AGENT_MEMORY", "own/memory.json");
    symlink("other", agent.folder.join("link.json")).unwrap();
    check(
        &agent,
        r#"(rename-file "link.json" "own/memory.json") => ERROR: the agent's own
           (rename-file "link.json" "own/memory.skills.lisp") => ERROR: the agent's own
           (rename-file "own" "moved") => ERROR: the agent's own
           (pathname-name (rename-file "link.json" "own/other.json")) => "other""#,
    );
}

#[test]
fn a_long_secret_is_masked_from_the_start_but_not_in_a_filters_output() {
    let header = "(defvar *auth* (base64:string-to-base64-string (format nil \"me:~a\" (identity *input*))))";
    let forms = [
        "(uiop:run-program \"env\" :output :string)",
        header,
        "*auth*",
        "(babel:string-to-octets *input*)",
    ];
    let server = Server::script(&[evaluate(&forms)]);
    let agent = Agent::new().against(&server).with("AGENT_ALLOW", "run").with("GH_TOKEN", TOKEN);
    agent.pipe(&["Is this mine?"], TOKEN.as_bytes()).answers("Done.");
    let stored = Ran::of(agent.program("grep", &["-rh", "", "."]).spawn().unwrap()).out;
    for text in [stored, server.take().pop().unwrap().body] {
        for spelling in [TOKEN, "Z2hwX2FiY2RlZmdoaWprbG1u", "103 104 112 95 97"] {
            lacks(&text, spelling);
        }
        has(&text, "it holds a secret");
    }
    agent
        .pipe(&["--eval", "(princ *input*)"], TOKEN.as_bytes())
        .answers(&format!("{TOKEN}\n\"{TOKEN}\""));
}

#[test]
fn a_name_suggests_a_secret_by_a_word_or_by_its_end() {
    for (name, value, shown) in [
        ("SECRET_KEY_BASE", "0123456789", "**********"),
        ("PGPASSWORD", "hunter2hunter2", "**************"),
        ("API_KEYS", "0123456789", "**********"),
        ("KEYBOARD_LAYOUT", "standard", "standard"),
        ("TOKEN_FILE", "tokens/current.txt", "tokens/current.txt"),
        (
            "DATABASE_URL",
            "postgres://postgres:postgres@db/app",
            "postgres://postgres:********@db/app",
        ),
        (
            "DB",
            "mysql://db/app?user=ann&password=hunter22",
            "mysql://db/app?user=ann&password=********",
        ),
        ("SITE", "http://host:80/a@b", "http://host:80/a@b"),
    ] {
        let agent = Agent::new().with("AGENT_ALLOW", "env").with(name, value);
        assert_eq!(agent.calls(&[&format!("(uiop:getenv \"{name}\")")]), [quote(shown)]);
    }
}

#[test]
fn a_git_hook_excludes_the_memory_where_it_is() {
    let agent = Agent::new().against(&Server::script(&[]));
    let git = |arguments: &[&str]| Ran::of(agent.program("git", arguments).spawn().unwrap()).out;
    git(&["init"]);
    fs::create_dir(agent.folder.join("sub")).unwrap();
    let mut hooked = agent.command(&["Hi"]);
    hooked.current_dir(agent.folder.join("sub")).env("GIT_DIR", agent.folder.join(".git"));
    Ran::of(hooked.spawn().unwrap()).answers("Done.");
    assert!(agent.has_file("sub/memory.json"));
    assert_eq!(git(&["status", "--porcelain", "-uall"]), "");
}

/// A library that is loaded first imitates a share that cannot sync, and a file that is mounted by
/// itself.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn an_awkward_disk_loses_no_answer() {
    for (call, error, is_saved) in
        [("fsync", "ENOTSUP", true), ("rename", "EBUSY", true), ("fsync", "EIO", false)]
    {
        let agent = Agent::new().against(&Server::script(&[]));
        agent.write("memory.json", "[]");
        agent.write(
            "disk.c",
            &format!("#include <errno.h>\nint {call}() {{ errno = {error}; return -1; }}"),
        );
        assert!(
            agent
                .program("cc", &["-shared", "-fPIC", "-o", "disk.so", "disk.c"])
                .status()
                .unwrap()
                .success()
        );
        let agent = agent.with("LD_PRELOAD", "./disk.so");
        let ran = agent.run(&["Hi"]);
        assert_eq!((&*ran.out, ran.status == 0), ("Done.\n", is_saved), "{ran:?}");
        assert_eq!(agent.read("memory.json").contains("Done."), is_saved);
    }
}

#[test]
fn a_cut_leaves_no_part_of_a_secret() {
    let agent = Agent::new().with("ACCESSTOKENS", TOKEN);
    let data = format!("{}{TOKEN}{}", " ".repeat(1980), "more ".repeat(50_000));
    let request = agent.pipe(&["--dry-run", "Look"], data.as_bytes()).out;
    has(&request, "****\\n[...]");
    agent.write("skills/login.md", &format!("{}{TOKEN}", "x".repeat(1010)));
    lacks(&agent.run(&["--dry-run", "Look"]).out, "ghp_");
}

#[test]
fn a_pipe_that_is_read_by_name_is_not_unread() {
    let ran = Agent::new().pipe(&["--dry-run", "-f", "/dev/stdin", "Look"], b"NEW,2\n");
    assert!(ran.err.is_empty() && !ran.out.contains("was not read"), "{ran:?}");
}
