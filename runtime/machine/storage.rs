//! How the characters of a string are stored.

use super::{charge, refund};
use std::cell::{Ref, RefCell};
use std::iter::repeat_n;
use std::ops::BitOr;

/// So many characters fit beside the reference count, in a string's only allocation.
pub const SHORT: usize = 30;
const TEXT_BYTES: usize = 64;

pub struct Text(RefCell<Storage>);

/// A string takes one byte a character, until it is given a code above 255.
pub enum Storage {
    Short(u8, [u8; SHORT]),
    Narrow(Vec<u8>),
    Wide(Vec<u32>),
}

/// A string's character codes, on loan.
#[derive(Clone, Copy)]
pub enum Codes<'a> {
    Narrow(&'a [u8]),
    Wide(&'a [u32]),
}

/// A character code of either width.
pub trait CharCode: Copy + Into<u32> {}
impl<C: Copy + Into<u32>> CharCode for C {}

/// `each_width!(codes, slice => body)` compiles `body` once for each width that `slice` may have.
macro_rules! each_width {
    ($codes:expr, $slice:ident => $body:expr) => {
        match $codes {
            $crate::runtime::machine::Codes::Narrow($slice) => $body,
            $crate::runtime::machine::Codes::Wide($slice) => $body,
        }
    };
}
pub(crate) use each_width;

impl Storage {
    pub fn codes(&self) -> Codes<'_> {
        match self {
            Storage::Short(size, bytes) => Codes::Narrow(&bytes[..*size as usize]),
            Storage::Narrow(bytes) => Codes::Narrow(bytes),
            Storage::Wide(codes) => Codes::Wide(codes),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        (0..).map_while(|i| self.get(i))
    }

    pub fn size(&self) -> usize {
        each_width!(self.codes(), codes => codes.len())
    }

    pub fn get(&self, i: usize) -> Option<u32> {
        each_width!(self.codes(), codes => codes.get(i).map(wide))
    }

    pub fn set(&mut self, i: usize, code: u32) -> Option<()> {
        self.get(i)?;
        match self {
            Storage::Short(_, bytes) if code < 256 => bytes[i] = code as u8,
            Storage::Narrow(bytes) if code < 256 => bytes[i] = code as u8,
            _ => self.widen()[i] = code,
        }
        Some(())
    }

    pub fn append(&mut self, more: impl ExactSizeIterator<Item = u32> + Clone) {
        let fits = !matches!(self, Storage::Wide(_)) && more.clone().fold(0, BitOr::bitor) < 256;
        let narrowed = more.clone().map(|code| code as u8);
        match self {
            Storage::Short(size, bytes) if fits && *size as usize + more.len() <= SHORT => {
                bytes[*size as usize..].iter_mut().zip(narrowed).for_each(|(to, code)| *to = code);
                *size += more.len() as u8;
            }
            Storage::Short(size, bytes) if fits => {
                let old = bytes[..*size as usize].iter().copied();
                *self = Storage::Narrow(old.chain(narrowed).collect());
            }
            Storage::Narrow(bytes) if fits => bytes.extend(narrowed),
            _ => self.widen().extend(more),
        }
    }

    pub fn resize(&mut self, size: usize, fill: u32) {
        match self {
            _ if size > self.size() => self.append(repeat_n(fill, size - self.size())),
            Storage::Short(old, _) => *old = size as u8,
            Storage::Narrow(bytes) => bytes.truncate(size),
            Storage::Wide(codes) => codes.truncate(size),
        }
    }

    fn widen(&mut self) -> &mut Vec<u32> {
        match self {
            Storage::Wide(codes) => codes,
            _ => {
                *self = Storage::Wide(self.iter().collect());
                self.widen()
            }
        }
    }

    fn weight(&self) -> usize {
        match self {
            Storage::Short(..) => TEXT_BYTES,
            Storage::Narrow(bytes) => TEXT_BYTES + 16 + bytes.capacity(),
            Storage::Wide(codes) => TEXT_BYTES + 16 + 4 * codes.capacity(),
        }
    }
}

impl Text {
    pub fn new(storage: Storage) -> Text {
        charge(storage.weight());
        Text(storage.into())
    }

    pub fn borrow(&self) -> Ref<'_, Storage> {
        self.0.borrow()
    }

    /// Changes the string, unless it is on loan, and weighs it again.
    pub fn edit<T>(&self, change: impl FnOnce(&mut Storage) -> T) -> Option<T> {
        let mut storage = self.0.try_borrow_mut().ok()?;
        refund(storage.weight());
        let result = change(&mut storage);
        charge(storage.weight());
        Some(result)
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        refund(self.0.get_mut().weight());
    }
}

pub fn wide(code: &impl CharCode) -> u32 {
    (*code).into()
}
