//! Reading a file or stdin, and finding out from its first bytes what it is.

use crate::runtime::extras::{settings::settings, text};
use crate::runtime::os::{self, Fallible, Kind, fail};
use std::fs::File;
use std::io;
use std::os::{fd::AsFd, unix::fs::FileTypeExt};

pub const STDIN: &str = "stdin";
pub const TEXT: &str = "text/plain";
pub const SHRINK: &str = "Make it smaller first, as with: magick in.png -resize 50% out.jpg";

/// A text in UTF-8, a picture or a PDF.
#[derive(Clone)]
pub struct Datum {
    /// The file's name, or `STDIN`.
    pub name: String,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

impl Datum {
    pub fn of_text(name: &str, text: String) -> Datum {
        Datum { name: name.into(), media_type: TEXT, bytes: text.into() }
    }

    pub fn text(&self) -> Option<&str> {
        if self.media_type == TEXT { str::from_utf8(&self.bytes).ok() } else { None }
    }
}

/// In a signature, `?` stands for any byte.
const MEDIA_TYPES: [(&[u8], &str); 5] = [
    (b"\x89PNG", "image/png"),
    (b"\xff\xd8\xff", "image/jpeg"),
    (b"GIF8?a", "image/gif"),
    (b"RIFF????WEBP", "image/webp"),
    (b"%PDF-", "application/pdf"),
];

const UTF_16: &str = "UTF-16. Convert it first, as with: iconv -f UTF-16 -t UTF-8";
const BINARY: &str =
    "binary data. Convert it to text, PNG, JPEG, GIF, WebP or PDF first: `file` says what it is.";
const REFUSED_TYPES: [(&[u8], &str); 7] = [
    (b"\xff\xfe", UTF_16),
    (b"\xfe\xff", UTF_16),
    (b"\x1f\x8b", "compressed binary data. Unpack it first, with: gzip -dc"),
    (b"\xfd7zXZ", "compressed binary data. Unpack it first, with: xz -dc"),
    (b"\x28\xb5\x2f\xfd", "compressed binary data. Unpack it first, with: zstd -dc"),
    (b"BZh?1AY&SY", "compressed binary data. Unpack it first, with: bzip2 -dc"),
    (b"PK\x03\x04", "binary data: a zip or Office file. Use unzip -p, or save it as CSV or PDF."),
];

/// Is stdin data, even if it is empty? A terminal and /dev/null are devices, and are not.
pub fn is_piped() -> bool {
    let found = io::stdin().as_fd().try_clone_to_owned().and_then(|it| File::from(it).metadata());
    found.is_ok_and(|it| !it.file_type().is_char_device()) && !settings().is_play
}

pub fn read_named_files() -> Fallible<Vec<Datum>> {
    settings().files.iter().filter_map(|file| read(file).transpose()).collect()
}

/// Reads all of a file. For "-" that is stdin, and gives `None` unless it is data.
pub fn read(file: &str) -> Fallible<Option<Datum>> {
    if file == "-" && !is_piped() {
        return Ok(None);
    }
    let name = if file == "-" { STDIN } else { file }.to_string();
    let bytes = read_bytes(file).map_err(|it| it.during(format!("cannot read {name}")))?;
    if let Some(media_type) = identify(&bytes, &MEDIA_TYPES) {
        let megabytes = bytes.len() as f64 / f64::from(1 << 20);
        if media_type.starts_with("image/") && megabytes > 5.0 {
            let size = format!("{megabytes:.1} MB, and providers take at most 5 MB");
            return fail(Kind::Fatal, format!("{name} is a picture of {size}. {SHRINK}"));
        }
        return Ok(Some(Datum { name, media_type, bytes }));
    }
    let start = bytes[..bytes.len().min(4096)].to_vec();
    let (text, is_foreign) = os::decode(bytes);
    if let Some(problem) = identify(&start, &REFUSED_TYPES).or(binary_kind(&start, is_foreign)) {
        return fail(Kind::Fatal, format!("{name} is {problem}"));
    } else if is_foreign {
        let problem = "has lines that are not UTF-8. They are read as Windows-1252.";
        os::complain(format!("{name} {problem}"));
    }
    Ok(Some(Datum::of_text(&name, text::plain_lines(&text))))
}

fn read_bytes(file: &str) -> Fallible<Vec<u8>> {
    os::reset_spinner(false);
    if file == "-" && !os::is_ready(0, 2000) {
        os::complain("waiting for stdin to end; add </dev/null to skip it.");
    }
    let bytes = match file {
        "-" => os::read_capped(io::stdin()),
        _ => os::read_capped(File::open(file)?),
    };
    os::reset_spinner(true);
    bytes.map(os::hide_keys)
}

fn identify(bytes: &[u8], table: &[(&[u8], &'static str)]) -> Option<&'static str> {
    let fits = |(wanted, byte): (&u8, &u8)| wanted == byte || *wanted == b'?';
    let begins = |start: &[u8]| start.len() <= bytes.len() && start.iter().zip(bytes).all(fits);
    table.iter().find(|(signature, _)| begins(signature)).map(|(_, meaning)| *meaning)
}

/// A stray NUL does not make text binary, but many do, as do control codes in what is not UTF-8.
fn binary_kind(start: &[u8], is_foreign: bool) -> Option<&'static str> {
    let nuls = start.iter().filter(|byte| **byte == 0).count();
    match 100 * nuls / start.len().max(1) {
        _ if is_foreign && start.iter().any(|byte| matches!(byte, 1..7 | 14..26)) => Some(BINARY),
        percent if nuls < 3 || percent < 10 => None,
        40..55 => Some(UTF_16),
        _ => Some(BINARY),
    }
}
