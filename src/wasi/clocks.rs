//! Clocks, and sleeping on them through `poll_oneoff`.

use std::time::{Duration, Instant, SystemTime};

use super::Wasi;
use super::descriptors::Descriptor;
use super::errno::{Errno, Result};
use super::memory::{Memory, field, record};

const REALTIME: u32 = 0;
const MONOTONIC: u32 = 1;
const PROCESS_CPU_TIME: u32 = 2;
const THREAD_CPU_TIME: u32 = 3;

/// Every supported system's clocks are at least this fine.
const RESOLUTION: Duration = Duration::from_micros(1);

const EVENT_CLOCK: u8 = 0;
const EVENT_READ: u8 = 1;
const EVENT_WRITE: u8 = 2;
const EVENT_BYTES: u32 = 32;
const ABSOLUTE_TIME: u8 = 1;
const MAX_SUBSCRIPTIONS: u32 = 65_536;

struct Subscription {
    user_data: u64,
    kind: u8,
    /// How long until it fires. One that is in error fires at once.
    wait: Result<Duration>,
}

impl Wasi {
    fn now(&self, clock: u32) -> Result<Duration> {
        match clock {
            REALTIME => SystemTime::UNIX_EPOCH
                .elapsed()
                .map_err(|_| Errno::OVERFLOW),
            MONOTONIC => Ok(self.started.elapsed()),
            PROCESS_CPU_TIME | THREAD_CPU_TIME => cpu_time(),
            _ => Err(Errno::INVAL),
        }
    }

    pub(super) fn clock_res_get(&self, memory: &mut Memory, clock: u32, out: u32) -> Result {
        self.now(clock)?;
        memory.put(out, &nanoseconds(RESOLUTION).to_le_bytes())
    }

    pub(super) fn clock_time_get(&self, memory: &mut Memory, clock: u32, out: u32) -> Result {
        memory.put(out, &nanoseconds(self.now(clock)?).to_le_bytes())
    }

    pub(super) fn poll_oneoff(
        &self,
        memory: &mut Memory,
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
        let subscriptions = memory
            .records(subscriptions, count)?
            .iter()
            .map(|record| self.subscription(record))
            .collect::<Result<Vec<_>>>()?;

        let wait = |subscription: &Subscription| subscription.wait.unwrap_or_default();
        let start = Instant::now();
        let shortest = subscriptions.iter().map(wait).min().unwrap_or_default();
        std::thread::sleep(shortest);
        let waited = start.elapsed().max(shortest);

        let fired: Vec<_> = subscriptions
            .iter()
            .filter(|it| wait(it) <= waited)
            .map(Subscription::event)
            .collect();
        memory.put(events, &fired.concat())?;
        memory.put_size(out, fired.len())
    }

    fn subscription(&self, record: &[u8; 48]) -> Result<Subscription> {
        let kind = record[8];
        let source = u32::from_le_bytes(field(record, 16));
        let timeout = Duration::from_nanos(u64::from_le_bytes(field(record, 24)));
        let wait = match (kind, source) {
            (EVENT_CLOCK, REALTIME | MONOTONIC) if record[40] & ABSOLUTE_TIME != 0 => {
                self.now(source).map(|now| timeout.saturating_sub(now))
            }
            (EVENT_CLOCK, REALTIME | MONOTONIC) => Ok(timeout),
            (EVENT_CLOCK, clock) => self.now(clock).and(Err(Errno::NOTSUP)),
            // Streams block when they are used, so they count as ready, as files always do.
            (EVENT_READ | EVENT_WRITE, fd) => match (kind, self.descriptors.get(fd)) {
                (_, Ok(Descriptor::File(_)))
                | (EVENT_READ, Ok(Descriptor::Input(_)))
                | (EVENT_WRITE, Ok(Descriptor::Output(_))) => Ok(Duration::ZERO),
                _ => Err(Errno::BADF),
            },
            _ => return Err(Errno::INVAL),
        };
        Ok(Subscription {
            user_data: u64::from_le_bytes(field(record, 0)),
            kind,
            wait,
        })
    }
}

impl Subscription {
    fn event(&self) -> Vec<u8> {
        let errno = self.wait.err().map_or(0, |errno| errno.0);
        let outcome = u64::from(errno) | u64::from(self.kind) << 16;
        record([self.user_data, outcome, 0, 0])
    }
}

pub(super) fn nanoseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)
}

/// A guest runs on one thread, so that thread's time stands for its process's too.
#[cfg(unix)]
fn cpu_time() -> Result<Duration> {
    use rustix::time::{ClockId, clock_gettime};
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).map_err(|_| Errno::OVERFLOW)
}

#[cfg(not(unix))]
fn cpu_time() -> Result<Duration> {
    Err(Errno::NOTSUP)
}
