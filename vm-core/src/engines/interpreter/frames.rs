//! What all interpreters do on a call and a return, and on the way in from outside.

use alloc::boxed::Box;
use core::marker::PhantomData;

use super::buffer::Header;
use crate::Error;
use crate::ErrorKind;
use crate::runtime::{Call, Context, Frame, Function, InterpretedCode, Status};

/// How far handlers that call each other may grow the native stack before they unwind it.
const NATIVE_ALLOWANCE: usize = 16 << 10;

/// The most handlers of the machine `M` that may run between two looks at the native stack.
///
/// Unoptimised, each keeps a frame of several kilobytes. No `cfg` tells whether they are: the level
/// can differ between crates, and has nothing to do with debug assertions. So this, which is
/// compiled in the machine's crate, sees whether a call was inlined.
pub fn longest_run<M>() -> u32 {
    #[inline]
    fn inlined_if_optimised<M>(_: PhantomData<M>) -> Option<usize> {
        native_stack_pointer()
    }
    match (
        native_stack_pointer(),
        inlined_if_optimised::<M>(PhantomData),
    ) {
        (None, _) => 16,
        (outer, inner) if outer == inner => 128,
        _ => 4,
    }
}

/// Marks the path that calls it as unlikely.
#[cold]
#[inline]
pub fn cold() {}

/// Hides a value from the compiler. Elsewhere that is not worth a store.
#[inline(always)]
#[allow(unused_mut, reason = "only some targets change it")]
pub fn opaque(mut value: usize) -> usize {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: it does nothing.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}

/// Other targets have no way to read it. The address of a local is none: WebAssembly keeps its
/// calls on a stack that has no addresses.
#[inline(always)]
fn native_stack_pointer() -> Option<usize> {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    {
        let pointer: usize;
        // SAFETY: it only reads a register.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            core::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags));
            #[cfg(target_arch = "aarch64")]
            core::arch::asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack, preserves_flags));
        }
        Some(pointer)
    }
    #[cfg(any(miri, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
    None
}

/// Whether handlers must return to their driver. A call in tail position is only a jump if
/// the compiler chooses, and one line of a row's semantics can stop it. Where the stack can't be
/// measured, they return at every look.
///
/// # Safety
///
/// An interpreter is running in `context`.
#[inline(always)]
pub unsafe fn must_unwind(context: *mut Context) -> bool {
    // SAFETY: the caller's promise.
    native_stack_pointer().is_none_or(|pointer| pointer < unsafe { (*context).unwind_below })
}

/// Pushes the record of a call, unless one of the stacks is full, or the function is diverted and the
/// machine `may_divert`.
///
/// # Safety
///
/// `entry` is where `function` starts, and `slots` is within the stack of `context`.
#[inline(always)]
pub unsafe fn push(
    context: *mut Context,
    function: &Function,
    entry: *const u8,
    slots: *mut u64,
    env: u64,
    may_divert: bool,
) -> bool {
    // SAFETY: the caller's promise, and there is a record at `frame_limit`.
    unsafe {
        let end = slots.wrapping_add(Header::before(entry).frame_slots as usize);
        let caller = (*context).frame;
        if end > (*context).stack_limit
            || caller >= (*context).frame_limit
            || may_divert && function.is_diverted.get()
        {
            cold();
            return false;
        }
        let frame = caller.add(1);
        frame.write(Frame {
            function,
            position: entry,
            slots,
            env,
        });
        (*context).frame = frame;
    }
    true
}

/// Pops the innermost record, and gives the caller's if this run of the interpreter pushed it.
///
/// # Safety
///
/// An interpreter is running in `context`.
#[inline(always)]
pub unsafe fn pop(context: *mut Context) -> Option<*const Frame> {
    // SAFETY: a running interpreter has pushed a record.
    unsafe {
        let caller = (*context).frame.sub(1);
        (*context).frame = caller;
        (caller != (*context).entry_frame).then_some(caller)
    }
}

/// Notes where the memory of `function` is now, and gives its base.
///
/// # Safety
///
/// `function` belongs to `context`.
#[inline(always)]
pub unsafe fn cache_memory(context: *mut Context, function: *const Function) -> *mut u8 {
    // SAFETY: a function's view lives as long as its Vm.
    unsafe {
        let view = (*function).memory.as_ref();
        (*context).memory_len = view.len();
        view.base
    }
}

/// A function's linked code, where it starts, and its size.
pub struct Linked {
    pub code: Box<dyn InterpretedCode>,
    pub entry: *const u8,
    pub size: usize,
}

/// Links a prepared function, unless that would be too large.
pub type Link = fn(&mut Context, &Function) -> Option<Linked>;

/// Where `function` starts, after linking it if need be. With `None` the context holds the error.
///
/// # Safety
///
/// `function` belongs to `context`, whose innermost frame is published.
#[inline]
pub unsafe fn entry(context: *mut Context, function: &Function, link: Link) -> Option<*const u8> {
    if function.interpreter_entry.get().is_null() {
        // SAFETY: the caller's promise.
        unsafe { link_once(context, function, link)? };
    }
    Some(function.interpreter_entry.get())
}

#[cold]
unsafe fn link_once(context: *mut Context, function: &Function, link: Link) -> Option<()> {
    // SAFETY: the caller's promise; nothing else refers to the context while it links.
    unsafe {
        Context::prepare(context, function)?;
        let Some(linked) = link(&mut *context, function) else {
            return too_large(context);
        };
        (*context).counters.interpreter_bytes += linked.size as u64;
        function.interpreted.get_or_init(|| linked.code);
        function.interpreter_entry.set(linked.entry);
    }
    Some(())
}

/// Fails because a link pass gave up.
///
/// # Safety
///
/// The innermost frame of `context` is published.
pub unsafe fn too_large<T>(context: *mut Context) -> Option<T> {
    let error = Error::new(ErrorKind::Limit, "a function's code passes 2 GiB");
    // SAFETY: the caller's promise.
    let _failed = unsafe { Context::fail(context, error) };
    None
}

/// The part of a `Run` that every interpreter shares. `interpret` gets the function's entry, with
/// its record pushed, and goes on until `pop` gives nothing or something fails.
///
/// # Safety
///
/// As for `Run`.
#[inline]
pub unsafe fn run(
    context: *mut Context,
    (function, slots, env): (&Function, *mut u64, u64),
    link: Link,
    interpret: impl FnOnce(*const u8) -> Status,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(entry) = entry(context, function, link) else {
            return Status::Failed;
        };
        if !push(context, function, entry, slots, env, true) {
            return Context::refuse_call(context, function, slots, env);
        }
        run_above(context, (*context).frame.sub(1), || interpret(entry))
    }
}

/// As `run`, for a call that has been parked. It has been linked, and goes on at `position`.
///
/// # Safety
///
/// As for `Operations::resume`.
#[inline(always)]
pub unsafe fn resume(
    context: *mut Context,
    call: &Call,
    position: *const u8,
    interpret: impl FnOnce() -> Status,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        push_parked(context, call, position);
        run_above(context, (*context).frame.sub(1), interpret)
    }
}

/// # Safety
///
/// As for `Operations::resume`. There is a record to spare past any limit.
#[inline(always)]
pub unsafe fn push_parked(context: *mut Context, call: &Call, position: *const u8) {
    // SAFETY: the caller's promise.
    unsafe {
        (*context).frame = (*context).frame.add(1);
        (*context).frame.write(record_of(context, call, position));
    }
}

/// # Safety
///
/// `call` is one that `context` has parked.
#[inline(always)]
pub unsafe fn record_of(context: *const Context, call: &Call, position: *const u8) -> Frame {
    Frame {
        function: call.function(),
        position,
        slots: call.slots,
        // SAFETY: a parked call has its environment in its slot.
        env: unsafe { (*context).spec().env.map_or(0, |_| *call.env_slot()) },
    }
}

/// # Safety
///
/// The records above `frame` have just been pushed for `interpret`.
#[inline(always)]
pub unsafe fn run_above(
    context: *mut Context,
    frame: *mut Frame,
    interpret: impl FnOnce() -> Status,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        let outer = ((*context).entry_frame, (*context).unwind_below);
        (*context).entry_frame = frame;
        (*context).unwind_below =
            native_stack_pointer().map_or(0, |pointer| pointer.saturating_sub(NATIVE_ALLOWANCE));
        let status = Context::catch_above(context, frame, interpret);
        if status == Status::Failed && (*context).is_deferring() {
            let _failed = Context::park_for_request(context);
        }
        ((*context).entry_frame, (*context).unwind_below) = outer;
        (*context).frame = frame;
        status
    }
}

/// The running function of an interpreter.
///
/// # Safety
///
/// An interpreter is running in `context`.
#[inline(always)]
pub unsafe fn running(context: *const Context) -> *const Function {
    // SAFETY: the caller's promise.
    unsafe { (*(*context).frame).function }
}

/// `Operations::forget`, for an engine whose code belongs to each function.
pub fn forget_nothing(_: *mut Context, _: &[Function]) {}

/// Moves `count` values down the stack. There are few, so it must not become a library call.
///
/// # Safety
///
/// Both ranges are valid, and if they overlap, `to` is not above `from`.
#[inline(always)]
pub unsafe fn move_down(from: *const u64, to: *mut u64, count: usize) {
    let mut index = 0;
    while index < count {
        // SAFETY: the caller's promise.
        unsafe { to.add(index).write_volatile(*from.add(index)) };
        index += 1;
    }
}

/// Charges for a block, and tells whether there was enough.
#[inline(always)]
pub fn charge(fuel: &mut i64, amount: u32) -> bool {
    *fuel -= i64::from(amount);
    *fuel >= 0
}

/// # Safety
///
/// `context` is interruptible.
#[inline(always)]
pub unsafe fn is_interrupted(context: *mut Context) -> bool {
    // SAFETY: an interruptible context owns its flag.
    unsafe { (*(*context).interrupt).load(core::sync::atomic::Ordering::Relaxed) != 0 }
}
