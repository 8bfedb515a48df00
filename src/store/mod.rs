//! Instances and everything that they own, on one Vm.

mod async_calls;
mod async_host;
mod caller;
mod calls;
mod context;
mod exceptions;
mod functions;
mod handles;
mod inspect;
mod instance;
mod instantiate;
mod linker;
mod memories;
mod objects;
mod owner;
mod resumable;
mod send;
mod values;

pub use async_host::{AsyncCaller, HostFuture};
pub use caller::Caller;
pub use context::Context;
pub use instance::Instance;
pub use linker::Linker;
pub use owner::Store;
pub use resumable::{Paused, Progress};
pub use send::{SendLinker, SendStore};
