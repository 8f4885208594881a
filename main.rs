//! lisp-agent: an AI agent whose only tool is `eval`, and the Common Lisp that it runs on.
//! Top to bottom: values, symbols and limits, reader, evaluator, primitives, the door, the agent.
//! If you came for the agent, start at `agent_loop`. The rest of the language is in `lisp/`.
use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::os::unix::{ffi::OsStringExt, fs::MetadataExt, fs::OpenOptionsExt, process::CommandExt};
use std::sync::{LazyLock, atomic::AtomicI64, atomic::Ordering::Relaxed, mpsc};
use std::{cell::Cell, cell::RefCell, collections::BTreeMap, collections::HashMap, error::Error};
use std::{env, fs, fs::File, iter, mem, process::Command, rc::Rc, thread, time, time::Duration};
use {Node::*, Value::*, tinyjson::JsonValue};

// --- Values. References are counted, so memory is freed at once, and a cycle never ---
#[derive(Clone)]
enum Value {
    Nil,
    True,
    Int(i64),
    Float(i64), // the bits of an `f64`: with only words in it, a value fits two registers
    Char(i64),
    Pending(usize), // a call waiting at this height of the stack, or a definition not yet read
    Unbound,
    Name(Rc<Symbol>),
    Cons(Rc<Pair>),
    Object(Rc<(Cell<Value>, RefCell<Vec<Value>>, Weight)>), // a kind (t for strings), and items
    Closure(Rc<(Rc<Code>, Vec<Value>, Weight)>),            // code, and the variables it captured
    Boxed(Rc<Pair>), // multiple values, or a captured variable: either way, the car is the value
}

struct Pair(Cell<Value>, Cell<Value>, #[expect(dead_code)] Weight); // the car and the cdr
struct Weight(Cell<usize>); // bytes that count towards the heap limit until they are dropped

impl Drop for Weight {
    fn drop(&mut self) {
        ROOM.set(ROOM.get() + self.0.get() as isize);
    }
}

fn weigh(bytes: usize) -> Weight {
    ROOM.set(ROOM.get() - bytes as isize);
    Weight(bytes.into())
}

fn get(place: &Cell<Value>) -> Value {
    let value = place.replace(Nil);
    (mem::forget(place.replace(value.clone())), value).1 // a `Cell` lends only by swapping
}

fn set(new: Value, place: &Cell<Value>) -> Value {
    place.set(new.clone());
    new
}

fn pair(car: Value, cdr: Value) -> Rc<Pair> {
    Rc::new(Pair(car.into(), cdr.into(), weigh(96)))
}

fn list(items: &[Value], tail: Value) -> Value {
    items.iter().rfold(tail, |rest, item| Cons(pair(item.clone(), rest)))
}

fn string(text: impl AsRef<str>) -> Value {
    let items: Vec<Value> = text.as_ref().chars().map(|c| Char(c as i64)).collect();
    Object(Rc::new((True.into(), items.into(), weigh(128 + 16 * text.as_ref().len()))))
}

/// The elements of a list, unless it is dotted or endless.
fn elements(list: &Value) -> Option<Vec<Value>> {
    let (mut elements, mut rest) = (Vec::with_capacity(8), list.clone());
    while let (Cons(pair), ..0x40_0000) = (&rest, elements.len()) {
        elements.push(get(&pair.0));
        rest = get(&pair.1);
    }
    (rest == Nil).then_some(elements)
}

fn text(string: &Value) -> String {
    let Object(object) = string else { return String::new() };
    object.1.borrow().iter().map(|c| char::from_u32(id(c) as u32).unwrap_or('�')).collect()
}

/// A number's bits or an object's address.
fn id(value: &Value) -> i64 {
    match value {
        Int(n) | Float(n) | Char(n) => *n,
        Name(symbol) => Rc::as_ptr(symbol) as i64,
        Cons(pair) => Rc::as_ptr(pair) as i64,
        Object(object) => Rc::as_ptr(object) as i64,
        Closure(closure) => Rc::as_ptr(closure) as i64,
        _ => 0,
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        mem::discriminant(self) == mem::discriminant(other) && id(self) == id(other)
    }
}

// --- Symbols and limits. The model's code and the agent's policies (`lisp/agent/`) run in two
// images, each with its own symbols, so nothing that the model redefines can touch the agent ---
macro_rules! lisp_files { ($($dir:literal: $($file:ident)*)*) => {
    concat!($($(include_str!(concat!("lisp/", $dir, "/", stringify!($file), ".lisp")),)*)*)
} }
const LIBRARY: &str = lisp_files! {
    "core": boot bootstrap primitives binding lambda control places definitions symbols names loop
    "numbers": arithmetic bignums integers bits floats math random time
    "data": conses lists sets sequences searching sorting arrays characters strings tables
    "objects": types structures classes instances generics conditions errors restarts
    "text": streams unicode reader macros printer pretty format directives numerals describe
    "libraries": system files pathnames programs http uri json regex ppcre alexandria split csv
    "tool": toplevel keeping values saving calls
    "agent": main settings console input memory model turn view summaries skills services fork think
};

/// A name, with a slot for each thing that it can mean. `DEFINERS` fill the slots, in order.
struct Symbol(String, [Cell<Value>; 9], #[expect(dead_code)] Weight);
const DEFINERS: &str = "defvar defconstant, defun defgeneric %slot, defmacro define-compiler-macro,
    %defprimitive, defsetf define-setf-expander, deftype define-condition, define-symbol-macro";
const FUNCTION: usize = 1;
const MACRO: usize = 2;
const PRIMITIVE: usize = 3;

type Outcome<T = Value> = Result<T, ()>; // or a throw, kept in `THROW` so this fits registers
type Fallible<T = String> = Result<T, Box<dyn Error + Send + Sync>>;
static TIME_LEFT: AtomicI64 = AtomicI64::new(0); // in milliseconds, counted down by `main`
thread_local! {
    static TRUSTED: Cell<bool> = const { Cell::new(true) }; // is the agent's image running?
    static IMAGES: RefCell<[HashMap<String, Value>; 2]> = RefCell::default();
    static THROW: RefCell<(Value, Value)> = const { RefCell::new((Nil, Nil)) }; // tag and value
    static ROOM: Cell<isize> = const { Cell::new(1 << 30) }; // the bytes left of the heap
    static STACK_END: usize = { let here = 0; (&raw const here).addr() - (400 << 20) };
}

/// Where the library defines each name: a place in its text for each slot, or zero.
static INDEX: LazyLock<HashMap<String, [u32; 8]>> = LazyLock::new(|| {
    let mut index = HashMap::<_, [u32; 8]>::with_capacity(2000);
    for (start, _) in LIBRARY.match_indices("\n(") {
        let mut words = LIBRARY[start + 2..].split([' ', '\n']).map(|word| word.trim_matches('\''));
        let (definer, name) = words.next().zip(words.next()).unwrap_or_default();
        let slot = DEFINERS.split([',']).take_while(|names| !names.contains(definer)).count();
        index.entry(name.to_ascii_uppercase()).or_default()[slot] = start as u32;
    }
    index
});

fn symbol(name: &str) -> Value {
    let slots = [Unbound, Nil, Nil, Nil, Nil, Nil, Nil, Nil, Nil].map(Cell::new);
    let places = INDEX.get(name).into_iter().flatten().zip(&slots).filter(|(at, _)| **at > 0);
    places.for_each(|(at, slot)| slot.set(Pending(*at as usize)));
    Name(Rc::new(Symbol(name.into(), slots, weigh(320 + 2 * name.len()))))
}

fn intern(name: impl Into<String>) -> Value {
    let (image, new) = (TRUSTED.get() as usize, |name: &String| symbol(name));
    IMAGES.with_borrow_mut(|all| all[image].entry(name.into()).or_insert_with_key(new).clone())
}

/// One meaning of a symbol, which the library defines on first use.
fn lookup(symbol: &Symbol, slot: usize) -> Outcome {
    let meaning = get(&symbol.1[slot]);
    let Pending(start) = meaning else { return Ok(meaning) };
    eval(&read(&mut &LIBRARY[start..]).unwrap_or(Nil), True).and_then(|_| lookup(symbol, slot))
}

fn throw<T>(tag: Value, value: Value) -> Outcome<T> {
    Err((tag, value)).map_err(|thrown| THROW.set(thrown))
}

/// Every call, loop turn and nested form passes here, so nothing that the model writes runs away.
fn check_limits() -> Outcome<()> {
    let (late, full) = (TIME_LEFT.load(Relaxed) < 0, ROOM.get() < 0);
    let deep = STACK_END.with(|end| (&raw const late).addr() < *end);
    let limit = || string(if late { "time" } else { ["stack", "heap"][full as usize] });
    if (late || full || deep) && !TRUSTED.get() { throw(True, limit()) } else { Ok(()) }
}

// --- Reader. It reads the library and plain text; `lisp/text/reader.lisp` knows all syntax ---
/// Skips blanks and comments, then `prefix` if it comes next.
fn eat(text: &mut &str, prefix: &str) -> bool {
    while text.starts_with([' ', '\n', ';']) {
        *text = text.strip_prefix(' ').or_else(|| Some(text.split_once('\n')?.1)).unwrap_or("");
    }
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

/// Reads one form off the front of `text`.
fn read(text: &mut &str) -> Option<Value> {
    let names = ["QUOTE", "FUNCTION", "%QUASI", "%SPLICE", "%UNQUOTE"];
    if let Some(quote) = ["'", "#'", "`", ",@", ","].iter().position(|mark| eat(text, mark)) {
        return Some(list(&[intern(names[quote]), read(text)?], Nil));
    } else if eat(text, "(") {
        let items = iter::from_fn(|| (!eat(text, ")")).then(|| read(text)));
        return Some(list(&items.collect::<Option<Vec<_>>>()?, Nil));
    }
    let least = if text.starts_with("#\\") { 3 } else { 0 };
    let word = || Some(least + text.get(least..)?.find([' ', '\n', '(', ')', '\''])?);
    let end = if let Some(rest) = text.strip_prefix('"') { rest.find('"')? + 2 } else { word()? };
    let token = &mem::replace(text, &text[end..])[..end];
    Some(match token {
        "nil" => Nil,
        "t" => True,
        "#\\Space" => Char(' ' as i64),
        "#\\Newline" => Char('\n' as i64),
        _ if let [b'#', b'\\', code] = token.as_bytes() => Char(*code as i64),
        _ if token.starts_with('"') => string(token.trim_matches('"')),
        _ => token.parse().map_or_else(|_| intern(token.to_ascii_uppercase()), Int),
    })
}

// --- Evaluator. `analyse` does once what `perform` would otherwise do every time ---
/// A form with its macros expanded and its variables found, ready to run.
enum Node {
    Constant(Value),
    Local(usize), // this far below the top of the stack
    Form(fn(&Symbol, &[Node], &mut Vec<Value>) -> Outcome, Rc<Symbol>, Box<[Node]>),
}
/// Variables, how many must be given, whether the last takes the rest, body, and locals to capture.
struct Code(Vec<Value>, usize, bool, Node, Vec<usize>);

fn eval(form: &Value, from_library: Value) -> Outcome {
    let (scope, frame) = (list(&[from_library], Nil), &mut vec![]); // then the frame is the stack
    finish(step(&analyse(form, &scope, frame, false)?, frame)?, 0, frame)
}

/// Finds a variable in a frame. One from an outer function is added at the bottom, to be captured.
fn locate(name: &Value, frame: &mut Vec<Value>) -> usize {
    frame.splice(..0, (!frame.contains(name)).then(|| name.clone()));
    frame.iter().rev().take_while(|slot| *slot != name).count()
}

/// `scope` lists the variables in sight, and `frame` mirrors this function's part of the stack.
/// Any form but the kernel's own goes to `%expand`, which is told whether `one` value will do.
fn analyse(form: &Value, scope: &Value, frame: &mut Vec<Value>, one: bool) -> Outcome<Node> {
    let parts = check_limits().map(|()| if let Cons(_) = form { elements(form) } else { None })?;
    let expand = || call(intern("%EXPAND"), &[form.clone(), scope.clone(), Int(one as i64)]);
    let is_local = |name| elements(scope).is_some_and(|names| names.contains(name));
    let (head, args) = match (form, parts.as_deref()) {
        (_, Some([Name(head), args @ ..])) => (head.clone(), args),
        (Name(_), _) if is_local(form) => return Ok(Local(locate(form, frame))),
        (Name(_) | Cons(_), _) => return analyse(&expand()?, scope, frame, one),
        _ => return Ok(Constant(form.clone())),
    };
    // Values that stay on the stack are `pushed`: each takes a slot while the next is analysed.
    let mut all = |forms: &[Value], one, pushed: Option<Value>| {
        let each = |form| (analyse(form, scope, frame, one), frame.extend(pushed.clone())).0;
        let nodes = forms.iter().map(each).collect::<Outcome<Vec<_>>>();
        nodes.inspect(|nodes| frame.truncate(frame.len() - pushed.iter().len() * nodes.len()))
    };
    let inline = get(&head.1[PRIMITIVE]) != Nil && (args.len() == 2 || get(&head.1[MACRO]) == Nil);
    let parts = match (head.0.as_str(), args) {
        ("QUOTE", [value]) => return Ok(Constant(value.clone())),
        ("%IN-SCOPE", [scope, body]) => return analyse(body, scope, frame, one),
        ("%LET", [names, values, body]) if let Some(mut names) = elements(names) => {
            let mut parts = all(&elements(values).unwrap_or_default(), true, Some(Nil))?;
            names.resize(parts.len(), Nil);
            frame.extend_from_slice(&names);
            parts.push(analyse(body, &list(&names, scope.clone()), frame, one)?);
            (frame.truncate(frame.len() - names.len()), parts).1
        }
        ("%LAMBDA", [names, Int(required), rest, body]) if let Some(names) = elements(names) => {
            let (mut inner, rest) = (names.clone(), *rest == True && !names.is_empty());
            let body = analyse(body, &list(&names, scope.clone()), &mut inner, false)?;
            let captured = inner[..inner.len() - names.len()].iter().map(|n| locate(n, frame));
            let code = Code(names, *required as usize, rest, body, captured.collect());
            vec![Constant(Closure(Rc::new((code.into(), vec![], weigh(192)))))] // none captured yet
        }
        ("IF", [_, _, _]) | ("PROGN", [_, ..]) => all(args, one, None)?,
        ("SETQ", [name, _]) if is_local(name) => all(args, true, None)?,
        ("%BLOCK" | "%THROW" | "%PROTECT" | "%ALL", _) => all(args, false, None)?,
        ("FUNCALL", [_, ..]) => all(args, true, Some(Nil))?,
        (name, _) if name == "%WHILE" || inline && name != "%LAMBDA" => all(args, true, None)?,
        _ => return analyse(&expand()?, scope, frame, one),
    };
    // For speed, each common name gets its own copy of `perform`, with the matching compiled away.
    macro_rules! form { ($($name:literal)*) => { Form(match head.0.as_str() {
        $($name => |head, parts, stack| perform($name, head, parts, stack),)*
        _ => |head, parts, stack| perform(&head.0, head, parts, stack),
    }, head, parts.into()) } }
    Ok(form!("IF" "PROGN" "SETQ" "%LET" "FUNCALL" "AREF" "%SLOT" "+" "-" "*" "<" ">" "<=" ">=" "="
        "MOD" "EQ" "CONS" "CAR" "CDR" "CONSP" "%SET-CDR" "%FIXNUMP" "%KIND" "%SIZE" "%REF" "%SET"))
}

/// Runs a form up to its last call, which it leaves `Pending`: so tail calls take no stack.
#[inline(always)]
fn perform(name: &str, head: &Symbol, parts: &[Node], stack: &mut Vec<Value>) -> Outcome {
    let top = stack.len();
    match (name, parts) {
        ("IF", [test, yes, no]) => step(if value(test, stack)? == Nil { no } else { yes }, stack),
        ("PROGN" | "%LET", [first @ .., _]) | ("FUNCALL", first @ [_, ..]) => {
            for node in first {
                value(node, stack).map(|value| (name != "PROGN").then(|| stack.push(value)))?;
            }
            if name == "FUNCALL" { Ok(Pending(top)) } else { step(&parts[first.len()], stack) }
        }
        ("%LAMBDA", [Constant(Closure(bare))]) => {
            let captured = bare.0.4.iter().map(|depth| match &mut stack[top - 1 - depth] {
                shared @ Boxed(_) => shared.clone(),
                slot => set(Boxed(pair(slot.clone(), Nil)), Cell::from_mut(slot)),
            });
            Ok(Closure(Rc::new((bare.0.clone(), captured.collect(), weigh(192)))))
        }
        ("SETQ", [Local(depth), new]) => match (value(new, stack)?, &mut stack[top - 1 - depth]) {
            (new, Boxed(shared)) => Ok(set(new, &shared.0)),
            (new, slot) => Ok(set(new, Cell::from_mut(slot))),
        },
        ("%WHILE", [test, body @ ..]) => {
            while check_limits().and_then(|()| value(test, stack))? != Nil {
                body.iter().try_for_each(|node| value(node, stack).map(drop))?;
            }
            Ok(Nil)
        }
        ("%THROW", [tag, it]) => throw(value(tag, stack)?, finish(step(it, stack)?, top, stack)?),
        ("%BLOCK", [tag, body]) => match (value(tag, stack)?, step(body, stack)) {
            (tag, Err(_)) if THROW.with_borrow(|it| it.0 == tag) => Ok(THROW.replace((Nil, Nil)).1),
            (_, outcome) => outcome,
        },
        ("%PROTECT", [body, cleanup]) => {
            let result = step(body, stack).and_then(|result| finish(result, top, stack));
            let (held, ()) = (THROW.replace((Nil, Nil)), stack.truncate(top));
            value(cleanup, stack).map(|_| THROW.set(held)).and(result)
        }
        ("%ALL", [form]) => match finish(step(form, stack)?, top, stack)? {
            Boxed(values) => Ok(Cons(values)),
            value => Ok(list(&[value], Nil)),
        },
        _ => operate(name, head, parts, stack),
    }
}

#[inline(always)] // looks up a leaf, or hands a form to its copy of `perform`
fn step(node: &Node, stack: &mut Vec<Value>) -> Outcome {
    let found = match node {
        Form(perform, head, parts) => return perform(head, parts, stack),
        Local(depth) => &stack[stack.len() - 1 - depth],
        Constant(value) => value,
    };
    Ok(if let Boxed(shared) = found { get(&shared.0) } else { found.clone() })
}

/// Runs a node to the end, for its first value.
#[inline(always)]
fn value(node: &Node, stack: &mut Vec<Value>) -> Outcome {
    let (base, result) = (stack.len(), step(node, stack)?);
    let result = if stack.len() == base { result } else { finish(result, base, stack)? };
    Ok(if let Boxed(values) = result { get(&values.0) } else { result })
}

/// Makes each call that is left pending. A function's frame is the variables that it captured,
/// the function itself, and its arguments; an optional one that is missing is `Unbound`.
fn finish(mut result: Value, base: usize, stack: &mut Vec<Value>) -> Outcome {
    while let Pending(start) = result {
        (start > base).then(|| stack.drain(base..start));
        let (head, given) = check_limits().map(|()| (&stack[base], stack.len() - base))?;
        let head = if let Name(name) = head { lookup(name, FUNCTION)? } else { head.clone() };
        result = if let Closure(closure) = &head
            && let Code(names, required, takes_rest, body, _) = &*closure.0
            && (given > *required && (given <= names.len() || *takes_rest))
        {
            if given < names.len() || *takes_rest || !closure.1.is_empty() {
                let end = base + names.len() - *takes_rest as usize;
                let rest = takes_rest.then(|| list(stack.get(end..).unwrap_or(&[]), Nil));
                stack.resize_with(end, || Unbound);
                stack.extend(rest.into_iter().chain(closure.1.iter().cloned()));
                stack[base..].rotate_right(closure.1.len());
            }
            step(body, stack)?
        } else {
            call(intern("%BAD-CALL"), &stack[base..])?
        };
    }
    stack.truncate(base);
    Ok(result)
}

fn call(function: Value, args: &[Value]) -> Outcome {
    finish(Pending(0), 0, &mut [&[function], args].concat())
}

// --- Primitives. They know the common cases, and leave the others to `%defprimitive` ---
#[inline(always)]
fn operate(name: &str, head: &Symbol, parts: &[Node], stack: &mut Vec<Value>) -> Outcome {
    let args: &[Value] = match parts {
        [a] => &[value(a, stack)?], // short argument lists stay off the heap
        [a, b] => &[value(a, stack)?, value(b, stack)?],
        [a, b, c] => &[value(a, stack)?, value(b, stack)?, value(c, stack)?],
        _ => &parts.iter().map(|node| value(node, stack)).collect::<Outcome<Vec<_>>>()?,
    };
    primitive(name, args).unwrap_or_else(|| call(lookup(head, PRIMITIVE)?, args))
}

#[inline(always)]
fn primitive(name: &str, args: &[Value]) -> Option<Outcome> {
    const MATH: [fn(f64) -> f64; 6] = [f64::sqrt, f64::exp, f64::ln, f64::sin, f64::cos, f64::tan];
    let float = |x: f64| x.is_finite().then_some(Float(x.to_bits() as i64));
    let real = |x: &Value| if let Int(n) = x { *n as f64 } else { f64::from_bits(id(x) as u64) };
    let (truth, fault) = (|p| if p { True } else { Nil }, |e| list(&[string(format!("{e}"))], Nil));
    let mix = |hash: i64, item: &Value| ((hash * 1_000_003) ^ id(item)) & 0xffff_ffff;
    let fits = |size| size < 1 << 25 && (size as isize <= ROOM.get() / 8 || TRUSTED.get());
    Some(Ok(match (name, args) {
        ("+", [Int(a), Int(b)]) => Int(a.checked_add(*b)?),
        ("-", [Int(a), Int(b)]) => Int(a.checked_sub(*b)?),
        ("*", [Int(a), Int(b)]) => Int(a.checked_mul(*b)?),
        ("<" | ">=", [Int(a), Int(b)]) => truth((a < b) == (name == "<")),
        (">" | "<=", [Int(a), Int(b)]) => truth((a > b) == (name == ">")),
        ("MOD", [Int(a), Int(b @ 1..)]) => Int(a.rem_euclid(*b)),
        ("%FLOOR", [Int(a), Int(b @ 1..)]) => Int(a.div_euclid(*b)),
        ("LOGAND", [Int(a), Int(b)]) => Int(a & b),
        ("+", [x @ (Int(_) | Float(_)), y @ (Int(_) | Float(_))]) => float(real(x) + real(y))?,
        ("-", [x @ (Int(_) | Float(_)), y @ (Int(_) | Float(_))]) => float(real(x) - real(y))?,
        ("*", [x @ (Int(_) | Float(_)), y @ (Int(_) | Float(_))]) => float(real(x) * real(y))?,
        ("/", [x @ Float(_), y @ (Int(_) | Float(_))]) => float(real(x) / real(y))?,
        ("<" | ">=", [x @ Float(_), y @ Float(_)]) => truth((real(x) < real(y)) == (name == "<")),
        ("%POW", [x, y]) => float(real(x).powf(real(y)))?,
        ("%ATAN", [y, x]) => float(real(y).atan2(real(x)))?,
        ("%MATH", [Int(i @ 0..6), x]) => float(MATH[*i as usize](real(x)))?,
        ("%PARSE-FLOAT", [it]) => float(text(it).parse().ok()?)?,
        ("%DIGITS", [Int(n)]) => string(n.to_string()),
        ("%DIGITS", [x @ Float(_)]) => string(format!("{:e}", real(x))),
        ("EQ", [a, b]) | ("=", [a @ Int(_), b @ Int(_)]) => truth(a == b),
        ("CONSP", [Cons(_)]) | ("%FIXNUMP", [Int(_)]) | ("FUNCTIONP", [Closure(_)]) => True,
        ("FLOATP", [Float(_)]) | ("CHARACTERP", [Char(_)]) | ("%NAMEP", [Name(_)]) => True,
        ("CONSP" | "%FIXNUMP" | "FUNCTIONP" | "FLOATP" | "CHARACTERP" | "%NAMEP", [_]) => Nil,
        ("%ID", [value]) => Int(id(value)),
        ("CODE-CHAR", [Int(code @ 0..0x11_0000)]) => Char(*code),
        ("%CASE", [it, True]) => string(text(it).to_uppercase()),
        ("%CASE", [it, Nil]) => string(text(it).to_lowercase()),
        ("%LETTERP", [Char(code)]) => truth(char::from_u32(*code as u32)?.is_alphabetic()),
        ("CONS", [car, cdr]) => Cons(pair(car.clone(), cdr.clone())),
        ("CAR", [Cons(pair)]) => get(&pair.0),
        ("CDR", [Cons(pair)]) => get(&pair.1),
        ("CAR" | "CDR", [Nil]) => Nil,
        ("%SET-CAR", [Cons(pair), new]) => set(new.clone(), &pair.0),
        ("%SET-CDR", [Cons(pair), new]) => set(new.clone(), &pair.1),
        ("%VALUES", [first, others]) => Boxed(pair(first.clone(), others.clone())),
        ("%INTERN", [name]) => intern(text(name)),
        ("%SYMBOL", [name]) => symbol(&text(name)),
        ("%NAME", [Name(symbol)]) => string(&symbol.0),
        ("%SLOT", [Name(it), Int(slot @ 0..9)]) => return Some(lookup(it, *slot as usize)),
        ("%SLOT", [Name(it), Int(slot @ 0..9), new]) => set(new.clone(), &it.1[*slot as usize]),
        ("%PARAMETERS", [Closure(closure)]) => list(&closure.0.0, Nil),
        ("%OBJECT", [kind]) => Object(Rc::new((kind.clone().into(), vec![].into(), weigh(128)))),
        ("%KIND", [Object(object)]) => get(&object.0),
        ("%KIND", [Object(object), new]) => set(new.clone(), &object.0),
        ("%KIND", [_]) => Unbound,
        ("%SIZE", [Object(object)]) => Int(object.1.borrow().len() as i64),
        ("AREF", [Object(object), _]) if id(&get(&object.0)) != 0 => return None, // not simple
        ("%REF" | "AREF", [Object(it), Int(i)]) => it.1.borrow().get(*i as usize)?.clone(),
        ("%SET", [Object(it), Int(i), new]) => {
            set(new.clone(), Cell::from_mut(it.1.borrow_mut().get_mut(*i as usize)?))
        }
        ("%RESIZE", [this @ Object(it), Int(size), fill]) if fits(*size as usize) => {
            it.2.0.swap(&weigh(128 + 16 * *size as usize).0);
            it.1.borrow_mut().resize(*size as usize, fill.clone());
            this.clone()
        }
        // Four loops make text, hash tables and big integers fast.
        ("%EXTEND", [this @ Object(to), Object(from), Int(start), Int(end)]) => {
            let (from, mut items) = (from.1.borrow(), to.1.try_borrow_mut().ok()?);
            let more = from.get(*start as usize..*end as usize)?;
            fits(items.len() + more.len()).then(|| items.extend_from_slice(more))?;
            to.2.0.swap(&weigh(128 + 16 * items.len()).0);
            this.clone()
        }
        ("%SEARCH", [Object(part), Object(whole), Int(start)]) => {
            let (part, all, late) = (part.1.borrow(), whole.1.borrow(), || check_limits().is_err());
            let stop = |i: &usize| all[*i..].starts_with(&part) || i % 64 == 63 && late();
            (*start as usize..all.len() + 1).find(stop).map_or(Nil, |i| Int(i as i64))
        }
        ("%HASH", [Object(it)]) => Int(it.1.borrow().iter().fold(0, mix)),
        ("%ADD-ROW", [Object(sum), Int(offset), Object(row), Int(factor), Int(radix @ 1..)]) => {
            let (row, mut sum, mut carry) = (row.1.borrow(), sum.1.try_borrow_mut().ok()?, 0);
            for (place, digit) in sum.get_mut(*offset as usize..)?.iter_mut().zip(&*row) {
                carry += id(place) as i128 + id(digit) as i128 * *factor as i128;
                let next = if *radix == 1 << 62 { carry >> 62 } else { carry / *radix as i128 };
                (*place, carry) = (Int((carry - next * *radix as i128) as i64), next);
            }
            Int(carry as i64)
        }
        ("%APPLY", [function, args]) => return Some(call(function.clone(), &elements(args)?)),
        ("%EVAL", [form]) => return Some(eval(form, Nil)),
        ("%READ", [it]) => read(&mut &*Some(text(it)).filter(|text| text.len() < 1 << 20)?)?,
        ("%LIBRARY", []) => string(LIBRARY),
        ("%CLOCK", []) => Int(time::UNIX_EPOCH.elapsed().ok()?.as_micros() as i64),
        ("%TIME-LEFT", [Int(new)]) if TRUSTED.get() => Int(TIME_LEFT.swap(*new, Relaxed)),
        ("%DOOR", [Int(wait), words]) => door(*wait, &elements(words)?).map_or_else(fault, string),
        _ => return None,
    }))
}

// --- The door. Lisp has no other way to the system ---
/// The one permission check. A request's first word names a door; `--allow` opens it to the model.
fn door(patience: i64, request: &[Value]) -> Fallible {
    let words: Vec<String> = request.iter().map(text).collect();
    let open = if TRUSTED.get() { None } else { Some(lisp("%AGENT-DOORS", &[])?) };
    let most = if TRUSTED.get() { i64::MAX } else { TIME_LEFT.load(Relaxed) };
    let patience = Duration::from_millis(patience.min(most).max(0) as u64);
    let locked = |file: File| file.try_lock().map(|()| lisp("%AGENT-LOCKED", &[]));
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [door, ..] if open.is_some_and(|open| !open.split(',').any(|name| name == door)) => {
            Err(format!("not allowed: the user must pass --allow {door}").into())
        }
        ["sleep"] => Ok((thread::sleep(patience), String::new()).1),
        ["ask", ..] => lisp("%AGENT-SERVE", request),
        ["agent", "run", memory, question] => run(memory, question),
        ["agent", "lisp", function, text] => lisp(function, &[string(text)]),
        ["agent", "recall", memory] => lisp("%AGENT-RECALLED", &[pack(&recall(memory)?)]),
        ["agent", "lock", path] => locked(File::create(path)?)?,
        _ if patience.as_secs() > 1 << 29 => system(&words), // waiting for ever needs no thread
        _ => {
            let (sender, receiver) = mpsc::channel(); // a thread that blocks can be left behind
            thread::Builder::new().spawn(move || sender.send(system(&words)))?;
            receiver.recv_timeout(patience)?
        }
    }
}

/// Does what was asked. The reply never shows the key; if not UTF-8, it is U+FFFF and Latin-1.
fn system(words: &[String]) -> Fallible {
    const KEY: &str = "OPENROUTER_API_KEY";
    let key: String = env::var(KEY).unwrap_or_default().split_whitespace().collect();
    let (mut reply, stdin, too_much) = (vec![], io::stdin(), (24 << 20) + 1);
    let mut pour = |from: &mut dyn Read| from.take(too_much).read_to_end(&mut reply).map(drop);
    let name_of = |entry: fs::DirEntry| [entry.file_name().as_encoded_bytes(), b"\0"].concat();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["env", name] => reply = env::var_os(name).ok_or("not set")?.into_vec(),
        ["files", "read", path] => pour(&mut File::open(path)?)?,
        ["files", "write", path, text] => fs::write(path, text)?,
        ["files", "add", path, text] => write!(File::options().append(true).open(path)?, "{text}")?,
        ["files", "mode", path] => write!(reply, "{}", fs::metadata(path)?.mode())?,
        ["files", "link", path] => write!(reply, "{}", fs::read_link(path)?.display())?,
        ["files", "list", path] => reply.extend(fs::read_dir(path)?.flatten().flat_map(name_of)),
        ["files", "folder", path] => fs::create_dir_all(path)?,
        ["files", "delete", path] => fs::remove_file(path).or_else(|_| fs::remove_dir(path))?,
        ["run", name, ref args @ ..] => {
            reply = Command::new(name).args(args).env_remove(KEY).process_group(0).output()?.stdout
        }
        [door @ ("net" | "model"), method, url, body, ref headers @ ..] => {
            let bearer = (door == "model" && !key.is_empty()).then(|| format!("Bearer {key}"));
            let request = minreq::Request::new(minreq::Method::Custom(method.into()), url)
                .with_headers(headers.iter().filter_map(|header| header.split_once(": ")))
                .with_headers(bearer.map(|bearer| ("Authorization", bearer)));
            let answer = request.with_body(body).with_follow_redirects(false).send_lazy()?;
            let head: String = answer.headers.iter().map(|(k, v)| format!("{k}: {v}\n")).collect();
            pour(&mut format!("{}\n{head}\n", answer.status_code).as_bytes().chain(answer))?;
        }
        ["agent", "save", path, text] => save(path, text)?,
        ["agent", "args"] => reply = Vec::from_iter(env::args_os()).join("\0".as_ref()).into_vec(),
        ["agent", "stdout", text] => write!(io::stdout(), "{text}").and(io::stdout().flush())?,
        ["agent", "stderr", text] => write!(io::stderr(), "{text}")?,
        ["agent", "terminal"] => write!(reply, "{}", stdin.is_terminal())?,
        ["agent", "await"] => drop(stdin.lock().fill_buf()?),
        ["agent", "line"] => drop(stdin.lock().take(too_much).read_until(b'\n', &mut reply)?),
        ["agent", "stdin"] => pour(&mut stdin.lock())?,
        _ => return Err("no such request".into()),
    }
    let reply = Some(reply).filter(|reply| reply.len() < too_much as usize).ok_or("over 24 MiB")?;
    let latin = |bytes: Vec<u8>| iter::once('\u{ffff}').chain(bytes.into_iter().map(char::from));
    let reply = String::from_utf8(reply).unwrap_or_else(|e| latin(e.into_bytes()).collect());
    Ok(if key.len() < 8 { reply } else { reply.replace(&key, &"*".repeat(key.len())) })
}

/// Replaces a file whole and syncs it, so that a crash leaves the old text or the new.
fn save(path: &str, text: &str) -> io::Result<()> {
    let draft = format!("{path}.tmp"); // `lisp/agent/memory.lisp` removes a stale one
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
    file.write_all(text.as_bytes()).and(file.sync_all()).and_then(|()| fs::rename(draft, path))?;
    File::open(path.trim_end_matches(|c| c != '/'))?.sync_all()
}

// --- The agent: a recursive function over a list of messages ---
/// Calls Lisp: `%agent-` functions in the trusted image, others in the model's. Only text crosses.
fn lisp(function: &str, args: &[Value]) -> Fallible {
    let caller = TRUSTED.replace(function.starts_with("%AGENT-"));
    ROOM.set(ROOM.get().max(if TRUSTED.get() { isize::MIN } else { 4 << 20 })); // room to tidy up
    let outcome = call(intern("%ENTER"), &[intern(function), list(args, Nil)]);
    TRUSTED.set(caller);
    outcome.map(|value| text(&value)).map_err(|()| text(&THROW.replace((Nil, Nil)).1).into())
}

/// JSON with its keys in order, so that each request begins with the same bytes as the last.
fn json(value: &JsonValue, indent: &str) -> String {
    let inner = |value: &JsonValue| json(value, &format!("{indent}  "));
    let field = |(k, v): (&&String, &&_)| [&k.to_string().into(), *v].map(inner).join(": ");
    let (open, close, parts): (_, _, Vec<String>) = match value {
        JsonValue::Array(items) => ('[', ']', items.iter().map(inner).collect()),
        JsonValue::Object(map) => ('{', '}', BTreeMap::from_iter(map).iter().map(field).collect()),
        _ => return value.stringify().unwrap_or("null".into()),
    };
    format!("{open}\n{indent}  {}\n{indent}{close}", parts.join(&format!(",\n{indent}  ")))
}

/// Messages for Lisp, each as the name of a symbol, which is a sixteenth of a string's size.
fn pack(messages: &[JsonValue]) -> Value {
    list(&messages.iter().map(|message| symbol(&json(message, ""))).collect::<Vec<_>>(), Nil)
}

/// The one tool: source text in, printed result out. A failure is a result too.
fn lisp_eval(form: &str) -> Fallible {
    lisp("%TOPLEVEL", &[string(form)]).or_else(|e| lisp("%AGENT-STOP", &[string(e.to_string())]))
}

/// Turns one tool call into the message that answers it.
fn execute(call: &JsonValue) -> Fallible<JsonValue> {
    let form = lisp("%AGENT-FORM", &[string(json(call, ""))])?;
    Ok(lisp("%AGENT-RESULT", &[string(json(call, "")), string(lisp_eval(&form)?)])?.parse()?)
}

/// Posts a view of the history through the "model" door, with retries, for the next message.
fn call_model(messages: &[JsonValue]) -> Fallible<JsonValue> {
    Ok(lisp("%AGENT-COMPLETE", &[pack(messages)])?.parse()?)
}

/// The whole agent. The model answers, or calls its tool and is asked again. Each step is saved.
fn agent_loop(mut messages: Vec<JsonValue>, memory: &str) -> Fallible<Vec<JsonValue>> {
    let message = call_model(&messages)?;
    let calls = message.get::<HashMap<_, _>>().and_then(|m| m.get("tool_calls")?.get::<Vec<_>>());
    messages.push(message.clone());
    let Some(calls) = calls else { return Ok(messages) };
    for call in calls {
        messages = remember(messages, memory)?;
        messages.push(execute(call)?);
    }
    agent_loop(remember(messages, memory)?, memory)
}

fn remember(messages: Vec<JsonValue>, memory: &str) -> Fallible<Vec<JsonValue>> {
    let history = JsonValue::Array(messages);
    (!memory.is_empty()).then(|| save(memory, &(json(&history, "") + "\n"))).transpose()?;
    Ok(history.try_into()?)
}

/// Refuses a file that is not a memory, so it is never overwritten. The parser has no depth limit.
fn recall(memory: &str) -> Fallible<Vec<JsonValue>> {
    let text = if fs::exists(memory)? { fs::read_to_string(memory)? } else { String::new() };
    let text = Some(text.trim_start_matches('\u{feff}').trim()).filter(|text| !text.is_empty());
    let plain = text.unwrap_or("").replace("\\\\", "").replace("\\\"", "");
    let nest = |depth: i32, c| depth + "[{".contains(c) as i32 - "]}".contains(c) as i32;
    let mut marks = plain.split('"').step_by(2).flat_map(str::chars); // all outside the strings
    marks.try_fold(0, |depth, c| (depth < 200).then(|| nest(depth, c))).ok_or("nested too deep")?;
    let messages = Vec::try_from(text.unwrap_or("[]").parse::<JsonValue>()?).ok();
    let has_role = |m: &JsonValue| m.get::<HashMap<_, _>>().is_some_and(|m| m.contains_key("role"));
    Ok(messages.filter(|all| all.iter().all(has_role)).ok_or("not a list of messages")?)
}

/// One turn: recall, add the question (after the system prompt, the first time), loop, remember.
fn run(memory: &str, question: &str) -> Fallible {
    let mut messages = recall(memory)?;
    let opening: JsonValue = lisp("%AGENT-OPEN", &[pack(&messages), string(question)])?.parse()?;
    messages.extend(Vec::try_from(opening)?);
    remember(agent_loop(messages, memory)?, memory).and_then(|_| lisp("%AGENT-ANSWER", &[]))
}

/// The work needs a deep stack, to recurse and to free long lists. This thread is its clock.
fn main() -> io::Result<()> {
    let status = || lisp("%AGENT-MAIN", &[]).map_or(1, |status| status.parse().unwrap_or(1));
    thread::Builder::new().stack_size(2 << 30).spawn(move || std::process::exit(status()))?;
    loop {
        thread::sleep(Duration::from_millis(10));
        TIME_LEFT.fetch_sub(10, Relaxed);
    }
}
