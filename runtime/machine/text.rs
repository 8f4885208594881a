//! Making strings, and the few loops over their characters that the library shares.

use super::storage::{CharCode, Codes, SHORT, Storage, Text, each_width, wide};
use super::{Value, Value::*, pair, within_limits};
use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

fn stored(storage: Storage) -> Value {
    Str(Rc::new(Text::new(storage)))
}

/// A new string with these codes, as narrow as they allow.
pub fn from_codes(codes: &[impl CharCode]) -> Value {
    let mut storage = Storage::Short(0, [0; SHORT]);
    storage.append(codes.iter().map(wide));
    stored(storage)
}

/// Bytes, as a string whose codes are below 256.
pub fn octets(mut bytes: Vec<u8>) -> Value {
    if bytes.len() <= SHORT {
        return from_codes(&bytes);
    }
    bytes.shrink_to_fit();
    stored(Storage::Narrow(bytes))
}

pub fn bytes(string: &Value) -> Option<Vec<u8>> {
    let Str(string) = string else { return None };
    string.borrow().iter().map(|code| code.try_into().ok()).collect()
}

pub fn string(text: impl AsRef<str>) -> Value {
    let text = text.as_ref();
    match text.bytes().fold(0, u8::max) {
        ..0x80 => from_codes(text.as_bytes()),
        0x80..0xc4 => octets(text.chars().map(|c| c as u8).collect()), // all codes are below 256
        _ => stored(Storage::Wide(text.chars().map(u32::from).collect::<Box<_>>().into())),
    }
}

pub fn text(string: &Value) -> String {
    let Str(string) = string else { return String::new() };
    each_width!(string.borrow().codes(), codes => codes.iter().map(to_char).collect())
}

pub fn to_char(code: &impl CharCode) -> char {
    char::from_u32(wide(code)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// The first index in `span` that passes `test`, or if the span runs backwards, the last. A slow
/// test gives up when the time does, and the result is then `None`.
pub fn find<C>(codes: &[C], span: Range<usize>, test: impl Fn(usize, &C) -> bool) -> Option<Value> {
    let (low, high) = (span.start.min(span.end), span.start.max(span.end));
    let mut places = (low..high).zip(codes.get(low..high)?);
    let test = |(index, code): &(usize, &C)| test(*index, code);
    let found = if span.start == low { places.find(test) } else { places.rfind(test) };
    within_limits().then(|| found.map_or(Nil, |(index, _)| Int(index as i64)))
}

/// Where `part` starts, if it lies within a span of `whole`.
pub fn search(part: &Text, whole: &Text, span: Range<usize>) -> Option<Value> {
    let Some(first) = part.borrow().get(0) else { return Some(Int(span.start as i64)) };
    let end = span.start.max(span.end);
    each_width!(part.borrow().codes(), part => each_width!(whole.borrow().codes(), whole => {
        let matches = |i: usize| shared(part, &whole[i..end]) == part.len() || !within_limits();
        find(whole, span, |i, code| wide(code) == first && matches(i))
    }))
}

fn shared(a: &[impl CharCode], b: &[impl CharCode]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| wide(*a) == wide(*b)).count()
}

/// How many characters `a` and `b` have in common at their start.
pub fn mismatch(a: &Text, b: &Text) -> usize {
    each_width!(a.borrow().codes(), a => each_width!(b.borrow().codes(), b => shared(a, b)))
}

pub fn compare(a: &Text, b: &Text) -> Ordering {
    if let (Codes::Narrow(a), Codes::Narrow(b)) = (a.borrow().codes(), b.borrow().codes()) {
        return a.cmp(b);
    }
    let index = mismatch(a, b);
    a.borrow().get(index).cmp(&b.borrow().get(index))
}

/// A quick test for the characters of `set`.
fn member_of(set: &Text) -> impl Fn(u32) -> bool {
    let mut narrow = [false; 256];
    set.borrow().iter().filter(|code| *code < 256).for_each(|code| narrow[code as usize] = true);
    move |code| match narrow.get(code as usize) {
        Some(is_member) => *is_member,
        None => within_limits() && set.borrow().iter().any(|member| member == code),
    }
}

/// Where `text` has a character that is in `set`, or with `wanted` false, one that is not.
pub fn scan(set: &Text, wanted: bool, text: &Text, span: Range<usize>) -> Option<Value> {
    let is_member = member_of(set);
    each_width!(text.borrow().codes(), codes => {
        find(codes, span, |_, code| is_member(wide(code)) == wanted)
    })
}

/// `text` without the characters in `set` at its `left` end, its `right` end or both.
pub fn trim(set: &Text, text: &Text, left: bool, right: bool) -> Option<Value> {
    let is_member = member_of(set);
    each_width!(text.borrow().codes(), codes => {
        let start = codes.iter().take_while(|code| left && is_member(wide(*code))).count();
        let cut = codes[start..].iter().rev().take_while(|code| right && is_member(wide(*code)));
        let end = codes.len() - cut.count();
        within_limits().then(|| from_codes(&codes[start..end]))
    })
}

/// The list of the parts of `text` between the characters in `set`.
pub fn split(set: &Text, text: &Text, span: Range<usize>) -> Option<Value> {
    let is_member = member_of(set);
    each_width!(text.borrow().codes(), codes => {
        let mut parts = codes.get(span)?.rsplit(|code| is_member(wide(code)));
        parts.try_fold(Nil, |rest, it| within_limits().then(|| Cons(pair(from_codes(it), rest))))
    })
}

/// A letter in the other case, if that is one letter which maps back to it.
#[inline]
pub fn recase(code: u32, upper: bool) -> u32 {
    let change = |letter: char, upper: bool| match upper {
        true => letter.to_uppercase().next().filter(|_| letter.to_uppercase().len() == 1),
        false => letter.to_lowercase().next().filter(|_| letter.to_lowercase().len() == 1),
    };
    match char::from_u32(code) {
        Some(ascii @ ..'\x7f') if upper => ascii.to_ascii_uppercase().into(),
        Some(ascii @ ..'\x7f') => ascii.to_ascii_lowercase().into(),
        letter => {
            let other = letter.and_then(|letter| change(letter, upper));
            other.filter(|other| change(*other, !upper) == letter).map_or(code, u32::from)
        }
    }
}

/// The zeros of the Arabic, Indic, Thai and full-width digits.
pub const FOREIGN_ZEROS: [u32; 14] =
    [1632, 1776, 2406, 2534, 2662, 2790, 2918, 3046, 3174, 3302, 3430, 3664, 3792, 65296];

pub fn digit_weight(code: u32, radix: u32) -> Option<u8> {
    let weight = match code {
        ..128 => to_char(&code).to_digit(radix),
        _ => {
            FOREIGN_ZEROS.iter().map(|zero| code.wrapping_sub(*zero)).find(|it| *it < radix.min(10))
        }
    };
    weight.map(|weight| weight as u8)
}

pub fn is_alphanumeric(code: u32) -> bool {
    to_char(&code).is_alphabetic() || digit_weight(code, 10).is_some()
}

/// Puts the `first` letter of each word in a span into upper case or lower, and so the `rest`.
pub fn change_case(text: &mut Storage, span: Range<usize>, first: bool, rest: bool) -> Option<()> {
    let mut in_word = false;
    for i in span {
        let code = text.get(i)?;
        text.set(i, recase(code, if in_word { rest } else { first }));
        in_word = first != rest && is_alphanumeric(code); // words matter only if the two differ
    }
    Some(())
}
