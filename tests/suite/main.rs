//! The real binary, run against a scripted model on loopback. No key, network or SBCL is needed.
//!
//! Start with `spine.rs`, which asks one question from end to end. `harness.rs` runs the binary and
//! `server.rs` plays the model; every other module is one topic.
//!
//! `tests/cases/` is Lisp with the right answers: each line is a model-written task, the calls that
//! solve it, and what SBCL gave for each. `conformance.rs` says how they are compared.
mod harness;
mod server;

mod attachments;
mod conformance;
mod context;
mod daily;
mod doors;
mod everyday;
mod exercises;
mod faults;
mod files;
mod formats;
mod fuzz;
mod input;
mod language;
mod lesson;
mod libraries;
mod limits;
mod memory;
mod numbers;
mod objects;
mod packages;
mod prefix;
mod privacy;
mod programs;
mod promises;
mod properties;
mod providers;
mod regex;
mod restarts;
mod results;
mod reuse;
mod rows;
mod saved_values;
mod saving;
mod sequences;
mod skills;
mod source;
mod spine;
mod terminal;
mod think;
mod web;
