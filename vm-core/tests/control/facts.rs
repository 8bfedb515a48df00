//! What speculative code takes from `[facts]`, and the calls that it inlines.

use vm_core::{Config, Engine, ErrorKind, Linkage};

use crate::common::on_every_engine;
use crate::records::{Field, Loop, Pool, ROUNDS, Record};

fn speculating() -> Config {
    Config::new().speculate_after(5)
}

#[test]
fn a_write_by_another_pointer_or_by_the_host_is_seen() {
    let rising = (1..=ROUNDS).map(|round| round + round + 1).sum();
    let doubling = std::iter::successors(Some(1), |count| Some(count * 2 % 1000));
    let doubling: Vec<i64> = doubling.take(ROUNDS as usize + 1).collect();
    let doubling = doubling.windows(2).flatten().sum();
    for (read, write, expected) in [
        ("count", "count", rising),
        ("first", "fields", rising),
        ("first", "alias", rising),
        ("count", "in_host", doubling),
        (
            "count",
            "quietly",
            (0..ROUNDS).map(|round| 12 + 20 * round).sum(),
        ),
        ("first", "second", 2 * ROUNDS),
    ] {
        let body = format!("get 1 | {read} | get 2 | bump_{write} | get 1 | {read} | add");
        on_every_engine(|config| {
            let mut repeat = Loop::new(&config, &body);
            for (are_one, sum) in [(false, 2 * ROUNDS), (true, expected), (false, 2 * ROUNDS)] {
                assert_eq!(repeat.sum(1, are_one).unwrap(), Field::Whole(sum), "{body}");
            }
        });
    }
}

#[test]
fn a_cache_serves_any_number_of_shapes() {
    on_every_engine(|config| {
        let mut repeat = Loop::new(&config, "get 1 | first");
        for shape in [1, 2, 1, 3, 2, 4, 5, 6, 1, 6] {
            let sum = Field::Whole(ROUNDS * i64::from(shape));
            assert_eq!(repeat.sum(shape, false).unwrap(), sum);
        }
    });
}

#[test]
fn the_contents_of_caches_expire_with_their_epoch() {
    let expected = (2..ROUNDS + 2).map(|count| 1 + count / 30).sum();
    on_every_engine(|config| {
        let mut repeat = Loop::new(&config, "get 1 | bump_skipped | get 1 | first");
        assert_eq!(repeat.sum(1, false).unwrap(), Field::Whole(expected));
    });
}

#[test]
fn a_range_settles_only_the_tests_that_all_of_it_passes() {
    for (term, bound) in [(0, 8), (0, 7), (1, 8), (-1, 8), (-9, 8), (8, 8), (7, 8)] {
        let sums = (0..ROUNDS).map(|round| (round & 7) + term);
        let expected = sums.map(|sum| {
            if (0..bound).contains(&sum) {
                sum % 5
            } else {
                sum % 3 * 1000
            }
        });
        let expected = Field::Whole(expected.sum());
        on_every_engine(|config| {
            let mut repeat = Loop::new(&config, &format!("get 0 | below 7, {term}, {bound}"));
            assert_eq!(repeat.sum(1, false).unwrap(), expected, "{term} {bound}");
        });
    }
}

#[test]
fn a_constant_field_is_each_pooled_records_own() {
    let mut records: [Record; 2] = Default::default();
    (records[0].shape, records[1].shape) = (3, 40);
    let records = records.each_mut().map(std::ptr::from_mut);
    on_every_engine(|config| {
        let linkage = Linkage::new().pool(Pool::Record, records);
        let body = "shape_of 0 | shape_of 1 | add";
        let mut repeat = Loop::linked(&config, ".pool record 2", body, linkage);
        assert_eq!(repeat.sum(1, false).unwrap(), Field::Whole(43 * ROUNDS));
    });
}

#[test]
fn checking_refutes_a_fact_that_is_wrong() {
    let body = "get 1 | count | get 2 | bump_by_stealth | get 1 | count | add";
    let mut repeat = Loop::new(&speculating().checking(true), body);
    assert_eq!(repeat.sum(1, false).unwrap(), Field::Whole(2 * ROUNDS));
    if Engine::Jit.is_available() {
        let error = repeat.sum(1, true).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert!(error.to_string().contains("`[facts]` rules out"), "{error}");
    }
}

#[test]
fn inlined_calls_keep_their_frames_and_their_fuel() {
    let mut outcomes = Vec::new();
    let mut run = |config: Config| {
        let mut repeat = Loop::new(&config.fuel(1 << 20), "get 1 | get 2 | call outer");
        let sum = repeat.run(Field::Whole(1), Field::Whole(2));
        assert_eq!(sum.unwrap(), Field::Whole(5 * ROUNDS));
        let error = repeat.run(Field::Real(1.0), Field::Whole(2)).unwrap_err();
        let frames = error.backtrace().unwrap().frames();
        let frames = Vec::from_iter(frames.iter().map(|frame| frame.function()));
        assert_eq!(frames, ["inner", "outer", "repeat"]);
        outcomes.push(repeat.0.fuel());
        repeat.0.stats()
    };
    on_every_engine(|config| _ = run(config));
    assert_eq!(
        run(speculating()).calls_inlined >= 2,
        Engine::Jit.is_available()
    );
    outcomes.dedup();
    assert_eq!(outcomes.len(), 1, "{outcomes:?}");
}

#[test]
fn a_report_names_the_row_and_what_it_expected() {
    let mut repeat = Loop::new(&speculating().report_exits(true), "get 1 | first");
    for shape in [1, 2] {
        repeat.sum(shape, false).unwrap();
    }
    let exits = repeat.0.stats().hot_exits;
    let words = exits.iter().find(|exit| exit.row == "first");
    let words = words.map(|exit| (&*exit.function, &*exit.expected));
    assert_eq!(
        words,
        Engine::Jit
            .is_available()
            .then_some(("repeat", "[input 0] == 1"))
    );
}

/// Locals 1 and 2 change places in each round. The first round links both to local 4, whose count is 3.
fn following_links(change: &str) -> String {
    format!(
        "unless 0, 99, linked | whole 3 | new | set 4 | get 1 | get 4 | link | set 1 | get 2 | get 4 | link | set 2
         linked: | {change} | get 1 | get 2 | set 1 | set 2 | get 1 | linked_count"
    )
}

#[test]
fn a_steady_pointer_is_checked_and_what_it_points_to_is_read() {
    let relinked = "unless 0, 19, usual | get 2 | whole 1000 | new | link | set 2 | usual:";
    for (change, expected) in [
        ("", 3 * ROUNDS),
        (relinked, 3 * (ROUNDS - 10) + 10 * 1000),
        ("get 4 | bump_count", 3 * ROUNDS + ROUNDS * (ROUNDS + 1) / 2),
    ] {
        on_every_engine(|config| {
            let sum = Loop::new(&config, &following_links(change)).sum(1, false);
            assert_eq!(sum.unwrap(), Field::Whole(expected), "{change}");
        });
    }
}

#[test]
fn a_steady_pointer_that_changes_is_given_up() {
    // Each call links to a new record.
    let config = Config::new().speculate_after(4).report_exits(true);
    let mut repeat = Loop::new(&config, &following_links(""));
    let mut failures = || {
        (0..20).for_each(|_| assert_eq!(repeat.sum(1, false).unwrap(), Field::Whole(3 * ROUNDS)));
        let report = repeat.0.stats().to_string();
        let failed = report
            .lines()
            .filter(|it| it.contains("a steady field has held"));
        Vec::from_iter(failed.map(str::to_owned))
    };
    let first = failures();
    assert_eq!(!first.is_empty(), Engine::Jit.is_available());
    assert_eq!(failures(), first);
}

#[test]
fn a_store_spoils_a_load_from_behind_one_that_does_not() {
    let body = "get 1 | first | get 1 | bump_alias | get 1 | bump_second | get 1 | first | add";
    on_every_engine(|config| {
        let sum = Loop::new(&config, body).sum(1, false);
        assert_eq!(sum.unwrap(), Field::Whole(ROUNDS * (ROUNDS + 2)));
    });
}
