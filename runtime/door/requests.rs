//! The primitives that lead to the door, and its two small parts: variables and HTTP.

use super::permit::{Door, permit};
use super::{approval::Contents, files::masked, files::use_files, programs::run_program};
use crate::runtime::machine::{Value, Value::*, bytes, elements, list, octets, pair};
use crate::runtime::machine::{primitives, string, text, truth};
use crate::runtime::os::{self, Fallible, Kind, fail};
use std::time::Duration;

primitives! { REQUESTS:
    // (%door door request...) returns a reply, or a failure as (:kind "words").
    "%DOOR" [door, ref request @ ..] => {
        pass(&text(door), request)?.unwrap_or_else(|failure| failure.to_lisp())
    };

    // These need no permission.
    "%ENCODE" [characters @ Str(_)] => octets(text(characters).into_bytes());
    "%DECODE" [raw] => {
        let (text, is_foreign) = os::decode(bytes(raw)?);
        Several(pair(string(text), list(&[truth(is_foreign)])))
    };
    "%BASE-64-TEXT" [raw] => string(os::base64(&bytes(raw)?));
    "%DECODE-LOSSILY" [raw] => string(String::from_utf8_lossy(&bytes(raw)?));
    "%MASKED" [result @ Str(_)] => string(os::hide_tokens(text(result)));
    "%ZONE" [Int(seconds)] => string(os::local_time(*seconds, c"%z"));
}

fn pass(door: &str, request: &[&Value]) -> Option<Fallible<Value>> {
    let words = |list: &Value| Some(Vec::from_iter(elements(list)?.iter().map(text)));
    Some(match (door, request) {
        _ if os::is_sealed() => {
            fail(Kind::Refused, "not allowed: saved skills can only compute while they load")
        }
        ("env", [name]) => read_variable(text(name)),
        ("files", [operation, paths, data]) => {
            use_files(&text(operation), &words(paths)?, bytes(data)?)
        }
        ("run", [command, folder, input, merge]) => {
            run_program(&words(command)?, &text(folder), bytes(input)?, **merge != Nil)
        }
        ("net", [method, url, headers, body, Int(seconds @ 1..1_000_000)]) => {
            let url = os::tidy_url(&text(url));
            http(&text(method), url, &words(headers)?, bytes(body)?, *seconds as u64)
        }
        _ => return None,
    })
}

fn read_variable(name: String) -> Fallible<Value> {
    let action = format!("read the variable {name}");
    permit(&[(Door::Env, name.clone())], &action, Contents::default())?;
    let found = os::ENVIRONMENT.iter().find(|(other, _)| *other == *name);
    os::note_variable(&name, &found.map_or("".into(), |(_, value)| value.to_string_lossy()));
    Ok(found.map_or(Nil, |(_, value)| masked(value.as_encoded_bytes())))
}

/// Makes a form's request, and returns (status body name value...). Lisp follows the redirects,
/// so each of them passes the door. The `limit` is in seconds.
fn http(verb: &str, url: String, headers: &[String], body: Vec<u8>, limit: u64) -> Fallible<Value> {
    if !verb.bytes().all(|sign| sign.is_ascii_graphic()) {
        return fail(Kind::Fatal, format!("{verb:?} is not a method"));
    }
    let usual = ["User-Agent: lisp-agent", "Accept: */*"];
    let unusual = headers.iter().filter(|it| !usual.contains(&it.as_str()));
    let unusual = String::from_iter(unusual.map(|header| format!(" [{header}]")));
    let action = format!("send {verb} {url}{unusual}");
    permit(&[(Door::Net, os::host_of(&url)?)], &action, Contents { new: &body, old: &[] })?;
    let request = minreq::Request::new(minreq::Method::Custom(verb.into()), &url)
        .with_headers(headers.iter().filter_map(|header| header.split_once(": ")))
        .with_follow_redirects(false)
        .with_max_headers_size(1 << 20)
        .with_timeout(limit)
        .with_body(body);
    let receive = if verb == "HEAD" { os::receive_head } else { os::receive_all };
    let fetch = move || os::fetch(request, &url, receive);
    let response = os::wait_for(Duration::from_secs(limit), fetch)?;
    let mut reply = vec![Int(response.status.into()), masked(response.body)];
    reply.extend(response.headers.into_iter().flat_map(<[_; 2]>::from).map(masked));
    Ok(list(&reply))
}
