//! What a form can reach, and where the key can go.
mod approvals;
mod links;

use crate::{harness::*, server::*};
use std::os::unix::fs::symlink;

#[test]
fn each_door_is_shut_until_it_is_opened() {
    let web = Server::web(|_| http(200, "", "web"));
    let get = format!("(dex:get \"{}\")", web.url);
    let doors = [
        ("net", get.as_str()),
        ("files", "(alexandria:write-string-into-file \"web\" \"a\" :if-exists :append)"),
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
        r#"(setq sys::%*allowed* '("files")) (probe-file "/") => ERROR: --allow read
           (sys::%slot 'sys::%agent-doors 1 (lambda () "files")) (probe-file "/") => ERROR: --allow read
           (first (sys::%door "files" "write" '("x") "x")) => :REFUSED
           (first (sys::%door "files" "place" '(".") "")) => :REFUSED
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
        "(sys::%door \"env\" \"OPENROUTER_API_KEY\")",
        "(search \"OPENROUTER\" (uiop:run-program \"env\" :output :string))",
        "(search \"test-0123\" (uiop:read-file-string \"/proc/self/environ\"))",
    ]);
    assert_eq!(results, ["NIL"; 4]);
    let agent = agent.against(&Server::script(&[say(KEY)]));
    lacks(&agent.run(&[KEY]).out, KEY);
    lacks(&agent.read("memory.json"), KEY);
}

#[test]
fn the_key_is_not_in_bytes_or_uploads() {
    let web = Server::web(|_| http(200, &format!("X-Key: {KEY}\r\n"), KEY));
    let agent = Agent::new().with("AGENT_ALLOW", "all").with("COPY", KEY);
    agent.write("key", KEY);
    let table = r#"(map 'string #'code-char (alexandria:read-file-into-byte-vector "key")) => STARS
        (uiop:run-program '("cat" "key") :output :string) => STARS
        (uiop:getenv "COPY") => STARS
        (map 'string #'code-char (dex:post "URL" :content #p"key" :force-binary t)) => STARS
        (gethash "x-key" (nth-value 2 (dex:post "URL" :content '(("f" . #p"key"))))) => STARS"#;
    let stars = quote(&"*".repeat(KEY.len()));
    check(&agent, &table.replace("URL", &web.url).replace("STARS", &stars));
    web.take().iter().for_each(|request| lacks(&request.body, KEY));
}

#[test]
fn a_short_key_is_an_ordinary_word() {
    let agent = Agent::new().with("AGENT_ALLOW", "all").with("OPENROUTER_API_KEY", "lm-studio");
    agent.write("a", "use lm-studio");
    check(
        &agent,
        r#"(uiop:read-file-string "a") => "use lm-studio"
           (uiop:getenv "OPENROUTER_API_KEY") => NIL
           (uiop:run-program "echo :$OPENROUTER_API_KEY" :output :line) => ":""#,
    );
}

#[test]
fn one_folder() {
    let agent = Agent::new().with("AGENT_ALLOW", "files=in here,files=other");
    for name in ["in here/a", "in here too/a", "out/secret", "other/b"] {
        agent.write(name, name);
    }
    for (target, link) in [("../out", "door"), ("../out/new", "dangling"), ("a", "near")] {
        symlink(target, agent.folder.join("in here").join(link)).unwrap();
    }
    symlink("loop", agent.folder.join("in here/loop")).unwrap();
    symlink("../in here/a", agent.folder.join("out/back")).unwrap();
    let table = r#"(uiop:read-file-string "out/../in here/near") => "in here/a"
        (uiop:read-file-string "in here too/a") => ERROR: --allow read=ROOT/in here too
        (uiop:read-file-string "in here/../out/secret") => OUTSIDE
        (uiop:read-file-string "in here/none/../door/secret") => OUTSIDE
        (uiop:read-file-string "in here/door/../out/secret") => OUTSIDE
        (uiop:read-file-string "in here/loop") => ERROR: too many symbolic links
        (probe-file "in here/door/secret") => OUTSIDE
        (directory "in here/door/*") => OUTSIDE
        (alexandria:write-string-into-file "x" "in here/dangling") => OUTSIDE
        (ensure-directories-exist "in here/door/new/") => ERROR: --allow files=ROOT/out
        (uiop:copy-file "in here/a" "in here/dangling") => OUTSIDE
        (uiop:copy-file "out/secret" "in here/new") => OUTSIDE
        (rename-file "in here/a" "../out/new") => OUTSIDE
        (delete-file "out/back") => OUTSIDE
        (uiop:copy-file "other/b" (ensure-directories-exist "in here/d/e/b")) => NIL
        (mapcar #'namestring (directory "in here/**/b")) => ("ROOT/in here/d/e/b")
        (directory "in here/*/secret") => NIL
        (list (truename "in here/near") (probe-file "in here/a/b")) => (#P"ROOT/in here/a" NIL)
        (uiop:with-current-directory ("in here") (uiop:read-file-string "a")) => "in here/a"
        (uiop:with-temporary-file (:pathname p) (directory-namestring p)) => "ROOT/in here/"
        (list (uiop:getcwd) (delete-file "in here/door")) => (#P"ROOT/" T)"#;
    let root = agent.folder.canonicalize().unwrap().display().to_string();
    check(&agent, &table.replace("OUTSIDE", "ERROR: =ROOT/out").replace("ROOT", &root));
    assert!(!agent.has_file("out/new") && agent.has_file("out/secret"));
}

#[test]
fn the_read_door_changes_nothing() {
    let agent = Agent::new().with("AGENT_ALLOW", "read=in,files=out");
    ["in/a", "out/b", "c"].iter().for_each(|name| agent.write(name, "old"));
    let table = r#"(list (uiop:read-file-string "in/a") (length (directory "in/*"))) => ("old" 1)
        (progn (uiop:copy-file "in/a" "out/a") (uiop:read-file-string "out/a")) => "old"
        (uiop:read-file-string "c") => ERROR: --allow read=
        (open "in/a" :direction :output :if-exists :append) => SHUT
        (open "in/a" :direction :io :if-exists :overwrite) => SHUT
        (open "in/new" :if-does-not-exist :create) => SHUT
        (open "in/new" :direction :probe :if-does-not-exist :create) => SHUT
        (uiop:with-temporary-file (:directory "in")) => SHUT
        (ensure-directories-exist "in/new/") => SHUT
        (uiop:copy-file "out/b" "in/new") => SHUT
        (rename-file "in/a" "../out/c") => SHUT
        (delete-file "in/a") => SHUT"#;
    let table = table.replace("SHUT", "ERROR: --allow files=");
    check(&agent, &table);
    check(
        &agent.with("AGENT_ALLOW", "read,files=out"),
        &table.replace("ERROR: --allow read=", "\"old\""),
    );
}

#[test]
fn a_listing_leaves_out_our_own_files() {
    let agent = Agent::new().with("AGENT_ALLOW", "files=.");
    ["a", "skills/s.md", "d/memory.json", "memory.past.json"]
        .iter()
        .for_each(|it| agent.write(it, "[]"));
    check(
        &agent,
        r#"(defun names (pattern) (mapcar (lambda (it) (enough-namestring it (uiop:getcwd))) (directory pattern))) => NAMES
           (names "**/*.*") => ("a" "d/" "d/memory.json" "skills/" "skills/s.md")"#,
    );
}

#[test]
fn a_token_is_usable_but_masked_however_it_is_spelt() {
    let token = r#"qz/1+ "é\xj=="#;
    let web = Server::web(|request| http(401, "", &quote(&request.head)));
    let agent = Agent::new().with("AGENT_ALLOW", "all").with("WEB_TOKEN", &format!("{token}\n"));
    agent.write("env", token);
    let forms = r#"(defun token () (string-trim '(#\Newline) (uiop:getenv "WEB_TOKEN")))
        (token)
        (princ (token))
        (quri:url-encode (token) :space-to-plus t)
        (dex:get (quri:make-uri :defaults "URL" :query `(("key" . ,(token)))))
        (dex:get (format nil "URL/~a" (token)) :bearer-auth (token))
        (shasht:write-json (token) nil)
        (uiop:run-program (list "false" (token)))
        (alexandria:write-string-into-file "**************" "env" :if-exists :supersede)"#;
    let forms = forms.replace("URL", &web.url);
    let model = Server::script(&[evaluate(&Vec::from_iter(forms.lines()))]);
    let agent = agent.against(&model);
    let ran = agent.run(&["Go."]);
    ran.answers("Done.");
    for text in [ran.err, agent.read("memory.json"), agent.read("memory.skills.lisp")] {
        lacks(&text.to_lowercase(), "xj");
    }
    has(&web.take()[1].head, token);
    assert_eq!(agent.read("env"), token);
}

#[test]
fn one_host_and_one_variable() {
    let far = Server::web(|_| http(200, "", "far"));
    let onward = format!("Location: {}\r\n", far.url.replace("127.0.0.1", "localhost"));
    let near = Server::web(move |request| match request.head.starts_with("GET /away") {
        true => http(302, &onward, ""),
        false => http(200, "", "near"),
    });
    let agent = Agent::new().with("AGENT_ALLOW", "net=127.0.0.1,env=A").with("A", "a");
    let table = r#"(list (dex:get "URL") (uiop:getenv "A")) => ("near" "a")
        (dex:get "URL/away") => ERROR: the user must pass --allow net=localhost
        (dex:get "URL@localhost/") => ERROR: bad port
        (dex:get "http://127.0.0.1@localhost:1/") => ERROR: not a plain
        (uiop:getenv "AB") => ERROR: the user must pass --allow env=AB"#;
    check(&agent, &table.replace("URL", &near.url));
    assert!(far.take().is_empty());
    let form = format!("(dex:get \"{}/away\")", near.url);
    agent.run(&["--allow", "net=LocalHost", "--eval", &form]).answers("\"far\"");
}

#[test]
fn a_door_that_is_misspelt() {
    for door in
        ["web", "run=ls", "all=x", "files=", "read=", "env=", "net=", "net=http://a", "net=a:80"]
    {
        Agent::new().run(&["--allow", door, "--eval", "1"]).fails(2, "net=HOST");
    }
    let agent = Agent::new().with("AGENT_ALLOW", "env, run files");
    assert_eq!(agent.eval("(probe-file \"none\")"), "NIL");
}
