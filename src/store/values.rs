//! Values as the machine's words, and back. Opcodes trust the words, so all is checked here.

use vm_core::{Error, Word};

use super::context::{Context, usage};
use crate::handles::{Exception, Func, Stored};
use crate::machine::Importer;
use crate::machine::exceptions::{ExceptionData, ExnRef};
use crate::machine::functions::FuncRef;
use crate::types::{DefinedType, ExactType, FuncType, Heap, ValueType, list};
use crate::value::Value;

impl Context<'_> {
    pub(super) fn type_of(&self, function: Func) -> Result<FuncType, Error> {
        Ok(FuncType::from_machine(self.0.signature(function.0)?))
    }

    /// The id of a function's type, if that is refined.
    pub(super) fn refined_type_of(&self, function: Func) -> Option<u32> {
        let functions = &self.0.host().refined_functions;
        functions.reference(function.0).refined_type()
    }

    pub(super) fn defined_type(&self, id: u32) -> &DefinedType {
        self.0.host().types.get(id)
    }

    pub(super) fn exception_data(&self, exception: Exception) -> Result<&ExceptionData, Error> {
        let reference = ExnRef::from_bits(self.own(exception.reference)?);
        let found = self.0.host().exceptions.get(reference);
        let found = found.filter(|found| found.serial == exception.serial);
        found.ok_or_else(|| usage("the exception was not held, and has been freed"))
    }

    /// A value for a host function, whose caller's frame keeps it alive.
    pub(super) fn lent_value(&self, ty: ValueType, bits: u64) -> Value {
        let objects = self.0.host();
        match ty {
            ValueType::FuncRef if bits != 0 => {
                let entry = objects.refined_functions.entry(FuncRef::from_bits(bits));
                Value::FuncRef(Some(Func(entry)))
            }
            ValueType::ExnRef => {
                let found = objects.exceptions.get(ExnRef::from_bits(bits));
                Value::ExnRef(found.map(|found| Exception {
                    reference: self.stored(bits),
                    serial: found.serial,
                }))
            }
            _ => Value::from_bits(ty, bits),
        }
    }

    /// A value for the embedder to keep.
    pub(super) fn held_value(&self, ty: ValueType, bits: u64) -> Value {
        if ty == ValueType::ExnRef
            && let Some(exception) = self.0.host().exceptions.get(ExnRef::from_bits(bits))
        {
            exception.is_held.set(true);
        }
        self.lent_value(ty, bits)
    }

    pub(super) fn lent_values(&self, types: &[ValueType], words: &[u64]) -> Vec<Value> {
        let pairs = types.iter().zip(words);
        pairs
            .map(|(&ty, &bits)| self.lent_value(ty, bits))
            .collect()
    }

    pub(super) fn held_values(&self, types: &[ValueType], words: &[u64]) -> Vec<Value> {
        let pairs = types.iter().zip(words);
        pairs
            .map(|(&ty, &bits)| self.held_value(ty, bits))
            .collect()
    }

    /// The bits of `value`, once it is known to be a `ty` of this store.
    pub(super) fn bits_of(&self, value: Value, ty: ExactType) -> Result<u64, Error> {
        if value.ty() != ty.top {
            return Err(usage(format!("expected {ty}, but got {}", value.ty())));
        }
        let bits = match value {
            Value::FuncRef(Some(function)) => {
                self.0.signature(function.0)?;
                let functions = &self.0.host().refined_functions;
                functions.reference(function.0).to_bits()
            }
            Value::ExnRef(Some(exception)) => {
                self.exception_data(exception)?;
                value.to_bits()
            }
            _ => value.to_bits(),
        };
        self.check_word(bits, ty)?;
        Ok(bits)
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
            .map(|&value| self.bits_of(value, value.ty().into()))
            .collect()
    }

    /// Checks the arguments of a function, which have the plain types that it shows.
    pub(super) fn check_arguments(&self, function: Func, words: &[u64]) -> Result<(), Error> {
        match self.refined_type_of(function) {
            Some(id) => self.check_words(words, &self.defined_type(id).params),
            None => Ok(()),
        }
    }

    /// Checks the results of a host function, which have the plain types that it shows.
    pub(super) fn check_results(&self, importer: &Importer, words: &[u64]) -> Result<(), Error> {
        match importer.refined_type {
            Some(id) => self.check_words(words, &self.defined_type(id).results),
            None => Ok(()),
        }
    }

    /// Checks that values of the types that include `types` have those too.
    pub(super) fn check_words(&self, words: &[u64], types: &[ExactType]) -> Result<(), Error> {
        let mut pairs = words.iter().zip(types);
        pairs.try_for_each(|(&bits, &ty)| self.check_word(bits, ty))
    }

    fn check_word(&self, bits: u64, ty: ExactType) -> Result<(), Error> {
        let types = &self.0.host().types;
        let fits = match ty.heap {
            _ if bits == 0 => ty.nullable,
            Heap::Top => true,
            Heap::Defined(wanted) => match FuncRef::from_bits(bits).refined_type() {
                Some(found) => types.inherits(found, wanted),
                None => types.is_plain_type(wanted, &self.type_of(Func(Word::from_bits(bits)))?),
            },
            Heap::Bottom | Heap::InGroup(_) => false,
        };
        match (fits, bits) {
            (true, _) => Ok(()),
            (false, 0) => Err(usage(format!("expected {ty}, but got null"))),
            (false, _) => Err(usage(format!("expected {ty}, but got another {}", ty.top))),
        }
    }

    pub(super) fn stored<T>(&self, item: T) -> Stored<T> {
        let store = self.0.host().id;
        Stored { store, item }
    }

    /// What is in a handle, if that is of this store.
    pub(super) fn own<T>(&self, handle: Stored<T>) -> Result<T, Error> {
        if handle.store != self.0.host().id {
            return Err(usage("the handle belongs to another store"));
        }
        Ok(handle.item)
    }
}
