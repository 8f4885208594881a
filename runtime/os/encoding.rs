//! Bytes into text: character sets, base 64 and the escapes in URLs.

/// Returns bytes as text, and whether any line of them was not UTF-8. Only such a line is read as
/// Windows-1252, so that one stray byte spoils no other.
pub fn decode(bytes: Vec<u8>) -> (String, bool) {
    match String::from_utf8(bytes) {
        Ok(text) => (text, false),
        Err(error) => {
            let lines = error.as_bytes().split_inclusive(|byte| b"\r\n".contains(byte));
            let text = |line| str::from_utf8(line).map_or_else(|_| windows_1252(line), From::from);
            (lines.map(text).collect::<String>(), true)
        }
    }
}

/// This is Latin-1, with signs in place of the control characters from 128 on.
fn windows_1252(bytes: &[u8]) -> String {
    const SIGNS: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
    let sign = |byte: &u8| byte.checked_sub(128).and_then(|i| SIGNS.chars().nth(i as usize));
    bytes.iter().map(|byte| sign(byte).unwrap_or(*byte as char)).collect()
}

pub fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let encode = |three: &[u8]| {
        let bits = (0..3).fold(0, |bits, i| bits << 8 | *three.get(i).unwrap_or(&0) as usize);
        [0, 1, 2, 3].map(|i| if i > three.len() { b'=' } else { DIGITS[bits >> (18 - 6 * i) & 63] })
    };
    bytes.chunks(3).flat_map(encode).map(char::from).collect()
}

/// If `text` starts with an escape such as %2F, returns that byte and the rest.
pub fn unescaped(text: &[u8]) -> Option<(u8, &[u8])> {
    let (digits, rest) = text.strip_prefix(b"%")?.split_at_checked(2)?;
    Some((u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?, rest))
}
