//! `ask-each`: one small request for each prompt, or *row*, several at a time.
//!
//! Servers limit requests in many ways, and one rule serves for all. A row that is refused while
//! others are in flight may have been one too many, so we send fewer at a time, and try it again
//! alone. A row that is refused alone has failed, unless the error is of a kind that passes.

use super::retries::pause_after;
use crate::runtime::extras::json::{self, field, message};
use crate::runtime::extras::server::{self, Cause, ServerError, finish_reason};
use crate::runtime::extras::{memory, settings::settings};
use crate::runtime::os::{self, Failure, Fallible, Kind, fail};
use crate::{quoted, text_at};
use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{cell::RefCell, thread};
use tinyjson::JsonValue;

const MOST_IN_FLIGHT: usize = 8;
/// After so many rows have failed with no answer between them, the others would too.
const MOST_FAILURES: usize = 20;
/// How long to go on with no answer, as a multiple of AGENT_PAUSE. By default it is two minutes.
const PATIENCE: f64 = 24.0;
/// The longest wait that a server may ask for, in seconds.
const LONGEST_WAIT: f64 = 120.0;
const CUT_OFF: &str = "the answer was cut off.";

struct Answer {
    model: String,
    prompt: String,
    text: String,
}

thread_local! {
    /// The answers that the tool call in progress has received.
    static RECEIVED: RefCell<VecDeque<Answer>> = RefCell::default();
    /// Answers that were paid for, and then lost to an error. Each is used once more.
    static SPARE: RefCell<VecDeque<Answer>> = RefCell::default();
}

/// Runs a tool call. If it `failed`, the model will mend and repeat it, so its answers are kept.
pub fn keeping_answers<T>(call: impl FnOnce() -> T, failed: fn(&T) -> bool) -> T {
    let outer = RECEIVED.take();
    let result = call();
    let received = RECEIVED.replace(outer);
    if failed(&result) {
        SPARE.with_borrow_mut(|spare| spare.extend(received));
    }
    result
}

fn take_spare(model: &str, prompt: &str) -> Option<String> {
    let fits = |answer: &Answer| answer.prompt == prompt && answer.model == model;
    SPARE.with_borrow_mut(|spare| Some(spare.remove(spare.iter().position(fits)?)?.text))
}

/// Returns an answer for each prompt, or why there is none.
pub fn ask_each(prompts: &[String]) -> Fallible<Vec<Result<String, String>>> {
    server::check_endpoint()?;
    let mut options = server::side_options(memory::current().borrow().options.clone());
    if let Some(model) = &settings().batch_model {
        json::set(&mut options, "model", quoted(model));
    }
    let model = text_at(&options, &["model"]).to_string();
    let results = Vec::from_iter(prompts.iter().map(|prompt| take_spare(&model, prompt).map(Ok)));
    let waiting = VecDeque::from_iter((0..prompts.len()).filter(|row| results[*row].is_none()));
    let (new, width) = (waiting.len(), if settings().is_play { 1 } else { MOST_IN_FLIGHT });
    let streak = Streak::default();
    let mut batch = Batch { prompts, options, results, waiting, width, widest: width, streak };
    let outcome = server::check_room_for_rows(new);
    let outcome = outcome.and_then(|()| batch.run().map_err(|failure| batch.stopped(failure)));
    os::set_progress(String::new());
    server::count_rows(new - batch.unsent());

    let answers = prompts.iter().zip(&batch.results).filter_map(|(prompt, result)| {
        Some(Answer { model: model.clone(), prompt: prompt.clone(), text: result.clone()?.ok()? })
    });
    let store = if outcome.is_ok() { &RECEIVED } else { &SPARE };
    store.with_borrow_mut(|store| store.extend(answers));
    outcome?;
    Ok(batch.results.into_iter().flatten().collect())
}

/// A row is known by its index in `prompts`.
struct Batch<'a> {
    prompts: &'a [String],
    options: JsonValue,
    /// `None` for a row that has never been sent.
    results: Vec<Option<Result<String, String>>>,
    waiting: VecDeque<usize>,
    /// How many may be in flight. After a refusal it grows back, as far as `widest`.
    width: usize,
    widest: usize,
    streak: Streak,
}

/// What has happened lately: either answers, or else failures and pauses.
#[derive(Default)]
struct Streak {
    answers: usize,
    failures: usize,
    pauses: i32,
    give_up_at: Option<Instant>,
}

impl Batch<'_> {
    fn run(&mut self) -> Fallible<()> {
        while !self.waiting.is_empty() {
            let doubtful = match self.width.min(self.waiting.len()) {
                1 => Vec::from_iter(self.waiting.pop_front()),
                _ => self.send_together()?,
            };
            doubtful.into_iter().try_for_each(|row| self.send_alone(row))?;
        }
        Ok(())
    }

    fn stopped(&self, failure: Failure) -> Failure {
        let held = format!("It holds {} of {} answers", self.answered(), self.prompts.len());
        failure.during(format!("ASK-EACH stopped. {held}, and the same call goes on from there"))
    }

    /// Keeps `width` rows in flight until one is refused, and returns those that were.
    fn send_together(&mut self) -> Fallible<Vec<usize>> {
        let (sender, receiver) = mpsc::channel();
        let (mut in_flight, mut refused, mut wait, mut outcome) = (0, vec![], 0.0, Ok(()));
        loop {
            let has_room = in_flight < self.width && refused.is_empty() && outcome.is_ok();
            if has_room && let Some(row) = self.waiting.pop_front() {
                let (request, sender) = (self.request(row), sender.clone());
                let send = move || sender.send((row, server::send(&request))).is_ok();
                thread::Builder::new().spawn(send)?;
                in_flight += 1;
                continue;
            } else if in_flight == 0 {
                return outcome.and_then(|()| os::sleep(wait)).map(|()| refused);
            }
            // Even if the batch must stop, the rows in flight are paid for, and so are awaited.
            let (row, reply) = receiver.recv().expect("we hold a sender ourselves");
            in_flight -= 1;
            match reply.and_then(|reply| self.record(row, reply)) {
                Ok(None) => {}
                Ok(Some(error)) => {
                    self.narrow(&error);
                    refused.push(row);
                    wait = error.wait.unwrap_or(0.0).max(wait);
                }
                Err(failure) => outcome = outcome.and(Err(failure)),
            }
        }
    }

    fn narrow(&mut self, error: &ServerError) {
        (self.width, self.streak.answers) = (1.max(self.width - 1), 0);
        if error.status == 402 && error.may_pass {
            self.widest = self.width; // OpenRouter's limit, where each probe costs a long wait
        }
    }

    /// With no other row in flight, an error is this row's fault, or else every row would meet it.
    fn send_alone(&mut self, row: usize) -> Fallible<()> {
        let reply = server::send(&self.request(row))?;
        let Some(error) = self.record(row, reply)? else { return Ok(()) };
        let wait = error.wait.unwrap_or(0.0);
        let must_stop = if error.cause == Cause::TooLong {
            false
        } else if error.may_pass || server::adapt(&error, 0) {
            let patience = Duration::from_secs_f64(wait + PATIENCE * settings().pause);
            if Instant::now() < *self.streak.give_up_at.get_or_insert(Instant::now() + patience) {
                self.waiting.push_back(row);
                self.streak.pauses += 1;
                return os::sleep(pause_after(self.streak.pauses.min(5) - 1).max(wait));
            }
            // If the server chokes on a few rows and has answered the others, only those fail.
            matches!(error.status, 402 | 429) || self.unsent() > 0 || self.answered() == 0
        } else {
            self.streak.failures += 1;
            matches!(error.status, 402 | 404)
                || (self.streak.failures >= MOST_FAILURES && self.unsent() > 0)
        };
        if must_stop { fail(Kind::Fatal, error.words) } else { Ok(()) }
    }

    fn answered(&self) -> usize {
        self.results.iter().flatten().flatten().count()
    }

    fn unsent(&self) -> usize {
        self.results.iter().filter(|result| result.is_none()).count()
    }

    fn request(&self, row: usize) -> Arc<JsonValue> {
        let all = self.prompts.len();
        os::set_progress(format!("{} of {all} rows ", all - self.waiting.len()));
        server::body(self.options.clone(), vec![message("user", &self.prompts[row])])
    }

    /// Stores a row's result. Returns the error if it was refused, or fails if every row would be.
    fn record(&mut self, row: usize, reply: server::Reply) -> Fallible<Option<ServerError>> {
        let reply = match reply {
            Ok(reply) => reply,
            Err(error) => {
                self.results[row] = Some(Err(error.words.clone()));
                let is_hopeless = error.status == 401 || error.wait > Some(LONGEST_WAIT);
                return if is_hopeless { fail(Kind::Fatal, error.words) } else { Ok(Some(error)) };
            }
        };
        // Half an answer must not pass for a whole one, unless the user asked for short ones.
        let is_cut = ["length", "content_filter"].contains(&finish_reason(&reply))
            && field(&self.options, &["max_tokens"]).is_none();
        let words = server::words_in(&reply).map_err(|error| error.words);
        self.results[row] = Some(if is_cut { Err(CUT_OFF.into()) } else { words });
        self.streak = Streak { answers: self.streak.answers + 1, ..Streak::default() };
        if self.streak.answers >= 2 * self.width {
            (self.width, self.streak.answers) = (self.widest.min(self.width + 1), 0);
        }
        Ok(None)
    }
}
