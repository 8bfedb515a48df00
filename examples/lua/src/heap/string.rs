//! Strings. Short ones are interned, so that two are equal only if they are the same object.

use std::hash::{BuildHasher, Hasher};
use std::slice;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::value::Gc;
use super::{Heap, OutOfMemory};

pub const MAX_SHORT: usize = 40;
pub const MAX_LEN: usize = i32::MAX as usize;

/// Its bytes follow it.
#[repr(C)]
pub struct Str {
    /// A long string has 0 until it is used as a key.
    pub hash: u32,
    pub len: u32,
}

impl Gc<Str> {
    /// They last as long as the string does.
    #[inline]
    pub fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the bytes follow the header, and never change.
        unsafe { slice::from_raw_parts(self.tail(), self.len as usize) }
    }

    pub fn lossy<'a>(self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.bytes())
    }

    #[inline]
    pub fn is_short(self) -> bool {
        self.len as usize <= MAX_SHORT
    }

    #[inline]
    pub fn is_same(self, other: Self) -> bool {
        self == other || !self.is_short() && self.bytes() == other.bytes()
    }

    #[inline]
    pub(super) fn size(self) -> usize {
        size_of::<Str>() + self.len as usize
    }

    pub(super) fn long_hash(mut self) -> u32 {
        if self.hash == 0 {
            let mut hasher = std::hash::DefaultHasher::new();
            hasher.write(self.bytes());
            self.hash = hasher.finish() as u32 | 1 << 31;
        }
        self.hash
    }
}

/// The short strings. It keeps none alive.
#[derive(Default)]
pub struct Interner {
    hasher: DefaultHashBuilder,
    /// Most young ones die, so their table is emptied at once.
    old: HashTable<Gc<Str>>,
    young: HashTable<Gc<Str>>,
    long_literals: HashTable<Gc<Str>>,
}

/// The table uses both ends of a hash.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// For a few bytes this is sooner done than a call to `memcmp`.
#[inline(always)]
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    fn ends_agree<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            2..4 => ends_agree::<2>(a, b),
            4..8 => ends_agree::<4>(a, b),
            8..=16 => ends_agree::<8>(a, b),
            _ => a == b,
        }
}

impl Interner {
    pub fn forget_dead(&mut self, is_major: bool) {
        // SAFETY: the memory of a dead string is not used again until the collection is over.
        let is_live = |text: Gc<Str>| unsafe { vm_heap::is_marked(text.raw(), 0) };
        // SAFETY: as above.
        self.long_literals
            .retain(|text| unsafe { vm_heap::is_marked(text.raw(), text.size()) });
        if is_major {
            self.old.retain(|text| is_live(*text));
            if self.old.len() < self.old.capacity() / 16 && self.old.capacity() > 1 << 18 {
                self.old
                    .shrink_to(self.old.len() * 2, |text| widen(text.hash));
            }
        }
        let count = self.young.len();
        for text in self.young.drain().filter(|&text| is_live(text)) {
            self.old
                .insert_unique(widen(text.hash), text, |text| widen(text.hash));
        }
        if count < self.young.capacity() / 16 {
            self.young = HashTable::with_capacity(count);
        }
    }
}

impl Heap {
    #[inline]
    pub fn string(&mut self, bytes: impl AsRef<[u8]>) -> Result<Gc<Str>, OutOfMemory> {
        match bytes.as_ref() {
            bytes if bytes.len() <= MAX_SHORT => self.intern(bytes),
            bytes => self.long_string(bytes.len(), [bytes]),
        }
    }

    fn intern(&mut self, bytes: &[u8]) -> Result<Gc<Str>, OutOfMemory> {
        let mut hasher = self.interner.hasher.build_hasher();
        hasher.write(bytes);
        let hash = hasher.finish() as u32;
        let is_it = |text: &Gc<Str>| text.hash == hash && are_equal(text.bytes(), bytes);
        let Interner { old, young, .. } = &self.interner;
        if let Some(&text) = old
            .find(widen(hash), is_it)
            .or_else(|| young.find(widen(hash), is_it))
        {
            return Ok(text);
        }
        let mut text = self.long_string(bytes.len(), [bytes])?;
        text.hash = hash;
        let young = &mut self.interner.young;
        young.insert_unique(widen(hash), text, |text| widen(text.hash));
        Ok(text)
    }

    /// Joins pieces that have `len` bytes in all, which must be too many for a short string.
    #[inline]
    pub fn long_string<'a>(
        &mut self,
        len: usize,
        pieces: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<Gc<Str>, OutOfMemory> {
        if len > MAX_LEN {
            return Err(OutOfMemory);
        }
        let memory = self
            .allocate_bytes(size_of::<Str>() + len, false)?
            .cast::<Str>();
        let mut filled = 0;
        // SAFETY: there is room for the header and `len` bytes, and all of them are written.
        unsafe {
            memory.write(Str {
                hash: 0,
                len: len as u32,
            });
            for piece in pieces {
                assert!(piece.len() <= len - filled);
                memory
                    .add(1)
                    .cast::<u8>()
                    .add(filled)
                    .copy_from_nonoverlapping(piece.as_ptr(), piece.len());
                filled += piece.len();
            }
        }
        assert_eq!(filled, len);
        Ok(Gc::new(memory))
    }

    /// A string for code to hold. Equal ones are the same object, however long.
    pub fn literal(&mut self, bytes: &[u8]) -> Result<Gc<Str>, OutOfMemory> {
        let text = self.string(bytes)?;
        if text.is_short() {
            return Ok(text);
        }
        let entry = self.interner.long_literals.entry(
            widen(text.long_hash()),
            |other| other.is_same(text),
            |other| widen(other.hash),
        );
        Ok(*entry.or_insert(text).get())
    }

    /// A string that is never collected.
    pub fn pinned_string(&mut self, bytes: impl AsRef<[u8]>) -> Result<Gc<Str>, OutOfMemory> {
        let text = self.string(bytes)?;
        self.pinned.push(text);
        Ok(text)
    }
}
