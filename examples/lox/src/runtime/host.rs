//! The slow paths of the table's opcodes. Every value that they are given is live, and is of the
//! kind that the opcode checked for or that its doc requires.

use std::convert::Infallible;
use std::ptr;

use vm_core::HostContext;

use super::caches::Cache;
use super::classes::{Classes, Property};
use super::collector::safepoint;
use super::object::{BoundMethod, Class, Closure, Instance, Object, after};
use super::text::{self, Text};
use super::value::Value;
use super::{Global, NATIVES, Name, Runtime};
use crate::error::RuntimeError;
use crate::machine::{Host, Lox};

type Context<'a> = HostContext<'a, Lox>;
type Result<T> = std::result::Result<T, RuntimeError>;

/// The most fields that an instance is made with room for. It keeps every instance a small object.
const MAX_INLINE_FIELDS: u32 = 32;

/// The fewest fields in a block of their own. That is larger than an instance with no room, so the
/// block is never the next cell after one, where it would pass for inline fields.
const MIN_MOVED_FIELDS: u32 = 4;

impl Host for Runtime {
    fn allocate(cx: &mut Context<'_>, words: usize) -> u64 {
        safepoint(cx);
        let cell = cx.host_mut().heap.allocate(words * size_of::<Value>());
        cell.expose_provenance() as u64
    }

    fn concatenate(cx: &mut Context<'_>, a: Value, b: Value) -> Result<Value> {
        if let (Some(a), Some(b)) = (a.as_object(), b.as_object()) {
            safepoint(cx);
            // SAFETY: both are live strings.
            let joined = unsafe { text::join(&mut cx.host_mut().heap, a, b) };
            return joined.ok_or_else(|| RuntimeError::StringTooLong);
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
        let heap = &mut cx.host_mut().heap;
        // SAFETY: both are live strings, and nothing collects here.
        Ok(unsafe { text::bytes(heap, a.address()) == text::bytes(heap, b.address()) })
    }

    fn print(cx: &mut Context<'_>, value: Value) -> Result<()> {
        charge_for_text(cx, value)?;
        // SAFETY: it is live.
        Ok(unsafe { cx.host_mut().print_line(value) }?)
    }

    fn undefined(cx: &mut Context<'_>, global: *mut Global) -> Result<Infallible> {
        // SAFETY: a global lives as long as the runtime.
        let name = cx.host().spelling(unsafe { (*global).name });
        Err(RuntimeError::UndefinedVariable(name.to_owned()))
    }

    fn new_class(cx: &mut Context<'_>, name: Name) -> Value {
        safepoint(cx);
        let Runtime { heap, classes, .. } = cx.host_mut();
        heap.charge(Classes::FOOTPRINT);
        let class = Class {
            shape: 0,
            capacity: 0,
            arity: 0,
            initializer: Value::ABSENT,
        }
        .place(heap, 0);
        // SAFETY: it was just made.
        unsafe { (*class).shape = classes.add(Value::object(class), name) };
        Value::object(class)
    }

    fn inherit(cx: &mut Context<'_>, class: Value, superclass: Value) {
        let Runtime { heap, classes, .. } = cx.host_mut();
        // SAFETY: both are live classes, and one is new, so they are not the same.
        let (class, superclass) = unsafe {
            (
                &mut *class.address::<Class>(),
                &*superclass.address::<Class>(),
            )
        };
        let methods = classes.definition(superclass.shape).methods.clone();
        heap.charge(methods.allocation_size());
        *classes.methods_mut(class.shape) = methods;
        (class.arity, class.initializer) = (superclass.arity, superclass.initializer);
    }

    fn add_method(cx: &mut Context<'_>, class: Value, method: Value) {
        let runtime = cx.host_mut();
        // SAFETY: they are a live class and a live closure.
        let (class, &Closure { name, arity, .. }) =
            unsafe { (&mut *class.address::<Class>(), &*method.address()) };
        runtime
            .classes
            .methods_mut(class.shape)
            .insert(name, method);
        if runtime.spelling(name) == "init" {
            (class.arity, class.initializer) = (arity, method);
        }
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
                Property::Method(method) => Ok(bind(cx, owner, method)),
            }
        }
    }

    fn set_property(
        cx: &mut Context<'_>,
        owner: Value,
        value: Value,
        site: u32,
        cache: *mut Cache,
    ) {
        // SAFETY: `owner` is a live instance, and has room for the slot by the time it is written.
        unsafe {
            let instance = owner.address::<Instance>();
            let (runtime, shape) = (cx.host_mut(), (*instance).shape);
            let (slot, next_shape) = runtime.classes.store(shape, runtime.caches.name(site));
            runtime
                .caches
                .fill(cache, Cache::field(site, shape, slot, next_shape));
            let class = &mut *runtime.classes.shape(shape).class.address::<Class>();
            class.capacity = (slot + 1).clamp(class.capacity, MAX_INLINE_FIELDS);
            if slot == (*instance).capacity {
                move_fields(cx, instance);
            }
            *(*instance).fields.add(slot as usize) = value;
            (*instance).shape = next_shape;
        }
    }

    fn bind_super(
        cx: &mut Context<'_>,
        receiver: Value,
        class: Value,
        name: Name,
    ) -> Result<Value> {
        // SAFETY: it is a live class.
        let shape = unsafe { (*class.address::<Class>()).shape };
        match cx.host().property(shape, name)? {
            Property::Method(method) => Ok(bind(cx, receiver, method)),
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
                args[0] = instantiate(cx, class);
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
    fn property(&self, shape: u32, name: Name) -> Result<Property> {
        let undefined = || RuntimeError::UndefinedProperty(self.spelling(name).to_owned());
        self.classes.property(shape, name).ok_or_else(undefined)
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

fn bind(cx: &mut Context<'_>, receiver: Value, method: Value) -> Value {
    safepoint(cx);
    Value::object(BoundMethod { receiver, method }.place(&mut cx.host_mut().heap, 0))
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
/// `class` is reachable from a frame.
unsafe fn instantiate(cx: &mut Context<'_>, class: *mut Class) -> Value {
    safepoint(cx);
    // SAFETY: the class survived, and the instance was just made.
    unsafe {
        let Class {
            shape, capacity, ..
        } = *class;
        let instance = Instance {
            shape,
            capacity,
            fields: ptr::null_mut(),
        };
        let instance = instance.place(
            &mut cx.host_mut().heap,
            capacity as usize * size_of::<Value>(),
        );
        (*instance).fields = after(instance);
        Value::object(instance)
    }
}

/// Doubles the room of an instance that is full.
///
/// # Safety
///
/// `instance` is reachable from a frame.
unsafe fn move_fields(cx: &mut Context<'_>, instance: *mut Instance) {
    safepoint(cx);
    // SAFETY: the instance survived, and the new block is fresh and the larger.
    unsafe {
        let Instance {
            capacity, fields, ..
        } = &mut *instance;
        let doubled = MIN_MOVED_FIELDS.max(2 * *capacity);
        let block = cx
            .host_mut()
            .heap
            .allocate(doubled as usize * size_of::<Value>())
            .cast();
        ptr::copy_nonoverlapping(*fields, block, *capacity as usize);
        (*capacity, *fields) = (doubled, block);
    }
}
