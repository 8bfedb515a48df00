//! Peak memory, each job in a process of its own under a limit on its address space.

use std::process::Command;

use vm_core::{Engine, FiberState};

use crate::machine::{ENGINES, Result, Value, assemble, start};

const MILLION: i64 = 1_000_000;

const JOBS: [(&str, &str); 3] = [
    ("fibers", "a million suspended fibers"),
    ("few-loads", "load, run and unload, 10,000 times"),
    ("loads", "the same, a million times"),
];

pub fn report() -> Result<()> {
    println!("\nPeak resident MiB, under `ulimit -v` of 4 GiB.\n");
    println!("| job                                | `direct` | `jit` |");
    println!("| ---------------------------------- | -------: | ----: |");
    for (job, description) in JOBS {
        let [direct, jit] = ENGINES.map(|engine| peak_of(job, engine));
        println!("| {description:34} | {:8.1} | {:5.1} |", direct?, jit?);
    }
    Ok(())
}

fn peak_of(job: &str, engine: Engine) -> Result<f64> {
    let output = Command::new("sh")
        .args(["-c", "ulimit -v 4194304 && exec \"$@\"", "sh"])
        .arg(std::env::current_exe()?)
        .args([job, &engine.to_string()])
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().parse::<f64>()? / 1024.0)
}

/// Prints its peak in KiB.
pub fn run_job(job: &str, engine: Engine) -> Result<()> {
    match job {
        "fibers" => suspend_fibers(engine)?,
        "few-loads" => load_and_unload(engine, MILLION / 100)?,
        _ => load_and_unload(engine, MILLION)?,
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    println!("{}", peak.ok_or("the system tells no peak")?);
    Ok(())
}

/// Each waits two calls deep.
fn suspend_fibers(engine: Engine) -> Result<()> {
    let text = "fn inner | get 0 | yield | return | fn outer | get 0 | call inner | return";
    let (mut vm, instance) = start(engine, text)?;
    let outer = instance.find("outer").ok_or("there is no `outer`")?;
    for number in 0..MILLION {
        let fiber = vm.spawn(outer)?;
        assert_eq!(vm.resume(fiber, Value::Int(number))?, FiberState::Yielded);
    }
    Ok(())
}

fn load_and_unload(engine: Engine, times: i64) -> Result<()> {
    let (mut vm, _) = start(engine, "fn stays | get 0 | return")?;
    for number in 0..times {
        let instance = vm.load(&assemble(&format!(
            "fn main | get 0 | int {number} | add | return"
        ))?)?;
        let main = instance.find("main").ok_or("there is no `main`")?;
        assert_eq!(
            vm.call::<_, Value>(main, Value::Int(1))?,
            Value::Int(number + 1)
        );
        vm.unload(&instance)?;
    }
    Ok(())
}
