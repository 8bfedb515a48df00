//! The slow paths of the table's opcodes. Every value that they are given is live, and is of the
//! kind that the opcode checked for or that its doc requires.

use std::convert::Infallible;
use std::ptr;

use vm_core::HostContext;

use super::caches::Cache;
use super::collector::allocating;
use super::heap::Heap;
use super::object::{BoundMethod, Class, Closure, Instance, after};
use super::quota::Refusal;
use super::shapes::{Property, Shape};
use super::text::{self, Text};
use super::trie::Trie;
use super::value::Value;
use super::{Global, NATIVES, Name, Runtime};
use crate::error::RuntimeError;
use crate::machine::{Host, Lox};

type Context<'a> = HostContext<'a, Lox>;
type Result<T> = std::result::Result<T, RuntimeError>;
type Allocated<T> = std::result::Result<T, Refusal>;

/// The most fields that an instance is made with room for. It keeps every instance a small object.
const MAX_INLINE_FIELDS: u32 = 32;

/// The fewest fields in a block of their own. That is larger than an instance with no room, so the
/// block is never the next cell after one, where it would pass for inline fields.
const MIN_MOVED_FIELDS: u32 = 4;

impl Host for Runtime {
    fn allocate(cx: &mut Context<'_>, words: usize) -> Result<u64> {
        let cell = allocating(cx, move |runtime| {
            runtime.heap.allocate(words * size_of::<Value>())
        })?;
        Ok(cell.expose_provenance() as u64)
    }

    #[inline]
    fn concatenate(cx: &mut Context<'_>, a: Value, b: Value) -> Result<Value> {
        if let (Some(a), Some(b)) = (a.as_object::<Text>(), b.as_object::<Text>()) {
            // SAFETY: both are live strings, and inputs.
            unsafe {
                if ((*a).len + (*b).len) as usize > text::MAX_LEN {
                    return Err(RuntimeError::StringTooLong);
                }
                return allocating(cx, move |runtime| text::join(&mut runtime.heap, a, b));
            }
        }
        match (a.as_number(), b.as_number()) {
            (Some(_), Some(_)) => Ok(Value::number(f64::NAN)),
            _ => Err(RuntimeError::NotAddable),
        }
    }

    fn same_text(cx: &mut Context<'_>, a: Value, b: Value) -> Result<bool> {
        // SAFETY: both are live strings.
        if unsafe { (*a.address::<Text>()).len != (*b.address::<Text>()).len } {
            return Ok(false);
        }
        charge_for_text(cx, a)?;
        charge_for_text(cx, b)?;
        // SAFETY: both are live strings of one length, and inputs.
        allocating(cx, move |runtime| unsafe {
            text::equal(&mut runtime.heap, a.address(), b.address())
        })
    }

    fn print(cx: &mut Context<'_>, value: Value) -> Result<()> {
        let Some(text) = value.as_object() else {
            // SAFETY: it is live.
            return Ok(unsafe { cx.host_mut().print_line(value) }?);
        };
        charge_for_text(cx, value)?;
        // SAFETY: it is live and an input, and nothing collects once the bytes are found.
        let bytes = allocating(cx, move |runtime| unsafe {
            text::bytes(&mut runtime.heap, text)
        })?;
        Ok(cx.host_mut().print_bytes(bytes)?)
    }

    fn undefined(cx: &mut Context<'_>, global: *mut Global) -> Result<Infallible> {
        // SAFETY: a global lives as long as the runtime.
        let name = cx.host().spelling(unsafe { (*global).name });
        Err(RuntimeError::UndefinedVariable(name.to_owned()))
    }

    fn new_class(cx: &mut Context<'_>, name: Name) -> Result<Value> {
        allocating(cx, move |Runtime { heap, shapes, .. }| {
            let class = Class {
                shape: 0,
                capacity: 0,
                arity: 0,
                name,
                initializer: Value::ABSENT,
                methods: Trie::EMPTY,
            };
            let class = heap.place(class, 0)?;
            // SAFETY: it was just made.
            unsafe { (*class).shape = shapes.add_root(heap, class)? };
            Ok(Value::object(class))
        })
    }

    fn inherit(_: &mut Context<'_>, class: Value, superclass: Value) {
        // SAFETY: both are live classes, and one is new, so they are not the same.
        let (class, superclass) = unsafe {
            (
                &mut *class.address::<Class>(),
                &*superclass.address::<Class>(),
            )
        };
        class.methods = superclass.methods;
        (class.arity, class.initializer) = (superclass.arity, superclass.initializer);
    }

    fn add_method(cx: &mut Context<'_>, class: Value, method: Value) -> Result<()> {
        // SAFETY: they are a live class and a live closure, and inputs.
        unsafe {
            let (class, &Closure { name, arity, .. }) =
                (class.address::<Class>(), &*method.address());
            (*class).methods = allocating(cx, move |runtime| {
                (*class).methods.with(&mut runtime.heap, name, method)
            })?;
            if cx.host().spelling(name) == "init" {
                ((*class).arity, (*class).initializer) = (arity, method);
            }
        }
        Ok(())
    }

    fn get_property(
        cx: &mut Context<'_>,
        owner: Value,
        site: u32,
        cache: *mut Cache,
    ) -> Result<Value> {
        let runtime = cx.host_mut();
        // SAFETY: `owner` is a live instance, which has the fields of its shape.
        unsafe {
            let Instance { shape, fields, .. } = *owner.address();
            match runtime.property(shape, runtime.caches.name(site))? {
                Property::Field { slot } => {
                    runtime
                        .caches
                        .fill(cache, Cache::field(site, shape, slot, shape));
                    Ok(*fields.add(slot as usize))
                }
                Property::Method(method) => bind(cx, owner, method),
            }
        }
    }

    fn set_property(
        cx: &mut Context<'_>,
        owner: Value,
        value: Value,
        site: u32,
        cache: *mut Cache,
    ) -> Result<()> {
        // SAFETY: `owner` is a live instance and an input, and has room for the slot by the time
        // it is written.
        unsafe {
            let instance = owner.address::<Instance>();
            let (shape, name) = ((*instance).shape, cx.host().caches.name(site));
            let (slot, next_shape) = match cx.host().shapes.slot(shape, name) {
                Some(slot) => (slot, shape),
                None => allocating(cx, move |runtime| runtime.prepare_field(instance, name))?,
            };
            cx.host_mut()
                .caches
                .fill(cache, Cache::field(site, shape, slot, next_shape));
            *(*instance).fields.add(slot as usize) = value;
            (*instance).shape = next_shape;
        }
        Ok(())
    }

    fn bind_super(
        cx: &mut Context<'_>,
        receiver: Value,
        class: Value,
        name: Name,
    ) -> Result<Value> {
        // SAFETY: it is a live class.
        match unsafe { cx.host().property((*class.address::<Class>()).shape, name) }? {
            Property::Method(method) => bind(cx, receiver, method),
            Property::Field { .. } => unreachable!("a class's own shape has no fields"),
        }
    }

    fn find_callee(cx: &mut Context<'_>, args: &mut [Value]) -> Result<Value> {
        let callee = args[0];
        // SAFETY: the callee is live, and stays in the window until the instance holds its class.
        unsafe {
            if callee.as_object::<Closure>().is_some() {
                check_arity(callee, args)
            } else if let Some(bound) = callee.as_object::<BoundMethod>() {
                args[0] = (*bound).receiver;
                check_arity((*bound).method, args)
            } else if let Some(class) = callee.as_object::<Class>() {
                args[0] = allocating(cx, move |runtime| instantiate(&mut runtime.heap, class))?;
                check_arity((*class).initializer, args)
            } else if let Some(index) = callee.as_native() {
                args[0] = NATIVES[usize::from(index)].1(cx.host(), &args[1..]);
                Ok(Value::ABSENT)
            } else {
                Err(RuntimeError::NotCallable)
            }
        }
    }

    fn find_method(
        cx: &mut Context<'_>,
        args: &mut [Value],
        owner: Value,
        site: u32,
        cache: *mut Cache,
        field: *mut Cache,
    ) -> Result<Value> {
        let runtime = cx.host_mut();
        // SAFETY: `owner` is a live instance or class. Both start with a shape, and only an
        // instance's has fields.
        unsafe {
            let shape = *owner.address::<u32>();
            match runtime.property(shape, runtime.caches.name(site))? {
                Property::Method(method) => {
                    check_arity(method, args)?;
                    let entry = (*method.address::<Closure>()).entry;
                    runtime
                        .caches
                        .fill(cache, Cache::method(site, shape, entry, method));
                    Ok(method)
                }
                Property::Field { slot } => {
                    runtime
                        .caches
                        .overwrite(field, Cache::field(site, shape, slot, shape));
                    args[0] = *(*owner.address::<Instance>()).fields.add(slot as usize);
                    Self::find_callee(cx, args)
                }
            }
        }
    }
}

impl Runtime {
    /// # Safety
    ///
    /// A live instance or class has the shape.
    unsafe fn property(&self, shape: u32, name: Name) -> Result<Property> {
        let undefined = || RuntimeError::UndefinedProperty(self.spelling(name).to_owned());
        // SAFETY: the caller vouches for the shape.
        unsafe { self.shapes.property(shape, name) }.ok_or_else(undefined)
    }

    /// Makes room for a field that an instance lacks. Gives its slot and the next shape, which a
    /// collection would free until the instance has it.
    ///
    /// # Safety
    ///
    /// `instance` is live.
    unsafe fn prepare_field(
        &mut self,
        instance: *mut Instance,
        name: Name,
    ) -> Allocated<(u32, u32)> {
        // SAFETY: so is its class.
        unsafe {
            let &Shape {
                class,
                field_count: slot,
                ..
            } = self.shapes.get((*instance).shape);
            (*class).capacity = (slot + 1).clamp((*class).capacity, MAX_INLINE_FIELDS);
            if slot == (*instance).capacity {
                move_fields(&mut self.heap, &mut *instance)?;
            }
            Ok((
                slot,
                self.shapes
                    .extend(&mut self.heap, (*instance).shape, name)?,
            ))
        }
    }
}

/// Takes fuel for reading a string's bytes, which a few joins can make very many.
fn charge_for_text(cx: &mut Context<'_>, value: Value) -> Result<()> {
    // SAFETY: it is live.
    let len = value
        .as_object::<Text>()
        .map_or(0, |text| unsafe { (*text).len });
    cx.charge_fuel(u64::from(len / 16))
        .map_err(RuntimeError::OutOfFuel)
}

fn bind(cx: &mut Context<'_>, receiver: Value, method: Value) -> Result<Value> {
    allocating(cx, move |runtime| {
        runtime.heap.place(BoundMethod { receiver, method }, 0)
    })
    .map(Value::object)
}

/// Gives `closure` back if it takes the arguments in a call's window.
///
/// # Safety
///
/// It is a live closure, or `ABSENT` for the initializer of a class that has none.
unsafe fn check_arity(closure: Value, window: &[Value]) -> Result<Value> {
    // SAFETY: it is live.
    let expected = closure
        .as_object::<Closure>()
        .map_or(0, |closure| unsafe { (*closure).arity });
    match window.len() - 1 {
        got if got == expected as usize => Ok(closure),
        got => Err(RuntimeError::Arity { expected, got }),
    }
}

/// # Safety
///
/// `class` is live.
unsafe fn instantiate(heap: &mut Heap, class: *mut Class) -> Allocated<Value> {
    // SAFETY: the class is live, and the instance was just made.
    unsafe {
        let Class {
            shape, capacity, ..
        } = *class;
        let instance = Instance {
            shape,
            capacity,
            fields: ptr::null_mut(),
        };
        let instance = heap.place(instance, capacity as usize * size_of::<Value>())?;
        (*instance).fields = after(instance);
        Ok(Value::object(instance))
    }
}

/// Doubles the room of an instance that is full.
///
/// # Safety
///
/// `instance` is live.
unsafe fn move_fields(heap: &mut Heap, instance: &mut Instance) -> Allocated<()> {
    let Instance {
        capacity, fields, ..
    } = instance;
    let doubled = MIN_MOVED_FIELDS.max(2 * *capacity);
    let block = heap.allocate(doubled as usize * size_of::<Value>())?.cast();
    // SAFETY: its fields are live, and the new block is fresh and the larger.
    unsafe { ptr::copy_nonoverlapping(*fields, block, *capacity as usize) };
    (*capacity, *fields) = (doubled, block);
    Ok(())
}
