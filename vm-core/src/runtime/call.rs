//! Calls from the host into the guest.

use alloc::format;
use core::ptr;
use core::sync::atomic::Ordering;

use super::values::Values;
use super::{Backtrace, Context, Entry, Error, ErrorKind, Frame, Function, HostContext};
use super::{Fault, Status, Trap, frames};
use crate::spec::{Effects, MachineSpec, Type};
use crate::{Machine, Word};

/// The host's calls that are in progress.
pub(super) struct Calls {
    /// The record that belongs to no call.
    pub bottom: *const Frame,
    /// The first slot of the innermost one.
    pub base: *mut u64,
    reentries: usize,
    pub in_error_hook: bool,
    pub overflowed: bool,
    pub interrupted: bool,
}

impl Calls {
    pub const NONE: Self = Self {
        bottom: ptr::null(),
        base: ptr::null_mut(),
        reentries: 0,
        in_error_hook: false,
        overflowed: false,
        interrupted: false,
    };
}

impl<M: Machine> HostContext<'_, M> {
    /// Calls a guest function. Its arguments and its results are each `()`, one value or a tuple.
    ///
    /// # Errors
    ///
    /// The guest's trap, or a host function's error, with a backtrace. [`ErrorKind::Usage`] if
    /// the types are not the function's, or `entry` is not of this Vm. The Vm stays usable.
    ///
    /// # Panics
    ///
    /// If a host function panics, and the Vm stays usable then too. Also in a host function
    /// without the effect `re-enters`.
    #[inline]
    #[track_caller]
    pub fn call<P: Values, R: Values>(&mut self, entry: Entry, arguments: P) -> Result<R, Error> {
        self.call_typed(entry, default_env(M::SPEC), arguments)
    }

    /// As [`call`](Self::call), with `env` as the callee's environment in place of the default.
    ///
    /// # Errors
    ///
    /// As for [`call`](Self::call), and [`ErrorKind::Usage`] if `env` is not of the table's type.
    #[inline]
    #[track_caller]
    pub fn call_with_env<P: Values, R: Values>(
        &mut self,
        entry: Entry,
        env: impl Word + 'static,
        arguments: P,
    ) -> Result<R, Error> {
        fn is_env<E: Word + 'static>(spec: &MachineSpec, _: E) -> bool {
            E::have_types(spec, spec.env.as_slice())
        }
        if !is_env(M::SPEC, env) {
            return Err(Error::new(
                ErrorKind::Usage,
                "the environment is not of the table's `env` type",
            ));
        }
        self.call_typed(entry, env.to_bits(), arguments)
    }

    /// As [`call`](Self::call), for a signature that is known only at run time. Each word is the
    /// [`Word`] bits of a value.
    ///
    /// # Errors
    ///
    /// As for [`call`](Self::call), but only the numbers of words can be checked.
    #[inline]
    #[track_caller]
    pub fn call_words(
        &mut self,
        entry: Entry,
        arguments: &[u64],
        results: &mut [u64],
    ) -> Result<(), Error> {
        self.call_words_with_env(entry, default_env(M::SPEC), arguments, results)
    }

    /// As [`call_words`](Self::call_words), with the bits of the callee's environment.
    ///
    /// # Errors
    ///
    /// As for [`call_words`](Self::call_words).
    #[inline]
    #[track_caller]
    pub fn call_words_with_env(
        &mut self,
        entry: Entry,
        env: u64,
        arguments: &[u64],
        results: &mut [u64],
    ) -> Result<(), Error> {
        self.require(Effects::REENTERS, "re-enters");
        let function = self.state().loads.function(entry)?;
        let signature = function.signature();
        if (signature.params.len(), signature.results.len()) != (arguments.len(), results.len()) {
            let (arguments, results) = (arguments.len(), results.len());
            return Err(mismatch(
                function,
                format_args!("{arguments} arguments for {results} results"),
            ));
        }
        let env = M::SPEC.env.map_or(0, |ty| ty.canonical(env));
        // SAFETY: the function is this Vm's, the lengths are its own, and the effect is declared.
        unsafe {
            Call {
                function,
                env,
                arguments,
                results,
            }
            .make(self.context.as_ptr())
        }
    }

    #[inline]
    #[track_caller]
    fn call_typed<P: Values, R: Values>(
        &mut self,
        entry: Entry,
        env: u64,
        arguments: P,
    ) -> Result<R, Error> {
        self.require(Effects::REENTERS, "re-enters");
        let function = self.state().loads.function(entry)?;
        let signature = function.signature();
        if !(P::have_types(M::SPEC, &signature.params)
            && R::have_types(M::SPEC, &signature.results))
        {
            let (arguments, results) = (core::any::type_name::<P>(), core::any::type_name::<R>());
            return Err(mismatch(
                function,
                format_args!("`{arguments}` for `{results}`"),
            ));
        }
        let (arguments, mut results) = (arguments.into_words(), R::Words::default());
        let call = Call {
            function,
            env,
            arguments: &arguments.as_ref()[..P::COUNT],
            results: &mut results.as_mut()[..R::COUNT],
        };
        // SAFETY: the function is this Vm's, the types are its own, and the effect is declared.
        unsafe { call.make(self.context.as_ptr()) }?;
        Ok(R::from_words(results))
    }
}

#[inline]
fn default_env(spec: &MachineSpec) -> u64 {
    spec.env.map_or(0, |ty| spec.default_bits(ty))
}

#[cold]
fn mismatch(function: &Function, given: core::fmt::Arguments<'_>) -> Error {
    let name = function.name().escape_debug();
    let signature = function.signature().display(function.unit().spec);
    Error::new(
        ErrorKind::Usage,
        format!("`{name}` is {signature}, but was called with {given}"),
    )
}

struct Call<'a> {
    function: &'a Function,
    env: u64,
    arguments: &'a [u64],
    results: &'a mut [u64],
}

impl Call<'_> {
    /// # Safety
    ///
    /// The function is `context`'s, and has as many parameters and results as there are words.
    /// If `context` is running, it stands at a safepoint.
    #[inline]
    unsafe fn make(mut self, context: *mut Context) -> Result<(), Error> {
        // SAFETY: the caller vouches for all that these need.
        unsafe {
            let status = if (*context).is_running() {
                self.reenter(context)?
            } else {
                self.enter(context)?
            };
            match status {
                Status::Done => Ok(()),
                Status::Failed => Err((*context).take_error()),
            }
        }
    }

    /// # Safety
    ///
    /// As for `make`, and `context` is not running.
    unsafe fn enter(&mut self, context: *mut Context) -> Result<Status, Error> {
        // SAFETY: nothing else uses the context, and each limit lies within the stack it is for.
        unsafe {
            let state = &mut *context;
            let mut stacks = state.borrow_stacks()?;
            let (slots, depth) = (state.config.stack_slots, state.config.call_depth);
            let (values, records) = (stacks.values(), stacks.records());
            state.frame = records;
            state.frame_limit = records.add(depth.unwrap_or(usize::MAX).min(slots + 1));
            state.stack_limit = values.add(slots);
            state.native_stack = stacks.native.bounds();
            state.calls.bottom = records;

            let status = stacks.native.run(|| self.run(context, values));

            let state = &mut *context;
            state.frame = ptr::null_mut();
            let calls = core::mem::replace(&mut state.calls, Calls::NONE);
            if calls.interrupted {
                (*state.interrupt).store(false, Ordering::Relaxed);
            }
            // Stacks that have been filled go back to the system rather than stay resident.
            if !calls.overflowed {
                state.return_stacks(stacks);
            }
            Ok(status)
        }
    }

    /// # Safety
    ///
    /// As for `make`, and `context` is running.
    unsafe fn reenter(&mut self, context: *mut Context) -> Result<Status, Error> {
        // SAFETY: the caller vouches for the frames, and no slot past their end is in use.
        unsafe {
            let outer_base = (*context).calls.base;
            let slots = frames::innermost(context).map_or(outer_base, |frame| frame.end());
            if (*context).calls.reentries == (*context).config.reentry_depth
                || !(*context).has_native_room(slots)
            {
                let mut error = Error::from(Trap::StackOverflow);
                error.locate(|| Backtrace::capture(context));
                return Err(error);
            }
            let unwind_below = (*context).unwind_below;
            (*context).calls.reentries += 1;
            let status = self.run(context, slots);
            (*context).calls.reentries -= 1;
            (*context).calls.base = outer_base;
            (*context).unwind_below = unwind_below;
            Ok(status)
        }
    }

    /// # Safety
    ///
    /// `context` has its stacks, and nothing uses the slots from `slots` on.
    #[inline(always)]
    unsafe fn run(&mut self, context: *mut Context, slots: *mut u64) -> Status {
        let signature = self.function.signature();
        // SAFETY: the arguments are checked to fit here, and the engine checks the whole frame.
        unsafe {
            (*context).calls.base = slots;
            if slots.wrapping_add(self.arguments.len()) > (*context).stack_limit {
                return Context::raise(context, Fault::STACK_OVERFLOW);
            }
            copy_words(self.arguments.as_ptr(), slots, &signature.params);
            let run = || ((*context).run)(context, self.function, slots, self.env);
            let status = Context::catch_above(context, (*context).frame, run);
            if status == Status::Done {
                copy_words(slots, self.results.as_mut_ptr(), &signature.results);
            }
            status
        }
    }
}

/// # Safety
///
/// Both sides have a word for each of `types`.
#[inline(always)]
unsafe fn copy_words(from: *const u64, to: *mut u64, types: &[Type]) {
    for (position, ty) in types.iter().enumerate() {
        // SAFETY: the caller vouches for both. A volatile read keeps this short loop from being
        // vectorised, which would only make it longer.
        unsafe {
            to.add(position)
                .write(ty.canonical(from.add(position).read_volatile()))
        };
    }
}
