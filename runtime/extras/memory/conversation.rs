//! The conversations in progress: the user's, and inside it those of any sub-agents.

use crate::runtime::os::{self, Lock};
use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use tinyjson::JsonValue;

#[derive(Default)]
pub struct Conversation {
    /// Where it is saved, if anywhere.
    pub file: Option<PathBuf>,
    pub is_branch: bool,
    /// The list of `agent_loop`, as of its latest step. A message's *number* is its index here.
    pub messages: Vec<JsonValue>,
    /// The fields of the latest request, other than its messages.
    pub options: Option<JsonValue>,
    /// Messages with a lower number than this are replaced by summaries. Zero means that none are.
    pub cut: usize,
    /// Oldest first.
    pub summaries: Vec<Summary>,
    /// How many messages the conversations before --new have, once that has been looked up.
    pub past_length: Option<usize>,
    /// The calls that have failed since one last worked: the arguments and the result of each.
    pub failures: Vec<(String, String)>,
    /// How many answers were thrown away for not being JSON.
    pub invalid_answers: usize,
}

pub struct Summary {
    /// The numbers of the messages that it stands for.
    pub numbers: Range<usize>,
    /// A summary of messages has level 1, a summary of ten such summaries level 2, and so on.
    pub level: usize,
    pub text: String,
    /// Shows whether those messages are still the same.
    pub checksum: u64,
}

impl Conversation {
    /// Catches up with the loop's list. That has usually only grown, but an edit may do anything.
    pub fn update(&mut self, messages: &[JsonValue]) {
        if !messages.starts_with(&self.messages) {
            (self.messages, self.summaries, self.cut) = (vec![], vec![], 0);
        }
        self.messages.extend_from_slice(&messages[self.messages.len()..]);
    }

    /// How often the latest failure has come since a call last worked, and its result.
    pub fn repeated_failure(&self) -> Option<(usize, &str)> {
        let latest = self.failures.last()?;
        Some((self.failures.iter().filter(|other| *other == latest).count(), &latest.1))
    }
}

thread_local! {
    /// The innermost is last. The first stands in while no turn is in progress.
    static STACK: RefCell<Vec<Rc<RefCell<Conversation>>>> = RefCell::new(vec![Rc::default()]);
}

/// How many are in progress.
pub fn depth() -> usize {
    STACK.with_borrow(Vec::len) - 1
}

/// How many of those are branches.
pub fn nesting() -> usize {
    STACK.with_borrow(|stack| stack.iter().filter(|it| it.borrow().is_branch).count())
}

pub fn current() -> Rc<RefCell<Conversation>> {
    STACK.with_borrow(|stack| stack[stack.len() - 1].clone())
}

/// The user's own conversation, if it is in progress.
pub fn users_messages() -> Option<Vec<JsonValue>> {
    let outermost = STACK.with_borrow(|stack| stack.get(1).cloned())?;
    (!outermost.borrow().is_branch).then(|| outermost.borrow().messages.clone())
}

/// A conversation is in progress, and the memory is locked, for as long as this lives.
pub struct InProgress {
    _lock: Option<Lock>,
}

pub fn begin(file: &Path, is_branch: bool, _lock: Option<Lock>) -> InProgress {
    let file = Some(file.to_path_buf()).filter(|file| !os::is_device(file));
    let conversation = Conversation { file, is_branch, ..Conversation::default() };
    STACK.with_borrow_mut(|stack| stack.push(Rc::new(conversation.into())));
    os::TRACE_DEPTH.store(depth(), Relaxed);
    InProgress { _lock }
}

impl Drop for InProgress {
    fn drop(&mut self) {
        STACK.with_borrow_mut(Vec::pop);
        os::TRACE_DEPTH.store(depth(), Relaxed);
    }
}
