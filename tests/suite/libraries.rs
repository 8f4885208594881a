//! The libraries that models expect.
use crate::{harness::*, server::*};

#[test]
fn the_agent_builds_a_web_search_and_keeps_it() {
    let web = Server::web(|_| {
        http(200, "Content-Type: application/json\r\n", r#"{"results":[{"title":"Lisp"}]}"#)
    });
    let definition = r#"(defun web-search (query &key (count 10))
  "Search the web."
  (let* ((url (format nil "URL/search?q=~a&count=~a" (quri:url-encode query) count))
         (body (dexador:get url :headers `(("Accept" . "application/json")
                                           ("X-Subscription-Token" . ,*search-key*)))))
    (shasht:read-json body)))"#;
    let title = r#"(gethash "title" (aref (gethash "results" (web-search "a é")) 0))"#;
    let agent = Agent::new().with("AGENT_ALLOW", "net");
    let first = [&definition.replace("URL", &web.url), "(defvar *search-key* \"k1\")", title];
    assert_eq!(agent.calls(&first)[2], "\"Lisp\"");
    assert_eq!(agent.calls(&[title]), ["\"Lisp\""]);
    let head = &web.take()[1].head;
    has(head, "GET /search?q=a%20%C3%A9&count=10 ");
    has(head, "X-Subscription-Token: k1");
}

#[test]
fn http_requests() {
    let web = Server::web(|request| match request.head.split(' ').nth(1).unwrap() {
        "/missing" => http(404, "", "gone"),
        "/cut" => http(200, "", "whole").replace("whole", "who"),
        "/huge" => http(200, "", &"x".repeat(25 << 20)),
        _ => http(201, "X-Seen: yes\r\n", &format!("{} {}", &request.head[..3], request.body)),
    });
    let table = r#"(dex:post "URL" :content '(("a" . "b c") ("n" . 1))) => "POS a=b%20c&n=1"
        (multiple-value-bind (b s h) (dex:put "URL" :content "é") (list b s (gethash "x-seen" h))) => ("PUT é" 201 "yes")
        (dex:request (quri:uri "URL") :method :delete :basic-auth '("u" . "p")) => "DEL "
        (dex:get "URL/missing") => ERROR: returned 404 not found
        (handler-case (dex:get "URL/missing") (dex:http-request-not-found (e) (dex:response-body e))) => "gone"
        (dex:get "URL/cut") => ERROR: cut short
        (dex:get "URL/huge") => ERROR: 24 MiB
        (dex:get "URL" :headers `(("A" . ,(string #\Newline)))) => ERROR: line break
        (dex:get "URL" :parameters nil) => ERROR: :PARAMETERS"#;
    check(&Agent::new().with("AGENT_ALLOW", "net"), &table.replace("URL", &web.url));
    has(&web.take()[2].head, "Authorization: Basic dTpw");
}

#[test]
fn files_and_programs() {
    check(
        &Agent::new().with("AGENT_ALLOW", "files,run"),
        r#"(nth-value 1 (ensure-directories-exist "d/e/")) => T
           (with-open-file (s "d/a.lisp" :direction :output) (format s "(defun é () 1)~%")) => NIL
           (with-open-file (s "d/a.lisp" :direction :output) 1) => ERROR: already exists
           (with-open-file (s "d/a.lisp" :direction :output :if-exists :append) (print 2 s)) => 2
           (with-open-file (s "d/a.lisp" :direction :output :if-exists :supersede) (error "x")) => ERROR: x
           (uiop:read-file-lines "d/a.lisp") => ("(defun é () 1)" "" "2 ")
           (with-open-file (s "d/a.lisp") (list (file-length s) (read-sequence (make-string 99) s))) => (19 18)
           (with-open-file (s "d/a.lisp" :element-type '(unsigned-byte 8)) (read-byte s)) => 40
           (list (load "d/a.lisp") (funcall 'é)) => (T 1)
           (mapcar #'file-namestring (append (directory "d/*.*") (directory "**/a.*"))) => ("a.lisp" "" "a.lisp")
           (list (length (uiop:directory-files "d")) (length (uiop:subdirectories "d/"))) => (1 1)
           (list (delete-file "d/a.lisp") (probe-file "d/a.lisp")) => (T NIL)
           (handler-case (uiop:read-file-string "none") (file-error () :none)) => :NONE
           (merge-pathnames "x/b" "/a/c.txt") => #P"/a/x/b.txt"
           (multiple-value-list (uiop:run-program "echo a; echo b >&2; exit 3" :output '(:string :stripped t) :error-output :lines :ignore-error-status t)) => ("a" ("b") 3)
           (uiop:run-program '("false")) => ERROR: error code 1
           (with-input-from-string (in "x y") (uiop:run-program '("wc" "-w") :input in :output :line)) => "2"
           (sb-ext:process-exit-code (sb-ext:run-program "echo" '("hi") :search t :output *standard-output*)) => hi⏎0"#,
    );
}

#[test]
fn text() {
    check(
        &Agent::new(),
        r#"(shasht:write-json* (shasht:read-json "{\"z\":[1.5,null,true,false],\"a\":123456789012345678901}") :stream nil :pretty nil) => "{\"z\":[1.5,null,true,false],\"a\":123456789012345678901}"
           (princ (shasht:write-json '(:object-alist ("a" . (1 "é"))) nil)) 0 => {⏎  "a": [⏎    1,⏎    "é"⏎  ]⏎}⏎0
           (shasht:read-json* :stream "{\"a\":[1]}" :object-format :alist :array-format :list) => (("a" 1))
           (shasht:read-json "[1,]") => ERROR: Invalid JSON
           (quri:render-uri (quri:make-uri :defaults "http://h:81/p" :query '(("q" . "a b")))) => "http://h:81/p?q=a%20b"
           (quri:url-decode-params "a=%C3%A9+b&c") => (("a" . "é b") ("c"))
           (list (uiop:split-string "a,,b" :separator ",") (uiop:split-string "a b c" :max 2)) => (("a" "" "b") ("a b" "c"))
           (split-sequence:split-sequence #\a "baac" :remove-empty-subseqs t) => ("b" "c")
           (multiple-value-list (cl-ppcre:scan "(a)*b" "xaaabd")) => (1 5 #(3) #(4))
           (multiple-value-list (ppcre:scan-to-strings "(?i)(\\w+)@(X|y)\\.com$" "to me@x.com")) => ("me@x.com" #("me" "x"))
           (ppcre:all-matches-as-strings "\\b\\d{2,3}\\b|<.+?>" "1 22 4444 <a><b>") => ("22" "<a>" "<b>")
           (list (ppcre:split "\\s*,\\s*" "a , b,,c,") (ppcre:split "" "ab")) => (("a" "b" "" "c") ("a" "b"))
           (ppcre:regex-replace-all "(\\w)(\\w*)" "ab cd" "\\2\\{1}") => "ba dc"
           (ppcre:regex-replace "[^a-c-](?=z)" "a-xyz" #'string-upcase :simple-calls t) => "a-xYz"
           (ppcre:register-groups-bind (k (#'parse-integer v)) ("(\\w+)=(\\d+)" "n=12") (list k v)) => ("n" 12)
           (list (alexandria:flatten '(1 (2 nil (3)))) (alexandria:median '(1 4)) (alexandria:when-let (x 1) x)) => ((1 2 3) 5/2 1)
           (use-package :alexandria) (iota 3 :start 1) => (1 2 3)
           (cl-base64:base64-string-to-string (cl-base64:string-to-base64-string "hello")) => "hello"
           (sb-ext:octets-to-string (sb-ext:string-to-octets "é🎉")) => "é🎉"
           (ql:quickload '(:dexador "cl-ppcre") :silent t) => (:DEXADOR "cl-ppcre")
           (ql:quickload :drakma) => ERROR: dexador"#,
    );
}

#[test]
fn json_is_read() {
    check(
        &Agent::new(),
        r#"(shasht:read-json " [-0, 1.5e2, 2E+1, -0.25, 9223372036854775808, [], [[null]], true, false] ") => #(0 150.0 20.0 -0.25 9223372036854775808 #() #(#(:NULL)) T NIL)
           (map 'list #'char-code (shasht:read-json "\"a\\n\\\"\\/\\u00e9\\ud83c\\udf89\\ud83cé日\"")) => (97 10 34 47 233 127881 65533 233 26085)
           (map 'list #'char-code (shasht:read-json "\"\\\\\\t\\ud83c\\udf89é\\\\\"")) => (92 9 127881 233 92)
           (length (shasht:read-json (format nil "\"a~%b\""))) => 3
           (shasht:read-json* :stream "{\"\":1, \"\\u0061\":2, \"a\":3}" :object-format :alist) => (("" . 1) ("a" . 3))
           (gethash "k7" (shasht:read-json (format nil "{~{\"k~a\":~:*~a,~}\"k7\":0}" (alexandria:iota 20)))) => 0
           (with-input-from-string (in "1 [2]\"x\" ") (loop repeat 4 collect (shasht:read-json in nil :end))) => (1 #(2) "x" :END)
           (let ((shasht:*read-default-object-format* :plist)) (shasht:read-json* :stream "[{\"a\":{\"b\":null}}]" :null-value 0)) => #(("a" ("b" 0)))
           (shasht:read-json "[1 2]") => ERROR: at character 3
           (shasht:read-json "{\"a\":1,}") => ERROR: at character 7
           (shasht:read-json "{1:2}") => ERROR: at character 1
           (shasht:read-json "[NaN]") => ERROR: expected a value
           (shasht:read-json "12px") => ERROR: expected a value
           (shasht:read-json "truely") => ERROR: expected a value
           (shasht:read-json "\"\\x\"") => ERROR: an escape
           (shasht:read-json "1 2" t nil t) => ERROR: the end
           (shasht:read-json (make-string 5000 :initial-element #\[)) => ERROR: less nesting
           (loop for text in '("" "[" "[1," "{\"a\"" "\"a" "\"a\\") always (handler-case (shasht:read-json text) (end-of-file () t) (:no-error (value) nil))) => T"#,
    );
}

#[test]
fn json_is_indented_unless_that_is_turned_off() {
    check(
        &Agent::new(),
        r#"(shasht:write-json #(1) nil) => "[⏎  1⏎]"
           (let ((*print-pretty* t)) (shasht:write-json #(1) nil)) => "[⏎  1⏎]"
           (let ((*print-pretty* nil)) (shasht:write-json '(:object-plist :a #() 1 (1/2)) nil)) => "{\"A\":[],\"1\":[0.5]}"
           (let ((*print-pretty* nil)) (shasht:write-json* #(1) :stream nil :pretty t)) => "[⏎  1⏎]"
           (let ((text (map 'string #'code-char (alexandria:iota 300)))) (equal text (shasht:read-json (shasht:write-json text nil)))) => T"#,
    );
}
