//! Files, streams and local time. Nothing that a form touches is damaged.
mod replacing;

use crate::{harness::*, server::*};
use std::fs;
use std::os::unix::fs::PermissionsExt;

fn agent_with(files: &[(&str, &[u8])]) -> Agent {
    let agent = Agent::new().with("AGENT_ALLOW", "all");
    files.iter().for_each(|(name, bytes)| fs::write(agent.folder.join(name), bytes).unwrap());
    agent
}

#[track_caller]
fn holds(agent: &Agent, name: &str, bytes: &[u8]) {
    assert!(fs::read(agent.folder.join(name)).unwrap() == bytes, "{name} has changed");
}

#[test]
fn any_bytes_survive() {
    let mut random = Random(13);
    let pieces = ["é", "€", "\r\n", "\u{ffff}", "\u{feff}", "\0", "*", "a"];
    for size in [0, 1, 2, 30, 31, 1000, 65536, 300_000] {
        let mut bytes = random.several(&pieces, size, "").into_bytes();
        if size % 2 == 0 {
            bytes.extend((0..size).map(|_| random.below(256) as u8));
        }
        let agent = agent_with(&[("a", &bytes)]);
        let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", bytes.len());
        let response = [head.as_bytes(), &bytes].concat();
        let web = Server::lasting(move |_| response.clone());
        let forms = r#"
            (alexandria:write-byte-vector-into-file (alexandria:read-file-into-byte-vector "a") "b")
            (with-open-file (in "b" :element-type '(unsigned-byte 8))
              (with-open-file (out "c" :element-type '(unsigned-byte 8) :direction :output)
                (loop for byte = (read-byte in nil) while byte do (write-byte byte out))))
            (uiop:copy-file "c" "d")
            (rename-file "d" "e")
            (uiop:run-program '("cat") :input "e" :output "f")
            (dex:put "URL" :content #p"f")
            (dex:fetch "URL" "g")
            :done"#;
        assert_eq!(agent.eval(&forms.replace("URL", &web.url)), ":DONE");
        ["b", "c", "e", "f", "g"].iter().for_each(|name| holds(&agent, name, &bytes));
        assert!(web.take()[0].bytes == bytes);
    }
}

#[test]
fn rename_and_copy_keep_bytes_and_mode() {
    let agent = agent_with(&[("a", KEY.as_bytes()), ("c", b"old")]);
    fs::set_permissions(agent.folder.join("a"), fs::Permissions::from_mode(0o700)).unwrap();
    check(
        &agent,
        r#"(progn (uiop:copy-file "a" "b") (rename-file "a" "c") (probe-file "a")) => NIL
           (uiop:copy-file "b" "./b") => ERROR: onto itself
           (handler-case (rename-file "none" "b") (file-error () :none)) => :NONE"#,
    );
    for name in ["b", "c"] {
        holds(&agent, name, KEY.as_bytes());
        assert_eq!(agent.folder.join(name).metadata().unwrap().permissions().mode(), 0o100700);
    }
}

#[test]
fn the_mask_is_not_written_over_the_key() {
    let text = format!("A=1\nKEY={KEY}\n");
    let agent = agent_with(&[("env", text.as_bytes())]);
    check(
        &agent,
        r#"(defun shown () (uiop:read-file-string "env")) => SHOWN
           (alexandria:write-string-into-file (shown) "env" :if-exists :supersede :external-format :utf-8) => ERROR: API key
           (with-open-file (s "env" :direction :output :if-exists :supersede) (dolist (line (uiop:read-file-lines "env")) (write-line line s) (finish-output s))) => ERROR: API key
           (with-open-file (s "env" :direction :io :if-exists :overwrite) (princ "B" s)) => ERROR: API key
           (uiop:run-program '("sed" "s/A=/B=/" "env") :output "env") => ERROR: API key
           (progn (alexandria:write-string-into-file (shown) "new") (rename-file "new" "env")) => ERROR: API key
           (uiop:copy-file "new" "env") => ERROR: API key
           (alexandria:write-string-into-file "C=3" "env" :if-exists :append) => "C=3""#,
    );
    assert_eq!(agent.read("env"), text + "C=3");
}

#[test]
fn another_encoding_is_kept_unless_a_change_is_asked_for() {
    let old = b"caf\xe9 \x805 x=1";
    let agent = agent_with(&["a", "b", "c", "d"].map(|name| (name, &old[..])));
    check(
        &agent,
        r#"(defun edit (name &rest options) (apply #'alexandria:write-string-into-file (substitute #\2 #\1 (uiop:read-file-string name)) name :if-exists :supersede options)) => EDIT
           (edit "a") => ERROR: :external-format
           (alexandria:write-string-into-file "é" "a" :if-exists :append) => ERROR: not UTF-8
           (alexandria:write-string-into-file "日" "a" :if-exists :supersede :external-format :latin-1) => ERROR: cannot be written
           (uiop:read-file-string "a" :external-format :utf-8) => ERROR: not valid UTF-8
           (uiop:read-file-string "a" :external-format '(:utf-8 :replacement #\?)) => "caf? ?5 x=1"
           (uiop:read-file-string "a" :external-format :koi8-r) => ERROR: KOI8-R
           (with-open-file (s "a") (file-length s)) => 11
           (edit "b" :external-format :latin-1) => "café €5 x=2"
           (edit "c" :external-format :utf-8) => "café €5 x=2"
           (alexandria:write-string-into-file "!" "d" :if-exists :append) => "!""#,
    );
    holds(&agent, "a", old);
    holds(&agent, "b", b"caf\xe9 \x805 x=2");
    holds(&agent, "c", "café €5 x=2".as_bytes());
    holds(&agent, "d", b"caf\xe9 \x805 x=1!");
}

#[test]
fn one_stray_byte_spoils_only_its_line() {
    let mixed = ["Zürich\n".as_bytes(), b"Bern \x96 old\r\n", "Genève".as_bytes()].concat();
    let agent = agent_with(&[("a", &mixed), ("nul", b"a\0b"), ("wide", b"\xff\xfea\0")]);
    check(
        &agent,
        r#"(uiop:read-file-lines "a") => ("Zürich" "Bern – old" "Genève")
           (uiop:run-program "cat a" :output :lines) => ("Zürich" "Bern – old" "Genève")
           (with-open-file (s "a") (file-length s)) => 27
           (alexandria:write-string-into-file (uiop:read-file-string "a") "a" :if-exists :supersede) => ERROR: not UTF-8
           (length (uiop:read-file-string "nul")) => 3
           (uiop:read-file-string "wide") => ERROR: UTF-16
           (base64:usb8-array-to-base64-string #(1 256)) => ERROR: 256
           (base64:usb8-array-to-base64-string '(-1)) => ERROR: -1
           (base64:string-to-base64-string "日") => ERROR: 日"#,
    );
    holds(&agent, "a", &mixed);
}

#[test]
fn streams_on_files() {
    let agent = agent_with(&[("a", "é1\r\n2\r\n".as_bytes()), ("big", &vec![b'a'; 25 << 20])]);
    check(
        &agent,
        r#"(uiop:read-file-lines "a") => ("é1" "2")
           (with-open-file (s "a") (list (char-code (read-char s)) (file-position s) (file-position s 5) (read-char s))) => (233 2 T #\2)
           (with-open-file (s "a" :direction :output :if-exists :append) (princ "é" s) (list (file-position s) (file-length s))) => (10 10)
           (with-open-file (s "a" :direction :output :if-exists :supersede) (princ 1 s) (labels ((f () (1+ (f)))) (f))) => ERROR: stack
           (with-open-file (s "a" :direction :io :if-exists :overwrite) (read-char s) (princ 7 s) (file-position s 0) (read s)) => É7
           (progn (ignore-errors (with-open-file (s "b" :direction :output) (error "x"))) (probe-file "b")) => NIL
           (with-open-file (s "b" :direction :output) (princ 1 s) (finish-output s) (uiop:read-file-string "b")) => "1"
           (with-open-file (s "b" :direction :output :if-exists :supersede) (file-length s)) => 0
           (list (uiop:read-file-string "b") (open "b" :direction :output :if-exists nil) (open "c" :direction :probe)) => ("" NIL NIL)
           (with-open-file (s "c" :direction :output :element-type '(unsigned-byte 8)) (write-byte 256 s)) => ERROR: 256
           (with-open-file (s "a" :element-type '(unsigned-byte 8)) (read-line s)) => ERROR: character input
           (with-open-file (s "a" :element-type '(unsigned-byte 8)) (let ((v (vector 0 0))) (read-sequence v s) v)) => #(195 169)
           (open "a" :element-type '(unsigned-byte 16)) => ERROR: not supported
           (with-open-file (s "big") (file-length s)) => 26214400
           (uiop:read-file-string "big") => ERROR: 24 MiB
           (< -1 (- (get-universal-time) (file-write-date "a")) 3600) => T"#,
    );
}

#[test]
fn uiops_helpers() {
    let agent = agent_with(&[]);
    agent.write("d/a", "in d");
    check(
        &agent,
        r#"(uiop:with-temporary-file (:stream s :pathname p :type "x") (princ 1 s) :close-stream (list (pathname-type p) (uiop:read-file-string p))) => ("x" "1")
           (uiop:with-temporary-file (:stream s) (princ "hi" s) (file-position s 0) (read-line s)) => "hi"
           (probe-file (uiop:with-temporary-file (:pathname p) p)) => NIL
           (pathname-type (probe-file (uiop:with-temporary-file (:pathname p :directory "d" :keep t) p))) => "tmp"
           (uiop:with-current-directory ("d/") (list (uiop:read-file-string "a") (uiop:run-program "cat a" :output :string) (last (pathname-directory (uiop:getcwd))))) => ("in d" "in d" ("d"))
           (uiop:with-current-directory ("none/") 1) => ERROR: none
           (list (probe-file "a") (uiop:delete-file-if-exists "a") (uiop:delete-file-if-exists "d/a")) => (NIL NIL T)
           (list (uiop:frob-substrings "a.b.c" '("." "b") "-") (uiop:frob-substrings "abcb" '("b"))) => ("a---c" "ac")
           (uiop:frob-substrings "abc" '("b") (lambda (part emit) (funcall emit (string-upcase part)))) => "aBc""#,
    );
}

#[test]
fn time_is_local() {
    let forms = "(defun at (month) (encode-universal-time 0 0 12 1 month 2026 0))
        (list (multiple-value-list (decode-universal-time (at 1)))
              (multiple-value-list (decode-universal-time (at 7)))
              (/ (- (encode-universal-time 0 0 12 1 7 2026) (at 7)) 3600))";
    for (zone, expected) in [
        ("IST-5:30", "((0 30 17 1 1 2026 3 NIL -11/2) (0 30 17 1 7 2026 2 NIL -11/2) -11/2)"),
        ("EST5EDT,M3.2.0,M11.1.0", "((0 0 7 1 1 2026 3 NIL 5) (0 0 8 1 7 2026 2 T 5) 4)"),
        ("NZST-12NZDT,M9.5.0,M4.1.0", "((0 0 1 2 1 2026 4 T -12) (0 0 0 2 7 2026 3 NIL -12) -12)"),
    ] {
        assert_eq!(Agent::new().with("TZ", zone).eval(forms), expected);
    }
}
