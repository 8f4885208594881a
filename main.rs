//! lisp-agent: an AI agent whose only tool is `eval`, and the Common Lisp that it runs on.
//!
//!     lisp-agent "What is the 30th Fibonacci number? Compute it."
//!     lisp-agent --eval '(expt 2 100)'
//!
//! Top to bottom: values, symbols, limits, reader, evaluator, primitives, the door, the agent.
//! If you came for the agent, start at `agent_loop`. The rest of the language is in `lisp/`.

#[path = "lisp/kernel/mod.rs"]
mod kernel;

use kernel::*;
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{env, fs, io, process, thread};
use tinyjson::JsonValue;

// --- The reader: text in, lists out ---
// This reads the library. What the model writes goes to `lisp/text/reader.lisp`, which knows the
// rarer syntax too, and is itself read by this.

/// `'x` is short for `(quote x)`, and so on.
const PREFIXES: [(&str, &str); 5] =
    [("'", "QUOTE"), ("#'", "FUNCTION"), ("`", "%QUASI"), (",@", "%SPLICE"), (",", "%UNQUOTE")];

/// Reads one form off the front of `text`, or returns `None` if the text ends too soon.
fn read(text: &mut &str) -> Option<Value> {
    for (prefix, operator) in PREFIXES {
        if eat(text, prefix) {
            return Some(list(&[intern(operator), read(text)?]));
        }
    }
    if eat(text, "(") {
        read_list(text)
    } else if eat(text, "\"") {
        read_string(text)
    } else {
        read_atom(text)
    }
}

/// Skips blanks and comments, then `prefix` if it comes next.
fn eat(text: &mut &str, prefix: &str) -> bool {
    *text = text.trim_ascii_start();
    while text.starts_with(';') {
        *text = text.split_once('\n').map_or("", |(_comment, rest)| rest.trim_ascii_start());
    }
    let Some(rest) = text.strip_prefix(prefix) else { return false };
    *text = rest;
    true
}

fn read_list(text: &mut &str) -> Option<Value> {
    let mut items = vec![];
    while !eat(text, ")") {
        if eat(text, ". ") {
            let tail = read(text)?; // as in (a b . tail)
            return eat(text, ")").then(|| prepend(&items, tail));
        }
        items.push(read(text)?);
    }
    Some(list(&items))
}

fn read_string(text: &mut &str) -> Option<Value> {
    let mut contents = String::new();
    let mut rest = text.chars();
    loop {
        match rest.next()? {
            '"' => break,
            '\\' => contents.push(rest.next()?),
            other => contents.push(other),
        }
    }
    *text = rest.as_str();
    Some(string(contents))
}

fn read_atom(text: &mut &str) -> Option<Value> {
    let least = if text.starts_with("#\\") { 3 } else { 0 }; // so that #\( is one token
    let length = least + text.get(least..)?.find([' ', '\n', '(', ')', '\''])?;
    let (token, rest) = text.split_at(length);
    *text = rest;
    Some(match token {
        "nil" => Nil,
        "t" => True,
        "#\\Space" => Char(' ' as i64),
        "#\\Newline" => Char('\n' as i64),
        "#\\Return" => Char('\r' as i64),
        "#\\Tab" => Char('\t' as i64),
        _ if let [b'#', b'\\', code] = token.as_bytes() => Char(*code as i64),
        _ if let Ok(integer) = token.parse() => Int(integer),
        _ if let Some(number) = token.parse().ok().and_then(float) => number,
        _ => intern(token.to_ascii_uppercase()),
    })
}

// --- The agent ---
// A recursive function over a list of messages.

/// JSON with its keys in order, so that each request begins with the same bytes as the last.
/// `lisp/agent/view.lisp` relies on this very layout.
fn json(value: &JsonValue, indent: &str) -> String {
    let deeper = format!("{indent}  ");
    let (open, close, parts): (_, _, Vec<String>) = match value {
        JsonValue::Array(items) => ('[', ']', items.iter().map(|it| json(it, &deeper)).collect()),
        JsonValue::Object(fields) => {
            let field = |(key, value): (&String, &JsonValue)| {
                format!("{}: {}", json(&key.clone().into(), ""), json(value, &deeper))
            };
            ('{', '}', BTreeMap::from_iter(fields).into_iter().map(field).collect())
        }
        _ => return value.stringify().unwrap_or("null".into()),
    };
    format!("{open}\n{deeper}{}\n{indent}{close}", parts.join(&format!(",\n{deeper}")))
}

fn field<'a>(object: &'a JsonValue, key: &str) -> Option<&'a JsonValue> {
    object.get::<HashMap<_, _>>()?.get(key)
}

/// Messages for Lisp, each as the name of a symbol, which is a sixteenth of a string's size.
fn pack(messages: &[JsonValue]) -> Value {
    let symbols: Vec<Value> = messages.iter().map(|message| symbol(&json(message, ""))).collect();
    list(&symbols)
}

/// The one tool: source text in, printed result out. A failure is a result too.
fn lisp_eval(form: &str) -> Fallible {
    enter(Image::Model, "%TOPLEVEL", &[string(form)])
        .or_else(|limit| policy("%AGENT-STOP", &[string(limit.to_string())]))
}

/// Turns one tool call into the message that answers it.
fn execute(call: &JsonValue) -> Fallible<JsonValue> {
    let call = json(call, "");
    let form = policy("%AGENT-FORM", &[string(&call)])?;
    let result = lisp_eval(&form)?;
    Ok(policy("%AGENT-RESULT", &[string(&call), string(result)])?.parse()?)
}

/// Posts a view of the history through the "model" door, with retries, for the next message.
fn call_model(messages: &[JsonValue]) -> Fallible<JsonValue> {
    Ok(policy("%AGENT-COMPLETE", &[pack(messages)])?.parse()?)
}

/// The whole agent. The model answers, or calls its tool and is asked again. Each step is saved.
fn agent_loop(mut messages: Vec<JsonValue>, memory: &str) -> Fallible<Vec<JsonValue>> {
    let message = call_model(&messages)?;
    messages.push(message.clone());
    let Some(JsonValue::Array(calls)) = field(&message, "tool_calls") else {
        return Ok(messages);
    };
    for call in calls {
        messages = remember(messages, memory)?;
        messages.push(execute(call)?);
    }
    agent_loop(remember(messages, memory)?, memory)
}

/// An empty path means that there is to be no memory.
fn remember(messages: Vec<JsonValue>, memory: &str) -> Fallible<Vec<JsonValue>> {
    let history = JsonValue::Array(messages);
    if !memory.is_empty() {
        save(memory, &(json(&history, "") + "\n"))?;
    }
    Ok(history.try_into()?)
}

/// Refuses a file that is not a memory, so that it is never overwritten.
fn recall(memory: &str) -> Fallible<Vec<JsonValue>> {
    let text = if fs::exists(memory)? { fs::read_to_string(memory)? } else { String::new() };
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Ok(vec![]);
    }
    if nests_too_deep(text) {
        return Err("nested too deep".into());
    }
    match text.parse()? {
        JsonValue::Array(all) if all.iter().all(|it| field(it, "role").is_some()) => Ok(all),
        _ => Err("not a list of messages".into()),
    }
}

/// The JSON parser recurs with no limit, so brackets outside strings are counted first.
fn nests_too_deep(json: &str) -> bool {
    let without_escapes = json.replace("\\\\", "").replace("\\\"", "");
    let mut depth = 0;
    for mark in without_escapes.split('"').step_by(2).flat_map(str::chars) {
        match mark {
            '[' | '{' if depth >= 200 => return true,
            '[' | '{' => depth += 1,
            ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    false
}

/// One turn: recall, add the question (after the system prompt, the first time), loop, remember.
fn run(memory: &str, question: &str) -> Fallible {
    let mut messages = recall(memory)?;
    let opening: JsonValue =
        policy("%AGENT-OPEN", &[pack(&messages), string(question)])?.parse()?;
    messages.extend(Vec::try_from(opening)?);
    remember(agent_loop(messages, memory)?, memory)?;
    policy("%AGENT-ANSWER", &[])
}

/// The work needs a deep stack, to recurse and to free long lists. This thread is its clock.
fn main() -> io::Result<()> {
    thread::Builder::new().stack_size(2 << 30).spawn(|| {
        let status = policy("%AGENT-MAIN", &[]).ok().and_then(|status| status.parse().ok());
        process::exit(status.unwrap_or(1))
    })?;
    loop {
        thread::sleep(Duration::from_millis(10));
        TIME_LEFT.fetch_sub(10, Relaxed);
    }
}
