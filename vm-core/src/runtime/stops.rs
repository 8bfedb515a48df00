//! The places in an engine's code where a call can stand. Working one out takes searches, so a Vm
//! remembers those that it has met lately.

use alloc::boxed::Box;
use core::cell::{Cell, OnceCell};
use core::ptr;

use super::context::Context;
use super::frame::{Call, Frame, Position, Progress};
use super::function::Function;

const REMEMBERED: usize = 256;

/// What is fixed about one such place.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Stop {
    /// A `Frame::position`, or a return address.
    address: usize,
    pub function: *const Function,
    pub index: u32,
    /// The number of operands beneath the instruction's inputs.
    pub floor: u32,
    /// In compiled code, how many slots the frame register is past the frame.
    pub shift: u32,
    /// False for a call whose frame does not fit.
    pub has_begun: bool,
    /// Some operand beneath the inputs or in the window can own.
    pub(super) can_own: bool,
    /// The result that compiled code gets here has 32 bits.
    pub is_narrow: bool,
    pub(super) has_handler: bool,
    /// The handler, if it is no clean-up.
    pub catch: Option<Catch>,
}

#[derive(Clone, Copy)]
pub struct Catch {
    pub target: u32,
    /// Where in the frame the exception goes.
    pub(super) slot: u32,
    /// The handler's address in the engine's code, or 0 until the engine has said.
    pub landing: usize,
}

impl Stop {
    const NONE: Self = Self {
        address: 0,
        function: ptr::null(),
        index: 0,
        floor: 0,
        shift: 0,
        has_begun: true,
        can_own: false,
        is_narrow: false,
        has_handler: false,
        catch: None,
    };

    /// The stop at `address`, in the instruction at `index` of a function that is prepared.
    pub fn new(address: usize, function: &Function, index: u32) -> Self {
        let (spec, code) = (function.unit().spec, function.code());
        let instruction = &code.instructions[index as usize];
        let floor = code.height_beneath_inputs(function.op(instruction), instruction);
        let beneath = code.stacks.truncate(instruction.stack, floor);
        let handler = code.handler_at(spec, index);
        Self {
            address,
            function,
            index,
            floor,
            can_own: code.stacks.owned(if instruction.window() == 0 {
                beneath
            } else {
                instruction.stack
            }) != 0,
            has_handler: handler.is_some(),
            catch: handler.filter(|it| !it.is_cleanup).map(|handler| Catch {
                target: handler.target,
                slot: code.first_operand_slot() + handler.height,
                landing: 0,
            }),
            ..Self::NONE
        }
    }

    /// The call that stands here.
    #[inline(always)]
    pub(super) fn call(&self, slots: *mut u64, position: Position, progress: Progress) -> Call {
        Call::at(
            self.function,
            slots,
            position,
            (self.index, self.floor),
            progress,
        )
    }
}

/// A Vm that never looks at its frames allocates nothing for them.
#[derive(Default)]
pub struct Stops(OnceCell<Box<[Cell<Stop>; REMEMBERED]>>);

impl Stops {
    #[inline(always)]
    fn place(&self, address: usize) -> &Cell<Stop> {
        #[cold]
        fn empty() -> Box<[Cell<Stop>; REMEMBERED]> {
            let places: Box<[_]> = (0..REMEMBERED).map(|_| Cell::new(Stop::NONE)).collect();
            places
                .try_into()
                .unwrap_or_else(|_| unreachable!("it has that length"))
        }
        let hash = (address as u32).wrapping_mul(0x9e37_79b1) >> (32 - REMEMBERED.ilog2());
        &self.0.get_or_init(empty)[hash as usize]
    }

    pub fn remember(&self, stop: Stop) {
        self.place(stop.address).set(stop);
    }

    /// Comes before any code is freed.
    pub fn forget(&self) {
        for place in self.0.get().into_iter().flat_map(|places| places.iter()) {
            // SAFETY: no reference into a `Cell` is live.
            unsafe { (*place.as_ptr()).address = 0 };
        }
    }

    /// Where an interpreted call stands.
    ///
    /// # Safety
    ///
    /// `record` is published.
    #[inline(always)]
    pub unsafe fn interpreted(&self, record: &Frame) -> Stop {
        #[cold]
        fn locate(function: &Function, position: *const u8) -> Stop {
            let code = function
                .interpreted
                .get()
                .expect("a running function is linked");
            Stop::new(position.addr(), function, code.instruction_at(position))
        }
        let place = self.place(record.position.addr());
        if (place.get().address, place.get().function) != (record.position.addr(), record.function)
        {
            // SAFETY: a function is not unloaded while a call runs it.
            place.set(locate(unsafe { &*record.function }, record.position));
        }
        place.get()
    }
}

impl Context {
    /// Where the compiled call with this return address stands.
    ///
    /// # Safety
    ///
    /// `context` has such a call.
    #[inline(always)]
    pub unsafe fn compiled_stop(context: *const Context, address: usize) -> Stop {
        // SAFETY: the caller's promise, so there is a compiler.
        unsafe {
            let place = (*context).stops.place(address);
            if place.get().address != address {
                place.set(((*context).operations.compiler.unwrap_unchecked().locate)(
                    context, address,
                ));
            }
            place.get()
        }
    }
}
