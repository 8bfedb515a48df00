//! How handlers have code linked. The link pass names every handler, so they reach it through the Vm.

use super::registers::{Exit, Registers};
use crate::engines::interpreter::frames::{self, Link};
use crate::runtime::{Context, Function, Transfer};
use crate::word::Word;

/// The start of `Context::interpreter`.
#[repr(C)]
pub struct Linker {
    pub function: Link,
    /// Where a jump to an instruction of the running function lands, after linking it if need be.
    /// With `None` the context holds the error.
    pub landing: unsafe fn(*mut Context, u32) -> Option<*const u8>,
}

impl Linker {
    /// # Safety
    ///
    /// `context` runs this engine, and lives for `'a`.
    #[inline(always)]
    pub unsafe fn of<'a>(context: *const Context) -> &'a Self {
        // SAFETY: the caller's promise, and the state never changes.
        unsafe { &*(*context).interpreter.get() }
    }
}

/// The rest of a call whose callee is not linked, or does not fit. The caller is published.
#[cold]
#[inline(never)]
pub unsafe fn call_slowly(
    callee: &Function,
    slots: *mut u64,
    env: u64,
    context: *mut Context,
) -> Exit {
    // SAFETY: the body checked the signature, and the arguments are at `slots`.
    unsafe {
        let Some(entry) = frames::entry(context, callee, Linker::of(context).function) else {
            return Exit::Failed;
        };
        if !frames::push(context, callee, entry, slots, env, true) {
            let _failed = Context::refuse_call(context, callee, slots, env);
            return Exit::Failed;
        }
        Registers::entering(context, callee, slots).jump(entry)
    }
}

/// Leaves a tail call to the driver. The caller is published.
#[cold]
#[inline(never)]
pub unsafe fn tail_call_slowly(callee: &Function, env: u64, context: *mut Context) -> Exit {
    // SAFETY: the body checked the signature, and the arguments are in its window.
    let _failed = unsafe {
        Context::transfer(
            context,
            Transfer::TailCall,
            true,
            0,
            callee.entry().to_bits(),
            env,
        )
    };
    core::hint::black_box(Exit::Failed)
}
