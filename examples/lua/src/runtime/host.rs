//! The table's `[host.fn]`s.

use std::convert::Infallible;

use smallvec::SmallVec;
use vm_core::{Entry, Error};

use super::index::{self, Found};
use super::loops::{self, Loop};
use super::results::MAX_VALUES;
use super::{
    Cx, Result, State, call, collect, concatenate, fail, hooks, link, names, native, operators,
    threads,
};
use crate::compiler::{Reason, Rest};
use crate::heap::event::Event;
use crate::heap::nodes::Node;
use crate::heap::object::{Closure, Thread};
use crate::heap::shape::{Cache, Origin};
use crate::heap::string::Str;
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::machine::Host;
use crate::number;
use vm_heap::Run;

/// Asks the running row to call a metamethod with so many arguments, and perhaps through a relay.
#[inline(always)]
fn done_or_pending(
    cx: &mut Cx,
    found: Found<Value>,
    argc: u16,
    relay: Option<Reason>,
) -> Result<Value> {
    let (method, receiver) = match found {
        Found::Done(value) => return Ok(value),
        Found::Method(method, receiver) => (method, receiver),
    };
    cx.host_mut().receiver = receiver;
    let direct = operators::pending(cx, method, argc.into())?;
    relay.map_or(Ok(direct), |reason| {
        link::relay(cx, reason, argc).map(Value::Pending)
    })
}

/// The usual case of that: a table's own metamethod, which is a function whose code is known.
#[inline(always)]
fn pending_at_once(
    state: &mut State,
    table: Gc<Table>,
    event: Event,
    argc: usize,
    relay: Option<Reason>,
) -> Option<Value> {
    let method = state
        .heap
        .metamethod(table.metatable(), event)?
        .as_function()?;
    let entry = match relay {
        Some(reason) => state.codes.relays[reason as usize]?,
        None => link::known(method, argc)?,
    };
    (state.callee, state.receiver) = (method.into(), table.into());
    Some(Value::Pending(entry))
}

#[inline(never)]
fn operate(cx: &mut Cx, event: Event, a: Value, b: Value, relay: Option<Reason>) -> Result<Value> {
    let found = operators::operate(cx, event, a, b)?;
    done_or_pending(cx, found, 2, relay)
}

#[inline(never)]
fn index(cx: &mut Cx, object: Value, key: Value) -> Result<Value> {
    let found = index::find(cx, object, key)?;
    done_or_pending(cx, found, 2, None)
}

#[inline(never)]
fn assign(cx: &mut Cx, object: Value, key: Value, value: Value) -> Result<Value> {
    let found = match index::store(cx, object, key, value)? {
        Found::Done(()) => return Ok(Value::Nil),
        Found::Method(method, receiver) => Found::Method(method, receiver),
    };
    done_or_pending(cx, found, 3, Some(Reason::Assignment))
}

impl Host for State {
    fn allocate(cx: &mut Cx, run: *mut Run, bytes: usize) -> usize {
        let (cell, is_due) = cx.host_mut().heap.allocate_regardless(bytes);
        Gc::new(run).is_due |= is_due;
        cell.expose_provenance()
    }

    fn attend(cx: &mut Cx, run: *mut Run) -> Result<()> {
        collect::poll(cx)?;
        let outcome = collect::allocating(cx, |state| state.heap.check_room());
        Gc::new(run).is_due = outcome.is_err();
        outcome
    }

    fn remember(cx: &mut Cx, object: Value) {
        cx.host_mut().heap.touch(object);
    }

    fn link(cx: &mut Cx, args: &mut [Value], is_open: bool) -> Result<Entry> {
        link::link(cx, args, is_open)
    }

    #[inline]
    fn native0(cx: &mut Cx, function: Value) -> Result<Value> {
        native::run(cx, function, &[])
    }

    #[inline]
    fn native1(cx: &mut Cx, function: Value, a: Value) -> Result<Value> {
        native::run(cx, function, &[a])
    }

    #[inline]
    fn native2(cx: &mut Cx, function: Value, a: Value, b: Value) -> Result<Value> {
        native::run(cx, function, &[a, b])
    }

    #[inline]
    fn native3(cx: &mut Cx, function: Value, a: Value, b: Value, c: Value) -> Result<Value> {
        native::run(cx, function, &[a, b, c])
    }

    #[inline]
    fn native4(
        cx: &mut Cx,
        function: Value,
        a: Value,
        b: Value,
        c: Value,
        d: Value,
    ) -> Result<Value> {
        native::run(cx, function, &[a, b, c, d])
    }

    fn native(cx: &mut Cx, args: &[Value], rest: u8) -> Result<Value> {
        let results = &mut cx.host_mut().results;
        let all: SmallVec<[Value; 16]> = match args[1..].split_last() {
            _ if rest == Rest::All as u8 => SmallVec::from_slice(results.all()),
            Some((&first, others)) if rest == Rest::Open as u8 => others
                .iter()
                .chain(&*results.starting_with(first))
                .copied()
                .collect(),
            _ => return native::run(cx, args[0], &args[1..]),
        };
        call::holding(cx, &all, |cx| native::run(cx, args[0], &all))
    }

    fn native_stopping(cx: &mut Cx, args: &[Value], rest: u8) -> Result<Value> {
        <Self as Host>::native(cx, args, rest)
    }

    fn prepend(cx: &mut Cx, second: Value) -> Result<()> {
        let count = cx.host().results.count;
        if count as usize >= MAX_VALUES {
            return Err(fail::here(cx, "stack overflow"));
        }
        let results = &mut cx.host_mut().results;
        results.starting_with(second);
        results.prepend(&[Value::Nil]);
        cx.charge_fuel((count / 4).into())
    }

    fn pack(cx: &mut Cx, first: Value, skipped: u32) -> Result<Value> {
        let state = cx.host_mut();
        let values = state
            .results
            .starting_with(first)
            .get(skipped as usize..)
            .unwrap_or_default();
        let (count, list) = (values.len(), state.heap.list(values)?.into());
        cx.charge_fuel(count as u64 / 4)?;
        call::holding(cx, &[list], collect::poll)?;
        Ok(list)
    }

    fn unpack(cx: &mut Cx, list: Value) -> Result<Value> {
        // A debugger can replace it.
        let values = list.as_table().map_or(&mut [][..], Gc::item_list);
        cx.charge_fuel(values.len() as u64 / 4)?;
        cx.host_mut().results.set(values);
        Ok(values.first().copied().into())
    }

    #[inline]
    fn operate(cx: &mut Cx, event: u8, a: Value, b: Value) -> Result<Value> {
        let event = Event::ALL[usize::from(event)];
        let relay = matches!(event, Event::Eq | Event::Lt | Event::Le).then_some(Reason::Test);
        let table = a
            .as_table()
            .filter(|_| event != Event::Eq || b.as_table().is_some() && !a.is_same(b));
        match table.and_then(|table| pending_at_once(cx.host_mut(), table, event, 2, relay)) {
            Some(pending) => Ok(pending),
            None => operate(cx, event, a, b, relay),
        }
    }

    fn modulo(_: &mut Cx, x: f64, y: f64) -> f64 {
        number::modulo(x, y)
    }

    fn power(_: &mut Cx, x: f64, y: f64) -> f64 {
        x.powf(y)
    }

    fn curve(_: &mut Cx, function: *mut Closure, x: f64) -> f64 {
        let native = Gc::new(function).prototype().native;
        native.and_then(|it| it.curve).map_or(x, |curve| curve(x))
    }

    fn random(cx: &mut Cx) -> f64 {
        cx.host_mut().generator().float()
    }

    fn random_between(cx: &mut Cx, low: i64, high: i64) -> i64 {
        cx.host_mut().generator().between(low, high)
    }

    fn order(cx: &mut Cx, a: *mut Str, b: *mut Str) -> Result<i32> {
        operators::order(cx, Gc::new(a), Gc::new(b)).map(|order| order as i32)
    }

    fn join(cx: &mut Cx, parts: &[Value]) -> Result<Value> {
        concatenate::join(cx, parts)
    }

    fn join_objects(cx: &mut Cx, parts: &[Value]) -> Result<Entry> {
        let Value::Pending(entry) = concatenate::join_objects(cx, parts)? else {
            unreachable!("it asks for a call")
        };
        Ok(entry)
    }

    fn substring(cx: &mut Cx, text: *mut Str, start: u32, end: u32) -> Result<Value> {
        collect::poll(cx)?;
        cx.charge_fuel(((end - start) / 64).into())?;
        let bytes = &Gc::new(text).bytes()[start as usize..end as usize];
        collect::allocating(cx, |state| state.string(bytes))
    }

    fn plan_loop(cx: &mut Cx, start: Value, limit: Value, step: Value) -> Result<*mut Loop> {
        cx.host_mut().plan = loops::plan(cx, start, limit, step)?;
        Ok(&raw mut cx.host_mut().plan)
    }

    fn new_table(cx: &mut Cx, items: u32, others: u32) -> Result<Value> {
        collect::poll(cx)?;
        collect::allocating(cx, |state| {
            state.heap.table(items as usize, others as usize)
        })
        .map(Value::from)
    }

    fn append(cx: &mut Cx, table: Value, first: Value, start: u32) -> Result<()> {
        // A debugger can replace it.
        let Some(mut table) = table.as_table() else {
            return Ok(());
        };
        let (state, start) = (cx.host_mut(), start as usize - 1);
        let values = state.results.starting_with(first);
        let end = start + values.len();
        table.grow_items(&mut state.heap, end)?;
        table.item_list()[start..end].copy_from_slice(values);
        table.border = end as u32;
        state.heap.touch(table.into());
        cx.charge_fuel((end - start) as u64 / 4)
    }

    fn border(_: &mut Cx, table: *mut Table) -> i64 {
        Gc::new(table).length()
    }

    #[inline]
    fn index(cx: &mut Cx, object: Value, key: Value) -> Result<Value> {
        if let Some(table) = object.as_table() {
            let value = table.get(key);
            if !value.is_nil() {
                return Ok(value);
            } else if let Some(pending) =
                pending_at_once(cx.host_mut(), table, Event::Index, 2, None)
            {
                return Ok(pending);
            }
        }
        index(cx, object, key)
    }

    fn miss_field(cx: &mut Cx, object: Value, key: *mut Str, cache: *mut Cache) -> Result<Value> {
        let shape = object.as_table().map(Gc::shape);
        if let Some(shape) = shape.filter(|it| it.is_shared() && it.find(Gc::new(key)).is_none()) {
            Gc::new(cache).lacking = shape.id;
        }
        <Self as Host>::index(cx, object, Value::Str(key))
    }

    #[inline]
    fn assign(cx: &mut Cx, object: Value, key: Value, value: Value) -> Result<Value> {
        let relay = Some(Reason::Assignment);
        let table = object.as_table().filter(|table| table.get(key).is_nil());
        match table
            .and_then(|table| pending_at_once(cx.host_mut(), table, Event::NewIndex, 3, relay))
        {
            Some(pending) => Ok(pending),
            None => assign(cx, object, key, value),
        }
    }

    fn insert(cx: &mut Cx, table: *mut Table, key: Value, value: Value) -> Result<()> {
        index::insert(cx, Gc::new(table), key, value)
    }

    fn add_field(
        cx: &mut Cx,
        table: *mut Table,
        key: *mut Str,
        value: Value,
        cache: *mut Cache,
    ) -> Result<()> {
        let (table, mut cache) = (Gc::new(table), Gc::new(cache));
        let before = table.shape();
        collect::allocating(cx, |state| {
            table.add_field(&mut state.heap, Gc::new(key), value, Origin::Source)
        })?;
        let after = table.shape();
        if after.is_shared() && after != before {
            let offset = (after.count - 1) * size_of::<Value>() as u32;
            *cache = Cache {
                layout: after.id,
                offset,
                lacking: before.id,
                slot: after.count,
                next_shape: after.raw(),
                ..*cache
            };
        }
        Ok(())
    }

    fn node_key(_: &mut Cx, node: *mut Node) -> Value {
        Gc::new(node).key().value()
    }

    fn add_closer(cx: &mut Cx, value: Value) -> Result<()> {
        if cx.host().metamethod(value, Event::Close).is_none() {
            let name = names::of_declared(cx).unwrap_or_else(|| "?".into());
            return Err(fail::here(
                cx,
                format!("variable '{name}' got a non-closable value"),
            ));
        }
        cx.host().running().push_closer(value);
        Ok(())
    }

    fn take_closer(cx: &mut Cx) -> Value {
        let state = cx.host_mut();
        state.receiver = state.running().pop_closer().into();
        state.metamethod(state.receiver, Event::Close).into()
    }

    fn start_thread(cx: &mut Cx, thread: *mut Thread, first: Value) -> Result<Value> {
        cx.host_mut().results.starting_with(first);
        threads::start(cx, Gc::new(thread))
    }

    fn end_thread(cx: &mut Cx, problem: Value, has_failed: bool) {
        threads::end(cx, has_failed.then_some(problem));
    }

    fn refuse_yield(cx: &mut Cx) -> Result<Infallible> {
        Err(threads::refuse_yield(cx))
    }

    fn to_exception(cx: &mut Cx, error: &Error) -> Option<Value> {
        fail::convert(cx, error)
    }

    fn on_throw(cx: &mut Cx, problem: Value) -> Value {
        // A loop may allocate nothing but messages.
        if cx.host().heap.pace.is_due() {
            // Lack of fuel stops the next instruction too.
            _ = call::holding(cx, &[problem], |cx| {
                collect::collect(cx, cx.host().heap.wants_major())
            });
        }
        call::handle(cx, problem)
    }

    fn hook(cx: &mut Cx, event: vm_core::Event) -> Result<()> {
        hooks::on_event(cx, event)
    }
}
