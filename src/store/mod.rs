//! Instances and everything that they own, on one Vm.

mod handles;
mod host;
mod instance;
mod linker;
mod objects;
mod table;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::{Deref, DerefMut};

use vm_core::{
    Backtrace, Config, Error, ErrorKind, HostContext, InterruptHandle, Profile, Stats, Values, Vm,
};

pub use handles::{Extern, Func, Global, Memory, Table};
pub use instance::Instance;
pub use linker::{HostFunction, Linker};
pub use objects::Objects;
pub use table::TableView;

use crate::machine::Wasm;
use crate::types::list;
use crate::{Value, ValueType};

/// Owns instances, which can link to one another and are freed together when it is dropped.
///
/// Most of its methods are those of [`Context`].
pub struct Store {
    pub(crate) vm: Vm<Wasm>,
}

impl Store {
    /// An empty store, with the engine and the limits in `config`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unsupported`] if the engine can't run here.
    pub fn new(config: &Config) -> Result<Self, Error> {
        Ok(Self {
            vm: Vm::new(Objects::new(), config)?,
        })
    }

    /// Limits the elements of all tables together. The default is 2<sup>26</sup>.
    pub fn set_table_limit(&mut self, elements: u64) {
        self.vm.host_mut().table_limit = elements;
    }

    /// What stops the guest from another thread, if [`Config::interruptible`] is on.
    pub fn interrupt_handle(&self) -> Option<InterruptHandle> {
        self.vm.interrupt_handle()
    }

    /// What the engine has done so far.
    pub fn stats(&self) -> Stats {
        self.vm.stats()
    }

    /// The opcodes that have run, if [`Config::profile`] is on.
    pub fn profile(&self) -> Option<Profile> {
        self.vm.profile()
    }
}

impl Deref for Store {
    type Target = Context<'static>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        Context::wrap(&self.vm)
    }
}

impl DerefMut for Store {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        Context::wrap_mut(&mut self.vm)
    }
}

/// A store, as both its owner and a host function see it: [`Store`] and [`Caller`] dereference
/// to this, so either can be passed where it is wanted.
#[repr(transparent)]
pub struct Context<'a>(HostContext<'a, Wasm>);

impl<'a> Context<'a> {
    #[inline]
    fn wrap<'r>(inner: &'r HostContext<'a, Wasm>) -> &'r Self {
        // SAFETY: `Context` is a transparent wrapper with no invariant of its own.
        unsafe { &*std::ptr::from_ref(inner).cast() }
    }

    #[inline]
    fn wrap_mut<'r>(inner: &'r mut HostContext<'a, Wasm>) -> &'r mut Self {
        // SAFETY: `Context` is a transparent wrapper with no invariant of its own.
        unsafe { &mut *std::ptr::from_mut(inner).cast() }
    }

    /// Calls a function with Rust values: `()`, one number or [`ExternRef`](crate::ExternRef),
    /// or a tuple of them.
    ///
    /// # Errors
    ///
    /// A trap, a host function's error, or [`ErrorKind::Usage`] if the function has other types.
    /// The store is still usable after each.
    #[inline]
    pub fn call<P: Values, R: Values>(&mut self, function: Func, arguments: P) -> Result<R, Error> {
        self.0.call(function.0, arguments)
    }

    /// Calls a function whose type is only known at run time.
    ///
    /// # Errors
    ///
    /// As for [`Context::call`].
    pub fn call_values(
        &mut self,
        function: Func,
        arguments: &[Value],
    ) -> Result<Vec<Value>, Error> {
        let ty = function.ty(self)?;
        let arguments = self.words_of(arguments, ty.params())?;
        let mut results = vec![0; ty.results().len()];
        self.0.call_words(function.0, &arguments, &mut results)?;
        Ok(values_of(ty.results(), &results))
    }

    /// The fuel that is left, if [`Config::fuel`] is on.
    pub fn fuel(&self) -> Option<u64> {
        self.0.fuel()
    }

    /// Replaces the fuel that is left.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if [`Config::fuel`] is off.
    pub fn set_fuel(&mut self, fuel: u64) -> Result<(), Error> {
        self.0.set_fuel(fuel)
    }

    /// Pays for work that a host function does. It does nothing when fuel is off.
    ///
    /// # Errors
    ///
    /// The trap [`Trap::OutOfFuel`](crate::Trap::OutOfFuel).
    #[inline]
    pub fn charge_fuel(&mut self, fuel: u64) -> Result<(), Error> {
        self.0.charge_fuel(fuel)
    }

    /// The bits of `value`, once it is known to be a `ty` of this store. Opcodes trust them.
    fn bits_of(&self, value: Value, ty: ValueType) -> Result<u64, Error> {
        if value.ty() != ty {
            return Err(usage(format!("expected {ty}, but got {}", value.ty())));
        }
        if let Value::FuncRef(Some(function)) = value {
            self.0.signature(function.0)?;
        }
        Ok(value.to_bits())
    }

    fn words_of(&self, values: &[Value], types: &[ValueType]) -> Result<Vec<u64>, Error> {
        let found = values.iter().map(|value| value.ty());
        if !found.clone().eq(types.iter().copied()) {
            return Err(usage(format!(
                "expected ({}), but got ({})",
                list(types),
                list(found)
            )));
        }
        values
            .iter()
            .map(|&value| self.bits_of(value, value.ty()))
            .collect()
    }
}

fn values_of(types: &[ValueType], words: &[u64]) -> Vec<Value> {
    types
        .iter()
        .zip(words)
        .map(|(&ty, &bits)| Value::from_bits(ty, bits))
        .collect()
}

fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message.into())
}

/// What a host function can reach: the store, and the instance that imported the function.
pub struct Caller<'r, 'a> {
    store: &'r mut Context<'a>,
    instance: usize,
}

impl<'r, 'a> Caller<'r, 'a> {
    #[inline]
    fn new(store: &'r mut Context<'a>, instance: usize) -> Self {
        Self { store, instance }
    }

    /// The instance that imported the function.
    pub fn instance(&self) -> Instance {
        self.store.0.host().instances[self.instance].clone()
    }

    /// That instance's memory, exported or not. It is empty if there is none.
    #[inline]
    pub fn memory(&mut self) -> &mut [u8] {
        match self.store.0.current_memory() {
            Some(memory) => self.store.0.memory_mut(memory),
            None => &mut [],
        }
    }

    /// The guest's calls that are in progress.
    pub fn backtrace(&self) -> Backtrace {
        self.store.0.backtrace()
    }
}

impl<'a> Deref for Caller<'_, 'a> {
    type Target = Context<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.store
    }
}

impl DerefMut for Caller<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.store
    }
}

macro_rules! opaque_debug {
    ($($name:ident $(<$($lifetime:lifetime),*>)?),*) => {$(
        impl fmt::Debug for $name $(<$($lifetime),*>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque_debug!(Store, Context<'_>, Caller<'_, '_>);
