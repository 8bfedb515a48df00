//! Choosing the callees that speculative code inlines, and telling them apart at a call.

use core::mem::offset_of;

use smallvec::SmallVec;
use vm_codegen::build::Place;
use vm_codegen::ir::Value;
use vm_codegen::primitive::{Access, Condition, Width};
use vm_spec::MOST_AWAITED_SLOTS;

use super::awaits::switches_fibers;
use super::state::{FUNCTION_FIELDS, Inlinable, InlinedCall, JitSite, Mode};
use crate::engines::jit::feedback::{CallSite, Feedback, Target, TargetKind};
use crate::engines::jit::state::JitCode;
use crate::runtime::Function;
use crate::spec::Properties;

/// How many instructions may be inlined into one function, and how many a callee may have that is no leaf.
pub const BUDGET: usize = 640;
const MOST_UNLESS_LEAF: usize = 72;

const MOST_NESTED: usize = 5;
/// A call with several callees splits the paths, and each part runs less often. This bounds the parts.
const MOST_SHARES: usize = 4;
const MOST_RESULTS: usize = 8;

/// How far inlined frames may reach past the outermost, and how many operands that may have. Their spill slots then
/// end within the room that any frame has.
pub const MOST_OVERHANG: u32 = 128;
const MOST_OUTER_OPERANDS: u32 = 48;

impl<'a> JitSite<'a> {
    /// Chooses the callees to inline at the instruction at hand. It tells whether they are all leaves, and all that it calls.
    pub(super) fn plan_calls(&mut self) -> bool {
        let Mode::Speculative(feedback) = self.mode else {
            return false;
        };
        let site = feedback.calls.get(&self.index);
        site.is_some_and(|site| self.plan(feedback, site, TargetKind::Call))
    }

    /// The same for the calls that it awaits.
    pub(super) fn plan_awaited_calls(&mut self, properties: Properties) -> bool {
        let Mode::Speculative(feedback) = self.mode else {
            return false;
        };
        let (sites, recorded) = (feedback.awaited.borrow(), feedback.instruction(self.index));
        let is_fit = !switches_fibers(properties)
            && recorded.stub_return.get() != 0
            && self.output_types().len() <= MOST_AWAITED_SLOTS;
        let site = sites.get(&self.index).filter(|_| is_fit);
        site.is_some_and(|site| self.plan(feedback, site, TargetKind::Awaited))
    }

    fn plan(&mut self, feedback: &Feedback, site: &CallSite, kind: TargetKind) -> bool {
        let needs_call = feedback.instruction(self.index).needs_call.get();
        let is_open = site.is_varied.get() || needs_call || self.shared.is_cautious;
        self.work.makes_call[kind as usize] = is_open;
        if kind == TargetKind::Call {
            self.work.makes_call[TargetKind::Tail as usize] = is_open;
        }
        let targets = site.targets.borrow();
        let shares = targets.len() * self.callers.as_ref().map_or(1, |it| it.shares);
        for target in targets.iter().filter(|_| !site.is_varied.get()) {
            match self.inlinable(feedback, target, shares) {
                Some(callee) => {
                    self.shared.inlining_budget -= callee.function.code().instructions.len();
                    self.work.callees.push(callee);
                }
                None => self.work.makes_call[target.kind as usize] = true,
            }
        }
        let is_leaf = |it: &Inlinable| it.is_leaf || it.kind == TargetKind::Tail;
        !self.work.makes_call[kind as usize] && self.work.callees.iter().all(is_leaf)
    }

    /// The first slot of a callee's frame.
    pub(super) fn callee_offset(&self, kind: TargetKind) -> u32 {
        match kind {
            TargetKind::Call => {
                self.slot_at(self.code.height_beneath_window(self.op, self.instruction))
            }
            TargetKind::Tail => self.offset,
            TargetKind::Awaited => self.offset + self.code.frame_slots,
        }
    }

    fn inlinable(&self, own: &Feedback, target: &Target, shares: usize) -> Option<Inlinable<'a>> {
        let (options, outermost) = (self.options, self.shared.outermost().code());
        let can_return = match target.kind {
            TargetKind::Call => own.instruction(self.index).call_return.get() != 0,
            TargetKind::Tail => self.callers.is_some(),
            TargetKind::Awaited => true,
        };
        let is_possible = target.is_small
            && can_return
            && shares <= MOST_SHARES
            && !(options.depth_limited || options.metered && options.resumable)
            && !self.shared.is_cautious
            && self.first_memory_slot == u32::MAX
            && outermost.frame_slots <= outermost.first_operand_slot() + MOST_OUTER_OPERANDS;
        // SAFETY: the context has code. A function has feedback only until it is unloaded.
        let (function, feedback) = unsafe {
            let feedback = &JitCode::of(options.context).feedback;
            let feedback = feedback
                .get(&(target.function, None))
                .filter(|_| is_possible)?;
            (&*target.function, &**feedback)
        };
        let (code, is_leaf) = (function.code(), !feedback.needs_frame.get());
        let hosts = self.callers.as_ref().map_or(&[][..], |it| &it.hosts);
        let is_exact = || {
            // SAFETY: the context is live, and the compiler holds no reference into it.
            let signature = unsafe { (*options.context).call_signature(self.function, self.index) };
            function.signature_id == signature
        };
        let is_fit = function.stamp.get() == target.stamp
            && !function.is_diverted.get()
            && !feedback.stays_apart.get()
            && function.memory == self.function.memory
            && function.signature().results().len() <= MOST_RESULTS
            && (is_leaf || code.instructions.len() <= MOST_UNLESS_LEAF)
            && code.instructions.len() <= self.shared.inlining_budget
            && hosts.len() < MOST_NESTED
            && !hosts.iter().any(|host| core::ptr::eq(*host, feedback))
            && self.callee_offset(target.kind) + code.frame_slots
                <= outermost.frame_slots + MOST_OVERHANG
            && (target.kind == TargetKind::Awaited || is_exact());
        is_fit.then_some(Inlinable {
            function,
            feedback,
            kind: target.kind,
            is_leaf,
            shares,
        })
    }

    /// As `divert_calls`, for an awaited call that needs this signature.
    pub(super) fn divert_awaited_calls(
        &mut self,
        feedback: &Feedback,
        signature: u32,
        callee: Value,
        env: Option<Value>,
        arguments: &[Value],
    ) {
        // Only now is that known.
        let is_other = |it: &Inlinable| {
            it.kind == TargetKind::Awaited && it.function.signature_id != signature
        };
        if self.work.callees.iter().any(is_other) {
            self.work.callees.retain(|it| !is_other(it));
            self.insist_on_call(feedback, TargetKind::Awaited);
        }
        self.divert_calls(feedback, TargetKind::Awaited, callee, env, arguments);
    }

    /// Has the code built again if it was planned without a call of this kind.
    fn insist_on_call(&mut self, feedback: &Feedback, kind: TargetKind) {
        if !self.work.makes_call[kind as usize] {
            self.build_again_with(&feedback.instruction(self.index).needs_call);
        }
    }

    /// Takes each callee that is inlined off the path, which goes on only if the code is to make a call.
    pub(super) fn divert_calls(
        &mut self,
        feedback: &Feedback,
        kind: TargetKind,
        callee: Value,
        env: Option<Value>,
        arguments: &[Value],
    ) {
        let callees = self.work.callees.iter().filter(|it| it.kind == kind);
        let callees: SmallVec<[_; 4]> = callees.copied().collect();
        let exit = self
            .exit
            .filter(|_| self.b.is_pristine())
            .map(|exit| exit.label);
        let otherwise = exit.filter(|_| !self.work.makes_call[kind as usize]);
        if otherwise.is_none() {
            self.insist_on_call(feedback, kind);
        }
        let real = otherwise.unwrap_or_else(|| self.b.label());
        if self.options.interruptible && !callees.is_empty() {
            // It is the callee that polls.
            let flag = self.interrupt_flag();
            self.b.branch_expecting(flag, true, real, Some(false));
        }
        for (position, &target) in callees.iter().enumerate() {
            let (is_target, label) = (
                self.is_target(callee, target.function),
                self.b.source_label(),
            );
            match otherwise.filter(|_| position + 1 == callees.len()) {
                Some(exit) => {
                    self.guard(is_target, true, exit);
                    self.b.goto(label);
                }
                None => self.b.branch(is_target, true, label),
            }
            self.work.inlined_calls.push(InlinedCall {
                label,
                callee: target,
                arguments: arguments.into(),
                env,
                info: self.call_info,
            });
        }
        match otherwise {
            Some(exit) => self.leave_by_exit(exit, "a callee that has been seen"),
            None => self.b.bind(real),
        }
    }

    fn is_target(&mut self, callee: Value, function: &Function) -> Value {
        // Only a breakpoint changes the stamp of a function that stays loaded.
        if let Some(named) = self
            .named_callee(callee)
            .filter(|_| !self.options.is_debuggable)
        {
            return self
                .b
                .constant(Width::I32, core::ptr::eq(named, function).into());
        }
        let place = Place::at(callee, offset_of!(Function, stamp) as i32);
        let stamp = self.b.load(Access::I64, place.within(FUNCTION_FIELDS));
        self.b
            .compare_with(Condition::Eq, stamp, function.stamp.get())
    }
}
