//! What a host function can reach, and how generated code calls one.

use core::fmt;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::context::{Context, MAX_HOST_ARGUMENTS};
use super::status::Status;
use super::{checking, walk};
use crate::spec::{Effects, HostFunctionSpec, Type};
use crate::{Backtrace, Error, Machine, Word};

/// A Vm as a host function sees it. A [`Vm`](crate::Vm) dereferences to one, so all of this is
/// there between calls too.
///
/// Engines rely on the `effects` that the table declares for a host function. A method that needs
/// an effect says so, and panics in a function that lacks it. `re-enters` includes the others.
pub struct HostContext<'a, M> {
    pub(super) context: NonNull<Context>,
    /// The host function that is running, if any is.
    function: Option<&'static HostFunctionSpec>,
    lifetime: PhantomData<&'a mut ()>,
    machine: PhantomData<fn() -> M>,
}

impl<M: Machine> HostContext<'_, M> {
    /// # Safety
    ///
    /// `context` is of the machine `M`, and nothing else uses it while this value does. If it is
    /// running, its innermost frame is published as `function`'s effects require.
    #[inline(always)]
    pub(super) unsafe fn new(
        context: NonNull<Context>,
        function: Option<&'static HostFunctionSpec>,
    ) -> Self {
        Self {
            context,
            function,
            lifetime: PhantomData,
            machine: PhantomData,
        }
    }

    #[inline(always)]
    pub(crate) fn state(&self) -> &Context {
        // SAFETY: nothing else uses the context meanwhile.
        unsafe { self.context.as_ref() }
    }

    #[inline(always)]
    pub(super) fn state_mut(&mut self) -> &mut Context {
        // SAFETY: as for `state`.
        unsafe { self.context.as_mut() }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn require(&self, effect: Effects, spelling: &str) {
        if let Some(function) = self.function
            && !function.effects.intersects(effect | Effects::REENTERS)
        {
            undeclared(function, spelling);
        }
    }

    /// The host's state.
    #[inline(always)]
    pub fn host(&self) -> &M::Host {
        // SAFETY: the Vm owns a host of this type, and no guest runs while `self` is borrowed.
        unsafe { &*self.state().host.cast() }
    }

    /// The host's state, to change.
    #[inline(always)]
    pub fn host_mut(&mut self) -> &mut M::Host {
        // SAFETY: as for `host`.
        unsafe { &mut *self.state().host.cast() }
    }

    /// The guest calls in progress.
    pub fn backtrace(&self) -> Backtrace {
        // SAFETY: the innermost frame is published for every host function.
        unsafe { walk::backtrace(self.context.as_ptr()) }
    }

    /// Visits the type and bits of every traced value in the guest's frames: locals, environments
    /// and operands, with the inputs of the running opcode.
    ///
    /// # Panics
    ///
    /// In a host function without the effect `collects`.
    #[track_caller]
    pub fn roots(&mut self, mut visit: impl FnMut(&mut M::Host, Type, u64)) {
        self.require(Effects::COLLECTS, "collects");
        let context = self.context.as_ptr();
        let host = self.host_mut();
        // SAFETY: a call to a function with that effect is a safepoint.
        unsafe { walk::roots(context, &mut |ty, bits| visit(host, ty, bits)) }
    }

    /// The lowest slot of the innermost call from the host into the guest, or null between calls.
    /// When a table's `on-error` function runs, every local at or above it is about to be gone.
    pub fn call_base(&self) -> *const u64 {
        self.state().calls.base
    }
}

#[cold]
#[track_caller]
fn undeclared(function: &HostFunctionSpec, effect: &str) -> ! {
    panic!(
        "the host function `{}` needs \"{effect}\" among its `effects`",
        function.name
    )
}

impl<M: Machine> fmt::Debug for HostContext<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostContext")
            .field("machine", &M::SPEC.name)
            .finish_non_exhaustive()
    }
}

/// The body of the `HostThunk` for the `index`th host function of `M`.
///
/// # Safety
///
/// `context` is of the machine `M`, and its innermost frame is published for this function.
#[inline(always)]
pub unsafe fn call_host<M: Machine, R: Word>(
    context: *mut Context,
    index: usize,
    function: impl FnOnce(&mut HostContext<'_, M>, [u64; MAX_HOST_ARGUMENTS]) -> Result<R, Error>,
) -> Status {
    let spec = &M::SPEC.host_functions[index];
    let is_safepoint = spec
        .effects
        .intersects(Effects::COLLECTS | Effects::REENTERS);
    // SAFETY: the caller vouches for the context, and its engine waits until this returns.
    unsafe {
        Context::catch(context, || {
            if is_safepoint
                && (*context).config.checking
                && !(*context).calls.in_error_hook
                && let Err(error) = checking::check_safepoint(context)
            {
                return Context::fail(context, error);
            }
            let mut host_context = HostContext::new(NonNull::new_unchecked(context), Some(spec));
            match function(&mut host_context, (*context).arguments) {
                Ok(_)
                    if spec.effects.contains(Effects::REENTERS)
                        && (*context).calls.are_stranded =>
                {
                    Context::strand(context)
                }
                Ok(result) => {
                    (*context).arguments[0] = result.to_bits();
                    Status::Done
                }
                Err(error) => Context::fail(context, error),
            }
        })
    }
}
