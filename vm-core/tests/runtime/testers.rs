//! The self-test and the differential tester, on machines that are right and one that is not.

mod control;
mod heap;
mod owning;
mod relocating;

use vm_core::testing::Tester;
use vm_core::{Engine, Unit};

use crate::panic_of;
use crate::plain::{Bench, Plain, Pool};
use crate::traced::{Collector, Traced};

fn plain(make_host: impl Fn() -> Bench + 'static) -> Tester<Plain> {
    let tester = Tester::new(make_host)
        .pool(Pool::Constant, 4, |_, index| u64::from(index) << 31)
        .pool(Pool::Slot, 300, |_, _| 0)
        .skip("insist", "it panics")
        .compare_host(|host| format!("{:?}", host.log));
    // SAFETY: it touches only its own cell.
    unsafe { tester.trust("count") }
}

fn traced() -> Tester<Traced> {
    Tester::new(Collector::default).compare_host(|host| format!("{host:?}"))
}

fn untested(coverage: &vm_core::testing::Coverage) -> Vec<&str> {
    coverage.untested.iter().map(|(name, _)| *name).collect()
}

#[test]
fn every_engine_passes_the_self_test() {
    assert_eq!(
        untested(&plain(Bench::default).self_test()),
        ["insist", "call_entry"]
    );
    assert_eq!(untested(&traced().self_test()), ["address", "follow"]);
}

#[test]
fn engines_agree_on_random_typed_programs() {
    let coverage = plain(Bench::default)
        .skip("entry", "addresses would spread")
        .differential();
    assert!(coverage.tested.contains(&"pick") && coverage.tested.contains(&"call"));
    // Programs that all stopped at once would agree too.
    assert!(coverage.executed > Some(150 * coverage.calls), "{coverage}");
}

#[test]
fn engines_agree_on_the_roots_of_random_programs() {
    assert!(traced().differential().tested.contains(&"collect"));
}

/// Stands in for a miscompilation: on `token`, one opcode is wrong for some values.
fn faulty() -> Tester<Plain> {
    let make_host = || {
        let mut host = Bench::default();
        host.on_act(|cx, argument| {
            Ok(argument ^ i32::from(argument < 0 && cx.stats().engine == Engine::Token))
        });
        host
    };
    plain(make_host).engines([Engine::Direct, Engine::Token])
}

#[test]
fn a_fault_is_found_and_shrunk() {
    for report in [
        panic_of(|| faulty().self_test()),
        panic_of(|| faulty().differential()),
    ] {
        let (headline, program) = report.split_once('\n').unwrap();
        assert!(
            headline.starts_with("engines disagree (seed ") && headline.contains("but token"),
            "{report}"
        );
        assert!(
            program.contains("    act") && program.lines().count() < 25,
            "{report}"
        );
        Unit::<Plain>::assemble(program).unwrap();
    }
}

/// AArch64 is tested in an emulator, which has no `exec` of itself.
#[cfg(target_arch = "x86_64")]
#[test]
fn a_self_test_that_passes_names_what_it_left_out() {
    const CHILD: &str = "OPFORGE_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        traced().engines([Engine::Switch]).self_test();
        return;
    }
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args([std::thread::current().name().unwrap(), "--exact"])
        .env(CHILD, "1")
        .env_remove("RUST_TEST_NOCAPTURE")
        .output()
        .unwrap();
    assert!(output.status.success());
    assert_eq!(
        String::from_utf8_lossy(&output.stderr),
        "Traced's self-test leaves out address, follow: it is unsafe, and not given to `Tester::trust`\n"
    );
}
