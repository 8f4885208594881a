//! The door. Lisp has no other way to the system. A request is a list of words.

use crate::*;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::iter;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc;

pub const KEY_VARIABLE: &str = "OPENROUTER_API_KEY";
pub const REPLY_LIMIT: usize = 24 << 20;
pub const FOR_EVER: Duration = Duration::from_secs(1 << 29);

pub fn door(patience: i64, request: &[Value]) -> Fallible {
    let words: Vec<String> = request.iter().map(text).collect();
    let mut patience = patience;
    if !is_trusted() {
        check_permission(words.first().ok_or("no such request")?)?;
        patience = patience.min(TIME_LEFT.load(Relaxed));
    }
    let patience = Duration::from_millis(patience.max(0) as u64);
    match as_strs(&words)[..] {
        ["sleep"] => {
            thread::sleep(patience);
            Ok(String::new())
        }
        ["ask", ..] => enter(Image::Agent, "%AGENT-SERVE", request),
        ["agent", "run", memory, question] => run(memory, question),
        ["agent", "lisp", function, text] => enter(Image::Model, function, &[string(text)]),
        ["agent", "recall", memory] => policy("%AGENT-RECALLED", &[pack(&recall(memory)?)]),
        ["agent", "lock", path] => {
            let file = File::create(path)?;
            file.try_lock()?; // held until `file` is dropped
            policy("%AGENT-LOCKED", &[])
        }
        _ if patience > FOR_EVER => system(&words),
        _ => {
            let (sender, receiver) = mpsc::channel(); // a thread that blocks can be left behind
            thread::Builder::new().spawn(move || sender.send(system(&words)))?;
            receiver.recv_timeout(patience)?
        }
    }
}

/// The one permission check.
pub fn check_permission(door: &str) -> Fallible<()> {
    if policy("%AGENT-DOORS", &[])?.split(',').any(|open| open == door) {
        return Ok(());
    }
    Err(format!("not allowed: the user must pass --allow {door}").into())
}

pub fn as_strs(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

/// Does what was asked. The reply never shows the key.
pub fn system(words: &[String]) -> Fallible {
    let key: String = env::var(KEY_VARIABLE).unwrap_or_default().split_whitespace().collect();
    let reply = match as_strs(words)[..] {
        ["env", name] => env::var_os(name).ok_or("not set")?.into_vec(),
        ["files", ref request @ ..] => files(request)?,
        ["agent", ref request @ ..] => console(request)?,
        ["run", program, ref args @ ..] => {
            let mut command = Command::new(program);
            command.args(args).env_remove(KEY_VARIABLE).process_group(0).output()?.stdout
        }
        ["net", method, url, body, ref headers @ ..] => http(method, url, body, headers, "")?,
        ["model", method, url, body, ref headers @ ..] => http(method, url, body, headers, &key)?,
        _ => return Err("no such request".into()),
    };
    if reply.len() > REPLY_LIMIT {
        return Err("over 24 MiB".into());
    }
    let reply = decode(reply);
    Ok(if key.len() < 8 { reply } else { reply.replace(&key, &"*".repeat(key.len())) })
}

/// What is not UTF-8 becomes U+FFFF, and then a character for each byte.
pub fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        iter::once('\u{ffff}').chain(error.into_bytes().into_iter().map(char::from)).collect()
    })
}

/// Reads one byte more than a reply may have, at most, so that `system` can tell.
pub fn read_capped(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = vec![];
    source.take(REPLY_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn files(request: &[&str]) -> Fallible<Vec<u8>> {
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
        _ => return Err("no such request".into()),
    }
    Ok(reply)
}

pub fn console(request: &[&str]) -> Fallible<Vec<u8>> {
    let mut reply = vec![];
    match *request {
        ["save", path, text] => save(path, text)?,
        ["args"] => {
            let args: Vec<OsString> = env::args_os().collect();
            reply = args.join("\0".as_ref()).into_vec();
        }
        ["stdout", text] => {
            write!(io::stdout(), "{text}")?;
            io::stdout().flush()?;
        }
        ["stderr", text] => write!(io::stderr(), "{text}")?,
        ["terminal"] => write!(reply, "{}", io::stdin().is_terminal())?,
        ["await"] => _ = io::stdin().lock().fill_buf()?,
        ["line"] => {
            io::stdin().lock().take(REPLY_LIMIT as u64 + 1).read_until(b'\n', &mut reply)?;
        }
        ["stdin"] => reply = read_capped(io::stdin().lock())?,
        _ => return Err("no such request".into()),
    }
    Ok(reply)
}

/// Returns the status, a line for each header, a blank line and the body.
pub fn http(method: &str, url: &str, body: &str, headers: &[&str], key: &str) -> Fallible<Vec<u8>> {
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
    Ok(read_capped(head.as_bytes().chain(response))?)
}

/// Replaces a file whole and syncs it, so that a crash leaves the old text or the new.
pub fn save(path: &str, text: &str) -> io::Result<()> {
    let draft = format!("{path}.tmp"); // `lisp/agent/memory.lisp` removes a stale one
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    fs::rename(draft, path)?;
    let folder = path.trim_end_matches(|c| c != '/');
    File::open(folder)?.sync_all()
}

/// Calls a Lisp function in one of the images. Only text comes back.
pub fn enter(image: Image, function: &str, args: &[Value]) -> Fallible {
    let caller = RUNNING.replace(image);
    if image == Image::Model {
        HEAP_LEFT.set(HEAP_LEFT.get().max(4 << 20)); // room to tidy up a full heap
    }
    let outcome = call(intern("%ENTER"), &[intern(function), list(args)]);
    RUNNING.set(caller);
    match outcome {
        Ok(value) => Ok(text(&value)),
        Err(Thrown) => Err(text(&take_thrown_value()).into()),
    }
}

/// Asks `lisp/agent/` to decide something.
pub fn policy(function: &str, args: &[Value]) -> Fallible {
    enter(Image::Agent, function, args)
}
