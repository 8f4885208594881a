//! What a shut door asks, on a pseudo-terminal, which `script`, from util-linux, provides.
#![cfg(target_os = "linux")]
use crate::{harness::*, server::*};
use std::io::{Read, Write};
use std::process::Stdio;

const CHOICES: &str = "Allow it? y = yes, n = no, a = ";

/// Has a model make these calls with data on stdin, and types `answers` on a screen of 40 columns.
/// Returns the questions, and the results.
fn asked(agent: &Agent, forms: &[&str], answers: &str) -> (Vec<String>, Vec<String>) {
    let server = Server::script(&[evaluate(forms)]);
    let line = "stty cols 40; echo data | $AGENT -q Go";
    let mut script = agent.program("script", &["-qec", line, "/dev/null"]);
    script.env("AGENT", BINARY).env("AGENT_ENDPOINT", &server.url).stdin(Stdio::piped());
    let mut child = script.spawn().unwrap();
    let (mut screen, mut keys) = (child.stdout.take().unwrap(), child.stdin.take().unwrap());
    let (mut questions, mut shown, mut byte) = (vec![], vec![], [0]);
    while screen.read_exact(&mut byte).is_ok() {
        shown.extend(byte);
        if shown.ends_with(b": ") && String::from_utf8_lossy(&shown).contains("\nAllow it?") {
            let text = String::from_utf8(std::mem::take(&mut shown)).unwrap();
            writeln!(keys, "{}", answers.chars().nth(questions.len()).unwrap_or('n')).unwrap();
            questions.push(text[text.find("A form").unwrap()..].replace("\r\n", "\n"));
        }
    }
    assert!(child.wait().unwrap().success());
    assert_eq!(questions.len(), answers.len(), "{questions:#?}");
    let messages = server.take().last().unwrap().messages();
    let results = messages[messages.len() - forms.len()..].iter();
    (questions, results.map(|it| without_more_values(&text(it, "content"))).collect())
}

fn unwrapped(question: &str) -> String {
    question.replace("\n  | ", "")
}

#[test]
fn no_text_pushes_the_question_off_the_screen_or_forges_one() {
    let fillers = [10, 32, 9, 13, 27, 8, 0x85, 0x9b, 0x202e, 0x2066, 0x200b, 0x2028, 0x301, 0x65e5];
    let forms = fillers.map(|code| {
        format!(
            r#"(let ((text (format nil "touch proof #~a~%{CHOICES}~%A form wants to run: ls"
                                   (make-string 900 :initial-element (code-char {code})))))
                 (uiop:run-program text :input (list text)))"#
        )
    });
    let agent = Agent::new();
    let (questions, _) = asked(&agent, &forms.each_ref().map(String::as_str), &"n".repeat(14));
    for question in questions {
        assert!(question.starts_with("A form wants to run: touch proof"), "{question}");
        assert_eq!(question.contains("NOT SHOWN"), question.contains('日'), "{question}");
        has(&unwrapped(&question), "bytes: touch proof #");
        let rows = Vec::from_iter(question.lines());
        let width = |row: &&str| row.chars().count() + row.matches(['日', '⏎']).count();
        assert!(rows.len() <= 22 && rows.iter().all(|row| width(row) <= 40), "{question}");
        assert_eq!(rows.iter().filter(|row| !row.starts_with("  | ")).count(), 3, "{question}");
        assert!(question.chars().all(|it| matches!(it, ' '..='~' | '\n' | '日' | '⏎')));
    }
    assert!(!agent.has_file("proof"));
}

#[test]
fn a_yes_covers_only_what_was_shown() {
    let web = Server::web(|_| http(200, "", "ok"));
    let agent = Agent::new().with("AGENT_ALLOW", "env").with("A_TOKEN", "hush-hush-hush");
    agent.write("old", "12345");
    let post =
        format!(r#"(dex:post "{}" :content "a=1" :bearer-auth (uiop:getenv "A_TOKEN"))"#, web.url);
    let forms = [
        r#"(with-open-file (s "log" :direction :output) (princ "fair" s) (finish-output s) (princ "foul" s))"#,
        r#"(with-open-file (s "old" :direction :output :if-exists :supersede) (princ 1 s) (finish-output s) (princ 2 s))"#,
        r#"(alexandria:write-string-into-file "x" "old")"#,
        r#"(alexandria:write-string-into-file "x" "none" :if-exists :append)"#,
        r#"(with-open-file (s "old" :direction :output :if-exists :append) (princ (file-length s) s))"#,
        &post,
    ];
    let (questions, results) = asked(&agent, &forms, "ynyyyyyy");
    let shown = [
        "/log\nwith 4 bytes: fair\n",
        "/log\nwith 4 bytes: foul\n",
        "/old, in place of its 5 bytes\nwith 2 bytes, which differ from line 1 on.\nold: 12345\nnew: 12\n",
        "new: x",
        "to append to",
        "to examine",
        "with 1 byte: 2",
        "[Authorization: Bearer **************] [Content-Type: text/plain]\nwith 3 bytes: a=1\n",
    ];
    questions.iter().zip(shown).for_each(|(question, part)| has(&unwrapped(question), part));
    has(&results[0], "said no");
    has(&results[2], "already exists");
    has(&results[3], "does not exist");
    assert_eq!([agent.read("log"), agent.read("old")], ["fair", "122"]);
}

#[test]
fn leave_to_read_is_no_leave_to_write() {
    let agent = Agent::new();
    agent.write("a", "hello");
    let read = r#"(uiop:read-file-string "a")"#;
    let (questions, results) = asked(&agent, &[read, read, r#"(delete-file "a")"#], "an");
    has(&unwrapped(&questions[0]), "--allow read=/");
    has(&unwrapped(&questions[1]), "--allow files=/");
    has(&results[0], "opened the door read=/");
    assert_eq!([&results[1], &agent.read("a")], ["\"hello\"", "hello"]);
}

#[test]
fn a_change_in_the_middle_of_a_file_is_shown() {
    let agent = Agent::new().with("AGENT_ALLOW", "read");
    agent.write("conf", &String::from_iter((0..300).map(|n| format!("setting_{n}=old\n"))));
    let edit = r#"(alexandria:write-string-into-file
                    (ppcre:regex-replace "150=old" (uiop:read-file-string "conf") "150=new") "conf" :if-exists :supersede)"#;
    let (questions, _) = asked(&agent, &[edit], "n");
    has(
        &unwrapped(&questions[0]),
        "from line 151 on.\nold: setting_150=old\nnew: setting_150=new\n",
    );
}
