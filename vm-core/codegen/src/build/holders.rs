//! Which variables point to private objects, on each path.

use smallvec::SmallVec;

use super::Builder;
use crate::ir::{Storage, Value};

/// With more, the oldest object escapes.
const MOST_HOLDERS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectId(pub(super) u32);

/// An object's address plus a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    pub object: ObjectId,
    pub(super) offset: u64,
}

/// Whether a variable or a temporary has held a pointer to a private object.
#[derive(Clone, Copy)]
pub(super) enum Pointing {
    Never,
    /// It is a temporary with one definition.
    Always(Pointer),
    OnSomePath,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Holder {
    variable: Value,
    pointer: Pointer,
    /// It holds that on every path to here.
    is_certain: bool,
    /// Only this code could read it, and no exit or host.
    is_hidden: bool,
}

type State = SmallVec<[Holder; 8]>;

/// One past an index of `Holders::states`. With 0, there are none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct HoldersId(u32);

#[derive(Default)]
pub(super) struct Holders {
    states: Vec<State>,
}

impl Holders {
    pub fn reset(&mut self) {
        self.states.clear();
    }

    fn state(&self, id: HoldersId) -> &[Holder] {
        (id.0 as usize)
            .checked_sub(1)
            .map_or(&[], |it| &self.states[it])
    }

    fn add(&mut self, state: State) -> HoldersId {
        if state.is_empty() {
            return HoldersId(0);
        }
        self.states.push(state);
        HoldersId(self.states.len() as u32)
    }

    #[inline]
    pub fn common(&mut self, a: HoldersId, b: HoldersId) -> HoldersId {
        if a == b {
            return a;
        }
        let doubtful = |holder: &Holder| Holder {
            is_certain: false,
            ..*holder
        };
        let (first, mut merged) = (
            self.state(a),
            State::from_iter(self.state(a).iter().map(doubtful)),
        );
        for holder in self.state(b) {
            let is_same =
                |it: &Holder| (it.variable, it.pointer) == (holder.variable, holder.pointer);
            match first.iter().position(is_same) {
                Some(at) => {
                    merged[at].is_certain = first[at].is_certain && holder.is_certain;
                    merged[at].is_hidden &= holder.is_hidden;
                }
                None => merged.push(doubtful(holder)),
            }
        }
        self.add(merged)
    }
}

impl Builder {
    fn holders(&self, id: HoldersId) -> State {
        let all = self.objects.holders.state(id).iter().copied();
        all.filter(|it| self.objects.is_private(it.pointer.object))
            .collect()
    }

    fn set_holders(&mut self, state: State) {
        if state[..] != *self.objects.holders.state(self.facts.current.holders) {
            self.facts.current.holders = self.objects.holders.add(state);
        }
    }

    #[inline]
    fn pointing(&self, value: Value) -> Pointing {
        let pointing = self.objects.pointing.get(value.index());
        pointing
            .filter(|_| value.is_variable())
            .map_or(Pointing::Never, |it| *it)
    }

    #[inline]
    pub(super) fn may_point(&self, value: Value) -> bool {
        !matches!(self.pointing(value), Pointing::Never)
    }

    /// The pointer to a private object that `value` is. An object escapes if that is in doubt, or if it has been lost track of.
    #[inline]
    pub fn pointer_in(&mut self, value: Value) -> Option<Pointer> {
        match self.pointing(value) {
            Pointing::Never => None,
            Pointing::Always(pointer) => self.if_private(pointer),
            Pointing::OnSomePath => self.held_by(value),
        }
    }

    fn held_by(&mut self, variable: Value) -> Option<Pointer> {
        let state = self.objects.holders.state(self.facts.current.holders);
        let own = State::from_iter(state.iter().copied().filter(|it| it.variable == variable));
        match own[..] {
            [holder] if holder.is_certain => self.if_private(holder.pointer),
            _ => {
                own.iter()
                    .for_each(|it| self.objects.escape(it.pointer.object));
                None
            }
        }
    }

    fn if_private(&mut self, pointer: Pointer) -> Option<Pointer> {
        let object = pointer.object;
        if !self.is_undisturbed_object(object) {
            self.objects.escape(object);
        }
        self.objects.is_private(object).then_some(pointer)
    }

    pub(super) fn give_pointer(&mut self, variable: Value, pointer: Option<Pointer>) {
        let is_single =
            self.storage(variable) == Some(Storage::Temporary) && self.is_single(variable);
        if let Some(pointer) = pointer {
            let pointing = &mut self.objects.pointing;
            pointing.resize(pointing.len().max(variable.index() + 1), Pointing::Never);
            pointing[variable.index()] = if is_single {
                Pointing::Always(pointer)
            } else {
                Pointing::OnSomePath
            };
        }
        if is_single || !self.may_point(variable) {
            return;
        }
        let mut state = self.holders(self.facts.current.holders);
        state.retain(|it| it.variable != variable);
        state.extend(pointer.map(|pointer| Holder {
            variable,
            pointer,
            is_certain: true,
            is_hidden: false,
        }));
        if state.len() > MOST_HOLDERS {
            self.objects.escape(state[0].pointer.object);
        }
        self.set_holders(state);
    }

    #[inline]
    pub fn has_private_objects(&self) -> bool {
        self.objects.has_private()
    }

    /// Each variable of the frame that may point to a private object, with its slot. It is `hidden` as last told.
    pub fn holding_variables(&self, hidden: bool) -> SmallVec<[(u32, Value); 8]> {
        let holders = self
            .objects
            .holders
            .state(self.facts.current.holders)
            .iter();
        let holders = holders.filter(|it| self.objects.is_private(it.pointer.object));
        let placed = |it: &Holder| match self.storage(it.variable)? {
            Storage::Slot(slot) | Storage::Root(slot) => Some((slot, it.variable)),
            _ => None,
        };
        holders
            .filter(|it| hidden || !it.is_hidden)
            .filter_map(placed)
            .collect()
    }

    /// Between opcodes, says which of the variables from the slot `first` on are part of the frame.
    pub fn hide_holders(&mut self, first: u32, visible: &[Value]) {
        let mut state = self.holders(self.facts.current.holders);
        for holder in &mut state {
            holder.is_hidden = match self.storage(holder.variable) {
                Some(Storage::Slot(slot) | Storage::Root(slot)) if slot < first => holder.is_hidden,
                _ => !visible.contains(&holder.variable),
            };
        }
        self.set_holders(state);
    }

    /// Lets the objects escape that something else could now find in the frame.
    #[inline]
    pub fn expose_objects(&mut self) {
        if self.reachable {
            self.expose_holders(self.facts.current.holders, false);
        }
    }

    /// The same for the holders of another path. With `only_temporaries`, the frame stays as it is.
    #[inline]
    pub(super) fn expose_holders(&mut self, id: HoldersId, only_temporaries: bool) {
        if id == HoldersId(0) {
            return;
        }
        for holder in self.holders(id) {
            let is_temporary = self.storage(holder.variable) == Some(Storage::Temporary);
            if !holder.is_hidden && (is_temporary || !only_temporaries) {
                self.objects.escape(holder.pointer.object);
            }
        }
    }
}
