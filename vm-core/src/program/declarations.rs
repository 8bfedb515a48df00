//! What a unit declares, which is all that its functions are verified against.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

#[cfg(not(feature = "std"))]
pub(super) use once_cell::race::OnceBox;

use super::code::Code;
use super::signature::{Signature, Signatures};
use crate::ids::{FunctionIndex, SignatureIndex};
use crate::spec::MachineSpec;

#[cfg(feature = "std")]
pub(super) type OnceBox<T> = once_cell::sync::OnceCell<alloc::boxed::Box<T>>;

pub(crate) struct Declarations {
    pub spec: &'static MachineSpec,
    signatures: Signatures,
    /// Each of `signatures` with a type for each slot, if the machine has pairs.
    slot_signatures: Vec<Signature>,
    pub functions: Vec<Declaration>,
    pub pool_lens: Vec<u32>,
    /// The bytes of the memory that each load makes, unless it is given one.
    pub memory: Option<u64>,
}

pub(crate) struct Declaration {
    pub name: Arc<str>,
    pub signature: SignatureIndex,
    pub is_import: bool,
    pub(super) code: OnceBox<Code>,
}

impl Declarations {
    pub fn new(spec: &'static MachineSpec) -> Self {
        Self {
            spec,
            signatures: Signatures::default(),
            slot_signatures: Vec::new(),
            functions: Vec::new(),
            pool_lens: vec![0; spec.pools.len()],
            memory: None,
        }
    }

    pub fn declare(&mut self, name: &str, signature: &Signature, is_import: bool) -> FunctionIndex {
        let signature = self.intern(signature);
        self.functions.push(Declaration {
            name: name.into(),
            signature,
            is_import,
            code: OnceBox::new(),
        });
        FunctionIndex(self.functions.len() as u32 - 1)
    }

    pub fn intern(&mut self, signature: &Signature) -> SignatureIndex {
        let index = self.signatures.intern(signature);
        if self.spec.has_pairs && index as usize == self.slot_signatures.len() {
            self.slot_signatures.push(signature.in_slots(self.spec));
        }
        SignatureIndex(index)
    }

    pub fn signatures(&self) -> &[Signature] {
        self.signatures.as_slice()
    }

    /// `signatures`, with a type for each slot.
    #[inline]
    pub fn slot_signatures(&self) -> &[Signature] {
        match self.spec.has_pairs {
            true => &self.slot_signatures,
            false => self.signatures(),
        }
    }

    #[inline]
    pub fn slot_signature_of(&self, function: FunctionIndex) -> &Signature {
        &self.slot_signatures()[self.declaration(function).signature.0 as usize]
    }

    pub fn declaration(&self, function: FunctionIndex) -> &Declaration {
        &self.functions[function.0 as usize]
    }

    pub fn signature_of(&self, function: FunctionIndex) -> &Signature {
        &self.signatures.as_slice()[self.declaration(function).signature.0 as usize]
    }

    /// The functions that are not imports.
    pub fn own_functions(&self) -> impl Iterator<Item = FunctionIndex> + '_ {
        (0..self.functions.len() as u32)
            .map(FunctionIndex)
            .filter(|&function| !self.declaration(function).is_import)
    }
}
