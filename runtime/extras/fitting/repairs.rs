//! Making any history one that a strict server accepts. The memory may have been cut short by a
//! crash, written by another model or edited by hand.

use super::entry::{Entry, Kind, question_in};
use crate::runtime::extras::json::{self, call_text, content, has_role, items_at, message};
use crate::runtime::extras::server::Fallback;
use crate::{SYSTEM_PROMPT, at, calls_in, quoted, text_at};
use tinyjson::JsonValue;

const INTERRUPTED: &str =
    "ERROR: The run was interrupted. This call may have had some effect, and was not run again.";

/// `is_whole` says that `call_model` has left out nothing, such as the system prompt, on purpose.
pub fn repaired(entries: Vec<Entry>, is_whole: bool) -> Vec<Entry> {
    let mut rest = entries.into_iter().peekable();
    let system = rest.next_if(|first| has_role(&first.message, "system")).map(|it| it.message);
    let mut system = system.unwrap_or(message("system", if is_whole { SYSTEM_PROMPT } else { "" }));
    json::set(&mut system, "role", quoted("system"));
    let mut repaired = vec![Entry { message: system, number: None, kind: Kind::Dependent }];
    while let Some(first) = rest.next() {
        let next_result = || rest.next_if(|entry| entry.kind == Kind::Dependent);
        let results = Vec::from_iter(std::iter::from_fn(next_result));
        let number = first.number;
        let is_answer = first.kind == Kind::Reply && calls_in(&first.message).is_empty();
        match first.kind {
            Kind::Question => repaired.push(repaired_question(first)),
            Kind::Reply => repaired.extend(repaired_reply(first, results)),
            // The list begins with results whose call is gone.
            Kind::Dependent => {
                let message = results_as_text(&[vec![first], results].concat());
                repaired.push(Entry { message, number, kind: Kind::Question });
            }
        }
        // Some servers accept a question only after an answer.
        let is_question = |next: &Entry| next.kind == Kind::Question && next.number.is_some();
        if !is_answer && number.is_some() && rest.peek().is_some_and(is_question) {
            let message = message("assistant", "(No answer was given.)");
            repaired.push(Entry { message, number, kind: Kind::Dependent });
        }
    }
    repaired
}

fn repaired_question(mut question: Entry) -> Entry {
    if question.number.is_some() {
        json::set(&mut question.message, "role", quoted("user")); // a server may not know others
    }
    json::remove(&mut question.message, &["tool_calls"]);
    fill_if_empty(&mut question.message);
    question
}

fn is_blank(message: &JsonValue) -> bool {
    content(message).trim().is_empty() && items_at(message, &["content"]).is_empty()
}

fn fill_if_empty(message: &mut JsonValue) {
    if is_blank(message) {
        json::set(message, "content", quoted("(empty)"));
    }
}

/// Returns a reply, after any corrections that led to it, and exactly one result for each call.
fn repaired_reply(reply: Entry, mut results: Vec<Entry>) -> Vec<Entry> {
    let Entry { message: mut reply, number, .. } = reply;
    let dependent = |message| Entry { message, number, kind: Kind::Dependent };
    let corrections = items_at(&reply, &["corrections"]).to_vec();
    json::set(&mut reply, "role", quoted("assistant"));
    let mut answers = vec![];
    if let Some(calls) = json::items_mut(&mut reply, "tool_calls").filter(|it| !it.is_empty()) {
        answers.extend(calls.iter().map(|call| {
            let answers_it = |it: &Entry| at(&it.message, &["tool_call_id"]) == at(call, &["id"]);
            let found = results.iter().position(answers_it).map(|i| results.remove(i));
            found.unwrap_or_else(|| dependent(message("tool", INTERRUPTED)))
        }));
        json::complete_calls(calls, |i| format!("call{i:05}"));
        for (call, answer) in calls.iter_mut().zip(&mut answers) {
            repair_call(call);
            answer.number = number.and(answer.number).or(number);
            json::set(&mut answer.message, "role", quoted("tool"));
            json::set(&mut answer.message, "tool_call_id", call["id"].clone());
            fill_if_empty(&mut answer.message);
        }
        // Beside calls, "" is sent as it came, unless the server wants only what all accept.
        let is_empty_string = at(&reply, &["content"]) == Some(&quoted(""));
        if is_blank(&reply) && (!is_empty_string || Fallback::NoExtraFields.is_taken()) {
            json::set(&mut reply, "content", JsonValue::Null);
        }
    } else {
        json::remove(&mut reply, &["tool_calls"]);
        fill_if_empty(&mut reply);
    }
    let messages = corrections.into_iter().chain([reply]);
    let mut step = Vec::from_iter(messages.map(dependent).chain(answers));
    step[0].kind = Kind::Reply;
    step
}

fn repair_call(call: &mut JsonValue) {
    json::set_arguments(call, json::valid_arguments(call).unwrap_or_else(|| "{}".into()));
    let name = text_at(call, &["function", "name"]);
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if !(1..=64).contains(&name.len()) || !name.bytes().all(is_allowed) {
        json::set(&mut call["function"], "name", quoted("unknown"));
    }
}

/// After a change of model, a server may refuse what another wrote: its ids or its reasoning. Then
/// the steps before the current question are retold in plain words.
pub fn with_calls_as_text(mut entries: Vec<Entry>) -> Vec<Entry> {
    if !Fallback::CallsAsText.is_taken() {
        return entries;
    }
    let current = entries.split_off(question_in(&entries));
    let is_result = |entry: &Entry| has_role(&entry.message, "tool");
    let retold = |group: &[Entry]| {
        let mut entry = group[0].clone();
        if is_result(&entry) {
            entry.message = results_as_text(group);
        } else if has_role(&entry.message, "assistant") {
            let mut text = content(&entry.message).into_owned();
            let calls = Vec::from_iter(calls_in(&entry.message).iter().map(call_text));
            if !calls.is_empty() {
                text += &format!("\n(With the tool, I ran: {})", calls.join(" And: "));
            }
            entry.message = message("assistant", text.trim_start());
        }
        entry
    };
    entries.chunk_by(|a, b| is_result(a) && is_result(b)).map(retold).chain(current).collect()
}

fn results_as_text(results: &[Entry]) -> JsonValue {
    let lines = results.iter().map(|it| format!("The tool returned: {}", content(&it.message)));
    message("user", &Vec::from_iter(lines).join("\n"))
}
