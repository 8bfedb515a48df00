//! Loops that end. Metadata does not say which opcodes can count, so combinations are tried.

use super::case::{Call, Case, Immediate};
use super::catalogue::{Catalogue, Variant};
use super::random::Random;
use super::writer::Writer;
use crate::spec::{Properties, Type};

/// Opcodes that count a loop's iterations in a local.
#[derive(Clone, Copy)]
pub struct Counter<'a> {
    literal: &'a Variant,
    /// Takes the count and 1.
    step: &'a Variant,
    /// Takes the count and its last value. Without one, the branch takes the count.
    test: Option<&'a Variant>,
    branch: &'a Variant,
    counts_up: bool,
}

/// A loop whose head has been written.
pub struct OpenLoop {
    head: usize,
    local: usize,
    last: usize,
}

impl<'a> Counter<'a> {
    /// `fuel_used` runs a case, and gives `None` unless it returns soon.
    pub fn discover(
        catalogue: &'a Catalogue,
        fuel_used: impl Fn(&Case) -> Option<u64>,
    ) -> Vec<Self> {
        const ATTEMPTS: usize = 3000;
        const ENOUGH: usize = 24;
        let mut random = Random::new(0);
        let mut counters = Vec::new();
        for _ in 0..ATTEMPTS {
            let Some(counter) = Self::guess(catalogue, &mut random) else {
                continue;
            };
            let cost = |iterations| fuel_used(&counter.empty_loop(catalogue, iterations)?);
            if let Some(two) = cost(2)
                && let Some(each) = cost(3).and_then(|three| three.checked_sub(two))
                && each != 0
                && cost(9) == Some(two + 7 * each)
            {
                counters.push(counter);
            }
            if counters.len() == ENOUGH {
                break;
            }
        }
        counters
    }

    fn guess(catalogue: &'a Catalogue, random: &mut Random) -> Option<Self> {
        let variants = || catalogue.variants.iter();
        let literal = random.pick(variants().filter(|variant| variant.is_literal()))?;
        let ty = literal.outputs[0];
        let binary = |compares| {
            variants().filter(move |variant| {
                variant.is_plain
                    && variant.inputs == [ty, ty]
                    && variant.outputs.len() == 1
                    && variant.op.immediates.is_empty()
                    && variant.op.can(Properties::COMPARES) == compares
            })
        };
        let step = random.pick(binary(false).filter(|variant| variant.outputs == [ty]))?;
        let test = random.pick(binary(true)).filter(|_| random.percent(85));
        let tested = test.map_or(ty, |test| test.outputs[0]);
        let branch = random.pick(variants().filter(|variant| {
            variant.has_labels()
                && !variant.op.can(Properties::PROTECTED)
                && variant.op.can(Properties::FALLS_THROUGH)
                && (variant.op.immediates.len(), variant.op.kept_on_jump) == (1, 0)
                && variant.inputs == [tested]
                && variant.outputs.is_empty()
        }))?;
        Some(Self {
            literal,
            step,
            test,
            branch,
            counts_up: random.percent(50),
        })
    }

    fn empty_loop(&self, catalogue: &Catalogue, iterations: usize) -> Option<Case> {
        let mut random = Random::new(0);
        let mut writer = Writer::new(catalogue, &mut random, &[], Vec::new(), 0);
        let open = self.begin(&mut writer, iterations)?;
        self.end(&mut writer, open)?;
        writer.write_return(0)?;
        let calls = vec![Call::new(0, Vec::new())];
        Some(Case {
            functions: vec![writer.finish()],
            calls,
            ..Case::default()
        })
    }

    fn ty(&self) -> Type {
        self.literal.outputs[0]
    }

    fn push(&self, writer: &mut Writer<'_>, number: usize) -> Option<()> {
        writer.emit_with(self.literal, Immediate::Text(number.to_string()))
    }

    pub fn begin(&self, writer: &mut Writer<'_>, iterations: usize) -> Option<OpenLoop> {
        let (first, last) = if self.counts_up {
            (0, iterations)
        } else {
            (iterations, 0)
        };
        let (head, local) = (writer.label(), writer.locals.len());
        writer.locals.push(self.ty());
        self.push(writer, first)?;
        writer.set_local(local)?;
        writer.bind(head, None, &writer.stack.clone());
        Some(OpenLoop { head, local, last })
    }

    /// The stack must be as it was at `begin`.
    pub fn end(&self, writer: &mut Writer<'_>, open: OpenLoop) -> Option<()> {
        writer.get_local(open.local)?;
        self.push(writer, 1)?;
        let step = writer.plan(self.step)?;
        writer.emit(step);
        writer.set_local(open.local)?;
        writer.get_local(open.local)?;
        if let Some(test) = self.test {
            self.push(writer, open.last)?;
            let test = writer.plan(test)?;
            writer.emit(test);
        }
        writer.emit_with(self.branch, Immediate::Label(open.head))
    }
}

impl OpenLoop {
    pub fn local(&self) -> usize {
        self.local
    }
}
