//! `ask-each`, and --json.
use crate::{harness::*, server::*};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};
use std::{thread, time::Duration};

/// A model that makes the calls, and leaves each request with no tools to `row`.
fn labeller(forms: &[&str], row: impl Fn(&str) -> String + Send + Sync + 'static) -> Server {
    let calls = Mutex::new(Some(evaluate(forms)));
    Server::model(move |request| match request.wants_summary() {
        true => row(&request.last()),
        false => calls.lock().unwrap().take().unwrap_or(say("Done.")),
    })
}

fn numbered(rows: usize) -> String {
    format!("(ask-each (loop for i below {rows} collect (format nil \"~d\" i)))")
}

/// Returns the results of the calls, the requests for rows, and stderr.
fn ask(agent: Agent, server: &Server) -> (Vec<String>, Vec<Request>, String) {
    let agent = agent.against(server);
    let ran = agent.run(&["Go"]);
    ran.answers("Done.");
    let results = agent.memory().into_iter().filter(|it| text(it, "role") == "tool");
    let rows = server.take().into_iter().filter(Request::wants_summary);
    (results.map(|it| text(&it, "content")).collect(), rows.collect(), ran.err)
}

#[test]
fn rows_go_eight_at_a_time_and_only_a_failed_call_saves_its_answers() {
    let eight = Barrier::new(8);
    let server =
        labeller(&[&(numbered(16) + "(car 5)"), &numbered(24), &numbered(8)], move |row| {
            eight.wait();
            say(&format!(" <{row}>\n"))
        });
    let (results, rows, err) = ask(Agent::new().with("AGENT_BATCH_MODEL", "small"), &server);
    let expected = Vec::from_iter((0..24).map(|row| format!("\"<{row}>\"")));
    assert_eq!(results[1], format!("({})", expected.join(" ")));
    assert_eq!(rows.len(), 32);
    assert!(
        rows.iter().all(|it| it.body.starts_with(r#"{"model":"small","messages":[{"content""#))
    );
    has(&err, "$8.5000");
}

#[test]
fn a_row_that_fails_is_nil_and_the_reason_is_given() {
    let busy = Mutex::new(vec![http(429, "Retry-After: 0\r\n", ""), failure(503, "Busy.")]);
    let server = labeller(&[&numbered(4)], move |row| match row {
        "1" => failure(403, "Flagged."),
        "2" => busy.lock().unwrap().pop().unwrap_or(say("late")),
        _ => say(row),
    });
    let note = "[1 of 4 rows failed, and are NIL. The first reason: the server said 403: Flagged.]";
    let (results, _, err) = ask(Agent::new().with("AGENT_PAUSE", "0.5"), &server);
    has(&err, "lisp-agent: ask-each: 1 of 4 rows failed");
    assert_eq!(results, [format!("(\"0\" NIL \"late\" \"3\")\n{note}")]);
}

#[test]
fn half_an_answer_is_none() {
    let cut = r#"{"choices":[{"finish_reason":"length","message":{"content":"So"}}]}"#;
    let (results, ..) = ask(Agent::new(), &labeller(&[&numbered(1)], |_| http(200, "", cut)));
    assert!(results[0].starts_with("(NIL)\n") && results[0].contains("cut off"), "{results:?}");
}

#[test]
fn a_bad_key_or_the_budget_stops_them_all() {
    let (results, rows, _) =
        ask(Agent::new(), &labeller(&[&numbered(99)], |_| failure(401, "Key")));
    assert!(results[0].starts_with("ERROR: ") && results[0].contains("401") && rows.len() == 8);
    let server = labeller(&[&numbered(99)], say);
    Agent::new().against(&server).run(&["--think"]).fails(0, "--budget");
    assert!((4..=12).contains(&server.take().len()));
}

#[test]
fn equal_prompts_are_each_asked() {
    let count = AtomicUsize::new(0);
    let vote = "(length (remove-duplicates (ask-each '(\"a\" \"a\" \"a\")) :test 'equal))";
    let server = labeller(&[vote], move |_| say(&count.fetch_add(1, Relaxed).to_string()));
    assert_eq!(ask(Agent::new(), &server).0, ["3"]);
}

#[test]
fn a_limit_on_requests_loses_no_row() {
    let limits = [
        http(402, "Retry-After: 0\r\n", ""),
        failure(500, "Context size exceeded."),
        failure(400, "No slot."),
    ];
    for refusal in limits {
        let in_flight = AtomicUsize::new(0);
        let server = labeller(&[&format!("(count nil {})", numbered(30))], move |row| {
            let has_room =
                in_flight.try_update(Relaxed, Relaxed, |n| (n < 2).then_some(n + 1)).is_ok();
            if has_room {
                thread::sleep(Duration::from_millis(20));
                in_flight.fetch_sub(1, Relaxed);
            }
            if has_room { say(row) } else { refusal.clone() }
        });
        assert_eq!(ask(Agent::new().with("AGENT_PAUSE", "1"), &server).0, ["0"]);
    }
}

#[test]
fn a_batch_that_stops_says_what_it_holds_and_goes_on_from_there() {
    for (status, refusals) in [(403, usize::MAX), (429, usize::MAX), (401, 1)] {
        let (count, form) = (AtomicUsize::new(0), format!("(length {})", numbered(200)));
        let server = labeller(&[&form, &form], move |row| match count.fetch_add(1, Relaxed) {
            n @ 10.. if n - 10 < refusals => failure(status, "The budget is spent."),
            _ => say(row),
        });
        let (results, rows, _) = ask(Agent::new(), &server);
        has(&results[0], " of 200 answers, and the same call goes on from there");
        if refusals == 1 {
            assert_eq!((&*results[1], rows.len()), ("200", 201));
        } else {
            assert!(results[1].contains("It holds 10 of") && rows.len() < 120, "{}", rows.len());
        }
    }
}

#[test]
fn twenty_rows_are_a_step() {
    let forms = [&numbered(41), &numbered(40), "(ask-each '(\"more\"))", "(ask-each '(1))"];
    let (results, rows, _) = ask(Agent::new().with("AGENT_STEPS", "4"), &labeller(&forms, say));
    has(&results[0], "AGENT_STEPS");
    lacks(&results[0], "goes on from there");
    has(&results[1], "\"39\")");
    has(&results[2], "AGENT_STEPS");
    has(&results[3], "STRING");
    assert_eq!(rows.len(), 40);
}

#[test]
fn json_or_nothing() {
    let emit = |text: &str| evaluate(&[&format!("(emit {})", quote(text))]);
    for (steps, printed) in [
        (vec![say("```json\n{\"a\": 1}\n```")], Some("{\"a\": 1}")),
        (vec![say("It is 3."), say("3 4"), say("[\r\n\"\u{85}\"]")], Some("[\n\"\\u0085\"]")),
        (vec![emit("[1,"), emit("2]"), say("There.")], Some("[1,2]")),
        (vec![emit("{} {}"), say("There."), emit("[{},{}]"), say("Now.")], Some("[{},{}]")),
        (vec![say("No."), evaluate(&["1"]), say("No."), say("No."), say("1")], None),
        (vec![emit("[]"), failure(401, "No.")], None),
    ] {
        let server = Server::script(&steps);
        let ran = Agent::new().against(&server).run(&["--json", "Count"]);
        match printed {
            Some(json) => _ = ran.answers(json),
            None => ran.fails(1, "No."),
        }
        has(&server.take()[0].system(), "one JSON value");
    }
}

#[test]
fn a_batch_that_stops_is_charged_only_for_what_it_sent_and_the_user_is_told() {
    let form = format!("(length {})", numbered(60));
    let refusal = Mutex::new(Some(failure(401, "Key")));
    let server =
        labeller(&[&form, &form], move |row| refusal.lock().unwrap().take().unwrap_or(say(row)));
    let (results, _, err) = ask(Agent::new().with("AGENT_STEPS", "6"), &server);
    assert_eq!(results[1], "60");
    has(&err, "lisp-agent: ASK-EACH stopped. It holds");
}

#[test]
fn rows_that_are_refused_or_choked_on_spoil_no_others() {
    let server = labeller(&[&format!("(count nil {})", numbered(90))], |row| match row {
        "1" | "40" => failure(500, "Choked."),
        _ if row.parse::<usize>().unwrap() % 3 == 0 => failure(400, "Flagged."),
        _ => say(row),
    });
    has(&ask(Agent::new(), &server).0[0], "32\n[32 of 90 rows failed");
}
