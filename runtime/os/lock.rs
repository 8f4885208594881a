//! Runs on one memory take turns. The lock is the system's, so it is let go however a run ends.
//! Its file is there only while it is held.

use super::{FOR_EVER, Fallible, TICK, at_exit, complain, folder_of, is_device, locked};
use super::{store::check_writable, wait_until};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{io, thread};

static HELD: Mutex<Option<(File, PathBuf)>> = Mutex::new(None);

/// Keeps other runs off the memory for as long as it lives.
pub struct Lock {
    is_outermost: bool,
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_outermost {
            release();
        }
    }
}

fn release() {
    if let Some((_file, path)) = locked(&HELD).take() {
        _ = fs::remove_file(path);
    }
}

/// If the memory cannot be written, this fails before anything has been spent.
pub fn lock(memory: &Path) -> Fallible<Lock> {
    if is_device(memory) || locked(&HELD).is_some() {
        return Ok(Lock { is_outermost: false });
    }
    let acquire = || -> Fallible<Lock> {
        fs::create_dir_all(folder_of(memory))?;
        let path = memory.with_added_extension("lock");
        let file = match try_lock(&path)? {
            Some(file) => file,
            None => {
                complain(format!("waiting for another run to finish with {}.", memory.display()));
                wait_until(FOR_EVER, || {
                    thread::sleep(TICK);
                    try_lock(&path).transpose()
                })??
            }
        };
        *locked(&HELD) = Some((file, path));
        at_exit(release);
        let lock = Lock { is_outermost: true };
        check_writable(memory).map(|()| lock)
    };
    acquire().map_err(|it| it.during(format!("the memory {} cannot be written", memory.display())))
}

fn try_lock(path: &Path) -> io::Result<Option<File>> {
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        fs::remove_file(path)?; // a link, which must not be followed
    }
    let file = File::options().append(true).create(true).open(path)?;
    if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
        return Ok(None);
    }
    // Whoever held it may have deleted it between our opening and our locking.
    let ours = file.metadata()?.ino();
    Ok(path.symlink_metadata().is_ok_and(|found| found.ino() == ours).then_some(file))
}
