//! What any program needs of the operating system. A form reaches it only through `door`. Each file
//! uses only those above it in this list.

mod system; // the C calls
mod encoding; // bytes into text
mod failure; // what can go wrong
mod secrets; // what must not be sent or stored
mod clock; // time limits and waiting
mod console; // stdout, stderr and the terminal
mod url;
mod proxy;
mod relay; // a connection whose end we can see
mod network; // HTTP
mod json; // JSON as text
mod key; // which key a server gets
mod process; // signals and the exit status
mod links; // where a path leads
mod replacing; // a file, whole or not at all
mod store; // our own files
mod lock; // taking turns on a memory

pub use clock::{
    AT_PROMPT, FOR_EVER, INTERRUPTED, SEALED, TICK, check_interrupt, now, sleep, wait_for,
    wait_until, with_clock,
};
pub use console::{
    CLEAR_LINE, HAS_EMITTED, HAS_SCREEN, QUIET, TRACE_DEPTH, arguments, complain, complain_once,
    read_input, reset_spinner, set_progress, set_raw_mode, show, suspend, trace, trace_call,
    visible, write_error, write_out,
};
pub use encoding::{base64, decode};
pub use failure::{Failure, Fallible, Kind, Response, fail, locked};
pub use json::{indented_json, json_in, json_text, parse_json};
pub use key::authorization;
pub use links::{entry_of, folder_of, followed};
pub use lock::{Lock, lock};
pub use network::{SIZE_LIMIT, USER_AGENT, fetch, read_capped, receive_all, receive_head, send};
pub use process::{at_exit, conclude, supervise};
pub use replacing::{create_unfinished, identity, is_plain_file, keep, remove_unfinished, replace};
pub use secrets::{
    ENVIRONMENT, env_var, has_tokens, hide_keys, hide_tokens, note_variable, would_lose_secret,
};
pub use store::{
    SIDE_FILES, beside, delete, is_device, locate_memory, names_in, our_files, read_bytes,
    read_text, save, user_folder,
};
pub use system::{
    SIGKILL, TerminalMode, detach, is_ready, kill, local_time, tcgetattr, tcsetattr, terminal_width,
};
pub use url::{host_of, is_loopback, tidy_url};
