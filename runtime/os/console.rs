//! What the user sees and types. Answers go to stdout, and everything else to stderr.

use super::system::{SIGTSTP, cfmakeraw};
use super::{Failure, Fallible, TICK, TerminalMode, env_var, is_ready, locked, tcgetattr};
use super::{tcsetattr, wait_until};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read, Stdout, Write};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

/// Has this turn called `emit`? Then stdout holds data, and the answer must not be mixed with it.
pub static HAS_EMITTED: AtomicBool = AtomicBool::new(false);
/// Is there to be no trace and no spinner?
pub static QUIET: AtomicBool = AtomicBool::new(false);
/// How far the trace is indented.
pub static TRACE_DEPTH: AtomicUsize = AtomicUsize::new(0);
/// Is stderr a terminal that can redraw a line?
pub static HAS_SCREEN: LazyLock<bool> =
    LazyLock::new(|| io::stderr().is_terminal() && env_var("TERM").as_deref() != Some("dumb"));
static STDOUT: LazyLock<Mutex<BufWriter<Stdout>>> =
    LazyLock::new(|| Mutex::new(BufWriter::with_capacity(1 << 16, io::stdout())));

/// The words on the command line.
pub fn arguments() -> Fallible<Vec<String>> {
    let masked = std::env::args_os().skip(1).map(|it| super::hide_keys(it.into_encoded_bytes()));
    let words: Result<_, _> = masked.map(String::from_utf8).collect();
    words.or_else(|_| super::fail(super::Kind::Usage, "an argument is not UTF-8."))
}

/// Spells out control characters, which could steer a terminal.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for (i, sign) in text.char_indices() {
        if sign.is_control() && !"\n\t".contains(sign) && !text[i..].starts_with("\r\n") {
            shown += &format!("\\x{:02X}", sign as u32);
        } else {
            shown.push(sign);
        }
    }
    shown
}

/// Writes to stdout. Unless that is a terminal, `text` goes as it is, and may wait in a buffer.
pub fn write_out(text: &str, flush: bool) -> Fallible<()> {
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());
    let mut out = locked(&STDOUT);
    if !text.is_empty() {
        reset_spinner(*IS_TERMINAL && text.ends_with('\n'));
    }
    let text = if *IS_TERMINAL { &visible(text) } else { text };
    let finish = |out: &mut dyn Write| if flush || *IS_TERMINAL { out.flush() } else { Ok(()) };
    let written = out.write_all(text.as_bytes()).and_then(|()| finish(&mut *out));
    written.map_err(|error| Failure::from(error).during("cannot write to stdout"))
}

pub fn write_error(text: &str) {
    reset_spinner(text.ends_with('\n'));
    _ = io::stderr().write_all(text.as_bytes());
}

pub fn show(answer: &str) -> Fallible<()> {
    let line = visible(answer) + "\n";
    if !HAS_EMITTED.swap(false, Relaxed) {
        return write_out(&line, true);
    }
    if !answer.is_empty() {
        write_error(&line);
    }
    Ok(())
}

pub fn complain(words: impl AsRef<str>) {
    write_error(&format!("lisp-agent: {}\n", visible(words.as_ref())));
}

pub fn complain_once(words: impl AsRef<str>) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if locked(&SAID).insert(words.as_ref().into()) {
        complain(words);
    }
}

/// Shows what is going on, indented by how deep the sub-agent is.
pub fn trace(text: &str) {
    if !QUIET.load(Relaxed) && !text.trim().is_empty() {
        let indent = "  ".repeat(TRACE_DEPTH.load(Relaxed).max(1));
        let lines = visible(text.trim()).replace('\n', &format!("\n{indent}"));
        write_error(&format!("{indent}{lines}\n"));
    }
}

/// Puts `text` on one line, of about `limit` characters at the most.
pub fn one_line(text: &str, limit: usize) -> String {
    let line = Vec::from_iter(text.split_whitespace().take(limit + 1)).join(" ");
    if line.chars().count() > limit { format!("{line:.limit$} ...") } else { line }
}

/// Shows a tool call on one short line. Of a definition, the head is enough.
pub fn trace_call(form: &str, result: &str) {
    let brief = |text| one_line(text, 60);
    let form = match form.split_once(')') {
        Some((head, _body)) if head.starts_with("(defun ") => format!("{}) ...)", brief(head)),
        _ => brief(form),
    };
    trace(&format!("⤷ {form} => {}", brief(result)));
}

// --- The terminal ---

struct Spinner {
    /// When the latest line was written, unless it is unfinished or the user is being waited for.
    since: Option<Instant>,
    shown: String,
    /// How far some long job has come.
    progress: String,
}

static SPINNER: Mutex<Spinner> =
    Mutex::new(Spinner { since: None, shown: String::new(), progress: String::new() });
static USUAL_MODE: OnceLock<TerminalMode> = OnceLock::new();
pub const CLEAR_LINE: &str = "\r\x1b[K";

/// Takes the spinner off the screen. If `is_working`, it comes back after half a second of silence.
pub fn reset_spinner(is_working: bool) {
    let mut spinner = locked(&SPINNER);
    if !std::mem::take(&mut spinner.shown).is_empty() {
        _ = write!(io::stderr(), "{CLEAR_LINE}");
    }
    spinner.since = (is_working && *HAS_SCREEN && !QUIET.load(Relaxed)).then(Instant::now);
}

pub fn set_progress(progress: String) {
    locked(&SPINNER).progress = progress;
}

pub fn spin() {
    if let Ok(mut spinner) = SPINNER.try_lock()
        && let Some(waited @ 500..) = spinner.since.map(|since| since.elapsed().as_millis())
    {
        let sign = ['⠋', '⠙', '⠸', '⠴', '⠦', '⠇'][(waited / 120 % 6) as usize];
        let frame = format!("{CLEAR_LINE}{sign} {} s {}", waited / 1000, spinner.progress);
        if frame != spinner.shown {
            _ = io::stderr().write_all(frame.as_bytes());
            spinner.shown = frame;
        }
    }
}

/// In raw mode each key comes at once, unechoed, and a paste is bracketed.
pub fn set_raw_mode(is_raw: bool) {
    let mut mode = *USUAL_MODE.get_or_init(|| {
        let mut mode = TerminalMode::default();
        tcgetattr(0, &mut mode);
        mode
    });
    if is_raw {
        cfmakeraw(&mut mode);
    }
    tcsetattr(0, 0, &mode);
    write_error(if is_raw { "\x1b[?2004h" } else { "\x1b[?2004l" });
}

/// Does what Ctrl-Z would outside raw mode, and returns after `fg`.
pub fn suspend() {
    set_raw_mode(false);
    super::kill(0, SIGTSTP);
    std::thread::sleep(5 * TICK); // another thread may be the one to take the signal
    set_raw_mode(true);
}

pub fn restore_terminal() {
    reset_spinner(false);
    if USUAL_MODE.get().is_some() {
        set_raw_mode(false);
    }
}

/// Returns the bytes that stdin has within `patience`, which are none if it has ended. There is no
/// buffer, so what is not read yet is still the terminal's to discard.
pub fn read_input(patience: Duration) -> Fallible<Vec<u8>> {
    reset_spinner(false);
    wait_until(patience, || is_ready(0, TICK.as_millis() as i32).then_some(()))?;
    let mut bytes = vec![0; 1 << 16];
    let size = File::from(io::stdin().as_fd().try_clone_to_owned()?).read(&mut bytes)?;
    bytes.truncate(size);
    Ok(bytes)
}
