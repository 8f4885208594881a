//! The primitives for numbers. What they decline, `lisp/numbers/` works out or reports.

mod digits; // natural numbers of any size
mod integers; // their signs, bits and text
mod tower; // ratios, floats and complex numbers, and arithmetic on any two kinds

use super::{
    Record, Value, Value::*, id, list, octets, pair, primitives, size, slice, string, text, truth,
};
pub use integers::Bignum;
use integers::{combine, low_bits};
use std::cmp::Ordering;
use tower::{Kind, Rounding, compare, divide, kind, rounded, to_float, with_parts};

primitives! { ARITHMETIC, operate_inline:
    "+" [a, b] => tower::add(a, b)?;
    "-" [a, b] => tower::subtract(a, b)?;
    "*" [a, b] => tower::multiply(a, b)?;
    "/" [x @ Float(_), y @ (Int(_) | Float(_))] => float(real(x)? / real(y)?)?,
        [a, b] => tower::quotient(a, b)?;
    "=" [a, b] => truth(order(a, b).map(Ordering::is_eq).or_else(|| tower::are_equal(a, b))?);
    "<" [a, b] => truth(compare(a, b)?.is_lt());
    ">" [a, b] => truth(compare(a, b)?.is_gt());
    "<=" [a, b] => truth(compare(a, b)?.is_le());
    ">=" [a, b] => truth(compare(a, b)?.is_ge());
    "MOD" [Int(a), Int(b @ 1..)] => Int(a.rem_euclid(*b)),
        [a, b] => divide(a, b, Rounding::Down)?.1;
    "%FLOOR" [Int(a), Int(b @ 1..)] => Int(a.div_euclid(*b)),
        [a, b] => rounded(a, b, Rounding::Down)?;
    "LOGAND" [Int(a), Int(b)] => Int(a & b),
        [Big(big), Int(mask @ 0..)] | [Int(mask @ 0..), Big(big)] => Int(low_bits(big) & mask),
        [a, b] => combine(a, b, |a, b| a & b)?;
    "LOGIOR" [Int(a), Int(b)] => Int(a | b), [a, b] => combine(a, b, |a, b| a | b)?;
    "LOGXOR" [Int(a), Int(b)] => Int(a ^ b), [a, b] => combine(a, b, |a, b| a ^ b)?;
    "ASH" [n, Int(count)] => integers::shift(n, *count)?;
}

const MATH: [fn(f64) -> f64; 6] = [f64::sqrt, f64::exp, f64::ln, f64::sin, f64::cos, f64::tan];

primitives! { NUMERIC:
    // Kinds, and from one to another
    "INTEGERP" [value] => truth(matches!(value, Int(_) | Big(_)));
    "RATIONALP" [value] => truth(kind(value).is_some_and(|kind| kind <= Kind::Ratio));
    "REALP" [value] => truth(kind(value).is_some_and(|kind| kind <= Kind::Float));
    "COMPLEXP" [value] => truth(kind(value) == Some(Kind::Complex));
    "NUMBERP" [value] => truth(kind(value).is_some());
    "FLOAT" [x] | [x, Float(_)] => float(to_float(x)?)?;
    "RATIONAL" [x] => tower::exact(x)?;
    "COMPLEX" [x] => tower::complex(x.clone(), Int(0))?,
        [x, y] => tower::complex(x.clone(), y.clone())?;

    // Arithmetic
    "%NEGATE" [x] => tower::negate(x)?;
    "ABS" [x] => tower::abs(x)?;
    "REM" [a, b] => divide(a, b, Rounding::Inward)?.1;
    "%QUOTIENT" [operator, a, b] => rounded(a, b, rounding(operator)?)?;
    "%DIVIDE" [operator, a, b] => two_values(divide(a, b, rounding(operator)?)?);
    "GCD" [a, b] => integers::gcd(a, b)?;
    "ISQRT" [Int(n @ 0..)] => Int(n.isqrt());
    "INTEGER-LENGTH" [n] => Int(integers::length(n)?);
    "LOGCOUNT" [n] => {
        Int(integers::measure(n, |all| all.iter().map(|it| it.count_ones() as usize).sum())?)
    };
    "EXPT" [x @ Float(_), y @ (Int(-999..=999) | Float(_))] => float(real(x)?.powf(real(y)?))?,
        [base, Int(exponent)] => tower::power(base, *exponent)?;
    "SQRT" [x] => float(real(x)?.sqrt())?;
    "%POW" [x, y] => float(real(x)?.powf(real(y)?))?;
    "%ATAN" [y, x] => float(real(y)?.atan2(real(x)?))?;
    "%MATH" [Int(i @ 0..6), x] => float(MATH[*i as usize](real(x)?))?;
    "%DRAW" [Object(state)] => Int(draw(state)?);

    // Text
    "%DIGITS" [Int(n)] => octets(n.to_string().into()), [x] => string(format!("{:e}", real(x)?));
    "%INTEGER-TEXT" [n, Int(radix @ 2..=36)] => integers::print(n, *radix as u32)?;
    "%FLOAT-TEXT" [x] => string(print_float(real(x)?));
    "%DIGITS-VALUE" [whole @ Str(_), Int(start), Int(end), Int(radix @ 2..=36)] => {
        integers::parse(&text(&slice(whole, *start as usize..*end as usize)?), *radix as u32)?
    };
    "%PARSE-FLOAT" [digits] => float(text(digits).parse().ok()?)?;
    "%PARSE-FIXNUM" [digits] => text(digits).parse().map_or(Nil, Int);
    "PARSE-INTEGER" [digits @ Str(_)] => {
        two_values((Int(text(digits).parse().ok()?), Int(size(digits)? as i64)))
    };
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

/// The exact order of two integers or floats. No limit makes it give up, so a sort can rely on it.
#[inline(always)]
pub fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Int(a), Int(b)) => Some(a.cmp(b)),
        (Float(_), Float(_)) => real(a)?.partial_cmp(&real(b)?),
        _ => mixed_order(a, b),
    }
}

/// A float that is near enough to an integer for rounding to confuse the two has no fraction.
#[inline(never)]
fn mixed_order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Int(_), Float(_)) if real(a) != real(b) => real(a)?.partial_cmp(&real(b)?),
        (Int(_) | Big(_), Float(_)) => order(a, &tower::whole(real(b)?)?),
        (Float(_), _) => mixed_order(b, a).map(Ordering::reverse),
        _ => integers::compare(a, b),
    }
}

/// If `a` and `b` are numbers that `eql` must look inside, are they the same?
pub fn same_number(a: &Value, b: &Value) -> Option<bool> {
    let (Object(_), Object(_)) = (a, b) else { return None };
    let kind = kind(a).filter(|it| kind(b) == Some(*it))?;
    let same = |x: &Value, y: &Value| x == y || same_number(x, y) == Some(true);
    with_parts(a, kind, |p, q| with_parts(b, kind, |r, s| Some(same(p, r) && same(q, s))))
}

/// The hash of a number that `eql` must look inside.
pub fn hash_number(number: &Value) -> Option<i64> {
    let Object(_) = number else { return None };
    let hash = |part: &Value| hash_number(part).unwrap_or_else(|| id(part));
    with_parts(number, kind(number)?, |a, b| Some(mix(mix(1, hash(a)), hash(b))))
}

fn mix(hash: i64, more: i64) -> i64 {
    (hash ^ more).wrapping_mul(0x2545_f491_4f6c_dd1d).rotate_left(29)
}

fn rounding(operator: &Value) -> Option<Rounding> {
    let Name(operator) = operator else { return None };
    match operator.name.as_str() {
        "FLOOR" => Some(Rounding::Down),
        "CEILING" => Some(Rounding::Up),
        "TRUNCATE" => Some(Rounding::Inward),
        "ROUND" => Some(Rounding::Nearest),
        _ => None,
    }
}

fn two_values((first, second): (Value, Value)) -> Value {
    Several(pair(first, list(&[second])))
}

/// The fewest digits that read back as `x`, with an exponent where SBCL has one.
fn print_float(x: f64) -> String {
    let is_plain = x == 0.0 || (1e-3..1e7).contains(&x.abs());
    let text = if is_plain { format!("{x:?}") } else { format!("{x:e}") };
    if text.contains('.') { text } else { text.replace('e', ".0e") }
}

/// One step of L'Ecuyer's MRG32k3a, whose state is the last three numbers of two generators.
fn draw(state: &Record) -> Option<i64> {
    let mut state = state.items.try_borrow_mut().ok()?;
    let state: &mut [Value; 6] = state.as_mut_slice().try_into().ok()?;
    let [x3, x2, x1, y3, y2, y1] = state.each_ref().map(|it| id(it) & 0xffff_ffff);
    let x = (1_403_580 * x2 - 810_728 * x3).rem_euclid(4_294_967_087);
    let y = (527_612 * y1 - 1_370_589 * y3).rem_euclid(4_294_944_443);
    *state = [x2, x1, x, y2, y1, y].map(Int);
    Some((x - y).rem_euclid(4_294_967_087))
}
