//! How the host makes, resumes and ends fibers.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::ControlFlow;

use super::call::{
    check_env, conclude, default_env, receive, receive_values, require_words, run_driver, send,
    send_values,
};
use super::context::Context;
use super::driver::{Start, awaited_types};
use super::fiber::{FiberData, FiberState, Parked};
use super::fiber_owner::FiberOwner;
use super::host::HostContext;
use super::slot::{Root, visit_list};
use super::values::Values;
use super::{release, walk};
use crate::program::TypeList;
use crate::spec::{Effects, Type};
use crate::{Backtrace, Entry, Error, ErrorKind, Fiber, HostKind, Machine, SlotValue};

/// Each method that takes a [`Fiber`] gives [`ErrorKind::Usage`] if that has been dropped, or is another Vm's.
impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// Makes a fiber that will call a function when it is first resumed.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if `entry` is not of this Vm, and [`ErrorKind::Limit`] past
    /// [`Config::fiber_limit`](crate::Config::fiber_limit). Without `std`, [`ErrorKind::Unsupported`]
    /// if the host is `Send` and a value type is not.
    pub fn spawn(&mut self, entry: Entry) -> Result<Fiber, Error> {
        // SAFETY: a default owns nothing.
        unsafe { Context::spawn(self.context.as_ptr(), entry, default_env(M::SPEC)) }
    }

    /// As [`spawn`](Self::spawn), with `env` as the function's environment.
    ///
    /// # Errors
    ///
    /// As for [`spawn`](Self::spawn), and [`ErrorKind::Usage`] if `env` is not of the table's type.
    pub fn spawn_with_env(&mut self, entry: Entry, env: impl SlotValue) -> Result<Fiber, Error> {
        check_env(M::SPEC, &env)?;
        // SAFETY: the environment has the table's type.
        unsafe { Context::spawn(self.context.as_ptr(), entry, env.into_slots()) }
    }

    /// Runs a fiber until it stops, and tells why it did. A new fiber takes `values` as its arguments,
    /// and one that is suspended as the result of the `.await` or the host function that it waits in.
    /// Any other takes `()`.
    ///
    /// # Errors
    ///
    /// What ends the fiber, as for [`call`](Self::call). [`ErrorKind::Usage`] if it is running or has
    /// ended, or waits for other types; it is then as it was.
    ///
    /// # Panics
    ///
    /// As for [`call`](Self::call).
    #[track_caller]
    pub fn resume<P: Values>(&mut self, fiber: Fiber, values: P) -> Result<FiberState, Error> {
        let data = self.resumable(fiber)?;
        // SAFETY: the fiber is this Vm's, and is given the types that it waits for.
        unsafe {
            let types = awaited_types(M::SPEC, data);
            if !P::have_types(M::SPEC, &types) {
                return Err(mismatch::<M>(
                    "waits for",
                    &types,
                    core::any::type_name::<P>(),
                ));
            }
            send_values::<P>(self.context.as_ptr(), &types, &values.into_words());
            self.run_fiber(data, Start::Resume(data))
        }
    }

    /// As [`resume`](Self::resume), with the [`Word`](crate::Word) bits of each value.
    ///
    /// # Errors
    ///
    /// As for [`resume`](Self::resume) and [`call_words`](Self::call_words).
    #[track_caller]
    pub fn resume_words(&mut self, fiber: Fiber, words: &[u64]) -> Result<FiberState, Error> {
        let data = self.resumable(fiber)?;
        // SAFETY: the fiber is this Vm's, and any bits make a word.
        unsafe {
            let types = awaited_types(M::SPEC, data);
            require_words(M::SPEC, &types)?;
            if types.len() != words.len() {
                return Err(mismatch::<M>(
                    "waits for",
                    &types,
                    &format!("{} words", words.len()),
                ));
            }
            send(self.context.as_ptr(), &types, words);
            self.run_fiber(data, Start::Resume(data))
        }
    }

    /// Makes a fiber fail where it stands, with an error or an exception from [`throw`](Self::throw).
    /// Its handlers run, and its clean-ups too. That also ends a fiber that has failed.
    ///
    /// # Errors
    ///
    /// `error`, unless the fiber catches it. Otherwise as for [`resume`](Self::resume).
    ///
    /// # Panics
    ///
    /// As for [`call`](Self::call).
    #[track_caller]
    pub fn unwind(&mut self, fiber: Fiber, error: Error) -> Result<FiberState, Error> {
        let data = match self.fiber_state(fiber)? {
            FiberState::Failed => self.fiber_data(fiber)?,
            _ => self.resumable(fiber)?,
        };
        self.require(Effects::REENTERS, "re-enters");
        // SAFETY: the fiber is this Vm's, and does not run.
        unsafe { self.run_fiber(data, Start::Unwind(data, error)) }
    }

    #[track_caller]
    pub(super) fn resumable(&self, fiber: Fiber) -> Result<*mut FiberData, Error> {
        self.require(Effects::REENTERS, "re-enters");
        match self.fiber_state(fiber)? {
            state @ (FiberState::Running | FiberState::Finished | FiberState::Failed) => {
                Err(state.refusal())
            }
            _ => self.fiber_data(fiber),
        }
    }

    pub(super) fn fiber_data(&self, fiber: Fiber) -> Result<*mut FiberData, Error> {
        self.state().check_thread()?;
        self.state().fiber_named(fiber)
    }

    /// # Safety
    ///
    /// `start` is for `fiber`, which can take what is in transit.
    pub(super) unsafe fn run_fiber(
        &mut self,
        fiber: *mut FiberData,
        start: Start,
    ) -> Result<FiberState, Error> {
        let context = self.context.as_ptr();
        // SAFETY: the caller's promise. Only `conclude` can drop the fiber.
        unsafe {
            let owes = self.pay_debt((*fiber).name)? != 0;
            if owes
                && matches!(
                    (&start, (*fiber).state),
                    (Start::Resume(_), FiberState::OutOfFuel)
                )
            {
                return Ok(FiberState::OutOfFuel);
            }
            let status = run_driver(context, start, None)?;
            let state = (*fiber).state;
            conclude(context, status)?;
            release::resume_late_panic(context);
            Ok(state)
        }
    }

    /// Takes what a fiber has returned, or has been suspended with. It is there until the next resumption.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if the values are of other types.
    pub fn take_values<R: Values>(&mut self, fiber: Fiber) -> Result<R, Error> {
        self.take_sent(fiber, |types| match R::have_types(M::SPEC, types) {
            true => Ok(()),
            false => Err(mismatch::<M>(
                "has left",
                types,
                core::any::type_name::<R>(),
            )),
        })?;
        // SAFETY: the types have been checked.
        Ok(unsafe { receive_values(self.context.as_ptr()) })
    }

    /// As [`take_values`](Self::take_values), with the [`Word`](crate::Word) bits of each value.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if there is another number of values, or one is an enum.
    pub fn take_words(&mut self, fiber: Fiber, words: &mut [u64]) -> Result<(), Error> {
        self.take_sent(fiber, |types| match types.len() == words.len() {
            true => require_words(M::SPEC, types),
            false => Err(mismatch::<M>(
                "has left",
                types,
                &format!("{} words", words.len()),
            )),
        })?;
        // SAFETY: the context is live.
        unsafe { receive(self.context.as_ptr(), words) };
        Ok(())
    }

    /// Puts in transit what a fiber has left, if `check` accepts its types.
    pub(super) fn take_sent(
        &mut self,
        fiber: Fiber,
        check: impl FnOnce(&[Type]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // SAFETY: no guest code runs meanwhile.
        let fiber = unsafe { &mut *self.fiber_data(fiber)? };
        let slots = match (fiber.state, fiber.entries.last()) {
            (FiberState::Yielded | FiberState::Finished, Some(&Parked::Sent(slots))) => {
                slots as usize
            }
            _ => return check(&[]),
        };
        let first = fiber.saved.len() - slots;
        check(
            &fiber.saved[first..]
                .iter()
                .map(|slot| slot.ty)
                .collect::<smallvec::SmallVec<[_; 8]>>(),
        )?;
        fiber.entries.pop();
        self.state_mut().transit.extend(fiber.saved.drain(first..));
        Ok(())
    }

    /// What a fiber is doing.
    ///
    /// # Errors
    ///
    /// Only those of any [`Fiber`].
    #[inline]
    pub fn fiber_state(&self, fiber: Fiber) -> Result<FiberState, Error> {
        self.state().check_thread()?;
        // SAFETY: a fiber is live while it has a name.
        Ok(unsafe { (*self.state().fibers.get(fiber)?).state })
    }

    /// The fiber that is running, unless the guest runs in a plain call.
    pub fn current_fiber(&self) -> Option<Fiber> {
        // SAFETY: the running fiber is live.
        self.state()
            .is_in_fiber()
            .then(|| unsafe { (*self.state().fiber).name })
    }

    /// Frees a fiber and drops its values. No guest code runs: for that, [`unwind`](Self::unwind) it first.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if it is [running](FiberState::Running).
    pub fn drop_fiber(&mut self, fiber: Fiber) -> Result<(), Error> {
        self.state().check_thread()?;
        // SAFETY: the context is live.
        unsafe {
            release::drop_fiber(self.context.as_ptr(), fiber)?;
            release::resume_late_panic(self.context.as_ptr());
        }
        Ok(())
    }

    /// Ties a fiber's life to a value that can be cloned and dropped anywhere.
    pub fn own_fiber(&mut self, fiber: Fiber) -> FiberOwner {
        FiberOwner::new(
            fiber,
            Arc::clone(self.state_mut().fibers.orphans.get_or_insert_default()),
        )
    }

    /// As [`visit_roots`](Self::visit_roots), for a fiber that does not run. One that does has none here.
    ///
    /// # Errors
    ///
    /// Only those of any [`Fiber`].
    pub fn visit_fiber_roots(
        &mut self,
        fiber: Fiber,
        mut visit: impl FnMut(&mut H::Host, Root<'_>),
    ) -> Result<(), Error> {
        if self.fiber_state(fiber)? == FiberState::Running {
            return Ok(());
        }
        let (fiber, host) = (self.fiber_data(fiber)?, self.host_mut());
        let visit = &mut |root: Root<'_>| visit(host, root);
        // SAFETY: every parked call stands at a safepoint.
        unsafe {
            _ = walk::waiting(fiber, |found| {
                found.call.roots(M::SPEC, found.env, visit);
                ControlFlow::Continue(())
            });
            walk::chain(fiber).for_each(|fiber| visit_list(M::SPEC, &mut (*fiber).saved, visit));
        }
        Ok(())
    }

    /// The bytes in the value stacks of all fibers, for a host that limits its memory.
    #[inline]
    pub fn fiber_bytes(&self) -> usize {
        self.state().fibers.spares.slots_in_use * size_of::<u64>()
    }

    /// Makes it a stack overflow for any fiber's stack to grow while [`fiber_bytes`](Self::fiber_bytes)
    /// is above `bytes`.
    pub fn set_fiber_bytes_limit(&mut self, bytes: usize) {
        self.state_mut().fibers.spares.most_slots = Some(bytes / size_of::<u64>());
    }

    /// Every fiber that exists.
    pub fn fibers(&self) -> Vec<Fiber> {
        // SAFETY: each is live.
        self.state()
            .fibers
            .all()
            .map(|fiber| unsafe { (*fiber).name })
            .collect()
    }

    /// The calls of a fiber.
    ///
    /// # Errors
    ///
    /// Only those of any [`Fiber`].
    pub fn fiber_backtrace(&self, fiber: Fiber) -> Result<Backtrace, Error> {
        let (context, fiber) = (self.context.as_ptr(), self.fiber_data(fiber)?);
        // SAFETY: the innermost frame is published for every host function.
        Ok(walk::backtrace_of(
            self.state().config.backtrace_depth,
            |visit| unsafe { walk::fiber(context, fiber, visit) },
        ))
    }

    /// The error by which a host function with the effect `suspends`, or a hook, makes the whole call
    /// wait. It is a plain error unless the host resumed that call's fiber, with no host function between.
    ///
    /// # Panics
    ///
    /// In a host function without the effect `suspends`.
    #[track_caller]
    pub fn suspend(&self) -> Error {
        self.require(Effects::SUSPENDS, "suspends");
        Error::suspension()
    }
}

#[cold]
fn mismatch<M: Machine>(verb: &str, types: &[Type], given: &str) -> Error {
    Error::new(
        ErrorKind::Usage,
        format!(
            "the fiber {verb} ({}), not `{given}`",
            TypeList(M::SPEC, types)
        ),
    )
}
