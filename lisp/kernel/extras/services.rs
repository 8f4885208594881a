//! Going from Lisp into the agent's Rust: a few primitives for any form, and the services that only
//! the agent's own image may use.

use super::{
    CHOSEN_MODEL, DEPTH, SETTINGS, STEPS_LEFT, check_endpoint, count_request, from_lisp, keeping,
    load_skills, lock_memory, place, read_data, report_cost, run_typed, setting, skill_lines,
    to_alist, to_lisp,
};
use crate::kernel::door::may_read;
use crate::kernel::machine::{
    Image, Thrown, Value, Value::*, call, is_trusted, list, object, octets, primitives, string,
    take_thrown_value, text, truth,
};
use crate::kernel::os::{
    AT_PROMPT, FOR_EVER, Failure, Fallible, HAS_EMITTED, INTERRUPTED, Kind, SEALED, delete, enter,
    fail, json_text, now, parse_json, read_input, read_text, save, set_raw_mode, show,
    terminal_width, trace, visible, with_clock, write_error, write_out,
};
use crate::{SYSTEM_PROMPT, converse, forget, model, recall, remember, run};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

primitives! { SERVICES:
    "%JSON" [value, indent] if is_trusted() => string(json_text(&from_lisp(value), *indent != Nil));
    "%JSON-OBJECT-P" [json] => truth(parse_json(&text(json)).is_ok_and(|it| it.is_object()));
    "%CALL-CONTEXT" [] => object(Nil, vec![keeping(), place(), string(model())]);
    // The model's image can only send strings, and they are copied.
    "%SERVE" [ref words @ ..] => {
        let is_sealed = SEALED.load(Relaxed);
        let copies = Vec::from_iter(words.iter().map(|word| string(text(word))));
        let arguments = || vec![list(&copies), truth(is_sealed)];
        let reply = enter(Image::Agent, "AGENT-SERVE", arguments, |reply| reply);
        reply.unwrap_or_else(|failure| failure.to_lisp())
    };
    "%CHOOSE-MODEL" [new] if DEPTH.get() == 0 && !SEALED.load(Relaxed) => {
        truth(CHOSEN_MODEL.replace(Some(text(new))).is_some())
    };
    "%SERVICE" [service, ref args @ ..] if is_trusted() => {
        let args = Vec::from_iter(args.iter().copied().cloned());
        serve(&text(service), &args).or_else(|failure| failure.throw())
    };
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
        ("open-p", [_, _]) => Ok(truth(may_read(&words[1]))),
        ("system-prompt", []) => Ok(string(SYSTEM_PROMPT)),
        ("settings", []) => Ok(to_alist(SETTINGS.get().into_iter().flatten())),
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
