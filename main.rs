//! lisp-agent: an AI agent whose only tool is `eval`, and the Lisp that it runs on.
//!
//!     cargo run -- --play "What is 2 to the 100th?"     (needs no key: you are the model)
//!
//! The agent comes first. It follows Jamie Beach's `agent.lisp` part for part, and its heart is
//! `agent_loop`. Then come a reader and an evaluator. The rest is what the original got from SBCL:
//! Common Lisp written in itself (`runtime/lisp/`), over more Rust (`runtime/machine/`).
//!
//! All that the original lacks is a detour through `extras`, and can be cut out. In place of
//! `extras::name(x, f)` write `f(x)`, and delete any other line that names `extras`.
//! `runtime/README.md` has more exercises.

mod runtime;

use runtime::os::{Fallible, Kind}; // a `Fallible` may hold a failure that ends the question
use runtime::{door, extras, machine, os};
use std::path::Path;
use tinyjson::JsonValue;

// --- Settings ---

const ENDPOINT: &str = "https://openrouter.ai/api/v1/chat/completions";
const MODEL: &str = "~anthropic/claude-sonnet-latest";
const MEMORY: &str = "memory.json";

fn endpoint() -> String {
    os::tidy_url(&os::env_var("AGENT_ENDPOINT").unwrap_or(ENDPOINT.into()))
}

fn model() -> String {
    os::env_var("AGENT_MODEL").unwrap_or(MODEL.into())
}

// --- Building and reading JSON ---

/// As in `obj([("role", quoted("user")), ("age", 7.0.into())])`.
fn obj<const N: usize>(fields: [(&str, JsonValue); N]) -> JsonValue {
    JsonValue::Object(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn quoted(text: &str) -> JsonValue {
    JsonValue::String(text.into())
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

const DESCRIPTION: &str = "Run Common Lisp. Returns what it prints, and its last value. Examples: \
    (expt 2 100), (defun square (x) (* x x)), (length (parse-csv *input*)), (dex:get url). Floats \
    are doubles. JSON's null is :null, which is true in a test, and NIL is written as false, so an \
    empty array is #(). *input* is the latest piped data. Your functions will be run on other \
    data, so let them read *input*, not a variable made from it. parse-csv returns a list of rows, \
    header first, each a list of strings, and (write-csv rows) returns CSV text. \
    (emit text) writes any amount straight to the user's stdout: use it for data that they want \
    as a file. There are also (parse-number text :exact t), (html-text html :links t), (skills), \
    (agent task) for a sub-agent, and (ask-each prompts), which puts a list of strings to a model \
    side by side and returns its answers: use it to judge many rows. The packages dex, quri, \
    shasht, uiop, cl-ppcre, alexandria and split-sequence are loaded.";

/// What the model is told of a tool that takes one string.
fn tool(name: &str, description: &str, parameter: &str, meaning: &str) -> JsonValue {
    let schema = obj([("type", quoted("string")), ("description", quoted(meaning))]);
    let parameters = obj([
        ("type", quoted("object")),
        ("properties", obj([(parameter, schema)])),
        ("required", vec![quoted(parameter)].into()),
    ]);
    let function =
        [("name", quoted(name)), ("description", quoted(description)), ("parameters", parameters)];
    obj([("type", quoted("function")), ("function", obj(function))])
}

fn tools() -> Vec<JsonValue> {
    vec![tool("lisp-eval", DESCRIPTION, "form", "One or more Common Lisp forms")]
}

/// Source text in, printed result out. An error is a result too, for the model to learn from.
fn lisp_eval(form: &str) -> Fallible<door::Evaluation> {
    // The Lisp function `%toplevel` reads each form, hands it to `eval` below, and prints.
    door::run_in_sandbox("%TOPLEVEL", form)
}

fn calls_in(message: &JsonValue) -> &[JsonValue] {
    at(message, &["tool_calls"]).and_then(JsonValue::get::<Vec<_>>).map_or(&[], Vec::as_slice)
}

/// A call's arguments are JSON inside a JSON string: `"{\"form\": \"(+ 1 2)\"}"`.
fn argument(call: &JsonValue, name: &str) -> Option<String> {
    let arguments = os::parse_json(text_at(call, &["function", "arguments"])).ok()?;
    at(&arguments, &[name])?.get().cloned()
}

/// Runs one tool call, and returns the message that answers it.
fn execute(call: &JsonValue) -> Fallible<JsonValue> {
    let name = text_at(call, &["function", "name"]);
    let form = argument(call, "form");
    let mut result = match (name, &form) {
        ("lisp-eval", Some(form)) => extras::keep_skills(form, lisp_eval)?,
        ("lisp-eval", None) => door::failed("Nothing was run: send JSON with the string \"form\"."),
        _ => door::failed(&format!("There is no tool called {name}. Use lisp-eval.")),
    };
    let arguments = text_at(call, &["function", "arguments"]);
    os::trace_call(&form.unwrap_or(format!("{name} {arguments}")), &result.text);
    extras::point_out_repeats(call, &mut result);
    let id = quoted(text_at(call, &["id"]));
    Ok(obj([("role", quoted("tool")), ("tool_call_id", id), ("content", result.text.into())]))
}

// --- The model ---
// The server remembers nothing. Each request holds the tools and the conversation so far, and the
// reply holds one more message.

fn post(request: &JsonValue) -> Fallible<JsonValue> {
    let http = minreq::post(endpoint())
        .with_headers(os::authorization(&endpoint())?) // "Authorization: Bearer" and the key
        .with_header("Content-Type", "application/json")
        .with_header("User-Agent", os::USER_AGENT)
        .with_follow_redirects(false) // a redirect would take the key along
        .with_body(os::json_text(request, false));
    os::json_in(os::send(http, &endpoint())?)
}

fn call_model(messages: &[JsonValue]) -> Fallible<JsonValue> {
    let request = obj([
        ("model", model().into()),
        ("tools", tools().into()),
        ("messages", messages.to_vec().into()),
    ]);
    // The detour applies -m and -o, tells the model the date and its skills, summarises what no
    // longer fits, and tries again after a failure. It is also where --play and --dry-run take the
    // place of `post`, so without it they would send a real request.
    let reply = extras::fit_and_retry(&request, post)?;
    let Some(message) = at(&reply, &["choices", "0", "message"]) else {
        return os::fail(Kind::Fatal, format!("no message in {}", os::json_text(&reply, false)));
    };
    Ok(message.clone())
}

// --- The loop ---
// The conversation is just a list of messages. A reply with no calls ends the recursion. A reply
// with calls gets their results, and the model is asked again.

fn agent_loop(mut messages: Vec<JsonValue>) -> Fallible<Vec<JsonValue>> {
    extras::count_step(&messages)?; // against AGENT_STEPS, and for the transcript
    let message = call_model(&messages)?;
    messages.push(message.clone());
    if calls_in(&message).is_empty() {
        return Ok(messages);
    }
    os::trace(text_at(&message, &["content"]));
    for call in calls_in(&message) {
        extras::save_progress(&messages)?; // so that a crash loses nothing
        messages.push(execute(call)?);
    }
    extras::save_progress(&messages)?;
    agent_loop(messages)
}

// --- Memory ---
// The file holds the very list that the loop works on.

/// This is a memory's first message, so after a change to it, start a new one with --new.
const SYSTEM_PROMPT: &str = "You can run Common Lisp with the tool lisp-eval. Whenever an answer \
    can be worked out, work it out. This conversation is saved and goes on in later runs, as do \
    the functions and variables that you define, so give them docstrings.";

fn remember(messages: &[JsonValue], memory: &Path) -> Fallible<()> {
    os::save(memory, os::indented_json(messages))
}

/// Refuses a file that is not a memory, so that it is never sent, overwritten or deleted.
fn recall(memory: &Path) -> Fallible<Vec<JsonValue>> {
    let text = os::read_text(memory)?.filter(|text| !text.trim().is_empty());
    let problem = match os::parse_json(text.as_deref().unwrap_or("[]")) {
        Ok(JsonValue::Array(all)) if all.is_empty() => {
            return Ok(vec![obj([("role", quoted("system")), ("content", quoted(SYSTEM_PROMPT))])]);
        }
        Ok(JsonValue::Array(all)) if all.iter().all(is_message) => return Ok(all),
        Ok(_) => "it is not a conversation".into(),
        Err(failure) => failure.words,
    };
    let words = format!("{} is not a memory, and is left as it is: {problem}.", memory.display());
    os::fail(Kind::Fatal, words + " AGENT_MEMORY can name another file.")
}

fn is_message(item: &JsonValue) -> bool {
    let role = text_at(item, &["role"]).trim().to_lowercase();
    ["system", "developer", "user", "assistant", "tool"].contains(&role.as_str())
        && (at(item, &["content"]).is_some() || at(item, &["tool_calls"]).is_some())
}

fn forget(memory: &Path) -> Fallible<String> {
    recall(memory)?; // so that nothing but a memory is deleted
    let _lock = extras::forget_side_files(memory)?;
    os::delete(memory)?;
    Ok("Memory wiped.".into())
}

// --- Entry point ---

/// One question: recall, add it, loop, remember.
fn run(question: &str, memory: &Path) -> Fallible<String> {
    let _turn = extras::take_turn(memory)?; // locks it; the extras below need a turn
    let mut messages = recall(memory)?;
    messages.push(obj([("role", quoted("user")), ("content", quoted(question))]));
    extras::prepare_question(&mut messages)?; // loads the skills, and adds the date and any data
    let history = agent_loop(messages)?;
    remember(&history, memory)?;
    Ok(answer_in(&history).into())
}

fn answer_in(history: &[JsonValue]) -> &str {
    let answer = history.last().map_or("", |message| text_at(message, &["content"]));
    answer.trim_start_matches(['\r', '\n']).trim_end()
}

fn obey(words: &[String], memory: &Path) -> Fallible<()> {
    os::show(&if words == ["--forget"] { forget(memory)? } else { run(&words.join(" "), memory)? })
}

fn main() {
    // `supervise` keeps the time, and turns a failure into a message and an exit status.
    os::supervise(|| {
        let memory = os::env_var("AGENT_MEMORY").unwrap_or(MEMORY.into());
        extras::flags_and_modes(&os::arguments()?, Path::new(&memory), obey)
    })
}

// --- The reader: text in, lists out ---
// It reads the library, and the code that the model writes. It knows the common syntax, and hands
// the rest to a reader in Lisp (`runtime/lisp/text/reader.lisp`), which is itself read by this.
//
// A `Value` (`machine/value.rs`) is a Lisp object: `Nil`, `Int`, a `Cons` of two values, the `Name`
// of a symbol, and so on. `intern` gives the one symbol that has a given name.

use machine::Value::{self, Char, Closure, Cons, Int, Name, Nil, True};
use machine::Value::{Several, Shared, TailCall, Unbound}; // which Lisp never sees
use machine::{Outcome, Symbol, elements, get, intern, list, prepend};
use std::rc::Rc;

/// `'x` is short for `(quote x)`, and so on.
const PREFIXES: [(&str, &str); 5] =
    [("'", "QUOTE"), ("#'", "FUNCTION"), ("`", "%QUASI"), (",@", "%SPLICE"), (",", "%UNQUOTE")];

/// Who wrote a text or a form. The library keeps to simple syntax, since it cannot wait for Lisp to
/// read it. Macros ask too, so that the model's `(defvar x)` leaves the library's `x` alone.
#[derive(Clone, Copy, PartialEq)]
enum Author {
    Library,
    Model,
}

/// Reads one form off the front of `text`. After `None`, Lisp reads it again to explain the fault.
fn read(text: &mut &str, author: Author) -> Option<Value> {
    machine::check_limits().ok()?;
    for (prefix, operator) in PREFIXES {
        // Lisp checks that the model's commas are inside its backquotes, so it reads both.
        if (author == Author::Library || !prefix.starts_with(['`', ','])) && eat(text, prefix) {
            return Some(list(&[intern(operator), read(text, author)?]));
        }
    }
    if eat(text, "(") {
        read_list(text, author)
    } else if eat(text, "\"") {
        read_string(text)
    } else {
        read_atom(text, author)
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

fn read_list(text: &mut &str, author: Author) -> Option<Value> {
    let mut items = vec![];
    while !eat(text, ")") {
        if !items.is_empty() && eat(text, ". ") {
            let tail = read(text, author)?; // as in (a b . tail)
            return eat(text, ")").then(|| prepend(&items, tail));
        }
        items.push(read(text, author)?);
    }
    Some(list(&items))
}

fn read_string(text: &mut &str) -> Option<Value> {
    let mut contents = String::new();
    let mut rest = text.chars();
    loop {
        match rest.next()? {
            '"' => break,
            '\\' => contents.push(machine::note_escape(rest.next()?)),
            other => contents.push(other),
        }
    }
    *text = rest.as_str();
    Some(machine::string(contents))
}

fn read_atom(text: &mut &str, author: Author) -> Option<Value> {
    let least = if text.starts_with("#\\") { text.ceil_char_boundary(3) } else { 0 }; // as in #\(
    let ends_token = |it: char| it.is_ascii_whitespace() || "()'\";`,".contains(it);
    let length = text[least..].find(ends_token).map_or(text.len(), |end| least + end);
    let (token, rest) = text.split_at(length);
    let is_float = token.contains(['.', 'e']) && !token.ends_with('.'); // 12. is an integer
    let atom = match token {
        _ if let Ok(integer) = token.parse() => Int(integer),
        _ if is_float && let Some(number) = token.parse().ok().and_then(machine::float) => number,
        // The model's symbols belong to packages, and it may use any syntax that starts with #.
        _ if author == Author::Model => return machine::read_in_lisp(text, token),
        "" => return None,
        "nil" => Nil,
        "t" => True,
        "#\\Space" => Char(' ' as i64),
        "#\\Newline" => Char('\n' as i64),
        "#\\Return" => Char('\r' as i64),
        "#\\Tab" => Char('\t' as i64),
        _ if let [b'#', b'\\', code] = token.as_bytes() => Char(*code as i64),
        _ => intern(token.to_ascii_uppercase()),
    };
    *text = rest;
    Some(atom)
}

// --- The evaluator: lists in, values out ---
// It makes two passes. `analyse` turns a form into a tree of nodes, once. `step` runs that tree, as
// often as need be. They know only a dozen special forms: `runtime/lisp/core/` builds `defun`,
// `let` and the rest from those, as macros, and rewrites a call `(f x)` into `(funcall 'f x)`.
//
// Local variables and arguments all live on one stack. Analysis works out how far below the top
// each variable will be, so at run time there are no names to look up.

/// A form that is ready to run.
pub enum Node {
    Constant(Value),
    /// A variable, this far below the top of the stack.
    Local(usize),
    /// A special form or a primitive: a Rust closure, which holds the nodes of its parts.
    Form(Box<dyn Fn(&mut Stack) -> Outcome>),
}

/// An `Outcome` is a value, or `Err` while a throw is unwinding, as it does for a Lisp error.
fn node(run: impl Fn(&mut Stack) -> Outcome + 'static) -> Node {
    Node::Form(Box::new(run))
}

type Stack = Vec<Value>;
/// During analysis, the name of each slot that a function will have on the stack. A slot that only
/// holds a value for a moment is named `Nil`.
type Frame = Vec<Value>;

/// What all the closures of one `%lambda` share. A closure is this, and the variables of outer
/// functions that it uses, which it is said to capture.
pub struct Code {
    /// The first names the function itself. Then come the required ones, and the optional ones.
    parameters: Vec<Value>,
    required: usize,
    /// Does the last parameter take a list of any further arguments?
    takes_rest: bool,
    body: Node,
    /// The variables that it captures, for saving a closure as source.
    captured_names: Vec<Value>,
}

fn eval(form: &Value, author: Author) -> Outcome {
    // A scope lists the variables in sight, innermost first, and ends in T for the library.
    let scope = list(&[machine::truth(author == Author::Library)]);
    let mut stack = vec![];
    let node = analyse(form, &scope, &mut stack, false)?;
    all_values(&node, &mut stack)
}

/// A form that is not known here, be it a macro or a call, is rewritten by `%expand`, in Lisp.
/// A form may have several values, as `(floor 7 2)` has 3 and 1: `one_value` tells macros that only
/// the first is wanted.
fn analyse(form: &Value, scope: &Value, frame: &mut Frame, one_value: bool) -> Outcome<Node> {
    machine::check_limits()?; // of time, heap and stack
    match form {
        Name(_) if is_local(form, scope) => return Ok(Node::Local(locate(form, frame))),
        Name(_) => {} // a global variable: `%expand` makes it a look at the symbol's slot
        Cons(_) => {
            if let Some([Name(head), args @ ..]) = elements(form).as_deref()
                && let Some(node) = analyse_known(head, args, scope, frame, one_value)?
            {
                return Ok(node);
            }
        }
        _ => return Ok(Node::Constant(form.clone())),
    }
    let expansion =
        machine::call(intern("%EXPAND"), &[form.clone(), scope.clone(), Int(one_value as i64)])?;
    analyse(&expansion, scope, frame, one_value)
}

/// Each special form is one arm, and a new one needs nothing else. The arm analyses the parts, and
/// returns a node that runs them: by `value`, or by `step` for a part that gives the result.
fn analyse_known(
    head: &Rc<Symbol>,
    args: &[Value],
    scope: &Value,
    frame: &mut Frame,
    one_value: bool,
) -> Outcome<Option<Node>> {
    let mut part = |form: &Value, one_value| analyse(form, scope, frame, one_value);
    Ok(Some(match (head.name.as_str(), args) {
        ("QUOTE", [constant]) => Node::Constant(constant.clone()),
        ("IF", [test, yes, no]) => {
            let (test, yes, no) = (part(test, true)?, part(yes, one_value)?, part(no, one_value)?);
            node(move |stack| step(if value(&test, stack)? == Nil { &no } else { &yes }, stack))
        }
        ("PROGN", [forms @ .., last]) => {
            let forms = analyse_each(forms, scope, frame)?;
            let last = analyse(last, scope, frame, one_value)?;
            node(move |stack| run_each(&forms, stack).and_then(|()| step(&last, stack)))
        }
        ("SETQ", [name @ Name(_), new]) if is_local(name, scope) => {
            let (new, depth) = (part(new, true)?, locate(name, frame));
            node(move |stack| {
                let new = value(&new, stack)?;
                let top = stack.len() - 1;
                match &mut stack[top - depth] {
                    Shared(shared) => shared.car.set(new.clone()),
                    slot => *slot = new.clone(),
                }
                Ok(new)
            })
        }
        // (funcall function argument...) only pushes them. `finish` makes the call.
        ("FUNCALL", [_, ..]) => {
            let parts = analyse_pushed(args, scope, frame)?;
            node(move |stack| {
                let start = stack.len();
                push_values(&parts, stack).map(|()| TailCall(start))
            })
        }
        // (%let (name...) (value...) body) leaves its variables for `finish` to clear away.
        ("%LET", [names, values, body]) if let Some(mut names) = elements(names) => {
            let values = analyse_pushed(&elements(values).unwrap_or_default(), scope, frame)?;
            names.resize(values.len(), Nil);
            frame.extend_from_slice(&names);
            let body = analyse(body, &prepend(&names, scope.clone()), frame, one_value)?;
            frame.truncate(frame.len() - names.len());
            node(move |stack| push_values(&values, stack).and_then(|()| step(&body, stack)))
        }
        // (%lambda (self name...) required rest-p body) makes a closure.
        ("%LAMBDA", [names, Int(required), rest, body]) if let Some(names) = elements(names) => {
            let mut own_frame = names.clone();
            let body = analyse(body, &prepend(&names, scope.clone()), &mut own_frame, false)?;
            let outer_names = &own_frame[..own_frame.len() - names.len()]; // added by `locate`
            let depths = Vec::from_iter(outer_names.iter().map(|name| locate(name, frame)));
            let code = Rc::new(Code {
                captured_names: outer_names.to_vec(),
                takes_rest: *rest == True && !names.is_empty(),
                required: *required as usize,
                parameters: names,
                body,
            });
            node(move |stack| {
                let top = stack.len().wrapping_sub(1);
                let captured = depths.iter().map(|depth| share(&mut stack[top - depth])).collect();
                Ok(machine::closure(code.clone(), captured))
            })
        }
        ("%WHILE", [test, body @ ..]) => {
            let (test, body) = (part(test, true)?, analyse_each(body, scope, frame)?);
            node(move |stack| {
                while value(&test, stack)? != Nil {
                    machine::check_limits()?;
                    run_each(&body, stack)?;
                }
                Ok(Nil)
            })
        }
        // The tag and the value wait in `THROW` while `Err` unwinds.
        ("%THROW", [tag, form]) => {
            let (tag, form) = (part(tag, true)?, part(form, false)?);
            node(move |stack| machine::throw(value(&tag, stack)?, all_values(&form, stack)?))
        }
        // This catches what is thrown to its tag. A tail call leaves it first, so where that call
        // might throw here, the macro `block` puts a `%protect` inside.
        ("%BLOCK", [tag, body]) => {
            let (tag, body) = (part(tag, true)?, part(body, false)?);
            node(move |stack| {
                let tag = value(&tag, stack)?;
                let outcome = step(&body, stack);
                let is_ours = |(thrown, _): &(Value, Value)| *thrown == tag;
                let caught = outcome.is_err() && machine::THROW.with_borrow(is_ours);
                if caught { Ok(machine::take_thrown_value()) } else { outcome }
            })
        }
        // This cleans up even after a throw.
        ("%PROTECT", [body, cleanup]) => {
            let (body, cleanup) = (part(body, false)?, part(cleanup, true)?);
            node(move |stack| {
                let height = stack.len();
                let outcome = all_values(&body, stack);
                let interrupted = machine::THROW.replace((Nil, Nil));
                stack.truncate(height);
                value(&cleanup, stack)?;
                machine::THROW.set(interrupted);
                outcome
            })
        }
        // The list of a form's values.
        ("%ALL", [form]) => {
            let form = part(form, false)?;
            node(move |stack| match all_values(&form, stack)? {
                Several(values) => Ok(Cons(values)),
                value => Ok(list(&[value])),
            })
        }
        // By this a macro puts local functions and blocks in sight.
        ("%IN-SCOPE", [scope, body]) => analyse(body, scope, frame, one_value)?,
        // A primitive, such as + or car, is a row in a table: see `machine/primitives.rs`.
        _ if let Some(primitive) = machine::primitive_for(head, args) => {
            (primitive.analyse)(head.clone(), analyse_each(args, scope, frame)?.into())
        }
        _ => return Ok(None),
    }))
}

fn analyse_each(forms: &[Value], scope: &Value, frame: &mut Frame) -> Outcome<Vec<Node>> {
    forms.iter().map(|form| analyse(form, scope, frame, true)).collect()
}

/// Analyses forms whose values stay on the stack: each takes a slot while the next one runs.
fn analyse_pushed(forms: &[Value], scope: &Value, frame: &mut Frame) -> Outcome<Vec<Node>> {
    let mut nodes = vec![];
    for form in forms {
        nodes.push(analyse(form, scope, frame, true)?);
        frame.push(Nil);
    }
    frame.truncate(frame.len() - nodes.len());
    Ok(nodes)
}

fn is_local(name: &Value, scope: &Value) -> bool {
    matches!(machine::member(name, scope), Some(Cons(_)))
}

/// Returns a variable's depth. One that is in sight but not in this frame belongs to an outer
/// function, and is added at the bottom: in `(lambda (x) (+ x n))` the frame is `[n, self, x]`.
/// `%lambda` captures `n` when it makes the closure, and `build_frame` puts it there at each call.
fn locate(name: &Value, frame: &mut Frame) -> usize {
    if !frame.contains(name) {
        frame.insert(0, name.clone());
    }
    frame.iter().rev().take_while(|slot| *slot != name).count()
}

/// Runs a node up to its last call, which it leaves to `finish`: so tail calls take no stack.
#[inline(always)]
fn step(node: &Node, stack: &mut Stack) -> Outcome {
    let found = match node {
        Node::Form(run) => return run(stack),
        Node::Local(depth) => &stack[stack.len() - 1 - depth],
        Node::Constant(value) => value,
    };
    // A variable that a closure has captured lies in a box: see `share`.
    Ok(if let Shared(shared) = found { get(&shared.car) } else { found.clone() })
}

/// Runs a node to the end. If the stack has grown, there is a call to make or a `%let` to clear.
#[inline(always)]
fn all_values(node: &Node, stack: &mut Stack) -> Outcome {
    let base = stack.len();
    let result = step(node, stack)?;
    if stack.len() == base { Ok(result) } else { finish(result, base, stack) }
}

/// Runs a node to the end, for its first value.
#[inline(always)]
fn value(node: &Node, stack: &mut Stack) -> Outcome {
    let result = all_values(node, stack)?;
    Ok(if let Several(values) = result { get(&values.car) } else { result })
}

#[inline(always)]
fn run_each(nodes: &[Node], stack: &mut Stack) -> Outcome<()> {
    for node in nodes {
        value(node, stack)?;
    }
    Ok(())
}

#[inline(always)]
fn push_values(nodes: &[Node], stack: &mut Stack) -> Outcome<()> {
    for node in nodes {
        let value = value(node, stack)?;
        stack.push(value);
    }
    Ok(())
}

/// Moves a variable into a box, so that its frame and its closures see each other's assignments.
fn share(slot: &mut Value) -> Value {
    if !matches!(slot, Shared(_)) {
        *slot = Shared(machine::pair(slot.clone(), Nil));
    }
    slot.clone()
}

/// Makes tail calls until there is a value. Each takes the place of the last, from `base` up.
fn finish(mut result: Value, base: usize, stack: &mut Stack) -> Outcome {
    while let TailCall(start) = result {
        if start > base {
            stack.drain(base..start);
        }
        machine::check_limits()?;
        let callee = match &stack[base] {
            Name(name) => machine::lookup(name, machine::FUNCTION)?,
            other => other.clone(),
        };
        result = match &callee {
            Closure(function) if build_frame(function, base, stack) => {
                step(&function.code.body, stack)?
            }
            _ => machine::call(intern("%BAD-CALL"), &stack[base..])?,
        };
    }
    stack.truncate(base);
    Ok(result)
}

/// Turns `[function, arguments...]` into `[captured..., function, parameters...]`, if they fit.
#[inline(always)]
fn build_frame(function: &machine::Function, base: usize, stack: &mut Stack) -> bool {
    let Code { parameters, required, takes_rest, .. } = &*function.code;
    let given = stack.len() - base; // like `parameters`, this counts the function itself
    if given <= *required || (given > parameters.len() && !takes_rest) {
        return false;
    }
    if given < parameters.len() || *takes_rest {
        let end = base + parameters.len() - *takes_rest as usize;
        let rest = takes_rest.then(|| list(stack.get(end..).unwrap_or(&[])));
        stack.resize_with(end, || Unbound); // marks the optional arguments that are missing
        stack.extend(rest);
    }
    if !function.captured.is_empty() {
        stack.extend_from_slice(&function.captured);
        stack[base..].rotate_right(function.captured.len());
    }
    true
}
