//! Structs and arrays, for the embedder.

use std::sync::Arc;

use vm_core::Error;

use super::context::{Context, usage};
use super::instance::Instance;
use crate::machine::collector::{self, Kept};
use crate::machine::gc_ref::LiveObject;
use crate::machine::handles::MAX_HEAP_BYTES;
use crate::types::{Composite, Field};
use crate::value::{AnyRef, Referent, Value};

impl AnyRef {
    /// What it refers to.
    pub fn referent(self, store: &Context<'_>) -> Result<Referent, Error> {
        let reference = store.internalize(self)?;
        // SAFETY: it has just come from a handle.
        Ok(
            match (
                unsafe { reference.as_object() },
                reference.as_i31(),
                reference.as_host(),
            ) {
                (Some(array), ..) if array.shape().is_array() => Referent::Array(array.len()),
                (Some(object), ..) => {
                    Referent::Struct(store.defined_type(object.shape().ty).fields.len() as u32)
                }
                (_, Some(value), _) => Referent::I31(value),
                (.., Some(id)) => Referent::Host(id),
                _ => Referent::Null,
            },
        )
    }

    /// A field of a struct, or an element of an array. A packed one is extended with zeros.
    pub fn get(self, store: &Context<'_>, index: u32) -> Result<Value, Error> {
        let (field, place) = store.field_of(store.live_object(self)?, index)?;
        let mut bytes = [0; 16];
        // SAFETY: it is a part of a live object.
        bytes[..place.len()].copy_from_slice(unsafe { &*place });
        Ok(store.held_value(field.ty.top, u128::from_le_bytes(bytes)))
    }

    /// Changes one. That is an error if it is immutable or has another type.
    pub fn set(self, store: &mut Context<'_>, index: u32, value: Value) -> Result<(), Error> {
        let object = store.live_object(self)?;
        let (field, _) = store.field_of(object, index)?;
        if !field.mutable {
            return Err(usage("the field is immutable"));
        }
        store.write_field(object, index, store.bits_of(value, field.ty)?)
    }

    /// Keeps its object until it is released.
    pub fn hold(self, store: &Context<'_>) -> Result<(), Error> {
        store.set_held(self, true)
    }

    /// Lets the store free its object once no guest reaches it, however often it was held.
    pub fn release(self, store: &Context<'_>) -> Result<(), Error> {
        store.set_held(self, false)
    }
}

impl Instance {
    /// A struct or an array of the type at index `ty` of its module, with these fields or elements.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`](crate::ErrorKind::Usage) if the values don't suit the type, and
    /// [`ErrorKind::Limit`](crate::ErrorKind::Limit) if the heap is full.
    pub fn new_object(
        &self,
        store: &mut Context<'_>,
        ty: u32,
        values: &[Value],
    ) -> Result<AnyRef, Error> {
        let own = store.0.host().instances.get(self.0.position);
        if !own.is_some_and(|own| Arc::ptr_eq(own, &self.0)) {
            return Err(usage("the instance belongs to another store"));
        }
        let defined = self
            .0
            .type_ids
            .get(ty as usize)
            .map(|&id| (id, store.defined_type(id)));
        let Some((id, defined)) = defined.filter(|(_, it)| it.composite != Composite::Func) else {
            return Err(usage(format!(
                "the module's type {ty} is no struct or array"
            )));
        };
        let (len, fields) = (u32::try_from(values.len()), &defined.fields);
        let Some(len) = len
            .ok()
            .filter(|_| defined.composite == Composite::Array || values.len() == fields.len())
        else {
            return Err(usage(format!(
                "the type can't have {} values",
                values.len()
            )));
        };
        let pairs = values.iter().zip(fields.iter().cycle());
        let bits: Vec<_> = pairs
            .map(|(&value, field)| store.bits_of(value, field.ty))
            .collect::<Result<_, _>>()?;
        let kept: Vec<Kept> = values
            .iter()
            .zip(&bits)
            .map(|(value, &bits)| (value.ty(), bits as u64))
            .collect();

        let objects = store.0.host_mut();
        // SAFETY: an object's type has a shape, which lives as long as the heap.
        let shape = unsafe { &*objects.heap.shape(id, &objects.types) };
        let object = collector::new_object(&mut store.0, shape, len, &kept)?;
        (0..)
            .zip(bits)
            .try_for_each(|(index, bits)| store.write_field(object, index, bits))?;
        let reference = AnyRef::from(store.0.host().heap.handles.externalize(object.reference()));
        reference.hold(store).map(|()| reference)
    }
}

impl Context<'_> {
    /// Limits all structs and arrays together, to at most 16 GiB. The default is 1 GiB. Making one can fail once
    /// those in use are within an eighth of it.
    pub fn set_heap_limit(&mut self, bytes: u64) {
        self.0.host_mut().heap.limit = bytes.min(MAX_HEAP_BYTES).try_into().unwrap_or(usize::MAX);
    }

    /// Frees the structs, arrays and exceptions that nothing reaches, and gives the bytes that the structs and arrays
    /// that are left count for. The store also does this by itself.
    pub fn collect_garbage(&mut self) -> u64 {
        collector::collect(&mut self.0, &[]);
        self.0.host().heap.bytes() as u64
    }

    fn set_held(&self, reference: AnyRef, is_held: bool) -> Result<(), Error> {
        self.internalize(reference)?;
        self.0
            .host()
            .heap
            .handles
            .set_held(reference.into(), is_held);
        Ok(())
    }

    fn live_object(&self, reference: AnyRef) -> Result<LiveObject, Error> {
        // SAFETY: it has just come from a handle, and no caller collects.
        unsafe { self.internalize(reference)?.as_object() }
            .ok_or_else(|| usage("the reference is to no struct or array"))
    }

    fn field_of(&self, object: LiveObject, index: u32) -> Result<(Field, *mut [u8]), Error> {
        let fields = &self.defined_type(object.shape().ty).fields;
        let found = match object.shape().is_array() {
            true => (index < object.len()).then_some((fields[0], index as usize)),
            false => fields.get(index as usize).map(|&field| (field, 0)),
        };
        let (field, position) =
            found.ok_or_else(|| usage(format!("the object has nothing at index {index}")))?;
        let bytes = field.bytes as usize;
        Ok((
            field,
            object.part(field.offset as usize + position * bytes, bytes),
        ))
    }

    fn write_field(&mut self, object: LiveObject, index: u32, bits: u128) -> Result<(), Error> {
        let (_, place) = self.field_of(object, index)?;
        // SAFETY: it is a part of a live object, to which there is no other reference.
        unsafe { &mut *place }.copy_from_slice(&bits.to_le_bytes()[..place.len()]);
        Ok(())
    }
}
