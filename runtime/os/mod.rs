//! What any program needs of the system. Nothing here is open to a form, except through `door`.

mod clock; // time, signals and the exit status
mod console;
mod encoding; // bytes into text
mod failure; // what can go wrong, and the way into Lisp, which can
mod json; // JSON as text
mod key; // which key a server gets
mod lock; // taking turns on a memory
mod network; // URLs, proxies and responses
mod secrets; // what must not be shown
mod store; // our own files
mod system; // the C calls

pub use {clock::*, console::*, encoding::*, failure::*, json::*, key::*, lock::*};
pub use {network::*, secrets::*, store::*, system::*};
