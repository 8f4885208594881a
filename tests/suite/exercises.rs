//! Each solution in `runtime/README.md` is applied to a copy of the source, which is built and tried.
//! That takes minutes, so `cargo test` leaves it out, and `.ci/run` asks for it with `--ignored`.
use crate::{context::history, harness::*, server::*};
use std::{fs, path::Path, process::Command};

const MANUAL: &str = include_str!("../../runtime/README.md");

/// Each exercise's title, and a check of its effect on an agent that runs the changed binary.
type Exercise = (&'static str, fn(Agent));

const EXERCISES: [Exercise; 10] = [
    ("Confirm each eval", |agent| {
        let ran = agent.pipe(&["--play", "Hi"], b"(* 6 7)\ny\n(* 6 8)\nn\nDone.\n");
        has(&ran.answers("Done.").err, "(* 6 7)\nRun it?");
        let results = [3, 5].map(|i| text(&agent.memory()[i], "content"));
        assert_eq!(results, ["42", "ERROR: The user said no."]);
    }),
    ("Add a temperature", |agent| {
        let server = Server::script(&[failure(400, "Unknown parameter: 'cache_control'.")]);
        agent.against(&server).run(&["Hi"]).answers("Done.");
        assert!(
            server.take().iter().map(|it| it.body.contains(r#""temperature":0.2"#)).eq([true; 2])
        );
    }),
    ("Print the usage", |agent| {
        has(&agent.against(&Server::script(&[])).run(&["Hi"]).err, r#""prompt_tokens":120"#);
    }),
    ("Send only the last ten messages", |agent| {
        let steps = [vec![evaluate(&["1", "2"]); 6], vec![evaluate(&["(transcript 1)"])]].concat();
        let server = Server::script(&steps);
        agent.write("memory.json", &history(5));
        let agent = agent.against(&server);
        agent.run(&["Hi"]).answers("Done.");
        let requests = server.take();
        assert!(requests.len() == 8 && requests.iter().all(|it| it.messages().len() <= 11));
        assert_eq!(requests[0].last(), "Hi");
        has(&requests[7].last(), "Fact 0.");
        has(&requests[7].system(), "Today: ");
        assert_eq!(agent.memory().len(), 21 + 1 + 18 + 2 + 1);

        // A stored summary claims only the messages that it was made from.
        agent.write("memory.json", &history(9));
        let agent = agent.with("AGENT_CONTEXT", "800");
        agent.run(&["Hi"]).answers("Done.");
        let stored = agent.read("memory.summaries.json").parse().unwrap();
        let oldest = &items(&field(&stored, "summaries"))[0];
        assert!(*oldest["first"].get::<f64>().unwrap() >= 28.0, "{oldest:?}");
    }),
    ("Add a second tool", |agent| {
        let call = r#"{"function":{"name":"shout","arguments":{"text":"quiet"}}}"#;
        let server = Server::script(&[reply(&format!(r#""tool_calls":[{call}]"#))]);
        let agent = agent.against(&server);
        has(&agent.run(&["Hi"]).answers("Done.").err, r#"⤷ shout {"text":"quiet"} => QUIET"#);
        has(&server.take()[0].body, "Puts text in capitals.");
        has(&agent.run(&["--history"]).out, "⤷ shout {\"text\":\"quiet\"}\n    => QUIET");
    }),
    ("Cut out the extras", |agent| {
        let server = Server::script(&[evaluate(&["(defun big () (expt 2 64))", "(big)"])]);
        let agent = agent.against(&server);
        agent.run(&["How", "big?"]).answers("Done.");
        let sent = server.take().pop().unwrap();
        assert_eq!(sent.last(), "18446744073709551616");
        assert_eq!(sent.messages(), agent.memory()[..5]);
        assert_eq!(agent.folder.read_dir().unwrap().count(), 1);
        agent.run(&["--forget"]).answers("Memory wiped.");
        assert!(!agent.has_file("memory.json"));
    }),
    ("Add a primitive", |agent| {
        assert_eq!(agent.eval("(list (cube 4) (mapcar #'cube '(1 2 3)))"), "(64 (1 8 27))");
        has(&agent.eval("(cube :a)"), "CUBE cannot take");
    }),
    ("Add a special form", |agent| {
        let forms = "(defun f (x) (either x (princ :no))) (list (f 1) (f nil) (either 2 (car 5)))";
        assert_eq!(agent.eval(forms), "NO\n(1 :NO 2)");
    }),
    ("Add a prefix", |agent| {
        assert_eq!(agent.eval("(list !nil !(= 1 1) `(,!nil) #(!a))"), "(T NIL (T) #((NOT A)))");
        assert_eq!(agent.calls(&["(defun f (x) !x)", "(f 1)"]), ["F", "NIL"]);
        assert_eq!(agent.eval("(f nil)"), "T");
    }),
    ("Print each form as it is evaluated", |agent| {
        let ran = agent.run(&["--eval", "(+ 1 1/2) (list 'a \"b\" #\\c #(2.5))"]);
        assert_eq!(ran.err, "(+ 1 1/2)\n(LIST (QUOTE A) \"b\" #\\c #(2.5))\n");
    }),
];

/// Makes the changes of a printed diff, each of whose parts must fit in just one place.
fn apply(diff: &str, copy: &Path) {
    let (file, parts) = diff.strip_prefix("--- ").unwrap().split_once('\n').unwrap();
    let mut source = fs::read_to_string(copy.join(file)).unwrap();
    for part in parts.split("@@\n") {
        let side = |other| {
            let lines = part.lines().filter(|line| !line.starts_with(other));
            String::from_iter(lines.map(|line| format!("\n{}", &line[1..])))
        };
        assert_eq!(source.matches(&side('+')).count(), 1, "{part}");
        source = source.replace(&side('+'), &side('-'));
    }
    let code = String::from_iter(source.lines().map(|line| line.split("//").next().unwrap()));
    assert!(!diff.contains("-use runtime") || !code.contains("extras"), "an extra is left");
    fs::write(copy.join(file), source).unwrap();
}

#[test]
#[ignore = "it builds the agent ten times"]
fn each_solution_has_its_effect() {
    assert_eq!(MANUAL.matches("```diff").count(), EXERCISES.len());
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exercises");
    fs::create_dir_all(&copy).unwrap();
    let succeeds = |command: &mut Command| {
        let done = command.output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    };
    for (title, check) in EXERCISES {
        let sources = ["-r", "Cargo.toml", "Cargo.lock", "main.rs", "runtime", "tests"];
        succeeds(
            Command::new("cp").args(sources).arg(&copy).current_dir(env!("CARGO_MANIFEST_DIR")),
        );
        let (_, section) = MANUAL.split_once(&format!("### {title}\n")).expect(title);
        apply(section.split("```").nth(1).unwrap().strip_prefix("diff\n").unwrap(), &copy);
        // With no TLS and no optimising, a build takes seconds.
        let build = ["build", "--no-default-features", "--target-dir", "target"];
        let mut cargo = Command::new(env!("CARGO"));
        succeeds(cargo.args(build).env("CARGO_PROFILE_DEV_OPT_LEVEL", "0").current_dir(&copy));
        println!("{title}");
        check(Agent::new().running(copy.join("target/debug/lisp-agent")));
    }
}
