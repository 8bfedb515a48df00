//! Async host functions.
//!
//! The guest's call of one only leaves a `Request` in the store, and stops. The function itself
//! runs between two runs of the guest, so it can borrow the whole store while it waits.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::sync::Arc;

use vm_core::{Error, HostContext, Trap};

use super::instance::Instance;
use super::instantiate::Definition;
use super::linker::type_of;
use super::send::{SendLinker, SendStore};
use crate::HostValues;
use crate::machine::{Importer, Wasm};
use crate::module::Supplier;

/// Each that calls the guest again is polled on the native stack of those before it.
const MAX_NESTING: u32 = 100;

/// What an async host function returns: `Box::pin(async move { .. })`.
pub type HostFuture<'a, R> = Pin<Box<dyn Future<Output = Result<R, Error>> + Send + 'a>>;

/// From the words of its arguments to those of its results.
type AsyncCall = dyn Fn(AsyncCaller<'_>, Vec<u64>) -> HostFuture<'_, Vec<u64>> + Send + Sync;

struct Request {
    call: Arc<AsyncCall>,
    importer: Importer,
    arguments: Vec<u64>,
}

/// What an async host function can reach: the store, and the instance that imported the function.
pub struct AsyncCaller<'a> {
    store: &'a mut SendStore,
    instance: Instance,
}

impl AsyncCaller<'_> {
    /// The instance that imported the function.
    pub fn instance(&self) -> Instance {
        self.instance.clone()
    }

    /// That instance's first memory, exported or not. It is empty if there is none.
    pub fn memory(&mut self) -> &mut [u8] {
        let memory = self.instance.0.spaces.memories.first().copied();
        let bytes = memory.and_then(|memory| memory.bytes_mut(self.store).ok());
        bytes.unwrap_or_default()
    }
}

impl Drop for AsyncCaller<'_> {
    fn drop(&mut self) {
        // The function may have put another store in this one's place.
        self.store.nesting = self.store.nesting.saturating_sub(1);
    }
}

impl Deref for AsyncCaller<'_> {
    type Target = SendStore;

    fn deref(&self) -> &SendStore {
        self.store
    }
}

impl DerefMut for AsyncCaller<'_> {
    fn deref_mut(&mut self) -> &mut SendStore {
        self.store
    }
}

impl fmt::Debug for AsyncCaller<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncCaller").finish_non_exhaustive()
    }
}

impl SendLinker {
    /// As [`func`](Self::func), for a function that the whole call waits for. Only a
    /// [`SendStore`]'s async calls can do that, and any other fails when it comes to this one.
    pub fn func_async<P: HostValues, R: HostValues>(
        &mut self,
        module: &str,
        name: &str,
        function: impl Fn(AsyncCaller<'_>, P) -> HostFuture<'_, R> + Send + Sync + 'static,
    ) -> &mut Self {
        let call: Arc<AsyncCall> = Arc::new(move |caller, mut words| {
            let results = function(caller, P::read(&words));
            Box::pin(async move {
                words.resize(R::TYPES.len(), 0);
                results.await?.write(&mut words);
                Ok(words)
            })
        });
        let ask = move |cx: &mut HostContext<'_, Wasm>, importer: &Importer, words: &mut [u64]| {
            cx.host_mut().awaited = Some(Box::new(Request {
                call: Arc::clone(&call),
                importer: *importer,
                arguments: words[..P::TYPES.len()].to_vec(),
            }));
            Ok(())
        };
        let definition = Definition::Host(type_of::<P, R>(), Supplier::AsyncHost, Arc::new(ask));
        self.linker.insert(module, name, definition);
        self
    }
}

impl SendStore {
    /// Runs the function that a call has just stopped for, and gives the words of its results.
    pub(super) async fn serve(&mut self) -> Result<Vec<u64>, Error> {
        let awaited = self.0.host_mut().awaited.take();
        let request = awaited.and_then(|awaited| awaited.downcast::<Request>().ok());
        let Request {
            call,
            importer,
            arguments,
        } = *request.expect("nothing else makes a call wait");
        if self.nesting == MAX_NESTING {
            return Err(Trap::StackOverflow.into());
        }
        self.nesting += 1;
        let id = self.0.host().id;
        let caller = AsyncCaller {
            instance: Instance(Arc::clone(&self.0.host().instances[importer.instance])),
            store: self,
        };
        let results = call(caller, arguments).await?;
        // In another store, resuming the call is what fails.
        if self.0.host().id == id {
            self.check_results(&importer, &results)?;
        }
        Ok(results)
    }
}
