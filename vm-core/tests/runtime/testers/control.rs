//! The testers on machines with enums, exceptions, fibers and roots that move.

use vm_core::testing::{Coverage, Tester, Witness};
use vm_core::{Engine, Unit};

use super::heap::Heap;
use super::owning::{Fault, Owning, World};
use super::relocating::Relocating;
use crate::panic_of;

fn owning(make_host: impl Fn() -> World + 'static) -> Tester<Owning> {
    Tester::<Owning>::new(make_host).compare_host(|world| format!("{:?}", world.heap))
}

/// Programs that all stopped at once would agree too.
#[track_caller]
fn assert_thorough(coverage: &Coverage, events: &[&str]) {
    assert!(coverage.untested.is_empty(), "{coverage}");
    assert!(coverage.executed > Some(100 * coverage.calls), "{coverage}");
    let fibers = [
        "calling: throws",
        "resuming: Yielded",
        "resuming: Waiting",
        "resuming: OutOfFuel",
        "resuming: Finished",
        "unwinding: throws",
        "dropping a fiber: returns",
        "a root of a fiber",
    ];
    for event in fibers.iter().chain(events) {
        assert!(
            coverage.events.contains_key(*event),
            "no {event} in {coverage}"
        );
    }
}

#[test]
fn engines_agree_on_random_programs_whose_values_own() {
    let coverage = owning(World::default).forbid_leaks().differential();
    assert_thorough(&coverage, &["a destructor", "a shared payload freed"]);
    assert!(
        coverage
            .panics
            .iter()
            .all(|panic| panic == "the row panics"),
        "{coverage}"
    );
}

#[test]
fn engines_agree_on_random_programs_whose_values_move() {
    let tester = Tester::<Relocating>::new(Heap::default).compare_host(|heap| format!("{heap:?}"));
    assert_thorough(&tester.differential(), &[]);
}

#[test]
fn an_environment_that_is_returned_outlasts_the_release_of_its_frame() {
    let coverage = owning(World::default)
        .seed(700_521)
        .programs(1)
        .differential();
    assert_ne!(coverage.calls, 0, "{coverage}");
}

#[test]
fn a_clean_up_that_returns_to_the_host_lends_no_one_its_backtrace() {
    let tester = owning(World::default).seed(10_235_594).programs(1);
    assert_ne!(tester.differential().calls, 0);
}

#[test]
fn an_inlined_callee_that_throws_drops_nothing_that_it_has_borrowed() {
    for seed in [1_022_492, 2_017_154] {
        let coverage = owning(World::default).seed(seed).programs(1).differential();
        assert_ne!(coverage.calls, 0, "{coverage}");
    }
}

#[test]
fn recursion_through_the_host_overflows_a_fiber_at_one_depth() {
    let coverage = owning(World::default)
        .seed(2_001_980)
        .programs(1)
        .differential();
    assert_ne!(coverage.calls, 0, "{coverage}");
}

#[test]
fn the_self_test_has_every_row_and_sees_no_leak() {
    let coverage = owning(World::default)
        .engines([Engine::Switch])
        .forbid_leaks()
        .self_test();
    assert!(coverage.untested.is_empty(), "{coverage}");
    assert_eq!(Vec::from_iter(&coverage.panics), ["the row panics"]);
    assert_eq!(
        coverage.tested.len(),
        <Owning as vm_core::Machine>::SPEC.rows
    );
}

fn faulty(fault: Fault, engine: Option<Engine>) -> Tester<Owning> {
    owning(move || World::with(fault, engine)).engines([Engine::Token])
}

#[track_caller]
fn assert_reports(report: &str, complaint: &str, mnemonic: &str) {
    let (headline, program) = report.split_once('\n').unwrap();
    assert!(headline.contains(complaint), "{report}");
    let instructions = program.lines().filter(|line| line.starts_with("    "));
    assert!(
        instructions.clone().any(|line| line.trim() == mnemonic),
        "{report}"
    );
    assert!(instructions.count() < 60, "{report}");
    Unit::<Owning>::assemble(program).unwrap();
}

#[test]
fn the_faults_of_one_engine_are_found_and_shrunk() {
    for (fault, complaint, mnemonic) in [
        (Fault::LeaksText, "but token frees the objects", "add"),
        (
            Fault::LeaksObject,
            "but token destroys the witnesses",
            "add",
        ),
        (Fault::DropsObjectTwice, "but token drops witness", "add"),
        (
            Fault::DropsInReverse,
            "but token destroys the witnesses",
            "add",
        ),
        (Fault::ThrowsNil, "Nil", "host_throw"),
    ] {
        let report = panic_of(|| faulty(fault, Some(Engine::Token)).self_test());
        assert_reports(&report, complaint, mnemonic);
    }
}

#[test]
fn random_programs_show_the_order_of_destructors() {
    let tester = faulty(Fault::DropsInReverse, Some(Engine::Token)).programs(5000);
    assert_reports(
        &panic_of(|| tester.differential()),
        "but token destroys the witnesses",
        "add",
    );
}

#[test]
fn a_leak_on_every_engine_is_counted_or_forbidden() {
    let tester = faulty(Fault::LeaksText, None);
    assert_ne!(tester.self_test().leaks, 0);
    assert_reports(
        &panic_of(|| tester.forbid_leaks().self_test()),
        "leaks Text(object",
        "add",
    );
}

#[test]
fn a_leak_after_a_destructor_has_panicked_is_found() {
    let tester = faulty(Fault::LeaksAfterPanic, None).forbid_leaks();
    let report = panic_of(|| tester.self_test());
    assert!(
        report.contains("leaks") && report.contains("fuse: Some"),
        "{report}"
    );
}

#[test]
fn a_witness_outside_a_run_does_nothing() {
    let witness = Witness::new();
    assert_eq!(witness.clone(), Witness::new());
}
