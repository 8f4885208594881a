//! The index of the library: where in its text each name is defined. It is built at every start,
//! so it goes by the layout of the text, and reads nothing as Lisp.

use super::{Entry, family::Family, library};
use std::borrow::Cow;
use std::collections::HashMap;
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

/// The slot and the name that the form at the start of `text` defines.
fn heading(text: &str) -> Option<(usize, &str)> {
    let mut words = text.strip_prefix('(')?.split_ascii_whitespace();
    Some((slot_filled_by(words.next()?)?, words.next()?.trim_start_matches('\'')))
}

/// The fields of the `%defrecord` at the start of `text`, each of which begins an indented line.
fn record_fields(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().skip(1).take_while(|line| line.starts_with(' '));
    lines.filter_map(|line| line.trim_start().split([' ', ')']).next())
}

pub static INDEX: LazyLock<HashMap<String, Entry>> = LazyLock::new(|| {
    let mut index: HashMap<String, Entry> = HashMap::with_capacity(2000);
    let library = library();
    let lines = library.match_indices('\n').map(|(newline, _)| newline + 1);
    for start in lines.filter(|start| library[*start..].starts_with('(')) {
        let text = &library[start..];
        let mut note = |slot: usize, name: &str| {
            index.entry(name.to_ascii_uppercase()).or_default().starts[slot] = start as u32;
        };
        if let Some((slot, name)) = heading(text) {
            note(slot, name);
        } else if text.starts_with("(%defrecord ") {
            record_fields(text).for_each(|field| note(MACRO, field));
        } else if let Some(family) = Family::at(text) {
            for (slot, name) in family.templates.iter().filter_map(|it| heading(it)) {
                family.rows.iter().for_each(|row| note(slot, &family.fill(name, row)));
            }
        }
    }
    for primitive in crate::runtime::PRIMITIVES.concat().into_iter().flatten() {
        index.entry(primitive.name.to_ascii_uppercase()).or_default().primitive = Some(primitive);
    }
    index
});

/// A text that starts with the library's definition of one slot of `name`.
pub fn definition(name: &str, slot: usize) -> Option<Cow<'static, str>> {
    let start = INDEX.get(name)?.starts.get(slot).filter(|start| **start > 0)?;
    let text = &library()[*start as usize..];
    let Some(family) = Family::at(text) else { return Some(text.into()) };
    family.templates.iter().find_map(|template| {
        let (_, pattern) = heading(template).filter(|(filled, _)| *filled == slot)?;
        let is_named = |row: &&Vec<&str>| family.fill(pattern, row).eq_ignore_ascii_case(name);
        Some(family.fill(template, family.rows.iter().find(is_named)?).into())
    })
}
