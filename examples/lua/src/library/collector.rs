//! `collectgarbage`. There is one collector, whichever mode a script names.

use std::cell::Cell;

use crate::heap::value::Value;
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::{Result, collect};

pub static FUNCTIONS: &[Native] = &[Native::new("collectgarbage", collectgarbage)];

/// What a step of size 0 pays towards a major collection.
const BASIC_STEP: usize = 64 << 10;

/// What scripts can read back, and nothing else uses.
#[derive(Default)]
struct Settings {
    is_generational: Cell<bool>,
    multiplier: Cell<Option<i64>>,
}

fn run(call: &mut Call, is_major: bool) -> Result<()> {
    collect::clear_dead_slots(call.cx);
    collect::collect(call.cx, is_major)?;
    collect::finalize(call.cx)
}

fn collectgarbage(call: &mut Call) -> Result<Reply> {
    let options = [
        "collect",
        "count",
        "step",
        "stop",
        "restart",
        "isrunning",
        "incremental",
        "generational",
        "setpause",
        "setstepmul",
    ];
    let (option, settings) = (
        call.choice(1, Some("collect"), &options)?,
        call.state().extension::<Settings>(),
    );
    if call.state().is_finalizing {
        return call.give(Value::Nil);
    }
    let amount = call.int_or(2, 0)?.clamp(0, i32::MAX.into());
    let heap = &mut call.state().heap;
    let result: Value = match option {
        "collect" => run(call, true).map(|()| Value::Int(0))?,
        "count" => (heap.used_bytes() as f64 / 1024.0).into(),
        "step" => {
            let is_major = heap
                .pace
                .step((amount as usize).saturating_mul(1024).max(BASIC_STEP))
                || heap.wants_major();
            run(call, is_major)?;
            (is_major || settings.is_generational.get()).into()
        }
        "stop" | "restart" => {
            heap.pace.set_running(option == "restart");
            Value::Int(0)
        }
        "isrunning" => heap.pace.is_running.into(),
        "setpause" => i64::from(std::mem::replace(&mut heap.pace.pause, amount as u32)).into(),
        "setstepmul" => settings
            .multiplier
            .replace(Some(amount))
            .unwrap_or(100)
            .into(),
        _ => {
            if option == "incremental" && amount != 0 {
                heap.pace.pause = amount as u32;
            }
            let was_generational = settings.is_generational.replace(option == "generational");
            return call.give_string(if was_generational {
                "generational"
            } else {
                "incremental"
            });
        }
    };
    call.give(result)
}
