//! A family writes near-identical definitions once. It has columns, rows and templates:
//!
//!     (%deffamily ({name} {test} {where})
//!         ((plusp > "above zero") (minusp < "below zero"))
//!       (defun {name} (number) "Is NUMBER {where}?" ({test} number 0)))
//!
//! Each template, with the cells of each row in place of the columns, is a definition like any
//! other, and is read alone when it is needed. A string gives its contents, a `{COLUMN}` gives its
//! cell in capitals, and a row of one cell needs no parentheses.

pub struct Family<'a> {
    columns: Vec<&'a str>,
    pub rows: Vec<Vec<&'a str>>,
    pub templates: Vec<&'a str>,
}

impl Family<'_> {
    /// The family that `text` starts with, if it does.
    pub fn at(text: &str) -> Option<Family<'_>> {
        let whole = text.starts_with("(%deffamily ").then(|| parts(text))?;
        let [_, columns, rows, templates @ ..] = &whole[..] else { return None };
        let rows = parts(rows).into_iter().map(parts).collect();
        Some(Family { columns: parts(columns), rows, templates: templates.to_vec() })
    }

    pub fn fill(&self, template: &str, row: &[&str]) -> String {
        let mut text = String::with_capacity(2 * template.len());
        for piece in template.split_inclusive('}') {
            let (before, hole) = piece.split_at(piece.rfind('{').unwrap_or(0));
            text += before;
            match self.columns.iter().zip(row).find(|(it, _)| it.eq_ignore_ascii_case(hole)) {
                Some((column, cell)) if *column == hole => text += cell.trim_matches('"'),
                Some((_, cell)) => text += &cell.trim_matches('"').to_ascii_uppercase(),
                None => text += hole,
            }
        }
        text
    }
}

/// The text of each element of the list that `text` starts with. Anything else is its own only
/// part. This knows nothing of comments and backslashes, so a family has none.
fn parts(text: &str) -> Vec<&str> {
    let Some(text) = text.strip_prefix('(') else { return vec![text] };
    let (mut parts, mut start, mut depth, mut in_string) = (vec![], 0, 0, false);
    for (i, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            b' ' | b'\n' | b')' if depth == 0 => {
                parts.extend((start < i).then(|| &text[start..i]));
                start = i + 1;
                if byte == b')' {
                    break;
                }
            }
            _ => {}
        }
    }
    parts
}
