//! Following each `Rc` or `Arc` that goes into the guest or comes out, through a weak pointer.

use std::collections::HashMap;

use crate::spec::VariantSpec;

#[derive(Default)]
pub struct Lives {
    all: Vec<Life>,
    /// By payload. A weak pointer keeps its address from being used again.
    numbers: HashMap<u64, usize>,
    unfinished: Vec<usize>,
}

struct Life {
    name: &'static str,
    owners: Box<dyn Fn() -> usize>,
    /// Nothing else had it at first, so it is no static.
    was_unique: bool,
}

impl Lives {
    /// The number of a value's life, if its variant can be followed.
    ///
    /// # Safety
    ///
    /// `payload` is that of a live value of `variant`.
    pub unsafe fn follow(&mut self, variant: &VariantSpec, payload: u64) -> Option<usize> {
        let watch = variant.watch?;
        Some(*self.numbers.entry(payload).or_insert_with(|| {
            // SAFETY: the caller's promise.
            let owners = unsafe { watch(payload) };
            self.unfinished.push(self.all.len());
            self.all.push(Life {
                name: variant.name,
                was_unique: owners() == 1,
                owners,
            });
            self.all.len() - 1
        }))
    }

    /// The lives that have ended since the last call.
    pub fn take_ended(&mut self) -> Vec<usize> {
        let has_ended = |number: &mut usize| (self.all[*number].owners)() == 0;
        self.unfinished.extract_if(.., has_ended).collect()
    }

    /// A value that has lost more owners than it had.
    pub fn overdrawn(&self) -> Option<String> {
        self.find(|life| (life.owners)() > isize::MAX as usize)
    }

    pub fn survivor(&self) -> Option<String> {
        self.find(|life| life.was_unique && (life.owners)() != 0)
    }

    fn find(&self, test: impl Fn(&Life) -> bool) -> Option<String> {
        let number = self.all.iter().position(test)?;
        Some(format!("{}(object {number})", self.all[number].name))
    }
}
