//! Frames, hooks and breakpoints, for a debugger.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::ControlFlow;

use super::context::Context;
use super::fiber::{FiberData, Parked};
use super::frame::{Call, Position, Progress, TAIL_CALLED};
use super::function::Function;
use super::hooks::Hooks;
use super::host::HostContext;
use super::release;
use super::walk::{self, Found};
use crate::spec::{MachineSpec, Properties, Type};
use crate::value::is_type;
use crate::{
    BacktraceFrame, Entry, Error, ErrorKind, Fiber, HostKind, Local, Machine, SlotValue, Word,
};

/// One guest call, as it was when it was asked for.
#[derive(Clone, Debug)]
pub struct FrameInfo {
    place: BacktraceFrame,
    position: u32,
    is_tail_call: bool,
    locals: Vec<Type>,
    operands: Vec<Type>,
}

impl FrameInfo {
    /// Its function and source offset.
    pub fn place(&self) -> &BacktraceFrame {
        &self.place
    }

    /// The running instruction's position in its function's disassembly, from 0.
    pub fn position(&self) -> u32 {
        self.position
    }

    /// Whether it took the place of another call.
    pub fn is_tail_call(&self) -> bool {
        self.is_tail_call
    }

    /// The types of its parameters and other locals.
    pub fn locals(&self) -> &[Type] {
        &self.locals
    }

    /// The types of the operands beneath its instruction's inputs, deepest first. It lists them while
    /// it waits for a callee or a fiber, and in a hook.
    pub fn operands(&self) -> &[Type] {
        &self.operands
    }
}

/// Where a call has a local or an operand.
struct Place {
    found: Found,
    ty: Type,
    slot: *mut u64,
}

impl Place {
    fn holding<M: Machine, T: SlotValue>(self, name: fmt::Arguments<'_>) -> Result<Self, Error> {
        let (actual, wanted) = (M::SPEC.type_name(self.ty), core::any::type_name::<T>());
        match is_type::<T>(M::SPEC, self.ty) {
            true => Ok(self),
            false => Err(misuse(format!("{name} is {actual}, not `{wanted}`"))),
        }
    }
}

fn misuse(message: String) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// The type and the first slot of each operand that every engine can show.
fn operands(spec: &MachineSpec, call: &Call) -> Vec<(Type, *mut u64)> {
    let is_shown = matches!(call.progress, Progress::Called | Progress::Ready);
    let slots = call.operands_at(0..if is_shown { call.floor() } else { 0 });
    let mut operands: Vec<_> = slots.filter(|(ty, _)| !spec.is_payload(*ty)).collect();
    operands.reverse();
    operands
}

/// These need a table that is `debuggable`, and give [`ErrorKind::Unsupported`] for any other.
///
/// A `fiber` of `None` is the running one. A `level` counts its calls from the innermost, which is 0.
/// A change reaches the running guest when a hook, or a host function with the effect `suspends`, returns.
impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// The call at `level`, if there are so many.
    ///
    /// # Errors
    ///
    /// Only those of any [`Fiber`].
    pub fn frame(&self, fiber: Option<Fiber>, level: usize) -> Result<Option<FrameInfo>, Error> {
        Ok(self.find_call(fiber, level)?.map(|Found { call, .. }| {
            let (spec, code) = (M::SPEC, call.function().code());
            // SAFETY: a debuggable machine keeps every local in its slot.
            let info = spec
                .has_call_info
                .then(|| unsafe { *call.slots.add(code.call_info_slot() as usize) });
            FrameInfo {
                place: walk::describe(&call),
                position: call.index,
                is_tail_call: info.is_some_and(|info| info & TAIL_CALLED != 0),
                locals: code
                    .named_locals(spec)
                    .iter()
                    .copied()
                    .filter(|ty| !spec.is_payload(*ty))
                    .collect(),
                operands: operands(M::SPEC, &call)
                    .into_iter()
                    .map(|(ty, _)| ty)
                    .collect(),
            }
        }))
    }

    /// Visits the function and the source offset of each call, from level 0 on, until `visit` breaks.
    /// Asking for each [`frame`](Self::frame) in turn would take quadratic time.
    ///
    /// # Errors
    ///
    /// Only those of any [`Fiber`].
    pub fn visit_frames(
        &self,
        fiber: Option<Fiber>,
        mut visit: impl FnMut(Entry, u32) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let fiber = self.debugged_fiber(fiber)?;
        // SAFETY: the innermost frame is published for every host function.
        _ = unsafe {
            walk::fiber(self.context.as_ptr(), fiber, |Found { call, .. }| {
                visit(call.function().entry(), call.instruction().source_offset)
            })
        };
        Ok(())
    }

    /// In a hook for [`Event::Return`](crate::Event::Return), clones of the results that are `T`s.
    /// Anywhere else there are none.
    pub fn returned<T: SlotValue>(&self) -> Vec<T> {
        // SAFETY: the running fiber is live.
        let fiber = unsafe { &*self.state().fiber };
        let (true, Some(&Parked::Sent(slots))) = (self.state().calls.in_hook, fiber.entries.last())
        else {
            return Vec::new();
        };
        let sent = &fiber.saved[fiber.saved.len() - slots as usize..];
        let starts = (0..sent.len()).filter(|&at| is_type::<T>(M::SPEC, sent[at].ty));
        let words = starts.map(|at| [sent[at].bits, sent[at + T::SLOTS - 1].bits]);
        // SAFETY: those slots hold a `T`.
        words
            .map(|words| unsafe { T::clone_from_slots(words) })
            .collect()
    }

    /// A clone of a local of the call at `level`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if there is no such call or local, or it is not a `T`.
    pub fn local<T: SlotValue>(
        &self,
        fiber: Option<Fiber>,
        level: usize,
        local: Local,
    ) -> Result<T, Error> {
        Ok(self.read(self.find_local::<T>(fiber, level, local)?))
    }

    /// The `env` of the call at `level`, if that is one word. It must be asked for from a hook, or by a debugger.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if there is no such call, it is still in its engine, or its `env` is not a `T`.
    pub fn env<T: Word + 'static>(&self, fiber: Option<Fiber>, level: usize) -> Result<T, Error> {
        let found = self.expect_call(fiber, level)?;
        let ty = M::SPEC.env.filter(|_| found.entry.is_some());
        let (ty, slot) = (
            ty.ok_or_else(|| misuse("the call shows no `env`".into()))?,
            found.call.env_slot(),
        );
        Ok(self.read(Place { found, ty, slot }.holding::<M, T>(format_args!("`env`"))?))
    }

    /// A clone of one of the [operands](FrameInfo::operands) of the call at `level`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if there is no such call or operand, or it is not a `T`.
    pub fn operand<T: SlotValue>(
        &self,
        fiber: Option<Fiber>,
        level: usize,
        index: usize,
    ) -> Result<T, Error> {
        Ok(self.read(self.find_operand::<T>(fiber, level, index)?))
    }

    /// Replaces one of those operands.
    ///
    /// # Errors
    ///
    /// As for [`operand`](Self::operand) and [`set_local`](Self::set_local).
    pub fn set_operand<T: SlotValue>(
        &mut self,
        fiber: Option<Fiber>,
        level: usize,
        index: usize,
        value: T,
    ) -> Result<(), Error> {
        self.write(self.find_operand::<T>(fiber, level, index)?, value)
    }

    fn read<T: SlotValue>(&self, Place { ty, slot, .. }: Place) -> T {
        // SAFETY: a debuggable machine keeps such values in their slots, and this one is a `T`.
        unsafe { T::clone_from_slots([ty.canonical(*slot), *slot.add(M::SPEC.slot_count(ty) - 1)]) }
    }

    /// Replaces a local of the call at `level`.
    ///
    /// # Errors
    ///
    /// As for [`local`](Self::local), and [`ErrorKind::Usage`] if that call is in a host function
    /// other than the running one, or in one without the effect `suspends`.
    pub fn set_local<T: SlotValue>(
        &mut self,
        fiber: Option<Fiber>,
        level: usize,
        local: Local,
        value: T,
    ) -> Result<(), Error> {
        self.write(self.find_local::<T>(fiber, level, local)?, value)
    }

    fn write<T: SlotValue>(
        &mut self,
        Place { found, ty, slot }: Place,
        value: T,
    ) -> Result<(), Error> {
        let context = self.context.as_ptr();
        // SAFETY: as in `read`. A call whose code might hold a copy of the local leaves that code.
        unsafe {
            let is_innermost =
                walk::innermost(context).is_some_and(|it| it.call.slots == found.call.slots);
            let is_in_row =
                found.call.progress == Progress::Begun && (found.entry.is_none() || is_innermost);
            if is_in_row && !(is_innermost && self.can_stop()) {
                return Err(Error::new(
                    ErrorKind::Usage,
                    "a local can't be set while its call is in the middle of a row",
                ));
            }
            let op = found.call.op();
            let awaits = op.can(Properties::AWAITS) && !op.can(Properties::CALLS);
            if found.call.progress != Progress::Called || awaits {
                found.call.materialize(u32::MAX);
                match found
                    .entry
                    .map(|entry| &mut (&mut (*found.fiber).entries)[entry])
                {
                    Some(Parked::Call(call)) => call.position = Position::Detached,
                    _ if !is_in_row && found.call.position != Position::Detached => {
                        (*context).edited.push(found.call.slots)
                    }
                    _ => {}
                }
            }
            let old = release::take_owned(context, ty, slot);
            slot.copy_from(value.into_slots().as_ptr(), M::SPEC.slot_count(ty));
            old.into_iter()
                .for_each(|old| release::drop_value(context, ty, old));
        }
        Ok(())
    }

    pub(super) fn debuggable(&self) -> Result<(), Error> {
        if self.state().is_debuggable {
            return Ok(());
        } else if M::SPEC.debuggable {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "the Vm was made with `debuggable(false)`",
            ));
        }
        Err(Error::new(
            ErrorKind::Unsupported,
            format!(
                "the table of {} does not say `debuggable = true`",
                M::SPEC.name
            ),
        ))
    }

    fn debugged_fiber(&self, fiber: Option<Fiber>) -> Result<*mut FiberData, Error> {
        self.debuggable()?;
        let viewed = Some(self.state().viewed_fiber.get()).filter(|fiber| !fiber.is_null());
        fiber.map_or(Ok(viewed.unwrap_or(self.state().fiber)), |fiber| {
            self.fiber_data(fiber)
        })
    }

    fn find_call(&self, fiber: Option<Fiber>, mut level: usize) -> Result<Option<Found>, Error> {
        let (fiber, mut wanted) = (self.debugged_fiber(fiber)?, None);
        // SAFETY: the innermost frame is published for every host function.
        _ = unsafe {
            walk::fiber(self.context.as_ptr(), fiber, |found| {
                if level == 0 {
                    wanted = Some(found);
                    return ControlFlow::Break(());
                }
                level -= 1;
                ControlFlow::Continue(())
            })
        };
        Ok(wanted)
    }

    fn find_local<T: SlotValue>(
        &self,
        fiber: Option<Fiber>,
        level: usize,
        local: Local,
    ) -> Result<Place, Error> {
        let found = self.expect_call(fiber, level)?;
        let (function, code) = (found.call.function(), found.call.function().code());
        let index = Local::position(
            local.to_bits(),
            function.declared_signature().params.len() as u32,
        ) as usize;
        let slot = code.slot_of_local(M::SPEC, index as u64);
        let slot = slot.ok_or_else(|| misuse(format!("the function has no local {index}")))?;
        let (ty, slot) = (code.locals[slot], found.call.slots.wrapping_add(slot));
        Place { found, ty, slot }.holding::<M, T>(format_args!("local {index}"))
    }

    fn find_operand<T: SlotValue>(
        &self,
        fiber: Option<Fiber>,
        level: usize,
        index: usize,
    ) -> Result<Place, Error> {
        let found = self.expect_call(fiber, level)?;
        let operand = operands(M::SPEC, &found.call).get(index).copied();
        let (ty, slot) =
            operand.ok_or_else(|| misuse(format!("the call shows no operand {index}")))?;
        // SAFETY: the innermost frame is published for every host function.
        unsafe { found.call.materialize(found.call.floor()) };
        Place { found, ty, slot }.holding::<M, T>(format_args!("operand {index}"))
    }

    fn expect_call(&self, fiber: Option<Fiber>, level: usize) -> Result<Found, Error> {
        let found = self.find_call(fiber, level)?;
        found.ok_or_else(|| misuse(format!("there is no call at level {level}")))
    }

    /// Chooses the events for which a fiber calls `Host::hook`. With `None` between calls, it is for
    /// all plain calls. While a fiber has any, it runs one instruction at a time.
    ///
    /// # Errors
    ///
    /// Only those of any [`Fiber`].
    pub fn set_hooks(&mut self, fiber: Option<Fiber>, hooks: Hooks) -> Result<(), Error> {
        // SAFETY: no guest code runs meanwhile.
        let rare = unsafe { &mut *self.debugged_fiber(fiber)? }.rare();
        (rare.hooks, rare.countdown) = (hooks, 0);
        self.state_mut().calls.wants_stop = true;
        Ok(())
    }

    /// Sets or clears a breakpoint wherever a function comes to a source offset, and gives the number of
    /// such places. A function that has any runs one instruction at a time, in every fiber.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if `entry` is not of this Vm, and whatever a function that is defined
    /// lazily fails with.
    pub fn set_breakpoint(
        &mut self,
        entry: Entry,
        source_offset: u32,
        on: bool,
    ) -> Result<usize, Error> {
        self.debuggable()?;
        let function: *const Function = self.state().loads.function(entry)?;
        // SAFETY: the function is this Vm's.
        let (function, code) =
            unsafe { (&*function, (*function).unit().data.code((*function).index)?) };
        let is_there = |index: usize| code.instructions[index].source_offset == source_offset;
        let places = (0..code.instructions.len())
            .filter(|&index| is_there(index) && (index == 0 || !is_there(index - 1)));
        let state = self.state_mut();
        for index in places.clone() {
            match on {
                true => state.breakpoints.insert((function, index as u32)),
                false => state
                    .breakpoints
                    .remove(&(core::ptr::from_ref(function), index as u32)),
            };
        }
        state.divert(function, false);
        state.calls.wants_stop = true;
        Ok(places.count())
    }
}

impl Context {
    /// Has engines leave a function to the driver, if this asks for it or the function has a breakpoint.
    pub(super) fn divert(&self, function: &Function, on: bool) {
        let key = core::ptr::from_ref(function);
        self.thaw_all();
        function.stamp.set(0);
        let mut breakpoints = self.breakpoints.range((key, 0)..=(key, u32::MAX));
        function.is_diverted.set(on || breakpoints.next().is_some());
    }
}
