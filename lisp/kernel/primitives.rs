//! Primitives. Each knows its common case. For any other it returns `None`, and the `%defprimitive`
//! of the same name is called, which knows bignums, ratios and how to word an error.

use crate::*;
use std::ops::Range;
use std::time::UNIX_EPOCH;

/// Makes a function that finds the `Runner` of a name, once, when a form is analysed. A row is a
/// name and its cases: the shape of the arguments, and the result, in which `?` declines.
macro_rules! table {
    ($find:ident, $run:ident: $($name:literal $($args:pat $(if $if:expr)? => $to:expr),+;)*) => {
        fn $find(name: &str) -> Option<Runner> {
            Some(match name {
                $($name => |head, parts, stack| $run(head, parts, stack, |args| match *args {
                    $($args $(if $if)? => Some($to.into()),)+
                    _ => None,
                }),)*
                _ => return None,
            })
        }
    };
}

/// A row's result is a value, or an `Outcome` if it may run Lisp and so throw.
type Row = fn(&[&Value]) -> Option<Outcome>;

impl From<Value> for Outcome {
    fn from(value: Value) -> Outcome {
        Ok(value)
    }
}

// Programs spend their time in these, so each is compiled together with fetching its arguments.
table! { common, operate_inline:
    "+" [Int(a), Int(b)] => Int(a.checked_add(*b)?), [x, y] => float(real(x)? + real(y)?)?;
    "-" [Int(a), Int(b)] => Int(a.checked_sub(*b)?), [x, y] => float(real(x)? - real(y)?)?;
    "*" [Int(a), Int(b)] => Int(a.checked_mul(*b)?), [x, y] => float(real(x)? * real(y)?)?;
    "=" [a, b] => truth(order(a, b)?.is_eq());
    "<" [a, b] => truth(order(a, b)?.is_lt());
    ">" [a, b] => truth(order(a, b)?.is_gt());
    "<=" [a, b] => truth(order(a, b)?.is_le());
    ">=" [a, b] => truth(order(a, b)?.is_ge());
    "MOD" [Int(a), Int(b @ 1..)] => Int(a.rem_euclid(*b));
    "EQ" [a, b] => truth(a == b);
    "%ID" [value] => Int(id(value));
    "CONSP" [value] => truth(matches!(value, Cons(_)));
    "%FIXNUMP" [value] => truth(matches!(value, Int(_)));
    "%NAMEP" [value] => truth(matches!(value, Name(_)));
    "CHARACTERP" [value] => truth(matches!(value, Char(_)));
    "CONS" [car, cdr] => Cons(pair(car.clone(), cdr.clone()));
    "CAR" [Cons(pair)] => get(&pair.car), [Nil] => Nil;
    "CDR" [Cons(pair)] => get(&pair.cdr), [Nil] => Nil;
    "%SET-CDR" [Cons(pair), new] => set(&pair.cdr, new);
    "%KIND" [Object(object)] => get(&object.kind), [Str(_)] => True, [_] => Unbound,
        [Object(object), new] => set(&object.kind, new);
    "%SIZE" [row] => Int(size(row)? as i64);
    "%REF" [row, Int(i)] => item(row, *i as usize)?;
    "AREF" [row, Int(i)] if is_simple(row) => item(row, *i as usize)?;
    "%SLOT" [Name(symbol), Int(i @ 0..9)] => lookup(symbol, *i as usize),
        [Name(symbol), Int(i @ 0..9), new] => set(&symbol.slots[*i as usize], new);
    "%SET" [row, Int(i), new] => store(row, *i as usize, new)?;
}

const MATH: [fn(f64) -> f64; 6] = [f64::sqrt, f64::exp, f64::ln, f64::sin, f64::cos, f64::tan];

table! { rare, operate:
    // Numbers
    "%FLOOR" [Int(a), Int(b @ 1..)] => Int(a.div_euclid(*b));
    "LOGAND" [Int(a), Int(b)] => Int(a & b);
    "%ADD-ROW" [Object(sum), Int(at), Object(row), Int(factor), Int(radix @ 1..)] => {
        let mut sum = sum.items.try_borrow_mut().ok()?;
        Int(add_row(sum.get_mut(*at as usize..)?, &row.items.try_borrow().ok()?, *factor, *radix))
    };
    "/" [x @ Float(_), y] | [x, y @ Float(_)] => float(real(x)? / real(y)?)?,
        [Int(a), Int(b @ 1..)] if a % b == 0 => Int(a / b);
    "%WHOLE-PART" [x] if real(x)?.abs() < 1e18 => Int(real(x)? as i64);
    "%POW" [x, y] => float(real(x)?.powf(real(y)?))?;
    "%ATAN" [y, x] => float(real(y)?.atan2(real(x)?))?;
    "%MATH" [Int(i @ 0..6), x] => float(MATH[*i as usize](real(x)?))?;
    "%DIGITS" [Int(n)] => octets(n.to_string().into()), [x] => string(format!("{:e}", real(x)?));
    "%PARSE-FLOAT" [digits] => float(text(digits).parse().ok()?)?;
    "%PARSE-FIXNUM" [digits] => text(digits).parse().map_or(Nil, Int);

    // Types, conses and symbols
    "FLOATP" [value] => truth(matches!(value, Float(_)));
    "FUNCTIONP" [value] => truth(matches!(value, Closure(_)));
    "%SET-CAR" [Cons(pair), new] => set(&pair.car, new);
    "%INTERN" [name] => intern(text(name));
    "%INTERNED" [name] => interned(&text(name)).unwrap_or(Nil);
    "%ALL-SYMBOLS" [] => list(&all_symbols());
    "%SYMBOL" [name] => symbol(&text(name));
    "%NAME" [Name(symbol)] => string(&symbol.name);

    // Lists, sameness and hash tables
    "LENGTH" [row] if is_simple(row) => Int(size(row)? as i64),
        [list] => Int(walk(list, |_, _| false)?.0);
    "NTHCDR" [Int(n @ 0..), list @ (Cons(_) | Nil)] => walk(list, |i, _| i == *n)?.1;
    "%MEMQ" [item, list] => member(item, list)?;
    "%FIND-KEY" [args, key] => match walk(args, |i, it| i % 2 == 0 && it == *key)? {
        (_, Cons(found)) => get(&found.cdr),
        _ => Nil,
    };
    "%CHECK-KEYS" [args, Cons(keys)] => {
        let unknown = |i, key| i % 2 == 0 && member(&key, &get(&keys.cdr)) == Some(Nil);
        walk(args, unknown).filter(|(count, rest)| count % 2 == 0 && *rest == Nil)?.1
    };
    "%SORT-BY" [items, keys, descending] => sort(items, keys, *descending != Nil)?;
    "EQL" [a, b] => same(a, b, EQL).map(truth);
    "EQUAL" [a, b] => same(a, b, EQUAL).map(truth);
    "%KEY-HASH" [key, Int(test @ 0..4)] => hash(key, *test as usize).map(Int);
    "%FIND-ENTRY" [key, table @ Object(object)] => match (get(&object.kind), item(table, 0)?) {
        (Name(kind), Int(test @ 0..4)) if kind.name == "HASH-TABLE" => {
            find_entry(key, table, test as usize)
        }
        _ => return None,
    };

    // Objects and strings alike
    "%LIST-TO-OBJECT" [kind, items] if *kind != True => {
        object(kind.clone(), elements(items)?.into_boxed_slice().into()) // with no spare room
    };
    "%BOUNDS" [row, Int(start @ 0..), end @ (Nil | Int(_))] if is_simple(row) => {
        let size = size(row)? as i64;
        let end = if *end == Nil { size } else { id(end) };
        (*start..=size).contains(&end).then_some(Int(end))?
    };
    "%PUSH" [item, row] => resize(row, size(row)? + 1, item)?;
    "%ADD" [row, source] => extend(row, source, 0..size(source)?)?;
    "%OBJECT" [True] => string(""), [kind] => object(kind.clone(), vec![]);
    "%RESIZE" [row, Int(size), fill] => resize(row, *size as usize, fill)?;
    "%SLICE" [row, start, end] => slice(row, span(start, end)?)?;
    "%EXTEND" [row, source, start, end] => extend(row, source, span(start, end)?)?;
    "%HASH" [Str(string)] => Int(checksum(string.borrow().iter().map(i64::from))),
        [Object(object)] => Int(checksum(object.items.borrow().iter().map(id)));

    // Characters and strings
    "CODE-CHAR" [Int(code @ 0..0x11_0000)] => Char(*code);
    "%LETTERP" [Char(code)] => truth(to_char(&(*code as u32)).is_alphabetic());
    "%CASE" [letters, True] => string(text(letters).to_uppercase()),
        [letters, Nil] => string(text(letters).to_lowercase());
    "%RECASE" [Char(code), upper] => Char(recase(*code as u32, *upper != Nil).into()),
        [string @ Str(text), upper, start, end] => {
            let mut span = span(start, end)?;
            text.edit(|it| span.try_for_each(|i| it.set(i, recase(it.get(i)?, *upper != Nil))))??;
            string.clone()
        };
    "%COUNT" [Char(code), Str(text)] => each_width!(text.borrow().codes(),
        codes => Int(codes.iter().filter(|it| wide(*it) == *code as u32).count() as i64));
    "%UTF-8-SIZE" [Str(string)] => {
        Int(string.borrow().iter().map(|code| to_char(&code).len_utf8() as i64).sum())
    };
    "%SEARCH" [Str(part), Str(whole), from, to] => search(part, whole, span(from, to)?)?,
        [Str(part), Str(whole), Int(from)] if *from as usize <= whole.borrow().size() => {
            search(part, whole, *from as usize..whole.borrow().size())?
        };
    "%SCAN" [Str(set), Str(text), from, to] => scan(set, true, text, span(from, to)?)?,
        [Char(code), Str(text), from, to] => each_width!(text.borrow().codes(),
            codes => find(codes, span(from, to)?, |_, it| wide(it) == *code as u32)?);
    "%SCAN-PAST" [Str(set), Str(text), from, to] => scan(set, false, text, span(from, to)?)?;
    "%SPLIT-AT" [Str(set), Str(text), start, end] => split(set, text, span(start, end)?)?;
    "%MISMATCH" [Str(a), Str(b)] => Int(mismatch(a, b) as i64);
    "%TEXT-ORDER" [Str(a), Str(b)] => Int(compare(a, b) as i64);

    // Evaluation and the system
    "%VALUES" [first, others] => Several(pair(first.clone(), others.clone()));
    "%APPLY" [function, args] => call(function.clone(), &elements(args)?);
    "%EVAL" [form] => eval(form, Author::Model);
    "%PARAMETERS" [Closure(function)] => list(&function.code.parameters);
    "%READ" [source] if size(source)? < 1 << 20 => read(&mut text(source).as_str())?; // it recurs
    "%LIBRARY" [] => string(LIBRARY);
    "%CLOCK" [] => Int(UNIX_EPOCH.elapsed().ok()?.as_micros() as i64);
}

/// A name such as `+` is also a macro, which rewrites `(+ a b c)` into calls with two arguments.
pub fn is_primitive_call(head: &Symbol, args: &[Value]) -> bool {
    get(&head.slots[PRIMITIVE]) != Nil && (args.len() == 2 || get(&head.slots[MACRO]) == Nil)
}

/// What runs the special form or primitive of this name. Each special form gets its own copy of
/// `perform`, with the matching compiled away.
pub fn runner(name: &str) -> Runner {
    macro_rules! special {
        ($($name:literal)*) => {
            match name {
                $($name => |head, parts, stack| perform($name, head, parts, stack),)*
                _ => common(name).or_else(|| rare(name)).unwrap_or(run_primitive),
            }
        };
    }
    special! {
        "IF" "PROGN" "SETQ" "FUNCALL" "%LET" "%LAMBDA" "%WHILE" "%THROW" "%BLOCK" "%PROTECT" "%ALL"
    }
}

/// Runs a primitive. Short argument lists stay off the heap.
#[inline(never)]
fn operate(head: &Symbol, parts: &[Node], stack: &mut Stack, row: Row) -> Outcome {
    let run = |args: &[&Value]| row(args).unwrap_or_else(|| decline(head, args));
    let mut next = |node| value(node, stack);
    match parts {
        [a] => run(&[&next(a)?]),
        [a, b] => run(&[&next(a)?, &next(b)?]),
        [a, b, c] => run(&[&next(a)?, &next(b)?, &next(c)?]),
        [a, b, c, d] => run(&[&next(a)?, &next(b)?, &next(c)?, &next(d)?]),
        _ => run(&Vec::from_iter(&parts.iter().map(next).collect::<Outcome<Vec<_>>>()?)),
    }
}

/// The same, but a variable or a constant is lent to the row where it lies, and not copied.
#[inline(always)]
fn operate_inline(head: &Symbol, parts: &[Node], stack: &mut Stack, row: Row) -> Outcome {
    let run = |args: &[&Value]| row(args).unwrap_or_else(|| decline(head, args));
    match parts {
        [a] if let Some(a) = lend(a, stack) => run(&[a]),
        [a] => run(&[&value(a, stack)?]),
        [a, b] if let (Some(a), Some(b)) = (lend(a, stack), lend(b, stack)) => run(&[a, b]),
        [a, b] => run(&[&value(a, stack)?, &value(b, stack)?]),
        [a, b, c] if let [Some(a), Some(b), Some(c)] = [a, b, c].map(|it| lend(it, stack)) => {
            run(&[a, b, c])
        }
        _ => operate(head, parts, stack, row),
    }
}

#[inline(always)]
fn lend<'a>(node: &'a Node, stack: &'a Stack) -> Option<&'a Value> {
    match node {
        Node::Constant(value) => Some(value),
        Node::Local(depth) => stack.iter().nth_back(*depth).filter(|it| !matches!(it, Shared(_))),
        Node::Form(..) => None,
    }
}

/// Runs a primitive that another file brings.
pub fn run_primitive(head: &Symbol, parts: &[Node], stack: &mut Stack) -> Outcome {
    let args: Vec<_> = parts.iter().map(|node| value(node, stack)).collect::<Outcome<_>>()?;
    let outcome = MORE_PRIMITIVES.iter().find_map(|rows| rows(&head.name, &args));
    outcome.unwrap_or_else(|| call(lookup(head, PRIMITIVE)?, &args))
}

/// Calls a Lisp function from Rust, on a stack of its own.
pub fn call(function: Value, args: &[Value]) -> Outcome {
    let mut stack = Vec::with_capacity(32);
    stack.push(function);
    stack.extend_from_slice(args);
    finish(TailCall(0), 0, &mut stack)
}

#[cold]
fn decline(head: &Symbol, args: &[&Value]) -> Outcome {
    call(lookup(head, PRIMITIVE)?, &Vec::from_iter(args.iter().copied().cloned()))
}

/// A long loop gives up by declining: the call of its `%defprimitive` then throws.
pub fn within_limits() -> bool {
    check_limits().is_ok()
}

pub fn truth(condition: bool) -> Value {
    if condition { True } else { Nil }
}

pub fn float(x: f64) -> Option<Value> {
    x.is_finite().then_some(Float(x.to_bits() as i64))
}

pub fn real(number: &Value) -> Option<f64> {
    match number {
        Int(n) => Some(*n as f64),
        Float(bits) => Some(f64::from_bits(*bits as u64)),
        _ => None,
    }
}

fn span(from: &Value, to: &Value) -> Option<Range<usize>> {
    let (Int(from), Int(to)) = (from, to) else { return None };
    Some(*from as usize..*to as usize)
}

/// Stored summaries hold these, so the formula must not change.
fn checksum(numbers: impl Iterator<Item = i64>) -> i64 {
    numbers.fold(0, |sum, number| ((sum * 1_000_003) ^ number) & 0xffff_ffff)
}

/// Adds `row` times `factor` to the digits of `sum`, and returns the carry.
fn add_row(sum: &mut [Value], row: &[Value], factor: i64, radix: i64) -> i64 {
    let mut carry = 0;
    for digits in sum.iter_mut().zip(row) {
        let (Int(place), Int(digit)) = digits else { break };
        let total = carry as i128 + *place as i128 + *digit as i128 * factor as i128;
        carry = if radix == 1 << 62 { total >> 62 } else { total / radix as i128 } as i64;
        *place = (total as i64).wrapping_sub(carry.wrapping_mul(radix));
    }
    carry
}
