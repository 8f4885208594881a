//! The settings, which are read once from the command line and the environment.

mod choices; // what can be set
mod flags; // how each is spelt, with its help
mod parsing; // reading the command line

pub use choices::{Command, Settings};
pub use flags::help;
pub use parsing::read;
use std::sync::OnceLock;

pub static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub fn settings() -> &'static Settings {
    SETTINGS.get_or_init(flags::defaults) // the defaults apply if `flags_and_modes` is cut out
}
