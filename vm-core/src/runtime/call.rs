//! Calls from the host into the guest.

use alloc::format;

use super::context::{Activation, Context};
use super::driver::{self, Start};
use super::entering::activate;
use super::function::Function;
use super::host::HostContext;
use super::release;
use super::request::Callee;
use super::slot::{Slot, default_words, slots_of};
use super::status::Status;
use super::values::{Values, used};
use crate::spec::{Effects, MachineSpec, Type};
use crate::value::is_type;
use crate::{Entry, Error, ErrorKind, HostKind, Machine, SlotValue};

impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// Calls a guest function. Its arguments and its results are each `()`, one value or a tuple,
    /// or any number of values in a `Vec` if the table is `variadic`.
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
        self.call_typed(entry, || default_env(M::SPEC), arguments)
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
        env: impl SlotValue,
        arguments: P,
    ) -> Result<R, Error> {
        check_env(M::SPEC, &env)?;
        self.call_typed(entry, || env.into_slots(), arguments)
    }

    /// As [`call`](Self::call), for a signature that is known only at run time. Each word is the
    /// [`Word`] bits of a value.
    ///
    /// # Errors
    ///
    /// As for [`call`](Self::call), but only the numbers of words can be checked. No bits stand for
    /// an enum, so a function that takes or gives one is refused.
    #[inline]
    #[track_caller]
    pub fn call_words(
        &mut self,
        entry: Entry,
        arguments: &[u64],
        results: &mut [u64],
    ) -> Result<(), Error> {
        self.call_untyped(entry, default_env(M::SPEC), arguments, results)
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
        require_words(M::SPEC, M::SPEC.env.as_slice())?;
        let env = M::SPEC.env.map_or(0, |ty| ty.canonical(env));
        self.call_untyped(entry, [env, 0], arguments, results)
    }

    #[inline]
    #[track_caller]
    fn call_untyped(
        &mut self,
        entry: Entry,
        env: [u64; 2],
        arguments: &[u64],
        results: &mut [u64],
    ) -> Result<(), Error> {
        self.require(Effects::REENTERS, "re-enters");
        let function = self.state().loads.function(entry)?;
        let signature = function.signature();
        require_words(M::SPEC, &signature.params)?;
        require_words(M::SPEC, &signature.results)?;
        if (signature.params.len(), signature.results.len()) != (arguments.len(), results.len()) {
            let (arguments, results) = (arguments.len(), results.len());
            return Err(mismatch(
                function,
                format_args!("{arguments} arguments for {results} results"),
            ));
        }
        let context = self.context.as_ptr();
        // SAFETY: the function is this Vm's, the lengths are its own, and the effect is declared.
        unsafe {
            if (*context).needs_driver(M::SPEC) {
                send(context, &signature.params, arguments);
                call_by_driver(context, function, env, Some(&signature.results))?;
                receive(context, results);
                release::resume_late_panic(context);
                return Ok(());
            }
            let write = |slots| copy_canonical(arguments.as_ptr(), slots, &signature.params);
            let read = |slots| copy_canonical(slots, results.as_mut_ptr(), &signature.results);
            call_engine(context, function, env[0], write, read)
        }
    }

    #[inline]
    #[track_caller]
    fn call_typed<P: Values, R: Values>(
        &mut self,
        entry: Entry,
        env: impl FnOnce() -> [u64; 2],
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
        let (context, arguments, env) = (self.context.as_ptr(), arguments.into_words(), env());
        // SAFETY: the function is this Vm's, the types are its own, and the effect is declared.
        unsafe {
            let (Some(sent), Some(wanted)) = (P::SLOTS, R::SLOTS) else {
                send_values::<P>(context, &signature.params, &arguments);
                let types = R::SLOTS.map(|_| &signature.results[..]);
                call_by_driver(context, function, env, types)?;
                let results = receive_values(context);
                release::resume_late_panic(context);
                return Ok(results);
            };
            let mut results = R::zeros(0);
            let (from, to) = (&arguments.as_ref()[..sent], &mut results.as_mut()[..wanted]);
            if (*context).needs_driver(M::SPEC) {
                call_exactly(context, function, env, from, to)?;
                let results = R::from_words(results);
                release::resume_late_panic(context);
                return Ok(results);
            }
            let write = |slots: *mut u64| slots.copy_from_nonoverlapping(from.as_ptr(), sent);
            let read = |slots: *const u64| slots.copy_to_nonoverlapping(to.as_mut_ptr(), wanted);
            call_engine(context, function, env[0], write, read)?;
            Ok(R::from_words(results))
        }
    }
}

#[inline]
pub(super) fn default_env(spec: &MachineSpec) -> [u64; 2] {
    spec.env.map_or([0; 2], |ty| default_words(spec, ty))
}

#[inline]
pub(super) fn check_env<E: SlotValue>(spec: &MachineSpec, _: &E) -> Result<(), Error> {
    if spec.env.map_or(E::SLOTS == 0, |ty| is_type::<E>(spec, ty)) {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Usage,
        "the environment is not of the table's `env` type",
    ))
}

/// Refuses to make bits into an enum, or an enum into bits.
#[inline]
pub(super) fn require_words(spec: &MachineSpec, types: &[Type]) -> Result<(), Error> {
    match types
        .iter()
        .find(|ty| spec.has_enums && spec.as_enum(**ty).is_some())
    {
        Some(&ty) => Err(Error::new(
            ErrorKind::Usage,
            format!(
                "a {} is an enum, so no word can stand for it",
                spec.type_name(ty)
            ),
        )),
        None => Ok(()),
    }
}

/// Puts words of these types in transit.
///
/// # Safety
///
/// `context` is live, and each word is a slot of its type that has no other owner.
#[inline]
pub(super) unsafe fn send(context: *mut Context, types: &[Type], words: &[u64]) {
    let slots = types.iter().zip(words).map(|(&ty, &bits)| Slot {
        ty,
        bits: ty.canonical(bits),
    });
    // SAFETY: the caller's promise.
    unsafe { (*context).transit.extend(slots) };
}

/// # Safety
///
/// `context` is live, `V` has these types, and the words have no other owner.
#[inline]
pub(super) unsafe fn send_values<V: Values>(
    context: *mut Context,
    types: &[Type],
    words: &V::Words,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let (spec, words) = ((*context).spec(), used::<V>(words));
        let Some(ty) = spec.variadic.filter(|_| V::SLOTS.is_none()) else {
            return send(context, types, words);
        };
        for value in words.chunks(spec.slot_count(ty)) {
            (*context)
                .transit
                .extend(slots_of(spec, ty, [value[0], value[value.len() - 1]]));
        }
    }
}

/// Empties the transit into `words`.
///
/// # Safety
///
/// `context` is live.
#[inline]
pub(super) unsafe fn receive(context: *mut Context, words: &mut [u64]) {
    // SAFETY: the caller's promise.
    let sent = unsafe { (*context).transit.drain(..) };
    for (word, slot) in words.iter_mut().zip(sent) {
        *word = slot.ty.canonical(slot.bits);
    }
}

/// # Safety
///
/// `context` is live, and `V` has the types of what is in transit.
#[inline]
pub(super) unsafe fn receive_values<V: Values>(context: *mut Context) -> V {
    // SAFETY: the caller's promise.
    unsafe {
        let mut words = V::zeros((*context).transit.len());
        receive(context, words.as_mut());
        V::from_words(words)
    }
}

#[cold]
fn mismatch(function: &Function, given: core::fmt::Arguments<'_>) -> Error {
    let name = function.name().escape_debug();
    let signature = function.declared_signature().display(function.unit().spec);
    Error::new(
        ErrorKind::Usage,
        format!("`{name}` is {signature}, but was called with {given}"),
    )
}

/// Makes a call that has been checked. `write` puts the arguments into the slots that it is given, and
/// `read` takes the results from there. Neither runs anything but moves.
///
/// # Safety
///
/// The function is `context`'s, and the closures keep to its parameters and results. If `context` is
/// running, it stands at a safepoint. It does not need the driver.
#[inline(always)]
unsafe fn call_engine(
    context: *mut Context,
    function: &Function,
    env: u64,
    write: impl FnOnce(*mut u64),
    read: impl FnOnce(*const u64),
) -> Result<(), Error> {
    // SAFETY: the caller vouches for the context. `activate` finds room for the arguments, and the
    // engine checks the rest of the frame, which includes the results.
    unsafe {
        let status = activate(context, function.signature().params.len(), |activation| {
            let slots = (*activation).base;
            write(slots);
            let engine = || ((*context).operations.run)(context, function, slots, env);
            let mut status = Context::catch_above(context, (*context).frame, engine);
            if status == Status::Failed && (*context).request.is_some() {
                status = finish_by_driver(context, activation, function);
            }
            if status == Status::Done {
                read(slots);
            }
            status
        })?;
        conclude(context, status)
    }
}

/// Goes on with a call whose engine has stopped, and leaves its results at the activation's base.
///
/// # Safety
///
/// As for `driver::drive`.
#[cold]
unsafe fn finish_by_driver(
    context: *mut Context,
    activation: *mut Activation,
    function: &Function,
) -> Status {
    // SAFETY: the caller's promise. The frame that was at the base had room for the results.
    unsafe {
        let results = &function.signature().results;
        function.pin();
        let status = driver::drive(context, activation, Start::Stopped, Some(results));
        function.unpin();
        receive(
            context,
            core::slice::from_raw_parts_mut(
                (*activation).base,
                if status == Status::Done {
                    results.len()
                } else {
                    0
                },
            ),
        );
        status
    }
}

/// Calls `function` with the values in transit, and leaves its results there.
///
/// # Safety
///
/// The function is `context`'s, and the environment has no other owner. If `context` is running, it
/// stands at a safepoint.
pub(super) unsafe fn call_by_driver(
    context: *mut Context,
    function: &Function,
    env: [u64; 2],
    results: Option<&[Type]>,
) -> Result<(), Error> {
    // SAFETY: the caller's promise.
    unsafe {
        with_callee(context, function, env, |callee| {
            run_driver(context, Start::Call(callee), results)
        })
    }
}

/// As `call_by_driver`, with a word for each parameter and result. They stay out of the transit if they can.
///
/// # Safety
///
/// As for `call_by_driver`, and the arguments have no other owner.
#[inline(always)]
unsafe fn call_exactly(
    context: *mut Context,
    function: &Function,
    env: [u64; 2],
    arguments: &[u64],
    results: &mut [u64],
) -> Result<(), Error> {
    // SAFETY: the caller's promise, and the driver gives slots with room for the frame.
    unsafe {
        let signature = function.signature();
        let write = |slots: Option<*mut u64>| match slots {
            Some(slots) => copy_canonical(arguments.as_ptr(), slots, &signature.params),
            None => send(context, &signature.params, arguments),
        };
        let to = results.as_mut_ptr();
        let read = |slots| copy_canonical(slots, to, &signature.results);
        with_callee(context, function, env, |callee| {
            let work = |activation| driver::drive_exact(context, activation, callee, write, read);
            activate_driver(context, work).inspect_err(|_| {
                write(None);
                release::truncate(context, &raw mut (*context).transit, 0);
            })
        })?;
        if !(*context).transit.is_empty() {
            receive(context, results);
        }
        Ok(())
    }
}

/// Keeps `function` loaded during `run`, which gives an error if the call has not begun.
///
/// # Safety
///
/// As for `call_by_driver`.
#[inline(always)]
unsafe fn with_callee(
    context: *mut Context,
    function: &Function,
    [first, second]: [u64; 2],
    run: impl FnOnce(Callee) -> Result<Status, Error>,
) -> Result<(), Error> {
    // SAFETY: the caller's promise.
    unsafe {
        let spec = (*context).spec();
        let is_enum = spec.env.is_some_and(|ty| spec.as_enum(ty).is_some());
        let (env, info) = if is_enum { (second, first) } else { (first, 0) };
        function.pin();
        let outcome = run(Callee {
            function,
            env,
            info,
        });
        function.unpin();
        outcome
            .inspect_err(|_| release::drop_env(context, info, env))
            .and_then(|status| conclude(context, status))
    }
}

/// Runs an activation of the driver's. With an error it has not begun.
///
/// # Safety
///
/// As for `call_by_driver`, and what `start` names is `context`'s.
pub(super) unsafe fn run_driver(
    context: *mut Context,
    start: Start,
    results: Option<&[Type]>,
) -> Result<Status, Error> {
    // SAFETY: the caller's promise.
    unsafe {
        let work = |activation| driver::drive(context, activation, start, results);
        activate_driver(context, work)
            .inspect_err(|_| release::truncate(context, &raw mut (*context).transit, 0))
    }
}

/// As `activate`, and keeps the extras of the row that has called the host.
///
/// # Safety
///
/// As for `activate`.
#[inline(always)]
unsafe fn activate_driver(
    context: *mut Context,
    work: impl FnOnce(*mut Activation) -> Status,
) -> Result<Status, Error> {
    // SAFETY: the caller's promise.
    unsafe {
        let entries = (*(*context).fiber).entries.len();
        Context::save_extras(context);
        let status = ((*context).check_thread()).and_then(|()| activate(context, 0, work));
        Context::restore_extras(context, entries);
        status
    }
}

/// What the host gets of an activation that has ended.
///
/// # Safety
///
/// `context` is live.
#[inline(always)]
pub(super) unsafe fn conclude(context: *mut Context, status: Status) -> Result<(), Error> {
    // SAFETY: the caller's promise.
    unsafe {
        if (*context).fibers.orphans.is_some() && !(*context).is_running() {
            release::drop_orphans(context);
        }
        if !(*context).exceptions.is_empty() && !(*context).is_running() {
            release::drop_few_exceptions(context);
        }
        if status == Status::Done {
            return Ok(());
        }
        let error = (*context).take_error();
        release::resume_late_panic(context);
        Err(error)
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
