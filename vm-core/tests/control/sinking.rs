//! Objects that speculative code doesn't allocate. In each loop, local 0 counts down from `ROUNDS - 1`.

use vm_core::{Config, Engine, Linkage};

use crate::common::on_every_engine;
use crate::records::{Field, Loop, ROUNDS};

/// The sum of the counter's values.
const COUNTED: i64 = ROUNDS * (ROUNDS - 1) / 2;

/// How many runs a loop uses up that allocates one record in each round.
const RUNS: usize = (ROUNDS as usize).div_ceil(8);

/// Checks the sum on every engine, and gives how many runs speculative code has taken, if there is any.
#[track_caller]
fn runs_taken(body: &str, expected: i64) -> Option<usize> {
    let run = |config: Config| {
        let mut repeat = Loop::new(&config, body);
        assert_eq!(
            repeat.sum(1, false).unwrap(),
            Field::Whole(expected),
            "{body}"
        );
        repeat.0.host().runs.len()
    };
    on_every_engine(|config| _ = run(config));
    Engine::Jit
        .is_available()
        .then(|| run(Config::new().speculate_after(4).loop_threshold(1)))
}

#[track_caller]
fn assert_sunk(body: &str, expected: i64) {
    let runs = runs_taken(body, expected);
    assert!(
        runs.is_none_or(|runs| runs < RUNS * 2 / 3),
        "{runs:?} runs for {body}"
    );
}

#[test]
fn an_object_that_stays_in_its_function_is_not_allocated() {
    assert_sunk("get 0 | new | count", COUNTED);
    assert_sunk(
        "get 0 | new | set 4 | get 4 | bump_count | get 4 | count",
        COUNTED + ROUNDS,
    );
    assert_sunk(
        "get 0 | new | set 4 | get 4 | bump_fields | get 4 | first",
        ROUNDS,
    );
    assert_sunk(
        "whole 1 | new | get 0 | new | link | follow | count",
        COUNTED,
    );
    assert_sunk("get 0 | new | box | set 4 | get 4 | unbox | count", COUNTED);
}

#[test]
fn an_exit_makes_the_objects_that_it_can_see() {
    let doubled_once = |making: &str, reaching: &str| {
        format!(
            "{making} | set 4 | unless 0, 20, usual | {reaching} | bump_in_host | usual: | {reaching} | count"
        )
    };
    for (making, reaching) in [
        ("get 0 | new", "get 4"),
        ("get 0 | new | box", "get 4 | unbox"),
        ("whole 1 | new | get 0 | new | link", "get 4 | follow"),
        (
            "get 0 | new | set 5 | get 5 | get 5 | link",
            "get 4 | follow | follow",
        ),
    ] {
        assert_sunk(&doubled_once(making, reaching), COUNTED + 20);
    }
    // One is an operand of the caller, and one a local of the inlined callee.
    assert_sunk(
        "whole 1 | new | get 0 | call make | link | follow | count",
        COUNTED + 20,
    );
}

#[test]
fn two_names_for_an_object_stay_one_object() {
    let body = "get 0 | new | set 4 | get 4 | set 5 | unless 0, 20, usual | get 5 | bump_in_host | usual: | get 4 | count";
    assert_sunk(body, COUNTED + 20);
}

#[test]
fn an_object_that_escapes_is_allocated() {
    let every = |escaping: &str| format!("get 0 | new | set 4 | {escaping} | get 4 | count");
    for (body, expected) in [
        (every("get 4 | bump_in_host"), 2 * COUNTED),
        (every("get 4 | bump_quietly"), COUNTED + 10 * ROUNDS),
        (
            every("get 1 | get 4 | link | follow | bump_count"),
            COUNTED + ROUNDS,
        ),
    ] {
        let runs = runs_taken(&body, expected);
        assert!(
            runs.is_none_or(|runs| runs == RUNS),
            "{runs:?} runs for {body}"
        );
    }
}

/// Local 1 gets a record whose count is that of the last one plus the counter, and each round gives the last one's.
const ACCUMULATING: &str = "get 1 | count | get 1 | count | get 0 | add | new | set 1";

/// The sum of those, if `change` makes each count what it is in its round.
fn accumulated(change: impl Fn(i64, i64) -> i64) -> i64 {
    let round = |(sum, count), counter| {
        let count = change(counter, count);
        (sum + count, count + counter)
    };
    (0..ROUNDS).rev().fold((0, 1), round).0
}

#[test]
fn an_object_for_the_next_round_is_not_allocated() {
    assert_sunk(ACCUMULATING, accumulated(|_, count| count));
    let doubled = |counter, count| {
        if counter == 20 {
            count * 2 % 1000
        } else {
            count
        }
    };
    let exiting = format!("unless 0, 20, usual | get 1 | bump_in_host | usual: | {ACCUMULATING}");
    assert_sunk(&exiting, accumulated(doubled));
    // Two names stay one object, and the second object points back to the first.
    assert_sunk(
        "get 2 | bump_count | get 1 | count | get 0 | new | set 1 | get 1 | set 2",
        COUNTED + ROUNDS,
    );
    assert_sunk(
        "unless 0, 99, later | get 1 | get 1 | link | set 1 | later: | get 1 | follow | follow | count
         whole 7 | new | set 4 | get 0 | new | set 1 | get 1 | get 4 | get 1 | link | link | set 1",
        COUNTED + 1,
    );
}

#[test]
fn an_object_for_the_next_round_is_there_after_the_loop() {
    let leaving = "get 3 | get 1 | bump_in_host | get 1 | count | add | return";
    let body = format!("unless 0, 0, more | {leaving} | more: | {ACCUMULATING}");
    let doubled = |counter, count| {
        if counter == 0 {
            count * 2 % 1000
        } else {
            count
        }
    };
    on_every_engine(|config| {
        let mut repeat = Loop::new(&config, &body);
        // Only the later calls have seen the way out.
        for _ in 0..4 {
            assert_eq!(
                repeat.sum(1, false).unwrap(),
                Field::Whole(accumulated(doubled))
            );
        }
    });
}

#[test]
fn polling_keeps_no_object_for_the_next_round_from_being_sunk() {
    let config = Config::new()
        .speculate_after(4)
        .interruptible(true)
        .resumable(true);
    let mut repeat = Loop::new(&config, ACCUMULATING);
    let expected = Field::Whole(accumulated(|_, count| count));
    (0..4).for_each(|_| assert_eq!(repeat.sum(1, false).unwrap(), expected));
    let is_sunk = repeat.0.host().runs.len() < RUNS;
    assert_eq!(is_sunk, Engine::Jit.is_available());
}

#[test]
fn an_object_that_nothing_reads_still_brings_a_collection_nearer() {
    let runs = runs_taken("get 0 | new | set 4 | whole 1", ROUNDS);
    assert!(runs.is_none_or(|runs| runs == RUNS), "{runs:?}");
}

#[test]
fn a_chain_that_grows_in_each_round_is_allocated() {
    let body = "get 0 | new | get 1 | link | set 1 | get 1 | follow | count";
    assert!(runs_taken(body, COUNTED + 1).is_none_or(|runs| runs == RUNS));
}

#[test]
fn what_only_one_path_has_done_is_not_taken_for_granted() {
    let on_one_path = |action: &str| {
        format!(
            "get 0 | below 1, 0, 1 | set 5 | get 0 | new | set 4 | unless 5, 0, odd | {action} | odd: | get 4 | count | end:"
        )
    };
    runs_taken(&on_one_path("get 4 | bump_count"), COUNTED + ROUNDS / 2);
    runs_taken(&on_one_path("whole 0 | new | set 4"), (ROUNDS / 2).pow(2));
    let replaced = (ROUNDS / 2).pow(2) + ROUNDS / 2;
    runs_taken(&on_one_path("get 1 | set 4"), replaced);
    let apart = "get 4 | bump_count | get 4 | count | jump end";
    runs_taken(&on_one_path(apart), COUNTED + ROUNDS / 2);
    runs_taken("get 0 | new | make_even", COUNTED + ROUNDS / 2);
}

#[test]
fn a_local_that_is_in_scope_keeps_its_object() {
    for is_in_scope in [false, true] {
        const LAST_LINE_OF_BODY: u32 = 12;
        let linkage = Linkage::new()
            .scopes(move |_, line, local| local != 4 || line <= LAST_LINE_OF_BODY || is_in_scope);
        let body = "whole 1 | new | set 4 | get 4 | count";
        let mut repeat = Loop::linked(&Config::new().speculate_after(4), "", body, linkage);
        assert_eq!(repeat.sum(1, false).unwrap(), Field::Whole(ROUNDS));
        let is_sunk = repeat.0.stats().allocations_sunk != 0;
        assert_eq!(is_sunk, !is_in_scope && Engine::Jit.is_available());
    }
}

#[test]
fn a_rare_function_runs_whenever_it_is_due_and_causes_no_retreat() {
    let growing = "get 1 | count | get 0 | new | get 1 | link | set 1";
    on_every_engine(|config| {
        let mut repeat = Loop::new(&config, growing);
        repeat.sum(1, false).unwrap();
        assert_eq!(repeat.0.host().attended, RUNS);
    });
    let mut repeat = Loop::new(&Config::new().speculate_after(20), growing);
    (0..100).for_each(|_| _ = repeat.sum(1, false).unwrap());
    assert!(repeat.0.stats().recompilations <= 1);
}

#[test]
fn what_an_escaping_object_holds_is_allocated() {
    let body = "whole 1 | new | get 0 | new | link | set 4 | get 4 | bump_in_host | get 4 | follow | count";
    runs_taken(body, COUNTED);
}
