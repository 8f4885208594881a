//! What the model is shown of the data. Text that it has to read goes whole, if there is room. Of a
//! table or a very long text it sees the two ends, and computes on the rest.

use super::Datum;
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
    let name = datum.name().map_or("Piped data".into(), |name| format!("The file {name:?}"));
    let text = match datum {
        Datum::Media { media_type, .. } => return format!("{name} is attached, as {media_type}."),
        Datum::Text { text, .. } => text,
    };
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
    let is_diff = text.contains("\n@@ ");
    !is_diff
        && ['\t', ';', ',', '|'].into_iter().any(|separator| {
            let mut rows = rows(text, separator);
            let (all, width) = (rows.len(), rows.get(rows.len() / 2).map_or(0, Vec::len));
            rows.retain(|row| row.len() == width);
            let words = rows.iter().flatten().flat_map(|cell| cell.split_whitespace()).count();
            let is_terse = 2 * words <= 3 * width * rows.len();
            width > 1 && 10 * rows.len() >= 9 * all && (is_terse || is_header(&rows[0], separator))
        })
}

/// Cuts `text` into cells, but not inside quotes or brackets, as in code and JSON.
fn rows(text: &str, separator: char) -> Vec<Vec<&str>> {
    let (mut rows, mut row, mut start) = (vec![], vec![], 0);
    let (mut is_quoted, mut depth) = (false, 0);
    for (i, character) in text.char_indices() {
        match character {
            '"' if is_quoted || text[start..i].trim_matches([' ', '"']).is_empty() => {
                is_quoted ^= true
            }
            '"' if text[..i].ends_with('"') => is_quoted = true, // "" inside a quoted cell
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            '\n' => {
                // A statement ends in a separator too, so a lone cell before one is no row of two.
                row.extend(Some(&text[start..i]).filter(|last| !last.is_empty() || row.len() > 1));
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
    rows.retain(|row| !row.is_empty());
    rows
}

/// A line of a log has a date or a time in it, and in prose a space follows each comma.
fn is_header(row: &[&str], separator: char) -> bool {
    let has_time =
        |cell: &&str| cell.split(':').skip(1).any(|rest| rest.starts_with(char::is_numeric));
    let is_prose = ",;".contains(separator) && row[1].starts_with(' ');
    !is_prose && !row[0].starts_with(char::is_numeric) && !row.iter().any(has_time)
}
