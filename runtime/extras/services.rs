//! Going from Lisp into the agent's Rust. `lisp/agent/` may use any `Service`. The model's image
//! can only make a `Request`, which is checked here and then answered by `lisp/agent/`.

use super::conversation::{self, consult};
use super::{batch, calls, commands, data, json_mode, requests, skills, spending};
use super::{from_lisp, lock_memory, or_nowhere, settings, to_lisp};
use crate::runtime::door;
use crate::runtime::machine::Value::{self, Int, Name, Nil, Str};
use crate::runtime::machine::{self, is_trusted, list, octets, primitives, string, text, truth};
use crate::runtime::os::{self, Failure, Fallible, Kind};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Defines an enum whose variants Lisp names by keywords, as `:LOAD-SKILLS` names `LoadSkills`.
macro_rules! keywords {
    ($name:ident: $($variant:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        enum $name { $($variant),* }

        impl $name {
            fn named(keyword: &str) -> Option<$name> {
                let wanted = keyword.replace([':', '-'], "");
                let all = [$((stringify!($variant), $name::$variant)),*].into_iter();
                all.filter(|(name, _)| name.eq_ignore_ascii_case(&wanted)).map(|it| it.1).next()
            }
        }
    };
}

primitives! { SERVICES:
    "%JSON" [value, indent] if is_trusted() => {
        string(os::json_text(&from_lisp(value), *indent != Nil))
    };
    "%JSON-OBJECT-P" [json] => truth(os::parse_json(&text(json)).is_ok_and(|it| it.is_object()));
    "%SERVE" [Name(request), ref args @ ..] => {
        answer(Request::named(&request.name)?, args).unwrap_or_else(|failure| failure.to_lisp())
    };
    "%SERVICE" [Name(service), ref args @ ..] if is_trusted() => {
        serve(Service::named(&service.name)?, args).or_else(|failure| failure.throw())
    };
}

keywords! { Request: Data Transcript Search Documents Document Agent Rows Say
Run New Undo History Forget }

/// Calls the function SERVE-DATA for `Data`, and so on.
fn answer(request: Request, args: &[&Value]) -> Fallible<Value> {
    use Request::{Data, Forget, History, New, Run, Undo};
    if os::SEALED.load(Relaxed) && request != Data {
        return os::fail(Kind::Refused, "Saved skills can only compute while they load.");
    } else if matches!(request, Run | New | Undo | History | Forget) && calls::place() == Nil {
        let words = "That is for the user to type. To ask a sub-agent, use (agent \"task\").";
        return os::fail(Kind::Refused, words);
    }
    // Only numbers, strings and lists of strings cross, and as copies with no secret in them.
    let words = |value: &Value| string(os::hide_tokens(text(value)));
    let copy = |argument: &&Value| match (argument, machine::elements(argument)) {
        (Int(number), _) => Int(*number),
        (_, Some(all)) => list(&Vec::from_iter(all.iter().map(words))),
        _ => words(argument),
    };
    let function = format!("SERVE-{request:?}").to_uppercase();
    consult(&function, || args.iter().map(copy).collect())
}

keywords! { Service: Settings Now Day Doors MayRead SystemPrompt Options
Check Run Branch Typed LoadSkills
Post CountRows Launch Land Count Budget Cost AcceptsJson
Recall Remember Forget Read Save Delete Names Locked Data
Show Say Tell Trace Progress Draw Raw Suspend Width Input Prompt }

fn serve(service: Service, args: &[&Value]) -> Fallible<Value> {
    use Service::*;
    let words = |i: usize| text(args[i]);
    let file = |i: usize| Some(words(i)).filter(|_| *args[i] != Nil);
    let path = |i: usize| or_nowhere(file(i).as_deref().map(Path::new)).to_path_buf();
    let messages = |value| Vec::try_from(from_lisp(value)).unwrap_or_default();
    let strings = |all: Vec<String>| list(&Vec::from_iter(all.iter().map(string)));
    let done = |()| Nil;
    // While a form waits for the model, its clock stands still.
    let untimed = |work: &dyn Fn() -> Fallible<Value>| os::with_clock(os::FOR_EVER, work);
    match (service, args) {
        // The situation
        (Settings, []) => Ok(settings().to_lisp()),
        (Now, []) => Ok(string(os::now(c"%Y-%m-%d %H:%M:%S %Z"))),
        (Day, []) => Ok(string(os::now(c"%A, %Y-%m-%d, in the time zone %Z (%z)"))),
        (Doors, []) => Ok(strings(door::open_list())),
        (MayRead, []) => Ok(truth(door::may_read_any())),
        (MayRead, [_]) => Ok(truth(door::may_read(&words(0)))),
        (SystemPrompt, []) => Ok(string(crate::SYSTEM_PROMPT)),
        (Options, []) => Ok(requests::options(&crate::obj([("model", crate::model().into())]))),

        // Turns
        (Check, []) => requests::check_endpoint().map(done),
        (Run, [_]) => untimed(&|| commands::ask(&words(0)).map(string)),
        (Branch, [opening, _]) => {
            untimed(&|| conversation::run_branch(messages(opening), &path(1)).map(string))
        }
        (Typed, [_]) => calls::run_typed(&words(0)).map(done),
        (LoadSkills, []) => skills::load_skills(None).map(done),

        // Requests
        (Post, [options, messages]) => requests::post_for_lisp(options, messages),
        (CountRows, [Int(rows), work]) => {
            batch::count_rows(*rows).and_then(|()| untimed(&|| call_back(work)))
        }
        (Launch, [body]) => batch::launch(from_lisp(body)),
        (Land, []) => batch::land(),
        (Count, [usage]) => Ok(truth(spending::count(&from_lisp(usage)))),
        (Budget, []) => spending::check_budget().map(done),
        (AcceptsJson, [_]) => Ok(truth(json_mode::accepts(&words(0)))),

        // The memory, and data
        (Recall, [_]) => Ok(to_lisp(&crate::recall(&path(0))?.into())),
        (Remember | Save | Delete, _) if settings().is_dry_run => Ok(Nil),
        (Remember, [history, _]) => crate::remember(&messages(history), &path(1)).map(done),
        (Forget, []) => crate::forget(or_nowhere(settings().history())).map(string),
        (Read, [_]) => Ok(os::read_bytes(&path(0))?.map_or(Nil, octets)),
        (Save, [_, bytes @ Str(_)]) => {
            os::save(&path(0), machine::bytes(bytes).unwrap_or_default()).map(done)
        }
        (Delete, [_]) => os::delete(&path(0)).map(done),
        (Names, [_]) => Ok(strings(os::names_in(&path(0)))),
        (Locked, [work]) => lock_memory().and_then(|_lock| call_back(work)),
        (Data, [_]) => Ok(data::read(file(0).as_deref())?.map_or(Nil, octets)),

        // The console
        (Show, [_]) => os::show(&words(0)).map(done),
        (Say, [_]) => os::write_out(&(os::visible(&words(0)) + "\n"), true).map(done),
        (Width, []) => Ok(Int(os::terminal_width().into())),
        (Input, [Int(wait)]) => Ok(octets(os::read_input(Duration::from_millis(*wait as u64))?)),
        (Prompt, []) => {
            os::AT_PROMPT.store(true, Relaxed);
            os::HAS_EMITTED.store(false, Relaxed);
            Ok(truth(os::INTERRUPTED.swap(false, Relaxed)))
        }
        _ => {
            match (service, args) {
                (Tell, [_]) => os::write_error(&os::visible(&words(0))),
                (Trace, [_]) => os::trace(&words(0)),
                (Progress, [_]) => os::set_progress(words(0)),
                (Cost, []) => spending::report(),
                (Draw, [_]) => os::write_error(&words(0)),
                (Raw, [is_raw]) => os::set_raw_mode(**is_raw != Nil),
                (Suspend, []) => os::suspend(),
                _ => return os::fail(Kind::Fatal, format!("wrong arguments for {service:?}.")),
            }
            Ok(Nil)
        }
    }
}

fn call_back(function: &Value) -> Fallible<Value> {
    let outcome = machine::call(function.clone(), &[]);
    outcome.map_err(|_thrown| Failure::from_lisp(&machine::take_thrown_value()))
}
