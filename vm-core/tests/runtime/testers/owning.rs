//! The host of the machine whose values own. It can be told to misbehave.

use std::convert::Infallible;
use std::mem::{ManuallyDrop, forget};
use std::rc::Rc;

use vm_core::testing::Witness;
use vm_core::{Engine, Entry, Error, HostContext, Root, Trap};

use super::heap::Heap;

vm_macros::machine!("tests/runtime/testers/owning.toml");

/// Stands in for a fault of an engine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    LeaksText,
    LeaksObject,
    DropsObjectTwice,
    DropsInReverse,
    ThrowsNil,
    LeaksAfterPanic,
}

#[derive(Default)]
pub struct World {
    pub heap: Heap,
    /// It is on one engine, or on all.
    pub fault: Option<(Fault, Option<Engine>)>,
    kept: Option<Value>,
    errors: u32,
}

impl World {
    pub fn with(fault: Fault, engine: Option<Engine>) -> Self {
        Self {
            fault: Some((fault, engine)),
            ..Self::default()
        }
    }

    fn relocate(&mut self, mut root: Root<'_>) {
        if let Some(Item::Cell(address)) = root.get() {
            root.set(Item::Cell(self.heap.relocate(address)));
        }
    }
}

type Context<'a> = HostContext<'a, Owning>;

fn fault(cx: &Context) -> Option<Fault> {
    let (fault, engine) = cx.host().fault?;
    engine
        .is_none_or(|engine| engine == cx.stats().engine)
        .then_some(fault)
}

impl Host for World {
    fn add(cx: &mut Context, a: Value, b: Value) -> Result<Value, Error> {
        match (fault(cx), &a) {
            (_, Value::Bool(_)) => return Err(Trap::message("not addable").into()),
            (Some(Fault::LeaksText), Value::Text(_))
            | (Some(Fault::LeaksObject), Value::Object(_)) => forget(a.clone()),
            (Some(Fault::DropsObjectTwice), Value::Object(witness)) => {
                // SAFETY: a witness owns no memory.
                drop(unsafe { std::ptr::read(witness) })
            }
            (Some(Fault::DropsInReverse), _) => {
                drop((b, a));
                return Ok(Value::Nil);
            }
            (Some(Fault::LeaksAfterPanic), _) => {
                let unguarded = ManuallyDrop::new(b);
                drop(a);
                drop(ManuallyDrop::into_inner(unguarded));
                return Ok(Value::Nil);
            }
            _ => {}
        }
        drop((a, b));
        Ok(Value::Nil)
    }

    fn keep(cx: &mut Context, value: Value) {
        drop(cx.host_mut().kept.replace(value));
    }

    fn reverse(_: &mut Context, values: &mut [Value]) {
        values.reverse();
    }

    fn throw(cx: &mut Context, value: Value) -> Result<Infallible, Error> {
        let is_faulty = fault(cx) == Some(Fault::ThrowsNil) && matches!(value, Value::Float(_));
        Err(if is_faulty {
            cx.throw(Value::Nil)
        } else {
            cx.throw(value)
        })
    }

    fn reenter(cx: &mut Context, callee: Entry, argument: Value) -> Result<Value, Error> {
        cx.call(callee, argument)
    }

    fn read(cx: &mut Context, port: Value) -> Result<Value, Error> {
        if let Value::Int(_) = port {
            return Ok(port);
        }
        drop(port);
        Err(cx.suspend())
    }

    fn allocate(cx: &mut Context) -> u64 {
        cx.host_mut().heap.begin_collection();
        cx.visit_roots(World::relocate);
        for fiber in cx.fibers() {
            cx.visit_fiber_roots(fiber, World::relocate).unwrap();
        }
        cx.host_mut().heap.allocate()
    }

    fn load(cx: &mut Context, cell: u64) -> i64 {
        cx.host().heap.load(cell).into()
    }

    /// One error in three passes the handlers.
    fn to_exception(cx: &mut Context, _: &Error) -> Option<Value> {
        cx.host_mut().errors += 1;
        (!cx.host().errors.is_multiple_of(3)).then(|| Value::Object(Witness::new()))
    }
}
