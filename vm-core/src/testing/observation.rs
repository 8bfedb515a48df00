//! All that can be seen of a run, and how two runs differ.

use std::fmt;

use super::random::{QUIET_NAN, is_nan};
use crate::program::text::ValueText;
use crate::spec::{Type, VariantSpec};
use crate::{Backtrace, Error, FiberState, Trap};

#[derive(Default)]
pub struct Observation {
    pub outcomes: Vec<Outcome>,
    /// After each call.
    pub fuel_left: Vec<u64>,
    pub memory: Vec<u8>,
    pub host: String,
    /// What no run may do, such as failing to load or dropping a value twice.
    pub abort: Option<String>,
    /// A value that has outlived the Vm and the host.
    pub leak: Option<String>,
}

/// What comes of one thing that the host does.
pub struct Outcome {
    /// The position of the call that it is part of.
    pub call: Option<usize>,
    pub action: &'static str,
    /// The host has meddled, so a failure is no flaw of the program.
    pub is_provoked: bool,
    pub end: End,
    /// The results, what a fiber has left, or the exception.
    pub values: Vec<Value>,
    /// Those of all fibers, in no certain order.
    pub roots: Vec<Value>,
    pub fuel: Option<u64>,
    /// The witnesses that were destroyed, in order.
    pub destroyed: Vec<u32>,
    /// The shared payloads that were freed.
    pub freed: Vec<usize>,
}

/// The function and source offset of each frame.
pub type Frames = Vec<(u32, u32)>;

#[derive(PartialEq)]
pub enum End {
    Returns,
    Stops(FiberState, Frames),
    Fails {
        message: String,
        trap: Option<Trap>,
        frames: Frames,
    },
    /// With the source offset, if the run was watched step by step.
    Panics(String, Option<u32>),
}

#[derive(Clone, Copy)]
pub struct Value {
    pub ty: Type,
    pub variant: Option<&'static VariantSpec>,
    /// A word, a plain payload or the number of a life. Other payloads can't be compared.
    pub bits: Option<u64>,
}

impl Observation {
    pub fn panics(&self) -> impl Iterator<Item = &str> {
        self.outcomes
            .iter()
            .filter_map(|outcome| match &outcome.end {
                End::Panics(message, _) => Some(message.as_str()),
                _ => None,
            })
    }

    /// Forgets the values in which another run on the same engine differs, which are addresses.
    /// Tells whether the two are otherwise alike.
    pub fn forget_addresses(&mut self, again: &Self) -> bool {
        for (first, second) in self.outcomes.iter_mut().zip(&again.outcomes) {
            let values = first.values.iter_mut().zip(&second.values);
            for (value, other) in values.chain(first.roots.iter_mut().zip(&second.roots)) {
                value.bits = value.bits.filter(|_| value.bits == other.bits);
            }
        }
        self.compare(again).is_none()
    }

    pub fn compare(&self, found: &Self) -> Option<Difference> {
        for (position, (expected, other)) in self.outcomes.iter().zip(&found.outcomes).enumerate() {
            if let Some(both) = expected.compare(other) {
                let steps = self.outcomes[..=position]
                    .iter()
                    .filter(|step| step.call == expected.call);
                return Some(Difference {
                    call: expected.call,
                    history: steps
                        .map(|step| format!("{}: {}", step.action, step.end))
                        .collect(),
                    ..both.into()
                });
            }
        }
        let ending = |abort: &Option<String>| abort.clone().unwrap_or("ends".into());
        let memory = || {
            let same = self
                .memory
                .iter()
                .zip(&found.memory)
                .take_while(|(a, b)| a == b);
            let address = same.count();
            [&self.memory, &found.memory].map(|memory| {
                let len = memory.len();
                let bytes = &memory[address..len.min(address + 8)];
                format!("leaves {bytes:02x?} at address {address} of {len}")
            })
        };
        differ(&self.abort, &found.abort, ending)
            .or_else(|| (self.memory != found.memory).then(memory))
            .or_else(|| {
                differ(&self.host, &found.host, |host| {
                    format!("leaves the host as {host}")
                })
            })
            .map(Difference::from)
    }
}

/// The first thing in which a run differs from what was expected.
pub struct Difference {
    /// The position of the call that shows it.
    pub call: Option<usize>,
    /// What the host has done in that call.
    pub history: Vec<String>,
    pub expected: String,
    pub found: String,
}

impl From<[String; 2]> for Difference {
    fn from([expected, found]: [String; 2]) -> Self {
        Self {
            call: None,
            history: Vec::new(),
            expected,
            found,
        }
    }
}

fn differ<T: PartialEq>(
    expected: &T,
    found: &T,
    show: impl Fn(&T) -> String,
) -> Option<[String; 2]> {
    (expected != found).then(|| [show(expected), show(found)])
}

impl Outcome {
    /// Its end, in a word.
    pub fn kind(&self) -> String {
        match &self.end {
            End::Returns => "returns".into(),
            End::Stops(state, _) => format!("{state:?}"),
            End::Fails { .. } if self.values.is_empty() => "fails".into(),
            End::Fails { .. } => "throws".into(),
            End::Panics(..) => "panics".into(),
        }
    }

    fn compare(&self, found: &Self) -> Option<[String; 2]> {
        let values = || {
            let mut pairs = self.values.iter().zip(&found.values).enumerate();
            let (position, (expected, found)) = pairs.find(|(_, (a, b))| !a.admits(b))?;
            Some([expected, found].map(|value| match self.end {
                End::Fails { .. } => format!("throws {value}"),
                _ => format!("gives {value} as result {position}"),
            }))
        };
        let roots = || {
            [&self.roots, &found.roots].map(|roots| {
                let roots: Vec<_> = roots.iter().map(Value::to_string).collect();
                format!("has the roots [{}]", roots.join(", "))
            })
        };
        let fuel = |fuel: &Option<u64>| format!("leaves {} fuel", fuel.unwrap_or(0));
        differ(&self.end, &found.end, End::to_string)
            .or_else(|| {
                differ(&self.values.len(), &found.values.len(), |len| {
                    format!("gives {len} values")
                })
            })
            .or_else(values)
            .or_else(|| differ(&self.fuel, &found.fuel, fuel))
            .or_else(|| (!admits_all(&self.roots, &found.roots)).then(roots))
            .or_else(|| {
                differ(&self.destroyed, &found.destroyed, |all| {
                    format!("destroys the witnesses {all:?}")
                })
            })
            .or_else(|| {
                differ(&self.freed, &found.freed, |all| {
                    format!("frees the objects {all:?}")
                })
            })
    }
}

/// Whether the two lists can be paired off.
fn admits_all(expected: &[Value], found: &[Value]) -> bool {
    let mut left = found.to_vec();
    let known = expected.iter().filter(|value| value.bits.is_some());
    let unknown = expected.iter().filter(|value| value.bits.is_none());
    expected.len() == found.len()
        && known.chain(unknown).all(|value| {
            let position = left.iter().position(|other| value.admits(other));
            position.map(|position| left.remove(position)).is_some()
        })
}

impl Value {
    fn admits(&self, found: &Self) -> bool {
        let kind = |value: &Self| (value.ty, value.variant.map(|variant| variant.tag));
        kind(self) == kind(found)
            && (self.bits.is_none() || self.bits == found.bits || self.is_nan() && found.is_nan())
    }

    fn is_nan(&self) -> bool {
        self.bits.is_some_and(|bits| match self.variant {
            Some(variant) if variant.payload_bytes == 4 => {
                bits & 0x7FFF_FFFF == u64::from(f32::NAN.to_bits())
            }
            Some(_) => bits << 1 == QUIET_NAN << 1,
            None => is_nan(self.ty, bits),
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.variant, self.bits) {
            (None, Some(bits)) => ValueText(self.ty, bits).fmt(f),
            (None, None) => f.write_str("an address"),
            (Some(variant), _) if variant.payload_bytes == 0 => f.write_str(variant.name),
            (Some(variant), Some(bits)) if variant.is_plain => {
                write!(f, "{}({bits:#x})", variant.name)
            }
            (Some(variant), Some(number)) => write!(f, "{}(object {number})", variant.name),
            (Some(variant), None) => write!(f, "{}(..)", variant.name),
        }
    }
}

pub fn frames(backtrace: &Backtrace) -> Frames {
    let frames = backtrace.frames().iter();
    frames
        .map(|frame| (frame.index().index(), frame.source_offset()))
        .collect()
}

impl From<&Error> for End {
    fn from(error: &Error) -> Self {
        Self::Fails {
            message: error.to_string(),
            trap: error.trap().cloned(),
            frames: error.backtrace().map(frames).unwrap_or_default(),
        }
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = |frames: &Frames| frames.iter().map(|frame| frame.1).collect::<Vec<_>>();
        match self {
            Self::Returns => f.write_str("returns"),
            Self::Stops(state, frames) => {
                write!(f, "stops as {state:?} at lines {:?}", lines(frames))
            }
            Self::Fails {
                message, frames, ..
            } => {
                write!(f, "fails with \"{message}\" at lines {:?}", lines(frames))
            }
            Self::Panics(message, _) => write!(f, "panics with \"{message}\""),
        }
    }
}
