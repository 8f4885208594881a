//! `eprintln!("{value:?}")` shows a value as Lisp, for whoever is changing the Rust. What the model
//! sees comes from the real printer, in `lisp/text/printer.lisp`.

use super::{Value, Value::*, get, print_integer, real, text, to_char};
use std::fmt::{self, Debug, Formatter};

impl Debug for Value {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&show(self, &mut 2000))
    }
}

/// `room` is how many more parts may be shown, which keeps a circular value from going on for ever.
fn show(value: &Value, room: &mut usize) -> String {
    *room = room.saturating_sub(1);
    match value {
        _ if *room == 0 => "...".into(),
        Nil => "NIL".into(),
        True => "T".into(),
        Int(integer) => integer.to_string(),
        Big(_) => text(&print_integer(value, 10).unwrap_or(Nil)),
        Float(_) => format!("{:?}", real(value).unwrap_or_default()),
        Char(code) => format!("#\\{}", to_char(&(*code as u32))),
        Name(symbol) => symbol.name.clone(),
        Str(_) => format!("\"{}\"", text(value).replace('\\', "\\\\").replace('"', "\\\"")),
        Cons(_) => {
            let (mut parts, mut rest) = (vec![], value.clone());
            while let (Cons(pair), 1..) = (&rest, *room) {
                parts.push(show(&get(&pair.car), room));
                rest = get(&pair.cdr);
            }
            parts.extend((rest != Nil).then(|| format!(". {}", show(&rest, room))));
            format!("({})", parts.join(" "))
        }
        Object(record) => {
            let items = Vec::from_iter(record.items.borrow().iter().map(|it| show(it, room)));
            match get(&record.kind) {
                Nil => format!("#({})", items.join(" ")),
                Name(kind) if kind.name == "%RATIO" => items.join("/"),
                kind => format!("#<{} {}>", show(&kind, room), items.join(" ")),
            }
        }
        Closure(_) => "#<FUNCTION>".into(),
        Shared(cell) => show(&get(&cell.car), room),
        Several(values) => format!("#<VALUES {}>", show(&Cons(values.clone()), room)),
        Unbound | Unread(_) => "#<UNBOUND>".into(),
        TailCall(_) => "#<TAIL-CALL>".into(),
    }
}
