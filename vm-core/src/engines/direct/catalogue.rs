//! A machine's handlers, and the index in which the link pass finds them.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;
use once_cell::race::OnceBox;

use super::constant::Constant;
use super::format::{Form, MOVES, Variant};
use super::handlers::Group;
use crate::program::Instruction;
use crate::runtime::Function;
use crate::spec::MachineSpec;

/// A machine's handlers.
pub struct Direct {
    groups: &'static [Group],
    /// The opcodes whose role is `PushesConstant`.
    constants: &'static [(u16, Constant)],
    catalogue: OnceBox<Catalogue>,
}

impl Direct {
    /// `groups` has at least each opcode with all inputs in slots, and every form of `Move`.
    pub const fn new(groups: &'static [Group], constants: &'static [(u16, Constant)]) -> Self {
        Self {
            groups,
            constants,
            catalogue: OnceBox::new(),
        }
    }

    pub(crate) fn catalogue(&'static self, spec: &MachineSpec) -> &'static Catalogue {
        self.catalogue
            .get_or_init(|| Box::new(Catalogue::new(self, spec.ops.len())))
    }
}

/// A place in the trie of groups.
#[derive(Clone, Copy, Default)]
pub struct Node {
    /// The group that ends here.
    pub group: Option<&'static Group>,
    /// Which of two groups to take if they leave as many dispatches: the lower.
    pub cost: u8,
    /// The `filter_bit` of each micro-op that can follow, which spares most lookups.
    followers: u64,
}

impl Node {
    #[inline]
    pub fn may_lead_to(self, variant: Variant) -> bool {
        self.followers & filter_bit(variant) != 0
    }
}

/// The node that leads nowhere.
const DEAD_END: u32 = 0;

/// A number for each variant, small enough to index a table. The moves come first.
fn index(variant: Variant) -> usize {
    usize::from(variant.opcode.wrapping_add(MOVES)) * Form::COUNT + usize::from(variant.form.0)
}

fn filter_bit(variant: Variant) -> u64 {
    1 << ((u32::from(variant.opcode) * 5 + u32::from(variant.form.stored().0)) % u64::BITS)
}

fn child_key(parent: u32, variant: Variant) -> u64 {
    u64::from(parent) << 32 | index(variant) as u64
}

/// A machine's groups, indexed. It is built once in a process.
pub struct Catalogue {
    constants: Vec<Option<Constant>>,
    nodes: Vec<Node>,
    /// The node of each variant as a group's first micro-op.
    roots: Vec<u32>,
    children: HashMap<u64, u32>,
}

impl Catalogue {
    fn new(direct: &'static Direct, opcodes: usize) -> Self {
        let mut constants = vec![None; opcodes];
        for &(opcode, constant) in direct.constants {
            constants[opcode as usize] = Some(constant);
        }
        let mut nodes = vec![Node::default()];
        let mut roots = vec![DEAD_END; (opcodes + usize::from(MOVES)) * Form::COUNT];
        let mut children = HashMap::with_capacity(direct.groups.len());
        for group in direct.groups {
            let (mut node, mut cost) = (DEAD_END, u8::MAX);
            for &variant in group.variants() {
                let next = if node == DEAD_END {
                    &mut roots[index(variant)]
                } else {
                    nodes[node as usize].followers |= filter_bit(variant);
                    children.entry(child_key(node, variant)).or_insert(DEAD_END)
                };
                if *next == DEAD_END {
                    *next = nodes.len() as u32;
                    nodes.push(Node::default());
                }
                node = *next;
                cost -= 1 + u8::from(variant.form.is_transient());
            }
            let node = &mut nodes[node as usize];
            (node.group, node.cost) = (Some(group), cost);
        }
        Self {
            constants,
            nodes,
            roots,
            children,
        }
    }

    /// Whether a micro-op has a handler of its own.
    #[inline]
    pub fn has(&self, variant: Variant) -> bool {
        self.nodes[self.roots[index(variant)] as usize]
            .group
            .is_some()
    }

    /// What an instruction whose role is `PushesConstant` pushes.
    pub fn constant(&self, function: &Function, instruction: &Instruction) -> [u64; 2] {
        let evaluate = self.constants[instruction.opcode as usize];
        evaluate.expect("every constant opcode is listed")(function, instruction)
    }

    /// The node of the groups that start with `variant`.
    #[inline]
    pub fn root(&self, variant: Variant) -> u32 {
        self.roots[index(variant)]
    }

    #[inline]
    pub fn node(&self, node: u32) -> Node {
        self.nodes[node as usize]
    }

    #[inline]
    pub fn child(&self, node: u32, variant: Variant) -> Option<u32> {
        self.children.get(&child_key(node, variant)).copied()
    }
}
