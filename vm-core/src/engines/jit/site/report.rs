//! For `Config::report_exits`: a counter for each guard, and words for what it expects.

use vm_codegen::ir::{Label, Op, Value};
use vm_codegen::primitive::{Binary, Condition, Width};

use super::state::JitSite;
use crate::runtime::ExitCounter;

/// How many operations of an expression are spelled out.
const DEPTH: u32 = 3;

impl JitSite<'_> {
    /// Goes to `exit` unless `boolean` is `expected`.
    pub(super) fn guard(&mut self, boolean: Value, expected: bool, exit: Label) {
        if !self.options.reports_exits || !self.b.is_reachable() {
            return self.b.guard(boolean, expected, exit);
        }
        let (condition, a, b) = self.b.comparison_of(boolean, expected);
        let (words, holds) = (self.spell_test(condition, a, b), self.b.label());
        self.b
            .branch_expecting(boolean, expected, holds, Some(true));
        self.leave_by_exit(exit, &words);
        self.b.bind(holds);
    }

    /// Ends a path that the code had `expected` not to take.
    pub(super) fn leave_by_exit(&mut self, exit: Label, expected: &str) {
        if self.options.reports_exits && self.b.is_reachable() {
            let counter = ExitCounter::new(self.function, self.instruction, expected);
            let count = counter.count.as_ptr();
            // SAFETY: the context is live, and the compiler holds no reference into it.
            unsafe { (*self.options.context).counters.exits.push(counter) };
            self.increment(count);
        }
        self.b.goto(exit);
    }

    pub(super) fn increment(&mut self, count: *const u64) {
        let before = self.load_absolute(Width::I64, count);
        let after = self.b.binary_with(Binary::Add, before, 1);
        self.store_absolute(count, after);
    }

    fn spell_test(&self, condition: Condition, a: Value, b: Value) -> String {
        let tagged = self.named_values().find(|(value, ..)| *value == a);
        let variant = tagged.as_ref().and_then(|(.., ty)| {
            let mut variants = self.spec.as_enum(*ty)?.variants.iter();
            variants.find(|variant| Some(variant.tag) == self.b.bits(b))
        });
        let (a, b) = (self.spell(a, DEPTH), self.spell(b, DEPTH));
        match (condition, variant) {
            (Condition::Eq, Some(variant)) => format!("{a} is {}", variant.name),
            (Condition::Ne, Some(variant)) => format!("{a} is not {}", variant.name),
            _ => format!("{a} {} {b}", sign(condition)),
        }
    }

    /// The inputs and the locals, each with its name and its type.
    fn named_values(&self) -> impl Iterator<Item = (Value, String, crate::Type)> {
        let pending = (self.materialized..).zip(&self.work.pending);
        let inputs = pending
            .filter(|(depth, _)| *depth >= self.floor)
            .map(|(depth, &value)| {
                let before =
                    (self.floor..=depth).filter(|it| !self.spec.is_payload(self.type_at(*it)));
                (
                    value,
                    format!("input {}", before.count() - 1),
                    self.type_at(depth),
                )
            });
        let locals = self.work.locals.iter().zip(&self.code.locals).enumerate();
        inputs.chain(locals.map(|(slot, (&value, &ty))| {
            let before = self.code.locals[..=slot]
                .iter()
                .filter(|it| !self.spec.is_payload(**it));
            (value, format!("local {}", before.count() - 1), ty)
        }))
    }

    fn spell(&self, value: Value, depth: u32) -> String {
        if let Some(bits) = self.b.bits(value) {
            return match bits as i64 {
                small @ -0xffff..=0xffff => small.to_string(),
                _ => format!("{bits:#x}"),
            };
        } else if let Some((_, name, _)) = self.named_values().find(|(it, ..)| *it == value) {
            return name;
        }
        let Some(inst) = self.b.computation_of(value).filter(|_| depth != 0) else {
            return "_".into();
        };
        let arguments = inst.args.iter().filter(|arg| **arg != Value::NONE);
        let arguments: Vec<_> = arguments.map(|&arg| self.spell(arg, depth - 1)).collect();
        match inst.op {
            Op::Load { .. } if inst.aux == 0 => format!("[{}]", arguments.join(" + ")),
            Op::Load { .. } => format!("[{} + {}]", arguments.join(" + "), inst.aux as i32),
            Op::Binary(op) => format!("{op:?}({})", arguments.join(", ")),
            Op::Unary(op) => format!("{op:?}({})", arguments[0]),
            Op::Move | Op::Convert(_) => arguments.concat(),
            _ => "_".into(),
        }
    }
}

fn sign(condition: Condition) -> String {
    use Condition::*;
    match condition {
        Eq | FloatEq => "==",
        Ne | FloatNe => "!=",
        LtSigned | LtUnsigned | FloatLt => "<",
        LeSigned | LeUnsigned | FloatLe => "<=",
        GtSigned | GtUnsigned | FloatGt => ">",
        GeSigned | GeUnsigned | FloatGe => ">=",
        _ => return format!("{condition:?}"),
    }
    .into()
}
