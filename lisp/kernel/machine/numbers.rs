//! The primitives for numbers.

use super::{Value, Value::*, octets, primitives, string, text, truth};
use std::cmp::Ordering;

primitives! { ARITHMETIC, operate_inline:
    "+" [Int(a), Int(b)] => Int(a.checked_add(*b)?), [x, y] => float(real(x)? + real(y)?)?;
    "-" [Int(a), Int(b)] => Int(a.checked_sub(*b)?), [x, y] => float(real(x)? - real(y)?)?;
    "*" [Int(a), Int(b)] => Int(a.checked_mul(*b)?), [x, y] => float(real(x)? * real(y)?)?;
    "=" [a, b] => truth(order(a, b)?.is_eq());
    "<" [a, b] => truth(order(a, b)?.is_lt());
    ">" [a, b] => truth(order(a, b)?.is_gt());
    "<=" [a, b] => truth(order(a, b)?.is_le());
    ">=" [a, b] => truth(order(a, b)?.is_ge());
    "MOD" [Int(a), Int(b @ 1..)] => Int(a.rem_euclid(*b));
}

const MATH: [fn(f64) -> f64; 6] = [f64::sqrt, f64::exp, f64::ln, f64::sin, f64::cos, f64::tan];

primitives! { NUMERIC:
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

/// The exact order of two fixnums or floats.
#[inline]
pub fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Int(a), Int(b)) => Some(a.cmp(b)),
        (Int(n), _) if real(a) == real(b) => Some((*n as i128).cmp(&(real(b)? as i128))),
        (_, Int(n)) if real(a) == real(b) => Some((real(a)? as i128).cmp(&(*n as i128))),
        _ => real(a)?.partial_cmp(&real(b)?),
    }
}

/// If `a` and `b` are numbers that `eql` must look inside, are they the same?
pub fn same_number(_a: &Value, _b: &Value) -> Option<bool> {
    None
}

/// The hash of a number that `eql` must look inside.
pub fn hash_number(_number: &Value) -> Option<i64> {
    None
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
