//! The functions by which compiled code switches fibers.

use super::arguments::{register_result, set_base};
use super::state::{JitCode, Limits};
use crate::runtime::{Context, Frozen, Function, HostThunk, Status};
use crate::spec::MachineSpec;

/// `Convention::native_frame_bytes`, as a constant to divide by.
const STRIDE: usize = if cfg!(target_arch = "x86_64") { 8 } else { 16 };

/// `Context::resume_for_code`, without what this machine has no use for.
pub fn resumer(spec: &MachineSpec) -> HostThunk {
    match (spec.uses_memory, spec.debuggable) {
        (false, false) => resume::<false, false>,
        (false, true) => resume::<false, true>,
        (true, _) => resume::<true, true>,
    }
}

/// The same for `Context::suspend_for_code`.
pub fn suspender(spec: &MachineSpec) -> HostThunk {
    match spec.debuggable {
        false => suspend::<false>,
        true => suspend::<true>,
    }
}

unsafe extern "C" fn resume<const USES_MEMORY: bool, const DEBUGGABLE: bool>(
    context: *mut Context,
) -> Status {
    // SAFETY: as `resume_for_code` needs it. Running code is sealed, and that has found room for a record.
    unsafe {
        let run = |frozen: &Frozen| {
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
            let reenter: unsafe extern "C" fn(*mut u64, *const usize, usize) -> Status =
                core::mem::transmute(code.cache.trampolines.reenter);
            let status = reenter(frozen.slots, frozen.addresses, frozen.count as usize);
            (*context).frame = record.sub(1);
            outer_limits.inspect(|outer| limits.write(*outer));
            status
        };
        Context::resume_for_code::<DEBUGGABLE>(context, run, take_result)
    }
}

unsafe fn take_result(context: *mut Context, function: &Function, slots: *mut u64) {
    // SAFETY: the function has just returned from its frame at `slots`.
    unsafe {
        let convention = JitCode::of(context).cache.convention;
        if let Some((register, width)) = register_result(convention, function) {
            slots.write((*context).save_area.registers[register] & width.mask());
        }
    }
}

unsafe extern "C" fn suspend<const DEBUGGABLE: bool>(context: *mut Context) -> Status {
    // SAFETY: as `suspend_for_code` needs it.
    unsafe {
        debug_assert_eq!((*context).native_frame_bytes, STRIDE);
        Context::suspend_for_code::<DEBUGGABLE>(context, STRIDE)
    }
}
