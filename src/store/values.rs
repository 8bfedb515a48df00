//! Values as the machine's words, and back. Opcodes trust the words, so all is checked here.

use vm_core::{Error, Word};

use super::context::{Context, usage};
use crate::handles::{Exception, Func, Stored};
use crate::machine::exceptions::{ExceptionData, ExnRef};
use crate::machine::functions::FuncRef;
use crate::machine::gc_ref::GcRef;
use crate::machine::{Importer, function_inherits};
use crate::types::{DefinedType, ExactType, FuncType, Heap, ValueType, list, values_in};
use crate::value::{AnyRef, Value};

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

    /// It is live for as long as nothing collects.
    pub(super) fn internalize(&self, reference: AnyRef) -> Result<GcRef, Error> {
        let found = self.0.host().heap.handles.internalize(reference.into());
        found.ok_or_else(|| {
            usage("the object belongs to another store, or was not held and has been freed")
        })
    }

    /// A value for a host function, whose caller's frame keeps it alive.
    pub(super) fn lent_value(&self, ty: ValueType, all: u128) -> Value {
        let (objects, bits) = (self.0.host(), all as u64);
        match ty {
            ValueType::AnyRef => Value::AnyRef(
                objects
                    .heap
                    .handles
                    .externalize(GcRef::from_bits(bits))
                    .into(),
            ),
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
            _ => Value::from_bits(ty, all),
        }
    }

    /// A value for the embedder to keep.
    pub(super) fn held_value(&self, ty: ValueType, bits: u128) -> Value {
        let (value, objects) = (self.lent_value(ty, bits), self.0.host());
        match value {
            Value::AnyRef(reference) => objects.heap.handles.set_held(reference.into(), true),
            Value::ExternRef(reference) => objects.heap.handles.set_held(reference, true),
            Value::ExnRef(_) => {
                let exception = objects.exceptions.get(ExnRef::from_bits(bits as u64));
                exception.inspect(|exception| exception.is_held.set(true));
            }
            _ => {}
        }
        value
    }

    pub(super) fn lent_values(&self, types: &[ValueType], words: &[u64]) -> Vec<Value> {
        let values = values_in(words, types.iter().copied());
        values.map(|(ty, bits)| self.lent_value(ty, bits)).collect()
    }

    pub(super) fn held_values(&self, types: &[ValueType], words: &[u64]) -> Vec<Value> {
        let values = values_in(words, types.iter().copied());
        values.map(|(ty, bits)| self.held_value(ty, bits)).collect()
    }

    /// The bits of `value`, once it is known to be a `ty` of this store.
    pub(super) fn bits_of(&self, value: Value, ty: ExactType) -> Result<u128, Error> {
        if value.ty() != ty.top {
            return Err(usage(format!("expected {ty}, but got {}", value.ty())));
        }
        let bits = match value {
            Value::FuncRef(Some(function)) => {
                self.0.signature(function.0)?;
                let functions = &self.0.host().refined_functions;
                functions.reference(function.0).to_bits().into()
            }
            Value::AnyRef(reference) => self.internalize(reference)?.to_bits().into(),
            Value::ExnRef(Some(exception)) => {
                self.exception_data(exception)?;
                value.to_bits()
            }
            _ => value.to_bits(),
        };
        self.check_word(bits as u64, ty)?;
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
        let mut words = Vec::with_capacity(values.len());
        for &value in values {
            let bits = self.bits_of(value, value.ty().into())?;
            words.extend(&[bits as u64, (bits >> 64) as u64][..value.ty().words()]);
        }
        Ok(words)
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
        let mut pairs = values_in(words, types.iter().map(|ty| ty.top)).zip(types);
        pairs.try_for_each(|((_, bits), &ty)| self.check_word(bits as u64, ty))
    }

    fn check_word(&self, bits: u64, ty: ExactType) -> Result<(), Error> {
        let fits = match ty.heap {
            _ if bits == 0 => ty.nullable,
            Heap::Top => true,
            _ if ty.top == ValueType::AnyRef => self.object_fits(GcRef::from_bits(bits), ty),
            Heap::Defined(wanted) => function_inherits(&self.0, FuncRef::from_bits(bits), wanted),
            _ => false,
        };
        match (fits, bits) {
            (true, _) => Ok(()),
            (false, 0) => Err(usage(format!("expected {ty}, but got null"))),
            (false, _) => Err(usage(format!("expected {ty}, but got another {}", ty.top))),
        }
    }

    fn object_fits(&self, reference: GcRef, wanted: ExactType) -> bool {
        // SAFETY: it has just come from a handle.
        let heap = match unsafe { reference.as_object() } {
            Some(object) => Heap::Defined(object.shape().ty),
            None if reference.as_i31().is_some() => Heap::I31,
            None => Heap::Top,
        };
        self.0
            .host()
            .types
            .is_subtype(ExactType { heap, ..wanted }, wanted)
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
