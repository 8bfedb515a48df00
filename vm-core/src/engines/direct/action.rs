//! What a micro-op does.

use core::marker::PhantomData;

use super::format::{MOVE, MOVE_ENUM, MOVE_VECTOR};
use crate::engines::body::{Body, Flow, Site, run_body};
use crate::machine::Machine;
use crate::spec::{OpSpec, Operand, PairOperands, Properties, Role, Tos, TypeRef};

/// A site whose instruction may have quickened.
pub trait Quickening: Site {
    /// # Safety
    ///
    /// The instruction can quicken.
    unsafe fn current_opcode(&self) -> u64;
}

/// An opcode's body, or one of those that the opcode can become.
pub trait Action: 'static {
    type Machine: Machine;
    const OPCODE: u16;
    const SPEC: &'static OpSpec;
    /// What any of the bodies can do.
    const PROPERTIES: Properties;
    const CAN_DEFER: bool;

    /// # Safety
    ///
    /// As for `Body::run`.
    unsafe fn perform(site: &mut impl Quickening) -> Flow;
}

impl<B: Body> Action for B {
    type Machine = B::Machine;
    const OPCODE: u16 = B::OPCODE;
    const SPEC: &'static OpSpec = B::SPEC;
    const PROPERTIES: Properties = B::SPEC.properties;
    const CAN_DEFER: bool = B::CAN_DEFER;

    #[inline(always)]
    unsafe fn perform(site: &mut impl Quickening) -> Flow {
        // SAFETY: the caller's promise.
        unsafe { run_body::<B>(site) }
    }
}

/// `First`, until it has quickened to `Later`. The test costs less than a dispatch, and unlike a
/// rewritten handler it works in the middle of a superinstruction.
pub struct Becomes<First, Later>(PhantomData<(First, Later)>);

impl<First: Action, Later: Body> Action for Becomes<First, Later> {
    type Machine = First::Machine;
    const OPCODE: u16 = First::OPCODE;
    const SPEC: &'static OpSpec = First::SPEC;
    const PROPERTIES: Properties = First::PROPERTIES.union(Later::SPEC.properties);
    const CAN_DEFER: bool = First::CAN_DEFER || Later::CAN_DEFER;

    #[inline(always)]
    unsafe fn perform(site: &mut impl Quickening) -> Flow {
        // SAFETY: an opcode and what it becomes have the same immediates and stack effect.
        unsafe {
            if site.current_opcode() == u64::from(Later::OPCODE) {
                run_body::<Later>(site)
            } else {
                First::perform(site)
            }
        }
    }
}

/// Copies its input to its output.
pub struct Move<M>(PhantomData<M>);

const MOVE_SPEC: &OpSpec = &OpSpec {
    name: "@move",
    doc: "",
    immediates: &[],
    inputs: &[Operand::One(TypeRef::Variable(0))],
    outputs: &[Operand::One(TypeRef::Variable(0))],
    kept_on_jump: 0,
    tos_in: Tos::Atos,
    tos_out: Tos::Atos,
    properties: Properties::FALLS_THROUGH,
    role: Role::Computes,
    returns: &[],
    quickens_to: &[],
    predict: &[],
    stub: None,
    pairs: None,
    instances: &[],
    releasing: None,
    float_lanes: None,
};

// SAFETY: it reads its one input and writes its one output.
unsafe impl<M: Machine> Body for Move<M> {
    type Machine = M;
    const OPCODE: u16 = MOVE;
    const SPEC: &'static OpSpec = MOVE_SPEC;

    #[inline(always)]
    unsafe fn run<S: Site>(site: &mut S) -> Flow {
        // SAFETY: the positions are those of `MOVE_SPEC`.
        unsafe { site.output(0, site.input::<u64>(0)) };
        Flow::Next
    }
}

/// The same for an enum that can't own.
pub struct MoveEnum<M>(PhantomData<M>);

const ONE_ENUM: PairOperands = PairOperands {
    inputs: MOVE_SPEC.inputs,
    outputs: MOVE_SPEC.outputs,
    pair_inputs: 1,
    pair_outputs: 1,
    vector_inputs: 0,
    vector_outputs: 0,
    owning_inputs: 0,
    owning_outputs: 0,
    owning_locals: 0,
};

const MOVE_ENUM_SPEC: &OpSpec = &OpSpec {
    name: "@move_enum",
    inputs: &[MOVE_SPEC.inputs[0]; 2],
    outputs: &[MOVE_SPEC.outputs[0]; 2],
    pairs: Some(&ONE_ENUM),
    ..*MOVE_SPEC
};

// SAFETY: it reads its one input and writes its one output.
unsafe impl<M: Machine> Body for MoveEnum<M> {
    type Machine = M;
    const OPCODE: u16 = MOVE_ENUM;
    const SPEC: &'static OpSpec = MOVE_ENUM_SPEC;

    #[inline(always)]
    unsafe fn run<S: Site>(site: &mut S) -> Flow {
        // SAFETY: the positions are those of its spec.
        unsafe {
            let [tag, payload] = [site.input::<u64>(0), site.input(1)];
            site.output(0, tag);
            site.output(1, payload);
        }
        Flow::Next
    }
}

/// The same for a vector.
pub struct MoveVector<M>(PhantomData<M>);

const MOVE_VECTOR_SPEC: &OpSpec = &OpSpec {
    name: "@move_vector",
    pairs: Some(&PairOperands {
        vector_inputs: 1,
        vector_outputs: 1,
        ..ONE_ENUM
    }),
    ..*MOVE_ENUM_SPEC
};

// SAFETY: it reads its one input and writes its one output.
unsafe impl<M: Machine> Body for MoveVector<M> {
    type Machine = M;
    const OPCODE: u16 = MOVE_VECTOR;
    const SPEC: &'static OpSpec = MOVE_VECTOR_SPEC;

    #[inline(always)]
    unsafe fn run<S: Site>(site: &mut S) -> Flow {
        // SAFETY: the positions are those of its spec.
        unsafe { site.vector_output(0, site.vector_input(0)) };
        Flow::Next
    }
}

/// That of a micro-op's opcode, which is one of `ops` or a move.
pub fn spec_of(ops: &[OpSpec], opcode: u16) -> &OpSpec {
    match opcode {
        MOVE => MOVE_SPEC,
        MOVE_ENUM => MOVE_ENUM_SPEC,
        MOVE_VECTOR => MOVE_VECTOR_SPEC,
        _ => &ops[usize::from(opcode)],
    }
}
