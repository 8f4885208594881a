//! Programs, for forms. Each has a session of its own, which is killed when the form ends.

use super::approval::{Contents, never_waiting};
use super::permit::{Door, expand, permit};
use super::{files::masked, paths::CONSENTS};
use crate::runtime::machine::{Value, Value::*, list};
use crate::runtime::os::{
    ENVIRONMENT, FOR_EVER, Failure, Fallible, Kind, SIGKILL, SIZE_LIMIT, TICK, at_exit, detach,
    fail, hide_tokens, kill, locked, remove_unfinished, trace, wait_until,
};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard};
use std::thread;

/// A program that is running, or has left a job behind, which needs the pipes to stay open.
struct Job {
    child: Child,
    pipes: [File; 2],
}

impl Job {
    /// Signals the program and its children, and says whether there were any.
    fn signal(&self, number: i32) -> bool {
        kill(-(self.child.id() as i32), number) == 0
    }
}

fn jobs() -> MutexGuard<'static, Vec<Job>> {
    static JOBS: Mutex<Vec<Job>> = Mutex::new(vec![]);
    locked(&JOBS)
}

/// Ends what was to last only as long as a form: the user's consent, drafts and programs.
pub fn end_form() {
    CONSENTS.take();
    remove_unfinished();
    kill_jobs();
}

fn kill_jobs() {
    for mut job in jobs().drain(..) {
        job.signal(SIGKILL);
        _ = job.child.wait();
    }
}

/// Returns (code output errors). The code is NIL if the form's time ran out first.
pub fn run_program(words: &[String], folder: &str, input: Vec<u8>, merge: bool) -> Fallible<Value> {
    let [program, arguments @ ..] = words else { return fail(Kind::Fatal, "it is empty") };
    let shown = describe(words, folder);
    let contents = Contents { new: &input, old: &[] };
    permit(&[(Door::Run, String::new())], &format!("run: {shown}"), contents)?;
    match input.len() {
        0 => trace(&format!("$ {shown}")),
        size => trace(&format!("$ {shown}  (with {size} bytes of input)")),
    }
    if !expand(folder).is_dir() {
        return fail(Kind::Fatal, format!("there is no folder {folder}"));
    }
    let (output, to_output) = io::pipe()?;
    let (errors, to_errors) = io::pipe()?;
    // A job in the background may hold these open for ever.
    let pipes = [never_waiting(output)?, never_waiting(errors)?];
    let mut command = Command::new(program);
    command.args(arguments).current_dir(expand(folder)).env_clear().envs(ENVIRONMENT.clone());
    command.stderr(if merge { to_output.try_clone()? } else { to_errors });
    command.stdout(to_output).stdin(Stdio::piped());

    at_exit(kill_jobs);
    let mut running = jobs(); // locked, so that a signal cannot miss the program
    let mut child =
        detach(&mut command).spawn().map_err(|error| Failure::from(error).during(program))?;
    let stdin = child.stdin.take();
    running.push(Job { child, pipes });
    drop(running);
    thread::Builder::new().spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)))?;

    let mut printed = [vec![], vec![]];
    let code = match wait_until(FOR_EVER, || attend(&mut printed).transpose()).flatten() {
        Err(Failure { kind: Kind::Timeout, .. }) => Nil,
        outcome => Int(outcome?.into()),
    };
    Ok(list(&[code, masked(&*printed[0]), masked(&*printed[1])]))
}

/// Takes in what the latest program has printed, and returns its exit code if it has ended.
fn attend(printed: &mut [Vec<u8>; 2]) -> Fallible<Option<i32>> {
    thread::sleep(TICK / 20);
    let mut running = jobs();
    let Some(job) = running.last_mut() else { return fail(Kind::Interrupted, "it was ended") };
    let status = job.child.try_wait()?;
    for (pipe, bytes) in job.pipes.iter().zip(printed) {
        _ = pipe.take(SIZE_LIMIT as u64).read_to_end(bytes); // which fails when it would block
        if bytes.len() > SIZE_LIMIT {
            job.signal(SIGKILL);
            return fail(Kind::Oversized, "it was stopped for printing over 24 MiB");
        }
    }
    if status.is_some() && !job.signal(0) {
        running.pop();
    }
    Ok(status.and_then(|status| status.code().or(status.signal().map(|number| 128 + number))))
}

/// The whole command, as it would be typed, less any token.
fn describe(words: &[String], folder: &str) -> String {
    let words = Vec::from_iter(words.iter().cloned().map(hide_tokens));
    let is_plain =
        |word: &str| word.chars().all(|it| it.is_alphanumeric() || "-_./=:,+@".contains(it));
    let quoted = |word: &String| match word {
        _ if is_plain(word) && !word.is_empty() => word.clone(),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    };
    let mut line = match &words[..] {
        [shell, flag, line] if shell == "/bin/sh" && flag == "-c" => line.clone(),
        _ => Vec::from_iter(words.iter().map(quoted)).join(" "),
    };
    if !folder.is_empty() {
        line += &format!("  (in {folder})");
    }
    line
}
