//! Going from Lisp into the agent's Rust: a few primitives for any form, and the services that only
//! the agent's own image may use.

use crate::*;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

pub fn agent_primitive(name: &str, args: &[Value]) -> Option<Outcome> {
    let is_sealed = SEALED.load(Relaxed) && !is_trusted();
    let result = match (name, args) {
        ("%CALL-WITHIN", [Int(limit), function]) => return Some(call_within(*limit, function)),
        ("%JSON", [value, indent]) if is_trusted() => {
            Ok(string(json_text(&from_lisp(value), *indent != Nil)))
        }
        ("%JSON-OBJECT-P", [json]) => {
            Ok(truth(parse_json(&text(json)).is_ok_and(|it| it.is_object())))
        }
        ("%DECODE", [raw]) => Ok(decode(bytes(raw)?)),
        // The model's image can only send strings, and they are copied.
        ("%SERVE", words) => {
            let copies = Vec::from_iter(words.iter().map(|word| string(text(word))));
            let arguments = || vec![list(&copies), truth(is_sealed)];
            let reply = enter(Image::Agent, "AGENT-SERVE", arguments, |reply| reply);
            return Some(Ok(reply.unwrap_or_else(|failure| failure.to_lisp())));
        }
        _ if is_sealed => return None,
        ("%SLEEP", [Int(milliseconds @ 0..)]) => sleep(*milliseconds as u64),
        ("%EMIT", [output, is_data]) => {
            HAS_EMITTED.fetch_or(*is_data != Nil, Relaxed);
            let output = text(output);
            let written = with_clock(FOR_EVER, || write_out(&output, false)); // a reader may be slow
            written.map(|()| Nil).or_else(|failure| conclude(Err(failure)))
        }
        ("%CHOOSE-MODEL", [new]) if DEPTH.get() == 0 => {
            Ok(truth(CHOSEN_MODEL.replace(Some(text(new))).is_some()))
        }
        ("%SERVICE", [service, args @ ..]) if is_trusted() => serve(&text(service), args),
        _ => return None,
    };
    Some(result.or_else(|failure| throw(intern("%UNHANDLED"), failure.to_lisp())))
}

/// Returns bytes as text, and whether they had to be read as Latin-1. That is done as Windows does
/// it, with signs in place of the control characters from 128 on.
fn decode(bytes: Vec<u8>) -> Value {
    const SIGNS: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
    let sign = |byte: &u8| byte.checked_sub(128).and_then(|i| SIGNS.chars().nth(i as usize));
    let latin = |byte: &u8| sign(byte).unwrap_or(*byte as char);
    let (text, is_latin) = match String::from_utf8(bytes) {
        Ok(text) => (text, Nil),
        Err(error) => (error.as_bytes().iter().map(latin).collect(), True),
    };
    Several(pair(string(text), list(&[is_latin])))
}

fn sleep(milliseconds: u64) -> Fallible<Value> {
    let time = Duration::from_millis(milliseconds);
    write_out("", true)?;
    _ = wait_until(time, || -> Option<()> {
        thread::sleep(TICK.min(time));
        None
    });
    // A form needs no telling: Ctrl-C takes away its time.
    if is_trusted() { check_interrupt().map(|()| Nil) } else { Ok(Nil) }
}

fn serve(service: &str, args: &[Value]) -> Fallible<Value> {
    let words = Vec::from_iter(args.iter().map(text));
    let path = |i: usize| args.get(i).filter(|it| **it != Nil).map(|_| Path::new(&words[i]));
    let messages = |value| Vec::try_from(from_lisp(value)).unwrap_or_default();
    let done = |()| Nil;
    let unknown = || fail(Kind::Fatal, format!("there is no service called {service}."));
    match (service, args) {
        // Turns
        ("check", []) => check_endpoint().map(done),
        ("run", [_]) => with_clock(FOR_EVER, || run(&words[0]).map(string)),
        ("branch", [_, _]) if STEPS_LEFT.get() < 1.0 => count_request().map(done),
        ("branch", [opening, _]) => {
            with_clock(FOR_EVER, || converse(messages(opening), path(1)).map(string))
        }
        ("typed", [_]) => run_typed(&words[0]).map(done),
        ("cost", []) => report_cost().map(done),
        ("skills", []) => Ok(to_lisp(&skill_lines()?)),
        ("load-skills", []) => load_skills(None).map(done),
        ("open-p", [_, _]) => Ok(truth(is_open(&words[0], &words[1]))),
        ("system-prompt", []) => Ok(string(SYSTEM_PROMPT)),
        ("now", []) => Ok(string(now())),

        // The memory
        ("recall", [_]) => Ok(to_lisp(&recall(path(0))?.into())),
        ("remember", [history, _]) => remember(&messages(history), path(1)).map(done),
        ("forget", []) => forget().map(string),
        ("read", [_]) => Ok(read_text(Path::new(&words[0]))?.map_or(Nil, string)),
        ("save", [_, _]) => save(Path::new(&words[0]), &words[1]).map(done),
        ("delete", [_]) => delete(Path::new(&words[0])).map(done),
        ("locked", [function]) => {
            let _lock = lock_memory()?;
            call(function.clone(), &[]).map_err(|Thrown| Failure::from_lisp(&take_thrown_value()))
        }

        // The console
        ("show", [_]) => show(&words[0]).map(done),
        ("say", [_]) => write_out(&(visible(&words[0]) + "\n"), true).map(done),
        ("width", []) => Ok(Int(terminal_width().into())),
        ("input", [Int(wait)]) => Ok(octets(read_input(Duration::from_millis(*wait as u64))?)),
        ("data", [from_file]) => {
            read_data(setting("--file").filter(|_| *from_file != Nil)).map(octets)
        }
        ("prompt", []) => {
            AT_PROMPT.store(true, Relaxed);
            HAS_EMITTED.store(false, Relaxed);
            Ok(truth(INTERRUPTED.swap(false, Relaxed)))
        }
        (_, [argument]) => {
            match service {
                "tell" => write_error(&visible(&words[0])),
                "trace" => trace(&words[0]),
                "draw" => write_error(&words[0]),
                "raw" => set_raw_mode(*argument != Nil),
                _ => return unknown(),
            }
            Ok(Nil)
        }
        _ => unknown(),
    }
}
