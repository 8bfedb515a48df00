//! The places in an engine's code where a call can stand. Working one out takes searches, so a Vm
//! remembers those that it has met.

use alloc::boxed::Box;
use alloc::rc::Rc;
use core::cell::{Cell, UnsafeCell};
use core::ptr::NonNull;

use hashbrown::HashMap;

use super::frame::Frame;
use super::function::Function;
use crate::spec::Properties;

const RECENT: usize = 512;

/// What is fixed about one such place.
pub struct Stop {
    /// A `Frame::position`, or a return address.
    pub(super) address: usize,
    /// Where a compiled call goes on once it has been parked.
    pub return_address: usize,
    /// If the call is inlined, where its caller stands.
    pub outer: Option<Box<Stop>>,
    pub function: *const Function,
    pub index: u32,
    /// The number of operands beneath the instruction's inputs.
    pub floor: u32,
    /// In compiled code, how many slots the frame register is past the frame.
    pub shift: u32,
    /// False for a call whose frame does not fit.
    pub has_begun: bool,
    /// In compiled code, false if that is only a loop's, and may hand the frame back.
    pub is_in_whole_function: bool,
    /// Compiled code has suspended here by itself, and not by a stub.
    pub is_exchange: bool,
    /// A throw that passes here may have operands to drop.
    pub(super) can_own: bool,
    /// The result that compiled code gets here has 32 bits.
    pub is_narrow: bool,
    pub(super) has_handler: bool,
    /// The handler, if it is no clean-up.
    pub catch: Option<Catch>,
}

/// A call that an engine is running.
#[derive(Clone, Copy)]
pub struct Running<'a> {
    pub stop: &'a Stop,
    pub slots: *mut u64,
    pub record: *mut Frame,
    /// If it is compiled, where its return address is.
    pub native: *const u8,
}

pub struct Catch {
    pub target: u32,
    /// Where in the frame the exception goes.
    pub(super) slot: u32,
    /// The handler's address in the engine's code, or 0 until the engine has said.
    pub landing: Cell<usize>,
}

impl Stop {
    /// The stop at `address`, in the instruction at `index` of a function that is prepared.
    pub fn new(address: usize, function: &Function, index: u32) -> Self {
        let (spec, code) = (function.unit().spec, function.code());
        let instruction = &code.instructions[index as usize];
        let floor = code.height_beneath_inputs(function.op(instruction), instruction);
        let beneath = code.stacks.truncate(instruction.stack, floor);
        let throws_window =
            instruction.window() != 0 && function.op(instruction).can(Properties::THROWS);
        let handler = code.handler_at(spec, index);
        Self {
            address,
            return_address: address,
            outer: None,
            function,
            index,
            floor,
            can_own: code.stacks.owned(if throws_window {
                instruction.stack
            } else {
                beneath
            }) != 0,
            has_handler: handler.is_some(),
            catch: handler.filter(|it| !it.is_cleanup).map(|handler| Catch {
                target: handler.target,
                slot: code.first_operand_slot() + handler.height,
                landing: Cell::new(0),
            }),
            shift: 0,
            has_begun: true,
            is_exchange: false,
            is_in_whole_function: true,
            is_narrow: false,
        }
    }

    /// The same for a call that stands at `address` in other code.
    #[cfg(native)]
    pub fn standing_for(self, address: usize, shift: u32, outer: Option<Box<Self>>) -> Self {
        Self {
            address,
            shift,
            outer,
            ..self
        }
    }

    /// This one, and those of the calls that it is inlined in.
    #[inline(always)]
    pub(super) fn with_outer(&self) -> impl Iterator<Item = &Self> {
        core::iter::successors(Some(self), |stop| stop.outer.as_deref())
    }
}

/// A Vm that never looks at its frames allocates nothing for them.
#[derive(Default)]
pub struct Stops(UnsafeCell<Option<Box<Known>>>);

struct Known {
    recent: [Option<NonNull<Stop>>; RECENT],
    /// A `Box` would claim to be the only pointer each time that the map moves it.
    all: HashMap<usize, Rc<Stop>>,
}

impl Stops {
    /// The stop at `address`, which `locate` works out the first time. It lives until `forget`.
    #[inline(always)]
    pub(super) fn at<'a>(&self, address: usize, locate: impl FnOnce() -> Stop) -> &'a Stop {
        // SAFETY: nothing else refers to the cell's content, and `recent` points into `all`.
        match unsafe {
            (*self.0.get())
                .as_ref()
                .and_then(|known| Some(known.recent[place(address)]?.as_ref()))
        } {
            Some(stop) if stop.address == address => stop,
            _ => self.find(address, locate),
        }
    }

    #[inline(never)]
    fn find<'a>(&self, address: usize, locate: impl FnOnce() -> Stop) -> &'a Stop {
        // SAFETY: as in `at`. `locate` does not come back here.
        unsafe {
            let known = (*self.0.get()).get_or_insert_with(|| {
                Box::new(Known {
                    recent: [None; RECENT],
                    all: HashMap::default(),
                })
            });
            let stop = known
                .all
                .entry(address)
                .or_insert_with(|| Rc::new(locate()));
            known.recent[place(address)]
                .insert(NonNull::from(&**stop))
                .as_ref()
        }
    }

    /// Comes before any code is freed.
    pub fn forget(&mut self) {
        *self.0.get_mut() = None;
    }
}

/// Return addresses often lie at even distances, which one multiplication would map to few places.
#[inline(always)]
fn place(address: usize) -> usize {
    let mixed = (address as u32 ^ address as u32 >> 7).wrapping_mul(0x9e37_79b1);
    (mixed >> (32 - RECENT.ilog2())) as usize
}
