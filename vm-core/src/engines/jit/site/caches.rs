//! A row with a cache, in speculative code. Its emitter runs once for each content that the cache has had, with
//! that as constants. What one content doesn't serve goes on to the next, and in the end to the cache itself or an exit.

use vm_codegen::ir::Value;
use vm_codegen::primitive::{Access, Condition, Width};

use super::state::{JitSite, Mode};
use crate::engines::jit::feedback::{CacheSite, Content};

impl<'a> JitSite<'a> {
    pub(super) fn cache_site(&self) -> Option<&'a CacheSite> {
        match self.mode {
            Mode::Plain | Mode::Counting(_) => None,
            Mode::Recording(feedback, _) | Mode::Speculative(feedback) => {
                feedback.caches.get(&self.index)
            }
        }
    }

    /// Runs the emitter for each content but the last, and leaves that for the run that follows.
    pub(super) fn run_for_contents(&mut self, cache: &CacheSite) {
        let takes_constants = !self.shared.is_cautious && !cache.is_varied.get();
        let Some(exit) = self.exit.filter(|_| takes_constants) else {
            return;
        };
        let mut contents = cache.contents.borrow().clone();
        if let Some((word, epoch)) = cache.epoch.as_ref().filter(|_| !contents.is_empty()) {
            let now = self.load_absolute(Width::I64, *word);
            let is_same = self.b.compare_with(Condition::Eq, now, epoch.get());
            self.guard(is_same, true, exit.label);
        }
        let last = (!cache.has_missed.get() && !contents.is_empty()).then(|| contents.remove(0));
        for content in contents.into_iter().rev() {
            let miss = self.b.label();
            (self.content, self.miss) = (Some(content), Some(miss));
            self.run_emitter(self.instruction.opcode);
            self.leave_opcode();
            self.b.bind(miss);
        }
        (self.content, self.miss) = (last, None);
    }

    /// The content that stands for the cache, and the offset in that, if `address` is a constant within the cache.
    fn within_cache(&self, address: Value, offset: i32) -> Option<(&Content, usize)> {
        let (content, cell) = (self.content.as_ref()?, self.cache_site()?.addresses());
        let address = self.b.bits(address)?.wrapping_add_signed(offset.into());
        (cell.contains(&address)).then(|| (content, (address - cell.start) as usize))
    }

    pub(super) fn load_from_content(
        &mut self,
        access: Access,
        base: Value,
        offset: i32,
    ) -> Option<Value> {
        let (content, start) = self.within_cache(base, offset)?;
        let (mut word, len) = ([0; 8], access.bytes() as usize);
        let bytes = content.iter().flat_map(|word| word.to_le_bytes());
        (word.iter_mut().zip(bytes.skip(start).take(len))).for_each(|(to, byte)| *to = byte);
        Some(self.loaded_constant(access, word))
    }

    /// What `access` makes of its bytes, which zeros follow.
    pub(super) fn loaded_constant(&mut self, access: Access, bytes: [u8; 8]) -> Value {
        let bits = match (access, u64::from_le_bytes(bytes)) {
            (Access::I8, bits) => bits as i8 as u64,
            (Access::I16, bits) => bits as i16 as u64,
            (_, bits) => bits,
        };
        self.b.constant(access.width(), bits)
    }

    /// Before something may write at `address`. A row that has changed its cache could not read that back.
    pub(super) fn keep_content(&mut self, address: Value, offset: i32) {
        if self.within_cache(address, offset).is_none() || self.try_next_content() {
            return;
        }
        if let Some(cache) = self.cache_site().filter(|_| self.b.is_reachable()) {
            let flag = match self.b.is_pristine() {
                true => &cache.has_missed,
                false => &cache.is_varied,
            };
            self.build_again_with(flag);
        }
    }

    /// Ends the path with a jump to the next content, if there is one and nothing has changed yet.
    pub(super) fn try_next_content(&mut self) -> bool {
        let miss = self.miss.filter(|_| self.b.is_pristine());
        miss.inspect(|miss| self.b.goto(*miss)).is_some()
    }
}
