//! Values. References are counted, so memory is freed at once, and a cycle never.

use super::{Bignum, MOST_ARGUMENTS, Text, Weight, charge, refund, weigh};
use crate::{Code, Node, Stack};
use Value::*;
use std::cell::{Cell, RefCell};
use std::mem::{self, ManuallyDrop};
use std::rc::Rc;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Nil,
    True,
    Int(i64),
    /// The bits of an `f64`: with only words in it, a value fits two registers.
    Float(i64),
    Char(i64),
    /// An unbound variable, or an optional argument that was not given.
    Unbound,
    /// In a symbol's slot: a definition not yet read, which starts here in the library's text.
    Unread(usize),
    /// As a result: a call yet to be made, whose function is at this height of the stack.
    TailCall(usize),
    /// An integer that does not fit an `Int`.
    Big(Rc<Bignum>),
    Name(Rc<Symbol>),
    Cons(Rc<Pair>),
    Str(Rc<Text>),
    Object(Rc<Record>),
    Closure(Rc<Function>),
    /// On the stack: a variable that a closure has captured. The car is its value.
    Shared(Rc<Pair>),
    /// As a result: the list of a form's values, if it has not just one.
    Several(Rc<Pair>),
}

pub struct Pair {
    pub car: Cell<Value>,
    pub cdr: Cell<Value>,
}

/// A vector (of kind `nil`), or whatever else the library makes of a row of items.
pub struct Record {
    pub kind: Cell<Value>,
    pub items: RefCell<Vec<Value>>,
}

pub struct Function {
    pub code: Rc<Code>,
    pub captured: Vec<Value>,
    _weight: Weight,
}

/// A name, with a slot for each thing that it can mean. `lisp/core/boot.lisp` lists all nine.
pub struct Symbol {
    pub name: String,
    pub slots: [Cell<Value>; 9],
    pub entry: Option<&'static Entry>,
    pub _weight: Weight,
}

/// What is built in under a name.
#[derive(Default)]
pub struct Entry {
    /// Where in the library's text each of its slots is defined, or zero if it is not.
    pub starts: [u32; 7],
    pub primitive: Option<&'static Primitive>,
}

/// What Rust does for a name: see `operate.rs`.
pub struct Primitive {
    pub name: &'static str,
    pub row: Row,
    /// Makes the node for a call, from its operator and its analysed arguments.
    pub analyse: fn(Rc<Symbol>, Box<[Node]>) -> Node,
}

/// A row's result is a value, or an `Outcome` if it may run Lisp and so throw.
pub type Row = fn(&[&Value]) -> Option<Outcome>;

/// A throw is under way. Its tag and value wait in `THROW`, so that an `Outcome` fits registers.
pub struct Thrown;
pub type Outcome<T = Value> = Result<T, Thrown>;

impl From<Value> for Outcome {
    fn from(value: Value) -> Outcome {
        Ok(value)
    }
}

// What each thing costs the allocator.
const CONS_BYTES: usize = 64;
const OBJECT_BYTES: usize = 96;
const VALUE_BYTES: usize = size_of::<Value>();

impl Record {
    /// Changes the items, unless they are on loan, and weighs them again.
    pub fn edit<T>(&self, change: impl FnOnce(&mut Vec<Value>) -> T) -> Option<T> {
        let mut items = self.items.try_borrow_mut().ok()?;
        refund(VALUE_BYTES * items.capacity());
        let result = change(&mut items);
        charge(VALUE_BYTES * items.capacity());
        Some(result)
    }
}

thread_local! {
    static FREEING_DEPTH: Cell<usize> = const { Cell::new(0) };
    /// Never dropped, because other thread-locals need it when they are.
    static ASIDE: ManuallyDrop<RefCell<Stack>> = const { ManuallyDrop::new(RefCell::new(vec![])) };
}

/// Frees a part of something. A list would recur once for each cons, so what lies deep is put
/// aside for the outermost call.
#[inline]
fn free(part: Value) {
    let depth = FREEING_DEPTH.get();
    if !matches!(part, Name(_) | Cons(_) | Object(_) | Closure(_) | Shared(_)) {
        drop(part);
    } else if depth < 64 {
        FREEING_DEPTH.set(depth + 1);
        drop(part);
        while depth == 0 && ASIDE.with(|waiting| waiting.borrow_mut().pop()).is_some() {}
        FREEING_DEPTH.set(depth);
    } else {
        ASIDE.with(|waiting| waiting.borrow_mut().push(part));
    }
}

impl Drop for Pair {
    fn drop(&mut self) {
        refund(CONS_BYTES);
        free(self.car.take());
        free(self.cdr.take());
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        refund(OBJECT_BYTES + VALUE_BYTES * self.items.get_mut().capacity());
        self.items.take().into_iter().for_each(free);
    }
}

impl Drop for Symbol {
    fn drop(&mut self) {
        self.slots.iter().for_each(|slot| free(slot.take()));
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if let Node::Constant(value) = self {
            free(mem::take(value));
        }
    }
}

/// Looks at the value in a `Cell`, which lends only by swapping.
#[inline(always)]
pub fn peek<T>(place: &Cell<Value>, look: impl FnOnce(&Value) -> T) -> T {
    let value = place.replace(Nil);
    let seen = look(&value);
    mem::forget(place.replace(value)); // the `Nil` needs no drop
    seen
}

#[inline]
pub fn get(place: &Cell<Value>) -> Value {
    peek(place, Value::clone)
}

pub fn set(place: &Cell<Value>, new: &Value) -> Value {
    place.set(new.clone());
    new.clone()
}

pub fn truth(condition: bool) -> Value {
    if condition { True } else { Nil }
}

pub fn float(x: f64) -> Option<Value> {
    x.is_finite().then_some(Float(x.to_bits() as i64))
}

/// A fixnum or a float.
pub fn real(number: &Value) -> Option<f64> {
    match number {
        Int(n) => Some(*n as f64),
        Float(bits) => Some(f64::from_bits(*bits as u64)),
        _ => None,
    }
}

pub fn pair(car: Value, cdr: Value) -> Rc<Pair> {
    charge(CONS_BYTES);
    Rc::new(Pair { car: car.into(), cdr: cdr.into() })
}

pub fn list(items: &[Value]) -> Value {
    prepend(items, Nil)
}

pub fn prepend(items: &[Value], tail: Value) -> Value {
    items.iter().rfold(tail, |rest, item| Cons(pair(item.clone(), rest)))
}

pub fn object(kind: Value, items: Vec<Value>) -> Value {
    charge(OBJECT_BYTES + VALUE_BYTES * items.capacity());
    Object(Rc::new(Record { kind: kind.into(), items: items.into() }))
}

pub fn closure(code: Rc<Code>, captured: Vec<Value>) -> Value {
    let weight = weigh(OBJECT_BYTES + VALUE_BYTES * captured.len());
    Closure(Rc::new(Function { code, captured, _weight: weight }))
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

/// A number's bits, a bignum's hash or an object's address.
pub fn id(value: &Value) -> i64 {
    match value {
        Int(n) | Float(n) | Char(n) => *n,
        Big(big) => big.hash(),
        Name(symbol) => Rc::as_ptr(symbol) as i64,
        Cons(pair) => Rc::as_ptr(pair) as i64,
        Str(string) => Rc::as_ptr(string) as i64,
        Object(object) => Rc::as_ptr(object) as i64,
        Closure(closure) => Rc::as_ptr(closure) as i64,
        _ => 0,
    }
}

/// Lisp's `eq`.
impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Big(a), Big(b)) => a.equals(b),
            _ => mem::discriminant(self) == mem::discriminant(other) && id(self) == id(other),
        }
    }
}
