//! Measuring and shortening text. Lengths are in characters.

use crate::runtime::os;
pub use crate::runtime::os::one_line;
use std::hash::{BuildHasher, RandomState};

/// Estimates the tokens in `text`, at three and a half bytes of JSON for each.
pub fn tokens(text: &str) -> usize {
    let escapes = text.bytes().filter(|byte| matches!(byte, ..b' ' | b'"' | b'\\')).count();
    1 + 2 * (text.len() + escapes) / 7
}

pub fn length(text: &str) -> usize {
    text.chars().count()
}

pub fn first(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

pub fn last(text: &str, count: usize) -> &str {
    text.char_indices().rev().take(count).last().map_or("", |(start, _)| &text[start..])
}

/// Keeps the first `limit` characters, and says how many were cut.
pub fn clip(text: &str, limit: usize) -> String {
    let kept = first(text, limit);
    match length(&text[kept.len()..]) {
        0 => text.into(),
        cut => format!("{kept}... [{cut} more characters cut]"),
    }
}

pub fn clip_to_tokens(text: &str, most: usize) -> String {
    let most = most.max(2);
    let mut kept = first(text, 4 * most);
    while tokens(kept) > most {
        kept = first(kept, length(kept) * most / tokens(kept));
    }
    clip(text, length(kept))
}

/// As in "1 line" and "2 lines".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Removes a byte order mark, and makes each line end in a plain newline.
pub fn plain_lines(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    text.replace(if text.contains('\n') { "\r\n" } else { "\r" }, "\n")
}

pub fn now() -> String {
    os::now(c"%Y-%m-%d %H:%M:%S %Z")
}

/// Nine letters or digits, which is what Mistral's templates demand of a call's id.
pub fn random_id() -> String {
    let digit = |i| char::from_digit((RandomState::new().hash_one(i) % 36) as u32, 36);
    String::from_iter((0..9).filter_map(digit)).to_uppercase()
}

/// Extends the checksum `sum` by some texts. Stored summaries hold such checksums, so the formula
/// must never change: if it did, everyone would pay for their summaries again.
pub fn checksum(sum: u64, texts: impl IntoIterator<Item = impl AsRef<str>>) -> u64 {
    let add_character = |hash: u64, it: char| ((hash * 1_000_003) ^ it as u64) & 0xffff_ffff;
    let hashes = texts.into_iter().map(|text| text.as_ref().chars().fold(0, add_character));
    hashes.fold(sum, |sum, hash| (sum * 1_000_003 + hash % 4_294_967_291) & 0xffff_ffff)
}
