//! A scripted HTTP server on loopback. As a model, it refuses what a strict provider refuses.
use std::collections::{HashMap, HashSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use tinyjson::JsonValue;

#[derive(Clone)]
pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: String,
    pub bytes: Vec<u8>,
}

impl Request {
    pub fn messages(&self) -> Vec<JsonValue> {
        items(&field(&self.body.parse().unwrap(), "messages"))
    }

    /// The content of the last message.
    pub fn last(&self) -> String {
        text(self.messages().last().unwrap(), "content")
    }

    pub fn system(&self) -> String {
        text(&self.messages()[0], "content")
    }

    pub fn wants_summary(&self) -> bool {
        !self.body.contains(r#""tools":"#)
    }
}

pub fn field(value: &JsonValue, key: &str) -> JsonValue {
    let fields = value.get::<HashMap<_, _>>();
    fields.and_then(|fields| fields.get(key)).cloned().unwrap_or(JsonValue::Null)
}

pub fn text(value: &JsonValue, key: &str) -> String {
    field(value, key).try_into().unwrap_or_default()
}

pub fn items(value: &JsonValue) -> Vec<JsonValue> {
    value.clone().try_into().unwrap_or_default()
}

pub fn quote(text: &str) -> String {
    JsonValue::from(text.to_string()).stringify().unwrap()
}

/// A whole response. `headers` are lines that each end in CRLF.
pub fn http(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len())
}

pub fn failure(status: u16, message: &str) -> String {
    http(status, "", &format!(r#"{{"error":{{"code":{status},"message":{}}}}}"#, quote(message)))
}

/// A completion whose message has the given JSON fields.
pub fn reply(fields: &str) -> String {
    let usage = r#""usage":{"prompt_tokens":120,"completion_tokens":30,"cost":0.25}"#;
    http(
        200,
        "",
        &format!(r#"{{"choices":[{{"message":{{"role":"assistant",{fields}}}}}],{usage}}}"#),
    )
}

pub fn say(text: &str) -> String {
    reply(&format!(r#""content":{}"#, quote(text)))
}

pub fn evaluate(forms: &[&str]) -> String {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let call = |form: &&str| {
        let arguments = quote(&format!(r#"{{"form":{}}}"#, quote(form)));
        let function = format!(r#"{{"name":"lisp-eval","arguments":{arguments}}}"#);
        format!(
            r#"{{"id":"call{}","type":"function","function":{function}}}"#,
            CALLS.fetch_add(1, Relaxed)
        )
    };
    let calls: Vec<String> = forms.iter().map(call).collect();
    reply(&format!(r#""content":null,"tool_calls":[{}]"#, calls.join(",")))
}

fn protocol_fault(messages: &[JsonValue]) -> Option<&'static str> {
    let roles = Vec::from_iter(messages.iter().map(|message| text(message, "role")));
    if roles.windows(2).any(|pair| pair[1] == "user" && ["user", "tool"].contains(&&*pair[0])) {
        return Some("a question that follows no answer");
    }
    let mut waiting = HashSet::new();
    for message in messages {
        let calls = items(&field(message, "tool_calls"));
        if text(message, "role") == "tool" {
            if !waiting.remove(&text(message, "tool_call_id")) {
                return Some("a result without its call");
            }
        } else if !waiting.is_empty() {
            break;
        }
        let is_sound = |call: &JsonValue| {
            let arguments = text(&field(call, "function"), "arguments").parse::<JsonValue>();
            arguments.is_ok_and(|value| value.is_object()) && waiting.insert(text(call, "id"))
        };
        if !calls.iter().all(is_sound)
            || calls.is_empty() && field(message, "tool_calls").is_array()
        {
            return Some("malformed calls");
        }
        if calls.is_empty()
            && text(message, "content").is_empty()
            && !field(message, "content").is_array()
        {
            return Some("an empty message");
        }
    }
    (!waiting.is_empty()).then_some("a call without its result")
}

/// It listens until it and its clones are gone.
#[derive(Clone)]
pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    port: Arc<Port>,
}

struct Port(SocketAddr);

impl Drop for Port {
    /// Wakes the thread that waits for connections, so that it sees that it is no longer wanted.
    fn drop(&mut self) {
        _ = TcpStream::connect(self.0);
    }
}

impl Server {
    /// Answers each request with the text that `respond` makes of it, and hangs up.
    pub fn web(respond: impl Fn(&Request) -> String + Send + Sync + 'static) -> Server {
        Server::start(false, move |request| respond(request).into())
    }

    /// Answers with bytes, and leaves the connection for the client to close.
    pub fn lasting(respond: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> Server {
        Server::start(true, respond)
    }

    fn start(lasts: bool, respond: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = Arc::new(Port(listener.local_addr().unwrap()));
        let server = Server { url: format!("http://{}", port.0), requests: Arc::default(), port };
        let (requests, respond) = (server.requests.clone(), Arc::new(respond));
        let port = Arc::downgrade(&server.port);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten().take_while(|_| port.strong_count() > 0)
            {
                let (requests, respond) = (requests.clone(), respond.clone());
                thread::spawn(move || {
                    let request = receive(&stream)?;
                    requests.lock().unwrap().push(request.clone());
                    stream.write_all(&respond(&request)).ok()?;
                    lasts.then(|| stream.read(&mut [0]).ok())
                });
            }
        });
        server
    }

    pub fn model(respond: impl Fn(&Request) -> String + Send + Sync + 'static) -> Server {
        Server::web(move |request| match protocol_fault(&request.messages()) {
            Some(fault) => failure(400, fault),
            None => respond(request),
        })
    }

    /// A model that gives these responses in order, and then says "Done."
    pub fn script(steps: &[String]) -> Server {
        let steps = Mutex::new(Vec::from(steps).into_iter());
        Server::model(move |_| steps.lock().unwrap().next().unwrap_or_else(|| say("Done.")))
    }

    /// Returns the requests that have come since this was last called.
    pub fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn receive(stream: &TcpStream) -> Option<Request> {
    let (mut reader, mut head, mut bytes) = (BufReader::new(stream), String::new(), vec![]);
    while !head.ends_with("\r\n\r\n") {
        reader.read_line(&mut head).ok().filter(|size| *size > 0)?;
    }
    let size = head.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())?;
    reader.take(size).read_to_end(&mut bytes).ok()?;
    let body = String::from_utf8_lossy(&bytes).into();
    (bytes.len() as u64 == size).then_some(Request { head, body, bytes })
}
