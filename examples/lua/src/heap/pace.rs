//! When to collect, and how much.

const SMALLEST_NURSERY: usize = 1 << 20;

pub struct Pace {
    pub limit: usize,
    pub is_running: bool,
    /// How large the heap may grow between major collections, in percent of what is live.
    pub pause: u32,
    /// Collect after so many allocations, whatever their size.
    pub stress: Option<u32>,
    /// A collection has found objects whose finalizers or destructors are yet to run.
    pub has_finalizers: bool,
    /// The part of `live` that is code. It costs a collection little, so it makes little room for garbage.
    pub(super) code: usize,
    is_due: bool,
    needs_major: bool,
    allocations: u32,
    minors_in_a_row: u32,
    nursery: usize,
    /// What the last major collection left, and what has been allocated since.
    live: usize,
    allocated: usize,
    /// What calls to `collectgarbage("step")` have paid towards a major collection.
    credit: usize,
}

impl Pace {
    pub fn new() -> Self {
        Self {
            limit: usize::MAX,
            is_running: true,
            pause: 200,
            stress: None,
            has_finalizers: false,
            code: 0,
            is_due: false,
            needs_major: false,
            allocations: 0,
            minors_in_a_row: 0,
            nursery: SMALLEST_NURSERY,
            live: 0,
            allocated: 0,
            credit: 0,
        }
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        self.is_due
    }

    #[inline]
    pub fn needs_attention(&self) -> bool {
        self.is_due | self.has_finalizers
    }

    pub fn set_running(&mut self, is_running: bool) {
        (self.is_running, self.is_due) = (is_running, false);
    }

    pub fn set_limit(&mut self, limit: usize) {
        self.limit = limit;
        self.demand_major();
    }

    pub fn demand_major(&mut self) {
        (self.is_due, self.needs_major) = (true, true);
    }

    #[inline]
    pub(super) fn note_allocation(&mut self, young: usize) {
        self.allocations = self.allocations.saturating_add(1);
        self.is_due |= self.is_running
            && (young >= self.nursery
                || self.stress.is_some_and(|every| self.allocations >= every));
    }

    /// Adds to the credit, and tells whether it now pays for a major collection.
    pub fn step(&mut self, bytes: usize) -> bool {
        self.credit = self.credit.saturating_add(bytes);
        self.credit >= self.live
    }

    /// What a major collection of so many old bytes costs.
    fn to_mark(&self, old: usize) -> usize {
        old.saturating_sub(self.code / 8 * 7)
    }

    pub(super) fn wants_major(&self, old: usize) -> bool {
        // The nursery takes the last part of the pause.
        let growth = (self.to_mark(self.live) / 100)
            .saturating_mul(self.pause.clamp(140, 1000) as usize - 125)
            .max(2 * SMALLEST_NURSERY);
        let growth = growth.min(self.limit.saturating_sub(self.live) / 2);
        // Old objects must be found dead in the end, even if no more join them.
        let is_overdue =
            self.allocated / 12 >= self.live || self.stress.is_some() && self.minors_in_a_row >= 3;
        self.needs_major || old >= self.live.saturating_add(growth) || is_overdue
    }

    /// `roots` is how many bytes were looked at, however few objects were young.
    pub(super) fn note_collection(
        &mut self,
        is_major: bool,
        allocated: usize,
        old: usize,
        roots: usize,
    ) {
        (self.is_due, self.needs_major, self.allocations) = (false, false, 0);
        self.allocated = self.allocated.saturating_add(allocated);
        self.minors_in_a_row += 1;
        if is_major {
            (self.live, self.allocated, self.credit, self.minors_in_a_row) = (old, 0, 0, 0);
        }
        let wanted = SMALLEST_NURSERY
            .max(self.to_mark(old) / 4)
            .max(roots.min(old));
        self.nursery = wanted.min((self.limit.saturating_sub(old) / 4).max(16 << 10));
    }

    pub(super) fn nursery(&self) -> usize {
        self.nursery
    }
}
