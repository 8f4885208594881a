//! Asking the user whether a form may pass a shut door. The form chooses much of the question's
//! text, so that is laid out here: it fits one screen, and no row of it can pass for ours.

use crate::runtime::os::{
    FOR_EVER, Fallible, SEALED, TICK, TerminalMode, decode, hide_keys, hide_tokens, read_input,
    reset_spinner, tcgetattr, tcsetattr, terminal_width, wait_until, with_clock, write_error,
};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

/// What an action would write or send, and what that would replace.
#[derive(Default)]
pub struct Contents<'a> {
    pub new: &'a [u8],
    pub old: &'a [u8],
}

/// Is there someone to ask? The settings decide.
pub static MAY_ASK: AtomicBool = AtomicBool::new(false);

pub fn can_ask() -> bool {
    MAY_ASK.load(Relaxed) && !SEALED.load(Relaxed)
}

/// Returns the line that the user types in answer, in lower case, if there is someone to ask.
/// `flags` is what the answer "always" would open.
pub fn ask_user(action: &str, Contents { new, old }: Contents, flags: &str) -> Option<String> {
    if !can_ask() {
        return None;
    }
    let mut parts = vec![paragraph(&format!("A form wants to {action}"), 8)];
    let size = if new.len() == 1 { "1 byte".into() } else { format!("{} bytes", new.len()) };
    let [old, new] = [old, new].map(|bytes| hide_tokens(decode(hide_keys(bytes.into())).0));
    if !old.is_empty() && old != new {
        let (line, [before, after]) = difference(&old, &new);
        parts.push(paragraph(&format!("with {size}, which differ from line {line} on."), 2));
        parts.push(paragraph(&format!("old: {before}"), 4));
        parts.push(paragraph(&format!("new: {after}"), 5));
    } else if !new.is_empty() {
        parts.push(paragraph(&format!("with {size}: {new}"), 8));
    }
    let choices = format!("y = yes, n = no, a = always in this run, as --allow {flags}");
    parts.push(paragraph(&format!("Allow it? {choices}: "), 6));
    let question = parts.join("\n");
    let answer = with_clock(FOR_EVER, || read_answer(&question)); // the form's clock stands still
    reset_spinner(true);
    Some(String::from_utf8_lossy(&answer.ok()?).trim().to_lowercase())
}

/// Returns the number of the first line that differs, and the part of each text that differs.
fn difference<'a>(old: &'a str, new: &'a str) -> (usize, [&'a str; 2]) {
    let same = |a: &mut dyn Iterator<Item = (u8, u8)>| a.take_while(|(a, b)| a == b).count();
    let head = same(&mut old.bytes().zip(new.bytes()));
    let tail = same(&mut old.bytes().skip(head).rev().zip(new.bytes().skip(head).rev()));
    let line_start = old[..old.floor_char_boundary(head)].rfind('\n').map_or(0, |i| i + 1);
    // In a long line, a little of what comes before the change is enough.
    let start = old.floor_char_boundary(line_start.max(head.saturating_sub(40)));
    let changed = |text: &'a str| {
        let end = text.ceil_char_boundary(text.len() - tail);
        &text[start..text[end..].find('\n').map_or(text.len(), |rest| end + rest)]
    };
    (1 + old[..line_start].matches('\n').count(), [changed(old), changed(new)])
}

/// Stdin may be a pipe of data, and the user still there.
fn read_answer(question: &str) -> Fallible<Vec<u8>> {
    let terminal = if io::stdin().is_terminal() { None } else { Some(File::open("/dev/tty")?) };
    let descriptor = terminal.as_ref().map_or(0, File::as_raw_fd);
    let mut mode = TerminalMode::default();
    tcgetattr(descriptor, &mut mode);
    tcsetattr(descriptor, 2, &mode); // 2 discards what was typed before the question
    write_error(question);
    let Some(terminal) = terminal else { return read_input(FOR_EVER) };
    let mut terminal = never_waiting(terminal)?; // on macOS, `poll` cannot wait for /dev/tty
    let mut line = [0; 256];
    let size = wait_until(FOR_EVER, || {
        thread::sleep(TICK);
        match terminal.read(&mut line) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => None,
            outcome => Some(outcome),
        }
    })??;
    Ok(line[..size].into())
}

/// Fits `text` into `most` rows, if need be without its middle. All but the first have a margin.
fn paragraph(text: &str, most: usize) -> String {
    let width = usize::from(terminal_width()).clamp(20, 200) - 4;
    let line = spelt_out(&hide_tokens(text.into()));
    let (mut rows, mut rest) = (vec![], line.as_str());
    while !rest.is_empty() {
        let (row, after) = rest.split_at(end_of_row(rest, width));
        rows.push(row.to_string());
        rest = after;
    }
    if rows.len() > most {
        let hidden = rows.drain(most - 2..rows.len() - 1).count();
        rows.insert(most - 2, format!("[{hidden} ROWS NOT SHOWN]"));
    }
    rows.join("\n  | ")
}

/// A row ends between words, unless that would leave half of it empty.
fn end_of_row(text: &str, width: usize) -> usize {
    let (mut column, mut gap) = (0, None);
    for (i, sign) in text.char_indices() {
        column += if sign < '\u{1100}' { 1 } else { 2 }; // at the most
        if column > width {
            return gap.unwrap_or(i);
        } else if " ⏎".contains(sign) && column > width / 2 {
            gap = Some(i + sign.len_utf8());
        }
    }
    text.len()
}

/// Returns `text` as one line, in which all that cannot be seen is named, or if much, counted.
fn spelt_out(text: &str) -> String {
    let is_unseen =
        |it: &char| *it == ' ' || (!it.is_ascii_graphic() && it.escape_debug().len() > 1);
    let signs = Vec::from_iter(text.chars());
    let mut line = String::new();
    for run in signs.chunk_by(|a, b| is_unseen(a) && is_unseen(b)) {
        if run.len() > 12 {
            let what = if run.iter().all(|it| it.is_whitespace()) { "blanks" } else { "codes" };
            let line_break = if run.contains(&'\n') { "⏎" } else { "" };
            line += &format!("{line_break}[{} {what}]", run.len());
            continue;
        }
        for sign in run {
            match sign {
                '\n' => line.push('⏎'),
                ' '..='~' => line.push(*sign),
                _ => line.extend(sign.escape_debug()),
            }
        }
    }
    line
}

/// Makes a read of `source` fail when it would have to wait.
pub fn never_waiting(source: impl Into<OwnedFd>) -> io::Result<File> {
    let source = UnixStream::from(source.into()); // only sockets have this method
    source.set_nonblocking(true)?;
    Ok(OwnedFd::from(source).into())
}
