//! What can go wrong outside Lisp. Code decides by a failure's kind; its words are for people.

use crate::runtime::machine::{Value, intern, list, string};
use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::sync::{Mutex, MutexGuard};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A flag or a setting is wrong.
    Usage,
    Fatal,
    /// Trying again later may help.
    Passing,
    Timeout,
    /// Ctrl-C was pressed at the prompt.
    Interrupted,
    /// Whoever was reading stdout has left.
    Closed,
    /// There is no such file or program.
    Missing,
    /// It is over `SIZE_LIMIT`.
    Oversized,
    /// The door is shut.
    Refused,
}

pub struct Failure {
    pub kind: Kind,
    pub words: String,
    /// What a server sent in place of an answer.
    pub response: Option<Box<Response>>,
}

pub struct Response {
    pub status: u16,
    /// Their names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn header(&self, wanted: &str) -> Option<&str> {
        self.headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
    }
}

pub type Fallible<T = String> = Result<T, Failure>;

pub fn fail<T>(kind: Kind, words: impl Display) -> Fallible<T> {
    Err(Failure::new(kind, words))
}

impl Failure {
    pub fn new(kind: Kind, words: impl Display) -> Failure {
        Failure { kind, words: words.to_string(), response: None }
    }

    /// Says what was being done.
    pub fn during(self, work: impl Display) -> Failure {
        Failure { words: format!("{work}: {}", self.words), ..self }
    }

    /// To Lisp, a failure is `(:kind "words")`.
    pub fn to_lisp(&self) -> Value {
        list(&[intern(format!(":{:?}", self.kind).to_uppercase()), string(&self.words)])
    }
}

/// A panic ends the process, so no lock is ever poisoned.
pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        let kind = match error.kind() {
            ErrorKind::TimedOut => Kind::Timeout,
            ErrorKind::BrokenPipe => Kind::Closed,
            ErrorKind::NotFound => Kind::Missing,
            _ => Kind::Fatal,
        };
        Failure::new(kind, error)
    }
}

impl From<minreq::Error> for Failure {
    fn from(error: minreq::Error) -> Failure {
        let kind = match &error {
            minreq::Error::IoError(cause) => match cause.kind() {
                ErrorKind::TimedOut => Kind::Timeout,
                ErrorKind::InvalidData => Kind::Fatal, // as TLS reports a bad certificate
                _ => Kind::Passing,
            },
            minreq::Error::MalformedChunkLength | minreq::Error::MalformedChunkEnd => Kind::Passing,
            _ => Kind::Fatal,
        };
        Failure::new(kind, error)
    }
}
