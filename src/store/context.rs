//! Calls and fuel, for a store's owner and for host functions alike.

use std::fmt;

use vm_core::{Error, ErrorKind, HostContext, Values};

use crate::handles::Func;
use crate::machine::Wasm;
use crate::types::{FuncType, ValueType, list};
use crate::value::Value;

/// A store, as both its owner and a host function see it: [`Store`](crate::Store) and
/// [`Caller`](crate::Caller) dereference to this, so either can be passed where it is wanted.
#[repr(transparent)]
pub struct Context<'a>(pub(super) HostContext<'a, Wasm>);

impl<'a> Context<'a> {
    #[inline]
    pub(super) fn wrap<'r>(inner: &'r HostContext<'a, Wasm>) -> &'r Self {
        // SAFETY: `Context` is a transparent wrapper with no invariant of its own.
        unsafe { &*std::ptr::from_ref(inner).cast() }
    }

    #[inline]
    pub(super) fn wrap_mut<'r>(inner: &'r mut HostContext<'a, Wasm>) -> &'r mut Self {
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
        let ty = self.type_of(function)?;
        let arguments = self.words_of(arguments, ty.params())?;
        let mut results = vec![0; ty.results().len()];
        self.0.call_words(function.0, &arguments, &mut results)?;
        Ok(values_of(ty.results(), &results))
    }

    /// The fuel that is left, if [`Config::fuel`](crate::Config::fuel) is on.
    pub fn fuel(&self) -> Option<u64> {
        self.0.fuel()
    }

    /// Replaces the fuel that is left.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if [`Config::fuel`](crate::Config::fuel) is off.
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

    pub(super) fn type_of(&self, function: Func) -> Result<FuncType, Error> {
        Ok(FuncType::from_machine(self.0.signature(function.0)?))
    }

    /// The bits of `value`, once it is known to be a `ty` of this store. Opcodes trust them.
    pub(super) fn bits_of(&self, value: Value, ty: ValueType) -> Result<u64, Error> {
        if value.ty() != ty {
            return Err(usage(format!("expected {ty}, but got {}", value.ty())));
        }
        if let Value::FuncRef(Some(function)) = value {
            self.0.signature(function.0)?;
        }
        Ok(value.to_bits())
    }

    pub(super) fn words_of(
        &self,
        values: &[Value],
        types: &[ValueType],
    ) -> Result<Vec<u64>, Error> {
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

pub(super) fn values_of(types: &[ValueType], words: &[u64]) -> Vec<Value> {
    types
        .iter()
        .zip(words)
        .map(|(&ty, &bits)| Value::from_bits(ty, bits))
        .collect()
}

pub(super) fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message.into())
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}
