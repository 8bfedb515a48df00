//! Walking the guest's frames.

use alloc::sync::Arc;
use core::ops::ControlFlow;

use super::context::Context;
use super::frame::ActiveFrame;
use super::function::Function;
use crate::error::{Backtrace, BacktraceFrame};
use crate::spec::Type;

/// Visits the calls in progress, innermost first.
///
/// # Safety
///
/// `context` is live for `'a`, and if it is running, its innermost frame has been published.
#[inline]
pub(super) unsafe fn walk<'a>(
    context: *const Context,
    mut visit: impl FnMut(ActiveFrame<'a>) -> ControlFlow<()>,
) {
    // SAFETY: the records above the bottom one are calls in progress, of functions that live as
    // long as the context. When nothing runs, both pointers are null.
    unsafe {
        let mut record = (*context).frame.cast_const();
        let mut flow = ControlFlow::Continue(());
        while record != (*context).calls.bottom && flow.is_continue() {
            if let Some(function) = (*record).function.as_ref() {
                let code = function
                    .interpreted
                    .get()
                    .expect("a running function is linked");
                flow = visit(ActiveFrame {
                    function,
                    index: code.instruction_at((*record).position),
                    slots: (*record).slots,
                    record: Some(&*record),
                });
            } else if let Some(compiler) = (*context).operations.compiler {
                (compiler.unfold)(context, &*record, &mut |function, index, slots| {
                    let function = &*core::ptr::from_ref(function);
                    flow = visit(ActiveFrame {
                        function,
                        index,
                        slots,
                        record: None,
                    });
                    flow
                });
            }
            record = record.sub(1);
        }
    }
}

/// # Safety
///
/// As for `walk`.
pub(super) unsafe fn innermost<'a>(context: *const Context) -> Option<ActiveFrame<'a>> {
    let mut innermost = None;
    // SAFETY: the caller vouches for the context and its frames.
    unsafe {
        walk(context, |frame| {
            innermost = Some(frame);
            ControlFlow::Break(())
        });
    }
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
        let interpreted = (*context).frame.as_ref()?.function.as_ref();
        interpreted.or_else(|| Some(innermost(context)?.function))
    }
}

/// Visits every traced value in the frames.
///
/// # Safety
///
/// `context` is live, and if it is running, it stands at a safepoint.
pub(super) unsafe fn roots(context: *const Context, visit: &mut dyn FnMut(Type, u64)) {
    let mut callee_slots = usize::MAX;
    // SAFETY: the innermost frame stands at a safepoint, and every call is one.
    unsafe {
        let spec = (*context).generated.spec;
        walk(context, |frame| {
            frame.roots(spec, callee_slots, visit);
            callee_slots = frame.slots.addr();
            ControlFlow::Continue(())
        });
    }
}

/// # Safety
///
/// As for `walk`.
pub(super) unsafe fn backtrace(context: *const Context) -> Backtrace {
    let mut backtrace = Backtrace::default();
    // SAFETY: the caller vouches for the context and its frames.
    unsafe {
        let depth = (*context).config.backtrace_depth;
        walk(context, |frame| {
            if backtrace.frames.len() == depth {
                backtrace.is_truncated = true;
                return ControlFlow::Break(());
            }
            backtrace.frames.push(BacktraceFrame {
                function: Arc::clone(&frame.function.declaration().name),
                index: frame.function.index,
                entry: frame.function.entry(),
                source_offset: frame.instruction().source_offset,
            });
            ControlFlow::Continue(())
        });
    }
    backtrace
}
