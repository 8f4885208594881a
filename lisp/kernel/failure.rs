//! What can go wrong outside Lisp. Code decides by a failure's kind; its words are for people.

use crate::*;
use std::fmt::Display;
use std::io::{self, ErrorKind};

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
}

pub type Fallible<T = String> = Result<T, Failure>;

pub fn fail<T>(kind: Kind, words: impl Display) -> Fallible<T> {
    Err(Failure { kind, words: words.to_string() })
}

impl Failure {
    /// Says what was being done.
    pub fn during(self, work: impl Display) -> Failure {
        Failure { kind: self.kind, words: format!("{work}: {}", self.words) }
    }

    /// To Lisp, a failure is `(:kind "words")`.
    pub fn to_lisp(&self) -> Value {
        list(&[keyword(self.kind), string(&self.words)])
    }

    /// Makes a failure of what Lisp threw: such a list, or only the words.
    pub fn from_lisp(thrown: &Value) -> Failure {
        let Some([kind, words]) = elements(thrown).and_then(|it| <[_; 2]>::try_from(it).ok())
        else {
            return Failure { kind: Kind::Fatal, words: text(thrown) };
        };
        let kinds = [Kind::Usage, Kind::Passing, Kind::Timeout, Kind::Interrupted, Kind::Closed];
        let kind = kinds.into_iter().find(|it| keyword(*it) == kind).unwrap_or(Kind::Fatal);
        Failure { kind, words: text(&words) }
    }
}

fn keyword(kind: Kind) -> Value {
    intern(format!(":{kind:?}").to_uppercase())
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        let kind = match error.kind() {
            ErrorKind::TimedOut => Kind::Timeout,
            ErrorKind::BrokenPipe => Kind::Closed,
            ErrorKind::NotFound => Kind::Missing,
            _ => Kind::Fatal,
        };
        Failure { kind, words: error.to_string() }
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
        Failure { kind, words: error.to_string() }
    }
}
