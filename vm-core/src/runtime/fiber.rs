//! Fibers. Each has its value stack, and those of its calls that no engine is running.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicU32, Ordering};

use super::fiber_owner::Orphans;
use super::frame::Call;
use super::frozen::Frozen;
use super::function::Function;
use super::hooks::Hooks;
use super::segment::{Segment, Spares};
use super::slot::Slot;
use crate::error::{Error, ErrorKind};
use crate::ids::Fiber;
use crate::spec::Type;

/// What a fiber is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FiberState {
    /// It is yet to get its arguments.
    New,
    /// It runs, or waits for a fiber that it resumed, or is part of a call that waits.
    Running,
    /// A row has suspended it.
    Yielded,
    /// A host function or a hook has suspended it.
    Waiting,
    /// It needs more fuel.
    OutOfFuel,
    /// An [`InterruptHandle`](crate::InterruptHandle) has stopped it.
    Interrupted,
    /// Its function has returned.
    Finished,
    /// An error or an exception has ended it. Its frames are still there.
    Failed,
}

/// An entry of a fiber's list of calls. Each but `Call` belongs to the call above it.
#[derive(Clone, Copy)]
pub(super) enum Parked {
    Call(Call),
    /// What comes back goes to this continuation of the call beneath. Its variables are saved.
    Continuation(u16),
    /// The callee's extra arguments are these saved slots.
    Varargs {
        start: u32,
        slots: u32,
    },
    /// The extras of the call beneath, which wait while other code runs.
    Extras {
        slots: u32,
        surplus: i32,
    },
    /// The function of a new fiber. Its environment is saved.
    Start(*const Function),
    /// Values that the fiber has left for the host, or is about to return, are this many saved slots.
    Sent(u32),
}

/// An exception that a clean-up has been given.
pub(super) struct Cleanup {
    /// The clean-up's frame, as a position among the fiber's entries.
    pub entry: usize,
    pub unwinding: Unwinding,
}

/// What is known about an exception on its way out.
#[derive(Default)]
pub(super) struct Unwinding {
    /// What the embedder gets if nothing catches it.
    pub error: Option<Error>,
    /// The outermost entry of this fiber that was found to catch it.
    pub caught_at: Option<usize>,
    /// The fiber runs its clean-ups even if nothing catches.
    pub is_closing: bool,
}

/// What few fibers have.
#[derive(Default)]
pub(super) struct Rare {
    pub cleanups: Vec<Cleanup>,
    pub hooks: Hooks,
    /// The instructions until the next `Event::Count`.
    pub countdown: u32,
    /// The fuel that host functions have charged, and that was not there.
    pub debt: u64,
}

pub(super) struct FiberData {
    pub name: Fiber,
    /// Outermost first.
    pub entries: Vec<Parked>,
    /// The values of those entries that have any.
    pub saved: Vec<Slot>,
    /// The innermost segment. A Vm's own fiber has none while it is on the Vm's stack.
    pub segment: Option<Box<Segment>>,
    /// How many of `entries` are calls.
    pub calls: usize,
    pub state: FiberState,
    /// The fiber whose row resumed it, while it runs.
    pub parent: *mut FiberData,
    /// The innermost fiber of a whole call that waits, if this one is the outermost.
    pub leaf: *mut FiberData,
    /// As in the request by which it last yielded.
    pub awaits: Option<&'static [Type]>,
    pub rare: Option<Box<Rare>>,
    pub frozen: Frozen,
}

impl FiberData {
    pub fn new(state: FiberState) -> Self {
        Self {
            name: Fiber(0),
            entries: Vec::new(),
            saved: Vec::new(),
            segment: None,
            calls: 0,
            state,
            parent: ptr::null_mut(),
            leaf: ptr::null_mut(),
            awaits: None,
            rare: None,
            frozen: Frozen::NONE,
        }
    }

    #[inline(always)]
    pub fn push_call(&mut self, call: Call) {
        call.function().pin();
        self.calls += 1;
        self.entries.push(Parked::Call(call));
    }

    /// Removes the last entry, which is `call`.
    #[inline(always)]
    pub fn pop_call(&mut self, call: &Call) {
        call.function().unpin();
        self.calls -= 1;
        self.entries.pop();
    }

    /// The last entry that is a call.
    #[inline]
    pub fn last_call(&mut self) -> Option<&mut Call> {
        self.entries.iter_mut().rev().find_map(|entry| match entry {
            Parked::Call(call) => Some(call),
            _ => None,
        })
    }

    pub fn rare(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }

    #[inline]
    pub fn hooks(&self) -> Hooks {
        self.rare
            .as_ref()
            .map_or_else(Hooks::new, |rare| rare.hooks)
    }
}

/// All the fibers of a Vm.
pub(super) struct Fibers {
    /// The one that the host's plain calls run in.
    own: NonNull<FiberData>,
    /// A fiber's name is its place here, beneath a stamp that no other has had lately in any Vm.
    places: Vec<Option<NonNull<FiberData>>>,
    vacant: Vec<u32>,
    /// Those that have frozen calls, suspended or running.
    pub frozen: RefCell<Vec<*mut FiberData>>,
    pub spares: Spares,
    pub orphans: Option<Arc<Orphans>>,
    /// Those that were running when they were last looked at.
    pub running_orphans: Vec<Fiber>,
    pub looks_to_skip: usize,
}

impl Fibers {
    pub fn new() -> Self {
        Self {
            own: Box::leak(Box::new(FiberData::new(FiberState::Running))).into(),
            places: Vec::new(),
            vacant: Vec::new(),
            frozen: RefCell::default(),
            spares: Spares::default(),
            orphans: None,
            running_orphans: Vec::new(),
            looks_to_skip: 0,
        }
    }

    #[inline(always)]
    pub fn own(&self) -> *mut FiberData {
        self.own.as_ptr()
    }

    pub fn count(&self) -> usize {
        self.places.len() - self.vacant.len()
    }

    /// There are fewer than 2^32.
    pub fn add(&mut self, fiber: FiberData) -> Fiber {
        static STAMPS: AtomicU32 = AtomicU32::new(1);
        let stamp = STAMPS.fetch_add(1, Ordering::Relaxed);
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.places.push(None);
            self.places.len() as u32 - 1
        });
        let name = Fiber(u64::from(stamp) << 32 | u64::from(index));
        self.places[index as usize] = Some(Box::leak(Box::new(FiberData { name, ..fiber })).into());
        name
    }

    /// Its calls may be frozen: `Context::fiber_named` is for looking at those.
    #[inline]
    pub fn find(&self, name: Fiber) -> Option<*mut FiberData> {
        let fiber = (*self.places.get(name.0 as u32 as usize)?)?.as_ptr();
        // SAFETY: a fiber is live while it has a place.
        (unsafe { (*fiber).name } == name).then_some(fiber)
    }

    #[inline]
    pub fn get(&self, name: Fiber) -> Result<*mut FiberData, Error> {
        let reason = "the fiber has been dropped, or is another Vm's";
        self.find(name)
            .ok_or_else(|| Error::new(ErrorKind::Usage, reason))
    }
    /// `fiber` has been found by `get`, nothing points to it, and it has no entries.
    pub fn remove(&mut self, Fiber(bits): Fiber) {
        self.vacant.push(bits as u32);
        let fiber = self.places[bits as u32 as usize].take();
        // SAFETY: `add` leaked it, and it has just lost its place.
        drop(fiber.map(|fiber| unsafe { Box::from_raw(fiber.as_ptr()) }));
    }

    /// All but the Vm's own.
    pub fn all(&self) -> impl Iterator<Item = *mut FiberData> {
        self.places.iter().flatten().map(|fiber| fiber.as_ptr())
    }
}

impl Drop for Fibers {
    fn drop(&mut self) {
        for fiber in self.all().chain([self.own()]) {
            // SAFETY: each was leaked once, and is not used again.
            drop(unsafe { Box::from_raw(fiber) });
        }
    }
}

impl FiberState {
    /// Why a fiber in this state was not resumed.
    #[cold]
    pub(super) fn refusal(self) -> Error {
        let reason = match self {
            Self::Running => "a running fiber can't be resumed",
            Self::Finished => "a finished fiber can't be resumed",
            Self::Failed => "a failed fiber can't be resumed",
            _ => "only the host can resume a fiber that waits for it",
        };
        Error::new(ErrorKind::Usage, reason)
    }
}
