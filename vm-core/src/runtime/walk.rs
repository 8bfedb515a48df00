//! Walking the guest's frames.

use alloc::sync::Arc;
use core::mem::offset_of;
use core::ops::ControlFlow::{self, Break, Continue};
use core::ops::Range;
use core::ptr;

use super::context::Context;
use super::fiber::{FiberData, Parked};
use super::frame::{Call, Frame, Position, Progress};
use super::function::Function;
use super::slot::{VisitRoot, visit_list, visit_value};
use super::stops::{Running, Stop};
use crate::error::{Backtrace, BacktraceFrame};

/// A call, as a walk finds it.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub call: Call,
    /// Where its environment is.
    pub env: *mut u64,
    /// Its fiber, and if it is parked, its position among the entries of that.
    pub fiber: *mut FiberData,
    pub entry: Option<usize>,
    /// How many entries of its fiber lie beneath it, or beneath all the calls that its engine runs.
    pub entries_beneath: usize,
}

impl Running<'_> {
    /// # Safety
    ///
    /// `context` is running it.
    #[inline(always)]
    pub(super) unsafe fn call(&self, context: *const Context, progress: Progress) -> Call {
        // SAFETY: the caller's promise.
        let position = match unsafe { (&(*context).edited, (*self.record).position) } {
            (edited, _) if !edited.is_empty() && edited.contains(&self.slots) => Position::Detached,
            (_, position) if self.native.is_null() => Position::Interpreted(position),
            _ => Position::Compiled(self.stop.return_address),
        };
        Call::at(
            self.stop.function,
            self.slots,
            position,
            (self.stop.index, self.stop.floor),
            progress,
        )
    }

    /// Where its environment is.
    #[inline(always)]
    pub(super) fn env(&self, call: &Call) -> *mut u64 {
        match self.native.is_null() {
            true => self.record.wrapping_byte_add(offset_of!(Frame, env)).cast(),
            false => call.env_slot(),
        }
    }
}

/// Visits the calls of the records from `record` down to just above `bottom`.
///
/// # Safety
///
/// They are published records of `context`, which unloads nothing for `'a`.
#[inline(always)]
pub(super) unsafe fn running<'a, B>(
    context: *const Context,
    (mut record, bottom): (*mut Frame, *mut Frame),
    mut visit: impl FnMut(Running<'a>) -> ControlFlow<B>,
) -> ControlFlow<B> {
    // SAFETY: the caller's promise. Between a record's two stack pointers lie only native frames of
    // compiled code, of which the last is the trampoline's.
    unsafe {
        while record != bottom {
            let Frame {
                function,
                position: mut native,
                mut slots,
                env,
            } = *record;
            if function.is_null() {
                let stride = (*context).native_frame_bytes;
                while native.addr() != env as usize - stride {
                    let stop = Context::compiled_stop(context, native.cast::<usize>().read());
                    for stop in stop.with_outer() {
                        slots = slots.wrapping_sub(stop.shift as usize);
                        if stop.has_begun {
                            visit(Running {
                                stop,
                                slots,
                                record,
                                native,
                            })?;
                        }
                    }
                    native = native.add(stride);
                }
            } else {
                let stop = Context::interpreted_stop(context, &*record);
                visit(Running {
                    stop,
                    slots,
                    record,
                    native: ptr::null(),
                })?;
            }
            record = record.sub(1);
        }
    }
    Continue(())
}

/// # Safety
///
/// `fiber` is live, and has these entries.
pub(super) unsafe fn parked(
    fiber: *mut FiberData,
    entries: Range<usize>,
    visit: &mut impl FnMut(Found) -> ControlFlow<()>,
) -> ControlFlow<()> {
    for entry in entries.rev() {
        // SAFETY: the caller's promise.
        if let Parked::Call(call) = unsafe { (&(*fiber).entries)[entry] } {
            visit(Found {
                call,
                env: call.env_slot(),
                fiber,
                entry: Some(entry),
                entries_beneath: entry,
            })?;
        }
    }
    Continue(())
}

/// Visits the calls in progress, innermost first.
///
/// # Safety
///
/// `context` is live, and if it is running, its innermost frame has been published.
#[inline]
pub(super) unsafe fn walk(
    context: *const Context,
    mut visit: impl FnMut(Found) -> ControlFlow<()>,
) -> ControlFlow<()> {
    // SAFETY: each activation outlives those within it, and a running fiber is not dropped.
    unsafe {
        let (mut record, mut fiber) = ((*context).frame, (*context).fiber);
        let (mut next, mut end) = ((*context).calls.activation, (*fiber).entries.len());
        let mut progress = Progress::Begun;
        while let Some(activation) = next.as_ref() {
            running(context, (record, activation.records), |running| {
                let call =
                    running.call(context, core::mem::replace(&mut progress, Progress::Called));
                visit(Found {
                    call,
                    env: running.env(&call),
                    fiber,
                    entry: None,
                    entries_beneath: end,
                })
            })?;
            progress = if activation.is_nested {
                Progress::Called
            } else {
                Progress::Begun
            };
            while fiber != activation.fiber {
                parked(fiber, 0..end, &mut visit)?;
                fiber = if fiber == activation.resumed {
                    activation.fiber
                } else {
                    (*fiber).parent
                };
                end = (*fiber).entries.len();
            }
            parked(fiber, activation.entries..end, &mut visit)?;
            (record, next, end) = (activation.records, activation.outer, activation.entries);
        }
    }
    Continue(())
}

/// Visits the calls of a fiber, innermost first, with those of the fibers that it is waiting for.
///
/// # Safety
///
/// `fiber` is live, and does not run.
pub(super) unsafe fn waiting(
    fiber: *mut FiberData,
    mut visit: impl FnMut(Found) -> ControlFlow<()>,
) -> ControlFlow<()> {
    // SAFETY: the caller's promise.
    unsafe {
        chain(fiber).try_for_each(|fiber| parked(fiber, 0..(*fiber).entries.len(), &mut visit))
    }
}

/// Visits the calls of any fiber, innermost first.
///
/// # Safety
///
/// As for `walk`, and the fiber is `context`'s.
pub(super) unsafe fn fiber(
    context: *const Context,
    fiber: *mut FiberData,
    mut visit: impl FnMut(Found) -> ControlFlow<()>,
) -> ControlFlow<()> {
    // SAFETY: the caller's promise.
    unsafe {
        if running_fibers(context).any(|running| running == fiber) {
            walk(context, |found| {
                if found.fiber == fiber {
                    visit(found)
                } else {
                    Continue(())
                }
            })
        } else {
            waiting(fiber, visit)
        }
    }
}

/// The fibers of the whole call that waits in `outermost`, innermost first.
///
/// # Safety
///
/// As for `waiting`, until the result is dropped.
pub(super) unsafe fn chain(outermost: *mut FiberData) -> impl Iterator<Item = *mut FiberData> {
    // SAFETY: the caller's promise, and the fibers of a waiting call are not dropped.
    unsafe {
        let leaf = ptr::NonNull::new((*outermost).leaf).map_or(outermost, ptr::NonNull::as_ptr);
        core::iter::successors(Some(leaf), move |&fiber| {
            (fiber != outermost).then(|| (*fiber).parent)
        })
    }
}

/// # Safety
///
/// As for `walk`.
#[inline]
pub(super) unsafe fn innermost(context: *const Context) -> Option<Found> {
    let mut innermost = None;
    // SAFETY: the caller vouches for the context and its frames.
    _ = unsafe {
        walk(context, |found| {
            innermost = Some(found);
            Break(())
        })
    };
    innermost
}

/// The function of the innermost call, found without working out its instruction if possible.
///
/// # Safety
///
/// As for `walk`.
#[inline]
pub(super) unsafe fn running_function<'a>(context: *const Context) -> Option<&'a Function> {
    // SAFETY: the caller vouches for the context and its frames.
    unsafe {
        let has_records = (*context).frame != (*context).calls.activation.as_ref()?.records;
        let interpreted = has_records
            .then(|| (*(*context).frame).function.as_ref())
            .flatten();
        interpreted.or_else(|| Some(innermost(context)?.call.function()))
    }
}

/// The running fibers, innermost first.
///
/// # Safety
///
/// `context` is live, and no fiber starts or stops until the result is dropped.
pub(super) unsafe fn running_fibers(
    context: *const Context,
) -> impl Iterator<Item = *mut FiberData> {
    // SAFETY: the caller's promise.
    unsafe {
        let mut next = (*context).calls.activation;
        core::iter::successors(Some((*context).fiber), move |&fiber| {
            if !(*fiber).parent.is_null() {
                return Some((*fiber).parent);
            }
            while next.as_ref()?.resumed != fiber {
                next = (*next).outer;
            }
            Some((*next).fiber)
        })
    }
}

/// Visits every traced value of the calls in progress, and of the exceptions that the host holds.
///
/// # Safety
///
/// `context` is live, and if it is running, it stands at a safepoint.
pub(super) unsafe fn roots(context: *mut Context, visit: VisitRoot<'_>) {
    // SAFETY: the innermost frame stands at a safepoint, and every call is one.
    unsafe {
        let spec = (*context).spec();
        _ = walk(context, |found| {
            found.call.roots(spec, found.env, visit);
            Continue(())
        });
        for fiber in running_fibers(context) {
            visit_list(spec, &mut (*fiber).saved, visit);
        }
        visit_list(spec, &mut (*context).extras, visit);
        (*context)
            .exceptions
            .retain(|(token, _)| spec.owns || token.strong_count() != 0);
        for (ty, (_, words)) in spec
            .exception
            .iter()
            .cycle()
            .zip(&mut (*context).exceptions)
        {
            let first = words.as_mut_ptr();
            visit_value(spec, *ty, [first, first.add(1)], visit);
        }
    }
}

/// The first `depth` calls that `walk` gives to its argument.
pub(super) fn backtrace_of(
    depth: usize,
    walk: impl FnOnce(&mut dyn FnMut(Found) -> ControlFlow<()>) -> ControlFlow<()>,
) -> Backtrace {
    let mut backtrace = Backtrace::default();
    let flow = walk(&mut |Found { call, .. }| {
        if backtrace.frames.len() == depth {
            return Break(());
        }
        backtrace.frames.push(describe(&call));
        Continue(())
    });
    backtrace.is_truncated = flow.is_break();
    backtrace
}

pub(super) fn describe(call: &Call) -> BacktraceFrame {
    let function = call.function();
    BacktraceFrame {
        function: Arc::clone(&function.declaration().name),
        index: function.index,
        entry: function.entry(),
        source_offset: call.instruction().source_offset,
    }
}

/// # Safety
///
/// As for `walk`.
pub(super) unsafe fn backtrace(context: *const Context) -> Backtrace {
    // SAFETY: the caller vouches for the context and its frames.
    unsafe {
        backtrace_of((*context).config.backtrace_depth, |visit| {
            walk(context, visit)
        })
    }
}

impl Context {
    /// Where an interpreted call stands.
    ///
    /// # Safety
    ///
    /// `record` is one that `context` has published, and nothing is unloaded for `'a`.
    #[inline(always)]
    pub(super) unsafe fn interpreted_stop<'a>(context: *const Context, record: &Frame) -> &'a Stop {
        let Frame {
            function, position, ..
        } = *record;
        // SAFETY: the caller's promise.
        unsafe {
            (*context).stops.at(position.addr(), move || {
                let code = (*function)
                    .interpreted
                    .get()
                    .expect("a running function is linked");
                Stop::new(position.addr(), &*function, code.instruction_at(position))
            })
        }
    }

    /// Where the compiled call with this return address stands.
    ///
    /// # Safety
    ///
    /// `context` has such a call, and nothing is unloaded for `'a`.
    #[inline(always)]
    pub unsafe fn compiled_stop<'a>(context: *const Context, address: usize) -> &'a Stop {
        // SAFETY: the caller's promise, so there is a compiler.
        unsafe {
            (*context).stops.at(address, move || {
                ((*context).operations.compiler.unwrap_unchecked().locate)(context, address)
            })
        }
    }
}
