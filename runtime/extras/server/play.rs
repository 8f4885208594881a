//! --play: a person takes the model's place. `play` is called instead of `post`.

use crate::runtime::extras::json::{content, has_role, items_at};
use crate::runtime::os::{self, Fallible, Kind};
use crate::{at, obj, quoted, text_at};
use std::io::{self, BufRead, IsTerminal};
use std::sync::Once;
use tinyjson::JsonValue;

const HOW_TO_PLAY: &str = "You are the model: reply with (Lisp) to call the tool, or with words.";

pub fn play(request: &JsonValue) -> Fallible<JsonValue> {
    if io::stdin().is_terminal() {
        os::write_error(&os::visible(&(what_the_model_sees(request) + "model> ")));
    }
    let line = read_reply()?;
    let message = if line.starts_with('(') {
        let tool = at(request, &["tools", "0", "function"]).unwrap_or(&JsonValue::Null);
        let arguments = obj([(text_at(tool, &["parameters", "required", "0"]), line.into())]);
        let name = quoted(text_at(tool, &["name"]));
        let call = obj([("function", obj([("name", name), ("arguments", arguments)]))]);
        obj([("content", JsonValue::Null), ("tool_calls", vec![call].into())])
    } else {
        obj([("content", line.into())])
    };
    Ok(obj([("choices", vec![obj([("message", message)])].into())]))
}

fn read_reply() -> Fallible<String> {
    os::reset_spinner(false);
    for line in io::stdin().lock().split(b'\n') {
        let (line, _) = os::decode(os::hide_keys(line?));
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            os::reset_spinner(true);
            return Ok(line.into());
        }
    }
    os::fail(Kind::Fatal, "stdin ended before the answer, which is a line that starts with no (.")
}

/// The messages since the last reply. The first time, the tools and the system message come too.
fn what_the_model_sees(request: &JsonValue) -> String {
    static INTRODUCTION: Once = Once::new();
    let show = |message| format!("[{}] {}\n", text_at(message, &["role"]), content(message));
    let messages = items_at(request, &["messages"]);
    let (system, rest) = messages.split_at(usize::from(messages.len() > 1));
    let last_reply = rest.iter().rposition(|it| has_role(it, "assistant"));
    let new = &rest[last_reply.map_or(0, |last| last + 1)..];
    let mut seen = String::from_iter(new.iter().map(show));
    INTRODUCTION.call_once(|| {
        let describe = |tool| {
            let [name, use_] = ["name", "description"].map(|it| text_at(tool, &["function", it]));
            format!("[the tool {name}] {use_}\n")
        };
        let mut start = Vec::from_iter(items_at(request, &["tools"]).iter().map(describe));
        start.extend(system.iter().map(show));
        start.extend(last_reply.map(|last| format!("[{} earlier messages]\n", last + 1)));
        seen = format!("{}\n{seen}\n{HOW_TO_PLAY}\n", start.join("\n"));
    });
    seen
}
