//! Calls that run to their end.

use vm_core::{Error, Machine, Values};

use super::context::Context;
use crate::handles::Func;
use crate::machine::Wasm;
use crate::types::FuncType;
use crate::value::Value;

impl Context<'_> {
    /// Calls a function with Rust values: `()`, one number, [`Vector`](crate::Vector) or [`ExternRef`](crate::ExternRef),
    /// or a tuple of them.
    ///
    /// # Errors
    ///
    /// A trap, an exception, a host function's error, or [`ErrorKind::Usage`] if the function has other types.
    /// The store is still usable after each.
    #[inline]
    pub fn call<P: Values, R: Values>(&mut self, function: Func, arguments: P) -> Result<R, Error> {
        if self.0.host().needs_checks {
            return self.call_with_checks(function, arguments);
        }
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
        let (ty, arguments) = self.prepare(function, arguments)?;
        let mut results = vec![0; ty.result_words()];
        self.0.call_words(function.0, &arguments, &mut results)?;
        Ok(self.held_values(ty.results(), &results))
    }

    /// The function's type, and the words of arguments that fit it.
    pub(super) fn prepare(
        &self,
        function: Func,
        arguments: &[Value],
    ) -> Result<(FuncType, Vec<u64>), Error> {
        let ty = self.type_of(function)?;
        let arguments = self.words_of(arguments, ty.params())?;
        self.check_arguments(function, &arguments)?;
        Ok((ty, arguments))
    }

    /// A refined type can forbid a null `externref`, and one that is returned can be an object.
    #[cold]
    fn call_with_checks<P: Values, R: Values>(
        &mut self,
        function: Func,
        arguments: P,
    ) -> Result<R, Error> {
        let words = arguments.into_words();
        // The call itself refuses other types.
        if P::have_types(Wasm::SPEC, self.0.signature(function.0)?.params()) {
            self.check_arguments(function, words.as_ref())?;
        }
        // SAFETY: they are the words of a `P`, which nothing else has.
        let results: R = self.0.call(function.0, unsafe { P::from_words(words) })?;
        let words = results.into_words();
        if self
            .0
            .signature(function.0)?
            .results()
            .contains(&Wasm::EXTERN_REF)
        {
            self.held_values(self.type_of(function)?.results(), words.as_ref());
        }
        // SAFETY: the same for an `R`.
        Ok(unsafe { R::from_words(words) })
    }
}
