//! Symbols, and reading the library lazily: a symbol starts out knowing only where in the library's
//! text its definitions are.

use super::{
    Entry, Outcome, Symbol, Value, Value::*, call, check_limits, get, library, string, throw, weigh,
};
use crate::{Author, eval, read};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::LazyLock;

const VARIABLE: usize = 0;
pub const FUNCTION: usize = 1;
pub const MACRO: usize = 2;
pub const PRIMITIVE: usize = 3;
const SETF: usize = 4;
pub const TYPE: usize = 5;
const SYMBOL_MACRO: usize = 6;

fn slot_filled_by(definer: &str) -> Option<usize> {
    match definer {
        "defvar" | "defconstant" => Some(VARIABLE),
        "defun" | "defgeneric" | "%slot" => Some(FUNCTION),
        "defmacro" | "define-compiler-macro" => Some(MACRO),
        "%defprimitive" => Some(PRIMITIVE),
        "defsetf" | "define-setf-expander" => Some(SETF),
        "deftype" | "define-condition" => Some(TYPE),
        "define-symbol-macro" => Some(SYMBOL_MACRO),
        _ => None,
    }
}

/// The fields of the `%defrecord` at `start`, each of which begins an indented line.
fn record_fields(start: usize) -> impl Iterator<Item = &'static str> {
    let lines = library()[start + 1..].lines().skip(1).take_while(|line| line.starts_with(' '));
    lines.filter_map(|line| line.trim_start().split([' ', ')']).next())
}

static INDEX: LazyLock<HashMap<String, Entry>> = LazyLock::new(|| {
    let mut index: HashMap<String, Entry> = HashMap::with_capacity(2000);
    let text = library();
    for (start, _) in text.match_indices("\n(") {
        let mut words = text[start + 2..].split([' ', '\n']);
        let mut note = |name: &str, slot: usize| {
            let name = name.trim_start_matches('\'').to_ascii_uppercase();
            index.entry(name).or_default().starts[slot] = start as u32 + 1;
        };
        match (words.next(), words.next()) {
            (Some("%defrecord"), _) => record_fields(start).for_each(|field| note(field, MACRO)),
            (Some(definer), Some(name)) if let Some(slot) = slot_filled_by(definer) => {
                note(name, slot)
            }
            _ => {}
        }
    }
    for primitive in crate::runtime::PRIMITIVES.concat().into_iter().flatten() {
        index.entry(primitive.name.to_ascii_uppercase()).or_default().primitive = Some(primitive);
    }
    index
});

thread_local! {
    static SYMBOLS: RefCell<HashMap<String, Value>> = RefCell::default();
}

/// Has any Lisp run yet? A question with no call and no skills needs none.
pub fn has_started() -> bool {
    SYMBOLS.with_borrow(|symbols| !symbols.is_empty())
}

/// What a symbol is taken to cost the allocator.
const SYMBOL_BYTES: usize = 320;

pub fn symbol(name: &str) -> Value {
    let entry = INDEX.get(name);
    let slots = [Unbound, Nil, Nil, Nil, Nil, Nil, Nil, Nil, Nil].map(Cell::new);
    if entry.is_some_and(|entry| entry.primitive.is_some()) && !name.starts_with('%') {
        slots[FUNCTION].set(Unread(0)); // unless the library has one, `lookup` makes a function
    }
    for (slot, &start) in slots.iter().zip(entry.iter().flat_map(|entry| &entry.starts)) {
        if start > 0 {
            slot.set(Unread(start as usize));
        }
    }
    let weight = weigh(SYMBOL_BYTES + 2 * name.len());
    Name(Rc::new(Symbol { name: name.into(), slots, entry, _weight: weight }))
}

pub fn intern(name: impl Into<String>) -> Value {
    SYMBOLS.with_borrow_mut(|symbols| {
        symbols.entry(name.into()).or_insert_with_key(|name| symbol(name)).clone()
    })
}

/// The symbol called `name`, if the library defines it or it is a keyword that has been read.
/// The library's local variables are interned too, but no package should see them.
pub fn interned(name: &str) -> Option<Value> {
    let is_read = SYMBOLS.with_borrow(|symbols| symbols.contains_key(name));
    (INDEX.contains_key(name) || (is_read && name.starts_with(':'))).then(|| intern(name))
}

/// Every symbol that `interned` finds, in order of name.
pub fn all_symbols() -> Vec<Value> {
    let mut names: BTreeSet<String> = INDEX.keys().cloned().collect();
    SYMBOLS.with_borrow(|symbols| names.extend(symbols.keys().cloned()));
    names.iter().filter_map(|name| interned(name)).collect()
}

/// One meaning of a symbol, which the library defines on first use.
#[inline]
pub fn lookup(symbol: &Symbol, slot: usize) -> Outcome {
    let meaning = get(&symbol.slots[slot]);
    if let Unread(start) = meaning { define(symbol, slot, start) } else { Ok(meaning) }
}

#[cold]
fn define(symbol: &Symbol, slot: usize, start: usize) -> Outcome {
    if start == 0 {
        call(intern("%MAKE-PRIMITIVE-FUNCTION"), &[intern(&symbol.name)])?;
    } else if let Some(definition) = read(&mut &library()[start..], Author::Library) {
        eval(&definition, Author::Library)?;
    }
    check_limits()?; // which may be why it was not read
    match get(&symbol.slots[slot]) {
        Unread(_) => {
            let words = format!("The library's definition of {} is malformed.", symbol.name);
            throw(intern("%UNHANDLED"), string(words))
        }
        meaning => Ok(meaning),
    }
}
