//! lisp-agent: an AI agent whose only tool is `eval`, and the Lisp that it runs on.
//!
//!     lisp-agent "What is the 30th Fibonacci number? Compute it."
//!     lisp-agent --eval '(expt 2 100)'
//!
//! This file has three parts: a reader, an evaluator and the agent. If you came for the agent,
//! start at `agent_loop`. The rest is what the original, `agent.lisp`, got from SBCL for free:
//! Common Lisp written in itself (`lisp/`), over a little more Rust (`lisp/kernel/`).

#[path = "lisp/kernel/mod.rs"]
mod kernel;

use kernel::*;
use std::collections::HashMap;
use std::path::Path;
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
// From here on this follows `agent.lisp`, part for part. A comment that begins with "Extra:" marks
// each place where we do more than it does.

const ENDPOINT: &str = "https://openrouter.ai/api/v1/chat/completions";
const MODEL: &str = "~anthropic/claude-sonnet-latest";

fn endpoint() -> String {
    variable("AGENT_ENDPOINT").map_or(ENDPOINT.into(), |url| url.trim().into())
}

fn model() -> String {
    chosen_model().or(variable("AGENT_MODEL")).unwrap_or(MODEL.into())
}

// --- Building and reading JSON ---

fn obj(fields: &[(&str, &str)]) -> JsonValue {
    let field = |&(key, value): &(&str, &str)| (key.to_string(), value.to_string().into());
    JsonValue::Object(fields.iter().map(field).collect())
}

/// Walks nested objects and arrays: `at(&reply, &["choices", "0", "message"])`.
fn at<'a>(value: &'a JsonValue, path: &[&str]) -> Option<&'a JsonValue> {
    path.iter().try_fold(value, |value, key| match value {
        JsonValue::Object(fields) => fields.get(*key),
        JsonValue::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => None,
    })
}

/// Like `at`, for a string. What is missing is empty.
fn text_at<'a>(value: &'a JsonValue, path: &[&str]) -> &'a str {
    at(value, path).and_then(JsonValue::get::<String>).map_or("", String::as_str)
}

// --- The one tool ---
// Other agents have a tool for each job. This one has `eval`, and writes the rest as it goes.

const TOOLS: &str = concat!(
    r#"[{"type": "function", "function": {"name": "lisp-eval", "description": ""#,
    "Run Common Lisp. Returns what it prints, and its last value. Examples: (expt 2 100), ",
    "(defun square (x) (* x x)), (length (parse-csv *input*)), (dex:get url). ",
    "Floats are doubles. *input* is the latest piped data. (emit text) writes any amount straight ",
    "to the user's stdout: use it for data that they want as a file. There are also ",
    "(parse-number text), (html-text html), (skills), and (agent task) for a sub-agent. The ",
    "packages dex, quri, shasht, uiop, cl-ppcre, alexandria and split-sequence are loaded.",
    r#"", "parameters": {"type": "object", "required": ["form"], "properties": {
        "form": {"type": "string", "description": "One or more Common Lisp forms"}}}}}]"#
);

/// Source text in, printed result out. An error is a result too, for the model to learn from.
fn lisp_eval(form: &str) -> Fallible<Evaluation> {
    // The Lisp function `%toplevel` reads each form, hands it to `eval` above, and prints.
    let result = run_toplevel(form, seconds("AGENT_TIMEOUT"))?;
    // Extra: what the form defined is kept in a file, so that the next run has it.
    if result.skills_changed {
        save_skills();
    }
    Ok(result)
}

fn calls_in(message: &JsonValue) -> &[JsonValue] {
    at(message, &["tool_calls"]).and_then(JsonValue::get::<Vec<_>>).map_or(&[], Vec::as_slice)
}

/// A call's arguments are JSON inside a JSON string: `"{\"form\": \"(+ 1 2)\"}"`.
fn form_in(call: &JsonValue) -> Option<String> {
    let arguments = parse_json(text_at(call, &["function", "arguments"])).ok()?;
    at(&arguments, &["form"])?.get().cloned()
}

/// Runs one tool call, and returns the message that answers it.
fn execute(call: &JsonValue) -> Fallible<JsonValue> {
    let form = form_in(call);
    let result = match (text_at(call, &["function", "name"]), &form) {
        ("lisp-eval", Some(form)) => lisp_eval(form)?,
        ("lisp-eval", None) => failed("Nothing was run: send whole JSON with the string \"form\"."),
        (name, _) => failed(&format!("There is no tool called {name}. Use lisp-eval.")),
    };
    trace_call(form.as_deref().unwrap_or("(not run)"), &result.text);
    // Extra: a model that keeps making the same mistake is told so.
    let content = if result.failed { note_repeats(call, result.text)? } else { result.text };
    Ok(obj(&[("role", "tool"), ("tool_call_id", text_at(call, &["id"])), ("content", &content)]))
}

// --- The model ---
// The server remembers nothing. Each request holds the tool's description and the conversation so
// far, and the reply is one more message.

fn call_model(messages: &[JsonValue]) -> Fallible<JsonValue> {
    let request = JsonValue::Object(HashMap::from([
        ("model".into(), model().into()),
        ("tools".into(), parse_json(TOOLS)?),
        ("messages".into(), messages.to_vec().into()),
    ]));
    loop {
        // Extra: the system prompt gains the date, the limits and the skills, and messages that no
        // longer fit give way to summaries. Until those are written, the body asks for one.
        let body = fit_to_server(&request)?;
        let post = minreq::post(endpoint())
            .with_headers(authorization()?) // "Authorization: Bearer" and the key
            .with_header("Content-Type", "application/json")
            .with_header("User-Agent", USER_AGENT)
            .with_follow_redirects(false) // a redirect would take the key along
            .with_body(body);
        let post = through_proxy(post, &endpoint())?;
        let response = wait_for(seconds("AGENT_WAIT"), move || receive(post.send_lazy()?));
        // Extra: after a summary, or a failure that another try may mend, we go round again.
        if let Some(reply) = accept_or_retry(response)?
            && let Some(message) = at(&reply, &["choices", "0", "message"])
        {
            return Ok(message.clone());
        }
    }
}

// --- The loop ---
// The list of messages is all the state that there is. A reply with no calls ends the recursion.
// A reply with calls gets their results, and the model is asked again.

fn agent_loop(mut messages: Vec<JsonValue>, memory: Option<&Path>) -> Fallible<Vec<JsonValue>> {
    take_step()?; // Extra: a question may take only so many
    let message = call_model(&messages)?;
    messages.push(message.clone());
    if calls_in(&message).is_empty() {
        return Ok(messages);
    }
    trace(text_at(&message, &["content"]));
    for call in calls_in(&message) {
        remember(&messages, memory)?; // Extra: saved as we go, so a crash loses nothing
        messages.push(execute(call)?);
    }
    remember(&messages, memory)?;
    agent_loop(messages, memory)
}

// --- Memory ---
// The file holds the very list that the loop works on. With no file, nothing is kept.

const SYSTEM_PROMPT: &str = "You can run Common Lisp with the tool lisp-eval. Whenever an answer \
    can be worked out, work it out. This conversation is saved and goes on in later runs, as do \
    the functions and variables that you define, so give them docstrings.";

fn remember(messages: &[JsonValue], memory: Option<&Path>) -> Fallible<()> {
    let Some(file) = memory else { return Ok(()) };
    save(file, &indented_json(messages))
}

/// Refuses a file that is not a memory, so that it is never overwritten.
fn recall(memory: Option<&Path>) -> Fallible<Vec<JsonValue>> {
    let fresh = vec![obj(&[("role", "system"), ("content", SYSTEM_PROMPT)])];
    let Some(file) = memory else { return Ok(fresh) };
    let Some(text) = read_text(file)?.filter(|text| !text.trim().is_empty()) else {
        return Ok(fresh);
    };
    let problem = match parse_json(&text) {
        Ok(JsonValue::Array(all)) if all.is_empty() => return Ok(fresh),
        Ok(JsonValue::Array(all)) if all.iter().all(|it| at(it, &["role"]).is_some()) => {
            return Ok(all);
        }
        Ok(_) => "it is not a list of messages".into(),
        Err(failure) => failure.words,
    };
    fail(
        Kind::Fatal,
        format!("{} is not a memory, and is left as it is: {problem}", file.display()),
    )
}

fn forget() -> Fallible<String> {
    if let Some(file) = memory_file() {
        let _lock = lock_memory()?;
        recall(Some(file))?; // so that nothing but a memory is deleted
        for ending in [".skills.lisp", ".summaries.json", ".branches", ".past.json", ".input.txt"] {
            delete(&beside(file, ending))?;
        }
        delete(file)?;
    }
    Ok("Memory wiped.".into())
}

// --- Entry point ---

/// One question: recall, add it, loop, remember. The answer is the last message.
fn run(question: &str) -> Fallible<String> {
    let _lock = lock_memory()?; // Extra: runs on one memory take turns
    let mut messages = recall(memory_file())?;
    prepare_question(&messages)?; // Extra: loads the skills, and starts counting steps
    messages.push(obj(&[("role", "user"), ("content", question), ("date", &now())]));
    converse(messages, memory_file())
}

/// A sub-agent is no more than this, on messages and a file of its own.
fn converse(messages: Vec<JsonValue>, memory: Option<&Path>) -> Fallible<String> {
    let _conversation = begin_conversation(memory);
    let history = agent_loop(messages, memory)?;
    let answer = history.last().map_or("", |message| text_at(message, &["content"]));
    let answer = answer.trim_start_matches(['\r', '\n']).trim_end();
    // An answer has been paid for, so it is shown even if it cannot be saved.
    remember(&history, memory).inspect_err(|_| show_unsaved(answer))?;
    Ok(answer.into())
}

fn main() {
    // `supervise` keeps the time, and turns a failure into a message and an exit status.
    supervise(|| match read_settings()? {
        "question" => match gather_question()? {
            Some(question) => show(&run(&question)?),
            None => Ok(()),
        },
        "--eval" => run_typed(setting("--eval").unwrap_or_default()),
        "--forget" => show(&forget()?),
        "--help" => show(HELP.trim_end()),
        "--version" => show(concat!("lisp-agent ", env!("CARGO_PKG_VERSION"))),
        // Extra: the prompt, --think, --undo and --history are Lisp, which calls `run` as needed.
        _ => policy("AGENT-COMMAND", Vec::new).map(drop),
    })
}
