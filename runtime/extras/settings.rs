//! What the command line and the environment say, read once. `flags.rs` has their spellings.

use super::{flags, git, to_lisp};
use crate::runtime::machine::Value::{self, Cons, Nil};
use crate::runtime::machine::{intern, list, pair, string, truth};
use crate::runtime::os::{self, Fallible, Lock};
use std::path::Path;
use std::sync::OnceLock;
use tinyjson::JsonValue;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Command {
    #[default]
    Question,
    Prompt,
    Eval,
    Think,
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
    pub may_ask: bool,
    pub steps: f64,
    pub context: f64,
    pub wakes: f64,
    pub dollars: f64,
    // These are seconds.
    pub timeout: f64,
    pub wait: f64,
    pub pause: f64,
}

pub static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub fn settings() -> &'static Settings {
    SETTINGS.get_or_init(flags::defaults) // for when `flags_and_modes` is cut out
}

impl Settings {
    pub fn question(&self) -> Option<String> {
        Some(self.words.join(" ")).filter(|words| !words.trim().is_empty())
    }

    /// The memory, unless this run is to start without what it holds.
    pub fn history(&self) -> Option<&'static Path> {
        self.memory.filter(|_| !(self.is_once || (self.is_dry_run && self.is_new)))
    }

    /// For `setting`, in `lisp/agent/basics.lisp`.
    pub fn to_lisp(&self) -> Value {
        let path = |path: Option<&Path>| path.map_or(Nil, |it| string(it.to_string_lossy()));
        let strings = |all: &[String]| list(&Vec::from_iter(all.iter().map(string)));
        let number = |number: f64| to_lisp(&number.into());
        let documents = self.memory.map(|memory| memory.with_file_name("skills"));
        let entries = [
            (":COMMAND", intern(format!(":{:?}", self.command).to_uppercase())),
            (":WORDS", self.question().map_or(Nil, string)),
            (":MEMORY", path(self.history())),
            (":DOCUMENTS", path(documents.as_deref().filter(|folder| folder.is_dir()))),
            (":FILES", strings(&self.files)),
            (":INSTRUCTIONS", strings(&self.instructions)),
            (":ENDPOINT", string(crate::endpoint())),
            (":BATCH-MODEL", self.batch_model.as_ref().map_or(Nil, string)),
            (":NEW", truth(self.is_new && !self.is_dry_run)),
            (":PIPED", truth(super::data::is_piped())),
            (":JSON", truth(self.is_json)),
            (":PRETENDING", truth(self.is_play || self.is_dry_run)),
            (":MAY-ASK", truth(self.may_ask)),
            (":SCREEN", truth(*os::HAS_SCREEN)),
            (":STEPS", number(self.steps)),
            (":CONTEXT", number(self.context)),
            (":WAKES", number(self.wakes)),
            (":TIMEOUT", number(self.timeout)),
            (":WAIT", number(self.wait)),
            (":PAUSE", number(self.pause)),
        ];
        list(&entries.map(|(name, value)| Cons(pair(intern(name), value))))
    }
}

/// Stands for the memory where nothing is to be kept.
pub fn or_nowhere(memory: Option<&Path>) -> &Path {
    memory.unwrap_or(Path::new("/dev/null"))
}

pub fn stored_memory() -> Option<&'static Path> {
    settings().memory
}

/// The memory, unless this run is to leave no trace.
pub fn kept_memory() -> Option<&'static Path> {
    settings().history().filter(|_| !settings().is_dry_run)
}

/// Whatever writes to the memory, or beside it, comes here first.
pub fn lock_memory() -> Fallible<Option<Lock>> {
    kept_memory().inspect(|_| git::exclude_memory()).map(os::lock).transpose()
}

pub fn recall_stored() -> Fallible<Vec<JsonValue>> {
    crate::recall(or_nowhere(stored_memory()))
}

pub fn is_eval() -> bool {
    settings().command == Command::Eval
}
