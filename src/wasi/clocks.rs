//! Clocks.

use std::time::{Duration, SystemTime};

use super::abi::nanoseconds;
use super::errno::{Errno, Result};
use super::memory::Memory;
use super::{Wasi, system};

pub(super) const REALTIME: u32 = 0;
pub(super) const MONOTONIC: u32 = 1;
const PROCESS_CPU_TIME: u32 = 2;
const THREAD_CPU_TIME: u32 = 3;

/// Every supported system's clocks are at least this fine.
const RESOLUTION: Duration = Duration::from_micros(1);

impl Wasi {
    pub(super) fn now(&self, clock: u32) -> Result<Duration> {
        match clock {
            REALTIME => SystemTime::UNIX_EPOCH
                .elapsed()
                .map_err(|_| Errno::OVERFLOW),
            MONOTONIC => Ok(self.started.elapsed()),
            PROCESS_CPU_TIME | THREAD_CPU_TIME => system::cpu_time(),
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
}
