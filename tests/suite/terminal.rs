//! The agent on a pseudo-terminal, which `script`, from util-linux, provides.
#![cfg(target_os = "linux")]
use crate::{harness::*, server::*};
use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::{thread, time::Duration};

/// Shown when the editor is ready for keys.
const READY: &str = "\x1b[?2004h";

struct Terminal {
    child: Child,
    unseen: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    /// Runs a shell line, in which `$AGENT` is the binary.
    fn run(agent: &Agent, line: &str) -> Terminal {
        let mut script = agent.heeding_signals("script", &["-qec", line, "/dev/null"]);
        let mut child = script.env("AGENT", BINARY).stdin(Stdio::piped()).spawn().unwrap();
        let (mut screen, unseen) = (child.stdout.take().unwrap(), Arc::<Mutex<Vec<u8>>>::default());
        let filled = unseen.clone();
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(size @ 1..) = screen.read(&mut bytes) {
                filled.lock().unwrap().extend(&bytes[..size]);
            }
        });
        Terminal { child, unseen }
    }

    fn prompt(agent: &Agent) -> Terminal {
        Terminal::run(agent, "exec $AGENT")
    }

    fn press(&mut self, keys: &str) -> &mut Terminal {
        self.child.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for `part`, and returns what was shown before it.
    #[track_caller]
    fn shows(&mut self, part: &str) -> String {
        for _ in 0..6000 {
            let mut unseen = self.unseen.lock().unwrap();
            if let Some(start) = unseen.windows(part.len()).position(|it| it == part.as_bytes()) {
                let seen = Vec::from_iter(unseen.drain(..start + part.len()));
                return String::from_utf8_lossy(&seen[..start]).into();
            }
            drop(unseen);
            thread::sleep(Duration::from_millis(10));
        }
        panic!("no {part:?} in {:?}", String::from_utf8_lossy(&self.unseen.lock().unwrap()));
    }

    /// Types at the next prompt.
    #[track_caller]
    fn enter(&mut self, keys: &str) -> &mut Terminal {
        self.shows(READY);
        self.press(keys)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn lisp_questions_and_commands() {
    let server = Server::script(&[failure(401, "no way"), evaluate(&["(twice 4)"]), say("Eight.")]);
    let agent = Agent::new().against(&server);
    let mut terminal = Terminal::prompt(&agent);
    terminal.enter("(defun twice (x)\r");
    for (keys, shown) in [
        ("(* 2 x))\r", "TWICE"),
        ("(twice 21)\r", "42"),
        ("(list * **)\r", "(42 TWICE)"),
        ("*\r", "(42 TWICE)"),
        ("First\r", "no way"),
        ("Second\r", "Eight."),
        ("help\r", "(agent:undo)"),
        ("(a) what is it?\r", "put a word before"),
        ("(agent:history)\r", "=> 8"),
        ("(setf agent:*model* (string-downcase 'other))\r", "\"other\""),
        ("Third\r", "Done."),
        ("/undo\r", "Took back: Third"),
        ("/model other\r", "other\r\nother\r\n"),
        ("/nwe\r", "no command /nwe"),
        ("/new topic\r", "takes nothing"),
        ("/etc/hosts is what?\r", "Done."),
        ("(agent:undo)\r", "Took back: /etc"),
        ("(agent:new)\r", "new conversation"),
        ("(agent:forget)\r", "Memory wiped."),
    ] {
        terminal.enter(keys).shows(shown);
    }
    assert!(terminal.enter("exit\r").child.wait().unwrap().success());
    has(&server.take().last().unwrap().body, r#""model":"other""#);
    assert!(!agent.has_file("memory.past.json") && !agent.has_file("memory.skills.lisp"));
}

#[test]
fn editing_and_pasting() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    let mut terminal = Terminal::prompt(&agent);
    let long = "long ".repeat(3000) + "end";
    for (keys, question) in [
        ("b\x01a\x05dx\x7f\x1b[Dc", "abcd"),
        ("日本e\u{301}🎉\x1b[D\x7f\x1b[D\x1b[3~é\x1b[H<\x1bOF>\x1b[5~", "<日é🎉>"),
        ("gone\x15one two \x17three four\x1bb\x0b", "one three"),
        ("draft\x1b[A\x1b[A\x1b[A\x1b[B!", "<日é🎉>!"),
        ("draft\x1b[A\x1b[B", "draft"),
        ("\x1b[200~What?\r\n(a)\r\tb\x1b[201~ c", "What?\n(a)\n\tb c"),
        (&long, &long),
    ] {
        terminal.enter(&format!("{keys}\r")).shows("Done.");
        assert_eq!(Vec::from_iter(server.take().iter().map(Request::last)), [question]);
    }
    terminal.enter("never mind\x03").enter("\x04").child.wait().unwrap();
    assert!(server.take().is_empty());
}

#[test]
fn up_recalls_earlier_runs_and_ctrl_z_suspends() {
    let agent = Agent::new().against(&Server::script(&[]));
    agent.pipe(&["Earlier"], b"with,data").answers("Done.");
    agent.run(&["--new", "Later"]).answers("Done.");
    let mut terminal = Terminal::run(&agent, "PS1='shell$ ' exec sh -i");
    terminal.shows("shell$");
    terminal.press("$AGENT\r").enter("\x1b[A\x1b[A").shows("> Earlier");
    terminal.press("\x1a").shows("shell$");
    terminal.press("fg\r").shows("> Earlier");
    terminal.press("?\r").shows("Done.");
    assert_eq!(text(&agent.memory()[3], "content"), "Earlier?");
}

#[test]
fn the_cost_is_shown_after_ctrl_c() {
    let agent = Agent::new().against(&Server::model(|_| evaluate(&["1", "(loop)"])));
    for (line, keys) in [("trap : INT; $AGENT Go", ""), ("exec $AGENT", "Go\r")] {
        let mut terminal = Terminal::run(&agent, line);
        terminal.press(keys).shows("1 => 1");
        terminal.press("\x03").shows("$0.2500");
    }
}

#[test]
fn a_player_sees_what_the_model_would() {
    let agent = Agent::new();
    let mut terminal = Terminal::run(&agent, "exec $AGENT --play Why?");
    let seen = terminal.shows("model> ");
    for part in ["Run Common Lisp", "[system] You can run", "Today: ", "[user] Why?"] {
        has(&seen, part);
    }
    terminal.press("(format nil \"~70a!\" 1)\r").shows(" !\"\r\nmodel> ");
    assert!(terminal.press("So.\r").child.wait().unwrap().success());
}

#[test]
fn ctrl_c_ends_the_turn_and_keeps_its_finished_steps() {
    let server = Server::model(|request| match request.last().as_str() {
        "reply" => {
            thread::sleep(Duration::from_secs(100));
            say("Late.")
        }
        "form" => evaluate(&["(* 6 7)", "(loop (ignore-errors (loop)))"]),
        _ => evaluate(&["(uiop:run-program \"echo $$ >pid; exec sleep 100\")"]),
    });
    let agent = Agent::new().against(&server).with("AGENT_ALLOW", "run");
    let mut terminal = Terminal::prompt(&agent);
    terminal.enter("reply\r").shows(" 1 s");
    terminal.press("\x03").enter("form\r").shows("=> 42");
    terminal.shows(" 0 s");
    terminal.press("\x03").enter("program\r");
    wait_until(|| agent.has_file("pid") && agent.read("pid").ends_with('\n'));
    terminal.press("\x03").enter("(progn (princ (* 11 11)) (sleep 100))\r").shows("121");
    terminal.press("\x03").enter("(* 111 111)\r").shows("12321");
    has(&agent.read("memory.json"), "\"42\"");
    let status = format!("/proc/{}/cmdline", agent.read("pid").trim());
    wait_until(|| std::fs::read(&status).unwrap_or_default().is_empty());
}

#[test]
fn the_terminal_is_left_as_it_was_found() {
    let agent = Agent::new();
    let line = "stty -g >before; sh -c 'echo $$ >pid; exec $AGENT'; echo status $?; stty -g >after";
    for (signal, status) in [("TERM", "status 143"), ("HUP", "status 129")] {
        let mut terminal = Terminal::run(&agent, line);
        terminal.shows(READY);
        agent.program("sh", &["-c", &format!("kill -{signal} $(cat pid)")]).status().unwrap();
        has(&terminal.shows(status), "\x1b[?2004l");
        terminal.child.wait().unwrap();
        assert_eq!(agent.read("before"), agent.read("after"));
    }
}

#[test]
fn outside_the_prompt_ctrl_c_exits_and_the_spinner_goes() {
    let agent = Agent::new();
    let mut terminal = Terminal::run(&agent, "trap : INT; $AGENT --eval '(loop)'; echo status $?");
    terminal.shows(" 1 s");
    assert!(terminal.press("\x03").shows("status 130").ends_with("\r\x1b[K"));
    let emit = "$AGENT --eval '(emit (string (code-char 27)))'";
    Terminal::run(&agent, emit).shows("\\x1B");
}

#[test]
fn a_shut_door_asks() {
    let read =
        |name| evaluate(&[&format!("(progn (sleep 0.5) (uiop:read-file-string \"{name}\"))")]);
    let server = Server::script(&["a", "a", "a", "a"].map(read));
    let agent = Agent::new().against(&server).with("AGENT_TIMEOUT", "2");
    agent.write("a", "inside");
    let mut terminal = Terminal::prompt(&agent);
    terminal.enter("Go\r").shows("Go\r\n");
    terminal.press("y\r").shows("always"); // typed too early to count
    terminal.press("n\r").shows("always");
    thread::sleep(Duration::from_secs(3)); // the form's clock stands still
    terminal.press("y\r").shows("always");
    terminal.press("a\r").shows("Done.");
    let results = Vec::from_iter(server.take()[1..].iter().map(Request::last));
    has(&results[0], "--allow read");
    assert_eq!([&results[1], &results[3]], ["\"inside\""; 2]);
    has(&results[2], "\"inside\"\n[The user has opened the door read=");

    let server = Server::script(&[read("a")]);
    Terminal::run(&agent.against(&server), "$AGENT --think --wakes 1").shows("stopping");
    has(&server.take()[1].last(), "--allow read");
}

#[test]
fn one_operation_asks_once_and_shows_what_it_wants() {
    let wants = [
        (r#"(with-open-file (s "a" :direction :output) (princ 1 s) (force-output s))"#, "to write"),
        (r#"(list (directory "**/a") (delete-file "a"))"#, "to examine"),
        ("1", "to delete"), // yes to one thing is not yes to another
        (r#"(uiop:with-temporary-file (:pathname p) (uiop:read-file-string p))"#, "to write"),
        (r#"(uiop:run-program '("echo" "a b"))"#, "to run: echo 'a b'"),
        (r#"(ignore-errors (dex:delete "http://127.0.0.1:1/x"))"#, "DELETE http://127.0.0.1:1/x"),
        (r#"(uiop:getenv "HOME")"#, "the variable HOME"),
    ];
    let server = Server::script(&[evaluate(&wants.map(|(form, _)| form))]);
    let agent = Agent::new().against(&server);
    let mut terminal = Terminal::run(&agent, "exec $AGENT Go");
    for (_, shown) in wants {
        lacks(&terminal.shows(shown), "always");
        terminal.shows("always");
        terminal.press("y\r");
    }
    terminal.shows("Done.");
    lacks(&server.take()[1].body, "\"ERROR: ");
}

#[test]
fn alt_enter_starts_a_line_and_an_unknown_command_is_no_question() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    let mut terminal = Terminal::prompt(&agent);
    terminal.enter("/help\r").shows("Alt-Enter");
    terminal.enter("/allow net\r").shows("there is no command /allow");
    for keys in ["add\x1b\rthese\r", "/etc is what?\r", "/no/such/file is what?\r"] {
        terminal.enter(keys).shows("Done.");
    }
    let questions = Vec::from_iter(server.take().iter().map(Request::last));
    assert_eq!(questions, ["add\nthese", "/etc is what?", "/no/such/file is what?"]);
}
