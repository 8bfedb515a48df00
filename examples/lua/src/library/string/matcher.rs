//! Matching a pattern, by backtracking.

use std::ops::Range;

use super::pattern::{Item, MAX_CAPTURES, Mistake, Pattern, Set};

const MAX_DEPTH: u32 = 200;

#[derive(Clone, Copy)]
pub enum Stop {
    Mistake(Mistake),
    OutOfSteps,
}

pub struct Matcher<'a> {
    pub text: &'a [u8],
    pub pattern: &'a Pattern,
    /// Where each capture starts and ends. A string's length fits.
    pub spans: [[u32; 2]; MAX_CAPTURES],
    /// About how many more bytes it may look at.
    pub steps: i64,
}

impl<'a> Matcher<'a> {
    #[inline]
    pub fn new(text: &'a [u8], pattern: &'a Pattern) -> Self {
        Self {
            text,
            pattern,
            spans: [[0; 2]; MAX_CAPTURES],
            steps: 0,
        }
    }

    pub fn captured(&self, index: usize) -> &'a [u8] {
        &self.text[self.spans[index][0] as usize..self.spans[index][1] as usize]
    }

    /// The first match from `start` on, other than one that ends at `last_end`.
    #[inline]
    pub fn search(
        &mut self,
        mut start: usize,
        last_end: Option<usize>,
    ) -> Result<Option<Range<usize>>, Stop> {
        let Pattern {
            items,
            first,
            is_anchored,
            leading_run,
            ..
        } = self.pattern;
        while start <= self.text.len() {
            if let Some(first) = first.as_ref().filter(|_| !is_anchored) {
                let skipped = self.text[start..].iter().position(|&byte| first.has(byte));
                self.steps -= skipped.unwrap_or(self.text.len() - start) as i64;
                let Some(skipped) = skipped else { break };
                start += skipped;
            }
            match self.rest(items, start, 0)? {
                Some(end) if Some(end) != last_end => return Ok(Some(start..end)),
                _ if *is_anchored => break,
                Some(_) => start += 1,
                None => {
                    start += leading_run
                        .map_or(0, |set| set.span(&self.text[start..]))
                        .max(1)
                }
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn has(&self, set: &Set, at: usize) -> bool {
        self.text.get(at).is_some_and(|&byte| set.has(byte))
    }

    /// Whether it is worth trying the items here.
    #[inline(always)]
    fn may_start(&self, items: &[Item], at: usize) -> bool {
        let ([Item::Close(_), next, ..] | [next, ..]) = items else {
            return true;
        };
        match next {
            Item::Byte(byte) => self.text.get(at) == Some(byte),
            Item::One(set) | Item::Longest(set, 1) | Item::Run(set, 1) => self.has(set, at),
            Item::End => at == self.text.len(),
            _ => true,
        }
    }

    /// Where a match of the items ends that starts at `at`.
    fn rest(
        &mut self,
        mut items: &[Item],
        mut at: usize,
        depth: u32,
    ) -> Result<Option<usize>, Stop> {
        if depth == MAX_DEPTH {
            return Err(Stop::Mistake(Mistake::TooComplex));
        } else if self.steps < 0 {
            return Err(Stop::OutOfSteps);
        }
        let text = self.text;
        while let Some(item) = items.split_off_first() {
            self.steps -= 1;
            match *item {
                Item::Byte(byte) if text.get(at) == Some(&byte) => at += 1,
                Item::One(ref set) if self.has(set, at) => at += 1,
                Item::Optional(ref set) => {
                    if self.has(set, at)
                        && let Some(end) = self.rest(items, at + 1, depth + 1)?
                    {
                        return Ok(Some(end));
                    }
                }
                Item::Longest(ref set, least) | Item::Run(ref set, least) => {
                    let count = set.span(&text[at..]);
                    self.steps -= count as i64;
                    if count < least.into() {
                        return Ok(None);
                    } else if matches!(item, Item::Run(..)) {
                        at += count;
                        continue;
                    }
                    for next in (at + usize::from(least) + 1..at + count + 1).rev() {
                        if self.may_start(items, next)
                            && let Some(end) = self.rest(items, next, depth + 1)?
                        {
                            return Ok(Some(end));
                        }
                    }
                    at += usize::from(least);
                }
                Item::Shortest(ref set) => {
                    while self.has(set, at) {
                        if self.may_start(items, at)
                            && let Some(end) = self.rest(items, at, depth + 1)?
                        {
                            return Ok(Some(end));
                        }
                        (at, self.steps) = (at + 1, self.steps - 1);
                    }
                }
                Item::Open(index) | Item::Position(index) => {
                    self.spans[usize::from(index)][0] = at as u32
                }
                Item::Close(index) => self.spans[usize::from(index)][1] = at as u32,
                Item::Repeat(index) => {
                    let earlier = self.captured(index.into());
                    self.steps -= earlier.len() as i64 / 8;
                    if !text[at..].starts_with(earlier) {
                        return Ok(None);
                    }
                    at += earlier.len();
                }
                Item::Balanced(opening, closing) if text.get(at) == Some(&opening) => {
                    let mut open = 1;
                    let len = text[at + 1..].iter().position(|&byte| {
                        open += if byte == closing {
                            -1
                        } else {
                            i32::from(byte == opening)
                        };
                        open == 0
                    });
                    self.steps -= len.unwrap_or(text.len() - at) as i64;
                    let Some(len) = len else { return Ok(None) };
                    at += len + 2;
                }
                Item::Frontier(ref set) => {
                    let byte_at = |at: usize| text.get(at).copied().unwrap_or(0);
                    if set.has(byte_at(at.wrapping_sub(1))) || !set.has(byte_at(at)) {
                        return Ok(None);
                    }
                }
                Item::End if at == text.len() => {}
                Item::Mistake(mistake) => return Err(Stop::Mistake(mistake)),
                _ => return Ok(None),
            }
        }
        Ok(Some(at))
    }
}
