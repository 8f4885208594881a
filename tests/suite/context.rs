//! A history that outgrows the window.
use crate::{harness::*, server::*};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The JSON of a memory with so many turns, each with a tool call.
pub fn history(turns: usize) -> String {
    let turn = |n| {
        let call =
            format!(r#"{{"id":"c{n}","function":{{"name":"lisp-eval","arguments":"{{}}"}}}}"#);
        let words = "word ".repeat(60);
        format!(
            r#",{{"role":"user","content":"Fact {n}. {words}"}},{{"role":"assistant","tool_calls":[{call}]}},
                {{"role":"tool","tool_call_id":"c{n}","content":"1"}},
                {{"role":"assistant","content":"{words}","reasoning_details":[{{"signature":"s"}}]}}"#
        )
    };
    format!(
        r#"[{{"role":"system","content":"Help."}}{}]"#,
        (0..turns).map(turn).collect::<String>()
    )
}

fn summariser(request: &Request) -> String {
    say(&if request.wants_summary() { "Gist. ".repeat(40) } else { "Done.".into() })
}

fn summaries(requests: &[Request]) -> usize {
    requests.iter().filter(|request| request.wants_summary()).count()
}

/// `TURNS=3000 cargo test many_turns` runs it at full length.
#[test]
fn many_turns_stay_within_a_small_window() {
    let turns = std::env::var("TURNS").map_or(150, |turns| turns.parse().unwrap());
    let server = Server::model(summariser);
    let agent = Agent::new().against(&server).with("AGENT_CONTEXT", "3000");
    let (mut made, mut last) = (0, String::new());
    for n in 0..turns {
        agent
            .run(&[&format!("Turn {n}: the code is zebra{n}x. {}", "More words. ".repeat(50))])
            .answers("Done.");
        let requests = server.take();
        assert!(requests.iter().all(|request| request.body.len() <= 3000 * 4));
        let body = &requests.last().unwrap().body;
        assert!(summaries(&requests) > 0 || body.starts_with(&last), "turn {n} moved the prefix");
        (made, last) = (made + summaries(&requests), body.trim_end_matches("]}").into());
    }
    println!("{made} summary requests in {turns} turns");
    assert!(made > 0 && made * 5 < turns);
    assert_eq!(agent.memory().len(), 2 * turns + 1);
    has(&agent.read("memory.summaries.json"), "\"level\": 2");
    has(&last, "[messages 1-");
    lacks(&last, "zebra3x");
    let results = agent.calls(&["(first (search-transcript \"ZEBRA3X\"))", "(transcript 7 8)"]);
    assert!(results[0].starts_with("(7 \"user\" \"Turn 3"), "{}", results[0]);
    has(&results[1], "zebra3x");
}

#[test]
fn a_long_memory_is_summarised_ten_requests_at_a_time() {
    let server = Server::model(summariser);
    let agent = Agent::new().against(&server).with("AGENT_CONTEXT", "4000");
    agent.write("memory.json", &history(150));
    has(&agent.run(&["Hi"]).answers("Done.").err, "at most ten");
    let requests = server.take();
    assert_eq!(summaries(&requests), 10);
    has(&requests[10].body, "A gap");
    lacks(&requests[10].body, "reasoning_details");
    agent.run(&["Hi"]).answers("Done.");
    lacks(&server.take().last().unwrap().body, "A gap");
    agent.run(&["Hi"]).answers("Done.");
    assert_eq!(summaries(&server.take()), 0);

    for spoil in [
        ("memory.summaries.json", "{".into()),
        ("memory.json", history(150).replace("Fact", "Fib")),
    ] {
        agent.write(spoil.0, &spoil.1);
        agent.run(&["Hi"]).answers("Done.");
        assert_eq!(summaries(&server.take()), 10);
    }
}

#[test]
fn a_failed_summary_leaves_a_gap() {
    let server =
        Server::model(
            |request| if request.wants_summary() { failure(500, "no") } else { say("Done.") },
        );
    let agent = Agent::new().against(&server).with("AGENT_CONTEXT", "4000");
    agent.write("memory.json", &history(30));
    agent.run(&["Hi"]).answers("Done.");
    has(&server.take().last().unwrap().body, "A gap");
}

#[test]
fn an_overflow_shrinks_the_view_even_within_one_turn() {
    let steps = std::sync::Mutex::new(0..12);
    let server = Server::model(move |request| match request.body.len() {
        20_000.. => failure(400, "This model's maximum context length is 5000 tokens."),
        _ if request.wants_summary() || steps.lock().unwrap().next().is_none() => {
            summariser(request)
        }
        _ => evaluate(&["(make-string 9000 :initial-element #\\a)"]),
    });
    let agent = Agent::new().against(&server);
    agent.run(&["The task"]).answers("Done.");
    has(&server.take().last().unwrap().body, "The task");
    assert_eq!(agent.memory().len(), 27);
}

#[test]
fn thinking_that_is_refused_is_left_out_from_then_on() {
    static REFUSED: AtomicBool = AtomicBool::new(false);
    let server = Server::model(|request| match request.body.contains("signature") {
        true if !REFUSED.swap(true, Relaxed) => failure(400, "bound to a different conversation"),
        true => failure(400, "again"),
        false => say("Done."),
    });
    let agent = Agent::new().against(&server);
    agent.write("memory.json", &history(2));
    agent.run(&["One"]).answers("Done.");
    agent.run(&["Two"]).answers("Done.");
    has(&agent.read("memory.json"), "signature");
}

#[test]
fn summarising_in_mid_question_keeps_its_thinking() {
    let steps = std::sync::Mutex::new(0..8);
    let server = Server::model(move |request| {
        let calls = request.body.matches(r#""tool_calls""#).count();
        if request.wants_summary() {
            summariser(request)
        } else if request.body.matches("reasoning_details").count() != calls {
            failure(401, "A thought is missing.")
        } else if let Some(n) = steps.lock().unwrap().next() {
            let function =
                r#"{"name":"lisp-eval","arguments":{"form":"(format nil \"~2000a\" 1)"}}"#;
            reply(&format!(r#""reasoning_details":[{n}],"tool_calls":[{{"function":{function}}}]"#))
        } else {
            say("Done.")
        }
    });
    Agent::new().against(&server).with("AGENT_CONTEXT", "4000").run(&["Go"]).answers("Done.");
    assert!(summaries(&server.take()) > 0);
}

#[test]
fn no_request_outgrows_the_window() {
    let huge = format!("(length \"{}\")", "語".repeat(30_000));
    let steps = [evaluate(&[&huge]), evaluate(&["(format nil \"~900a\" 1)"; 400]), say("Done.")];
    let steps = std::sync::Mutex::new(steps.into_iter());
    let server = Server::model(move |request| match request.wants_summary() {
        true => summariser(request),
        false => steps.lock().unwrap().next().unwrap_or(say("Done.")),
    });
    let agent = Agent::new().against(&server).with("AGENT_CONTEXT", "3000");
    lacks(&agent.run(&["Go"]).answers("Done.").err, "question is cut");
    has(&agent.run(&[&"Why? ".repeat(9000)]).answers("Done.").err, "question is cut");
    let longest = server.take().iter().map(|request| request.body.len()).max().unwrap();
    assert!(longest <= 10_500, "{longest}");
    assert_eq!(agent.memory().len(), 408);
}

/// The checksums are those that the released binary stored for this memory.
#[test]
fn released_summaries_of_text_in_any_script_are_not_paid_for_again() {
    let question = format!(r#"{{"role":"user","content":"{}"}}"#, "é語😀 ".repeat(1000));
    let answer = r#"{"role":"assistant","content":"Grüße, \"語\"\n😀","score":1.5,"more":[]}"#;
    let summaries = r#"{"summaries":[
        {"check":940170458,"first":1,"last":1,"level":1,"text":"First gist"},
        {"check":564226587,"first":2,"last":2,"level":1,"text":"Second gist"}]}"#;
    let server = Server::model(summariser);
    let agent = Agent::new().against(&server).with("AGENT_CONTEXT", "2000");
    let system = r#"{"role":"system","content":"Help."}"#;
    agent.write("memory.json", &format!("[{system},{question},{answer}]"));
    agent.write("memory.summaries.json", summaries);
    agent.run(&["Hi"]).answers("Done.");
    has(&server.take()[0].body, r"[messages 1-1] First gist\n[messages 2-2] Second gist");
}
