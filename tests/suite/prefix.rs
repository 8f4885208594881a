//! Each request extends the last, and no history blocks a model.
use crate::{context::history, harness::*, server::*};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use tinyjson::JsonValue;

/// Each of these is a day later than the one before.
const ZONES: [&str; 3] = ["WWW+24", "UTC0", "EEE-24"];

/// What a provider compares of each message.
fn blocks(request: &Request) -> Vec<String> {
    let block = |message: &JsonValue| {
        let call =
            |call: &JsonValue| text(call, "id") + &text(&field(call, "function"), "arguments");
        let calls = String::from_iter(items(&field(message, "tool_calls")).iter().map(call));
        let [role, content, id] = ["role", "content", "tool_call_id"].map(|key| text(message, key));
        format!("{role} {content} {calls} {id}")
    };
    request.messages().iter().map(block).collect()
}

fn seal(blocks: &[String]) -> String {
    let mut hasher = DefaultHasher::new();
    blocks.hash(&mut hasher);
    hasher.finish().to_string()
}

/// Signs each reply with its request and the thought before it, as Claude does. It refuses a
/// thought that no longer fits, with a status that the agent cannot recover from.
fn claude(forms: &Arc<Mutex<Vec<String>>>) -> Server {
    let forms = forms.clone();
    Server::model(move |request| {
        if request.wants_summary() {
            return say("A summary.");
        }
        let (blocks, mut before) = (blocks(request), None);
        for (i, message) in request.messages().iter().enumerate() {
            for thought in items(&field(message, "reasoning_details")) {
                let signature = text(&thought, "signature");
                let (prefix, follows) = signature.split_once('.').unwrap();
                if prefix != seal(&blocks[..i]) || before.is_some_and(|it: String| it != follows) {
                    return failure(401, "bound to a different conversation");
                }
                before = Some(prefix.into());
            }
        }
        let signature = format!("{}.{}", seal(&blocks), before.unwrap_or_default());
        let thought = format!(r#"{{"format":"anthropic-claude-v1","signature":"{signature}"}}"#);
        let content = match forms.lock().unwrap().pop() {
            Some(form) => {
                let function =
                    format!(r#"{{"name":"lisp-eval","arguments":{{"form":{}}}}}"#, quote(&form));
                format!(r#""tool_calls":[{{"function":{function}}}]"#)
            }
            None => r#""content":"Done.""#.into(),
        };
        reply(&format!(r#""reasoning_details":[{thought}],{content}"#))
    })
}

#[test]
fn no_request_is_refused_whatever_happens() {
    let seeds = std::env::var("SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    let (mut summaries, mut thoughts) = (0, 0);
    for seed in 1..=seeds {
        let (random, forms) = (&mut Random(seed * 7919), Arc::default());
        let (server, mut zone) = (claude(&forms), 0);
        let mut agent = Agent::new().against(&server).with("AGENT_CONTEXT", "5000");
        for n in 0..25 {
            let mut arguments = vec!["Go"];
            let long = "(make-string 2500 :initial-element #\\a)";
            let skill = format!("(defun f{} () \"Number {n}.\" 1)", n % 3);
            let calls =
                [long, &skill, "(fmakunbound 'f1)", "(agent \"On\" :fork t)", "(agent \"T\")"];
            *forms.lock().unwrap() =
                (0..random.below(5)).map(|_| random.pick(&calls).into()).collect();
            match random.below(10) {
                0 => zone = (zone + 1) % ZONES.len(),
                1 => arguments.extend(["--allow", random.pick(&["files", "net=a.example"])]),
                2 => arguments.extend(["-s", "Be brief."]),
                3 => agent.write("AGENTS.md", &format!("Rule {n}.")),
                4 => agent.write(&format!("skills/{}.md", n % 2), &format!("# Skill {n}")),
                5 => _ = agent.run(&["--undo"]),
                6 if agent.has_file("memory.json") => {
                    agent.write("memory.json", &agent.read("memory.json").replacen("Go", "Went", 1))
                }
                7 => arguments.extend(["-f", "data"]),
                _ => {}
            }
            agent.write("data", &"north,12345\n".repeat(250));
            agent = agent.with("TZ", ZONES[zone]);
            lacks(&agent.run(&arguments).answers("Done.").err, "different conversation");
        }
        let requests = server.take();
        summaries += requests.iter().filter(|it| it.wants_summary()).count();
        thoughts += requests.iter().filter(|it| it.body.contains("signature")).count();
    }
    assert!(summaries > 0 && thoughts > 25 * seeds as usize, "{summaries} {thoughts}");
}

#[test]
fn what_has_changed_is_told_by_adding_to_the_request() {
    let forms = Arc::default();
    let server = claude(&forms);
    let agent = Agent::new().against(&server).with("TZ", ZONES[0]);
    let mut last = vec![];
    let mut told = |agent: &Agent, flags: &[&str], form: &str| {
        *forms.lock().unwrap() = vec![form.into()];
        agent.run(&[flags, &["Go"]].concat()).answers("Done.");
        let requests = server.take();
        for request in &requests {
            assert!(blocks(request).starts_with(&last), "{}", request.body);
            let replies = request.body.matches(r#""role":"assistant""#).count();
            let fillers = request.body.matches("No answer was given").count();
            assert_eq!(request.body.matches("signature").count(), replies - fillers);
            last = blocks(request);
        }
        requests[0].last()
    };
    assert_eq!(told(&agent, &[], "(defun twice (x) \"Doubles.\" (* 2 x))"), "Go");
    has(&told(&agent, &[], "1"), "(defun twice (x)) Doubles.");
    assert_eq!(told(&agent, &[], "(fmakunbound 'twice)"), "Go");
    has(&told(&agent, &[], "1"), "twice: (This no longer holds.)");
    agent.write("AGENTS.md", "Use tabs.");
    has(&told(&agent, &["--allow", "files"], "1"), "AGENTS.md: Use tabs.");
    has(&told(&agent, &[], "1"), "No door is open");
    let agent = agent.with("TZ", ZONES[2]);
    has(&told(&agent, &[], "1"), "time zone EEE");
    agent.run(&["--undo"]).answers("Took back: Go");
    lacks(&agent.run(&["--history"]).out, "Notes");

    *forms.lock().unwrap() = vec!["(agent \"On\" :fork t)".into()];
    agent.run(&["Go"]).answers("Done.");
    let requests = server.take();
    assert!(requests[1].body.starts_with(requests[0].body.trim_end_matches("]}")));
}

#[test]
fn the_bulk_of_earlier_days_is_sent_as_its_two_ends() {
    let server = Server::script(&[evaluate(&["(format nil \"~5000a end\" :start)"])]);
    let agent = Agent::new().against(&server).with("TZ", ZONES[0]);
    let (words, data) = ("Why? ".repeat(900), format!("head\n{}tail\n", "A row\n".repeat(4000)));
    agent.pipe(&[&words], data.as_bytes()).answers("Done.");
    agent.run(&["Again"]).answers("Done.");
    assert!(server.take()[2].body.len() > 34_000);
    let (agent, stored) = (agent.with("TZ", ZONES[1]), 7);
    agent.run(&["Next day"]).answers("Done.");
    let request = server.take().remove(0);
    for part in [words.trim(), "head", "tail", "(transcript 1)", "START", " end", "(transcript 3)"]
    {
        has(&request.body, part);
    }
    assert!(request.body.len() < 10_000 && agent.memory().len() == stored + 2);
    has(&text(&agent.memory()[1], "content"), &data);
}

#[test]
fn skills_that_do_not_fit_are_counted() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server).with("AGENT_CONTEXT", "3000");
    let skill = |n| format!("(defun skill-{n} (x) \"Does the thing with number {n}.\" x)\n");
    agent.write("memory.skills.lisp", &String::from_iter((0..100).map(skill)));
    agent.run(&["Hi"]).answers("Done.");
    let system = server.take()[0].system();
    has(&system, &format!("{} more are left out", 100 - system.matches("(defun ").count()));
}

#[test]
fn a_foreign_history_is_sent_as_text_for_the_rest_of_the_run() {
    for (status, words) in [
        (400, "Invalid 'messages[2].tool_calls[0].id': string too long."),
        (400, "The `reasoning_content` in the thinking mode must be passed back."),
        (400, "Invalid 'input[3].id': string too long."),
        (422, "Bad."),
        (500, "Tool call IDs should be alphanumeric strings with length 9!"),
    ] {
        let server = Server::model(move |request| match request.last().as_str() {
            _ if request.body.contains(r#""id":"c1""#) => failure(status, words),
            "Hi" => evaluate(&["(* 6 7)"]),
            _ => say("Done."),
        });
        let agent = Agent::new().against(&server);
        agent.write("memory.json", &history(12));
        let before = agent.memory();
        agent.run(&["Hi"]).answers("Done.");
        let requests = server.take();
        assert_eq!(requests.len(), if status == 500 { 7 } else { 3 });
        let last = requests.last().unwrap();
        assert!(last.last() == "42" && last.body.matches("tool_call_id").count() == 1);
        has(&last.body, "Fact 3.");
        lacks(&last.body, "reasoning");
        assert_eq!(agent.memory()[..before.len()], before);
    }
}

#[test]
fn undo_is_advised_only_when_it_can_help() {
    let server = Server::model(|request| match request.body.contains("typo") {
        true => failure(400, "typo is not a valid model ID"),
        false => failure(403, "Your input was flagged."),
    });
    let agent = Agent::new().against(&server);
    lacks(&agent.run(&["Hi"]).err, "--undo");
    agent.write("memory.json", &history(2));
    lacks(&agent.run(&["-m", "typo", "Hi"]).err, "--undo");
    for words in ["It does not support tools", "Your credit is too low", "Key limit exceeded"] {
        let agent = Agent::new().against(&Server::model(move |_| failure(400, words)));
        agent.write("memory.json", &history(2));
        lacks(&agent.run(&["Hi"]).err, "--undo");
    }
    agent.run(&["Hi"]).fails(1, "--undo takes back: Fact 1.");
}

#[test]
fn a_signature_is_not_counted_as_tokens() {
    let thought = format!(r#"{{"format":"other","signature":"{}"}}"#, "A".repeat(3000));
    let server = Server::model(move |_| {
        let message = format!(r#"{{"content":"Done.","reasoning_details":[{thought}]}}"#);
        let usage = r#""usage":{"prompt_tokens":600}"#;
        http(200, "", &format!(r#"{{"choices":[{{"message":{message}}}],{usage}}}"#))
    });
    let agent = Agent::new().against(&server).with("AGENT_CONTEXT", "5000");
    (0..8).for_each(|_| lacks(&agent.run(&["Hi"]).answers("Done.").err, "AGENT_CONTEXT"));
    assert_eq!(server.take().last().unwrap().body.matches("signature").count(), 7);
}
