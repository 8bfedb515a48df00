//! What the host sees of a running guest: roots, backtraces, steps, counts and profiles.

use std::sync::{Arc, Mutex};

use vm_core::{Engine, Profile};

use super::{COUNT, Ref, configs, lines, load, on};

const INTERPRETERS: [Engine; 3] = [Engine::Switch, Engine::Token, Engine::Direct];

#[test]
fn roots_include_operands_that_were_folded_or_cached() {
    let text = lines(
        ".function main (Ref) -> (Ref) | .local Ref | object 7 | get 0 | get 0 | call inner | pair | pair | return
        .function inner (Ref) -> (Ref) | object 3 | get 0 | get 0 | next | pair | swap | drop | return",
    );
    for config in configs() {
        let (mut vm, main) = load(&config.checking(true), &text);
        for _ in 0..3 {
            assert_eq!(vm.call::<Ref, Ref>(main, Ref(1)).unwrap(), Ref(92));
            let expected = [
                vec![1, 1, 1, 1, 2, 3, 7, 99],
                vec![1, 1, 7, 12, 99],
                vec![1, 7, 22, 99],
            ];
            assert_eq!(std::mem::take(&mut vm.host_mut().0), expected);
        }
    }
}

#[test]
fn a_trap_inside_a_superinstruction_names_its_own_instruction() {
    let text = lines(
        ".function main (i32) -> (i32) | get 0 | i32 1 | call inner @40 | return
        .function inner (i32, i32) -> (i32) | get 1 | get 0 | i32 5 | sub @50 | div @51 | set 0 @52 | get 0 | return",
    );
    for config in configs() {
        let (mut vm, main) = load(&config, &text);
        let error = vm.call::<i32, i32>(main, 5).unwrap_err();
        assert_eq!(error.to_string(), "division by zero");
        let frames = error.backtrace().unwrap().frames().iter();
        let frames: Vec<_> = frames
            .map(|frame| (frame.function(), frame.source_offset()))
            .collect();
        assert_eq!(frames, [("inner", 51), ("main", 40)]);
    }
}

#[test]
fn the_step_hook_sees_every_instruction_with_its_operands() {
    for engine in INTERPRETERS {
        let steps = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&steps);
        let config = on(engine).on_step(move |step| {
            let operands: Vec<_> = step
                .operands()
                .into_iter()
                .map(|(_, bits)| bits as i32)
                .collect();
            seen.lock()
                .unwrap()
                .push(format!("{} {operands:?}", step.mnemonic()));
            Ok(())
        });
        let (mut vm, main) = load(&config, &lines(COUNT));
        assert_eq!(vm.call::<i32, i32>(main, -4).unwrap(), 1);
        let expected = "get [] | i32 [0] | add [0, 1] | tee [1] | get [1] | less [1, -4] | goto_if [0] | get [] | return [1]";
        assert_eq!(steps.lock().unwrap().join(" | "), expected, "{engine}");
    }
}

#[test]
fn each_technique_saves_dispatches() {
    let text = lines(&COUNT.replace("get 0", "i32 100"));
    let count = |config: vm_core::Config| {
        let (mut vm, main) = load(&config.count_dispatches(true), &text);
        assert_eq!(vm.call::<i32, i32>(main, 0).unwrap(), 100);
        vm.stats()
    };
    assert_eq!(count(on(Engine::Token)).dispatches, Some(702));
    // `direct` takes one more to give the local its default.
    assert_eq!(count(on(Engine::Direct).fold(false)).dispatches, Some(703));
    assert_eq!(
        count(on(Engine::Direct).superinstructions(false)).dispatches,
        Some(302)
    );
    assert_eq!(count(on(Engine::Direct)).dispatches, Some(102));

    let switch = count(on(Engine::Switch));
    // `get` predicts `i32` by its row, and `add` predicts `set` by the profile.
    let options = option_env!("OPFORGE_OPTIONS").unwrap_or_default();
    let predicts = !options.contains("predict=false") && !options.contains("function-table");
    let expected = if predicts {
        (Some(602), 201, 100)
    } else {
        (Some(702), 0, 0)
    };
    assert_eq!(
        (
            switch.dispatches,
            switch.predictions,
            switch.prediction_hits
        ),
        expected
    );
}

fn profile_of_counting(engine: Engine) -> Profile {
    let (mut vm, main) = load(&on(engine).profile(true), &lines(COUNT));
    assert_eq!(vm.call::<i32, i32>(main, 100).unwrap(), 100);
    vm.profile().unwrap()
}

#[test]
fn a_profile_has_counts_pairs_and_superinstructions() {
    for engine in INTERPRETERS {
        let text = profile_of_counting(engine).to_string();
        assert!(
            text.starts_with("opforge profile 1\nmachine Rig\nop 201 3 get\n"),
            "{text}"
        );
        assert!(text.contains("\npair 100 1 less goto_if\n"), "{text}");
        assert!(text.contains(" add:si less:rsT goto_if:r"), "{text}");
    }
}

#[test]
fn a_profile_reads_back_as_it_was_saved_and_merges() {
    let text = profile_of_counting(Engine::Switch).to_string();
    let saved = format!(
        "\u{feff}\r\n# a note\r\n{}a later kind of line",
        text.replace('\n', "\r\n").replace(' ', "\t")
    );
    let mut profile: Profile = saved.parse().unwrap();
    assert_eq!(profile.to_string(), text);
    profile.merge(&profile_of_counting(Engine::Direct)).unwrap();
    assert_eq!(profile.executed("less"), 200);
    assert!(
        profile
            .summary(1)
            .contains("402  28.63         6  33.33  get\n"),
        "{}",
        profile.summary(1)
    );
}

#[test]
fn a_bad_profile_is_refused_with_its_line() {
    let error = |text: &str| text.parse::<Profile>().unwrap_err().to_string();
    assert_eq!(error(""), "a profile starts with `opforge profile 1`");
    assert_eq!(
        error("opforge profile 1\n\nop many 1 get"),
        "line 3 of the profile: \"many\" is not a count"
    );
    assert_eq!(
        error("opforge profile 1\npair 1 1 get"),
        "line 2 of the profile: this `pair` has the wrong number of fields"
    );
}
