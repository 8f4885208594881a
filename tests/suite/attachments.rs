//! Pictures, documents and several files, each of which goes with its question.
use crate::{context::history, harness::*, server::*};
use std::{fs, os::unix::fs::symlink};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\xff";
const PNG_URL: &str = r#""url":"data:image/png;base64,iVBORw0KGgoA/w==""#;

fn data_files(agent: &Agent) -> Vec<std::path::PathBuf> {
    let entries = agent.folder.join("memory.attachments").read_dir().into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn the_first_bytes_decide() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    for (bytes, part) in [
        (PNG, PNG_URL),
        (b"\xff\xd8\xff", "data:image/jpeg;base64,/9j/\""),
        (b"GIF89a\0\0", "data:image/gif;base64,R0lGODlhAAA=\""),
        (b"RIFF\0\0\0\0WEBP", "data:image/webp;"),
        (
            b"%PDF-1.4",
            r#""file_data":"data:application/pdf;base64,JVBERi0xLjQ=","filename":"a.txt""#,
        ),
        (b"GIF files are small", "GIF files are small"),
    ] {
        fs::write(agent.folder.join("a.txt"), bytes).unwrap();
        agent.run(&["--once", "-f", "./a.txt", "Hi"]).answers("Done.");
        let body = &server.take()[0].body;
        has(body, part);
        lacks(body, "plugins");
    }
    agent.pipe(&["Hi"], b"\x1f\x8b\x08\0").fails(1, "gzip -d");
    agent.pipe(&["Hi"], b"PK\x03\x04").fails(1, "unzip");
    agent.pipe(&["Hi"], b"\x7fELF\x02\x01\0\0\0\0\0\0\0\0\0\0").fails(1, "binary");
    agent.pipe(&["Hi"], &[PNG, &vec![0; 5 << 20]].concat()).fails(1, "at most 5 MB");
    assert!(server.take().is_empty());
}

#[test]
fn a_picture_is_seen_until_the_next_day_and_is_never_text() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server).with("AGENT_CONTEXT", "3000").with("TZ", "WWW+12");
    let large = [PNG, &vec![7; 300_000]].concat();
    assert_eq!(agent.pipe(&["-q", "What?"], &large).answers("Done.").err, "");
    agent.run(&["And?"]).answers("Done.");
    assert!(server.take().iter().map(|it| it.body.len() > 400_000).eq([true; 2]));
    assert!(agent.read("memory.json").len() < 3000);
    assert_eq!(fs::read(&data_files(&agent)[0]).unwrap(), large);
    let agent = agent.with("TZ", "EEE-12");
    agent.run(&["Next day"]).answers("Done.");
    let body = &server.take()[0].body;
    assert!(body.contains("no longer be shown") && !body.contains("base64"), "{body}");
    agent.run(&["--forget"]).answers("Memory wiped.");
    assert_eq!(agent.folder.read_dir().unwrap().count(), 0);
}

#[test]
fn a_picture_takes_no_room_from_a_result_that_must_be_cut() {
    let steps = [evaluate(&["(format nil \"~15000a\" 1)"]), say("A summary.")];
    let server = Server::script(&steps);
    let agent = Agent::new().against(&server).with("AGENT_CONTEXT", "3000");
    agent.pipe(&["What?"], &[PNG, &vec![7; 300_000]].concat()).answers("Done.");
    let last = server.take().pop().unwrap();
    assert!(last.body.contains("base64") && last.last().len() > 4000, "{}", last.last());
}

#[test]
fn a_fork_sees_the_picture_and_stores_only_its_name() {
    let server = Server::script(&[evaluate(&["(agent \"Look\" :fork t)"])]);
    let agent = Agent::new().against(&server);
    agent.pipe(&["What?"], PNG).answers("Done.");
    let requests = server.take();
    assert!(requests[1].body.starts_with(requests[0].body.trim_end_matches("]}")));
    has(&requests[1].body, PNG_URL);
    lacks(&agent.read("memory.branches/branch-1.json"), "base64");
}

#[test]
fn a_lost_or_linked_picture_blocks_nothing() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    agent.pipe(&["What?"], PNG).answers("Done.");
    let kept = data_files(&agent).remove(0);
    fs::rename(&kept, agent.folder.join("private")).unwrap();
    agent.run(&["Lost"]).answers("Done.");
    symlink("../private", &kept).unwrap();
    agent.run(&["Linked"]).answers("Done.");
    let name = kept.file_name().unwrap().to_str().unwrap();
    agent.write("memory.json", &agent.read("memory.json").replace(name, "../private"));
    agent.run(&["Named"]).answers("Done.");
    assert!(
        server.take().iter().map(|it| it.body.contains(PNG_URL)).eq([true, false, false, false])
    );
}

#[test]
fn a_model_that_cannot_see_fails_only_on_a_new_picture() {
    for (status, words) in [
        (404, "No endpoints found that support image input"),
        (500, "image input is not supported"),
        (400, "Bad request."),
    ] {
        let blind = Server::model(move |request| match request.body.contains("image_url") {
            true => failure(status, words),
            false => say("Done."),
        });
        let agent = Agent::new().against(&Server::script(&[]));
        agent.pipe(&["What?"], PNG).answers("Done.");
        let agent = agent.against(&blind);
        agent.run(&["And?"]).answers("Done.");
        has(&blind.take().pop().unwrap().body, "no longer be shown");
        agent.pipe(&["This?"], PNG).fails(1, "unable to see");
        assert_eq!(data_files(&agent).len(), 1);
    }
}

#[test]
fn several_files_are_named() {
    let server = Server::script(&[]);
    let agent = Agent::new().against(&server);
    agent.write("jan.csv", "a,1");
    agent.write("feb.csv", "a,2");
    fs::write(agent.folder.join("logo"), PNG).unwrap();
    agent.run(&["-f", "logo", "-f", "jan.csv", "-f", "feb.csv", "Compare"]).answers("Done.");
    let body = &server.take()[0].body;
    for part in [PNG_URL, "logo", "jan.csv", "feb.csv", "(cdr (nth 1 agent:*files*))"] {
        has(body, part);
    }
    let files = r#"(("jan.csv" . "a,1") ("feb.csv" . "a,2"))"#;
    assert_eq!(agent.calls(&["*input*", "agent:*files*"]), ["\"a,1\"", files]);
    agent.run(&["-f", "jan.csv", "-f", "feb.csv", "--eval", "agent:*files*"]).answers(files);
    has(&agent.pipe(&["-f", "jan.csv", "Hi"], b"b,3").err, "-f -");
    agent.pipe(&["-f", "jan.csv", "-f", "-", "Hi"], b"b,3").answers("Done.");
    assert_eq!(agent.calls(&["(second agent:*files*)"]), [r#"("stdin" . "b,3")"#]);
}

#[test]
fn data_goes_with_its_question() {
    let server = Server::model(|request| match request.last().contains("refused") {
        true => failure(401, "Bad key."),
        false => say("Done."),
    });
    let agent = Agent::new().against(&server);
    for data in ["first", "second", "third", "refused"] {
        agent.pipe(&["Look"], data.as_bytes());
    }
    assert_eq!(data_files(&agent).len(), 2);
    agent.run(&["--undo"]).answers("Took back: Look");
    assert_eq!(agent.calls(&["*input*"]), ["\"second\""]);
    agent.calls(&["(defun size () (length *input*))"]);
    assert_eq!(agent.calls(&["(size)"]), ["6"]);
    agent.pipe(&["Count"], b"").answers("Done.");
    has(&server.take().pop().unwrap().last(), "is empty");
    assert_eq!(agent.calls(&["*input*"]), ["\"\""]);
    agent.run(&["--new"]);
    has(&agent.calls(&["*input*"])[0], "No data was piped");
    assert!(!agent.has_file("memory.attachments"));
    agent.write("memory.attachments/mine.txt", "Not ours.");
    agent.run(&["--new"]);
    assert_eq!(data_files(&agent).len(), 1);
}

#[test]
fn a_passing_error_is_not_blamed_on_the_attachment() {
    let parsed =
        r#"{"error":{"message":"Provider error","metadata":{"file_annotations":["a.pdf"]}}}"#;
    for body in [parsed, "<html><meta http-equiv=\"Content-Type\">The image is too large</html>"] {
        let server = Server::script(&[http(502, "", body)]);
        Agent::new().against(&server).pipe(&["What?"], PNG).answers("Done.");
        let requests = server.take();
        assert_eq!(requests[0].body, requests[1].body);
    }
}

#[test]
fn a_parsed_pdf_is_sent_only_as_long_as_the_pdf_is() {
    let parsed = r#""content":"Done.","annotations":[{},{"type":"file","file":{"text":"Clause"}}]"#;
    let server = Server::script(&[reply(parsed)]);
    let mut agent = Agent::new().against(&server).with("TZ", "WWW+24");
    agent.pipe(&["What?"], b"%PDF-1.4").answers("Done.");
    for (zone, is_sent) in [("WWW+24", true), ("UTC0", false)] {
        agent = agent.with("TZ", zone);
        agent.run(&["And?"]).answers("Done.");
        assert_eq!(server.take().pop().unwrap().body.contains("Clause"), is_sent);
    }
}

#[test]
fn earlier_pictures_make_room_and_one_that_is_too_large_gets_advice() {
    let server = Server::model(|request| match request.body.matches("base64").count() {
        _ if request.body.len() > 99_000 => failure(400, "image exceeds 5 MB maximum"),
        2.. => failure(400, "The image dimensions exceed the size for many-image requests"),
        _ => say("Done."),
    });
    let agent = Agent::new().against(&server);
    agent.pipe(&["What?"], b"GIF89a").answers("Done.");
    agent.pipe(&["And this?"], PNG).answers("Done.");
    has(&server.take().pop().unwrap().body, PNG_URL);
    agent.pipe(&["And this?"], &[PNG, &vec![7; 99_000]].concat()).fails(1, "Make it smaller");
}

#[test]
fn a_refusal_that_names_no_picture_leaves_out_the_earlier_ones() {
    for (status, words) in [(413, "Too large."), (500, "This model lacks data for image input.")] {
        let server = Server::model(move |request| match request.body.matches("base64").count() {
            2.. => failure(status, words),
            _ => say("Done."),
        });
        let agent = Agent::new().against(&server);
        agent.write("memory.json", &history(40));
        agent.pipe(&["What?"], b"GIF89a").answers("Done.");
        agent.pipe(&["And this?"], PNG).answers("Done.");
        assert!(!server.take().iter().any(Request::wants_summary));
    }
    let server = Server::model(|_| failure(400, "Request payload size exceeds the limit."));
    Agent::new().against(&server).pipe(&["What?"], PNG).fails(1, "Make it smaller");
}

#[test]
fn only_a_table_is_shown_by_its_ends() {
    // In each line, # stands for its number.
    for (first, line, is_table) in [
        ("id,review", "#,\"It was good, and it came early\"", true),
        ("country;2019;2020", "Bosnia and Herzegovina;20#;7", true),
        ("amount", "1234567.#", true),
        ("time,level,text", "10:00:#,INFO,it has all started", true),
        ("Exception in main", "\tat com.shop.Cart.add(Cart.java:#)", false),
        ("     1\tIt was a dark night", "     #\tand the rain came down", false),
        ("func main() {", "\ttotal := total + #", false),
        ("Ann\tHello there, all of you", "Ann\tThis is my line number #", false),
        ("10:00:00 | INFO | app | started", "10:00:# | INFO | app | started", false),
    ] {
        let lines = (0..1000).map(|n| line.replace('#', &n.to_string()) + "\n");
        let text = format!("{first}\n{}", String::from_iter(lines));
        let request = Agent::new().pipe(&["--dry-run", "Look"], text.as_bytes()).out;
        assert_eq!(request.contains("compute on it"), is_table, "{first}");
    }
    let one_line = format!("{}|end\n", "word ".repeat(2000));
    lacks(&Agent::new().pipe(&["--dry-run", "Look"], one_line.as_bytes()).out, "compute on it");
}
