//! `ask-each`: one small request for each prompt, or *row*, several at a time.
//!
//! Servers limit requests in many ways, and one rule serves for all. A row that is refused while
//! others are in flight may have been one too many, so we send fewer at a time, and try it again. A
//! row that is refused alone has failed, unless the error is of a kind that passes.

use super::retries::pause_after;
use crate::runtime::extras::json::{self, field, message};
use crate::runtime::extras::server::{self, Cause, ServerError, finish_reason};
use crate::runtime::extras::{memory, settings::settings};
use crate::runtime::os::{self, Fallible, Kind};
use crate::{quoted, text_at};
use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{cell::RefCell, thread};
use tinyjson::JsonValue;

const MOST_IN_FLIGHT: usize = 8;
/// After so many rows are refused with no answer between them, the others would be too.
const MOST_REFUSALS: usize = 20;
/// How long to go on with no answer, as a multiple of AGENT_PAUSE. By default it is two minutes.
const PATIENCE: f64 = 24.0;
/// The longest wait that a server may ask for, in seconds.
const LONGEST_WAIT: f64 = 120.0;

/// A model and a prompt.
type Key = (String, String);

thread_local! {
    /// The answers that the tool call in progress has received.
    static RECEIVED: RefCell<Vec<(Key, String)>> = RefCell::default();
    /// Answers that were paid for, and then lost to an error. Each is used once more.
    static SPARE: RefCell<HashMap<Key, VecDeque<String>>> = RefCell::default();
}

/// Runs a tool call. If it `failed`, the model will mend and repeat it, so its answers are kept.
pub fn keeping_answers<T>(call: impl FnOnce() -> T, failed: fn(&T) -> bool) -> T {
    let outer = RECEIVED.take();
    let result = call();
    let received = RECEIVED.replace(outer);
    if failed(&result) {
        keep_spare(received);
    }
    result
}

fn keep_spare(answers: Vec<(Key, String)>) {
    for (key, answer) in answers {
        SPARE.with_borrow_mut(|spare| spare.entry(key).or_default().push_back(answer));
    }
}

/// Returns an answer for each prompt, or why there is none. `charge` is told how many new rows there
/// are, and may refuse them.
pub fn ask_each(
    prompts: &[String],
    charge: fn(usize) -> Fallible<()>,
) -> Fallible<Vec<Result<String, String>>> {
    server::check_endpoint()?;
    let mut options = server::side_options(memory::current().borrow().options.clone());
    if let Some(model) = &settings().batch_model {
        json::set(&mut options, "model", quoted(model));
    }
    let key = |prompt: &String| (text_at(&options, &["model"]).to_string(), prompt.clone());
    let spare = |prompt| SPARE.with_borrow_mut(|spare| spare.get_mut(&key(prompt))?.pop_front());
    let mut batch = Batch::new(prompts, prompts.iter().map(spare).collect(), &options);
    let outcome = charge(batch.waiting.len()).and_then(|()| batch.run());
    os::set_progress(String::new());

    let answered = prompts.iter().zip(&batch.results);
    let answers =
        Vec::from_iter(answered.filter_map(|(prompt, it)| Some((key(prompt), it.clone().ok()?))));
    if let Err(failure) = outcome {
        let (held, all) = (answers.len(), prompts.len());
        keep_spare(answers);
        let progress =
            format!("It holds {held} of {all} answers, and the same call goes on from there");
        return os::fail(failure.kind, format!("ASK-EACH stopped. {progress}: {}", failure.words));
    }
    RECEIVED.with_borrow_mut(|received| received.extend(answers));
    Ok(batch.results)
}

struct Row {
    index: usize,
    is_new: bool,
    /// Must it be sent with no other in flight, to see whether it is itself at fault?
    goes_alone: bool,
}

type Arrival = (Row, Fallible<Result<JsonValue, ServerError>>);

struct Batch<'a> {
    prompts: &'a [String],
    options: &'a JsonValue,
    results: Vec<Result<String, String>>,
    waiting: VecDeque<Row>,
    in_flight: usize,
    /// Has more than one been in flight since there was last none?
    was_crowded: bool,
    /// How many may be in flight. After a refusal it grows back, as far as `widest`.
    width: usize,
    widest: usize,
    answers_at_this_width: usize,
    /// These three count from the latest answer.
    refusals: usize,
    pauses: i32,
    give_up_at: Instant,
    resume_at: Instant,
}

fn after(seconds: f64) -> Instant {
    Instant::now() + Duration::from_secs_f64(seconds)
}

impl<'a> Batch<'a> {
    fn new(prompts: &'a [String], known: Vec<Option<String>>, options: &'a JsonValue) -> Batch<'a> {
        let unknown = (0..prompts.len()).filter(|index| known[*index].is_none());
        let widest = if settings().is_play { 1 } else { MOST_IN_FLIGHT };
        Batch {
            waiting: unknown.map(|index| Row { index, is_new: true, goes_alone: false }).collect(),
            results: known.into_iter().map(|answer| answer.ok_or(String::new())).collect(),
            prompts,
            options,
            in_flight: 0,
            was_crowded: false,
            width: widest,
            widest,
            answers_at_this_width: 0,
            refusals: 0,
            pauses: 0,
            give_up_at: after(PATIENCE * settings().pause),
            resume_at: Instant::now(),
        }
    }

    /// After a failure no more rows are sent, but those in flight are paid for, and so are awaited.
    fn run(&mut self) -> Fallible<()> {
        let (sender, receiver) = mpsc::channel();
        let mut outcome = Ok(());
        while self.in_flight > 0 || (outcome.is_ok() && !self.waiting.is_empty()) {
            os::check_interrupt()?;
            let done = self.prompts.len() - self.waiting.len() - self.in_flight;
            os::set_progress(format!("{done} of {} rows ", self.prompts.len()));
            if outcome.is_ok()
                && let Some(row) = self.next_row()
            {
                self.launch(row, sender.clone())?;
            } else if let Ok((row, reply)) = receiver.recv_timeout(os::TICK) {
                self.in_flight -= 1;
                outcome = outcome.and(reply.and_then(|reply| self.land(row, reply)));
            }
        }
        outcome
    }

    fn next_row(&mut self) -> Option<Row> {
        let width = if self.waiting.front()?.goes_alone { 1 } else { self.width };
        let may_go = self.in_flight < width && Instant::now() >= self.resume_at;
        self.waiting.pop_front_if(|_| may_go)
    }

    fn launch(&mut self, row: Row, sender: Sender<Arrival>) -> Fallible<()> {
        if row.goes_alone {
            self.width = 1;
        }
        self.was_crowded = self.in_flight > 0;
        self.in_flight += 1;
        let body =
            server::body(self.options.clone(), vec![message("user", &self.prompts[row.index])]);
        thread::Builder::new().spawn(move || sender.send((row, server::send(&body))).is_ok())?;
        Ok(())
    }

    fn land(&mut self, row: Row, reply: Result<JsonValue, ServerError>) -> Fallible<()> {
        let reply = match reply {
            Ok(reply) => reply,
            Err(error) => return self.recover(row, error),
        };
        // Half an answer must not pass for a whole one, unless the user asked for short ones.
        let is_cut = ["length", "content_filter"].contains(&finish_reason(&reply))
            && field(self.options, &["max_tokens"]).is_none();
        self.results[row.index] = match is_cut {
            true => Err("the answer was cut off.".into()),
            false => server::words_in(&reply).map_err(|error| error.words),
        };
        (self.refusals, self.pauses) = (0, 0);
        self.give_up_at = self.resume_at.max(Instant::now())
            + Duration::from_secs_f64(PATIENCE * settings().pause);
        self.answers_at_this_width += 1;
        if self.answers_at_this_width >= 2 * self.width {
            (self.width, self.answers_at_this_width) = (self.widest.min(self.width + 1), 0);
        }
        Ok(())
    }

    fn recover(&mut self, row: Row, error: ServerError) -> Fallible<()> {
        self.results[row.index] = Err(error.words.clone());
        let stop = || os::fail(Kind::Fatal, &error.words);
        let has_new_rows = self.waiting.iter().any(|row| row.is_new);
        let may_pass = (error.may_pass && (self.was_crowded || error.cause != Cause::TooLong))
            || server::adapt(&error, 0);
        let wait = error.wait.unwrap_or(0.0);
        if error.status == 401 || wait > LONGEST_WAIT {
            return stop();
        } else if self.was_crowded {
            (self.width, self.answers_at_this_width) = (self.width.min(self.in_flight).max(1), 0);
            if error.status == 402 && error.may_pass {
                self.widest = self.width; // OpenRouter's limit, which is slow to probe again
            }
        } else if !may_pass {
            self.refusals += usize::from(row.is_new && error.cause != Cause::TooLong);
            let is_hopeless = matches!(error.status, 402 | 404) && error.cause != Cause::TooLong;
            return if is_hopeless || (self.refusals >= MOST_REFUSALS && has_new_rows) {
                stop()
            } else {
                Ok(())
            };
        } else if Instant::now() >= self.give_up_at {
            // One row that the server chokes on must not take the other answers with it.
            let is_the_rows_fault = !has_new_rows && !matches!(error.status, 402 | 429);
            return if is_the_rows_fault && self.results.iter().any(Result::is_ok) {
                Ok(())
            } else {
                stop()
            };
        } else {
            self.resume_at = after(pause_after(self.pauses.min(4)));
            self.pauses += 1;
        }
        // The server's own wait comes on top of our patience, but only the first time.
        if self.pauses <= 1 {
            self.give_up_at = self.give_up_at.max(after(wait + PATIENCE * settings().pause));
        }
        self.resume_at = self.resume_at.max(after(wait));
        self.refusals += usize::from(row.is_new && !may_pass);
        self.waiting.push_back(Row { is_new: false, goes_alone: !may_pass, ..row });
        Ok(())
    }
}
