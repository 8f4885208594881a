//! Natural numbers of any size, as rows of digits in base 2^64, the least significant first.
//! No result has a zero on top, so zero itself has no digits.
//! `None` means that the time or the heap has run out.

use super::{HEAP_LEFT, MOST_ITEMS, Weight, within_limits};
use std::cmp::Ordering;
use std::ops::{Deref, DerefMut};

/// Hashes and generators work just past 64 bits, so a few digits are kept without an allocation.
#[derive(Clone)]
pub enum Digits {
    Few([u64; 4], usize),
    Many(Vec<u64>),
}

impl Deref for Digits {
    type Target = [u64];
    fn deref(&self) -> &[u64] {
        match self {
            Digits::Few(digits, count) => &digits[..*count],
            Digits::Many(digits) => digits,
        }
    }
}

impl DerefMut for Digits {
    fn deref_mut(&mut self) -> &mut [u64] {
        match self {
            Digits::Few(digits, count) => &mut digits[..*count],
            Digits::Many(digits) => digits,
        }
    }
}

impl Digits {
    pub fn of(word: u64) -> Digits {
        Digits::Few([word, 0, 0, 0], usize::from(word != 0))
    }

    pub fn trimmed(mut self) -> Digits {
        let used = self.iter().rposition(|digit| *digit != 0).map_or(0, |top| top + 1);
        match &mut self {
            Digits::Few(_, count) => *count = used,
            Digits::Many(digits) => digits.truncate(used),
        }
        self
    }
}

/// An integer that does not fit 64 bits. `numbers/integers.rs` does its arithmetic.
pub struct Bignum {
    pub is_negative: bool,
    pub digits: Digits,
    pub _weight: Weight,
}

impl Bignum {
    /// This stands in for its address: a bignum never changes, and equal ones are `eq`.
    #[inline(never)]
    pub fn hash(&self) -> i64 {
        let words = self.digits.iter().map(|digit| *digit as i64);
        words.fold(1 + i64::from(self.is_negative), mix)
    }

    #[inline(never)]
    pub fn equals(&self, other: &Bignum) -> bool {
        self.is_negative == other.is_negative && *self.digits == *other.digits
    }
}

pub fn mix(hash: i64, more: i64) -> i64 {
    (hash ^ more).wrapping_mul(0x2545_f491_4f6c_dd1d).rotate_left(29)
}

/// All digits are allocated here. A long row needs room for the working copies too.
pub fn zeros(count: usize) -> Option<Digits> {
    let has_room = || count < MOST_ITEMS && count as isize * 32 < HEAP_LEFT.get();
    match count {
        0..=4 => Some(Digits::Few([0; 4], count)),
        _ => (count < 64 || (within_limits() && has_room())).then(|| Digits::Many(vec![0; count])),
    }
}

/// A copy of `a` with zeros on top, to make `count` digits.
fn padded(a: &[u64], count: usize) -> Option<Digits> {
    let mut copy = zeros(count)?;
    copy[..a.len()].copy_from_slice(a);
    Some(copy)
}

pub fn compare(a: &[u64], b: &[u64]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

pub fn bit_length(a: &[u64]) -> usize {
    a.last().map_or(0, |top| 64 * a.len() - top.leading_zeros() as usize)
}

pub fn trailing_zeros(a: &[u64]) -> usize {
    a.iter().position(|digit| *digit != 0).map_or(0, |i| 64 * i + a[i].trailing_zeros() as usize)
}

// --- Sums and products ---

/// Adds or subtracts `b` in place, as `step` does for one digit. Returns the last carry.
fn ripple(a: &mut [u64], b: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) -> bool {
    let (low, high) = a.split_at_mut(b.len());
    let mut carry = false;
    for (place, digit) in low.iter_mut().zip(b) {
        (*place, carry) = step(*place, *digit, carry);
    }
    for place in high {
        (*place, carry) = step(*place, 0, carry);
    }
    carry
}

pub fn add(a: &[u64], b: &[u64]) -> Option<Digits> {
    let mut sum = padded(a, a.len().max(b.len()) + 1)?;
    ripple(&mut sum, b, u64::carrying_add);
    Some(sum.trimmed())
}

/// `a` must not be less than `b`.
pub fn subtract(a: &[u64], b: &[u64]) -> Option<Digits> {
    let mut difference = padded(a, a.len())?;
    ripple(&mut difference, b, u64::borrowing_sub);
    Some(difference.trimmed())
}

/// As at school while one factor is short. Beyond that, Karatsuba's way makes do with three
/// products of halves, where school needs four.
pub fn multiply(a: &[u64], b: &[u64]) -> Option<Digits> {
    let (a, b) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut product = zeros(a.len() + b.len())?;
    if b.len() < 48 {
        for (i, factor) in b.iter().enumerate() {
            let mut carry = 0;
            for (place, digit) in product[i..].iter_mut().zip(a) {
                (*place, carry) = digit.carrying_mul_add(*factor, *place, carry);
            }
            product[i + a.len()] = carry;
        }
    } else {
        let half = a.len() / 2;
        let ((a_low, a_high), (b_low, b_high)) = (a.split_at(half), b.split_at(half.min(b.len())));
        let (low, high) = (multiply(a_low, b_low)?, multiply(a_high, b_high)?);
        let whole = multiply(&add(a_low, a_high)?, &add(b_low, b_high)?)?;
        let middle = subtract(&subtract(&whole, &low)?, &high)?;
        for (part, start) in [(low, 0), (middle, half), (high, 2 * half)] {
            ripple(&mut product[start..], &part, u64::carrying_add);
        }
    }
    Some(product.trimmed())
}

// --- Shifts ---

fn join(high: u64, low: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

/// The 64 bits of `a` from bit number `start` up.
pub fn bits_from(a: &[u64], start: usize) -> u64 {
    let digit = |i: usize| a.get(i).copied().unwrap_or(0);
    (join(digit(start / 64 + 1), digit(start / 64)) >> (start % 64)) as u64
}

pub fn shift_right(a: &[u64], count: usize) -> Option<Digits> {
    let mut shifted = zeros(a.len().saturating_sub(count / 64))?;
    for (i, place) in shifted.iter_mut().enumerate() {
        *place = bits_from(a, count + 64 * i);
    }
    Some(shifted.trimmed())
}

pub fn shift_left(a: &[u64], count: usize) -> Option<Digits> {
    let mut shifted = zeros(count / 64 + a.len() + 1)?;
    let mut below = 0;
    for (place, digit) in shifted[count / 64..].iter_mut().zip(a.iter().chain(&[0])) {
        *place = (join(*digit, below) << (count % 64) >> 64) as u64;
        below = *digit;
    }
    Some(shifted.trimmed())
}

// --- Quotients and common divisors ---

/// Divides in place, and returns the remainder.
fn divide_by_digit(a: &mut [u64], divisor: u64) -> u64 {
    let mut rest = 0;
    for place in a.iter_mut().rev() {
        let quotient = (join(rest, *place) / u128::from(divisor)) as u64;
        rest = place.wrapping_sub(quotient.wrapping_mul(divisor));
        *place = quotient;
    }
    rest
}

/// The quotient and the remainder, or `None` if `b` is zero. This is long division, as in Knuth's
/// algorithm D: with both scaled so that the divisor's top bit is set, a guess from the top digits
/// is at most two too high, and adding the divisor back mends that.
pub fn divide(a: &[u64], b: &[u64]) -> Option<(Digits, Digits)> {
    if let [divisor] = b {
        let mut quotient = padded(a, a.len())?;
        let rest = divide_by_digit(&mut quotient, *divisor);
        return Some((quotient.trimmed(), Digits::of(rest)));
    }
    let scale = b.last()?.leading_zeros() as usize;
    let (divisor, size) = (shift_left(b, scale)?, b.len());
    let mut rest = padded(&shift_left(a, scale)?, a.len() + 1)?;
    let mut quotient = zeros(rest.len().saturating_sub(size))?;
    for (i, guess) in quotient.iter_mut().enumerate().rev() {
        within_limits().then_some(())?;
        let part = &mut rest[i..=i + size];
        let top = join(part[size], part[size - 1]) / u128::from(divisor[size - 1]);
        *guess = top.try_into().unwrap_or(u64::MAX);
        let mut is_negative = subtract_multiple(part, &divisor, *guess);
        while is_negative {
            *guess -= 1;
            is_negative = !ripple(part, &divisor, u64::carrying_add);
        }
    }
    Some((quotient.trimmed(), shift_right(&rest, scale)?))
}

/// Takes `factor` times `b` from `a`, which has one more digit. Did that go below zero?
fn subtract_multiple(a: &mut [u64], b: &[u64], factor: u64) -> bool {
    let mut owed = 0;
    for (place, digit) in a.iter_mut().zip(b) {
        let (low, high) = digit.carrying_mul(factor, owed);
        owed = high + u64::from(*place < low);
        *place = place.wrapping_sub(low);
    }
    ripple(&mut a[b.len()..], &[owed], u64::borrowing_sub)
}

pub fn gcd_of_words(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd_of_words(b, a % b) }
}

/// Euclid's algorithm, in Lehmer's way: many steps are worked out on the top bits alone, and then
/// applied to all the digits in one pass.
pub fn gcd(a: &[u64], b: &[u64]) -> Option<Digits> {
    let (a, b) = if compare(a, b).is_lt() { (b, a) } else { (a, b) };
    let (mut a, mut b) = (padded(a, a.len())?, padded(b, b.len())?);
    while a.len() > 1 && !b.is_empty() {
        within_limits().then_some(())?;
        let start = bit_length(&a) - 62;
        let [p, q, r, s] = sure_steps(bits_from(&a, start) as i64, bits_from(&b, start) as i64);
        if q == 0 || a.len() > b.len() {
            let (_quotient, rest) = divide(&a, &b)?;
            (a, b) = (b, rest);
            continue;
        }
        let (mut new_a, mut new_b) = (0, 0);
        for (x, y) in a.iter_mut().zip(b.iter_mut()) {
            new_a = (new_a >> 64) + p as i128 * *x as i128 + q as i128 * *y as i128;
            new_b = (new_b >> 64) + r as i128 * *x as i128 + s as i128 * *y as i128;
            (*x, *y) = (new_a as u64, new_b as u64);
        }
        (a, b) = (a.trimmed(), b.trimmed());
    }
    Some(if b.is_empty() { a } else { Digits::of(gcd_of_words(a[0], b[0])) })
}

/// Takes those of Euclid's steps that no lower bits could change. They turn the whole numbers,
/// `a` and `b`, into `p*a + q*b` and `r*a + s*b`.
fn sure_steps(mut a: i64, mut b: i64) -> [i64; 4] {
    let [mut p, mut q, mut r, mut s] = [1, 0, 0, 1];
    while b + r > 0 && b + s > 0 && (a + p) / (b + r) == (a + q) / (b + s) {
        let times = (a + p) / (b + r);
        [p, q, r, s] = [r, s, p - times * r, q - times * s];
        (a, b) = (b, a - times * b);
    }
    [p, q, r, s]
}

// --- Numerals: the digits in another radix, the most significant first ---
// Both ways go by chunks of as many numerals as fit one of our digits.

pub fn to_numerals(a: &[u64], radix: u64) -> Option<Vec<u8>> {
    let width = u64::MAX.ilog(radix);
    let (mut rest, mut numerals) = (padded(a, a.len())?, vec![]);
    while !rest.is_empty() {
        within_limits().then_some(())?;
        let mut chunk = divide_by_digit(&mut rest, radix.pow(width));
        rest = rest.trimmed();
        let end = numerals.len() + width as usize;
        while chunk > 0 || (!rest.is_empty() && numerals.len() < end) {
            numerals.push((chunk % radix) as u8);
            chunk /= radix;
        }
    }
    numerals.reverse();
    Some(numerals)
}

pub fn from_numerals(numerals: &[u8], radix: u64) -> Option<Digits> {
    let width = u64::MAX.ilog(radix);
    let mut total = Digits::of(0);
    for chunk in numerals.rchunks(width as usize).rev() {
        let word = chunk.iter().fold(0, |word, numeral| word * radix + u64::from(*numeral));
        total = add(&multiply(&total, &[radix.pow(width)])?, &Digits::of(word))?;
    }
    Some(total)
}
