//! Calls that can stop and go on. Each runs in a fiber of its own.

use std::fmt;

use vm_core::{Error, FiberOwner, FiberState};

use super::context::{Context, usage};
use crate::handles::Func;
use crate::types::FuncType;
use crate::value::Value;

/// How far a call has come. It pauses only with [`Config::resumable`](crate::Config::resumable).
#[derive(Debug)]
#[must_use = "a call that has paused ends if it is dropped"]
#[non_exhaustive]
pub enum Progress {
    /// It has returned these.
    Finished(Vec<Value>),
    /// It needs more fuel than is left.
    OutOfFuel(Paused),
    /// An [`InterruptHandle`](crate::InterruptHandle) has stopped it.
    Interrupted(Paused),
}

/// A call that can be resumed. Dropping it ends the call, and the store frees it at a later one.
pub struct Paused {
    store: usize,
    fiber: FiberOwner,
    ty: FuncType,
}

/// Why a call has stopped.
pub(super) enum Stop {
    Reached(Progress),
    /// The store's `awaited` says for what.
    Waits(Paused),
}

impl Context<'_> {
    /// Begins a call that pauses, rather than traps, when it runs out of fuel or is interrupted.
    ///
    /// # Errors
    ///
    /// As for [`Context::call`].
    pub fn start(&mut self, function: Func, arguments: &[Value]) -> Result<Progress, Error> {
        self.begin(function, arguments)?.refuse_waiting(self)
    }

    pub(super) fn begin(&mut self, function: Func, arguments: &[Value]) -> Result<Stop, Error> {
        let (ty, arguments) = self.prepare(function, arguments)?;
        let fiber = self.0.spawn(function.0)?;
        let call = Paused {
            store: self.0.host().id,
            fiber: self.0.own_fiber(fiber),
            ty,
        };
        call.run(self, Ok(arguments))
    }
}

impl Paused {
    /// Goes on with the fuel that the store has now.
    ///
    /// # Errors
    ///
    /// As for [`Context::call`], and [`ErrorKind::Usage`](crate::ErrorKind::Usage) in another store.
    pub fn resume(self, store: &mut Context<'_>) -> Result<Progress, Error> {
        self.go_on(store)?.refuse_waiting(store)
    }

    pub(super) fn go_on(self, store: &mut Context<'_>) -> Result<Stop, Error> {
        let debt = self.pay(store)?;
        match store.0.fiber_state(self.fiber.fiber())? {
            _ if debt > 0 => Ok(Stop::Reached(Progress::OutOfFuel(self))),
            FiberState::Finished => self.stopped(store, FiberState::Finished),
            _ => self.run(store, Ok(Vec::new())),
        }
    }

    /// Gives it the words that it waits for, or makes it fail where it stands.
    pub(super) fn run(
        self,
        store: &mut Context<'_>,
        input: Result<Vec<u64>, Error>,
    ) -> Result<Stop, Error> {
        self.pay(store)?;
        let fiber = self.fiber.fiber();
        let state = match input {
            Ok(words) => store.0.resume_words(fiber, &words),
            Err(error) if store.0.fiber_state(fiber)? == FiberState::Finished => Err(error),
            Err(error) => store.0.unwind(fiber, error),
        };
        self.stopped(store, state?)
    }

    /// Pays as much of its debt as there is fuel for, and gives the rest.
    fn pay(&self, store: &mut Context<'_>) -> Result<u64, Error> {
        if self.store != store.0.host().id {
            return Err(usage("the call belongs to another store"));
        }
        store.0.pay_debt(self.fiber.fiber())
    }

    fn stopped(self, store: &mut Context<'_>, state: FiberState) -> Result<Stop, Error> {
        Ok(Stop::Reached(match state {
            FiberState::Waiting => return Ok(Stop::Waits(self)),
            FiberState::Interrupted => Progress::Interrupted(self),
            FiberState::Finished if self.pay(store)? == 0 => {
                let mut words = vec![0; self.ty.result_words()];
                store.0.take_words(self.fiber.fiber(), &mut words)?;
                Progress::Finished(store.held_values(self.ty.results(), &words))
            }
            // No row yields, so it has run out of fuel, or has finished on credit.
            _ => Progress::OutOfFuel(self),
        }))
    }
}

impl Stop {
    fn refuse_waiting(self, store: &mut Context<'_>) -> Result<Progress, Error> {
        match self {
            Self::Reached(progress) => Ok(progress),
            Self::Waits(call) => {
                let error = usage("only an async call can wait for an async host function");
                call.run(store, Err(error))?.refuse_waiting(store)
            }
        }
    }
}

impl fmt::Debug for Paused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Paused").finish_non_exhaustive()
    }
}
