//! The few C calls that `std` lacks: the terminal's mode, signals, sessions and time. This is the
//! only unsafe code. What a C structure holds is left opaque, so that any Unix will do.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_long, c_short, c_ulong};
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

pub type TerminalMode = [u64; 32];
type CalendarTime = [u64; 16];

#[repr(C)]
struct Watched {
    file: c_int,
    wanted: c_short,
    happened: c_short,
}

// A function is marked safe if no arguments of these types can make it do harm to memory.
unsafe extern "C" {
    pub safe fn tcgetattr(file: c_int, mode: &mut TerminalMode) -> c_int;
    pub safe fn tcsetattr(file: c_int, when: c_int, mode: &TerminalMode) -> c_int;
    pub safe fn cfmakeraw(mode: &mut TerminalMode);
    pub safe fn kill(process: c_int, signal: c_int) -> c_int;
    /// The processor time that has been used, in microseconds.
    pub safe fn clock() -> c_long;
    /// Exits without first freeing all of Lisp's data, as `process::exit` would.
    pub safe fn _exit(status: c_int) -> !;
    safe fn setsid() -> c_int;
    safe fn tzset();
    safe fn localtime_r(seconds: &i64, time: &mut CalendarTime) -> usize;
    fn strftime(text: *mut u8, size: usize, format: *const c_char, time: &CalendarTime) -> usize;
    fn signal(signal: c_int, handler: usize) -> usize;
    fn poll(files: &mut Watched, count: c_ulong, milliseconds: c_int) -> c_int;
    fn ioctl(file: c_int, request: c_ulong, ...) -> c_int;
}

pub const SIGINT: c_int = 2;
pub const SIGKILL: c_int = 9;
const SIGXFSZ: c_int = 25;
pub const SIGTSTP: c_int = if cfg!(target_os = "linux") { 20 } else { 18 };
const ENDING_SIGNALS: [c_int; 4] = [1, SIGINT, 3, 15]; // with SIGHUP, SIGQUIT and SIGTERM
const DEFAULT_ACTION: usize = 0;
const IGNORE: usize = 1;

/// The signal that has come, or zero. A handler can safely do no more than note it.
pub static SIGNAL: AtomicI32 = AtomicI32::new(0);

pub fn catch_signals() {
    extern "C" fn note(number: c_int) {
        SIGNAL.store(number, Relaxed);
    }
    // Past `ulimit -f`, a write then merely fails. To ignore the signal would pass on to programs.
    extern "C" fn overlook(_: c_int) {}
    unsafe { signal(SIGXFSZ, overlook as *const () as usize) };
    for number in ENDING_SIGNALS {
        if unsafe { signal(number, note as *const () as usize) } == IGNORE {
            unsafe { signal(number, IGNORE) }; // as `nohup` asked
        }
    }
}

/// Ends as if the signal had not been caught. Process 1 is immune to that, and has to exit.
pub fn die_of(number: c_int) -> ! {
    unsafe { signal(number, DEFAULT_ACTION) };
    kill(process::id() as c_int, number);
    _exit(128 + number)
}

/// Gives a program a session of its own: it has no terminal, and can be killed with its children.
pub fn detach(command: &mut Command) -> &mut Command {
    let leave = || if setsid() < 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) };
    unsafe { command.pre_exec(leave) }
}

/// No other thread may be using the environment.
pub fn remove_variable(name: &str) {
    unsafe { std::env::remove_var(name) }
}

/// Waits until a file has something to read or has ended, and says whether it has.
pub fn is_ready(file: c_int, milliseconds: c_int) -> bool {
    unsafe { poll(&mut Watched { file, wanted: 1, happened: 0 }, 1, milliseconds) > 0 }
}

pub fn terminal_width() -> u16 {
    let request = if cfg!(target_os = "linux") { 0x5413 } else { 0x4008_7468 }; // TIOCGWINSZ
    let mut size = [0u16; 4];
    unsafe { ioctl(2, request, &raw mut size) };
    if size[1] == 0 { 80 } else { size[1] }
}

/// Spells a Unix time in the local zone, as `strftime` does.
pub fn local_time(seconds: i64, format: &std::ffi::CStr) -> String {
    let mut time = CalendarTime::default();
    let mut text = [0; 64];
    static ZONE_READ: Once = Once::new();
    ZONE_READ.call_once(|| tzset()); // which costs a system call
    localtime_r(&seconds, &mut time);
    let size = unsafe { strftime(text.as_mut_ptr(), text.len(), format.as_ptr(), &time) };
    String::from_utf8_lossy(&text[..size]).into()
}
