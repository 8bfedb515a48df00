//! A pattern, parsed. A mistake in one is an error only once a match gets that far.

pub const MAX_CAPTURES: usize = 32;

#[derive(Clone, Copy, Default)]
pub struct Set([u64; 4]);

#[derive(Clone, Copy)]
pub enum Item {
    Byte(u8),
    One(Set),
    Optional(Set),
    /// With the least number of bytes, 0 or 1.
    Longest(Set, u8),
    /// The same, where giving a byte back could not help what follows.
    Run(Set, u8),
    Shortest(Set),
    Open(u8),
    Close(u8),
    Position(u8),
    Repeat(u8),
    Balanced(u8, u8),
    Frontier(Set),
    End,
    Mistake(Mistake),
}

#[derive(Clone, Copy, thiserror::Error, Debug)]
pub enum Mistake {
    #[error("malformed pattern (ends with '%')")]
    EndsWithEscape,
    #[error("malformed pattern (missing ']')")]
    UnfinishedSet,
    #[error("malformed pattern (missing arguments to '%b')")]
    UnfinishedBalance,
    #[error("missing '[' after '%f' in pattern")]
    FrontierWithoutSet,
    #[error("invalid capture index %{0}")]
    NoSuchCapture(u8),
    #[error("invalid pattern capture")]
    NothingToClose,
    #[error("too many captures")]
    TooManyCaptures,
    #[error("pattern too complex")]
    TooComplex,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Capture {
    Text,
    Position,
    Unfinished,
}

pub struct Pattern {
    pub items: Vec<Item>,
    pub captures: Vec<Capture>,
    pub is_anchored: bool,
    /// The bytes that a match can start with, if it must have one.
    pub first: Option<Set>,
    /// The run that it starts with, if a match that fails there would fail anywhere within that.
    pub leading_run: Option<Set>,
}

const CLASSES: [(u8, Set); 11] = [
    (b'a', Set::of(&[(b'a', b'z'), (b'A', b'Z')])),
    (b'c', Set::of(&[(0, 31), (127, 127)])),
    (b'd', Set::of(&[(b'0', b'9')])),
    (b'g', Set::of(&[(b'!', b'~')])),
    (b'l', Set::of(&[(b'a', b'z')])),
    (
        b'p',
        Set::of(&[(b'!', b'/'), (b':', b'@'), (b'[', b'`'), (b'{', b'~')]),
    ),
    (b's', Set::of(&[(b'\t', b'\r'), (b' ', b' ')])),
    (b'u', Set::of(&[(b'A', b'Z')])),
    (b'w', Set::of(&[(b'a', b'z'), (b'A', b'Z'), (b'0', b'9')])),
    (b'x', Set::of(&[(b'a', b'f'), (b'A', b'F'), (b'0', b'9')])),
    (b'z', Set::of(&[(0, 0)])),
];

impl Set {
    const fn of(ranges: &[(u8, u8)]) -> Self {
        let (mut words, mut range) = ([0; 4], 0);
        while range < ranges.len() {
            let mut byte = ranges[range].0 as usize;
            while byte <= ranges[range].1 as usize {
                words[byte / 64] |= 1 << (byte % 64);
                byte += 1;
            }
            range += 1;
        }
        Self(words)
    }

    #[inline(always)]
    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    /// How many of the first bytes it has.
    #[inline(always)]
    pub fn span(&self, bytes: &[u8]) -> usize {
        match self.0 {
            [u64::MAX, u64::MAX, u64::MAX, u64::MAX] => bytes.len(),
            _ => bytes.iter().take_while(|&&byte| self.has(byte)).count(),
        }
    }

    fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    fn is_apart_from(self, other: Self) -> bool {
        self.0
            .iter()
            .zip(other.0)
            .all(|(own, other)| own & other == 0)
    }

    fn inverted(self) -> Self {
        Self(self.0.map(|word| !word))
    }

    fn escaped(letter: u8) -> Self {
        match CLASSES
            .iter()
            .find(|class| class.0 == letter.to_ascii_lowercase())
        {
            Some((_, set)) if letter.is_ascii_uppercase() => set.inverted(),
            Some(&(_, set)) => set,
            None => Self::of(&[(letter, letter)]),
        }
    }

    fn only_byte(self) -> Option<u8> {
        let word = self
            .0
            .iter()
            .position(|&word| word != 0)
            .filter(|_| self.0.iter().map(|word| word.count_ones()).sum::<u32>() == 1)?;
        Some((word * 64) as u8 + self.0[word].trailing_zeros() as u8)
    }
}

/// Reads a set whose `[` has been read.
fn bracketed(text: &mut &[u8]) -> Result<Set, Mistake> {
    let is_inverted = text.starts_with(b"^");
    let (body, mut end) = (&text[usize::from(is_inverted)..], 0);
    // The first byte can't end it.
    while end == 0 || *body.get(end).ok_or(Mistake::UnfinishedSet)? != b']' {
        end += if body.get(end) == Some(&b'%') { 2 } else { 1 };
    }
    let (mut set, mut rest) = (Set::default(), &body[..end]);
    *text = &body[end + 1..];
    loop {
        let (more, len) = match *rest {
            [] => return Ok(if is_inverted { set.inverted() } else { set }),
            [b'%', letter, ..] => (Set::escaped(letter), 2),
            [low, b'-', high, ..] => (Set::of(&[(low, high)]), 3),
            [byte, ..] => (Set::of(&[(byte, byte)]), 1),
        };
        (set, rest) = (set.with(more), &rest[len..]);
    }
}

impl Pattern {
    /// Unless it `can_anchor`, a `^` at its start is a plain byte.
    pub fn parse(mut text: &[u8], can_anchor: bool) -> Self {
        let is_anchored = can_anchor && text.starts_with(b"^");
        text = &text[usize::from(is_anchored)..];
        let mut pattern = Self {
            items: Vec::with_capacity(text.len()),
            captures: Vec::new(),
            is_anchored,
            first: None,
            leading_run: None,
        };
        while !text.is_empty() && !matches!(pattern.items.last(), Some(Item::Mistake(_))) {
            let item = pattern.item(&mut text).unwrap_or_else(Item::Mistake);
            pattern.items.push(item);
        }
        // The bytes that the items after each can start with, and whether they match wherever they start.
        let (mut first, mut always_matches) = (None::<Set>, true);
        for item in pattern.items.iter_mut().rev() {
            if let Item::Longest(set, least) = *item
                && (always_matches || first.is_some_and(|first| first.is_apart_from(set)))
            {
                *item = Item::Run(set, least);
            }
            (first, always_matches) = match *item {
                Item::Open(_) | Item::Close(_) | Item::Position(_) => (first, always_matches),
                Item::Byte(byte) | Item::Balanced(byte, _) => {
                    (Some(Set::of(&[(byte, byte)])), false)
                }
                Item::One(set) | Item::Longest(set, 1) | Item::Run(set, 1) => (Some(set), false),
                Item::Optional(set)
                | Item::Longest(set, _)
                | Item::Run(set, _)
                | Item::Shortest(set) => (first.map(|first| first.with(set)), always_matches),
                _ => (None, false),
            };
        }
        let repeats = pattern
            .items
            .iter()
            .any(|item| matches!(item, Item::Repeat(_)));
        let leading_run = match pattern
            .items
            .iter()
            .find(|item| !matches!(item, Item::Open(_)))
        {
            Some(&(Item::Run(set, _) | Item::Longest(set, _))) if !repeats => Some(set),
            _ => None,
        };
        Self {
            first,
            leading_run,
            ..pattern
        }
    }

    fn item(&mut self, text: &mut &[u8]) -> Result<Item, Mistake> {
        let count = self.captures.len() as u8;
        let (item, len) = match **text {
            [b'(', ..] if self.captures.len() == MAX_CAPTURES => {
                return Err(Mistake::TooManyCaptures);
            }
            [b'(', b')', ..] => {
                self.captures.push(Capture::Position);
                (Item::Position(count), 2)
            }
            [b'(', ..] => {
                self.captures.push(Capture::Unfinished);
                (Item::Open(count), 1)
            }
            [b')', ..] => {
                let index = self
                    .captures
                    .iter()
                    .rposition(|&capture| capture == Capture::Unfinished)
                    .ok_or(Mistake::NothingToClose)?;
                self.captures[index] = Capture::Text;
                (Item::Close(index as u8), 1)
            }
            [b'$'] => (Item::End, 1),
            [b'%', b'b', opening, closing, ..] => (Item::Balanced(opening, closing), 4),
            [b'%', b'b', ..] => return Err(Mistake::UnfinishedBalance),
            [b'%', b'f', b'[', ..] => {
                *text = &text[3..];
                (Item::Frontier(bracketed(text)?), 0)
            }
            [b'%', b'f', ..] => return Err(Mistake::FrontierWithoutSet),
            [b'%', digit @ b'0'..=b'9', ..] => {
                match self.captures.get(usize::from(digit.wrapping_sub(b'1'))) {
                    Some(Capture::Text) => (Item::Repeat(digit - b'1'), 2),
                    Some(Capture::Position) => (Item::One(Set::default()), 2),
                    _ => return Err(Mistake::NoSuchCapture(digit - b'0')),
                }
            }
            _ => Self::repeated(text)?,
        };
        *text = &text[len..];
        Ok(item)
    }

    /// Reads a class, and gives its item and the length of the sign that follows it.
    fn repeated(text: &mut &[u8]) -> Result<(Item, usize), Mistake> {
        let set = match text.split_off_first().copied().unwrap_or_default() {
            b'%' => Set::escaped(*text.split_off_first().ok_or(Mistake::EndsWithEscape)?),
            b'[' => bracketed(text)?,
            b'.' => Set::default().inverted(),
            byte => Set::of(&[(byte, byte)]),
        };
        Ok(match text.first() {
            Some(b'?') => (Item::Optional(set), 1),
            Some(b'*') => (Item::Longest(set, 0), 1),
            Some(b'+') => (Item::Longest(set, 1), 1),
            Some(b'-') => (Item::Shortest(set), 1),
            _ => (set.only_byte().map_or(Item::One(set), Item::Byte), 0),
        })
    }
}
