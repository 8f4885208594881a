//! Asking the user whether a form may pass a shut door.

use crate::kernel::os::{
    FOR_EVER, SEALED, TerminalMode, read_input, reset_spinner, tcgetattr, tcsetattr, visible,
    with_clock, write_error,
};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Is there someone to ask? The settings decide.
pub static MAY_ASK: AtomicBool = AtomicBool::new(false);

/// Returns the line that the user types in answer, in lower case. It is empty if there is no one
/// to ask. The form's clock stands still meanwhile.
pub fn ask_user(question: &str) -> String {
    if !MAY_ASK.load(Relaxed) || SEALED.load(Relaxed) {
        return String::new();
    }
    let mut mode = TerminalMode::default();
    tcgetattr(0, &mut mode);
    tcsetattr(0, 2, &mode); // 2 discards what was typed before the question
    write_error(&visible(question));
    let answer = with_clock(FOR_EVER, || read_input(FOR_EVER)).unwrap_or_default();
    reset_spinner(true);
    String::from_utf8_lossy(&answer).trim().to_lowercase()
}
