//! Stdin as it comes: by lines, or in a raw terminal by keys.

use crate::runtime::extras::text::plain_lines;
use crate::runtime::os::{self, FOR_EVER, Fallible, Kind};
use Key::{Ctrl, Delete, Text, WordLeft, WordRight};
use std::{collections::VecDeque, time::Duration};

/// How long the rest of a key's bytes may take.
const SOON: Duration = Duration::from_millis(500);
const PASTE_END: &str = "\x1b[201~";

pub enum Key {
    /// What was typed or pasted. It is empty for a key that means nothing.
    Text(String),
    /// A capital letter. Most other keys come as the one that does the same in a shell.
    Ctrl(char),
    Delete,
    WordLeft,
    WordRight,
}

#[derive(Default)]
pub struct Input {
    /// Bytes that have come, and that nothing has taken yet.
    pub unread: VecDeque<u8>,
    pub has_ended: bool,
}

impl Input {
    /// Returns `None` if stdin has ended, or has nothing within `patience`.
    fn byte(&mut self, patience: Duration) -> Fallible<Option<u8>> {
        if self.unread.is_empty() {
            match os::read_input(patience) {
                Err(failure) if failure.kind == Kind::Timeout => {}
                Err(failure) if failure.kind == Kind::Interrupted => return Err(failure),
                read => {
                    self.unread.extend(read.unwrap_or_default());
                    self.has_ended = self.unread.is_empty();
                }
            }
        }
        Ok(self.unread.pop_front())
    }

    /// Reads until `is_whole` accepts the bytes, or no more come within `patience`.
    fn until(&mut self, patience: Duration, is_whole: impl Fn(&[u8]) -> bool) -> Fallible {
        let mut bytes = vec![];
        while !is_whole(&bytes)
            && let Some(byte) = self.byte(patience)?
        {
            bytes.push(byte);
        }
        Ok(os::decode(os::hide_keys(bytes)).0)
    }

    /// Returns the next line, if one begins within `patience`.
    pub fn line(&mut self, patience: Duration) -> Fallible<Option<String>> {
        let Some(first) = self.byte(patience)? else { return Ok(None) };
        self.unread.push_front(first);
        let line = self.until(FOR_EVER, |bytes| bytes.ends_with(b"\n"))?;
        Ok(Some(line.trim_end_matches(['\r', '\n']).into()))
    }

    /// Returns `None` when stdin has ended.
    pub fn key(&mut self) -> Fallible<Option<Key>> {
        let Some(byte) = self.byte(FOR_EVER)? else { return Ok(None) };
        Ok(Some(match byte {
            0 => Ctrl('D'), // as it comes if it was typed before the terminal was raw
            127 => Ctrl('H'),
            27 => self.escape_sequence()?,
            b'\t' | b' '.. => {
                let size = byte.leading_ones().max(1) as usize; // of a character in UTF-8
                self.unread.push_front(byte);
                Text(self.until(SOON, |bytes| bytes.len() == size)?)
            }
            control => Ctrl((control + b'@').into()),
        }))
    }

    fn escape_sequence(&mut self) -> Fallible<Key> {
        let name = match self.byte(SOON / 10)? {
            // These go on up to a letter or a tilde.
            Some(b'[' | b'O') => self.until(SOON, |bytes| bytes.last() >= Some(&b'@'))?,
            other => String::from_iter(other.map(char::from)),
        };
        Ok(match name.as_str() {
            "A" => Ctrl('P'),               // Up
            "B" => Ctrl('N'),               // Down
            "C" => Ctrl('F'),               // Right
            "D" => Ctrl('B'),               // Left
            "H" | "1~" | "7~" => Ctrl('A'), // Home
            "F" | "4~" | "8~" => Ctrl('E'), // End
            "3~" => Delete,
            "b" | "1;5D" | "1;3D" => WordLeft,
            "f" | "1;5C" | "1;3C" => WordRight,
            "\r" | "\n" => Text("\n".into()), // Alt-Enter
            "200~" => {
                let pasted = self.until(FOR_EVER, |bytes| bytes.ends_with(PASTE_END.as_bytes()))?;
                Text(plain_lines(&pasted.replace(PASTE_END, "")).replace('\r', "\n"))
            }
            _ => Text(String::new()),
        })
    }
}
