//! Primitives. Each knows its common case. For any other it returns `None`, and the `%defprimitive`
//! of the same name is called, which knows bignums, ratios and how to word an error.

use crate::*;
use std::sync::atomic::Ordering::Relaxed;
use std::time::UNIX_EPOCH;

#[inline(always)]
pub fn operate(name: &str, head: &Symbol, parts: &[Node], stack: &mut Stack) -> Outcome {
    let args: &[Value] = match parts {
        [a] => &[value(a, stack)?], // short argument lists stay off the heap
        [a, b] => &[value(a, stack)?, value(b, stack)?],
        [a, b, c] => &[value(a, stack)?, value(b, stack)?, value(c, stack)?],
        _ => &parts.iter().map(|node| value(node, stack)).collect::<Outcome<Vec<_>>>()?,
    };
    primitive(name, args).unwrap_or_else(|| call(lookup(head, PRIMITIVE)?, args))
}

#[inline(always)]
pub fn primitive(name: &str, args: &[Value]) -> Option<Outcome> {
    const MATH: [fn(f64) -> f64; 6] = [f64::sqrt, f64::exp, f64::ln, f64::sin, f64::cos, f64::tan];
    Some(Ok(match (name, args) {
        // Integers
        ("+", [Int(a), Int(b)]) => Int(a.checked_add(*b)?),
        ("-", [Int(a), Int(b)]) => Int(a.checked_sub(*b)?),
        ("*", [Int(a), Int(b)]) => Int(a.checked_mul(*b)?),
        ("=", [Int(a), Int(b)]) => truth(a == b),
        ("<", [Int(a), Int(b)]) => truth(a < b),
        (">", [Int(a), Int(b)]) => truth(a > b),
        ("<=", [Int(a), Int(b)]) => truth(a <= b),
        (">=", [Int(a), Int(b)]) => truth(a >= b),
        ("MOD", [Int(a), Int(b @ 1..)]) => Int(a.rem_euclid(*b)),
        ("%FLOOR", [Int(a), Int(b @ 1..)]) => Int(a.div_euclid(*b)),
        ("LOGAND", [Int(a), Int(b)]) => Int(a & b),
        ("%DIGITS", [Int(n)]) => string(n.to_string()),
        ("%ADD-ROW", [Object(sum), Int(offset), Object(row), Int(factor), Int(radix @ 1..)]) => {
            let mut sum = sum.items.try_borrow_mut().ok()?;
            Int(add_row(sum.get_mut(*offset as usize..)?, &row.items.borrow(), *factor, *radix))
        }

        // Floats
        ("+", [x, y]) => float(real(x)? + real(y)?)?,
        ("-", [x, y]) => float(real(x)? - real(y)?)?,
        ("*", [x, y]) => float(real(x)? * real(y)?)?,
        ("/", [x @ Float(_), y]) => float(real(x)? / real(y)?)?,
        ("<", [x @ Float(_), y @ Float(_)]) => truth(real(x)? < real(y)?),
        (">=", [x @ Float(_), y @ Float(_)]) => truth(real(x)? >= real(y)?),
        ("%POW", [x, y]) => float(real(x)?.powf(real(y)?))?,
        ("%ATAN", [y, x]) => float(real(y)?.atan2(real(x)?))?,
        ("%MATH", [Int(i @ 0..6), x]) => float(MATH[*i as usize](real(x)?))?,
        ("%PARSE-FLOAT", [digits]) => float(text(digits).parse().ok()?)?,
        ("%DIGITS", [x @ Float(_)]) => string(format!("{:e}", real(x)?)),

        // Identity and types
        ("EQ", [a, b]) => truth(a == b),
        ("%ID", [value]) => Int(id(value)),
        ("CONSP", [value]) => truth(matches!(value, Cons(_))),
        ("%FIXNUMP", [value]) => truth(matches!(value, Int(_))),
        ("FLOATP", [value]) => truth(matches!(value, Float(_))),
        ("CHARACTERP", [value]) => truth(matches!(value, Char(_))),
        ("%NAMEP", [value]) => truth(matches!(value, Name(_))),
        ("FUNCTIONP", [value]) => truth(matches!(value, Closure(_))),

        // Characters
        ("CODE-CHAR", [Int(code @ 0..0x11_0000)]) => Char(*code),
        ("%CASE", [letters, True]) => string(text(letters).to_uppercase()),
        ("%CASE", [letters, Nil]) => string(text(letters).to_lowercase()),
        ("%LETTERP", [Char(code)]) => truth(char::from_u32(*code as u32)?.is_alphabetic()),

        // Conses
        ("CONS", [car, cdr]) => Cons(pair(car.clone(), cdr.clone())),
        ("CAR", [Cons(pair)]) => get(&pair.car),
        ("CDR", [Cons(pair)]) => get(&pair.cdr),
        ("CAR" | "CDR", [Nil]) => Nil,
        ("%SET-CAR", [Cons(pair), new]) => set(&pair.car, new),
        ("%SET-CDR", [Cons(pair), new]) => set(&pair.cdr, new),

        // Symbols
        ("%INTERN", [name]) => intern(text(name)),
        ("%INTERNED", [name]) => interned(&text(name)).unwrap_or(Nil),
        ("%ALL-SYMBOLS", []) => list(&all_symbols()),
        ("%SYMBOL", [name]) => symbol(&text(name)),
        ("%NAME", [Name(symbol)]) => string(&symbol.name),
        ("%SLOT", [Name(symbol), Int(i @ 0..9)]) => return Some(lookup(symbol, *i as usize)),
        ("%SLOT", [Name(symbol), Int(i @ 0..9), new]) => set(&symbol.slots[*i as usize], new),

        // Objects
        ("%OBJECT", [kind]) => object(kind.clone(), vec![]),
        ("%KIND", [Object(object)]) => get(&object.kind),
        ("%KIND", [Object(object), new]) => set(&object.kind, new),
        ("%KIND", [_]) => Unbound,
        ("%SIZE", [Object(object)]) => Int(object.items.borrow().len() as i64),
        ("AREF", [Object(object), _]) if !matches!(get(&object.kind), Nil | True) => return None,
        ("%REF" | "AREF", [Object(object), Int(i)]) => {
            object.items.borrow().get(*i as usize)?.clone()
        }
        ("%SET", [Object(object), Int(i), new]) => {
            *object.items.borrow_mut().get_mut(*i as usize)? = new.clone();
            new.clone()
        }
        ("%RESIZE", [this @ Object(object), Int(size), fill]) if has_room(*size as usize) => {
            object.weigh_again(*size as usize);
            object.items.borrow_mut().resize(*size as usize, fill.clone());
            this.clone()
        }
        ("%EXTEND", [this @ Object(object), Object(source), Int(start), Int(end)]) => {
            extend(object, source.items.borrow().get(*start as usize..*end as usize)?)?;
            this.clone()
        }
        ("%SEARCH", [Object(part), Object(whole), Int(start)]) => {
            search(&part.items.borrow(), &whole.items.borrow(), *start as usize)
        }
        ("%HASH", [Object(object)]) => Int(hash(&object.items.borrow())),

        // Evaluation
        ("%VALUES", [first, others]) => Boxed(pair(first.clone(), others.clone())),
        ("%PARAMETERS", [Closure(function)]) => list(&function.code.parameters),
        ("%APPLY", [function, args]) => return Some(call(function.clone(), &elements(args)?)),
        ("%EVAL", [form]) => return Some(eval(form, Author::Model)),
        ("%READ", [source]) => match text(source) {
            source if source.len() < 1 << 20 => read(&mut source.as_str())?,
            _ => return None, // `read` recurs without looking at the limits
        },
        ("%LIBRARY", []) => string(LIBRARY),

        // The system
        ("%CLOCK", []) => Int(UNIX_EPOCH.elapsed().ok()?.as_micros() as i64),
        ("%TIME-LEFT", [Int(new)]) if is_trusted() => Int(TIME_LEFT.swap(*new, Relaxed)),
        ("%DOOR", [Int(patience), request]) => match door(*patience, &elements(request)?) {
            Ok(reply) => string(reply),
            Err(reason) => list(&[string(reason.to_string())]),
        },
        _ => return None,
    }))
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

pub fn has_room(size: usize) -> bool {
    size < MOST_ITEMS && (size as isize <= HEAP_LEFT.get() / 8 || is_trusted())
}

pub fn extend(object: &Record, more: &[Value]) -> Option<()> {
    let mut items = object.items.try_borrow_mut().ok()?;
    if !has_room(items.len() + more.len()) {
        return None;
    }
    items.extend_from_slice(more);
    object.weigh_again(items.len());
    Some(())
}

/// Gives up when the time does: the caller's next check of the limits then throws.
pub fn search(part: &[Value], whole: &[Value], start: usize) -> Value {
    for i in start..=whole.len() {
        if whole[i..].starts_with(part) || (i % 64 == 63 && check_limits().is_err()) {
            return Int(i as i64);
        }
    }
    Nil
}

pub fn hash(items: &[Value]) -> i64 {
    items.iter().fold(0, |hash, item| ((hash * 1_000_003) ^ id(item)) & 0xffff_ffff)
}

/// Adds `row` times `factor` to the digits of `sum`, and returns the carry.
pub fn add_row(sum: &mut [Value], row: &[Value], factor: i64, radix: i64) -> i64 {
    let radix = radix as i128;
    let mut carry = 0;
    for (place, digit) in sum.iter_mut().zip(row) {
        let total = carry + id(place) as i128 + id(digit) as i128 * factor as i128;
        carry = if radix == 1 << 62 { total >> 62 } else { total / radix };
        *place = Int((total - carry * radix) as i64);
    }
    carry as i64
}
