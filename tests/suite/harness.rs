//! Running the binary in a folder of its own.
use crate::server::{Server, evaluate, items, text};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs, iter, thread, time::Duration};
use tinyjson::JsonValue;

pub const BINARY: &str = env!("CARGO_BIN_EXE_lisp-agent");
pub const KEY: &str = "sk-or-test-0123456789";
pub const ORIGINAL_MEMORY: &str = include_str!("../released/original-memory.json");
/// Each holds a few files open, and macOS allows a process 256.
const MOST_WORKERS: usize = 8;

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(child: Child) -> Ran {
        let done = child.wait_with_output().unwrap();
        let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: done.status.code().unwrap_or(-1), out, err }
    }

    #[track_caller]
    pub fn answers(&self, answer: &str) -> &Ran {
        assert!(self.status == 0 && self.out == format!("{answer}\n"), "{self:?}");
        self
    }

    #[track_caller]
    pub fn fails(&self, status: i32, words: &str) {
        assert!(self.status == status && self.out.is_empty(), "{self:?}");
        has(&self.err, words);
    }
}

#[track_caller]
pub fn has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:.3000}");
}

#[track_caller]
pub fn lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in {text:.3000}");
}

#[track_caller]
pub fn wait_until(ready: impl Fn() -> bool) {
    for _ in 0..6000 {
        if ready() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

pub struct Agent {
    pub folder: PathBuf,
    binary: String,
    settings: Vec<(String, String)>,
    /// Held so that it goes on listening.
    server: Option<Server>,
}

impl Agent {
    /// Its endpoint is a closed port on loopback until `against` gives it a server.
    pub fn new() -> Agent {
        static AGENTS: AtomicUsize = AtomicUsize::new(0);
        let name = format!("lisp-agent-{}-{}", std::process::id(), AGENTS.fetch_add(1, Relaxed));
        let folder = env::temp_dir().join(name);
        fs::create_dir_all(&folder).unwrap();
        Agent { folder, binary: BINARY.into(), settings: vec![], server: None }
            .with("PATH", &env::var("PATH").unwrap())
            .with("OPENROUTER_API_KEY", KEY)
            .with("AGENT_ENDPOINT", "http://127.0.0.1:1/")
            .with("AGENT_PAUSE", "0.01")
            .with("AGENT_LISP", &env::var("AGENT_LISP").unwrap_or_default())
    }

    /// Has the default endpoint, and cannot reach it: there is no key, the memory is no memory, and
    /// the proxy is a closed port.
    pub fn with_default_endpoint() -> Agent {
        let mut agent = Agent::new().with("OPENROUTER_API_KEY", "");
        agent.settings.retain(|(name, _)| name != "AGENT_ENDPOINT");
        agent.write("memory.json", "{");
        agent.with("HTTPS_PROXY", "http://127.0.0.1:1")
    }

    pub fn with(mut self, name: &str, value: &str) -> Agent {
        assert!(name != "AGENT_ENDPOINT" || !value.is_empty(), "that means the default endpoint");
        self.settings.push((name.into(), value.into()));
        self
    }

    pub fn against(mut self, server: &Server) -> Agent {
        self.server = Some(server.clone());
        self.with("AGENT_ENDPOINT", &server.url)
    }

    /// Has another build, with its own Lisp, in place of the one that is being tested.
    pub fn running(mut self, binary: PathBuf) -> Agent {
        self.binary = binary.display().to_string();
        self.with("AGENT_LISP", "")
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.program(&self.binary, args)
    }

    /// Any program, in the agent's folder and with its settings.
    pub fn program(&self, name: &str, args: &[&str]) -> Command {
        let mut command = Command::new(name);
        command.args(args).current_dir(&self.folder).env_clear().envs(self.settings.clone());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Like `program`. A background job ignores SIGINT, and would pass that on to the agent.
    #[cfg(target_os = "linux")]
    pub fn heeding_signals(&self, name: &str, args: &[&str]) -> Command {
        self.program("env", &[&["--default-signal", name], args].concat())
    }

    pub fn start(&self, args: &[&str]) -> Child {
        self.command(args).spawn().unwrap()
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(self.start(args))
    }

    pub fn pipe(&self, args: &[&str], input: &[u8]) -> Ran {
        let mut child = self.command(args).stdin(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_vec());
        thread::spawn(move || stdin.write_all(&input));
        Ran::of(child)
    }

    /// What `--eval` prints. Its status must be 1 if that shows an error, and 0 if not.
    #[track_caller]
    pub fn eval(&self, forms: &str) -> String {
        let ran = self.run(&["--eval", forms]);
        let failed = ran.out.lines().any(|line| line.starts_with("ERROR: "));
        assert!(ran.status == i32::from(failed), "{forms:.500}: {ran:?}");
        ran.out.trim_end_matches('\n').into()
    }

    /// Has a model make these calls in one turn. Returns their results, less any further values.
    pub fn calls(&self, forms: &[&str]) -> Vec<String> {
        self.whole_results(forms).iter().map(|result| without_more_values(result)).collect()
    }

    /// Like `calls`, with all that the model is told.
    pub fn whole_results(&self, forms: &[&str]) -> Vec<String> {
        let server = Server::script(&[evaluate(forms)]);
        Ran::of(self.command(&["Go."]).env("AGENT_ENDPOINT", &server.url).spawn().unwrap())
            .answers("Done.");
        let messages = server.take().last().unwrap().messages();
        messages[messages.len() - forms.len()..].iter().map(|m| text(m, "content")).collect()
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.folder.join(name).exists()
    }

    pub fn wait_for_memory(&self, part: &str) {
        wait_until(|| self.has_file("memory.json") && self.read("memory.json").contains(part));
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn memory(&self) -> Vec<JsonValue> {
        items(&self.read("memory.json").parse().unwrap())
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.folder);
    }
}

/// Any notes that follow the further values stay.
pub fn without_more_values(result: &str) -> String {
    let Some((first, more)) = result.split_once("\n[More values: ") else { return result.into() };
    let notes = more.find("]\n[").map_or("", |end| &more[end + 1..]);
    format!("{first}{notes}")
}

/// Does `work` for each item, on a thread for each core, and returns the results in any order.
pub fn on_a_pool<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker =
        || Vec::from_iter(iter::from_fn(|| items.get(next.fetch_add(1, Relaxed)).map(&work)));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..cores.min(MOST_WORKERS)).map(|_| scope.spawn(worker)));
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

/// Checks a table of `form => result` lines. A result of `ERROR: words` need only hold the words.
/// In a result, `⏎` is a line break and `⇒` is `=>`.
#[track_caller]
pub fn check(agent: &Agent, table: &str) {
    let rows = table.lines().filter_map(|line| line.trim().rsplit_once(" => "));
    let (forms, expected): (Vec<_>, Vec<_>) = rows.unzip();
    assert_eq!(forms.len(), table.trim().lines().count());
    let mut misses = String::new();
    for ((form, expected), got) in forms.iter().zip(expected).zip(agent.calls(&forms)) {
        let expected = expected.replace('⏎', "\n").replace('⇒', "=>");
        let is_right = match expected.strip_prefix("ERROR: ") {
            Some(words) => got.starts_with("ERROR: ") && got.contains(words) && !got.contains('%'),
            None => got == expected,
        };
        if !is_right {
            misses += &format!("{form}\n  expected {expected}\n  got {got:.500}\n");
        }
    }
    assert!(misses.is_empty(), "{misses}");
}

/// A seeded xorshift generator.
pub struct Random(pub u64);

impl Random {
    /// Spreads the bits of a small seed, so that the first draws of 1, 2 and 3 are unalike.
    pub fn seeded(seed: u64) -> Random {
        Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    pub fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.next() >> 11) as usize % limit
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    /// Up to `most` of the choices, joined.
    pub fn several(&mut self, choices: &[&str], most: usize, separator: &str) -> String {
        (0..self.below(most + 1)).map(|_| self.pick(choices)).collect::<Vec<_>>().join(separator)
    }
}
