//! What the model is shown of the data. Text that it has to read goes whole, if there is room. Of a
//! table or a very long text it sees the two ends, and computes on the rest.

use super::input::{Datum, STDIN};
use crate::runtime::extras::text::{self, counted};

/// A table of more characters than this is shown by its ends.
const LONGEST_WHOLE_TABLE: usize = 8000;

/// Is `text` sent whole, if a request has `room` tokens for it and the history?
pub fn goes_whole(text: &str, room: usize) -> bool {
    text.len() <= room
        && text::tokens(text) <= room / 4
        && !(text::length(text) > LONGEST_WHOLE_TABLE && is_table(text))
}

/// Describes a datum to the model. If it is a text, `index` is its place in `agent:*files*`.
pub fn describe(datum: &Datum, index: usize, room: usize) -> String {
    let Datum { name, media_type, .. } = datum;
    let name = if name == STDIN { "Piped data".into() } else { format!("The file {name:?}") };
    let Some(text) = datum.text() else { return format!("{name} is attached, as {media_type}.") };
    let place = match index {
        0 => "the Lisp string *input*".into(),
        _ => format!("the Lisp string (cdr (nth {index} agent:*files*))"),
    };
    let (size, shown) = (text::length(text), 2000.min(room / 3));
    if text.trim().is_empty() {
        return format!("{name}, in {place}, is empty. Earlier data is no substitute.");
    } else if goes_whole(text, room) || size <= 2 * shown {
        return format!("{name}, also in {place}:\n{text}");
    }
    // A wide table's header may be longer than the usual start, and is of no use in part.
    let header = text.split_once('\n').map_or(0, |(line, _)| text::length(line).min(room / 3));
    let (start, end) = (text::first(text, shown.max(header + 1)), text::last(text, shown / 2));
    let lines = counted(text.lines().count(), "line");
    format!(
        "{name}, {size} characters in {lines}, is in {place}: compute on it. \
        It starts:\n{start}\n[...]\nIt ends:\n{end}"
    )
}

/// A table's rows nearly all have one number of cells. So do the lines of some logs and some prose,
/// so it must also have a header, or cells of a word or so.
fn is_table(text: &str) -> bool {
    let is_table_with = |separator| {
        let mut rows = rows(text, separator);
        let (all, width) = (rows.len(), rows.get(rows.len() / 2).map_or(0, Vec::len));
        rows.retain(|row| row.len() == width);
        let cells = rows.iter().flatten().filter(|cell| !cell.trim().is_empty());
        let filled = cells.clone().count();
        // In code, a tab before a statement or a semicolon after it makes only an empty cell.
        let has_columns = all >= 3 && 10 * rows.len() >= 9 * all && 5 * filled > 6 * rows.len();
        let is_terse = 2 * cells.flat_map(|cell| cell.split_whitespace()).count() <= 3 * filled;
        has_columns && (has_header(&rows, separator) || (is_terse && !rows[0].iter().any(is_level)))
    };
    let numbers = text.lines().filter(|line| line.trim().parse::<f64>().is_ok()).count();
    let is_one_column = 10 * numbers >= 9 * text.lines().count();
    let is_diff = text.contains("\n@@ ");
    is_one_column || (!is_diff && ['\t', ';', ',', '|'].into_iter().any(is_table_with))
}

/// Cuts `text` into cells, but not inside quotes or brackets, as in code and JSON.
fn rows(text: &str, separator: char) -> Vec<Vec<&str>> {
    let (mut rows, mut row, mut start) = (vec![], vec![], 0);
    let (mut is_quoted, mut depth) = (false, 0);
    for (i, character) in text.char_indices() {
        match character {
            '"' if is_quoted => is_quoted = false,
            // A quote opens a cell, or is the second of two that stand for one.
            '"' => is_quoted = text[start..i].trim().is_empty() || text[..i].ends_with('"'),
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            '\n' => {
                row.push(&text[start..i]);
                rows.push(std::mem::take(&mut row));
                (start, depth) = (i + 1, 0);
            }
            _ if character == separator && depth <= 0 => {
                row.push(&text[start..i]);
                start = i + 1;
            }
            _ => {}
        }
    }
    rows.retain(|row| row != &[""]);
    rows
}

/// The first line of a log is no header: it has a date or a time, or cells that come again further
/// down. Nor is that of prose, in which a space follows each comma.
fn has_header(rows: &[Vec<&str>], separator: char) -> bool {
    let first = &rows[0];
    let is_time = |cell: &str| cell.split(':').skip(1).any(|it| it.starts_with(char::is_numeric));
    let recurs =
        |i: usize| rows.iter().filter(|row| *row != first && row[i] == first[i]).count() > 2;
    let is_value = |i: usize| is_time(first[i]) || (!first[i].is_empty() && recurs(i));
    let is_prose = ",;".contains(separator) && first[1].starts_with(' ');
    !is_prose && !first[0].trim().starts_with(char::is_numeric) && !(0..first.len()).any(is_value)
}

/// Does this cell name the level of a line in a log?
fn is_level(cell: &&str) -> bool {
    ["TRACE", "DEBUG", "INFO", "WARN", "ERROR"].iter().any(|it| cell.to_uppercase().contains(it))
}
