//! The memories that an immediate names, and atomic accesses to them.
//!
//! The branches here go straight to the builder, so that feedback numbers none of them.

use core::mem::offset_of;

use vm_codegen::build::{Builder, Place, Region};
use vm_codegen::ir::Value;
use vm_codegen::primitive::{Access, Atomic, Binary, Condition};

use crate::runtime::MemoryView;

pub fn view_len(b: &mut Builder, view: Value) -> Value {
    view_field(b, view, offset_of!(MemoryView, len))
}

pub fn view_base(b: &mut Builder, view: Value) -> Value {
    view_field(b, view, offset_of!(MemoryView, base))
}

fn view_field(b: &mut Builder, view: Value, offset: usize) -> Value {
    let field = Place::at(view, offset as i32).within(Region::Runtime);
    b.load(Access::I64, field)
}

/// Whether any byte of an access lies past `len`, whatever its address and its offset.
pub fn is_outside(
    b: &mut Builder,
    access: Access,
    address: Value,
    offset: Value,
    len: Value,
) -> Value {
    let greater = |b: &mut Builder, x, y| b.compare(Condition::GtUnsigned, x, y);
    let start = b.binary(Binary::Add, address, offset);
    let end = b.binary_with(Binary::Add, start, access.bytes().into());
    // The sum can only wrap if one of its terms is too great by itself.
    let [first, second, third] = [address, offset, end].map(|term| greater(b, term, len));
    let either = b.binary(Binary::Or, first, second);
    b.binary(Binary::Or, either, third)
}

/// The place at `base + address + offset`.
pub fn place_at(b: &mut Builder, base: Value, address: Value, offset: Value) -> Place {
    let (index, offset) = match b.bits(offset).map(i32::try_from) {
        Some(Ok(offset)) => (address, offset),
        _ => (b.binary(Binary::Add, address, offset), 0),
    };
    Place {
        index,
        ..Place::at(base, offset)
    }
}

pub fn address_of(b: &mut Builder, place: Place) -> Value {
    let sum = b.binary(Binary::Add, place.base, place.index);
    b.binary_with(Binary::Add, sum, i64::from(place.offset) as u64)
}

/// Combines the value at `address` with `operand`, and gives what was there.
pub fn update_atomically(
    b: &mut Builder,
    op: Binary,
    access: Access,
    address: Value,
    operand: Value,
) -> Value {
    let (guess, first) = (
        b.variable(access.width()),
        b.atomic(Atomic::Load, access, address, &[]),
    );
    b.assign(guess, first);
    let (again, done) = (b.begin_loop(false), b.label());
    let expected = b.read(guess);
    let new = b.binary(op, expected, operand);
    let found = b.atomic(Atomic::CompareExchange, access, address, &[expected, new]);
    let has_succeeded = b.compare(Condition::Eq, found, expected);
    b.branch(has_succeeded, true, done);
    b.assign(guess, found);
    b.goto(again);
    b.bind(done);
    found
}
