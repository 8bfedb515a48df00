//! Tags and exceptions, for the embedder.

use vm_core::{Error, Word};

use super::context::Context;
use crate::handles::{Exception, Tag};
use crate::machine::collector::new_exception;
use crate::machine::exceptions::ExnRef;
use crate::types::{FuncType, ValueType};
use crate::value::Value;

impl Tag {
    /// A tag that is unlike any other, for exceptions with values of these types.
    pub fn new(store: &mut Context<'_>, payload: impl IntoIterator<Item = ValueType>) -> Self {
        let ty = FuncType::new(payload, []);
        let id = store.0.host_mut().types.add_plain(&ty);
        Self::of_type(store, id)
    }

    pub(super) fn of_type(store: &mut Context<'_>, id: u32) -> Self {
        let tags = &mut store.0.host_mut().tags;
        tags.push(id);
        let tag = tags.len() as u32 - 1;
        Self(store.stored(tag))
    }

    /// Its type, whose parameters are those of the payload.
    pub fn ty(self, store: &Context<'_>) -> Result<FuncType, Error> {
        Ok(store.0.host().tag_type(store.own(self.0)?).erased())
    }
}

impl Exception {
    /// An exception with the values that `tag` asks for.
    pub fn new(store: &mut Context<'_>, tag: Tag, payload: &[Value]) -> Result<Self, Error> {
        let words = store.words_of(payload, tag.ty(store)?.params())?;
        let tag = store.own(tag.0)?;
        store.check_words(&words, &store.0.host().tag_type(tag).params)?;
        let reference = new_exception(&mut store.0, tag, &words)?;
        Ok(store.held_exception(reference).expect("it was just made"))
    }

    /// Its tag.
    pub fn tag(self, store: &Context<'_>) -> Result<Tag, Error> {
        store.exception_data(self)?;
        let reference = ExnRef::from_bits(self.reference.item);
        Ok(Tag(store.stored(reference.tag())))
    }

    /// Its values.
    pub fn payload(self, store: &Context<'_>) -> Result<Vec<Value>, Error> {
        let ty = self.tag(store)?.ty(store)?;
        Ok(store.held_values(ty.params(), &store.exception_data(self)?.payload))
    }

    /// Keeps it until it is released.
    pub fn hold(self, store: &Context<'_>) -> Result<(), Error> {
        store.exception_data(self)?.is_held.set(true);
        Ok(())
    }

    /// Lets the store free it once no guest reaches it, however often it was held.
    pub fn release(self, store: &Context<'_>) -> Result<(), Error> {
        store.exception_data(self)?.is_held.set(false);
        Ok(())
    }
}

impl Context<'_> {
    /// The error by which a host function throws `exception`, which is then no longer held.
    /// It is an [`ErrorKind::Usage`](crate::ErrorKind::Usage) if that is not of this store.
    pub fn throw(&mut self, exception: Exception) -> Error {
        match exception.release(self) {
            Ok(()) => self.0.throw(ExnRef::from_bits(exception.reference.item)),
            Err(error) => error,
        }
    }

    /// Takes the exception out of an [`ErrorKind::Exception`](crate::ErrorKind::Exception) of
    /// this store. Until then the error keeps it alive.
    pub fn take_exception(&mut self, error: &Error) -> Option<Exception> {
        let reference = self.0.take_exception(error)?;
        self.held_exception(reference)
    }

    /// Limits all exceptions together, each of which counts 64 bytes, and 8 for each value. The
    /// default is 128 MiB. Making one can fail once those in use are within an eighth of it.
    pub fn set_exception_limit(&mut self, bytes: u64) {
        self.0.host_mut().exceptions.set_limit(bytes);
    }

    fn held_exception(&self, reference: ExnRef) -> Option<Exception> {
        match self.held_value(ValueType::ExnRef, reference.to_bits().into()) {
            Value::ExnRef(exception) => exception,
            _ => None,
        }
    }
}
