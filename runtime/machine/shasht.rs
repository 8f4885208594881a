//! The loop of `shasht:read-json`: nesting, strings and everyday numbers. Other tokens and the
//! errors are left to the functions that it calls in `lisp/libraries/json.lisp`.

use super::{
    CharCode, Outcome, Value, Value::*, call, check_limits, each_width, equal_table, float,
    from_codes, get, id, intern, object, pair, primitives, string, to_char, weigh,
};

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
                let key = this.quoted()?;
                this.expect(':', 1)?;
                Ok((key, this.value(room - 1)?))
            })?),
            Some('"') => self.quoted(),
            _ => self.number().map_or_else(|| self.ask("%JSON-TOKEN", &[]), Ok),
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

    fn number(&mut self) -> Option<Value> {
        let inside = |next: &char| next.is_ascii_alphanumeric() || "+-.".contains(*next);
        let word: String = self.text[self.at..].iter().map(to_char).take_while(inside).collect();
        let decimal = || word.parse().ok().filter(|_| word.contains('.')).and_then(float);
        let value = word.parse().ok().map(Int).or_else(decimal)?;
        if let [b'0', b'0'..=b'9', ..] = word.as_bytes() {
            return None; // or else `[1,000]` would be two numbers
        }
        self.at += word.len();
        Some(value)
    }

    /// Unlike tinyjson, this takes a raw line break, and makes half a surrogate pair U+FFFD.
    fn quoted(&mut self) -> Outcome {
        self.at += 1;
        let rest = &self.text[self.at..];
        let plain = rest.iter().take_while(|code| !matches!(to_char(*code), '"' | '\\')).count();
        if rest.get(plain).map(to_char) == Some('"') {
            self.at += plain + 1;
            return Ok(from_codes(&rest[..plain]));
        }
        let mut units = vec![];
        loop {
            match self.take(Some, "a quote")? {
                '"' => return Ok(string(String::from_utf16_lossy(&units))),
                '\\' => units.push(self.escaped()?),
                other => units.extend(other.encode_utf16(&mut [0; 2]).iter()),
            }
        }
    }

    /// Reads what follows a backslash, which stands for one unit of UTF-16.
    fn escaped(&mut self) -> Outcome<u16> {
        match self.take(|letter| "\"\\/bfnrtu".find(letter), "an escape")? {
            which @ ..8 => Ok(b"\"\\/\x08\x0c\n\r\t"[which].into()),
            _ => (0..4).try_fold(0, |unit, _| {
                Ok(unit * 16 + self.take(|digit| digit.to_digit(16), "four hex digits")? as u16)
            }),
        }
    }

    /// Takes a character, and returns its `meaning`. It is a fault if it has none.
    fn take<T: Default>(&mut self, meaning: impl Fn(char) -> Option<T>, what: &str) -> Outcome<T> {
        let Some(meant) = self.text.get(self.at).map(to_char).and_then(meaning) else {
            return self.ask("%JSON-FAULT", &[string(what)]).map(|_| T::default());
        };
        self.at += 1;
        Ok(meant)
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
