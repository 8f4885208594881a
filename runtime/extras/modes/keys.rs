//! Stdin as it comes: by lines, or in a raw terminal by keys.

use crate::runtime::extras::text::plain_lines;
use crate::runtime::os::{self, FOR_EVER, Fallible, Kind};
use std::collections::VecDeque;
use std::time::Duration;

#[derive(Clone, PartialEq)]
pub enum Key {
    /// What was typed or pasted. It is empty for a key that means nothing.
    Text(String),
    Enter,
    Cancel,
    /// Ctrl-D.
    EndOrDelete,
    Suspend,
    Up,
    Down,
    Left,
    Right,
    WordLeft,
    WordRight,
    Home,
    End,
    Backspace,
    Delete,
    KillWord,
    KillBefore,
    KillAfter,
}

impl Key {
    pub fn deletes(&self) -> bool {
        use Key::{Backspace, Delete, EndOrDelete, KillAfter, KillBefore, KillWord};
        matches!(self, Backspace | Delete | EndOrDelete | KillWord | KillBefore | KillAfter)
    }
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

    /// Adds to `bytes` until `is_complete` accepts them, or no more come within `patience`.
    fn complete(
        &mut self,
        mut bytes: Vec<u8>,
        patience: Duration,
        is_complete: impl Fn(&[u8]) -> bool,
    ) -> Fallible {
        while !is_complete(&bytes)
            && let Some(byte) = self.byte(patience)?
        {
            bytes.push(byte);
        }
        Ok(os::decode(os::hide_keys(bytes)).0)
    }

    /// Returns the next line, if one begins within `patience`.
    pub fn line(&mut self, patience: Duration) -> Fallible<Option<String>> {
        let Some(first) = self.byte(patience)? else { return Ok(None) };
        let line = self.complete(vec![first], FOR_EVER, |bytes| bytes.ends_with(b"\n"))?;
        Ok(Some(line.trim_end_matches(['\r', '\n']).into()))
    }

    /// Returns `None` when stdin has ended.
    pub fn key(&mut self) -> Fallible<Option<Key>> {
        let Some(byte) = self.byte(FOR_EVER)? else { return Ok(None) };
        Ok(Some(match byte {
            b'\n' | b'\r' => Key::Enter,
            0 | 4 => Key::EndOrDelete, // one typed ahead, before the terminal was raw, comes as 0
            8 | 127 => Key::Backspace,
            27 => self.escape_sequence()?,
            b'\t' | b' '.. => {
                let size = byte.leading_ones() as usize; // of a character in UTF-8
                Key::Text(self.complete(vec![byte], SOON, |bytes| bytes.len() >= size)?)
            }
            control => match control + b'@' {
                b'A' => Key::Home,
                b'B' => Key::Left,
                b'C' => Key::Cancel,
                b'E' => Key::End,
                b'F' => Key::Right,
                b'K' => Key::KillAfter,
                b'N' => Key::Down,
                b'P' => Key::Up,
                b'U' => Key::KillBefore,
                b'W' => Key::KillWord,
                b'Z' => Key::Suspend,
                _ => Key::Text(String::new()),
            },
        }))
    }

    fn escape_sequence(&mut self) -> Fallible<Key> {
        let name = match self.byte(SOON / 10)? {
            // These go on up to a letter or a tilde.
            Some(b'[' | b'O') => {
                self.complete(vec![], SOON, |bytes| bytes.last() >= Some(&b'@'))?
            }
            other => String::from_iter(other.map(char::from)),
        };
        Ok(match name.as_str() {
            "A" => Key::Up,
            "B" => Key::Down,
            "C" => Key::Right,
            "D" => Key::Left,
            "H" | "1~" | "7~" => Key::Home,
            "F" | "4~" | "8~" => Key::End,
            "3~" => Key::Delete,
            "b" | "1;5D" | "1;3D" => Key::WordLeft,
            "f" | "1;5C" | "1;3C" => Key::WordRight,
            "\r" | "\n" => Key::Text("\n".into()), // Alt-Enter
            "200~" => {
                let pasted =
                    self.complete(vec![], FOR_EVER, |it| it.ends_with(PASTE_END.as_bytes()))?;
                Key::Text(plain_lines(pasted.replace(PASTE_END, "")).replace('\r', "\n"))
            }
            _ => Key::Text(String::new()),
        })
    }
}

/// How long the rest of a key's bytes may take.
const SOON: Duration = Duration::from_millis(500);
const PASTE_END: &str = "\x1b[201~";
