//! The loop of `shasht:read-json`: nesting, and everyday strings and numbers. Other tokens and the
//! errors are left to the functions that it calls in `lisp/libraries/json.lisp`.

use super::{
    CharCode, Outcome, Value, Value::*, call, check_limits, each_width, equal_table, float,
    from_codes, get, id, intern, object, pair, primitives, string, to_char, weigh,
};
use tinyjson::JsonValue;

struct Reader<'a, C> {
    stream: &'a Value,
    text: &'a [C],
    at: usize,
}

primitives! { JSON_READING:
    "%READ-JSON" [stream, Str(text), Int(at)] => each_width!(text.borrow().codes(), text => {
        let mut reader = Reader { stream, text, at: text.len().min(*at as usize) };
        reader.value(1000).map(|value| Cons(pair(value, Int(reader.at as i64))))
    });
}

impl<C: CharCode> Reader<'_, C> {
    /// Reads a value that nests at most `room` deep.
    fn value(&mut self, room: i64) -> Outcome {
        check_limits()?;
        match self.peek() {
            Some('[' | '{') if room <= 0 => self.ask("%JSON-FAULT", &[string("less nesting")]),
            Some('[') => Ok(object(Nil, self.items(']', |this| this.value(room - 1))?)),
            Some('{') => equal_table(self.items('}', |this| {
                this.expect('"', 0)?;
                let key = this.value(0)?;
                this.expect(':', 1)?;
                Ok((key, this.value(room - 1)?))
            })?),
            _ => self.plain_token().map_or_else(|| self.ask("%JSON-TOKEN", &[]), Ok),
        }
    }

    fn items<T>(&mut self, end: char, item: impl Fn(&mut Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        let mut items = vec![];
        self.at += 1;
        while self.peek() != Some(end) {
            if !items.is_empty() {
                self.expect(',', 1)?;
            }
            let _so_far = weigh(size_of_val(&items[..])); // for the next check of the limits
            items.push(item(self)?);
        }
        self.at += 1;
        Ok(items)
    }

    fn plain_token(&mut self) -> Option<Value> {
        let rest = self.text.get(self.at..)?;
        let (value, length) = if self.peek()? == '"' { quoted(rest)? } else { number(rest)? };
        self.at += length;
        Some(value)
    }

    /// Skips blanks, and returns the character after them.
    fn peek(&mut self) -> Option<char> {
        let rest = self.text.get(self.at..)?.iter().map(to_char);
        self.at += rest.take_while(char::is_ascii_whitespace).count();
        self.text.get(self.at).map(to_char)
    }

    /// Checks that `wanted` is next, and moves on by `skip` characters.
    fn expect(&mut self, wanted: char, skip: usize) -> Outcome<()> {
        if self.peek() != Some(wanted) {
            self.ask("%JSON-FAULT", &[Char(wanted as i64)])?;
        }
        self.at += skip;
        Ok(())
    }

    /// Lets Lisp read on from here. It returns a value and the position after it.
    fn ask(&mut self, function: &str, more: &[Value]) -> Outcome {
        let args = [&[self.stream.clone(), Int(self.at as i64)], more].concat();
        let Cons(answer) = call(intern(function), &args)? else { return Ok(Nil) };
        self.at = (id(&get(&answer.cdr)) as usize).min(self.text.len());
        Ok(get(&answer.car))
    }
}

/// The string that starts `text`, and its length there, if it keeps strictly to the standard.
fn quoted(text: &[impl CharCode]) -> Option<(Value, usize)> {
    let (mut end, mut has_escapes) = (1, false);
    while to_char(text.get(end)?) != '"' {
        let is_escape = to_char(&text[end]) == '\\';
        has_escapes |= is_escape;
        end += if is_escape { 2 } else { 1 };
    }
    let decoded = || text[..=end].iter().map(to_char).collect::<String>().parse::<JsonValue>().ok();
    let value =
        if has_escapes { string(decoded()?.get::<String>()?) } else { from_codes(&text[1..end]) };
    Some((value, end + 1))
}

fn number(text: &[impl CharCode]) -> Option<(Value, usize)> {
    let inside = |next: &char| next.is_ascii_alphanumeric() || "+-.".contains(*next);
    let word: String = text.iter().map(to_char).take_while(inside).collect();
    let decimal = || word.parse().ok().filter(|_| word.contains('.')).and_then(float);
    Some((word.parse().ok().map(Int).or_else(decimal)?, word.len()))
}
