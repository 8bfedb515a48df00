//! Which forms of each opcode `direct` has handlers for. Each costs build time, so an opcode gets
//! only those that its shape makes common.
//!
//! A form has a letter for each of the first three inputs: `s` in a slot, `r` in a cache register,
//! `i` an immediate, `l` a window of one value. A `T` follows if the output goes to no slot.

use super::opcodes::ever_can;
use crate::ir::Ty;
use crate::ir::intrinsic::Feature;
use crate::model::{Model, Op, Operand, Properties, Role};

const FOLDED_INPUTS: usize = 3;
const LONGEST_GROUP: usize = 6;

/// What a step does: an opcode, or copying a word, an enum or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Op(u16),
    Move,
    MoveEnum,
    MoveVector,
}

/// An action in one form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub action: Action,
    pub form: String,
}

/// The forms that have a handler of their own.
pub fn forms(model: &Model, action: Action) -> &'static [&'static str] {
    let op = match action {
        Action::Op(opcode) => &model.ops[opcode as usize],
        Action::Move | Action::MoveEnum => return &["s", "r", "i"],
        Action::MoveVector => return &["s"],
    };
    let shape = &op.shape;
    let inputs = shape.inputs.len();
    let slots_only: &[&str] = [&[""], &["s"], &["ss"], &["sss"]][inputs.min(FOLDED_INPUTS)];
    // A vector has no register, and a row that names its memory spends its time on finding that.
    if shape.has(Ty::is_vector) || op.uses(|it| it.definition().feature == Feature::Memories) {
        return slots_only;
    }
    if op.lowered.is_ok()
        && shape.has(Ty::is_enum)
        && matches!(op.role, Role::PopsToLocal | Role::CopiesToLocal)
    {
        return &["s", "r", "i"];
    }
    if op.lowered.is_err() || !matches!(op.role, Role::Computes | Role::Shuffles(_)) {
        return slots_only;
    }
    if shape.window().is_some() || shape.has_output_window() {
        let only_returns = op.properties == Properties::RETURNS
            && shape.outputs.is_empty()
            && !shape.has(Ty::is_enum);
        return match &shape.inputs[..] {
            [_] if only_returns && op.returns.is_empty() => &["s", "l", "r", "i"],
            [_, top] if top.operand.single().is_some() => &["ss", "sr"],
            _ => slots_only,
        };
    }
    // A front end has folded most pure operations on a constant.
    let is_pure = op.properties.difference(
        Properties::COMPARES
            | Properties::TRAPS
            | Properties::OWNS
            | Properties::MAY_PANIC
            | Properties::FALLS_BACK,
    ) == Properties::FALLS_THROUGH;
    match inputs {
        1 if is_pure => &["s", "r"],
        1 => &["s", "r", "i"],
        2 if op.can(Properties::COMMUTES) && op.quickens_to.is_empty() => &["ss", "rs", "si", "ri"],
        2 if shape.outputs.is_empty() => &["ss", "rs", "sr", "si", "ri", "is", "ir"],
        2 => &["ss", "rs", "sr", "si", "ri", "is"],
        3 if !ever_can(model, op, Properties::USES_HOST) => &[
            "sss", "rss", "srs", "ssr", "iss", "sis", "iis", "isr", "sir", "iir",
        ],
        3 if shape.has(Ty::is_enum) => &["sss", "ssr", "srs", "ssi", "sis", "sir", "rss", "sri"],
        _ => slots_only,
    }
}

/// Whether one handler can run these steps.
pub fn can_fuse(model: &Model, steps: &[Step]) -> bool {
    let Some((last, earlier)) = steps.split_last() else {
        return false;
    };
    let exists = |step: &Step, form: &str| forms(model, step.action).contains(&form);
    let goes_on = |step: &Step| {
        let stored = step.form.strip_suffix('T');
        let op = if let Action::Op(opcode) = step.action {
            Some(&model.ops[opcode as usize])
        } else {
            None
        };
        exists(step, stored.unwrap_or(&step.form))
            && op.is_none_or(|op| !resumes_in_place(model, op))
            && (stored.is_none() || op.is_some_and(|op| single_output(op).is_some()))
    };
    (2..=LONGEST_GROUP).contains(&steps.len())
        && exists(last, &last.form)
        && earlier.iter().all(goes_on)
}

/// As the function of that name in vm-core's `direct`.
fn resumes_in_place(model: &Model, op: &Op) -> bool {
    let can = |properties| ever_can(model, op, properties);
    can(Properties::CALLS) || can(Properties::AWAITS) && !can(Properties::FALLS_BACK)
}

fn single_output(op: &Op) -> Option<&Ty> {
    match &op.shape.outputs[..] {
        [Operand::One(ty)] => Some(ty),
        _ => None,
    }
}

/// Each test in each form, with each branch that can take its result. Once the two bodies are in
/// one function, the compiler sees through whatever boolean passes between them.
pub fn tests_with_branches(model: &Model) -> Vec<Vec<Step>> {
    let numbered = || (0..).zip(&model.ops).filter(|(_, op)| op.lowered.is_ok());
    let branches: Vec<_> = numbered()
        .filter(|(_, op)| {
            op.properties
                .contains(Properties::JUMPS | Properties::FALLS_THROUGH)
                && op.kept_on_jump == 0
        })
        .filter_map(|(opcode, op)| match &op.shape.inputs[..] {
            [input] => Some((opcode, input.operand.single()?.slot())),
            _ => None,
        })
        .collect();
    let mut groups = Vec::new();
    for (test, op) in numbered().filter(|(_, op)| op.role == Role::Computes) {
        let Some(result) =
            single_output(op).filter(|&ty| *ty == Ty::Bool || op.can(Properties::COMPARES))
        else {
            continue;
        };
        for form in forms(model, Action::Op(test))
            .iter()
            .filter(|form| !form.starts_with('i'))
        {
            for &(branch, _) in branches.iter().filter(|(_, input)| *input == result.slot()) {
                let test = Step {
                    action: Action::Op(test),
                    form: format!("{form}T"),
                };
                groups.push(vec![
                    test,
                    Step {
                        action: Action::Op(branch),
                        form: "r".to_owned(),
                    },
                ]);
            }
        }
    }
    groups.retain(|steps| can_fuse(model, steps));
    groups
}
