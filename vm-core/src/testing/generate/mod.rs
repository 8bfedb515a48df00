//! Random programs: expressions, branches, blocks, loops and calls, with many values live.

mod control;

use super::case::{Call, Case, Function, Immediate, Instruction, LineKind};
use super::catalogue::{Catalogue, Variant};
use super::counter::Counter;
use super::random::Random;
use super::writer::{Writer, likely_signature};
use crate::spec::{Properties, Role, Type};

const MAX_NESTING: usize = 4;

/// The last function is the one that is called. A variant in `focus` comes often.
pub fn random_case(
    catalogue: &Catalogue,
    counters: &[Counter<'_>],
    focus: Option<&Variant>,
    random: &mut Random,
) -> Option<Case> {
    // Each program keeps to a few types and opcodes, so that those meet each other often.
    let mut types = catalogue.types.clone();
    let type_share = 30 + random.below(70);
    types.retain(|_| random.percent(type_share));
    types.extend(random.pick(&catalogue.types));
    types.extend(
        catalogue
            .spec
            .types()
            .filter(|&ty| catalogue.spec.is_owning(ty) && catalogue.types.contains(&ty)),
    );
    let opcode_share = 10 + random.below(90);
    let favourites: Vec<&Variant> = (catalogue.variants.iter())
        .filter(|variant| variant.op.can(Properties::FALLS_THROUGH) && !variant.has_labels())
        .filter(|variant| {
            let mut singles = variant.inputs.iter().chain(&variant.outputs).peekable();
            let has_none = singles.peek().is_none() && !variant.op.can(Properties::CALLS);
            has_none || singles.any(|ty| types.contains(ty))
        })
        .filter(|variant| !variant.is_opaque)
        .filter(|variant| variant.op.role != Role::Computes || random.percent(opcode_share))
        .collect();

    let can_call = catalogue
        .variants
        .iter()
        .any(|variant| variant.op.can(Properties::CALLS));
    let count = if catalogue.has_control {
        2 + random.below(4)
    } else if can_call {
        1 + random.below(4)
    } else {
        1
    };
    // Functions are shaped for a few callers, so that those find one that fits.
    let callers = catalogue.variants.iter().filter(|variant| {
        catalogue.has_control
            && variant.is_control()
            && variant.op.can(Properties::CALLS | Properties::AWAITS)
    });
    let callers: Vec<_> = (0..2)
        .filter_map(|_| random.pick(callers.clone()))
        .chain(focus)
        .collect();
    // A short program is more likely to run to its end, past all that can throw.
    let is_short = focus.is_some() || catalogue.has_control && random.percent(70);
    let mut functions = Vec::new();
    for number in 1..=count {
        let most_params = [3, 3, 12][random.below(3)];
        let (mut params, others) = (random.below(most_params + 1), [2, 8, 32][random.below(3)]);
        let mut locals: Vec<_> = (0..params + others)
            .filter_map(|_| random.pick(&types).copied())
            .collect();
        let caller = random
            .pick(&callers)
            .filter(|_| number != count && random.percent(75));
        let signature = caller.and_then(|caller| likely_signature(catalogue, caller, random));
        if let Some(signature) = &signature {
            locals.splice(..params, signature.params.iter().copied());
            params = signature.params.len();
        }
        let pressure = [2, 6, 24][random.below(3)];
        let budget = 10 + random.below(if number == count { 250 } else { 80 });
        let mut writer = Writer::new(catalogue, random, &functions, locals, params);
        (writer.results, writer.may_recurse) = (signature.map(|it| it.results), true);
        let generator = Generator {
            pressure,
            budget: if is_short { budget / 3 } else { budget },
            writer,
            focus,
            fibers: Vec::new(),
            favourites: &favourites,
            counters,
            exits: Vec::new(),
            counts: Vec::new(),
            nesting: 0,
            is_main: number == count,
        };
        functions.push(generator.function()?);
    }
    let main = functions.last()?;
    // An instruction that suspends a plain call fails, and would be taken out.
    let can_wait = (catalogue.variants.iter())
        .any(|variant| variant.op.can(Properties::SUSPENDS | Properties::WAITS));
    let plain_calls = if can_wait && random.percent(60) { 0 } else { 2 };
    let call = |nth| Call {
        in_fiber: catalogue.allows_fibers && nth >= plain_calls,
        seed: random.word(),
        ..Call::new(
            main.number,
            catalogue.arguments(&main.signature.params, random),
        )
    };
    let calls = (0..3).map(call).collect();
    Some(Case {
        functions,
        calls,
        ..Case::default()
    })
}

struct Generator<'a> {
    writer: Writer<'a>,
    favourites: &'a [&'a Variant],
    counters: &'a [Counter<'a>],
    focus: Option<&'a Variant>,
    /// The locals that have been given a fiber.
    fibers: Vec<usize>,
    /// About how many operands to leave on the stack.
    pressure: usize,
    /// About how many lines to write.
    budget: usize,
    /// The ends of the enclosing blocks, with the types that each keeps.
    exits: Vec<(usize, Vec<Type>)>,
    /// The locals that count the enclosing loops.
    counts: Vec<usize>,
    nesting: usize,
    is_main: bool,
}

impl<'a> Generator<'a> {
    fn function(mut self) -> Option<Function> {
        while self.writer.lines.len() < self.budget {
            self.budget -= 1;
            self.statement()?;
        }
        let returns_all = self.is_main && self.writer.can_return_many();
        for local in 0..self.writer.free_locals {
            if returns_all || self.writer.random.percent(30) {
                _ = self.writer.get_local(local);
            }
        }
        if !returns_all {
            self.combine_operands();
        }
        let most = if returns_all {
            usize::MAX
        } else {
            self.writer.random.below(4)
        };
        let may_leave = self.writer.catalogue.has_control && !self.is_main;
        if !(may_leave && self.leave_by_control()?) {
            self.writer.write_return(most)?;
        }
        if self.writer.random.percent(15) {
            self.add_stray_jump();
        }
        Some(self.writer.finish())
    }

    fn statements(&mut self) -> Option<()> {
        self.nesting += 1;
        for _ in 0..self.writer.random.below(7) {
            if self.writer.lines.len() < self.budget {
                self.statement()?;
            }
        }
        self.nesting -= 1;
        Some(())
    }

    fn statement(&mut self) -> Option<()> {
        let can_join = self.writer.catalogue.can_join();
        let may_nest = can_join && self.nesting < MAX_NESTING;
        let operands = self.writer.own_stack().len();
        if can_join && operands > self.writer.random.below(2 * self.pressure) {
            let is_kept = self.writer.random.percent(90);
            return self.writer.pop(is_kept);
        }
        if let Some(focus) = self.focus.filter(|_| self.writer.random.percent(15)) {
            return self.any_statement(focus, may_nest);
        } else if self.writer.catalogue.has_control
            && self.writer.random.percent(self.control_share())
        {
            return self.control_statement(may_nest);
        }
        let variants = self.writer.catalogue.variants.iter();
        match self.writer.random.below(100) {
            0..14 if may_nest => self.branch(),
            14..19 if may_nest => self.block(),
            19..26 if may_nest => self.counted_loop(),
            26..33 => self.operation(variants.filter(|variant| variant.op.can(Properties::CALLS))),
            _ => self.operation(self.favourites.iter().copied()),
        }
    }

    /// The percentage of statements, which is less where there is much else to test.
    fn control_share(&self) -> usize {
        let variants = &self.writer.catalogue.variants;
        let control = variants
            .iter()
            .filter(|variant| variant.is_control())
            .count();
        (5 + 100 * control / variants.len()).min(25)
    }

    /// One of `variants` that falls through, most often on the values that are there.
    fn operation(&mut self, variants: impl Iterator<Item = &'a Variant>) -> Option<()> {
        let top = self
            .writer
            .own_stack()
            .last()
            .copied()
            .filter(|_| self.writer.random.percent(65));
        let is_main = self.is_main;
        let variants = variants.filter(|variant| {
            let returns_early =
                is_main && variant.op.can(Properties::RETURNS | Properties::TAIL_CALLS);
            variant.op.can(Properties::FALLS_THROUGH) && !variant.has_labels() && !returns_early
        });
        let takes_top = |variant: &Variant| top.is_none() || variant.inputs.first() == top.as_ref();
        let Some(instruction) = self.writer.plan_one_of(variants, takes_top) else {
            return Some(());
        };
        if !self.inputs_with_handle(&instruction, 2)? {
            self.values(self.writer.missing(&instruction.inputs), 2)?;
        }
        self.writer.emit(instruction);
        Some(())
    }

    /// Pushes a value of each type, by expressions of at most this depth.
    fn values(&mut self, types: &[Type], depth: usize) -> Option<()> {
        for &ty in types {
            let count = self
                .counts
                .last()
                .copied()
                .filter(|&count| self.writer.locals[count] == ty);
            let makers = self
                .favourites
                .iter()
                .copied()
                .filter(|maker| maker.is_plain && maker.outputs == [ty]);
            // A value that is made afresh has no other owner, so its destructor shows when it is dropped.
            let wants_fresh =
                self.writer.catalogue.spec.is_owning(ty) && self.writer.random.percent(25);
            let fresh = makers.clone().filter(|maker| {
                maker.inputs.is_empty() && maker.op.role == Role::Computes && !maker.is_control()
            });
            if wants_fresh && let Some(instruction) = self.writer.plan_one_of(fresh, |_| true) {
                self.writer.emit(instruction);
                continue;
            }
            let wants_test = self.writer.random.percent(30);
            if depth != 0
                && self.writer.random.percent(45)
                && let Some(instruction) = self.writer.plan_one_of(makers, |maker| {
                    maker.op.can(Properties::COMPARES) == wants_test
                })
            {
                self.values(&instruction.inputs, depth - 1)?;
                self.writer.emit(instruction);
            } else if let Some(count) = count.filter(|_| self.writer.random.percent(20)) {
                self.writer.get_local(count)?;
            } else if let Some(local) = self.local_to_take(ty) {
                self.writer.take_local(local)?;
            } else {
                self.writer.push(ty)?;
            }
        }
        Some(())
    }

    /// Now and then, a local whose value can own.
    fn local_to_take(&mut self, ty: Type) -> Option<usize> {
        let Writer {
            catalogue,
            random,
            locals,
            free_locals,
            ..
        } = &mut self.writer;
        let can_get = || {
            catalogue
                .with_role(Role::PushesLocal)
                .any(|get| get.outputs == [ty])
        };
        (catalogue.spec.is_owning(ty) && random.percent(20) && can_get()).then_some(())?;
        random.pick((0..*free_locals).filter(|&local| locals[local] == ty))
    }

    /// Works the operands into as few as possible, so that a result depends on them all.
    fn combine_operands(&mut self) {
        loop {
            let stack = self.writer.stack.clone();
            let combiners = self.writer.catalogue.variants.iter().filter(|variant| {
                let shrinks = variant.outputs.len() == 1 && variant.inputs.len() > 1;
                variant.is_plain
                    && !variant.is_opaque
                    && shrinks
                    && stack.ends_with(&variant.inputs)
            });
            match self
                .writer
                .plan_one_of(combiners, |variant| variant.outputs[0] == variant.inputs[0])
            {
                Some(instruction) => self.writer.emit(instruction),
                None => return,
            }
        }
    }

    fn branch(&mut self) -> Option<()> {
        let variants = self.writer.catalogue.variants.iter();
        self.branch_by(variants.filter(|variant| variant.has_labels() && !variant.is_opaque))
    }

    /// Each of its labels leaves a block, or gets an arm of its own, as a handler always does.
    fn branch_by(&mut self, jumpers: impl Iterator<Item = &'a Variant>) -> Option<()> {
        let Some(mut instruction) = self
            .writer
            .plan_one_of(jumpers, |variant| variant.op.role != Role::Jumps)
        else {
            return Some(());
        };
        let has_inputs = self.inputs_with_handle(&instruction, 2)?;
        match self.writer.random.pick(self.exits.clone()) {
            _ if has_inputs => {}
            Some((_, kept)) if self.writer.random.percent(50) => {
                self.values(&kept, 1)?;
                self.condition(&instruction.inputs)?;
            }
            _ if self.writer.random.percent(30) => {
                self.values(self.writer.missing(&instruction.inputs), 2)?
            }
            _ => self.condition(&instruction.inputs)?,
        }
        let on_jump = instruction.stack_on_jump(&self.writer.stack).to_vec();
        let op = &self.writer.catalogue.spec.ops[instruction.opcode as usize];
        let falls_through = op.can(Properties::FALLS_THROUGH);
        let mut arms = Vec::new();
        for label in instruction.labels() {
            let exits = self
                .exits
                .iter()
                .filter(|(_, kept)| on_jump[self.writer.floor..].ends_with(kept));
            let shared = exits.map(|exit| exit.0).chain(arms.last().copied());
            let may_share = (falls_through || !arms.is_empty()) && self.writer.random.percent(50);
            match self.writer.random.pick(shared).filter(|_| may_share) {
                Some(other) => *label = other,
                None => arms.push(*label),
            }
        }
        let mut arms: Vec<_> = arms.into_iter().map(|arm| (arm, on_jump.clone())).collect();
        arms.extend(instruction.handlers(&self.writer.stack, self.writer.catalogue.spec));
        self.writer.emit(instruction);
        if arms.is_empty() {
            Some(())
        } else {
            self.arms(falls_through, &arms)
        }
    }

    /// Pushes the inputs of a branch, most often by comparing.
    fn condition(&mut self, inputs: &[Type]) -> Option<()> {
        let tests = self.writer.catalogue.variants.iter().filter(|variant| {
            variant.is_plain && variant.op.can(Properties::COMPARES) && variant.outputs == inputs
        });
        let is_favourite = |test: &Variant| {
            self.favourites
                .iter()
                .any(|&other| std::ptr::eq(test, other))
        };
        match self.writer.plan_one_of(tests, is_favourite) {
            Some(test) if self.writer.random.percent(60) => {
                self.values(&test.inputs, 1)?;
                self.writer.emit(test);
                Some(())
            }
            _ => self.values(inputs, 2),
        }
    }

    /// An arm ends by falling into the next, by leaving, or by jumping past the last.
    fn arms(&mut self, mut is_reachable: bool, arms: &[(usize, Vec<Type>)]) -> Option<()> {
        let end = self.writer.label();
        let mut joined: Option<Vec<Type>> = None;
        for (arm, on_jump) in arms {
            if is_reachable {
                self.statements()?;
                let jump = self.writer.catalogue.with_role(Role::Jumps).next();
                match (self.writer.random.below(100), jump) {
                    (0..15, _) if self.leave()? => {}
                    (15..70, Some(jump)) => {
                        let stack = joined.get_or_insert_with(|| self.writer.stack.clone());
                        self.writer.adapt(stack, true)?;
                        self.writer.emit_with(jump, Immediate::Label(end))?;
                    }
                    _ => self.writer.adapt(on_jump, true)?,
                }
            }
            self.writer.bind(*arm, None, on_jump);
            is_reachable = true;
        }
        if let Some(joined) = joined {
            self.statements()?;
            self.writer.adapt(&joined, true)?;
            self.writer.bind(end, None, &joined);
        }
        Some(())
    }

    /// Tries to end the path by leaving a block, returning or trapping, and tells whether it did.
    fn leave(&mut self) -> Option<bool> {
        let catalogue = self.writer.catalogue;
        let exit = self
            .writer
            .random
            .pick(self.exits.clone())
            .filter(|_| self.writer.random.percent(70));
        if let (Some((label, kept)), Some(jump)) = (exit, catalogue.with_role(Role::Jumps).next()) {
            self.values(self.writer.missing(&kept), 1)?;
            self.writer.emit_with(jump, Immediate::Label(label))?;
        } else if catalogue.has_control
            && (!self.is_main || self.writer.random.percent(20))
            && self.leave_by_control()?
        {
            return Some(true);
        } else if !self.is_main && self.writer.random.percent(85) {
            self.writer.write_return(2)?;
        } else {
            let traps = (catalogue.variants.iter()).filter(|variant| variant.is_failure());
            let trap = self
                .writer
                .plan_one_of(traps, |_| true)
                .filter(|_| self.writer.random.percent(20));
            let Some(trap) = trap else { return Some(false) };
            self.values(&trap.inputs, 1)?;
            self.writer.emit(trap);
        }
        Some(true)
    }

    /// A stretch of code whose end is a label that drops values.
    fn block(&mut self) -> Option<()> {
        let (end, kept) = (self.writer.label(), self.writer.types(3));
        let height = self.writer.stack.len();
        let stack = [self.writer.stack.as_slice(), &kept].concat();
        let floor = std::mem::replace(&mut self.writer.floor, height);
        self.exits.push((end, kept));
        self.statements()?;
        self.branch()?;
        self.statements()?;
        self.writer.adapt(&stack, true)?;
        self.exits.pop();
        self.writer.floor = floor;
        self.writer
            .bind(end, Some((height, stack.len() - height)), &stack);
        Some(())
    }

    fn counted_loop(&mut self) -> Option<()> {
        let Some(counter) = self.writer.random.pick(self.counters) else {
            return Some(());
        };
        let stack = self.writer.stack.clone();
        let iterations = 2 + self.writer.random.below(7);
        let open = counter.begin(&mut self.writer, iterations)?;
        self.counts.push(open.local());
        self.statements()?;
        self.statements()?;
        self.counts.pop();
        self.writer.adapt(&stack, true)?;
        counter.end(&mut self.writer, open)
    }

    /// Sends one jump to any label that has its stack, be it backwards or into a loop.
    fn add_stray_jump(&mut self) {
        let Writer { lines, random, .. } = &mut self.writer;
        let is_jump = |instruction: &Instruction| instruction.clone().labels().next().is_some();
        let jumps = lines
            .iter()
            .enumerate()
            .filter_map(|(position, line)| match &line.kind {
                LineKind::Instruction(jump) if is_jump(jump) => {
                    Some((position, jump.stack_on_jump(&line.stack)))
                }
                _ => None,
            });
        let Some((position, stack)) = random.pick(jumps) else {
            return;
        };
        let labels = lines.iter().filter_map(|line| match line.kind {
            LineKind::Label(label, _) if line.stack == stack => Some(label),
            _ => None,
        });
        if let Some(target) = random.pick(labels)
            && let LineKind::Instruction(jump) = &mut lines[position].kind
            && let Some(label) = random.pick(jump.labels())
        {
            *label = target;
        }
    }
}
