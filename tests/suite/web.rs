//! A form's HTTP requests, URIs, and the text of a page.
mod proxies;

use crate::{harness::*, server::*};

fn check_with(web: &Server, table: &str) {
    let agent = Agent::new().with("AGENT_ALLOW", "net,files");
    agent.write("notes.txt", "the contents");
    check(&agent, &table.replace("URL", &web.url));
}

fn path_of(request: &Request) -> &str {
    request.head.split(' ').nth(1).unwrap()
}

fn page(headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 200 OK\r\n{headers}\r\nContent-Length: {}\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

#[test]
fn responses_on_a_connection_that_stays_open() {
    let web = Server::lasting(|request| match path_of(request) {
        "/head" => b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\nContent-Encoding: br\r\n\r\n".into(),
        "/204" => b"HTTP/1.1 204 No Content\r\n\r\n".into(),
        "/304" => b"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n".into(),
        "/large" => page(&format!("A: {}", "a".repeat(100_000)), b"ok"),
        "/twice" => page("A: 1\r\nA: 2\r\nSet-Cookie: a\r\nSet-Cookie: b", b""),
        "/gzip" => page("Content-Encoding: gzip", b"\x1f\x8b"),
        "/1251" => page("Content-Type: text/html; charset=windows-1251", b"\xcf\xf0"),
        "/meta" => page("Content-Type: text/html", b"<meta charset='Shift_JIS'>\x82\xa0"),
        "/latin" => page("Content-Type: text/plain; charset=\"ISO-8859-1\"", b"\xc3\xa9"),
        "/spoilt" => page("Content-Type: application/ld+json", b"\xc3\xa9\xff"),
        "/image" => page("Content-Type: image/png", b"AB"),
        "/sheet" => page("Content-Type: application/vnd.openxmlformats-officedocument", b"PK"),
        "/mixed" => page("Content-Type: text/csv", b"\xc3\xa9\n\xe9"),
        "/nul" => page("A: 1", b"one stray \0"),
        "/untyped" => page("A: 1", b"\xff\0"),
        _ => vec![],
    });
    check_with(
        &web,
        r#"(nth-value 1 (dex:head "URL/head")) => 200
           (nth-value 1 (dex:delete "URL/204")) => 204
           (nth-value 1 (dex:get "URL/304")) => 304
           (dex:get "URL/large") => "ok"
           (let ((h (nth-value 2 (dex:get "URL/twice")))) (list (gethash "a" h) (gethash "set-cookie" h))) => ("1, 2" ("a" "b"))
           (dex:get "URL/gzip") => ERROR: compressed with gzip
           (dex:fetch "URL/gzip" "saved") => ERROR: compressed with gzip
           (probe-file "saved") => NIL
           (dex:get "URL/1251") => ERROR: windows-1251
           (dex:get "URL/1251" :force-binary t) => #(207 240)
           (dex:get "URL/meta") => ERROR: Shift_JIS
           (dex:get "URL/latin") => "Ã©"
           (dex:get "URL/mixed") => "é⏎é"
           (stringp (dex:get "URL/nul")) => T
           (dex:request "URL/204" :method "GET /image") => ERROR: not a method
           (dex:get "URL/spoilt") => "é�"
           (list (dex:get "URL/image") (dex:get "URL/sheet") (dex:get "URL/untyped")) => (#(65 66) #(80 75) #(255 0))
           (list (dex:get "URL/image" :force-string t) (read-byte (dex:get "URL/image" :want-stream t))) => ("AB" 65)
           (dex:fetch "URL/image" "notes.txt") => ERROR: already exists
           (dex:get "URL/silent" :read-timeout 1 :connect-timeout 0) => ERROR: time"#,
    );
}

#[test]
fn a_body_that_is_cut_short() {
    let web = Server::web(|request| {
        let chunked =
            |chunks| format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}");
        match path_of(request) {
            "/sized" => http(200, "", "whole").replace("whole", "who"),
            "/half-a-chunk" => chunked("2\r\nab\r\n9\r\ncd"),
            "/no-last-chunk" => chunked("2\r\nab\r\n"),
            "/blank-line" => chunked("5\r\n\n0\r\n\n\r\n"),
            "/trailer" => chunked("1\r\na\r\n0\r\nX-Sum: 1\r\n\r\n"),
            "/chunks" => chunked("2\r\nab\r\n1;x=y\r\nc\r\n0\r\n\r\n"),
            _ => String::new(),
        }
    });
    check_with(
        &web,
        r#"(dex:get "URL/sized") => ERROR: cut short
           (dex:get "URL/half-a-chunk") => ERROR: cut short
           (dex:get "URL/no-last-chunk") => ERROR: cut short
           (dex:get "URL/blank-line") => ERROR: cut short
           (dex:get "URL/trailer") => "a"
           (dex:get "URL/chunks") => "abc"
           (dex:get "URL/nothing") => ERROR: no response"#,
    );
}

#[test]
fn redirects() {
    let web = Server::web(|request| match path_of(request)[1..].parse() {
        Ok(status) => http(status, "Location: a/../end#part\r\n", ""),
        Err(_) if path_of(request) == "/loop" => http(302, "Location: loop\r\n", ""),
        Err(_) => http(200, "", &format!("{:.9}|{}", request.head, request.body)),
    });
    check_with(
        &web,
        r#"(loop for status in '(301 302 303) collect (dex:post (format nil "URL/~d" status) :content "x")) => ("GET /end |" "GET /end |" "GET /end |")
           (list (dex:post "URL/307" :content "x") (dex:put "URL/308" :content "y")) => ("POST /end|x" "PUT /end |y")
           (quri:uri-path (nth-value 3 (dex:get "URL/302"))) => "/end"
           (nth-value 1 (dex:get "URL/loop")) => 302
           (nth-value 1 (dex:get "URL/301" :max-redirects 0)) => 301"#,
    );
}

#[test]
fn a_redirect_to_another_origin_drops_the_headers() {
    let far = Server::web(|_| http(200, "", "far"));
    let onward = format!("Location: {}/c\r\n", far.url);
    let near = Server::web(move |request| {
        http(302, if path_of(request) == "/a" { "Location: /b\r\n" } else { &onward }, "")
    });
    let form = r#"(dex:get "URL/a" :headers '((:x-token . "secret")) :bearer-auth "secret")"#;
    check_with(&near, &format!("{form} => \"far\""));
    has(&near.take()[1].head, "X-Token: secret");
    lacks(&far.take()[0].head, "secret");
}

#[test]
fn uploads_and_headers() {
    let web = Server::web(|_| http(200, "", "ok"));
    check_with(
        &web,
        r#"(dex:post "URL" :content '(("f" . #p"notes.txt") ("n" . 1))) => "ok"
           (dex:put "URL" :content #(255 0) :headers '(("A") ("user-agent" . nil) ("B" . 2))) => "ok""#,
    );
    let [form, plain] = &web.take()[..] else { panic!("not two requests") };
    let boundary = form.head.split("boundary=").nth(1).unwrap().lines().next().unwrap();
    let expected = "--B\nContent-Disposition: form-data; name=\"f\"; filename=\"notes.txt\"\n\
        Content-Type: text/plain\n\nthe contents\n\
        --B\nContent-Disposition: form-data; name=\"n\"\n\n1\n--B--\n";
    assert_eq!(form.body.replace(boundary, "B"), expected.replace('\n', "\r\n"));
    assert_eq!(plain.bytes, [255, 0]);
    has(&plain.head, "B: 2\r\n");
    lacks(&plain.head, "\nA:");
    lacks(&plain.head.to_lowercase(), "user-agent");
}

/// The examples are those of RFC 3986, section 5.4.
#[test]
fn merging_uris() {
    let examples = "g:h>g:h g>@/b/c/g ./g>@/b/c/g g/>@/b/c/g/ /g>@/g //g>http://g ?y>@/b/c/d;p?y \
        g?y>@/b/c/g?y #s>@/b/c/d;p?q#s ;x>@/b/c/;x >@/b/c/d;p?q .>@/b/c/ ..>@/b/ ../g>@/b/g \
        ../..>@/ ../../../../g>@/g /./g>@/g /../g>@/g g.>@/b/c/g. ..g>@/b/c/..g ./g/.>@/b/c/g/ \
        g/../h>@/b/c/h g?y/../x>@/b/c/g?y/../x g#s/../x>@/b/c/g#s/../x";
    let row = |(own, whole): (&str, &str)| {
        let merged = format!("(quri:merge-uris {own:?} \"http://a/b/c/d;p?q\")");
        format!("(quri:render-uri {merged}) => {:?}\n", whole.replace('@', "http://a"))
    };
    let pairs = examples.split(' ').map(|pair| pair.split_once('>').unwrap());
    check(&Agent::new(), &String::from_iter(pairs.map(row)));
}

#[test]
fn the_text_of_a_page() {
    check(
        &Agent::new(),
        r#"(html-text "<!DOCTYPE html><title>T</title><STYLE>p{}</STYLE><script>a='<p>x'</script ><h1>A  <b>b</b>c</h1> <p> d<br/>e") => "T⏎A bc⏎d⏎e"
           (html-text "&lt;i&gt; &amp;amp; &eacute;&#x1F600;&#146;&mdash;&apos; a&nbsp;b &nosuch; R&D &#99999999999;") => "<i> &amp; é😀’—' a b &nosuch; R&D �"
           (html-text "<a title='1 > 0' href=x>link</a><!-- <p>no --> 1 < 2 <svg/>on<script>never") => "link 1 < 2 on"
           (html-text "<p>1<pre>a  b</pre>c  d") => "1⏎a  b⏎c d"
           (length (html-text (format nil "<script>~a</script>~{<p>~a~}" (make-string 2000000 :initial-element #\<) (make-list 20000 :initial-element "x")))) => 39999"#,
    );
}
