//! What happens around the original's loop: before a question, at each step and after each call.

mod situation; // what the notes say
mod question; // beginning a turn, and counting its steps
mod calls; // around a tool call
mod branches; // sub-agents
mod history; // --new, --undo, --history and --forget

pub use branches::sub_agent;
pub use calls::{Caller, caller, keep_skills, point_out_repeats, run_typed};
pub use history::{forget_side_files, shown_history, start_anew, undo};
pub use question::{ask, charge_rows, count_step, prepare_question, save_progress};
pub use question::{showing_unsaved, take_turn};
