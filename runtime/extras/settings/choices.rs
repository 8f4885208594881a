//! What the user can choose. `flags.rs` has the spelling and the meaning of each.

use std::path::Path;
use tinyjson::JsonValue;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Command {
    #[default]
    Question,
    Prompt,
    Eval,
    Think,
    Keep,
    Undo,
    History,
    Forget,
    Help,
    Version,
}

#[derive(Default)]
pub struct Settings {
    pub command: Command,
    /// The arguments that are not flags.
    pub words: Vec<String>,
    /// `None` for a device such as /dev/null.
    pub memory: Option<&'static Path>,
    pub forms: Vec<String>,
    pub files: Vec<String>,
    pub instructions: Vec<String>,
    pub doors: Vec<String>,
    /// The fields that -m and -o put into each request.
    pub options: Vec<(String, JsonValue)>,
    pub batch_model: Option<String>,
    pub lisp_folder: Option<String>,
    pub is_quiet: bool,
    pub is_new: bool,
    pub is_once: bool,
    pub is_json: bool,
    pub is_play: bool,
    pub is_dry_run: bool,
    pub steps: f64,
    pub context: f64,
    pub wakes: f64,
    pub dollars: f64,
    // These are seconds.
    pub timeout: f64,
    pub wait: f64,
    pub pause: f64,
}

impl Settings {
    pub fn question(&self) -> Option<String> {
        Some(self.words.join(" ")).filter(|words| !words.trim().is_empty())
    }

    /// The memory, unless this run is to start without the conversation in it.
    pub fn history(&self) -> Option<&'static Path> {
        self.memory.filter(|_| !(self.is_once || (self.is_dry_run && self.is_new)))
    }

    /// The memory, unless this run must write nothing.
    pub fn writable_memory(&self) -> Option<&'static Path> {
        self.history().filter(|_| !self.is_dry_run)
    }

    pub fn uses_server(&self) -> bool {
        !self.is_play && !self.is_dry_run
    }
}
