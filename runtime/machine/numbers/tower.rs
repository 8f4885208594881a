//! Arithmetic on every kind of number. The result is of the wider kind of the two operands.
//! `None` means that there is no result, and `lisp/numbers/arithmetic.lisp` then says why.

use super::integers::{self, gcd, length, shift};
use crate::runtime::machine::{Value, Value::*, float, intern, object, peek, real};
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Integer,
    Ratio,
    Float,
    Complex,
}

// --- Ratios and complex numbers, which are records of two parts ---

#[inline(always)]
pub fn kind(number: &Value) -> Option<Kind> {
    match number {
        Int(_) | Big(_) => Some(Kind::Integer),
        Float(_) => Some(Kind::Float),
        Object(record) => peek(&record.kind, |kind| match kind {
            Name(name) if name.name == "%RATIO" => Some(Kind::Ratio),
            Name(name) if name.name == "%COMPLEX" => Some(Kind::Complex),
            _ => None,
        }),
        _ => None,
    }
}

#[inline(always)]
fn wider_kind(a: &Value, b: &Value) -> Option<Kind> {
    Some(kind(a)?.max(kind(b)?))
}

/// Lends the parts of a ratio or a complex number. A narrower one has 1 below it, or 0 beside it.
#[inline(always)]
pub fn with_parts<T>(
    number: &Value,
    wanted: Kind,
    work: impl FnOnce(&Value, &Value) -> Option<T>,
) -> Option<T> {
    match (number, kind(number)?.cmp(&wanted)) {
        (_, Ordering::Less) => work(number, &Int((wanted == Kind::Ratio).into())),
        (Object(record), Ordering::Equal) => match &record.items.borrow()[..] {
            [a, b] if wider_kind(a, b)? < wanted => work(a, b),
            _ => None,
        },
        _ => None,
    }
}

#[inline(always)]
pub fn with_both<T>(
    (a, b): (&Value, &Value),
    wanted: Kind,
    work: impl FnOnce([&Value; 4]) -> Option<T>,
) -> Option<T> {
    with_parts(a, wanted, |p, q| with_parts(b, wanted, |r, s| work([p, q, r, s])))
}

fn record(kind: Kind, parts: [Value; 2]) -> Value {
    thread_local! {
        /// Interning each time would take longer than the arithmetic.
        static NAMES: [Value; 2] = ["%RATIO", "%COMPLEX"].map(intern);
    }
    object(NAMES.with(|names| names[usize::from(kind == Kind::Complex)].clone()), parts.into())
}

/// `top` and `bottom` must have no common factor.
fn ratio(top: Value, bottom: Value) -> Option<Value> {
    match sign(&bottom)? {
        Ordering::Less => ratio(negate(&top)?, negate(&bottom)?),
        Ordering::Equal => None,
        Ordering::Greater if bottom == Int(1) => Some(top),
        Ordering::Greater => Some(record(Kind::Ratio, [top, bottom])),
    }
}

pub fn complex(x: Value, y: Value) -> Option<Value> {
    match (kind(&x)?, kind(&y)?) {
        (Kind::Complex, _) | (_, Kind::Complex) => None,
        (Kind::Float, Kind::Float) => Some(record(Kind::Complex, [x, y])),
        (Kind::Float, _) | (_, Kind::Float) => {
            complex(float(to_float(&x)?)?, float(to_float(&y)?)?)
        }
        _ if y == Int(0) => Some(x),
        _ => Some(record(Kind::Complex, [x, y])),
    }
}

// --- Between exact numbers and floats ---

/// The nearest float, unless the number is too large for one.
#[inline(always)]
pub fn to_float(number: &Value) -> Option<f64> {
    match number {
        Big(big) => Some(big.to_float()).filter(|x| x.is_finite()),
        Object(_) => with_parts(number, Kind::Ratio, nearest_float),
        _ => real(number),
    }
}

/// Unless both parts are exact as floats, this works in integers, so as to round only once.
fn nearest_float(top: &Value, bottom: &Value) -> Option<f64> {
    let size = abs(top)?;
    let (top_bits, bottom_bits) = (length(&size)?, length(bottom)?);
    if top_bits.max(bottom_bits) <= 53 {
        return Some(real(top)? / real(bottom)?);
    }
    let is_short = order(&shift(&size, bottom_bits - top_bits)?, bottom)?.is_lt();
    let exponent = (top_bits - bottom_bits - 52 - i64::from(is_short)).max(-1074);
    let (top, bottom) = (shift(top, 0.max(-exponent))?, shift(bottom, 0.max(exponent))?);
    let sign = if sign(&top)?.is_lt() { -1.0 } else { 1.0 };
    let significand = real(&rounded(&top, &bottom, Rounding::Nearest)?)?.copysign(sign);
    Some(significand * (exponent as f64).exp2()).filter(|x| x.is_finite())
}

/// The rational that is exactly this real number.
pub fn exact(number: &Value) -> Option<Value> {
    let Float(bits) = number else { return (kind(number)? < Kind::Float).then(|| number.clone()) };
    let (field, fraction) = (bits >> 52 & 0x7ff, bits & ((1 << 52) - 1));
    let size = if field == 0 { fraction } else { fraction | 1 << 52 };
    if size == 0 {
        return Some(Int(0));
    }
    let twos = i64::from(size.trailing_zeros());
    let (odd, exponent) = (Int(bits.signum() * (size >> twos)), field.max(1) - 1075 + twos);
    ratio(shift(&odd, 0.max(exponent))?, shift(&Int(1), 0.max(-exponent))?)
}

/// Rounds towards zero.
fn whole(x: f64) -> Option<Value> {
    if x.abs() < 1e18 { Some(Int(x as i64)) } else { exact(&float(x)?) }
}

// --- The four operations ---

/// Fixnums and floats, which most arithmetic is on, are dealt with in the caller's own code.
#[inline(always)]
fn quickly(
    (a, b): (&Value, &Value),
    on_fixnums: fn(i64, i64) -> Option<i64>,
    on_floats: fn(f64, f64) -> f64,
) -> Option<Value> {
    match (a, b) {
        (Int(a), Int(b)) => on_fixnums(*a, *b).map(Int),
        _ => float(on_floats(real(a)?, real(b)?)),
    }
}

#[inline(always)]
pub fn add(a: &Value, b: &Value) -> Option<Value> {
    quickly((a, b), i64::checked_add, |x, y| x + y).or_else(|| sum(a, b, false))
}

#[inline(always)]
pub fn subtract(a: &Value, b: &Value) -> Option<Value> {
    quickly((a, b), i64::checked_sub, |x, y| x - y).or_else(|| sum(a, b, true))
}

#[inline(always)]
pub fn multiply(a: &Value, b: &Value) -> Option<Value> {
    quickly((a, b), i64::checked_mul, |x, y| x * y).or_else(|| product(a, b))
}

#[inline(never)]
pub fn negate(number: &Value) -> Option<Value> {
    multiply(number, &Int(-1))
}

pub fn abs(number: &Value) -> Option<Value> {
    match kind(number)? {
        Kind::Float => float(real(number)?.abs()),
        Kind::Complex => {
            with_parts(number, Kind::Complex, |x, y| float(to_float(x)?.hypot(to_float(y)?)))
        }
        _ if sign(number)?.is_lt() => negate(number),
        _ => Some(number.clone()),
    }
}

/// Divides two integers by their greatest common divisor, which comes third.
fn cancel(a: &Value, b: &Value) -> Option<[Value; 3]> {
    let common = gcd(a, b)?;
    Some([integers::truncate(a, &common)?.0, integers::truncate(b, &common)?.0, common])
}

#[inline(never)]
fn sum(a: &Value, b: &Value, is_difference: bool) -> Option<Value> {
    let join = |a: &Value, b: &Value| if is_difference { subtract(a, b) } else { add(a, b) };
    match wider_kind(a, b)? {
        Kind::Integer => integers::sum(a, b, is_difference),
        // Knuth's way: the common factors are found among small numbers, before multiplying.
        Kind::Ratio => with_both((a, b), Kind::Ratio, |[a, b, c, d]| {
            let [b, d, common] = cancel(b, d)?;
            let [top, common, _] = cancel(&join(&multiply(a, &d)?, &multiply(c, &b)?)?, &common)?;
            ratio(top, multiply(&b, &multiply(&d, &common)?)?)
        }),
        Kind::Float if is_difference => float(to_float(a)? - to_float(b)?),
        Kind::Float => float(to_float(a)? + to_float(b)?),
        Kind::Complex => {
            with_both((a, b), Kind::Complex, |[x, y, u, v]| complex(join(x, u)?, join(y, v)?))
        }
    }
}

#[inline(never)]
fn product(a: &Value, b: &Value) -> Option<Value> {
    match wider_kind(a, b)? {
        Kind::Integer => integers::product(a, b),
        Kind::Ratio => with_both((a, b), Kind::Ratio, ratio_product),
        Kind::Float => float(to_float(a)? * to_float(b)?),
        Kind::Complex if kind(a)? < Kind::Complex => product(b, a),
        Kind::Complex if kind(b)? < Kind::Complex => {
            with_parts(a, Kind::Complex, |x, y| complex(multiply(x, b)?, multiply(y, b)?))
        }
        Kind::Complex => with_both((a, b), Kind::Complex, |[x, y, u, v]| {
            let real_part = subtract(&multiply(x, u)?, &multiply(y, v)?)?;
            complex(real_part, add(&multiply(x, v)?, &multiply(y, u)?)?)
        }),
    }
}

fn ratio_product([a, b, c, d]: [&Value; 4]) -> Option<Value> {
    let ([a, d, _], [c, b, _]) = (cancel(a, d)?, cancel(c, b)?);
    ratio(multiply(&a, &c)?, multiply(&b, &d)?)
}

pub fn quotient(a: &Value, b: &Value) -> Option<Value> {
    match wider_kind(a, b)? {
        Kind::Integer => cancel(a, b).and_then(|[top, bottom, _]| ratio(top, bottom)),
        Kind::Ratio => with_both((a, b), Kind::Ratio, |[a, b, c, d]| ratio_product([a, b, d, c])),
        Kind::Float => float(to_float(a)? / to_float(b)?),
        Kind::Complex if kind(b)? < Kind::Complex => {
            with_parts(a, Kind::Complex, |x, y| complex(quotient(x, b)?, quotient(y, b)?))
        }
        Kind::Complex => with_both((a, b), Kind::Complex, complex_quotient),
    }
}

/// Smith's way: dividing through by the larger part of the divisor keeps floats from overflowing.
fn complex_quotient([x, y, u, v]: [&Value; 4]) -> Option<Value> {
    if compare(&abs(u)?, &abs(v)?)?.is_lt() {
        return complex_quotient([y, &negate(x)?, v, &negate(u)?]);
    }
    let slope = quotient(v, u)?;
    let size = multiply(u, &add(&Int(1), &multiply(&slope, &slope)?)?)?;
    let real_part = quotient(&add(x, &multiply(y, &slope)?)?, &size)?;
    complex(real_part, quotient(&subtract(y, &multiply(x, &slope)?)?, &size)?)
}

/// A power of a rational, by repeated squaring.
pub fn power(base: &Value, exponent: i64) -> Option<Value> {
    match (base, exponent) {
        (Int(2), 0..) => shift(&Int(1), exponent),
        (Int(_) | Big(_), 0) => Some(Int(1)),
        (Int(_) | Big(_), 1..) => {
            let root = power(base, exponent / 2)?;
            let square = multiply(&root, &root)?;
            if exponent % 2 == 0 { Some(square) } else { multiply(&square, base) }
        }
        _ => with_parts(base, Kind::Ratio, |top, bottom| {
            let size = exponent.checked_abs()?;
            let (top, bottom) = (power(top, size)?, power(bottom, size)?);
            if exponent < 0 { ratio(bottom, top) } else { ratio(top, bottom) }
        }),
    }
}

// --- Comparing and rounding ---

/// Two integers that are to each other as these two real numbers are.
fn cross_multiply(a: &Value, b: &Value) -> Option<(Value, Value)> {
    let products = |[a, b, c, d]: [&Value; 4]| Some((multiply(a, d)?, multiply(c, b)?));
    with_both((&exact(a)?, &exact(b)?), Kind::Ratio, products)
}

/// The order of two integers or floats, unless an integer would be rounded to meet a float.
#[inline(always)]
pub fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Int(a), Int(b)) => Some(a.cmp(b)),
        (Int(n), Float(_)) | (Float(_), Int(n)) if n.unsigned_abs() > 1 << 53 => None,
        (Float(_), _) | (_, Float(_)) => real(a)?.partial_cmp(&real(b)?),
        _ => integers::compare(a, b),
    }
}

/// The exact order of any two real numbers.
#[inline(always)]
pub fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    order(a, b).or_else(|| cross_multiply(a, b).and_then(|(a, b)| order(&a, &b)))
}

fn sign(number: &Value) -> Option<Ordering> {
    compare(number, &Int(0))
}

pub fn are_equal(a: &Value, b: &Value) -> Option<bool> {
    let equal = |a: &Value, b: &Value| compare(a, b).map(Ordering::is_eq);
    with_both((a, b), Kind::Complex, |[x, y, u, v]| Some(equal(x, u)? && equal(y, v)?))
}

#[derive(Clone, Copy)]
pub enum Rounding {
    Down,
    Up,
    Inward,
    Nearest,
}

/// The quotient as an integer, and the remainder.
#[inline(never)]
pub fn divide(a: &Value, b: &Value, rounding: Rounding) -> Option<(Value, Value)> {
    let rest_after = |quotient: &Value| subtract(a, &multiply(quotient, b)?);
    let (quotient, rest) = match (wider_kind(a, b)?, b) {
        (Kind::Integer, _) => integers::truncate(a, b)?,
        (Kind::Ratio, _) => {
            let quotient = rounded(a, b, rounding)?;
            return rest_after(&quotient).map(|rest| (quotient, rest));
        }
        (_, Float(_)) => {
            let quotient = whole(to_float(a)? / real(b)?)?;
            rest_after(&quotient).map(|rest| (quotient, rest))?
        }
        _ => return divide(a, &float(to_float(b)?)?, rounding),
    };
    let is_above = sign(&rest)? == sign(b)?; // the true quotient, beside the truncated one
    let moves = match rounding {
        _ if sign(&rest)?.is_eq() => false,
        Rounding::Down => !is_above,
        Rounding::Up => is_above,
        Rounding::Inward => false,
        Rounding::Nearest => match compare(&abs(&add(&rest, &rest)?)?, &abs(b)?)? {
            Ordering::Equal => integers::truncate(&quotient, &Int(2))?.1 != Int(0),
            beside_half => beside_half.is_gt(),
        },
    };
    match (moves, is_above) {
        (false, _) => Some((quotient, rest)),
        (true, true) => Some((add(&quotient, &Int(1))?, subtract(&rest, b)?)),
        (true, false) => Some((subtract(&quotient, &Int(1))?, add(&rest, b)?)),
    }
}

/// The quotient alone, which spares a ratio the work of its remainder.
#[inline(never)]
pub fn rounded(a: &Value, b: &Value, rounding: Rounding) -> Option<Value> {
    if wider_kind(a, b)? == Kind::Ratio {
        let (a, b) = cross_multiply(a, b)?;
        return rounded(&a, &b, rounding);
    }
    Some(divide(a, b, rounding)?.0)
}
