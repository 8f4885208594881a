//! Floats as decimal text. As in SBCL, a float shows the fewest digits that read back as it, and
//! is rounded from its exact value, with halves going up.

use super::tower;
use crate::runtime::machine::{MOST_ITEMS, Value, Value::*, float};
use std::cmp::Ordering;

/// How the printer writes `x`, with an exponent where SBCL has one.
pub fn print(x: f64) -> String {
    let is_plain = x == 0.0 || (1e-3..1e7).contains(&x.abs());
    let text = if is_plain { format!("{x:?}") } else { format!("{x:e}") };
    if text.contains('.') { text } else { text.replace('e', ".0e") }
}

/// The fewest digits that read back as `x`, and how many of them come before the point.
pub fn shortest(x: f64) -> Option<(String, i64)> {
    let text = format!("{:e}", x.abs());
    let (digits, exponent) = text.split_once('e')?;
    Some((digits.replace('.', ""), exponent.parse::<i64>().ok()? + 1))
}

/// Rounds `x` to the first `kept` of its `digits`. The next one tells how, unless it is a final 5.
fn round(x: f64, digits: &str, point: i64, kept: i64) -> Option<i64> {
    let head: i64 = if kept < 0 { 0 } else { digits[..=kept as usize].parse().ok()? };
    let up = (head + 5) / 10;
    if head % 10 != 5 || digits.len() as i64 > kept + 1 {
        return Some(up);
    }
    let half = tower::multiply(&Int(head), &tower::power(&Int(10), point - kept - 1)?)?;
    Some(match tower::compare(&float(x.abs())?, &half)? {
        Ordering::Less => up - 1,
        // A true half goes down where that needs fewer digits: 20.5 is 20, and 21.5 is 22.
        Ordering::Equal if up > 1 && up % 10 == 1 => up - 1,
        _ => up,
    })
}

/// The digits of `x` times 10^scale before and after the point, to at most so many places.
fn parts(x: f64, places: Option<i64>, scale: i64) -> Option<(String, String)> {
    let (mut digits, unscaled) = shortest(x)?;
    let mut point = unscaled + scale;
    if let Some(places) = places.filter(|places| point + places < digits.len() as i64) {
        digits = round(x, &digits, unscaled, point + places)?.to_string();
        point = digits.len() as i64 - places;
    }
    let digits = digits.trim_end_matches('0');
    Some(match digits.split_at_checked(point as usize) {
        _ if digits.is_empty() => Default::default(),
        Some((whole, fraction)) => (whole.into(), fraction.into()),
        None if point < 0 => (String::new(), zeros(-point) + digits),
        None => (digits.to_owned() + &zeros(point - digits.len() as i64), String::new()),
    })
}

fn zeros(count: i64) -> String {
    "0".repeat(count.max(0) as usize)
}

/// The size of `x` after a `sign`, as `~F` writes it. With no `places` it gets as many as fit the
/// `width`, but at least `least`, or as in SBCL, all of them if there is room for none.
pub fn fixed(x: f64, sign: &str, parameters: [&Value; 4]) -> Option<String> {
    let checked = parameters.map(|parameter| match parameter {
        Nil => Some(None),
        Int(n) if n.unsigned_abs() < MOST_ITEMS as u64 => Some(Some(*n)),
        _ => None,
    });
    let (width, places, scale, least) = (checked[0]?, checked[1]?, checked[2]??, checked[3]??);
    let room = width.map(|width| width - sign.len() as i64);
    let most = match (places, room) {
        (None, Some(room @ 2..)) => {
            Some(least.max(room - 1 - parts(x, None, scale)?.0.len() as i64))
        }
        _ => places,
    };
    let (mut whole, mut fraction) = parts(x, most, scale)?;
    let has_room = |size: usize| room.is_none_or(|room| size as i64 + 1 < room);
    match places {
        Some(places) => fraction += &zeros(places - fraction.len() as i64),
        None if fraction.is_empty() && has_room(whole.len()) => fraction.push('0'),
        None => {}
    }
    if whole.is_empty() && (fraction.is_empty() || has_room(fraction.len())) {
        whole.push('0');
    }
    Some([sign, &whole, ".", &fraction].concat())
}
