//! Covers a region's micro-ops with the fewest handlers.

use alloc::vec;
use alloc::vec::Vec;

use super::item::{Item, Work};
use crate::engines::direct::catalogue::Catalogue;
use crate::engines::direct::handlers::Group;

/// The best way found so far to go on from one item.
struct Choice {
    group: Option<&'static Group>,
    /// The dispatches after the group, and its cost.
    rank: (u32, u8),
}

/// For each micro-op, the group to use if one starts there. Glue has none.
pub fn fuse(catalogue: &Catalogue, items: &[Item], longest: usize) -> Vec<Option<&'static Group>> {
    let mut groups = vec![None; items.len()];
    // The fewest dispatches from each item to the end.
    let mut costs = vec![0; items.len() + 1];
    for (start, item) in items.iter().enumerate().rev() {
        let Work::MicroOp { variant, .. } = item.work else {
            costs[start] = 1 + costs[start + 1];
            continue;
        };
        let mut best = Choice {
            group: None,
            rank: (u32::MAX, 0),
        };
        let rest = &items[start + 1..items.len().min(start + longest)];
        for variant in variant.alternatives() {
            search(
                catalogue,
                catalogue.root(variant),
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
fn search(catalogue: &Catalogue, node: u32, rest: &[Item], costs: &[u32], best: &mut Choice) {
    let here = catalogue.node(node);
    let rank = (costs[0], here.cost);
    if here.group.is_some() && rank < best.rank {
        *best = Choice {
            group: here.group,
            rank,
        };
    }
    if let Some(next) = rest.first()
        && let Work::MicroOp { variant, .. } = next.work
        && here.may_lead_to(variant)
        && !next.is_target
    {
        for variant in variant.alternatives() {
            if let Some(child) = catalogue.child(node, variant) {
                search(catalogue, child, &rest[1..], &costs[1..], best);
            }
        }
    }
}
