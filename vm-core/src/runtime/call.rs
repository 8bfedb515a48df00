//! Calls from the host into the guest.

use alloc::format;

use super::context::Context;
use super::entering::Entered;
use super::function::Function;
use super::host::HostContext;
use super::status::Status;
use super::values::Values;
use crate::spec::{Effects, MachineSpec, Type};
use crate::{Entry, Error, ErrorKind, Machine, Word};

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
        self.call_typed(entry, env.into_words()[0], arguments)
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
            let write = |slots| copy_canonical(arguments.as_ptr(), slots, &signature.params);
            let read = |slots| copy_canonical(slots, results.as_mut_ptr(), &signature.results);
            Call {
                function,
                env,
                write,
                read,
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
        let (from, to) = (arguments.as_ref().as_ptr(), results.as_mut().as_mut_ptr());
        // SAFETY: the function is this Vm's, the types are its own, and the effect is declared.
        unsafe {
            let write = |slots: *mut u64| slots.copy_from_nonoverlapping(from, P::COUNT);
            let read = |slots: *const u64| slots.copy_to_nonoverlapping(to, R::COUNT);
            Call {
                function,
                env,
                write,
                read,
            }
            .make(self.context.as_ptr())?;
        }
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

/// A call that has been checked. `write` puts the arguments into the slots that it is given, and
/// `read` takes the results from there. Neither runs anything but moves.
struct Call<'a, Write, Read> {
    function: &'a Function,
    env: u64,
    write: Write,
    read: Read,
}

impl<Write: FnOnce(*mut u64), Read: FnOnce(*const u64)> Call<'_, Write, Read> {
    /// # Safety
    ///
    /// The function is `context`'s, and the closures keep to its parameters and results. If
    /// `context` is running, it stands at a safepoint.
    #[inline(always)]
    unsafe fn make(self, context: *mut Context) -> Result<(), Error> {
        let Self {
            function,
            env,
            write,
            read,
        } = self;
        // SAFETY: the caller vouches for the context. `begin` finds room for the arguments, and the
        // engine checks the rest of the frame, which includes the results.
        unsafe {
            let mut entered = Entered::begin(context, function.signature().params.len())?;
            let slots = (*context).calls.base;
            write(slots);
            let status = match entered.native_stack() {
                Some(stack) => stack.run(move || run(context, function, env)),
                None => run(context, function, env),
            };
            if status == Status::Done {
                read(slots);
            }
            entered.end(&mut *context);
            match status {
                Status::Done => Ok(()),
                Status::Failed => Err((*context).take_error()),
            }
        }
    }
}

/// # Safety
///
/// `context` has been entered, and has the arguments of `function` at its base.
#[inline(always)]
unsafe fn run(context: *mut Context, function: &Function, env: u64) -> Status {
    // SAFETY: the caller's promise. Whatever records there are have been published.
    unsafe {
        let engine = || ((*context).operations.run)(context, function, (*context).calls.base, env);
        Context::catch_above(context, (*context).frame, engine)
    }
}

/// # Safety
///
/// Both sides have a word for each of `types`.
#[inline(always)]
unsafe fn copy_canonical(from: *const u64, to: *mut u64, types: &[Type]) {
    for (position, ty) in types.iter().enumerate() {
        // SAFETY: the caller vouches for both. A volatile read keeps this short loop from being
        // vectorised, which would only make it longer.
        unsafe {
            to.add(position)
                .write(ty.canonical(from.add(position).read_volatile()))
        };
    }
}
