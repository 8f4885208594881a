//! Symbols, and reading the library lazily: a symbol starts out knowing only where in the library's
//! text its definitions are.

use super::index::{FUNCTION, INDEX, definition};
use super::{Outcome, Symbol, Value, Value::*, call, check_limits, get, string, throw, weigh};
use crate::{Author, eval, read};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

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
#[inline(always)]
pub fn lookup(symbol: &Symbol, slot: usize) -> Outcome {
    let meaning = get(&symbol.slots[slot]);
    if let Unread(start) = meaning { define(symbol, slot, start) } else { Ok(meaning) }
}

#[cold]
fn define(symbol: &Symbol, slot: usize, start: usize) -> Outcome {
    if start == 0 {
        call(intern("%MAKE-PRIMITIVE-FUNCTION"), &[intern(&symbol.name)])?;
    } else if let Some(text) = definition(&symbol.name, slot)
        && let Some(form) = read(&mut &*text, Author::Library)
    {
        eval(&form, Author::Library)?;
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
