//! Promises about the whole process. Each test runs again, alone, in a child.

mod executable_memory;
mod footprint;
mod perf_map;
mod signals;

use std::process::{Command, Output};
use std::{env, thread};

use crate::memories::LOAD;

const CHILD: &str = "OPFORGE_TEST_CHILD";

/// Gives the child's output in the parent, and nothing in the child once `test` has run there.
fn in_child(test: impl FnOnce()) -> Option<Output> {
    if env::var_os(CHILD).is_some() {
        set_limit(libc::RLIMIT_CORE, 0);
        test();
        return None;
    }
    Some(child("1"))
}

/// Runs the current test again, with `argument` in the variable `CHILD`.
fn child(argument: &str) -> Output {
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .env(CHILD, argument)
        .args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
    child.output().unwrap()
}

fn passes_alone(test: impl FnOnce()) {
    if let Some(output) = in_child(test) {
        let (stdout, stderr) = (
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
        );
        assert!(
            output.status.success() && stdout.contains("1 passed"),
            "{}\n{stdout}{stderr}",
            output.status
        );
    }
}

fn set_limit(resource: libc::__rlimit_resource_t, value: u64) {
    let limit = libc::rlimit {
        rlim_cur: value,
        rlim_max: value,
    };
    // SAFETY: the pointer is to a valid limit.
    assert_eq!(unsafe { libc::setrlimit(resource, &limit) }, 0);
}

fn with_memory() -> String {
    format!("{LOAD}.memory 65536")
}
