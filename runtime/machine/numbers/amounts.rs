//! Amounts as people write them: `$1,234.50`, `(1.493,13 €)`, `1'234` or `3.50-`.

use super::{integers, tower};
use crate::runtime::machine::{Value, Value::Int, digit_weight, digits, float};

const BLANKS: [char; 7] = [' ', '\t', '\n', '\r', '\u{c}', '\u{a0}', '\u{202f}'];
const SIGNS: &[&str] = &["+", "-", "−"];
const MINUSES: &[&str] = &["-", "−"];
const CURRENCIES: &[&str] =
    &["$", "€", "£", "¥", "₹", "₩", "₽", "₺", "₪", "USD", "EUR", "GBP", "CHF", "JPY"];

/// The amount that `text` is with this `decimal` mark. A fraction makes it a float, unless `exact`.
pub fn read(text: &str, decimal: char, exact: bool) -> Option<Value> {
    let (number, is_negative) = without_signs(text.trim_matches(BLANKS))?;
    let (whole, fraction) = number.split_once(decimal).unwrap_or((number, ""));
    let mark = whole.chars().find(|it| !is_digit(*it));
    if whole.is_empty() || mark.is_some_and(|mark| !is_grouped(whole, mark)) {
        return None;
    }
    let letters = whole.chars().filter(|it| Some(*it) != mark).chain(fraction.chars());
    let numerals: Vec<u8> = letters.map(|it| digit_weight(it.into(), 10)).collect::<Option<_>>()?;
    let places = fraction.chars().count();
    let size = if exact || places == 0 {
        let units = integers::integer(false, digits::from_numerals(&numerals, 10)?);
        tower::quotient(&units, &tower::power(&Int(10), places as i64)?)?
    } else {
        let mut plain = String::from_iter(numerals.iter().map(|it| char::from(b'0' + it)));
        plain.insert(plain.len() - places, '.');
        float(plain.parse().ok()?)?
    };
    if is_negative { tower::negate(&size) } else { Some(size) }
}

/// Takes away any currency and at most one sign, and tells if that was a minus, as parentheses are.
fn without_signs(text: &str) -> Option<(&str, bool)> {
    let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let mut rest = inner.unwrap_or(text);
    let mut sign = inner.and(Some("-")).or_else(|| take(&mut rest, SIGNS));
    if take(&mut rest, CURRENCIES).is_some() {
        rest = rest.trim_start_matches(BLANKS);
        sign = sign.or_else(|| take(&mut rest, SIGNS));
    }
    let (number, mut rest) = rest.split_at(rest.trim_end_matches(|it| !is_digit(it)).len());
    sign = sign.or_else(|| take(&mut rest, MINUSES));
    rest = rest.trim_start_matches(BLANKS);
    if take(&mut rest, CURRENCIES).is_some() {
        sign = sign.or_else(|| take(&mut rest, MINUSES));
    }
    rest.is_empty().then_some((number, sign.is_some_and(|sign| sign != "+")))
}

/// Takes one of `choices` off the front of `text`.
fn take<'a>(text: &mut &str, choices: &[&'a str]) -> Option<&'a str> {
    let found = choices.iter().find(|choice| text.starts_with(**choice))?;
    *text = &text[found.len()..];
    Some(found)
}

/// Does `mark` cut `whole` into thousands, or as in India's 1,23,456?
fn is_grouped(whole: &str, mark: char) -> bool {
    let sizes = Vec::from_iter(whole.split(mark).map(|group| group.chars().count()));
    let [1..=3, middle @ .., 3] = &sizes[..] else { return false };
    let all_are = |size| middle.iter().all(|it| *it == size);
    (".,'’".contains(mark) || BLANKS.contains(&mark))
        && whole.starts_with(|first| matches!(first, '1'..='9'))
        && (all_are(3) || (mark == ',' && all_are(2)))
}

fn is_digit(letter: char) -> bool {
    digit_weight(letter.into(), 10).is_some()
}
