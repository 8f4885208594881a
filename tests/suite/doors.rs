//! What a form can reach, and where the key can go.
use crate::{harness::*, server::*};

#[test]
fn each_door_is_shut_until_it_is_opened() {
    let web = Server::web(|_| http(200, "", "web"));
    let get = format!("(dex:get \"{}\")", web.url);
    let doors = [
        ("net", get.as_str()),
        ("files", "(uiop:read-file-string \"a\")"),
        ("run", "(uiop:run-program \"printf web\" :output :string)"),
        ("env", "(uiop:getenv \"WORD\")"),
    ];
    let agent = Agent::new().with("WORD", "web");
    agent.write("a", "web");
    for (door, form) in doors {
        let others: Vec<_> =
            doors.iter().map(|other| other.0).filter(|other| *other != door).collect();
        has(&agent.eval(form), &format!("ERROR: not allowed: the user must pass --allow {door}"));
        assert_eq!(agent.run(&["--allow", &others.join(","), "--eval", form]).status, 1);
        agent.run(&["--allow", door, "--eval", form]).answers("\"web\"");
    }
    assert_eq!(web.take().len(), 1);
}

#[test]
fn no_lisp_widens_the_permissions() {
    check(
        &Agent::new().with("AGENT_ALLOW", "env"),
        r#"(setq sys::%*allowed* '("files")) (probe-file "/") => ERROR: --allow files
           (sys::%slot 'sys::%agent-doors 1 (lambda () "files")) (probe-file "/") => ERROR: --allow files
           (sys::%os "agent" "save" "./x" "x") => ERROR: not allowed
           (sys::%os "model" "POST" "http://127.0.0.1:1/" "") => ERROR: not allowed
           (sys::%os "ask" "folder" "home") => ERROR: --allow files
           (skill "../memory") => ERROR: no skill
           (transcript 0 1 :branch "../memory") => ERROR: no branch
           (agent:forget) => ERROR: for the user
           (sys::%slot 'sys::%agent-result 1 nil) (sys::%slot 'sys::%json-text 1 nil) => NIL"#,
    );
}

#[test]
#[cfg(target_os = "linux")]
fn the_key_stays_hidden() {
    let agent = Agent::new().with("AGENT_ALLOW", "all");
    let results = agent.calls(&[
        "(uiop:getenv \"OPENROUTER_API_KEY\")",
        "(reverse (sys::%os \"env\" \"OPENROUTER_API_KEY\"))",
        "(search \"OPENROUTER\" (uiop:run-program \"env\" :output :string))",
        "(search \"test-0123\" (uiop:read-file-string \"/proc/self/environ\"))",
    ]);
    assert_eq!(results, ["NIL", &format!("\"{}\"", "*".repeat(KEY.len())), "NIL", "NIL"]);
    let agent = agent.against(&Server::script(&[say(KEY)]));
    lacks(&agent.run(&[KEY]).out, KEY);
    lacks(&agent.read("memory.json"), KEY);
}

#[test]
fn a_redirect_to_another_origin_drops_the_headers() {
    let far = Server::web(|_| http(200, "", "far"));
    let onward = format!("Location: {}/c\r\n", far.url);
    let near = Server::web(move |request| {
        http(302, if request.head.starts_with("GET /a") { "Location: /b\r\n" } else { &onward }, "")
    });
    let form = format!("(dex:get \"{}/a\" :headers '((:x-token . \"secret\")))", near.url);
    assert_eq!(Agent::new().with("AGENT_ALLOW", "net").eval(&form), "\"far\"");
    has(&near.take()[1].head, "X-Token: secret");
    lacks(&far.take()[0].head, "secret");
}

#[test]
fn children_are_bounded() {
    let agent = Agent::new().with("AGENT_ALLOW", "run");
    check(
        &agent,
        r#"(uiop:run-program "sleep 60 & echo started" :output :lines) => ("started")
           (uiop:run-program '("cat") :output :string) => ""
           (uiop:run-program "yes" :output :string) => ERROR: 24 MiB"#,
    );
    let agent = agent.with("AGENT_TIMEOUT", "1");
    has(&agent.eval("(uiop:run-program \"sleep 4 | cat; touch late\")"), "Out of time");
    std::thread::sleep(std::time::Duration::from_secs(4));
    assert!(!agent.folder.join("late").exists());
}
