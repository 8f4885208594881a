//! How the reader in `main.rs` and the one in Lisp take turns on the model's text. Lisp asks for each
//! form with `%read-form`, and `main.rs` hands back what it does not know with `read_in_lisp`.

use super::{Outcome, Thrown, Value, Value::*, call, intern, pair, primitives, text};
use crate::{Author, read};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

/// A text that is being read.
struct Source {
    stream: Value,
    text: String,
    /// A place in the text, in characters as Lisp counts, and in bytes as Rust does.
    place: Cell<(usize, usize)>,
    /// What Lisp has made of the plain tokens in this form. Large data has the same few many times.
    tokens: RefCell<HashMap<String, Value>>,
    has_thrown: Cell<bool>,
}

thread_local! {
    static SOURCE: RefCell<Option<Rc<Source>>> = const { RefCell::new(None) };
}

primitives! { READING:
    "%WITH-SOURCE" [stream, contents @ Str(_), function] => with_source(stream, text(contents), function);
    // This returns (form . end), or NIL if Lisp has to read the form.
    "%READ-FORM" [stream, Int(start)] => {
        let source = SOURCE.with_borrow(Clone::clone).filter(|source| source.stream == *stream);
        source.map_or(Ok(Nil), |source| source.read_form(*start as usize))
    };
}

/// Calls `function`, which may then use `%read-form` on `stream`.
fn with_source(stream: &Value, text: String, function: &Value) -> Outcome {
    let (place, tokens, has_thrown) = Default::default();
    let source = Source { stream: stream.clone(), text, place, tokens, has_thrown };
    let outer = SOURCE.replace(Some(source.into()));
    let outcome = call(function.clone(), &[]);
    SOURCE.set(outer);
    outcome
}

impl Source {
    fn read_form(&self, start: usize) -> Outcome {
        let mut rest = self.after(start);
        // The same token may mean something else in the next form, or after #+.
        let outer_tokens = self.tokens.take();
        let form = read(&mut rest, Author::Model);
        self.tokens.replace(outer_tokens);
        match form {
            None if self.has_thrown.take() => Err(Thrown),
            None => Ok(Nil),
            Some(form) => Ok(Cons(pair(form, Int(self.position_of(rest) as i64)))),
        }
    }

    /// The text from a character on. Reading goes forwards, so counting starts from the last place.
    fn after(&self, position: usize) -> &str {
        let (known, byte) = Some(self.place.get()).filter(|it| it.0 <= position).unwrap_or((0, 0));
        let mut characters = self.text[byte..].chars();
        let skipped = characters.by_ref().take(position - known).count();
        self.place.set((known + skipped, self.text.len() - characters.as_str().len()));
        characters.as_str()
    }

    fn position_of(&self, rest: &str) -> usize {
        let end = self.text.len() - rest.len();
        let (known, byte) = Some(self.place.get()).filter(|it| it.1 <= end).unwrap_or((0, 0));
        self.place.set((known + self.text[byte..end].chars().count(), end));
        self.place.get().0
    }
}

/// Has Lisp read the form at the front of `text`, which starts with `token`.
pub fn read_in_lisp(text: &mut &str, token: &str) -> Option<Value> {
    let source = SOURCE.with_borrow(Clone::clone)?;
    if let Some(known) = source.tokens.borrow().get(token) {
        *text = &text[token.len()..];
        return Some(known.clone());
    }
    let start = source.position_of(text);
    let outcome = call(intern("%READ-AT"), &[source.stream.clone(), Int(start as i64)]);
    source.has_thrown.set(outcome.is_err());
    let [form, Int(end)] = &super::elements(&outcome.ok()?)?[..] else { return None };
    let length = text.len().checked_sub(source.after(*end as usize).len())?;
    if length == token.len() && !token.starts_with('#') {
        source.tokens.borrow_mut().insert(token.into(), form.clone());
    }
    *text = &text[length..];
    Some(form.clone())
}

/// Models write "\d" and "\n" as in other languages. The result of the call points that out.
pub fn note_escape(character: char) -> char {
    if !"\"\\".contains(character)
        && let Some(source) = SOURCE.with_borrow(Clone::clone)
    {
        // This fails only at a limit, which stops the reading anyway.
        _ = call(intern("%NOTE-ESCAPE"), &[Char(character as i64), source.stream.clone()]);
    }
    character
}
