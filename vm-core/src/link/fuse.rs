//! Covers a function's steps with the fewest handlers.

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::fold::{Item, Work};
use super::step::{Form, Variant};
use crate::engine::direct::{Constant, Direct, Group};
use crate::program::Instruction;
use crate::runtime::Function;

/// A place in the trie of groups.
#[derive(Clone, Copy, Default)]
struct Node {
    /// The group that ends here.
    group: Option<&'static Group>,
    /// Which of two groups to take if they leave as many dispatches: the lower.
    reluctance: u8,
    /// The `filter_bit` of each step that can follow, which spares most lookups.
    followers: u64,
}

/// The node that leads nowhere.
const DEAD_END: u32 = 0;

/// A number for each variant, small enough to index a table. `MOVE` comes first.
fn index(variant: Variant) -> usize {
    usize::from(variant.opcode.wrapping_add(1)) * Form::COUNT + usize::from(variant.form.0)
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
    /// The node of each variant as a group's first step.
    roots: Vec<u32>,
    children: HashMap<u64, u32>,
}

/// The best way found so far to go on from one item.
struct Choice {
    group: Option<&'static Group>,
    /// The dispatches after the group, and its reluctance.
    rank: (u32, u8),
}

impl Catalogue {
    pub fn new(direct: &'static Direct, opcodes: usize) -> Self {
        let mut constants = vec![None; opcodes];
        for &(opcode, constant) in direct.constants {
            constants[opcode as usize] = Some(constant);
        }
        let mut nodes = vec![Node::default()];
        let mut roots = vec![DEAD_END; (opcodes + 1) * Form::COUNT];
        let mut children = HashMap::with_capacity(direct.groups.len());
        for group in direct.groups {
            let (mut node, mut reluctance) = (DEAD_END, u8::MAX);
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
                reluctance -= 1 + u8::from(variant.form.is_transient());
            }
            let node = &mut nodes[node as usize];
            (node.group, node.reluctance) = (Some(group), reluctance);
        }
        Self {
            constants,
            nodes,
            roots,
            children,
        }
    }

    /// Whether a step has a handler of its own.
    #[inline]
    pub fn has(&self, variant: Variant) -> bool {
        self.nodes[self.roots[index(variant)] as usize]
            .group
            .is_some()
    }

    /// What an instruction whose role is `PushesConstant` pushes.
    pub fn constant(&self, function: &Function, instruction: &Instruction) -> u64 {
        let evaluate = self.constants[instruction.opcode as usize];
        evaluate.expect("every constant opcode is listed")(function, instruction)
    }

    /// For each step, the group to use if one starts there. Glue has none.
    pub fn fuse(&self, items: &[Item], longest: usize) -> Vec<Option<&'static Group>> {
        let mut groups = vec![None; items.len()];
        // The fewest dispatches from each item to the end.
        let mut costs = vec![0; items.len() + 1];
        for (start, item) in items.iter().enumerate().rev() {
            let Work::Step { variant, .. } = item.work else {
                costs[start] = 1 + costs[start + 1];
                continue;
            };
            let mut best = Choice {
                group: None,
                rank: (u32::MAX, 0),
            };
            let rest = &items[start + 1..items.len().min(start + longest)];
            for variant in variant.alternatives() {
                self.search(
                    self.roots[index(variant)],
                    rest,
                    &costs[start + 1..],
                    &mut best,
                );
            }
            (groups[start], costs[start]) = (best.group, 1 + best.rank.0);
        }
        groups
    }

    /// Tries the group that ends at `node`, and each that goes on from there with `rest`.
    fn search(&self, node: u32, rest: &[Item], costs: &[u32], best: &mut Choice) {
        let Node {
            group,
            reluctance,
            followers,
        } = self.nodes[node as usize];
        let rank = (costs[0], reluctance);
        if group.is_some() && rank < best.rank {
            *best = Choice { group, rank };
        }
        if let Some(next) = rest.first()
            && let Work::Step { variant, .. } = next.work
            && followers & filter_bit(variant) != 0
            && !next.is_target
        {
            for variant in variant.alternatives() {
                if let Some(&child) = self.children.get(&child_key(node, variant)) {
                    self.search(child, &rest[1..], &costs[1..], best);
                }
            }
        }
    }
}
