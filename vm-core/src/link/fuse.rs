//! Covers a function's steps with the fewest handlers.

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::fold::{Item, Work};
use super::step::{MOVE, Variant};
use crate::engine::direct::{Constant, Direct, Group};
use crate::program::Instruction;
use crate::runtime::Function;

/// A place in the trie of groups.
#[derive(Clone, Copy)]
struct Node {
    id: u32,
    /// The group that ends here.
    group: Option<&'static Group>,
    has_children: bool,
}

const ROOT: u32 = u32::MAX;

/// A machine's groups, indexed. It is built once in a process.
pub struct Catalogue {
    /// For each opcode, a bit for each form that has a handler of its own.
    forms: Vec<u64>,
    constants: Vec<Option<Constant>>,
    trie: HashMap<u64, Node>,
}

fn key(parent: u32, variant: Variant) -> u64 {
    u64::from(parent) << 32 | u64::from(variant.opcode) << 8 | u64::from(variant.form.0)
}

impl Catalogue {
    pub fn new(direct: &'static Direct, opcodes: usize) -> Self {
        let mut catalogue = Self {
            forms: vec![0; opcodes],
            constants: vec![None; opcodes],
            trie: HashMap::with_capacity(2 * direct.groups.len()),
        };
        for &(opcode, constant) in direct.constants {
            catalogue.constants[opcode as usize] = Some(constant);
        }
        for group in direct.groups {
            let (&last, earlier) = group.variants().split_last().expect("a group has a step");
            if earlier.is_empty() && last.opcode != MOVE {
                catalogue.forms[last.opcode as usize] |= 1 << last.form.0;
            }
            let mut parent = ROOT;
            for &variant in earlier {
                let node = catalogue.node(parent, variant);
                node.has_children = true;
                parent = node.id;
            }
            catalogue.node(parent, last).group = Some(group);
        }
        catalogue
    }

    fn node(&mut self, parent: u32, variant: Variant) -> &mut Node {
        let id = self.trie.len() as u32;
        self.trie.entry(key(parent, variant)).or_insert(Node {
            id,
            group: None,
            has_children: false,
        })
    }

    #[inline]
    pub fn has(&self, variant: Variant) -> bool {
        self.forms[variant.opcode as usize] >> variant.form.0 & 1 != 0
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
        for start in (0..items.len()).rev() {
            let mut best = None;
            let candidates = &items[start..items.len().min(start + longest)];
            self.search(ROOT, candidates, &mut |group| {
                let len = group.variants().len();
                let rank = (
                    costs[start + len],
                    core::cmp::Reverse((len, group.transients())),
                );
                if best.is_none_or(|best| rank < best) {
                    (best, groups[start]) = (Some(rank), Some(group));
                }
            });
            costs[start] = 1 + best.map_or(costs[start + 1], |(cost, _)| cost);
        }
        groups
    }

    /// Finds every group that goes on from `parent` with the first of `items`.
    fn search(&self, parent: u32, items: &[Item], found: &mut impl FnMut(&'static Group)) {
        let [
            Item {
                work: Work::Step { variant, .. },
                ..
            },
            rest @ ..,
        ] = items
        else {
            return;
        };
        let goes_on = rest.first().is_some_and(|next| !next.is_target);
        let stored = Variant {
            form: variant.form.stored(),
            ..*variant
        };
        let transient = (variant.form.is_transient() && goes_on).then_some(*variant);
        for variant in [Some(stored), transient].into_iter().flatten() {
            let Some(node) = self.trie.get(&key(parent, variant)) else {
                continue;
            };
            if let Some(group) = node.group {
                found(group);
            }
            if node.has_children && goes_on {
                self.search(node.id, rest, found);
            }
        }
    }
}
