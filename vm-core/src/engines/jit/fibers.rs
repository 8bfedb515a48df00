//! The functions by which compiled code switches fibers.

use super::arguments::{register_result, set_base};
use super::state::{JitCode, Limits};
use crate::runtime::{
    Call, Context, Exchange, Freezer, Frozen, Function, HostThunk, MOST_FROZEN, Position, Status,
};
use crate::spec::MachineSpec;
use crate::word::Word;

/// `Convention::native_frame_bytes`, as a constant to divide by.
const STRIDE: usize = if cfg!(target_arch = "x86_64") { 8 } else { 16 };

/// `Context::resume_frozen`, without what this machine has no use for.
pub fn resumer(spec: &MachineSpec) -> HostThunk {
    match (spec.uses_memory, spec.debuggable) {
        (false, false) => resume::<Compiled<false, false>>,
        (false, true) => resume::<Compiled<false, true>>,
        (true, _) => resume::<Compiled<true, true>>,
    }
}

/// Its own word is the end of the row's frame. If it succeeds, the calls are frozen, and the code must leave its record.
pub fn suspender(spec: &MachineSpec) -> HostThunk {
    match spec.debuggable {
        false => suspend::<Compiled<false, false>>,
        true => suspend::<Compiled<false, true>>,
    }
}

struct Compiled<const USES_MEMORY: bool, const IS_DEBUGGABLE: bool>;

impl<const USES_MEMORY: bool, const IS_DEBUGGABLE: bool> Freezer
    for Compiled<USES_MEMORY, IS_DEBUGGABLE>
{
    /// The return address.
    type Frozen = usize;
    const IS_DEBUGGABLE: bool = IS_DEBUGGABLE;

    #[inline(always)]
    unsafe fn has_room(_: *mut Context) -> bool {
        true
    }

    unsafe fn freeze(context: *mut Context, call: &Call, inner: Option<&Call>) -> Option<usize> {
        let Position::Compiled(address) = call.position else {
            return None;
        };
        // SAFETY: the call is the context's.
        let stop = unsafe { Context::compiled_stop(context, address) };
        let goes_on = inner.map_or(stop.is_exchange && stop.shift == 0, |inner| {
            stop.shift != 0
                && call.slots.wrapping_add(stop.shift as usize) == inner.slots
                && call.function().memory == inner.function().memory
        });
        (stop.is_in_whole_function && goes_on).then_some(address)
    }

    fn slots(innermost: &Call) -> *mut u64 {
        innermost.slots
    }

    #[inline(always)]
    unsafe fn run(context: *mut Context, frozen: &Frozen, _: &Exchange) -> Status {
        // SAFETY: running code is sealed, and `resume_frozen` has found room for a record.
        unsafe {
            let (record, code) = ((*context).frame.add(1), JitCode::of(context));
            let (limits, mut outer_limits) = (code.limits(), None);
            if USES_MEMORY {
                set_base(context, code.cache.convention, &*frozen.function);
                outer_limits = Some(limits.replace(Limits {
                    values: (*context).stack_limit,
                    end: (*context).stack_end,
                    ..*limits
                }));
            }
            ((*record).function, (*context).frame) = (core::ptr::null(), record);
            let reenter: crate::engines::convention::in_registers!("C" fn(*mut u64, *const usize, usize) -> Status) =
                core::mem::transmute(code.cache.trampolines.reenter);
            let status = reenter(frozen.slots, frozen.calls.cast(), frozen.count as usize);
            (*context).frame = record.sub(1);
            outer_limits.inspect(|outer| limits.write(*outer));
            status
        }
    }

    unsafe fn take_results(context: *mut Context, function: &Function, slots: *mut u64) {
        // SAFETY: the function has just returned from its frame at `slots`.
        unsafe {
            let convention = JitCode::of(context).cache.convention;
            if let Some((register, width)) = register_result(convention, function) {
                slots.write((*context).save_area.registers[register] & width.mask());
            }
        }
    }
}

unsafe extern "C" fn resume<F: Freezer>(context: *mut Context) -> Status {
    // SAFETY: compiled code calls it as that needs.
    unsafe { Context::resume_frozen::<F>(context) }
}

unsafe extern "C" fn suspend<F: Freezer>(context: *mut Context) -> Status {
    // SAFETY: the trampoline has published the record, and the addresses fit in the spill slots.
    unsafe {
        debug_assert_eq!((*context).native_frame_bytes, STRIDE);
        let [exchange, end, ..] = (*context).arguments;
        let (exchange, record) = (&*<*const Exchange>::from_bits(exchange), &*(*context).frame);
        let count = (record.env as usize - record.position.addr()) / STRIDE - 1;
        if !Context::may_freeze::<F>(context, exchange)
            || Context::resumer_record(context).add(1) != (*context).frame
            || count > MOST_FROZEN
        {
            return Context::suspend_slowly(context);
        }
        let addresses = <*mut usize>::from_bits(end);
        Context::suspend_frozen(context, exchange, record.slots, (addresses, count));
        let copy = |position| {
            *addresses.add(position) = *record.position.add(position * STRIDE).cast::<usize>();
        };
        copy(0);
        (1..count).for_each(copy);
        Status::Done
    }
}
