//! The door. Lisp has no other way to the system. A request is a list of words.

use crate::*;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, iter, time::Duration};

const KEY_VARIABLE: &str = "OPENROUTER_API_KEY";
const REPLY_LIMIT: usize = 24 << 20;

pub fn open_doors(doors: &str) -> Fallible<()> {
    let is_known = |door: &&str| ["", "net", "files", "run", "env", "all"].contains(door);
    match doors.split([',', ' ']).find(|door| !is_known(door)) {
        Some(door) => fail(
            Kind::Usage,
            format!("--allow and AGENT_ALLOW take net, files, run, env or all, not {door:?}."),
        ),
        None => Ok(()),
    }
}

pub fn is_open(door: &str, _target: &str) -> bool {
    setting("doors").unwrap_or_default().split([',', ' ']).any(|open| open == door || open == "all")
}

pub fn end_programs() {}

pub fn door_primitive(name: &str, args: &[Value]) -> Option<Outcome> {
    let ("%DOOR", [Int(patience), request]) = (name, args) else { return None };
    let words: Vec<String> = elements(request)?.iter().map(text).collect();
    let is_sealed = SEALED.load(std::sync::atomic::Ordering::Relaxed);
    let reply = if is_trusted() || (is_open(words.first()?, "") && !is_sealed) {
        wait_for(Duration::from_millis(*patience as u64), move || system(&words))
    } else {
        fail(Kind::Fatal, format!("not allowed: the user must pass --allow {}", words[0]))
    };
    Some(Ok(reply.map_or_else(|failure| list(&[string(failure.words)]), string)))
}

fn as_strs(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

/// Does what was asked. The reply never shows the key.
fn system(words: &[String]) -> Fallible {
    let key: String = env::var(KEY_VARIABLE).unwrap_or_default().split_whitespace().collect();
    let reply = match as_strs(words)[..] {
        ["env", name] => env::var_os(name)
            .ok_or(Failure { kind: Kind::Missing, words: "not set".into() })?
            .into_vec(),
        ["files", ref request @ ..] => files(request)?,
        ["run", program, ref args @ ..] => {
            let mut command = Command::new(program);
            command.args(args).env_remove(KEY_VARIABLE).process_group(0).output()?.stdout
        }
        ["net", method, url, body, ref headers @ ..] => http(method, url, body, headers, "")?,
        _ => return fail(Kind::Fatal, "no such request"),
    };
    if reply.len() > REPLY_LIMIT {
        return fail(Kind::Fatal, "over 24 MiB");
    }
    let reply = decode(reply);
    Ok(if key.len() < 8 { reply } else { reply.replace(&key, &"*".repeat(key.len())) })
}

/// What is not UTF-8 becomes U+FFFF, and then a character for each byte.
fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        iter::once('\u{ffff}').chain(error.into_bytes().into_iter().map(char::from)).collect()
    })
}

fn files(request: &[&str]) -> Fallible<Vec<u8>> {
    let mut reply = vec![];
    match *request {
        ["read", path] => reply = read_capped(File::open(path)?)?,
        ["write", path, text] => fs::write(path, text)?,
        ["add", path, text] => write!(File::options().append(true).open(path)?, "{text}")?,
        ["mode", path] => write!(reply, "{}", fs::metadata(path)?.mode())?,
        ["link", path] => write!(reply, "{}", fs::read_link(path)?.display())?,
        ["folder", path] => fs::create_dir_all(path)?,
        ["delete", path] => fs::remove_file(path).or_else(|_| fs::remove_dir(path))?,
        ["list", path] => {
            for entry in fs::read_dir(path)?.flatten() {
                reply.extend(entry.file_name().into_vec());
                reply.push(0);
            }
        }
        _ => return fail(Kind::Fatal, "no such request"),
    }
    Ok(reply)
}

/// Returns the status, a line for each header, a blank line and the body.
fn http(method: &str, url: &str, body: &str, headers: &[&str], key: &str) -> Fallible<Vec<u8>> {
    let mut request = minreq::Request::new(minreq::Method::Custom(method.into()), url)
        .with_headers(headers.iter().filter_map(|header| header.split_once(": ")))
        .with_follow_redirects(false); // a redirect would take the key along
    if !key.is_empty() {
        request = request.with_header("Authorization", format!("Bearer {key}"));
    }
    let response = request.with_body(body).send_lazy()?;
    let mut head = format!("{}\n", response.status_code);
    for (name, value) in &response.headers {
        head += &format!("{name}: {value}\n");
    }
    head += "\n";
    read_capped(head.as_bytes().chain(response))
}
