//! `poll_oneoff`: waiting for clocks and descriptors.

use std::collections::HashMap;
use std::io::Seek;
use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use super::Wasi;
use super::abi::{FileType, Interest, Readiness, Snapshot};
use super::clocks::{MONOTONIC, REALTIME};
use super::descriptors::Resource;
use super::errno::{Errno, Result};
use super::memory::{Memory, Span, field, record};
use super::rights::{FD_READ, FD_WRITE, POLL_FD_READWRITE};
use super::system::{self, Pollable};

const EVENT_CLOCK: u8 = 0;
const EVENT_READ: u8 = 1;
const EVENT_WRITE: u8 = 2;
const EVENT_BYTES: u32 = 32;
const ABSOLUTE_TIME: u8 = 1;
const MAX_SUBSCRIPTIONS: u32 = 65_536;

struct Subscription {
    user_data: u64,
    kind: u8,
    /// One that is in error fires at once.
    trigger: Result<Trigger>,
}

#[derive(Clone, Copy)]
enum Trigger {
    Now(Readiness),
    After(Duration),
    /// A position in `PollSet::sources`.
    Source(usize),
}

/// What the system is asked about. Each is there once, since it takes no more than can be open.
#[derive(Default)]
struct PollSet<'a> {
    sources: Vec<(&'a dyn Pollable, Interest)>,
    positions: HashMap<(u32, Interest), usize>,
}

impl Wasi {
    /// Other threads can use the system while this one only sleeps.
    pub(super) fn poll_oneoff(
        wasi: MutexGuard<'_, Self>,
        memory: &mut Memory,
        snapshot: Snapshot,
        subscriptions: u32,
        events: u32,
        count: u32,
        out: u32,
    ) -> Result {
        if !(1..=MAX_SUBSCRIPTIONS).contains(&count) {
            return Err(Errno::INVAL);
        }
        memory.check(events, count * EVENT_BYTES)?;
        memory.check(out, 4)?;
        // In the first snapshot a clock's fields follow an identifier, which nothing uses.
        let (size, clock_offset) = match snapshot {
            Snapshot::Preview0 => (56, 24),
            Snapshot::Preview1 => (48, 16),
        };
        let records = memory.get(Span {
            at: subscriptions,
            len: count * size,
        })?;
        let mut set = PollSet::default();
        let subscribe = |record: &[u8]| {
            let (kind, fd) = (record[8], u32::from_le_bytes(field(record, 16)));
            let trigger = match kind {
                EVENT_CLOCK => wasi.clock_trigger(&record[clock_offset..]),
                EVENT_READ => wasi.descriptor_trigger(fd, Interest::Read, &mut set),
                EVENT_WRITE => wasi.descriptor_trigger(fd, Interest::Write, &mut set),
                _ => return Err(Errno::INVAL),
            };
            let user_data = u64::from_le_bytes(field(record, 0));
            Ok(Subscription {
                user_data,
                kind,
                trigger,
            })
        };
        let subscriptions = records
            .chunks(size as usize)
            .map(subscribe)
            .collect::<Result<Vec<_>>>()?;
        let fired = if set.sources.is_empty() {
            drop(set);
            drop(wasi);
            wait(&subscriptions, &PollSet::default())?
        } else {
            wait(&subscriptions, &set)?
        };
        memory.put(events, &fired.concat())?;
        memory.put_size(out, fired.len())
    }

    fn clock_trigger(&self, fields: &[u8]) -> Result<Trigger> {
        let clock = u32::from_le_bytes(field(fields, 0));
        let timeout = Duration::from_nanos(u64::from_le_bytes(field(fields, 8)));
        let now = self.now(clock)?;
        match clock {
            REALTIME | MONOTONIC if fields[24] & ABSOLUTE_TIME != 0 => {
                Ok(Trigger::After(timeout.saturating_sub(now)))
            }
            REALTIME | MONOTONIC => Ok(Trigger::After(timeout)),
            _ => Err(Errno::NOTSUP),
        }
    }

    fn descriptor_trigger<'a>(
        &'a self,
        fd: u32,
        interest: Interest,
        set: &mut PollSet<'a>,
    ) -> Result<Trigger> {
        let transfer = match interest {
            Interest::Read => FD_READ,
            Interest::Write => FD_WRITE,
        };
        let source = match (
            self.descriptors
                .resource(fd, POLL_FD_READWRITE | transfer)?,
            interest,
        ) {
            (Resource::File(open), _) if open.file_type != FileType::RegularFile => {
                Some(&open.file as &dyn Pollable)
            }
            (Resource::File(open), Interest::Read) => {
                let mut file = &open.file;
                let bytes = file
                    .metadata()?
                    .len()
                    .saturating_sub(file.stream_position()?);
                return Ok(Trigger::Now(Readiness {
                    bytes,
                    hangup: false,
                }));
            }
            (Resource::File(_), Interest::Write) => None,
            (Resource::Input(input), Interest::Read) => input.pollable(),
            (Resource::Output(output), Interest::Write) => output.pollable(),
            _ => return Err(Errno::BADF),
        };
        let Some(source) = source else {
            return Ok(Trigger::Now(Readiness::default()));
        };
        let position = set.positions.entry((fd, interest)).or_insert_with(|| {
            set.sources.push((source, interest));
            set.sources.len() - 1
        });
        Ok(Trigger::Source(*position))
    }
}

/// Waits until a subscription fires, and gives the event of each that has.
fn wait(subscriptions: &[Subscription], set: &PollSet) -> Result<Vec<Vec<u8>>> {
    let timeouts = subscriptions
        .iter()
        .map(|subscription| match subscription.trigger {
            Err(_) | Ok(Trigger::Now(_)) => Duration::ZERO,
            Ok(Trigger::After(timeout)) => timeout,
            Ok(Trigger::Source(_)) => Duration::MAX,
        });
    let timeout = timeouts.min().unwrap_or_default();
    let start = Instant::now();
    loop {
        let left = timeout.saturating_sub(start.elapsed());
        let ready = if set.sources.is_empty() {
            std::thread::sleep(left);
            Vec::new()
        } else {
            system::poll(&set.sources, left)?
        };
        let waited = start.elapsed();
        let events = subscriptions
            .iter()
            .filter_map(|subscription| subscription.event(waited, &ready));
        let events: Vec<_> = events.collect();
        if !events.is_empty() {
            return Ok(events);
        }
    }
}

impl Subscription {
    fn event(&self, waited: Duration, ready: &[Option<Readiness>]) -> Option<Vec<u8>> {
        let readiness = match self.trigger {
            Ok(Trigger::After(timeout)) if waited < timeout => return None,
            Ok(Trigger::After(_)) | Err(_) => Readiness::default(),
            Ok(Trigger::Now(readiness)) => readiness,
            Ok(Trigger::Source(position)) => ready[position]?,
        };
        let errno = self.trigger.err().map_or(0, |errno| errno.0);
        let outcome = u64::from(errno) | u64::from(self.kind) << 16;
        Some(record([
            self.user_data,
            outcome,
            readiness.bytes,
            readiness.hangup.into(),
        ]))
    }
}
