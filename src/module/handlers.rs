//! `try_table`: a range of instructions, and after it the handler that picks one of its clauses.

use std::collections::BTreeMap;

use vm_core::{Label, Signature, SignatureIndex, UnitBuilder};

use crate::decode::Sections;
use crate::machine::{Builder, Wasm};

/// From an exception to its payload, without and with the exception after it.
type Unpacking = [SignatureIndex; 2];

/// By the index of a tag's type.
pub type Unpackings = BTreeMap<u32, Unpacking>;

pub fn declare_unpackings(module: &Sections, unit: &mut UnitBuilder<Wasm>) -> Unpackings {
    let mut unpackings = Unpackings::new();
    for &ty in &module.tags {
        unpackings.entry(ty).or_insert_with(|| {
            [None, Some(Wasm::EXN_REF)].map(|last| {
                let payload = module.types[ty as usize].params().iter();
                let results = payload.map(|ty| ty.to_machine()).chain(last);
                unit.signature(Signature::new([Wasm::EXN_REF], results))
            })
        });
    }
    unpackings
}

pub struct Clause {
    /// The tag that it takes, unless it takes all, and how to unpack one of those.
    pub tag: Option<(u32, SignatureIndex)>,
    /// It drops the exception, if it doesn't want it.
    pub target: Label,
}

pub struct Handler {
    pub start: Label,
    pub clauses: Vec<Clause>,
}

impl Handler {
    /// Ends the range, which began above `height` operands and goes on at `after`. The handler
    /// lies inside any outer range, which so gets what no clause takes.
    pub fn close(self, out: &mut Builder, height: u32, after: Label) {
        let (end, handler) = (out.label(), out.label());
        out.catch(self.start, end, handler, height);
        out.bind(end);
        out.br(after);
        out.bind(handler);
        for Clause { tag, target } in self.clauses {
            let Some((tag, unpacking)) = tag else {
                out.br(target);
                return;
            };
            let next = out.label();
            out.br_unless_tag(tag, next)
                .exception_unpack(unpacking, tag)
                .br(target)
                .bind(next);
        }
        out.throw_ref();
    }
}
