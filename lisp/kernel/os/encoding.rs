//! Bytes into text.

/// Returns bytes as text, and whether they had to be read as Latin-1. That is done as Windows does
/// it, with signs in place of the control characters from 128 on.
pub fn decode(bytes: Vec<u8>) -> (String, bool) {
    const SIGNS: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
    let sign = |byte: &u8| byte.checked_sub(128).and_then(|i| SIGNS.chars().nth(i as usize));
    let latin = |byte: &u8| sign(byte).unwrap_or(*byte as char);
    match String::from_utf8(bytes) {
        Ok(text) => (text, false),
        Err(error) => (error.as_bytes().iter().map(latin).collect(), true),
    }
}
