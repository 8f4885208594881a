//! What can go wrong outside Lisp. Code decides by a failure's kind; its words are for people.

use super::{Response, check_interrupt};
use crate::runtime::machine::{
    HEAP_LEFT, Image, Outcome, RUNNING, Thrown, Value, call, elements, intern, list, string,
    take_thrown_value, text, throw,
};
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
    /// What a server sent in place of an answer.
    pub response: Option<Box<Response>>,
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
        list(&[keyword(self.kind), string(&self.words)])
    }

    /// Unwinds Lisp as far as its caller in Rust, or a `failure-of`.
    pub fn throw<T>(&self) -> Outcome<T> {
        throw(intern("%UNHANDLED"), self.to_lisp())
    }

    /// Makes a failure of what Lisp threw: such a list, or only the words.
    pub fn from_lisp(thrown: &Value) -> Failure {
        let Some([kind, words]) = elements(thrown).and_then(|it| <[_; 2]>::try_from(it).ok())
        else {
            return Failure::new(Kind::Fatal, text(thrown));
        };
        let kinds = [Kind::Usage, Kind::Passing, Kind::Timeout, Kind::Interrupted, Kind::Closed];
        let kind = kinds.into_iter().find(|it| keyword(*it) == kind).unwrap_or(Kind::Fatal);
        Failure::new(kind, text(&words))
    }
}

/// Calls a Lisp function in one of the images. Since each has its own symbols, `arguments` and
/// `result` do their converting inside it.
pub fn enter<T>(
    image: Image,
    function: &str,
    arguments: impl FnOnce() -> Vec<Value>,
    result: impl FnOnce(Value) -> T,
) -> Fallible<T> {
    let caller = RUNNING.replace(image);
    HEAP_LEFT.set(HEAP_LEFT.get().max(4 << 20)); // room to tidy up a full heap
    let outcome = call(intern("%ENTER"), &[intern(function), list(&arguments())]);
    let outcome = outcome.map(result).map_err(|Thrown| Failure::from_lisp(&take_thrown_value()));
    RUNNING.set(caller);
    outcome.or_else(|failure| check_interrupt().and(Err(failure)))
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
