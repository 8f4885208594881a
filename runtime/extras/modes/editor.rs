//! Editing a line at the prompt. One row of the screen shows the part around the cursor, so neither
//! the line's length nor a change of the window's size can garble it.

use super::keys::Input;
use super::keys::Key::{self, Ctrl, Delete, Text, WordLeft, WordRight};
use crate::runtime::os::{self, FOR_EVER, Fallible, Kind};

#[derive(Default)]
pub struct Editor {
    /// What has been entered, oldest first.
    history: Vec<String>,
    input: Input,
    line: Vec<char>,
    cursor: usize,
}

impl Editor {
    pub fn new(history: Vec<String>) -> Editor {
        Editor { history, ..Editor::default() }
    }

    /// Returns the line that the user enters, or `None` for Ctrl-D. Ctrl-C is a failure.
    pub fn read_line(&mut self, prompt: &str) -> Fallible<Option<String>> {
        if !*os::HAS_SCREEN {
            os::write_error(prompt);
            return self.input.line(FOR_EVER);
        }
        os::set_raw_mode(true);
        let entered = self.edit(prompt);
        os::set_raw_mode(false);
        let shown = os::visible(&String::from_iter(&self.line)).replace('\n', "\n  ");
        let mark = if entered.is_err() { "^C" } else { "" };
        os::write_error(&format!("{}{prompt}{shown}{mark}\n", os::CLEAR_LINE));
        if let Ok(Some(line)) = &entered
            && !line.trim().is_empty()
        {
            self.history.retain(|earlier| earlier != line);
            self.history.push(line.clone());
        }
        entered
    }

    fn edit(&mut self, prompt: &str) -> Fallible<Option<String>> {
        // The new line comes after the history, and an edit to any of them lasts until Enter.
        let mut lines = [&self.history[..], &[String::new()]].concat();
        let mut shown = self.history.len();
        (self.line, self.cursor) = (vec![], 0);
        loop {
            if self.input.unread.is_empty() {
                self.draw(prompt);
            }
            let Some(key) = self.input.key()? else { return Ok(None) };
            match key {
                Ctrl('D') if self.line.is_empty() => return Ok(None),
                Ctrl('J' | 'M') => return Ok(Some(String::from_iter(&self.line))), // Enter
                Ctrl('C') => return os::fail(Kind::Interrupted, ""),
                Ctrl('Z') => os::suspend(),
                Ctrl(way @ ('P' | 'N')) => {
                    lines[shown] = String::from_iter(&self.line);
                    let wanted = if way == 'P' { shown.saturating_sub(1) } else { shown + 1 };
                    shown = wanted.min(self.history.len());
                    self.line = lines[shown].chars().collect();
                    self.cursor = self.line.len();
                }
                _ => self.apply(key),
            }
        }
    }

    /// Each key names a place. It moves the cursor there, or deletes as far as that.
    fn apply(&mut self, key: Key) {
        let (cursor, end) = (self.cursor, self.line.len());
        let is_base = |i: &usize| columns(self.line[*i]) > 0; // the cursor skips combining marks
        self.cursor = match &key {
            Ctrl('B' | 'H') => (0..cursor).rfind(is_base).unwrap_or(0),
            Ctrl('F' | 'D') | Delete => (cursor + 1..end).find(is_base).unwrap_or(end),
            Ctrl('W') | WordLeft => cursor - word_length(self.line[..cursor].iter().rev()),
            WordRight => cursor + word_length(self.line[cursor..].iter()),
            Ctrl('A' | 'U') => 0,
            Ctrl('E' | 'K') => end,
            Ctrl(_) => cursor,
            Text(text) => {
                self.line.splice(cursor..cursor, text.chars());
                cursor + text.chars().count()
            }
        };
        if matches!(key, Ctrl('H' | 'D' | 'W' | 'U' | 'K') | Delete) {
            self.line.drain(cursor.min(self.cursor)..cursor.max(self.cursor));
            self.cursor = cursor.min(self.cursor);
        }
    }

    /// Up to a third of the row is kept for what follows the cursor.
    fn draw(&self, prompt: &str) {
        let (before, after) = self.line.split_at(self.cursor);
        let room = usize::from(os::terminal_width()).saturating_sub(prompt.len() + 1).max(2);
        let (_, reserved) = fitting(after.iter(), room / 3);
        let (before, used) = fitting(before.iter().rev(), room - reserved);
        let (after, _) = fitting(after.iter(), room - used);
        let start = format!("\r{prompt}{}", String::from_iter(before.chars().rev()));
        // Writing the start again leaves the terminal's cursor where ours is.
        os::write_error(&format!("{start}{after}\x1b[K{start}"));
    }
}

/// Counts any spaces, and the word after them.
fn word_length<'a>(characters: impl Iterator<Item = &'a char> + Clone) -> usize {
    let spaces = characters.clone().take_while(|it| it.is_whitespace()).count();
    spaces + characters.skip(spaces).take_while(|it| !it.is_whitespace()).count()
}

/// Returns as many of `characters` as fit in `room`, as they are shown, and the columns they take.
fn fitting<'a>(characters: impl Iterator<Item = &'a char>, room: usize) -> (String, usize) {
    let (mut shown, mut used) = (String::new(), 0);
    for &character in characters {
        if used + columns(character) > room {
            break;
        }
        used += columns(character);
        shown.push(match character {
            '\n' => '↵',
            _ if character.is_control() => ' ',
            _ => character,
        });
    }
    (shown, used)
}

/// None for a combining mark, and two for an East Asian character or an emoji.
fn columns(character: char) -> usize {
    match character as u32 {
        0x300..0x370 | 0x1ab0..0x1b00 | 0x1dc0..0x1e00 | 0x200b..0x2010 | 0x20d0..0x2100 => 0,
        0xfe00..0xfe30 => 0,
        0x1100..0x1160 | 0x231a..0x27c0 | 0x2e80..0xa4d0 | 0xac00..0xd7a4 | 0xf900..0xfb00 => 2,
        0xfe30..0xff61 | 0xffe0..0xffe7 | 0x1f000..0x3fffe => 2,
        _ => 1,
    }
}
