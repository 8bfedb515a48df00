//! The tags that the locals are known to have. Unlike other facts, one survives where paths meet that
//! have each shown it in their own way, and however long ago.

use super::Builder;
use super::arithmetic::Test;
use crate::ir::{Label, Storage, Value};
use crate::primitive::Condition;

/// Slots from this one up are not followed.
const SLOTS: usize = u128::BITS as usize;
const UNKNOWN: u8 = u8::MAX;

/// One past an index of `Tags::states`. With 0, nothing is known.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct TagsId(u32);

#[derive(Default)]
pub(super) struct Tags {
    /// A bit for each slot that is followed.
    slots: u128,
    /// Only a tag below this is noted.
    limit: u8,
    states: Vec<[u8; SLOTS]>,
}

impl Tags {
    pub fn reset(&mut self) {
        self.slots = 0;
        self.states.clear();
    }

    #[inline]
    fn follows(&self, slot: u32) -> bool {
        self.slots.unbounded_shr(slot) & 1 != 0
    }

    #[inline]
    pub fn admits(&self, tag: u64) -> bool {
        tag < self.limit.into()
    }

    fn state(&self, id: TagsId) -> &[u8; SLOTS] {
        let index = (id.0 as usize).checked_sub(1);
        index.map_or(&[UNKNOWN; SLOTS], |index| &self.states[index])
    }

    fn listed(&self, id: TagsId) -> Vec<(u32, u64)> {
        let all = (0..).zip(self.state(id));
        all.filter(|&(slot, &tag)| tag != UNKNOWN && self.follows(slot))
            .map(|(slot, &tag)| (slot, tag.into()))
            .collect()
    }

    fn add(&mut self, state: [u8; SLOTS]) -> TagsId {
        self.states.push(state);
        TagsId(self.states.len() as u32)
    }

    #[inline]
    pub fn with(&mut self, id: TagsId, slot: u32, tag: Option<u64>) -> TagsId {
        let tag = tag
            .filter(|&tag| self.admits(tag))
            .map_or(UNKNOWN, |tag| tag as u8);
        if !self.follows(slot) || self.state(id)[slot as usize] == tag {
            return id;
        }
        let mut state = *self.state(id);
        state[slot as usize] = tag;
        self.add(state)
    }

    #[inline]
    pub fn common(&mut self, a: TagsId, b: TagsId) -> TagsId {
        if a == b {
            return a;
        }
        let (a, b) = (self.state(a), self.state(b));
        self.add(core::array::from_fn(|slot| {
            if a[slot] == b[slot] { a[slot] } else { UNKNOWN }
        }))
    }
}

impl Builder {
    /// Follows the tag in `slot` from here on, while it is below `limit`. It has only one variable meanwhile.
    pub fn follow_tag(&mut self, slot: u32, limit: u64) {
        self.facts.tags.limit = limit.try_into().unwrap_or(UNKNOWN);
        self.facts.tags.slots |= 1u128.unbounded_shl(slot);
        self.note_tag(slot, None);
    }

    /// Stops following the slots from `first` on, and gives those that were followed, for `follow_again`.
    pub fn follow_beneath(&mut self, first: u32) -> u128 {
        let followed = self.facts.tags.slots;
        self.facts.tags.slots &= !u128::MAX.unbounded_shl(first);
        followed
    }

    pub fn follow_again(&mut self, followed: u128) {
        self.facts.tags.slots = followed;
    }

    /// Each followed slot whose tag is known here, with that.
    pub fn known_tags(&self) -> Vec<(u32, u64)> {
        self.facts.tags.listed(self.facts.current.tags)
    }

    /// The same for every jump to `label` so far.
    pub fn tags_at(&self, label: Label) -> Vec<(u32, u64)> {
        self.facts.tags.listed(self.known_at(label).tags)
    }

    /// Takes it as a fact that `slot` holds `tag`.
    pub fn assume_tag(&mut self, slot: u32, tag: u64) {
        self.note_tag(slot, Some(tag));
    }

    #[inline]
    pub(super) fn note_tag(&mut self, slot: u32, tag: Option<u64>) {
        self.facts.current.tags = self.facts.tags.with(self.facts.current.tags, slot, tag);
    }

    #[inline]
    pub(super) fn followed_slot(&self, variable: Value) -> Option<u32> {
        if self.facts.tags.slots == 0 {
            return None;
        }
        match self.storage(variable)? {
            Storage::Slot(slot) | Storage::Root(slot) => {
                self.facts.tags.follows(slot).then_some(slot)
            }
            _ => None,
        }
    }

    /// The followed slot that still holds `value`.
    #[inline]
    fn slot_holding(&self, value: Value) -> Option<u32> {
        if self.facts.tags.slots == 0 {
            return None;
        }
        self.followed_slot(value).or_else(|| {
            let (origin, at) = self.origin(value, self.position());
            self.followed_slot(origin)
                .filter(|_| at >= self.block_start && self.is_unchanged_since(origin, at))
        })
    }

    #[inline]
    pub(super) fn known_tag(&self, value: Value) -> Option<u64> {
        let tag =
            self.facts.tags.state(self.facts.current.tags)[self.slot_holding(value)? as usize];
        (tag != UNKNOWN).then_some(tag.into())
    }

    /// The tags that are known once `test` holds.
    #[inline]
    pub(super) fn tags_with(&mut self, test: Test) -> TagsId {
        let current = self.facts.current.tags;
        match (test.condition, self.slot_holding(test.a), self.bits(test.b)) {
            (Condition::Eq, Some(slot), tag @ Some(_)) => self.facts.tags.with(current, slot, tag),
            _ => current,
        }
    }
}
