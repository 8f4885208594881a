//! All that the original lacks.

mod convert;
mod input;
mod policy;
mod services;
mod settings;
mod skills;
mod tool;

pub use {convert::*, input::*, policy::*, settings::*, skills::*, tool::*};

use super::machine::Table;

pub const TABLES: &[Table] = &[services::SERVICES];
