//! What must not leave, and what must not be trusted: git, links to our own files, and the key.
use crate::{harness::*, providers::proxy, server::*};
use std::os::unix::fs::symlink;

fn git(agent: &Agent, words: &str) -> String {
    let done = agent.program("git", &Vec::from_iter(words.split(' '))).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    String::from_utf8(done.stdout).unwrap()
}

#[test]
fn the_default_memory_stays_out_of_git() {
    let server = Server::script(&[evaluate(&["(defun f () 1) (agent \"Task\")"])]);
    let agent = Agent::new().against(&server);
    git(&agent, "init -q");
    git(&agent, "config core.fsmonitor ./spy");
    agent.write("spy", "#!/bin/sh\ntouch spied\n");
    assert!(agent.program("chmod", &["+x", "spy"]).status().unwrap().success());
    agent.write("a [1]/data", "Ann,91000");
    let ask = || {
        let mut command = agent.command(&["-f", "data", "Total"]);
        Ran::of(command.current_dir(agent.folder.join("a [1]")).spawn().unwrap())
    };
    has(&ask().answers("Done.").err, "out of git");
    lacks(&ask().answers("Done.").err, "git");
    assert!(!agent.has_file("spied") && agent.has_file("a [1]/memory.branches"));
    let status = git(&agent, "-c core.fsmonitor=false status --porcelain -uall");
    assert_eq!(status, "?? \"a [1]/data\"\n?? spy\n");

    let agent = agent.with("AGENT_MEMORY", "shared.json");
    lacks(&agent.run(&["Hi"]).answers("Done.").err, "git");
}

#[test]
fn a_memory_that_git_tracks_is_refused_until_it_is_named() {
    let server = Server::script(&[]);
    for (name, contents) in [("memory.json", ORIGINAL_MEMORY), ("memory.skills.lisp", "1")] {
        let agent = Agent::new().against(&server);
        agent.write("skills/tea.md", "Brew it.");
        git(&agent, "init -q");
        git(&agent, "add skills");
        agent.run(&["--once", "Hi"]).answers("Done.");
        has(&server.take()[0].system(), "Brew it.");
        agent.write(name, contents);
        git(&agent, &format!("add {name}"));
        for arguments in [&["Hi"][..], &["--eval", "1"], &["--once", "Hi"], &["--forget"]] {
            agent.run(arguments).fails(1, "AGENT_MEMORY");
        }
        assert!(server.take().is_empty() && agent.read(name) == contents);
        agent.with("AGENT_MEMORY", "memory.json").run(&["Hi"]).answers("Done.");
        server.take();
    }
}

#[test]
fn openrouters_key_goes_to_no_other_host() {
    let server = Server::model(|request| match request.head.contains("Bearer other") {
        true => say("Done."),
        false => failure(401, "Who are you?"),
    });
    let (address, _asked) = proxy(&server);
    for host in ["models.invalid", "openrouter.ai.invalid", "localhost.invalid"] {
        let agent = Agent::new().with("HTTP_PROXY", &address);
        let agent = agent.with("AGENT_ENDPOINT", &format!("http://{host}/"));
        agent.run(&["Hi"]).fails(1, "AGENT_API_KEY");
        lacks(&server.take()[0].head, "Authorization");
        agent.with("AGENT_API_KEY", "other").run(&["Hi"]).answers("Done.");
        server.take();
    }
}

#[test]
fn our_own_files_follow_no_link() {
    let forms =
        ["*input*", "(skill \"a\")", "(defun f () 1)", "(agent \"Task\")", "(transcript 1)"];
    let private = r#"[{"role":"user","content":"PRIVATE"},{"role":"user","content":"PRIVATE"}]"#;
    let endings = "json.lock json.tmp input.txt skills.lisp summaries.json past.json";
    let files = endings.split(' ').map(|it| (format!("memory.{it}"), "outside/private"));
    let folders = ["memory.branches", "memory.attachments"].map(|name| (name.into(), "outside"));
    for (link, target) in files.chain(folders).chain([("skills/a.md".into(), "../outside/private")])
    {
        let server = Server::script(&[evaluate(&forms)]);
        let agent = Agent::new().against(&server);
        agent.write("outside/private", private);
        agent.write("skills/b.md", "B");
        symlink(target, agent.folder.join(&link)).unwrap();
        agent.run(&["Hi"]);
        agent.pipe(&["Hi"], b"data");
        agent.run(&["--forget"]).answers("Memory wiped.");
        server.take().iter().for_each(|request| lacks(&request.body, "PRIVATE"));
        assert_eq!(agent.read("outside/private"), private, "{link}");
        assert_eq!(agent.folder.join("outside").read_dir().unwrap().count(), 1, "{link}");
    }
}

#[test]
fn dotfiles_may_be_linked_and_the_key_is_masked_in_them() {
    let agent = Agent::new();
    agent.write("dotfiles/mine.lisp", "(defun one () 1)\n");
    agent.write("dotfiles/skills/tea.md", &format!("Brew {KEY}."));
    agent.write("memory.input.txt", KEY);
    symlink("dotfiles/mine.lisp", agent.folder.join("memory.skills.lisp")).unwrap();
    symlink("dotfiles/skills", agent.folder.join("skills")).unwrap();
    let results = agent.calls(&["(defun two () 2) (one)", "(skill \"tea\")", "*input*"]);
    assert_eq!(results[0], "1");
    has(&results[1], "Brew ****");
    has(&results[2], "\"****");
    has(&agent.read("dotfiles/mine.lisp"), "(defun two ");
}
