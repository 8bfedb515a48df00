//! The parts of random programs that throw, catch, tail-call, wait and use fibers.

use super::Generator;
use crate::spec::{Properties, Role, Type};
use crate::testing::case::{Immediate, Instruction, Line, LineKind};
use crate::testing::catalogue::{Handle, Variant};

impl<'a> Generator<'a> {
    pub(super) fn control_statement(&mut self, may_nest: bool) -> Option<()> {
        let catalogue = self.writer.catalogue;
        if may_nest && catalogue.exception.is_some() && self.writer.random.percent(30) {
            return self.handler_range();
        }
        let variants = catalogue
            .variants
            .iter()
            .filter(|variant| variant.is_control());
        match self
            .writer
            .random
            .pick(variants.filter(|variant| !variant.ends_path()))
        {
            Some(variant) => self.any_statement(variant, may_nest),
            None => Some(()),
        }
    }

    /// Writes a variant of any kind, such that the code after it can be reached.
    pub(super) fn any_statement(&mut self, variant: &'a Variant, may_nest: bool) -> Option<()> {
        let leaves = variant.op.can(Properties::RETURNS | Properties::TAIL_CALLS);
        if leaves && self.is_main || variant.ends_path() {
            Some(())
        } else if variant.has_labels() {
            if may_nest {
                self.branch_by([variant].into_iter())
            } else {
                Some(())
            }
        } else if variant.is_opaque {
            // Its output is the guest's own business only until it is put away.
            if self.can_keep(variant) && self.make_handle([variant].into_iter(), 1)? {
                self.keep_handle(variant.op.can(Properties::SPAWNS))?;
            }
            Some(())
        } else {
            self.operation([variant].into_iter())
        }
    }

    /// Statements under a handler, which catches or cleans up.
    fn handler_range(&mut self) -> Option<()> {
        let catalogue = self.writer.catalogue;
        let labels @ [start, end, target] = [(); 3].map(|()| self.writer.label());
        let stack = self.writer.stack.clone();
        let caught = [stack.as_slice(), &[catalogue.exception?]].concat();
        let jump = catalogue.with_role(Role::Jumps).next();
        let cleanup_jump = jump.filter(|_| self.writer.random.percent(35));
        self.writer.lines.push(Line {
            stack: stack.clone(),
            kind: LineKind::Handler {
                labels,
                height: stack.len(),
                is_cleanup: cleanup_jump.is_some(),
            },
        });
        self.writer.bind(start, None, &stack);
        let floor = std::mem::replace(&mut self.writer.floor, stack.len());
        self.statements()?;
        self.operation(
            catalogue
                .variants
                .iter()
                .filter(|variant| variant.op.can(Properties::CALLS)),
        )?;
        self.statements()?;
        let throws = self.writer.random.percent(40) && self.throw()?;
        if !throws {
            self.writer.bind(end, None, &self.writer.stack.clone());
        }
        self.writer.floor = floor;
        let Some(jump) = cleanup_jump.filter(|_| !throws) else {
            if throws {
                self.writer.bind(end, None, &caught);
            }
            return self.arms(!throws, &[(target, caught)]);
        };
        let (after, joined) = (self.writer.label(), self.writer.stack.clone());
        self.writer.emit_with(jump, Immediate::Label(after))?;
        self.writer.bind(target, None, &caught);
        self.writer.floor = caught.len();
        self.statements()?;
        self.writer.adapt(&caught, true)?;
        self.writer.floor = floor;
        if !self.throw()? {
            self.writer.adapt(&joined, true)?;
        }
        self.writer.bind(after, None, &joined);
        Some(())
    }

    /// Tries to end the path by throwing, most often what is on top, and tells whether it did.
    fn throw(&mut self) -> Option<bool> {
        let throwers = self
            .writer
            .catalogue
            .variants
            .iter()
            .filter(|variant| variant.is_failure());
        let is_explicit = self.writer.random.percent(75);
        self.end_path(throwers, |variant| {
            variant.op.can(Properties::THROWS) == is_explicit
        })
    }

    /// Tries to leave the function by the variant in focus, a throw or a tail call.
    pub(super) fn leave_by_control(&mut self) -> Option<bool> {
        let catalogue = self.writer.catalogue;
        if let Some(focus) = self.focus.filter(|focus| focus.ends_path())
            && self.writer.random.percent(60)
        {
            return self.end_path([focus].into_iter(), |_| true);
        }
        let tail_calls = (catalogue.variants.iter())
            .filter(|variant| variant.ends_path() && variant.op.can(Properties::TAIL_CALLS));
        match self.writer.random.below(100) {
            0..25 => self.end_path(tail_calls, |_| true),
            25..40 if catalogue.exception.is_some() => self.throw(),
            _ => Some(false),
        }
    }

    fn end_path(
        &mut self,
        variants: impl Iterator<Item = &'a Variant>,
        is_preferred: impl Fn(&Variant) -> bool,
    ) -> Option<bool> {
        let Some(instruction) = self.writer.plan_one_of(variants, is_preferred) else {
            return Some(false);
        };
        if !self.inputs_with_handle(&instruction, 2)? {
            self.values(self.writer.missing(&instruction.inputs), 1)?;
        }
        self.writer.emit(instruction);
        Some(true)
    }

    /// Pushes the inputs of an instruction that wants a function or a fiber, which random values
    /// seldom are. Gives false for any other. The table does not say which input that is.
    pub(super) fn inputs_with_handle(
        &mut self,
        instruction: &Instruction,
        depth: usize,
    ) -> Option<bool> {
        let catalogue = self.writer.catalogue;
        let wants = Variant::wanted_handle(&catalogue.spec.ops[instruction.opcode as usize]);
        let Some(kind) = wants.filter(|_| catalogue.has_control) else {
            return Some(false);
        };
        let makers = |ty: Type| {
            let variants = catalogue.variants.iter();
            variants.filter(move |variant| {
                variant.made_handle() == Some(kind) && variant.outputs == [ty]
            })
        };
        let inputs = &instruction.inputs;
        let places: Vec<_> = (0..inputs.len())
            .filter(|&place| makers(inputs[place]).next().is_some())
            .collect();
        let chosen = match self.writer.random.below(5) {
            0..2 => places.first(),
            2..4 => places.last(),
            _ => self.writer.random.pick(&places),
        };
        let is_everywhere = self.writer.random.percent(30);
        for (place, &ty) in inputs.iter().enumerate() {
            let is_wanted = chosen == Some(&place) || is_everywhere && ty.number().is_none();
            let is_pushed = is_wanted
                && match kind {
                    Handle::Fiber => self.fiber(ty, makers(ty), depth)?,
                    Handle::Function => self.make_handle(makers(ty), depth)?,
                };
            if !is_pushed {
                self.values(&[ty], 1)?;
            }
        }
        Some(true)
    }

    /// Tries to push a fiber, most often one that has been used before.
    fn fiber(
        &mut self,
        ty: Type,
        makers: impl Iterator<Item = &'a Variant> + Clone,
        depth: usize,
    ) -> Option<bool> {
        let known = self
            .fibers
            .iter()
            .filter(|&&local| self.writer.locals[local] == ty);
        let known: Vec<_> = known.copied().collect();
        if let Some(local) = self
            .writer
            .random
            .pick(known)
            .filter(|_| self.writer.random.percent(70))
        {
            return self.writer.get_local(local).map(|()| true);
        }
        let can_keep = makers.clone().all(|maker| self.can_keep(maker));
        let is_made = self.make_handle(makers, depth)?;
        if is_made && can_keep {
            let local = self.keep_handle(true)?;
            self.writer.get_local(local)?;
        }
        Some(is_made)
    }

    fn make_handle(
        &mut self,
        makers: impl Iterator<Item = &'a Variant>,
        depth: usize,
    ) -> Option<bool> {
        let is_simple = self.writer.random.percent(85);
        let maker = self
            .writer
            .plan_one_of(makers, |maker| is_simple && maker.inputs.is_empty());
        let Some(maker) = maker.filter(|_| depth != 0) else {
            return Some(false);
        };
        if !self.inputs_with_handle(&maker, depth - 1)? {
            self.values(&maker.inputs, 0)?;
        }
        self.writer.emit(maker);
        Some(true)
    }

    fn can_keep(&self, maker: &Variant) -> bool {
        let with_role = |role| self.writer.catalogue.with_role(role);
        maker.made_handle().is_some()
            && with_role(Role::PushesLocal).any(|get| get.outputs == maker.outputs)
            && with_role(Role::PopsToLocal).any(|set| set.inputs == maker.outputs)
    }

    /// Pops the top value into a local that random instructions don't name.
    fn keep_handle(&mut self, is_fiber: bool) -> Option<usize> {
        let local = self.writer.locals.len();
        self.writer.locals.push(*self.writer.stack.last()?);
        self.fibers.extend(is_fiber.then_some(local));
        self.writer.set_local(local).map(|()| local)
    }
}
