//! Making the objects that speculative code has not allocated, at an exit that can see them.
//!
//! That code takes each one's address to be 0. So a word that points to one lacks only the real address, which is added.

use core::cell::Cell;

use smallvec::SmallVec;

use crate::Word;
use crate::runtime::{Context, HostThunk, Status};

/// How many values one exit can leave for its objects.
pub const MOST_WORDS: usize = 128;

/// Where an exit leaves what `rebuild` needs.
#[repr(C)]
pub struct Buffer {
    /// Null unless an exit is under way that has objects to make.
    pub recipe: Cell<*const Recipe>,
    pub words: [Cell<u64>; MOST_WORDS],
}

impl Default for Buffer {
    fn default() -> Self {
        Self {
            recipe: Cell::new(core::ptr::null()),
            words: [const { Cell::new(0) }; _],
        }
    }
}

#[derive(Clone, Copy)]
pub enum Source {
    Constant(u64),
    /// A position in `Buffer::words`.
    Word(u8),
}

/// The objects of one exit. They name each other by position, and one that has escaped after all is absent.
#[derive(Default)]
pub struct Recipe {
    pub objects: Vec<Option<SunkObject>>,
    /// Each slot of the frame that points to one.
    pub slots: Vec<(u32, u8)>,
}

pub struct SunkObject {
    pub allocator: HostThunk,
    pub arguments: [Source; 2],
    pub fields: Vec<SunkField>,
}

pub struct SunkField {
    pub offset: u32,
    pub bytes: u8,
    pub source: Source,
    pub points_to: Option<u8>,
}

/// Makes the objects of the exit that is under way.
///
/// # Safety
///
/// The end of an exit calls it with its `Buffer`, once every value is in its slot.
pub unsafe extern "C" fn rebuild(context: *mut Context) -> Status {
    // SAFETY: the code keeps its recipes and the buffer alive, and the trampoline has published its frame. The table
    // promises that its allocator gives memory for these fields, and can't fail.
    unsafe {
        let buffer = &*<*const Buffer>::from_bits((*context).arguments[0]);
        let recipe = &*buffer.recipe.replace(core::ptr::null());
        let read = |source| match source {
            Source::Constant(bits) => bits,
            Source::Word(position) => buffer.words[usize::from(position)].get(),
        };
        let allocate = |object: &SunkObject| {
            (&mut (*context).arguments)[..2].copy_from_slice(&object.arguments.map(read));
            _ = (object.allocator)(context);
            (*context).arguments[0]
        };
        let addresses = recipe
            .objects
            .iter()
            .map(|it| it.as_ref().map_or(0, allocate));
        let addresses = SmallVec::<[u64; 16]>::from_iter(addresses);
        for (object, &address) in recipe.objects.iter().zip(&addresses) {
            for field in object.iter().flat_map(|object| &object.fields) {
                let target = field.points_to.map_or(0, |it| addresses[usize::from(it)]);
                let bytes = read(field.source).wrapping_add(target).to_le_bytes();
                let place = <*mut u8>::from_bits(address).add(field.offset as usize);
                place.copy_from_nonoverlapping(bytes.as_ptr(), field.bytes.into());
            }
        }
        for &(slot, object) in &recipe.slots {
            let slot = (*(*context).frame).slots.add(slot as usize);
            slot.write(slot.read().wrapping_add(addresses[usize::from(object)]));
        }
    }
    Status::Done
}
