//! What a debugger can ask to be told.

/// Why a `debuggable` machine's `Host::hook` is called. The innermost frame is the one that it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Event {
    /// A call has begun.
    Call,
    /// [`Hooks::count`] more instructions have begun.
    Count,
    /// The next instruction has another source offset than the last, or was jumped back to.
    Line,
    /// The next instruction has a breakpoint.
    Breakpoint,
    /// A call is about to return.
    Return,
}

impl Event {
    /// Those that come before an instruction, in order.
    pub(super) const EARLY: [Self; 4] = [Self::Call, Self::Count, Self::Line, Self::Breakpoint];

    pub(super) fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// The events that a fiber reports. It has none at first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Hooks {
    pub(super) events: u8,
    pub(super) period: u32,
}

impl Hooks {
    /// No events.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds [`Event::Call`].
    pub fn calls(self) -> Self {
        self.with(Event::Call)
    }

    /// Adds [`Event::Return`].
    pub fn returns(self) -> Self {
        self.with(Event::Return)
    }

    /// Adds [`Event::Line`].
    pub fn lines(self) -> Self {
        self.with(Event::Line)
    }

    /// Adds an [`Event::Count`] before every `period`th instruction.
    pub fn count(self, period: u32) -> Self {
        Self {
            period: period.max(1),
            ..self.with(Event::Count)
        }
    }

    fn with(self, event: Event) -> Self {
        Self {
            events: self.events | event.bit(),
            ..self
        }
    }

    pub(super) fn has(self, event: Event) -> bool {
        self.events & event.bit() != 0
    }
}
