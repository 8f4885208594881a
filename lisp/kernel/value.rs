//! Values. References are counted, so memory is freed at once, and a cycle never.

use crate::*;
use std::cell::{Cell, RefCell};
use std::mem;
use std::rc::Rc;

#[derive(Clone)]
pub enum Value {
    Nil,
    True,
    Int(i64),
    /// The bits of an `f64`: with only words in it, a value fits two registers.
    Float(i64),
    Char(i64),
    Name(Rc<Symbol>),
    Cons(Rc<Pair>),
    Object(Rc<Record>),
    Closure(Rc<Function>),
    /// An unbound variable, or an optional argument that was not given.
    Unbound,
    /// In a symbol's slot: a definition not yet read, which starts here in `LIBRARY`.
    Unread(usize),
    /// As a result: a call yet to be made, whose function is at this height of the stack.
    TailCall(usize),
    /// As a result: multiple values. On the stack: a variable shared with a closure.
    /// Either way, the car is the value.
    Boxed(Rc<Pair>),
}

pub struct Pair {
    pub car: Cell<Value>,
    pub cdr: Cell<Value>,
    _weight: Weight,
}

/// A string (of kind `t`), a vector (`nil`), or whatever else the library makes of a row of items.
pub struct Record {
    pub kind: Cell<Value>,
    pub items: RefCell<Vec<Value>>,
    pub weight: Weight,
}

pub struct Function {
    pub code: Rc<Code>,
    pub captured: Vec<Value>,
    _weight: Weight,
}

impl Record {
    pub fn weigh_again(&self, size: usize) {
        self.weight.0.swap(&weigh(RECORD_BYTES + ITEM_BYTES * size).0);
    }
}

/// Copies a value out of a `Cell`, which lends only by swapping.
pub fn get(place: &Cell<Value>) -> Value {
    let value = place.replace(Nil);
    mem::forget(place.replace(value.clone())); // the `Nil` needs no drop
    value
}

pub fn set(place: &Cell<Value>, new: &Value) -> Value {
    place.set(new.clone());
    new.clone()
}

pub fn pair(car: Value, cdr: Value) -> Rc<Pair> {
    Rc::new(Pair { car: car.into(), cdr: cdr.into(), _weight: weigh(PAIR_BYTES) })
}

pub fn list(items: &[Value]) -> Value {
    prepend(items, Nil)
}

pub fn prepend(items: &[Value], tail: Value) -> Value {
    items.iter().rfold(tail, |rest, item| Cons(pair(item.clone(), rest)))
}

pub fn object(kind: Value, items: Vec<Value>) -> Value {
    let weight = weigh(RECORD_BYTES + ITEM_BYTES * items.len());
    Object(Rc::new(Record { kind: kind.into(), items: items.into(), weight }))
}

pub fn string(text: impl AsRef<str>) -> Value {
    object(True, text.as_ref().chars().map(|c| Char(c as i64)).collect())
}

pub fn closure(code: Rc<Code>, captured: Vec<Value>) -> Value {
    Closure(Rc::new(Function { code, captured, _weight: weigh(CLOSURE_BYTES) }))
}

/// The elements of a list, unless it is dotted, or so long that it may be circular.
pub fn elements(list: &Value) -> Option<Vec<Value>> {
    let mut elements = Vec::with_capacity(8);
    let mut rest = list.clone();
    while let Cons(pair) = &rest
        && elements.len() < MOST_ARGUMENTS
    {
        elements.push(get(&pair.car));
        rest = get(&pair.cdr);
    }
    (rest == Nil).then_some(elements)
}

pub fn text(string: &Value) -> String {
    let Object(string) = string else { return String::new() };
    let to_char = |item| char::from_u32(id(item) as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
    string.items.borrow().iter().map(to_char).collect()
}

/// A number's bits or an object's address.
pub fn id(value: &Value) -> i64 {
    match value {
        Int(n) | Float(n) | Char(n) => *n,
        Name(symbol) => Rc::as_ptr(symbol) as i64,
        Cons(pair) => Rc::as_ptr(pair) as i64,
        Object(object) => Rc::as_ptr(object) as i64,
        Closure(closure) => Rc::as_ptr(closure) as i64,
        _ => 0,
    }
}

/// Lisp's `eq`.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        mem::discriminant(self) == mem::discriminant(other) && id(self) == id(other)
    }
}
