//! The primitives that lead to the door.

use super::permit::{Door, permit};
use super::{approval::Contents, files::use_files, http::exchange};
use super::{names::masked, programs::run_program, sandbox::is_sealed};
use crate::runtime::machine::{
    Value, Value::*, bytes, elements, list, octets, pair, primitives, string, text, truth,
};
use crate::runtime::os::{
    ENVIRONMENT, Fallible, Kind, base64, decode, fail, hide_tokens, local_time, note_variable,
};

primitives! { REQUESTS:
    // (%door door request...) returns a reply, or a failure as (:kind "words").
    "%DOOR" [door, ref request @ ..] => {
        pass(&text(door), request)?.unwrap_or_else(|failure| failure.to_lisp())
    };

    // These need no permission.
    "%ENCODE" [characters @ Str(_)] => octets(text(characters).into_bytes());
    "%DECODE" [raw] => {
        let (text, is_foreign) = decode(bytes(raw)?);
        Several(pair(string(text), list(&[truth(is_foreign)])))
    };
    "%BASE-64-TEXT" [raw] => string(base64(&bytes(raw)?));
    "%DECODE-LOSSILY" [raw] => string(String::from_utf8_lossy(&bytes(raw)?));
    "%MASKED" [result @ Str(_)] => string(hide_tokens(text(result)));
    "%ZONE" [Int(seconds)] => string(local_time(*seconds, c"%z"));
}

fn pass(door: &str, request: &[&Value]) -> Option<Fallible<Value>> {
    let words = |list: &Value| Some(Vec::from_iter(elements(list)?.iter().map(text)));
    Some(match (door, request) {
        _ if is_sealed() => {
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
            exchange(&text(method), &text(url), &words(headers)?, bytes(body)?, *seconds as u64)
        }
        _ => return None,
    })
}

fn read_variable(name: String) -> Fallible<Value> {
    permit(
        &[(Door::Env, name.clone())],
        &format!("read the variable {name}"),
        Contents::default(),
    )?;
    let found = ENVIRONMENT.iter().find(|(other, _)| *other == *name);
    note_variable(&name, &found.map_or("".into(), |(_, value)| value.to_string_lossy()));
    Ok(found.map_or(Nil, |(_, value)| masked(value.as_encoded_bytes())))
}
