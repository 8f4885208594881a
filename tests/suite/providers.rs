//! Servers differ in what they take and in how they complain. Each test is one kind of difference.
use crate::{context::history, harness::*, server::*};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::{sync::mpsc, thread};

#[test]
fn only_claude_is_asked_to_cache() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    for (model, is_asked) in [("gpt-5", false), ("us.anthropic.Claude-x", true)] {
        agent.run(&["-m", model, "Hi"]).answers("Done.");
        assert_eq!(server.take()[0].body.contains("cache_control"), is_asked);
    }
}

#[test]
fn fields_that_are_refused_are_left_out_but_stay_in_the_memory() {
    for (status, words) in [(400, "property 'x' is unsupported"), (422, "extra_forbidden")] {
        let server = Server::model(move |request| {
            let is_plain = !request.body.contains("reasoning") && !request.body.contains("cache_");
            if is_plain { say("Done.") } else { failure(status, words) }
        });
        let agent = Agent::new().against(&server);
        agent.write("memory.json", &history(2));
        agent.run(&["Hi"]).answers("Done.");
        assert_eq!(server.take().len(), 2);
        has(&agent.read("memory.json"), "reasoning_details");
    }
}

#[test]
fn any_history_is_sent_well_formed_and_left_as_it_is() {
    let call = |id: &str, arguments: &str| {
        format!(r#"{{"id":"{id}","function":{{"name":"lisp-eval","arguments":{arguments}}}}}"#)
    };
    let calls =
        |calls: &[String]| format!(r#"{{"role":"assistant","tool_calls":[{}]}}"#, calls.join(","));
    let pieces = [
        r#"{"role":"user","content":"Q"}"#,
        r#"{"role":"system","content":"S"}"#,
        r#"{"role":"assistant","content":null,"tool_calls":[]}"#,
        r#"{"role":"assistant","content":"A"}"#,
        r#"{"role":"tool","tool_call_id":"a","content":""}"#,
        r#"{"role":"tool","tool_call_id":"b","content":"R"}"#,
        r#"{"role":" Developer","content":{"a":1},"tool_calls":3,"notes":[1],"data":[2]}"#,
        &calls(&[call("a", r#""{\"form\":\"1\n2\"}""#), call("b", r#"{"form":"1"}"#)]),
        &calls(&[call("a", &quote(r#"{"form"#)), call("a", "null"), "5".into()]),
    ];
    let server = Server::script(&[]);
    let (agent, mut random) = (Agent::new().against(&server), Random(11));
    for _ in 0..40 {
        agent.write("memory.json", &format!("[{}]", random.several(&pieces, 9, ",")));
        let before = agent.memory();
        agent.run(&["Hi"]).answers("Done.");
        assert_eq!(agent.memory()[..before.len()], before);
        assert_eq!(server.take().len(), 1);
    }
}

#[test]
fn overflow_in_any_words_makes_it_send_less() {
    for (status, words) in [
        (400, "The input token count (9000) exceeds the maximum number of tokens allowed (4000)."),
        (400, "This model's maximum prompt length is 4000 but the request contains 9000 tokens."),
        (400, "Please reduce the length of the messages or completion."),
        (400, "Input is too long for requested model."),
        (400, "token_limit_exceeded"),
        (402, "Prompt tokens limit exceeded: 9000 > 4000."),
        (413, ""),
        (429, "Request too large for m on tokens per min (TPM): Limit 4000, Requested 9000."),
        (500, "the request exceeds the available context size"),
    ] {
        let server = Server::model(move |request| match request.body.len() {
            14_000.. => failure(status, words),
            _ => say("Done."),
        });
        let agent = Agent::new().against(&server);
        agent.write("memory.json", &history(40));
        has(&agent.run(&["Hi"]).answers("Done.").err, "sending less");
    }
    let server = Server::script(&[failure(429, "Rate limit exceeded: 9000 tokens per minute")]);
    let agent = Agent::new().against(&server);
    agent.write("memory.json", &history(40));
    has(&agent.run(&["Hi"]).answers("Done.").err, "Retrying");
}

#[test]
fn little_credit_buys_a_shorter_reply() {
    let words = "You requested up to 65536 tokens, but can only afford 2000.";
    let server = Server::script(&[failure(402, words)]);
    Agent::new().against(&server).run(&["Hi"]).answers("Done.");
    has(&server.take()[1].body, r#""max_tokens":2000,"#);
}

fn with_usage(usage: &str) -> String {
    http(
        200,
        "",
        &format!(r#"{{"choices":[{{"message":{{"content":"Done."}}}}],"usage":{usage}}}"#),
    )
}

#[test]
fn a_server_that_drops_the_history_is_pointed_out() {
    for (read, is_dropped) in [(4000, true), (20_000, false)] {
        let server = Server::script(&[with_usage(&format!(r#"{{"prompt_tokens":{read}}}"#))]);
        let agent = Agent::new().against(&server);
        agent.write("memory.json", &history(100));
        assert_eq!(agent.run(&["Hi"]).answers("Done.").err.contains("AGENT_CONTEXT"), is_dropped);
    }
}

#[test]
fn the_cost_counts_the_users_own_provider_key() {
    for (is_own, cost) in [(true, "$0.7500"), (false, "$0.2500")] {
        let details = r#""cost":0.25,"cost_details":{"upstream_inference_cost":0.5}"#;
        let server = Server::script(&[with_usage(&format!(r#"{{"is_byok":{is_own},{details}}}"#))]);
        has(&Agent::new().against(&server).run(&["Hi"]).err, cost);
    }
    let server = Server::script(&[with_usage(r#"{"cost":0.0000031}"#)]);
    has(&Agent::new().against(&server).run(&["Hi"]).err, "$0.0000031]");
    let agent = Agent::new().against(&Server::script(&[with_usage("{}")]));
    agent.run(&["--think", "--wakes", "1"]).fails(0, "--budget cannot work");
}

#[test]
fn one_bad_byte_spoils_one_character() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let child = Agent::new().with("AGENT_MEMORY", "/dev/null").with("AGENT_ENDPOINT", &url);
    let running = child.start(&["Hi"]);
    let (mut stream, _) = listener.accept().unwrap();
    let response =
        say("é日#本").into_bytes().into_iter().map(|it| if it == b'#' { 0xff } else { it });
    stream.write_all(&Vec::from_iter(response)).unwrap();
    Ran::of(running).answers("é日\u{fffd}本");
}

#[test]
fn a_call_that_keeps_failing_is_pointed_out_and_then_ends_the_turn() {
    let server = Server::model(|_| evaluate(&["(car 5)"]));
    Agent::new().against(&server).run(&["Hi"]).fails(1, "keeps repeating");
    let warned = Vec::from_iter(server.take().iter().map(|it| it.last().contains("same call")));
    assert_eq!(warned, [false, false, false, true, true, true]);

    // Running a failing test again after each change is no such thing.
    let steps = Vec::from_iter((0..16).map(|n| evaluate(&[["(car 5)", "1"][n % 2]])));
    let server = Server::script(&steps);
    Agent::new().against(&server).run(&["Hi"]).answers("Done.");
    lacks(&server.take().last().unwrap().body, "same call");
}

#[test]
fn a_refusal_of_the_history_names_the_ways_out() {
    let server = Server::model(|request| match request.body.contains("Fact 1.") {
        true => failure(403, "Your input was flagged."),
        false => say("Done."),
    });
    let agent = Agent::new().against(&server);
    agent.write("memory.json", &history(2));
    let ran = agent.run(&["Hi"]);
    ran.fails(1, "--undo");
    has(&ran.err, "--new");
    has(&agent.run(&["--undo"]).out, "Fact 1.");
    agent.run(&["Hi"]).answers("Done.");
}

#[test]
fn the_other_key_wins_and_both_are_hidden() {
    let other = "other-0123456789abcdef";
    let server = Server::script(&[say(&format!("{KEY} {other}")), say("Start lm-studio.")]);
    let agent = Agent::new().against(&server).with("AGENT_API_KEY", other);
    agent.run(&["Hi"]).answers(&format!("{} {}", "*".repeat(KEY.len()), "*".repeat(other.len())));
    let head = &server.take()[0].head;
    has(head, &format!("Authorization: Bearer {other}\r\n"));
    has(head, "User-Agent: lisp-agent/");
    agent.with("AGENT_API_KEY", "lm-studio").run(&["Hi"]).answers("Start lm-studio.");
}

/// Returns the address of a proxy that joins everyone to `server`, and what each of them asked for.
pub fn proxy(server: &Server) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    let (sender, asked) = mpsc::channel();
    let onward = server.url.replace("http://", "");
    thread::spawn(move || {
        for mut near in listener.incoming().flatten() {
            let mut lines = BufReader::new(&near).lines().map_while(Result::ok);
            sender.send(lines.next().unwrap()).unwrap();
            lines.find(String::is_empty);
            near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let mut far = TcpStream::connect(&onward).unwrap();
            let (mut from, mut to) = (near.try_clone().unwrap(), far.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to));
            _ = io::copy(&mut far, &mut near);
        }
    });
    (address, asked)
}

#[test]
fn a_proxy_is_used_except_for_loopback_and_the_hosts_that_are_exempt() {
    let server = Server::script(&[]);
    let (address, asked) = proxy(&server);
    // The resolver reads 127.1 as 127.0.0.1, while to the agent it is the name of another host.
    let url = server.url.replace("127.0.0.1", "127.1");
    for (name, exempt) in [("HTTP_PROXY", "no_proxy"), ("http_proxy", "NO_PROXY")] {
        let agent = Agent::new().with(name, &address).against(&server);
        agent.run(&["Hi"]).answers("Done.");
        assert!(asked.try_recv().is_err());
        let agent = agent.with("AGENT_ENDPOINT", &url);
        agent.run(&["Hi"]).answers("Done.");
        has(&asked.try_recv().unwrap(), &url.replace("http://", "CONNECT "));
        agent.with(exempt, "a.example, 127.1").run(&["Hi"]).answers("Done.");
        assert!(asked.try_recv().is_err());
    }
    for name in ["HTTPS_PROXY", "https_proxy"] {
        let agent = Agent::new();
        let (address, asked) = proxy(&Server::script(&[]));
        let agent = agent.with(name, &address).with("AGENT_ENDPOINT", "https://model.invalid/");
        let mut child = agent.start(&["Hi"]);
        has(
            &asked.recv_timeout(std::time::Duration::from_secs(60)).unwrap(),
            "CONNECT model.invalid:443 ",
        );
        child.kill().and_then(|()| child.wait()).unwrap();
    }
}

#[test]
fn a_dropped_history_is_pointed_out_only_once() {
    let call = evaluate(&["1"]).replace(r#""prompt_tokens":120"#, r#""prompt_tokens":999"#);
    let server = Server::script(&[call, with_usage(r#"{"prompt_tokens":998}"#)]);
    let agent = Agent::new().against(&server);
    agent.write("memory.json", &history(100));
    assert_eq!(agent.run(&["Hi"]).answers("Done.").err.matches("AGENT_CONTEXT").count(), 1);
}
