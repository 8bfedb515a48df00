//! Makes a `Profile` from what a Vm's probes counted.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::Profile;
use super::choose::TRANSIENT;
use crate::Machine;
use crate::engines::EngineTables;
use crate::engines::direct::format::{FOLDED_INPUTS, Mode, Variant, resumes_in_place};
use crate::engines::direct::link::fold;
use crate::engines::direct::link::item::{Extent, Item, Work};
use crate::engines::direct::spec_of;
use crate::engines::interpreter::{Instrumentation, lasting_properties};
use crate::runtime::{Context, Function, HostContext};
use crate::spec::{MachineSpec, OpSpec, Properties};

/// A longer run is cut, since each branch in it makes a copy of what precedes the branch.
const LONGEST_RUN: usize = 48;

/// With more superinstructions than this allows, they would spell out the programs at hand.
const STEPS_PER_SUPERINSTRUCTION: usize = 8;

impl<M: Machine, H: crate::HostKind<M>> HostContext<'_, M, H> {
    /// The opcodes that have run, if the Vm was made with [`Config::profile`](crate::Config::profile).
    pub fn profile(&self) -> Option<Profile> {
        profile(self.state())
    }
}

fn profile(context: &Context) -> Option<Profile> {
    if !context.config.profile {
        return None;
    }
    let (spec, counts) = (context.generated.spec, &context.execution_counts);
    let name = |opcode: usize| spec.ops[opcode].name.to_string();
    let mut profile = Profile {
        machine: spec.name.into(),
        ..Profile::default()
    };
    for (opcode, &count) in counts
        .opcodes
        .iter()
        .enumerate()
        .filter(|(_, count)| **count != 0)
    {
        profile.opcodes.entry(name(opcode)).or_default().executed = count;
    }
    for (pair, &count) in counts
        .pairs
        .iter()
        .enumerate()
        .filter(|(_, count)| **count != 0)
    {
        let pair = (name(pair / spec.ops.len()), name(pair % spec.ops.len()));
        profile.pairs.entry(pair).or_default().executed = count;
    }
    for code in context.functions().filter_map(Function::verified_code) {
        let mut previous = None;
        for instruction in &code.instructions {
            let name = name(instruction.opcode.into());
            profile.opcodes.entry(name.clone()).or_default().present += 1;
            if let Some(previous) = previous.replace(name.clone()) {
                profile.pairs.entry((previous, name)).or_default().present += 1;
            }
        }
    }
    let Some(direct) = EngineTables::of(context.generated).interpreters.direct else {
        return Some(profile);
    };
    let catalogue = direct.catalogue(spec);
    let settings = fold::Settings {
        is_debuggable: spec.debuggable,
        fold: true,
        tiering: false,
        instrumentation: Instrumentation::default(),
    };
    let mut steps = 0;
    for (function, executed) in &counts.executed {
        // SAFETY: a function lives as long as its Vm.
        let function = unsafe { &**function };
        let items = fold::fold(
            spec,
            catalogue,
            function,
            Extent {
                instructions: 0..executed.len() as u32,
                is_side: false,
            },
            settings,
        )
        .items;
        profile.add_runs(spec, &items, executed);
        steps += items.len();
    }
    profile.budget = steps.div_ceil(STEPS_PER_SUPERINSTRUCTION);
    Some(profile)
}

/// What a micro-op that ran `count` times is worth. The root keeps one hot loop from deciding
/// everything, since other programs have other loops.
fn weight(count: u64) -> u64 {
    1 + count.isqrt()
}

impl Profile {
    fn add_runs(&mut self, spec: &MachineSpec, items: &[Item], executed: &[u64]) {
        let ops = spec.ops;
        let mut run: Vec<(String, u64)> = Vec::new();
        for item in items {
            if item.is_target || run.len() == LONGEST_RUN {
                self.add_run(&mut run);
            }
            let Work::MicroOp { variant, .. } = item.work else {
                self.add_run(&mut run);
                continue;
            };
            if (spec.rows..ops.len()).contains(&variant.opcode.into()) {
                // A profile has no name for it.
                self.add_run(&mut run);
                continue;
            }
            let op = spec_of(ops, variant.opcode);
            let most = run.last().map_or(u64::MAX, |&(_, weight)| weight);
            run.push((
                spelling(op, variant),
                weight(executed[item.instruction as usize]).min(most),
            ));
            let properties = lasting_properties(ops, op);
            if resumes_in_place(properties) || !properties.contains(Properties::FALLS_THROUGH) {
                self.add_run(&mut run);
            }
        }
        self.add_run(&mut run);
    }

    /// Takes a run, and records each prefix with the weight of the paths that leave after it.
    fn add_run(&mut self, run: &mut Vec<(String, u64)>) {
        let mut longer = 0;
        while let [_, .., (_, weight)] = run[..] {
            if weight > longer {
                let steps = run.iter().map(|(step, _)| step.clone()).collect();
                *self.runs.entry(steps).or_default() += weight - longer;
                longer = weight;
            }
            run.pop();
        }
        run.clear();
    }
}

/// A micro-op as a profile spells it: the mnemonic, then the letters of `direct::format::form`.
fn spelling(op: &OpSpec, variant: Variant) -> String {
    let letter = |position| match variant.form.mode(position) {
        Mode::Slot => 's',
        Mode::Cache => 'r',
        Mode::Constant => 'i',
        Mode::Lone => 'l',
    };
    let letters: String = (0..op.input_values().len().min(FOLDED_INPUTS))
        .map(letter)
        .collect();
    format!(
        "{}:{letters}{}",
        op.name,
        if variant.form.is_transient() {
            TRANSIENT
        } else {
            ""
        }
    )
}
