//! The real binary, run against a scripted model on loopback. No key, network or SBCL is needed.
mod harness;
mod server;

mod conformance;
mod context;
mod doors;
mod faults;
mod fuzz;
mod input;
mod language;
mod libraries;
mod limits;
mod memory;
mod objects;
mod packages;
mod properties;
mod regex;
mod sequences;
mod skills;
mod source;
mod spine;
mod think;
