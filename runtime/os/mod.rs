//! What any program needs of the operating system. A form reaches it only through `door`. Each file
//! uses only those above it in this list.

mod system; // the C calls
mod encoding; // bytes into text
mod failure; // what can go wrong
mod secrets; // what must not be sent or stored
mod clock; // time limits and waiting
mod console; // stdout, stderr and the terminal
mod routes; // URLs and proxies
mod relay; // a connection whose end we can see
mod network; // HTTP
mod json; // JSON as text
mod process; // signals and the exit status
mod files; // following links, and replacing a file whole or not at all
mod store; // our own files, and the lock on them

pub use clock::{AT_PROMPT, FOR_EVER, INTERRUPTED, SEALED, TICK, check_interrupt};
pub use clock::{is_sealed, now, sleep, wait_for, wait_until, with_clock};
pub use console::{CLEAR_LINE, HAS_EMITTED, HAS_SCREEN, QUIET, TRACE_DEPTH};
pub use console::{arguments, read_input, reset_spinner, set_progress, set_raw_mode, suspend};
pub use console::{complain, complain_once, show, trace, trace_call, visible};
pub use console::{one_line, write_error, write_out};
pub use encoding::{base64, decode};
pub use failure::{Failure, Fallible, Kind, Response, fail, locked};
pub use files::{create_unfinished, keep, remove_unfinished, replace};
pub use files::{entry_of, folder_of, followed, identity, is_plain_file};
pub use json::{indented_json, json_in, json_text, parse_json};
pub use network::{SIZE_LIMIT, USER_AGENT, authorization, read_capped};
pub use network::{fetch, receive_all, receive_head, send};
pub use process::{at_exit, conclude, supervise};
pub use routes::{host_of, tidy_url};
pub use secrets::{ENVIRONMENT, env_var, note_variable};
pub use secrets::{has_tokens, hide_keys, hide_tokens, would_lose_secret};
pub use store::{Lock, delete, entry_in, lock, names_in, read_bytes, read_text, save};
pub use store::{SIDE_FILES, beside, is_device, locate_memory, our_files, user_folder};
pub use system::{SIGKILL, detach, is_ready, kill, local_time};
pub use system::{TerminalMode, tcgetattr, tcsetattr, terminal_width};
