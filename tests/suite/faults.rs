//! Servers that fail, and replies that are odd.
use crate::{harness::*, server::*};
use std::{thread, time::Duration};

fn ask(steps: &[String]) -> (Ran, Vec<Request>, Agent) {
    let server = Server::script(steps);
    let agent = Agent::new().against(&server);
    (agent.run(&["Hi"]), server.take(), agent)
}

#[test]
fn passing_faults_are_retried() {
    let inner =
        r#"{"choices":[{"message":{"content":"half"},"error":{"code":502,"message":"x"}}]}"#;
    let mut faults = [408, 429, 500, 502, 503].map(|status| failure(status, "busy")).to_vec();
    faults.extend([
        String::new(),
        say("cut")[..90].into(),
        say(""),
        say("<think>Only this.</think>"),
        http(400, "", r#"{"error":{"code":"tool_use_failed","message":"Adjust your prompt."}}"#),
        http(200, "", "  \n"),
        http(200, "", inner),
    ]);
    faults.extend([
        http(200, "", r#"{"error":{"message":"x"}}"#),
        http(200, "", &"[".repeat(100_000)),
    ]);
    for fault in faults {
        let (ran, requests, _) = ask(&[fault]);
        has(&ran.answers("Done.").err, "Retrying");
        assert_eq!(requests[0].body, requests[1].body);
    }
}

#[test]
fn retry_after_is_honoured_within_reason() {
    has(&ask(&[http(429, "Retry-After: 1\r\n", "")]).0.answers("Done.").err, "in 1.0 seconds");
    ask(&[http(429, "Retry-After: 3600\r\n", "")]).0.fails(1, "3600 seconds");
}

#[test]
fn a_server_that_stays_down_or_silent_ends_the_run() {
    let (ran, requests, agent) = ask(&vec![failure(503, "down"); 9]);
    ran.fails(1, "down");
    assert_eq!((requests.len(), agent.has_file("memory.json")), (5, false));
    Agent::new().run(&["Hi"]).fails(1, "refused");
    let silent = Server::web(|_| (thread::sleep(Duration::from_secs(60)), String::new()).1);
    Agent::new().against(&silent).with("AGENT_WAIT", "0.2").run(&["Hi"]).fails(1, "AGENT_WAIT");
}

#[test]
fn refusals_are_shown_and_not_retried() {
    let body = format!(r#"{{"error":{{"message":"Bad {KEY}","metadata":{{"raw":"the cause"}}}}}}"#);
    for status in 400..=404 {
        let (ran, requests, _) = ask(&[http(status, "", &body)]);
        ran.fails(1, "the cause");
        lacks(&ran.err, KEY);
        assert_eq!(requests.len(), 1);
    }
    let elsewhere = Server::script(&[]);
    ask(&[http(307, &format!("Location: {}\r\n", elsewhere.url), "")]).0.fails(1, "not followed");
    assert!(elsewhere.take().is_empty());
}

#[test]
fn oddities_change_nothing() {
    let parts = r#""content":[{"type":"text","text":"H"},{"type":"text","text":"i"}]"#;
    for (response, answer) in [
        (http(200, "", "\n \n{\"choices\":[{\"message\":{\"content\":\"Hi\"}}]}"), "Hi"),
        (reply(r#""content":"Hi","tool_calls":null"#), "Hi"),
        (reply(r#""content":"Hi","tool_calls":[]"#), "Hi"),
        (reply(parts), "Hi"),
        (say("\n<think>Let me see.</think>\n\nHi <think>"), "Hi <think>"),
        (say("Is </think> a tag?\n</think>\n\nHi"), "Hi"),
        (
            http(200, "", r#"{"error":{},"choices":[{"error":"","message":{"content":"Hi"}}]}"#),
            "Hi",
        ),
        (reply(r#""content":"\ud83d \ud83c\udf89""#), "\u{fffd} 🎉"),
        (say("a\x1b[2Jb\rc\u{9b}"), "a\\x1B[2Jb\\x0Dc\\x9B"),
    ] {
        let (ran, _, agent) = ask(&[response]);
        ran.answers(answer);
        agent.run(&["Again"]).answers("Done.");
    }
}

#[test]
fn an_answer_may_speak_of_tags_and_calls() {
    for answer in [
        "It ends with </think> and goes on.",
        "<think> and </think> are its tags.",
        "Like so:\n```\n</think>\n```",
        "<tool_call>{}</tool_call> is a call, which ends in </tool_call>",
        "<tool_call> is a tag, which ends in </tool_call>",
        "Send {\"name\": \"lisp-eval\", \"arguments\": {\"form\": \"1\"}}",
        "{\"name\": \"Ann\", \"arguments\": [\"for\"]}",
    ] {
        ask(&[say(answer)]).0.answers(answer);
    }
}

#[test]
fn a_call_written_as_text_is_no_answer() {
    let call = r#"{"name": "lisp-eval", "arguments": {"form": "(* 6 7)"}}"#;
    let tagged = format!("<tool_call>\n{call}\n</tool_call>");
    let function = r#"<function=lisp-eval>{"form": "1"}</function>"#;
    let wrapped = [format!("[TOOL_CALLS][{call}]"), format!("```json\n{call}\n{call}\n```")];
    for text in [call, &tagged, function, &wrapped[0], &wrapped[1]] {
        let (ran, requests, agent) = ask(&[say(text), evaluate(&["1"])]);
        ran.answers("Done.");
        has(&requests[1].last(), "only text");
        assert!(requests[2].body.starts_with(requests[1].body.trim_end_matches("]}")));
        agent.run(&["--undo"]).answers("Took back: Hi");
    }
    let (ran, requests, _) = ask(&vec![say(&tagged); 9]);
    ran.fails(1, "as text");
    assert_eq!(requests.len(), 3);
}

#[test]
fn bad_calls_are_answered_and_stored_soundly() {
    for (function, result) in [
        (r#""name":"lisp-eval","arguments":{"form":"(+ 1 2)"}"#, "3"),
        (r#""name":"lisp-eval","arguments":"{\"form\":\"(+ 1\n 2)\"}""#, "3"),
        (r#""name":"lisp-eval","arguments":"""#, "ERROR: Nothing was run"),
        (r#""name":"lisp-eval","arguments":null"#, "ERROR: Nothing was run"),
        (r#""name":"lisp-eval","arguments":"{\"form\": \"(+ 1""#, "ERROR: Nothing was run"),
        (r#""name":"lisp-eval","arguments":"{\"code\": \"1\"}""#, "ERROR: Nothing was run"),
        (
            r#""name":"run bash","arguments":"{\"form\": \"1\"}""#,
            "ERROR: There is no tool called run bash",
        ),
    ] {
        let call = format!(r#"{{"function":{{{function}}}}}"#);
        let (ran, requests, _) = ask(&[reply(&format!(r#""tool_calls":[{call},{call}]"#))]);
        ran.answers("Done.");
        assert!(requests[1].last().starts_with(result), "{}", requests[1].last());
    }
}

#[test]
fn empty_and_cut_answers_are_reported() {
    let (ran, _, agent) = ask(&[vec![evaluate(&["1"])], vec![say(" "); 5]].concat());
    ran.fails(1, "empty answer");
    assert_eq!(text(agent.memory().last().unwrap(), "role"), "tool");
    let cut = r#"{"choices":[{"finish_reason":"length","message":{"content":"So"}}]}"#;
    has(&ask(&[http(200, "", cut)]).0.answers("So").err, "length limit");
}

#[test]
fn endless_calling_stops_and_can_go_on() {
    let server = Server::script(&[evaluate(&["1"]), evaluate(&["2"]), evaluate(&["3"])]);
    let agent = Agent::new().against(&server).with("AGENT_STEPS", "3");
    agent.run(&["Hi"]).fails(1, "AGENT_STEPS");
    agent.run(&["Go on"]).answers("Done.");
    assert_eq!(server.take()[3].messages().len(), 10);
}

#[test]
fn a_key_may_end_in_a_newline_but_not_hold_one() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server).with("OPENROUTER_API_KEY", &format!("{KEY}\r\n"));
    agent.run(&["Hi"]).answers("Done.");
    has(&server.take()[0].head, &format!("Bearer {KEY}\r\n"));
    agent.with("OPENROUTER_API_KEY", "sk-or-1\nX-Evil: 1").run(&["Hi"]).fails(1, "line break");
}

#[test]
fn choices_that_are_no_array_are_no_reply() {
    let odd = http(200, "", r#"{"choices":{"0":{"message":{"content":"Odd."}}}}"#);
    ask(&[odd]).0.answers("Done.");
}

#[test]
fn a_wait_may_have_a_fraction_or_be_huge() {
    for wait in ["60.5", "99999999999"] {
        ask(&[http(429, &format!("Retry-After: {wait}\r\n"), "")]).0.fails(1, "asks for a wait");
    }
}
