//! Calls that wait for async host functions. Dropping the future of one ends it.

use vm_core::{Error, Trap};

use super::context::usage;
use super::instance::Instance;
use super::linker::type_of;
use super::resumable::{Paused, Progress, Stop};
use super::send::{SendLinker, SendStore};
use crate::{Func, HostValues, Module, Value};

impl SendStore {
    /// As [`Context::call`](crate::Context::call), and waits for async host functions.
    ///
    /// # Errors
    ///
    /// As for that.
    pub async fn call_async<P: HostValues, R: HostValues>(
        &mut self,
        function: Func,
        arguments: P,
    ) -> Result<R, Error> {
        let (ty, given) = (function.ty(self)?, type_of::<P, R>());
        if ty != given {
            return Err(usage(format!(
                "the function is {ty}, but was called as {given}"
            )));
        }
        let mut words = vec![0; P::TYPES.len()];
        arguments.write(&mut words);
        let arguments = self.lent_values(P::TYPES, &words);
        let results = self.call_values_async(function, &arguments).await?;
        let words: Vec<_> = results
            .into_iter()
            .map(|value| value.to_bits() as u64)
            .collect();
        Ok(R::read(&words))
    }

    /// As [`Context::call_values`](crate::Context::call_values), and waits for async host functions.
    ///
    /// # Errors
    ///
    /// As for that.
    pub async fn call_values_async(
        &mut self,
        function: Func,
        arguments: &[Value],
    ) -> Result<Vec<Value>, Error> {
        let mut stop = self.begin(function, arguments)?;
        loop {
            let (call, trap) = match self.wait(stop).await? {
                Progress::Finished(results) => return Ok(results),
                Progress::OutOfFuel(call) => (call, Trap::OutOfFuel),
                Progress::Interrupted(call) => (call, Trap::Interrupted),
            };
            stop = call.run(self, Err(trap.into()))?;
        }
    }

    /// As [`Context::start`](crate::Context::start), and waits for async host functions.
    ///
    /// # Errors
    ///
    /// As for that.
    pub async fn start_async(
        &mut self,
        function: Func,
        arguments: &[Value],
    ) -> Result<Progress, Error> {
        let stop = self.begin(function, arguments)?;
        self.wait(stop).await
    }

    async fn wait(&mut self, mut stop: Stop) -> Result<Progress, Error> {
        loop {
            match stop {
                Stop::Reached(progress) => return Ok(progress),
                Stop::Waits(call) => {
                    let results = self.serve().await;
                    stop = call.run(self, results)?;
                }
            }
        }
    }
}

impl Paused {
    /// As [`resume`](Self::resume), and waits for async host functions.
    ///
    /// # Errors
    ///
    /// As for that.
    pub async fn resume_async(self, store: &mut SendStore) -> Result<Progress, Error> {
        let stop = self.go_on(store)?;
        store.wait(stop).await
    }
}

impl SendLinker {
    /// As [`instantiate`](Self::instantiate), with a start function that can wait.
    ///
    /// # Errors
    ///
    /// As for that.
    pub async fn instantiate_async(
        &self,
        store: &mut SendStore,
        module: &Module,
    ) -> Result<Instance, Error> {
        let (instance, start) = self.linker.link(store, module, true)?;
        if let Some(start) = start {
            store.call_values_async(start, &[]).await?;
        }
        Ok(instance)
    }
}
