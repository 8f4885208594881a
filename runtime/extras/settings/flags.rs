//! What the user can choose, and a table with the spelling, the help and the meaning of each flag
//! and variable. A new one is one more row.

use crate::quoted;
use Meaning::{Count, Elsewhere, Field, Mode, Number, Switch, Text};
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

pub enum Meaning {
    /// Says what to do, in place of asking a question.
    Mode(Command),
    Switch(fn(&mut Settings)),
    Text(fn(&mut Settings, String)),
    /// With its default.
    Number(f64, fn(&mut Settings, f64)),
    /// A whole number.
    Count(f64, fn(&mut Settings, f64)),
    /// A field of the request.
    Field,
    /// `main.rs` or `os` reads it.
    Elsewhere,
}

macro_rules! rows {
    ($($spelling:literal $help:literal $meaning:expr;)*) => {
        &[$(($spelling, $help, $meaning)),*]
    };
}

pub const FLAGS: &[(&str, &str, Meaning)] = rows! {
    "-f, --file FILE..." "send texts, pictures or PDFs in place of stdin, which is -"
        Text(|it, file| it.files.push(file));
    "-m, --model NAME" "the model, for this run"
        Text(|it, name| it.options.push(("model".into(), quoted(&name))));
    "-s, --system TEXT" "more instructions, for this run"
        Text(|it, text| it.instructions.push(text));
    "-o, --option NAME=VALUE" "add a field to each request, as JSON or a string; repeatable" Field;
    "-q, --quiet" "show no trace and no cost" Switch(|it| it.is_quiet = true);
    "--allow DOORS" "let forms use net, read, files, run or env (comma-separated), or all;\n\
        or just net=HOST, read=FOLDER, files=FOLDER or env=NAME"
        Text(|it, doors| it.doors.push(doors));
    "--json" "print one valid JSON value, or nothing" Switch(|it| it.is_json = true);
    "--new" "start afresh; the skills stay, and the old conversation can be searched"
        Switch(|it| it.is_new = true);
    "--once" "use the skills, but send no history, write nothing and take no lock"
        Switch(|it| it.is_once = true);
    "--play" "be the model: each line of stdin is a reply, or with ( a call"
        Switch(|it| it.is_play = true);
    "--dry-run" "print the first request, and neither send nor write anything"
        Switch(|it| it.is_dry_run = true);
    "--undo" "take back the last question; definitions stay" Mode(Command::Undo);
    "--history" "print the conversation" Mode(Command::History);
    "--forget" "wipe the memory and all that is kept beside it, except Markdown skills"
        Mode(Command::Forget);
    "--eval FORMS" "run Lisp with the skills, and print the result; it adds no skills"
        Text(|it, forms| it.forms.push(forms));
    "--keep NAME..." "copy these definitions to your own skills, which load in every folder"
        Mode(Command::Keep);
    "--think" "keep thinking about QUESTION; each line of stdin is an observation"
        Mode(Command::Think);
    "--wakes N" "with --think, stop after N wakings" Count(100.0, |it, count| it.wakes = count);
    "--budget DOLLARS" "with --think, stop at this reported cost"
        Number(1.0, |it, dollars| it.dollars = dollars);
    "-h, --help" "show this" Mode(Command::Help);
    "-V, --version" "show the version" Mode(Command::Version);
};

pub const VARIABLES: &[(&str, &str, Meaning)] = rows! {
    "OPENROUTER_API_KEY" "the key for OpenRouter; it is sent only there, or to loopback" Elsewhere;
    "AGENT_ENDPOINT" "the full URL of another chat-completions server" Elsewhere;
    "AGENT_API_KEY" "the key for that server; it wins over OPENROUTER_API_KEY" Elsewhere;
    "AGENT_MODEL" "the model (MODEL)" Elsewhere;
    "AGENT_BATCH_MODEL" "the model for ask-each, if it is another"
        Text(|it, name| it.batch_model = Some(name));
    "AGENT_MEMORY" "the memory (MEMORY); /dev/null for none" Elsewhere;
    "AGENT_ALLOW" "like --allow" Text(|it, doors| it.doors.push(doors));
    "AGENT_TIMEOUT" "seconds that a tool call may take"
        Number(30.0, |it, seconds| it.timeout = seconds);
    "AGENT_STEPS" "replies for one question, sub-agents' included"
        Count(50.0, |it, count| it.steps = count);
    "AGENT_CONTEXT" "tokens in one request, at 3.5 bytes each"
        Count(100_000.0, |it, tokens| it.context = tokens);
    "AGENT_WAIT" "seconds to wait for a reply" Number(600.0, |it, seconds| it.wait = seconds);
    "AGENT_PAUSE" "seconds of --think's first pause; retries start at a fifth"
        Number(5.0, |it, seconds| it.pause = seconds);
    "AGENT_LISP" "a runtime/lisp folder to read in place of the built-in one"
        Text(|it, folder| it.lisp_folder = Some(folder));
};

pub fn help() -> String {
    let describe = |(spelling, help, meaning): &(&str, &str, Meaning)| {
        let help = help.replace('\n', &format!("\n{:27}", ""));
        let help = help.replace("MODEL", crate::MODEL).replace("MEMORY", crate::MEMORY);
        match meaning {
            Number(usual, _) | Count(usual, _) => format!("  {spelling:25}{help} ({usual})\n"),
            _ => format!("  {spelling:25}{help}\n"),
        }
    };
    format!(
        "Usage: lisp-agent [FLAGS] [--] [QUESTION...]\n\n\
        An AI agent whose only tool is Common Lisp's eval. Piped data goes with the question, or \
        is the\nquestion. With neither, it prompts: words are a question, and what starts with ( \
        is Lisp.\n\n{}\n{}\nExit status: 0 for an answer, 1 for a failure, 2 for wrong usage.",
        String::from_iter(FLAGS.iter().map(describe)),
        String::from_iter(VARIABLES.iter().map(describe))
    )
}

pub fn defaults() -> Settings {
    let mut settings = Settings::default();
    for (_, _, meaning) in FLAGS.iter().chain(VARIABLES) {
        if let Number(usual, set) | Count(usual, set) = meaning {
            set(&mut settings, *usual);
        }
    }
    settings
}
