//! The primitives for numbers. What they decline, `lisp/numbers/` works out or reports. Each file
//! uses only those above it in this list.

mod integers; // their signs, bits and text
mod tower; // ratios, floats and complex numbers, and arithmetic on any two kinds
mod decimals; // printing floats
mod amounts; // reading numbers as people write them
mod random; // the generator

pub use integers::print as print_integer;

use super::{
    Value, Value::*, digits::mix, float, from_codes, id, list, octets, pair, primitives, real,
    string, text, truth,
};
use integers::combine;
use std::cmp::Ordering;
use tower::{Kind, Rounding, compare, divide, kind, order, rounded, to_float, with_parts};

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
        [Big(big), Int(mask @ 0..)] | [Int(mask @ 0..), Big(big)] => Int(big.low_bits() & mask),
        [a, b] => combine(a, b, |a, b| a & b)?;
    "LOGIOR" [Int(a), Int(b)] => Int(a | b), [a, b] => combine(a, b, |a, b| a | b)?;
    "LOGXOR" [Int(a), Int(b)] => Int(a ^ b), [a, b] => combine(a, b, |a, b| a ^ b)?;
    "ASH" [n, Int(count)] => integers::shift(n, *count)?;
}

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
    "NUMERATOR" [x] => with_parts(x, Kind::Ratio, |top, _| Some(top.clone()))?;
    "DENOMINATOR" [x] => with_parts(x, Kind::Ratio, |_, bottom| Some(bottom.clone()))?;
    "REALPART" [z] => with_parts(z, Kind::Complex, |x, _| Some(x.clone()))?;
    "IMAGPART" [z @ Object(_)] => with_parts(z, Kind::Complex, |_, y| Some(y.clone()))?;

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
    // A huge integer, as a float, would no longer show whether it is odd.
    "EXPT" [x @ Float(_), y @ (Int(-999..=999) | Float(_))] => float(real(x)?.powf(real(y)?))?,
        [base, Int(exponent)] => tower::power(base, *exponent)?;
    "SQRT" [x] => float(real(x)?.sqrt())?;
    "LOG" [x] => float(real(x)?.ln())?;
    "%POW" [x, y] => float(to_float(x)?.powf(to_float(y)?))?;
    "%ATAN" [y, x] => float(to_float(y)?.atan2(to_float(x)?))?;
    "%MATH" [Name(function), x] => float(math(&function.name)?(to_float(x)?))?;
    "%RANDOM" [limit, Object(state)] => random::below(limit, state)?;

    // Text
    "%DIGITS" [Int(n)] => octets(n.to_string().into());
    "%INTEGER-TEXT" [Int(n), Int(10)] => string(n.to_string()),
        [n, Int(radix @ 2..=36)] => integers::print(n, *radix as u32)?;
    "%GROUP-DIGITS" [digits, Char(comma), Int(interval @ 1..)] => {
        let digits = Vec::from_iter(text(digits).chars());
        let groups = Vec::from_iter(digits.rchunks(*interval as usize).rev());
        from_codes(&groups.join(&char::from_u32(*comma as u32)?))
    };
    "%FLOAT-TEXT" [x] => string(decimals::print(real(x)?));
    "%FLOAT-PARTS" [x] => {
        let (digits, point) = decimals::shortest(real(x)?)?;
        two_values((string(digits), Int(point)))
    };
    "%FIXED-TEXT" [x, sign, width, places, scale, least] => {
        string(decimals::fixed(real(x)?, &text(sign), [width, places, scale, least])?)
    };
    "%DIGITS-VALUE" [Str(text), Int(start), Int(end), Int(radix @ 2..=36)] => {
        let (value, end) = integers::scan(text, *start as usize..*end as usize, *radix as u32)?;
        two_values((value, Int(end as i64)))
    };
    "%AMOUNT" [written, Char(decimal), exact] => {
        amounts::read(&text(written), *decimal as u8 as char, *exact != Nil).unwrap_or(Nil)
    };
    "%PARSE-FLOAT" [digits] => float(text(digits).parse().ok()?)?;
    "%PARSE-FIXNUM" [digits] => text(digits).parse().map_or(Nil, Int);
    "PARSE-INTEGER" [digits @ Str(row)] => {
        two_values((Int(text(digits).parse().ok()?), Int(row.borrow().size() as i64)))
    };
}

/// If `a` and `b` are numbers that `eql` must look inside, are they the same?
pub fn same_number(a: &Value, b: &Value) -> Option<bool> {
    let Object(_) = a else { return None };
    let kind = kind(a)?;
    if tower::kind(b) != Some(kind) {
        return Some(false);
    }
    let same = |x: &Value, y: &Value| x == y || same_number(x, y) == Some(true);
    tower::with_both((a, b), kind, |[p, q, r, s]| Some(same(p, r) && same(q, s)))
}

/// The hash of a number that `eql` must look inside.
pub fn hash_number(number: &Value) -> Option<i64> {
    let Object(_) = number else { return None };
    let hash = |part: &Value| hash_number(part).unwrap_or_else(|| id(part));
    with_parts(number, kind(number)?, |a, b| Some(mix(mix(1, hash(a)), hash(b))))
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

fn math(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "SQRT" => f64::sqrt,
        "EXP" => f64::exp,
        "LOG" => f64::ln,
        "SIN" => f64::sin,
        "COS" => f64::cos,
        "TAN" => f64::tan,
        "ASIN" => f64::asin,
        "ACOS" => f64::acos,
        "SINH" => f64::sinh,
        "TANH" => f64::tanh,
        "ASINH" => f64::asinh,
        "ATANH" => f64::atanh,
        _ => return None,
    })
}

fn two_values((first, second): (Value, Value)) -> Value {
    Several(pair(first, list(&[second])))
}
