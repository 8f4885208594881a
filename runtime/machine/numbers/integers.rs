//! Integers: an `Int` if it fits 64 bits, and otherwise a `Big`, which is a sign and its digits.
//! Each function gives `None` for anything else, and when `digits.rs` does.

use crate::runtime::machine::digits::{self, Bignum, Digits};
use crate::runtime::machine::{Text, Value, Value::*, digit_weight, octets, to_char, weigh};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

impl Bignum {
    /// The lowest 64 bits.
    pub fn low_bits(&self) -> i64 {
        complementer(self.is_negative)(self.digits[0]) as i64
    }

    /// The bits below the top 64 matter only in that any of them breaks a tie.
    pub fn to_float(&self) -> f64 {
        let cut = digits::bit_length(&self.digits) - 64;
        let top = digits::bits_from(&self.digits, cut);
        let is_cut_short = digits::trailing_zeros(&self.digits) < cut;
        let size = (top | u64::from(is_cut_short)) as f64 * (cut as f64).exp2();
        if self.is_negative { -size } else { size }
    }
}

pub fn integer(is_negative: bool, digits: Digits) -> Value {
    match *digits {
        [] => Int(0),
        [word] if !is_negative && word < 1 << 63 => Int(word as i64),
        [word] if is_negative && word <= 1 << 63 => Int(word.wrapping_neg() as i64),
        _ => {
            let room = if let Digits::Many(all) = &digits { all.capacity() } else { 0 };
            Big(Rc::new(Bignum { is_negative, digits, _weight: weigh(96 + 8 * room) }))
        }
    }
}

/// Is `n` negative, and what are its digits?
#[inline(always)]
fn parts(n: &Value) -> Option<(bool, Cow<'_, Digits>)> {
    match n {
        Int(n) => Some((*n < 0, Cow::Owned(Digits::of(n.unsigned_abs())))),
        Big(big) => Some((big.is_negative, Cow::Borrowed(&big.digits))),
        _ => None,
    }
}

#[inline(never)]
pub fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    Some(match (parts(a)?, parts(b)?) {
        ((false, a), (false, b)) => digits::compare(&a, &b),
        ((true, a), (true, b)) => digits::compare(&b, &a),
        ((a_negative, _), (b_negative, _)) => b_negative.cmp(&a_negative),
    })
}

pub fn sum(a: &Value, b: &Value, is_difference: bool) -> Option<Value> {
    let ((a_negative, a), (b_negative, b)) = (parts(a)?, parts(b)?);
    Some(if a_negative == (b_negative != is_difference) {
        integer(a_negative, digits::add(&a, &b)?)
    } else if digits::compare(&a, &b).is_ge() {
        integer(a_negative, digits::subtract(&a, &b)?)
    } else {
        integer(!a_negative, digits::subtract(&b, &a)?)
    })
}

pub fn product(a: &Value, b: &Value) -> Option<Value> {
    let ((a_negative, a), (b_negative, b)) = (parts(a)?, parts(b)?);
    Some(integer(a_negative != b_negative, digits::multiply(&a, &b)?))
}

/// The quotient, rounded towards zero, and the remainder.
pub fn truncate(a: &Value, b: &Value) -> Option<(Value, Value)> {
    match (a, b) {
        (Int(a), Int(b)) if let Some(quotient) = a.checked_div(*b) => {
            return Some((Int(quotient), Int(a % b)));
        }
        (Big(_), Int(1)) => return Some((a.clone(), Int(0))),
        _ => {}
    }
    let ((a_negative, a), (b_negative, b)) = (parts(a)?, parts(b)?);
    let (quotient, rest) = digits::divide(&a, &b)?;
    Some((integer(a_negative != b_negative, quotient), integer(a_negative, rest)))
}

pub fn gcd(a: &Value, b: &Value) -> Option<Value> {
    let common = match (a, b) {
        (Int(a), Int(b)) => Digits::of(digits::gcd_of_words(a.unsigned_abs(), b.unsigned_abs())),
        (Big(_), Int(1)) | (Int(1), Big(_)) => Digits::of(1),
        _ => digits::gcd(&parts(a)?.1, &parts(b)?.1)?,
    };
    Some(integer(false, common))
}

// --- Bits. A negative number acts as its two's complement, with ones for ever to the left. ---

fn flip(n: &Value) -> Option<Value> {
    sum(&Int(-1), n, true)
}

/// Measures the bits of `n` that differ from its sign.
pub fn measure(n: &Value, how: fn(&[u64]) -> usize) -> Option<i64> {
    let (is_negative, digits) = parts(n)?;
    if is_negative { measure(&flip(n)?, how) } else { Some(how(&digits) as i64) }
}

pub fn length(n: &Value) -> Option<i64> {
    measure(n, digits::bit_length)
}

/// Shifts left, or right if `count` is negative.
#[inline(always)]
pub fn shift(n: &Value, count: i64) -> Option<Value> {
    match (n, count) {
        (Int(0), _) => Some(Int(0)),
        (Int(n), ..=0) => Some(Int(n >> count.unsigned_abs().min(63))),
        (Int(n), 1..64) if n << count >> count == *n => Some(Int(n << count)),
        _ => shift_digits(n, count),
    }
}

fn shift_digits(n: &Value, count: i64) -> Option<Value> {
    let ((is_negative, digits), distance) = (parts(n)?, count.unsigned_abs().try_into().ok()?);
    match (count, is_negative) {
        (0.., _) => Some(integer(is_negative, digits::shift_left(&digits, distance)?)),
        (_, false) => Some(integer(false, digits::shift_right(&digits, distance)?)),
        (_, true) => flip(&shift_digits(&flip(n)?, count)?),
    }
}

/// Combines the bits of two integers, as `logic` does those of two words.
#[inline(never)]
pub fn combine(a: &Value, b: &Value, logic: impl Fn(u64, u64) -> u64) -> Option<Value> {
    let ((a_negative, a), (b_negative, b)) = (parts(a)?, parts(b)?);
    let is_negative = logic(a_negative.into(), b_negative.into()) == 1;
    let mut result = digits::zeros(a.len().max(b.len()) + 1)?;
    let (mut a_word, mut b_word) = (complementer(a_negative), complementer(b_negative));
    let mut digit_of = complementer(is_negative);
    for (i, place) in result.iter_mut().enumerate() {
        let (a, b) = (a.get(i).unwrap_or(&0), b.get(i).unwrap_or(&0));
        *place = digit_of(logic(a_word(*a), b_word(*b)));
    }
    Some(integer(is_negative, result.trimmed()))
}

/// Turns each digit in turn into a word of the two's complement, or the other way round.
fn complementer(is_negative: bool) -> impl FnMut(u64) -> u64 {
    let mut carry = true;
    move |mut word| {
        if is_negative {
            (word, carry) = (!word).overflowing_add(carry.into());
        }
        word
    }
}

// --- Text ---

pub fn print(n: &Value, radix: u32) -> Option<Value> {
    let (is_negative, digits) = parts(n)?;
    let mut text = digits::to_numerals(&digits, radix.into())?;
    for numeral in &mut text {
        *numeral += if *numeral < 10 { b'0' } else { b'A' - 10 };
    }
    if is_negative || text.is_empty() {
        text.insert(0, if is_negative { b'-' } else { b'0' });
    }
    Some(octets(text))
}

/// Reads a sign and digits from the start of `span`. Returns the integer, or `Nil` if there is no
/// digit, and where it ends.
pub fn scan(text: &Text, span: Range<usize>, radix: u32) -> Option<(Value, usize)> {
    let text = text.borrow();
    let mut codes = span.clone().map_while(|i| text.get(i)).peekable();
    let sign = codes.next_if(|code| matches!(to_char(code), '+' | '-'));
    let numerals = Vec::from_iter(codes.map_while(|code| digit_weight(code, radix)));
    let value = integer(sign == Some('-'.into()), digits::from_numerals(&numerals, radix.into())?);
    let end = span.start + usize::from(sign.is_some()) + numerals.len();
    Some((if numerals.is_empty() { Nil } else { value }, end))
}
