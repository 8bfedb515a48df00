//! What a host function can reach.

use core::fmt;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::context::Context;
use super::slot::Root;
use super::walk;
use crate::spec::{Effects, HostFunctionSpec, Type};
use crate::{Backtrace, HostKind, Machine, Owned};

/// A Vm as a host function sees it. A [`Vm`](crate::Vm) dereferences to one, so all of this is
/// there between calls too.
///
/// Engines rely on the `effects` that the table declares for a host function. A method that needs
/// an effect says so, and panics in a function that lacks it. `re-enters` includes `collects` and
/// `moves-memory`, and `suspends` includes all three.
///
/// `H` is written only for a host that borrows: see [`HostKind`].
pub struct HostContext<'a, M, H = Owned> {
    pub(super) context: NonNull<Context>,
    /// The host function that is running, if any is.
    function: Option<&'static HostFunctionSpec>,
    lifetime: PhantomData<&'a mut ()>,
    machine: PhantomData<fn() -> M>,
    host: PhantomData<fn(H) -> H>,
}

impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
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
            host: PhantomData,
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
            && !function.effects.contains(effect)
        {
            undeclared(function, spelling);
        }
    }

    /// Whether the guest can be stopped once the running host function, if any, has returned.
    pub(super) fn can_stop(&self) -> bool {
        self.function
            .is_none_or(|function| function.effects.contains(Effects::SUSPENDS))
    }

    /// The host's state.
    #[inline(always)]
    pub fn host(&self) -> &H::Host {
        // SAFETY: the Vm owns a host of this type, and no guest runs while `self` is borrowed.
        unsafe { &*self.state().host.cast() }
    }

    /// The host's state, to change.
    #[inline(always)]
    pub fn host_mut(&mut self) -> &mut H::Host {
        // SAFETY: as for `host`.
        unsafe { &mut *self.state().host.cast() }
    }

    /// The guest calls in progress.
    pub fn backtrace(&self) -> Backtrace {
        // SAFETY: the innermost frame is published for every host function.
        unsafe { walk::backtrace(self.context.as_ptr()) }
    }

    /// Visits the type and bits of every traced value that the calls in progress hold: locals,
    /// environments and operands, with the inputs of the running opcode. An enum comes as its two slots.
    ///
    /// # Panics
    ///
    /// In a host function without the effect `collects`.
    #[track_caller]
    pub fn roots(&mut self, mut visit: impl FnMut(&mut H::Host, Type, u64)) {
        self.visit_roots(|host, root| {
            root.slots()
                .for_each(|slot| visit(host, slot.ty, slot.bits))
        });
    }

    /// As [`roots`](Self::roots), with each value as a [`Root`], which a moving collector can rewrite.
    /// The exceptions that errors hold are among them, and the values of fibers that don't run are not.
    ///
    /// # Panics
    ///
    /// In a host function without the effect `collects`.
    #[track_caller]
    pub fn visit_roots(&mut self, mut visit: impl FnMut(&mut H::Host, Root<'_>)) {
        self.require(Effects::COLLECTS, "collects");
        let context = self.context.as_ptr();
        let host = self.host_mut();
        // SAFETY: a call to a function with that effect is a safepoint.
        unsafe { walk::roots(context, &mut |root| visit(host, root)) }
    }

    /// The lowest slot of the innermost call from the host into the guest, or null between calls.
    /// When a table's `on-error` function runs, every local at or above it is about to be gone.
    /// That order of addresses does not hold in a fiber, whose stack is in pieces.
    pub fn call_base(&self) -> *const u64 {
        // SAFETY: an activation is linked only while it lives.
        unsafe { self.state().calls.activation.as_ref() }.map_or(core::ptr::null(), |it| it.base)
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

impl<M: Machine, H> fmt::Debug for HostContext<'_, M, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostContext")
            .field("machine", &M::SPEC.name)
            .finish_non_exhaustive()
    }
}
