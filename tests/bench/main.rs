//! `cargo bench`: whole processes, beside `python3 -S` and, if it is installed, SBCL.
//! Each time is the best of several runs, taken in turn. `PYTHON` names another interpreter.
use std::process::{Command, Stdio};
use std::{env, fs, path::Path, path::PathBuf, time::Instant};

const BINARY: &str = env!("CARGO_BIN_EXE_lisp-agent");
const PROGRAMS: [&str; 9] =
    ["bigfib", "fact", "fib", "hash", "pow", "sieve", "sort", "sum", "words"];
/// Slower kinds of ordinary work. They are not part of that mean.
const HARDER: [&str; 5] = ["format", "matrix", "modpow", "objects", "strings"];
const FIRST_LOOP: &str = "(progn (format nil \"~{~a~^, ~}\" (loop for i to 5 collect (* i i))) 1)";

/// Returns the milliseconds that a command takes and its first line, or `None` if it cannot be run.
fn time(words: &[&str]) -> Option<(f64, String)> {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).env("AGENT_MEMORY", "/dev/null").stdin(Stdio::null());
    let start = Instant::now();
    let done = command.output().ok()?;
    assert!(done.status.success(), "{words:?} failed: {done:?}");
    Some((
        start.elapsed().as_secs_f64() * 1000.0,
        String::from_utf8_lossy(&done.stdout).lines().next().unwrap_or("").into(),
    ))
}

fn ours(forms: &str) -> [&str; 3] {
    [BINARY, "--eval", forms]
}

/// Prints a row, and returns our time as a multiple of Python's.
fn compare(name: &str, lisp: &str, python: &[&str], rounds: usize) -> f64 {
    let printing = format!("(prin1 (eval '(progn {lisp})))");
    let sbcl = [
        "sbcl",
        "--noinform",
        "--no-sysinit",
        "--no-userinit",
        "--non-interactive",
        "--eval",
        &printing,
    ];
    let mut best = [f64::NAN; 3];
    for _ in 0..rounds {
        let needs_library = lisp.contains("uiop:"); // which a bare SBCL lacks
        let runs =
            [time(python), time(&ours(lisp)), if needs_library { None } else { time(&sbcl) }];
        let answer = &runs[0].as_ref().expect("the benchmark needs python3").1;
        for (best, (taken, output)) in best.iter_mut().zip(runs.iter().flatten()) {
            assert_eq!(output, answer, "a wrong answer in {name}");
            *best = best.min(*taken);
        }
    }
    let [python, ours, sbcl] = best;
    let beside_sbcl = if sbcl.is_nan() { "-".into() } else { format!("{:.1}", ours / sbcl) };
    println!("{name:14}{ours:9.1}{python:11.1}{:10.2}{beside_sbcl:>8}", ours / python);
    ours / python
}

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bench/programs");
    // Asking for the real path keeps a version manager's wrapper script out of the timings.
    let launcher = env::var("PYTHON").unwrap_or("python3".into());
    let python =
        time(&[&launcher, "-c", "import sys; print(sys.executable)"]).expect("no python3").1;

    println!("{:14}{:>9}{:>11}{:>10}{:>8}", "", "ours, ms", "Python, ms", "x Python", "x SBCL");
    compare("start-up", "1", &[&python, "-S", "-c", "print(1)"], 30);
    compare("first loop", FIRST_LOOP, &[&python, "-S", "-c", "print(1)"], 30);
    let report = |programs: Vec<PathBuf>, rounds| {
        let ratios = Vec::from_iter(programs.iter().map(|program| {
            let [lisp, twin] = ["lisp", "py"].map(|ending| program.with_extension(ending));
            let name = program.file_stem().unwrap().to_str().unwrap();
            let twin = [&python, "-S", twin.to_str().unwrap()];
            compare(name, &fs::read_to_string(lisp).unwrap(), &twin, rounds)
        }));
        let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
        println!("geometric mean{mean:30.2}");
        println!("the worst{:35.2}\n", ratios.into_iter().fold(0.0, f64::max));
    };
    report(PROGRAMS.map(|name| folder.join(name)).into(), 7);
    report(HARDER.map(|name| folder.join(name)).into(), 7);
    // Computing that once fell off the fast path, model-written puzzles of the same kinds, and work
    // on dates and amounts.
    for group in ["cliffs", "puzzles", "tables"] {
        println!("{group}");
        let files = fs::read_dir(folder.with_file_name(group)).unwrap();
        let mut programs = Vec::from_iter(files.map(|file| file.unwrap().path()));
        programs.retain(|path| path.extension().is_some_and(|ending| ending == "lisp"));
        programs.sort();
        report(programs, 3);
    }

    for script in ["measure.py", "calls.py", "rows.py", "sweep.py"] {
        let ran = Command::new(&python).arg(folder.with_file_name(script)).arg(BINARY).status();
        assert!(ran.is_ok_and(|status| status.success()), "{script} failed");
    }

    println!("\n{:14}{:>12}{:>13}{:>8}", "growth", "30,000, ms", "300,000, ms", "ratio");
    for (name, form) in
        include_str!("growth.lisp").lines().skip(1).filter_map(|line| line.split_once(' '))
    {
        let [none, small, large] = [1, 30_000, 300_000].map(|n| {
            let forms = format!("(let ((n {n})) {form} n)");
            (0..if n > 30_000 { 3 } else { 9 })
                .map(|_| time(&ours(&forms)).unwrap().0)
                .fold(f64::MAX, f64::min)
        });
        let (small, large) = (small - none, large - none);
        println!("{name:14}{small:12.1}{large:13.1}{:8.1}", large / small);
    }
}
