//! Whatever links lie in the folder, and whatever a form does there, nothing outside is touched.
use crate::{harness::*, server::*};
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

/// The memory itself is left out, and no target ends in .lisp or .md: those are the exceptions.
const NAMES: &str = "a b d d/a d/b skills skills/s.md skills/t skills/t/SKILL.md AGENTS.md \
    memory.json.lock memory.json.tmp memory.skills.lisp memory.skills.lisp.tmp \
    memory.skills.values memory.input.txt memory.data memory.past.json memory.summaries.json \
    memory.branches memory.branches/branch-1.json";
const TARGETS: &str = "OUT/secret OUT/talk OUT/new OUT/deep OUT ../out/secret ../out .. a d .";
const FORMS: &str = r#"(uiop:read-file-string "@")
    (alexandria:write-string-into-file "x" "@" :if-exists :supersede)
    (alexandria:write-string-into-file "x" "@" :if-exists :rename)
    (alexandria:write-string-into-file "x" "@/secret" :if-exists :append :if-does-not-exist :create)
    (with-open-file (s "@" :direction :io :if-exists :overwrite) (princ (read-line s) s))
    (sys::%door "files" "rename" '("@" "@") "")
    (sys::%door "files" "rename" '("@" "@") "")
    (rename-file "@" "@")
    (uiop:copy-file "@" "@")
    (uiop:copy-file "@/secret" "@")
    (delete-file "@")
    (delete-file "@/secret")
    (ensure-directories-exist "@/e/")
    (list (directory "@/*") (directory "**/*"))
    (uiop:with-current-directory ("@") (uiop:read-file-string "../out/secret"))
    (list (ignore-errors (skill "s")) (ignore-errors (skill "t")) *input* (transcript 0 9))
    (transcript 0 9 :branch "branch-1")
    (agent "Go on.")
    (defun f () "@")"#;

/// Each entry under `folder`, with its contents and the time of its last change of any kind.
fn snapshot(folder: &Path) -> Vec<(PathBuf, Option<String>, i64)> {
    let mut paths = Vec::from_iter(fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()));
    paths.sort();
    let describe = |path: PathBuf| {
        let below = if path.is_dir() { snapshot(&path) } else { vec![] };
        let changed = path.symlink_metadata().unwrap().ctime_nsec();
        [vec![(path.clone(), fs::read_to_string(path).ok(), changed)], below].concat()
    };
    paths.into_iter().flat_map(describe).collect()
}

/// Returns how many calls were made.
fn try_seed(seed: &u64) -> usize {
    let mut random = Random::seeded(*seed);
    let [names, targets] = [NAMES, TARGETS].map(|all| Vec::from_iter(all.split(' ')));
    let agent = Agent::new().with("AGENT_ALLOW", "files=.");
    let [inside, outside] = ["in", "out"].map(|name| agent.folder.join(name));
    agent.write("in/b", "inside");
    agent.write("out/talk", r#"[{"role":"user","content":"PRIVATE"}]"#);
    for name in ["secret", "deep/secret", "deep/PRIVATE", "deep/branch-1.json"] {
        agent.write(&format!("out/{name}"), "(defun private () \"PRIVATE\")");
    }
    let before = snapshot(&outside);
    for _ in 0..random.below(9) {
        let link = inside.join(random.pick(&names));
        let target = random.pick(&targets).replace("OUT", outside.to_str().unwrap());
        if !link.ancestors().any(Path::is_symlink) {
            _ = fs::create_dir_all(link.parent().unwrap()).and_then(|()| symlink(target, link));
        }
    }
    // What is there is picked more often than what is not.
    let present = names.iter().filter(|name| inside.join(name).is_symlink());
    let names = Vec::from_iter(present.cycle().take(20).chain(&names).copied());
    let mut calls = 0;
    for flags in [&["Go."][..], &["--new", "Go."], &["--forget"]] {
        let forms = Vec::from_iter((0..14).map(|_| {
            let form = random.pick(&Vec::from_iter(FORMS.lines()));
            form.replacen('@', random.pick(&names), 1).replace('@', random.pick(&names))
        }));
        let server = Server::script(&[evaluate(&Vec::from_iter(forms.iter().map(String::as_str)))]);
        let mut command = agent.command(flags);
        command.current_dir(&inside).env("AGENT_ENDPOINT", &server.url);
        if *flags == ["Go."] && seed.is_multiple_of(2) {
            command.stdin(fs::File::open(inside.join("b")).unwrap());
        }
        let ran = Ran::of(command.spawn().unwrap());
        let sent = String::from_iter(server.take().into_iter().map(|request| request.body));
        calls += sent.matches("tool_call_id").count().min(forms.len());
        assert!([0, 1].contains(&ran.status), "seed {seed}: {ran:?}");
        assert!(!(sent + &ran.out + &ran.err).contains("PRIVATE"), "seed {seed}: {forms:#?}");
        assert!(snapshot(&outside) == before, "seed {seed}: {forms:#?}");
        assert_eq!(fs::read_dir(&agent.folder).unwrap().count(), 2, "seed {seed}: {forms:#?}");
    }
    calls
}

#[test]
fn tidying_up_follows_no_link() {
    let agent = Agent::new().with("AGENT_ALLOW", "files=in");
    ["in/d/other", "out/a"].iter().for_each(|name| agent.write(name, "old"));
    symlink("../out", agent.folder.join("in/link")).unwrap();
    let form = r#"(with-open-file (s "in/d/a" :direction :output)
                    (rename-file "in/d" "e") (rename-file "in/link" "d"))"#;
    has(&agent.eval(form), "not allowed");
    assert_eq!(agent.read("out/a"), "old");
}

#[test]
fn nothing_outside_the_folder_is_read_or_changed() {
    let calls: usize = on_a_pool(&Vec::from_iter(1..=24), try_seed).iter().sum();
    assert!(calls > 200, "most runs were refused, so only {calls} calls were made");
}
