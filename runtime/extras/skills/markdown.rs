//! Markdown skills, in skills/NAME.md or skills/NAME/SKILL.md. The model is shown a description of
//! each, and asks for the whole text when it needs it.

use crate::runtime::extras::{settings::settings, text};
use crate::runtime::os::{self, Fallible, Kind};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Each skill's file, by name. One beside the memory wins over the user's own.
fn files() -> BTreeMap<String, PathBuf> {
    let beside_memory = settings().memory.map(|memory| memory.with_file_name("skills"));
    let folders = os::user_folder().map(|it| it.join("skills")).into_iter().chain(beside_memory);
    let entries = folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let skills = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        Some(match name.strip_suffix(".md") {
            Some(name) => (name.into(), entry.path()),
            None => (name, entry.path().join("SKILL.md")),
        })
    });
    skills.filter(|(_, path)| path.is_file()).collect()
}

fn read(path: &Path) -> Fallible {
    Ok(text::plain_lines(&os::decode(os::read_bytes(path)?.unwrap_or_default()).0))
}

/// Returns a text for the notes. It is masked before it is cut, so no part of a secret is left.
/// A file that cannot be read must not stop every question, so it is reported and counts as empty.
pub fn read_markdown(path: &Path) -> String {
    read(path)
        .map(os::hide_tokens)
        .map_err(|failure| os::complain_once(failure.words))
        .unwrap_or_default()
}

pub fn descriptions() -> Vec<(String, String)> {
    let describe = |(name, path): (String, PathBuf)| {
        let whole = Some(read_markdown(&path)).filter(|whole| !whole.is_empty())?;
        let label = format!("(skill {name:?}) returns instructions");
        Some((label, text::one_line(&description(&whole), 1024)))
    };
    files().into_iter().filter_map(describe).collect()
}

/// For `(skill name)`.
pub fn instructions(name: &str) -> Fallible {
    let files = files();
    let found = files.iter().find(|(other, _)| other.to_lowercase() == name.to_lowercase());
    let Some((_, path)) = found else {
        let names = Vec::from_iter(files.into_keys()).join(" ");
        let words = format!("There is no skill called {name:?}. There are: ({names}).");
        return os::fail(Kind::Fatal, words);
    };
    let (whole, real) = (read(path)?, path.canonicalize()?);
    let folder = os::folder_of(&real).display();
    Ok(format!("{}\n[Paths in this skill are relative to {folder}/]", whole.trim_end_matches('\n')))
}

/// The description in the front matter, or else the first heading and the first line.
fn description(whole: &str) -> String {
    let lines = Vec::from_iter(whole.lines().map(str::trim_end));
    let rules = Vec::from_iter((0..lines.len()).filter(|i| lines[*i] == "---"));
    let (front, body) = lines.split_at(if let [0, end, ..] = rules[..] { end + 1 } else { 0 });
    let mut front = front.iter().copied();
    if let Some(first) = front.find_map(|line| line.strip_prefix("description:")) {
        let more = front.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
        return yaml_scalar(first.trim(), &Vec::from_iter(more).join(" "));
    }
    match Vec::from_iter(body.iter().filter(|line| !line.is_empty()).take(2))[..] {
        [] => "It has no description.".into(),
        [title, line] if title.starts_with('#') => [title.trim_start_matches('#'), line].join(" "),
        [line, ..] => line.trim_start_matches('#').into(),
    }
}

/// The text of a plain, quoted or block scalar, given its first line and the others.
fn yaml_scalar(first: &str, more: &str) -> String {
    let whole = format!("{first} {more}");
    let whole = whole.trim();
    let inside = |quote| whole[1..].rsplit_once(quote).map_or(&whole[1..], |(inside, _)| inside);
    match whole.chars().next() {
        Some('|' | '>') => more.into(),
        Some('\'') => inside('\'').replace("''", "'"),
        Some('"') => {
            let parsed = os::parse_json(&format!("\"{}\"", inside('"'))).ok();
            parsed.and_then(|json| json.try_into().ok()).unwrap_or(inside('"').into())
        }
        _ => whole.split_once(" #").map_or(whole, |(text, _comment)| text).into(),
    }
}
