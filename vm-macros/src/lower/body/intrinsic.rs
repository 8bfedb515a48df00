//! Checks and lowers a call to an intrinsic, as its definition says.

use syn::Expr as Node;

use super::enums::default_value;
use super::infer::InferKind;
use super::lowerer::{Binding, Lowerer, Obligation};
use super::rewrite::Rewrite;
use super::site_call::{Callee, SiteCall};
use super::syntax::{single_name, string_literal};
use crate::ir::intrinsic::{Definition, Feature, Native, Param, Safety, Scope, Type};
use crate::ir::{Expr, Int, Intrinsic, Kind, Ty};
use crate::model::{ImmediateKind, Operand, Properties, Shape};
use crate::text::Text;

/// The most values that `ret` lists.
const MAX_RETURNED: usize = 16;

/// What has been made of a call's arguments so far.
#[derive(Default)]
struct Arguments {
    static_operand: Option<usize>,
    values: Vec<Expr>,
    /// The type of the local that the call names.
    local: Option<Ty>,
    /// The `T` of `name::<T>`.
    type_argument: Option<Ty>,
    /// What an `.await` sends, unless that is the window.
    sent: Option<Expr>,
}

impl<'a> Lowerer<'a, '_, '_> {
    /// Checks that `name` can be reached from here, and notes what that lets the opcode do.
    pub(super) fn require_site(
        &mut self,
        node: &Node,
        name: &str,
        properties: Properties,
    ) -> Result<&'a Shape, Expr> {
        self.facts.properties |= properties;
        match self.shape {
            None => Err(self.error(
                node,
                format!("a helper can't use `{name}`"),
                "a helper only computes; do this in the opcode",
            )),
            Some(_) if self.in_closure => Err(self.error(
                node,
                format!("a closure can't use `{name}`"),
                "use a `for` loop or a `match`",
            )),
            Some(shape) => Ok(shape),
        }
    }

    /// The number of a trap, and the expression that raises it.
    pub(super) fn trap(&mut self, message: &str) -> (usize, Expr) {
        let next = self.globals.traps.len();
        let index = *self.globals.traps.entry(message.to_owned()).or_insert(next);
        self.facts.properties |= Properties::TRAPS;
        (
            index,
            Expr::leaf(Kind::Intrinsic(Intrinsic::Trap, Some(index)), Ty::UNIT),
        )
    }

    /// An `Err` holds what stands for a call that was refused.
    pub(super) fn intrinsic(
        &mut self,
        node: &Node,
        name: &str,
        type_argument: Option<Ty>,
        args: &[&Node],
        is_awaited: bool,
    ) -> Result<Expr, Expr> {
        let has_memories = self.declarations.has_memories();
        let named = || {
            Intrinsic::named(name)
                .filter(move |it| has_memories || it.definition().feature != Feature::Memories)
        };
        let fits = |intrinsic: &Intrinsic| {
            let definition = intrinsic.definition();
            definition.is_generic() == type_argument.is_some()
                && definition.awaits.is_some() == is_awaited
                && self.fits(definition, args)
        };
        let Some(intrinsic) = named().find(fits) else {
            let has_form = |is_awaited| {
                Intrinsic::named(name).any(|it| it.definition().awaits.is_some() == is_awaited)
            };
            if !has_form(is_awaited) {
                let (message, help) = if is_awaited {
                    ("does not wait", "remove the `.await`")
                } else {
                    ("waits", "put `.await` after it")
                };
                return Err(self.error(node, format!("`{name}` {message}"), help));
            }
            let usages: Vec<_> = named()
                .filter(|intrinsic| intrinsic.definition().awaits.is_some() == is_awaited)
                .flat_map(|intrinsic| intrinsic.definition().usages())
                .collect();
            let help = format!("write it as in {}", usages.join(" or "));
            return Err(self.error(node, format!("wrong arguments for `{name}`"), help));
        };
        let definition = intrinsic.definition();
        if definition.scope != Scope::Anywhere {
            self.require_site(node, name, definition.properties)?;
        }
        if let (Scope::Window(why), None) = (definition.scope, self.window()) {
            let place = args.first().unwrap_or(&node);
            return Err(self.error(
                place,
                format!("`{name}` needs an opcode with a window"),
                why,
            ));
        }
        let mut lowered = Arguments {
            type_argument,
            ..Arguments::default()
        };
        for (position, (_, param)) in definition.params.iter().enumerate() {
            self.argument(node, *param, &args[position..], &mut lowered)?;
        }
        if definition.properties.contains(Properties::SENDS_ANY)
            && self.declarations.variadic.is_none()
        {
            let help = "it needs `variadic` in `[machine]`";
            return Err(self.error(node, "this machine has no extras", help));
        }
        if intrinsic == Intrinsic::RetAny {
            self.note_returned(node, Vec::new())?;
        }
        let result = self.intrinsic_type(node, definition.result, &lowered)?;
        let Arguments {
            mut static_operand,
            mut values,
            sent,
            ..
        } = lowered;
        if definition.takes(Param::Local) {
            self.local_accesses += 1 + self.loops.len();
        }
        let callee = self.callee(definition.safety, values.first());
        if callee == Callee::Checked {
            self.facts.properties |= Properties::TRAPS;
            values[0] = Expr::intrinsic(Intrinsic::KnownEntry, vec![values[0].clone()], Ty::Entry);
        }
        self.facts.falls_back |= callee == Callee::Checked || definition.native >= Native::Partly;
        self.facts
            .intrinsics
            .push((intrinsic, self.source_text(node)));
        let call = SiteCall {
            intrinsic,
            static_operand,
            types: values.iter().map(|value| value.ty.clone()).collect(),
            result: result.clone(),
            callee,
            sent: sent.as_ref().map(|sent| sent.ty.clone()),
            continuation: None,
        };
        let is_last_await =
            intrinsic.can_await_natively() && self.tails.contains(&std::ptr::from_ref(node));
        let is_plain = |part: &Expr| {
            !matches!(
                part.kind,
                Kind::Opaque | Kind::Unlowered(_) | Kind::HostCall(..)
            )
        };
        if let Some(sent) = sent.filter(|sent| is_last_await && sent.all(&is_plain)) {
            static_operand = Some(0);
            values.push(sent);
        }
        self.rewrite(node, Rewrite::Intrinsic(call));
        Ok(Expr::new(
            Kind::Intrinsic(intrinsic, static_operand),
            values,
            result,
        ))
    }

    /// Whether `args` have the number and the form of the definition's parameters.
    fn fits(&self, definition: &Definition, args: &[&Node]) -> bool {
        let has_form = |(position, (_, param)): (usize, &(&str, Param))| {
            let arg = args.get(position);
            match param {
                Param::Env | Param::Results => true,
                Param::Message => arg.and_then(|arg| string_literal(arg)).is_some(),
                Param::ResultWindow => arg.is_some_and(|arg| self.is_window(arg)),
                _ => arg.is_some(),
            }
        };
        (args.len() <= definition.params.len() || definition.takes(Param::Results))
            && definition.params.iter().enumerate().all(has_form)
    }

    /// Lowers the argument for `param`, which is the first of `args` unless it takes none or many.
    fn argument(
        &mut self,
        node: &Node,
        param: Param,
        args: &[&Node],
        lowered: &mut Arguments,
    ) -> Result<(), Expr> {
        match param {
            Param::Local => {
                let (position, ty) = self.immediate(args[0], "local<T>", |kind| match kind {
                    ImmediateKind::Local(ty) => Some(ty.clone()),
                    _ => None,
                })?;
                (lowered.static_operand, lowered.local) = (Some(position), Some(ty));
            }
            Param::Label | Param::Labels => {
                let (spelling, wanted) = match param {
                    Param::Label => ("label", ImmediateKind::Label),
                    _ => ("labels", ImmediateKind::LabelTable),
                };
                let is_wanted = |kind: &ImmediateKind| (*kind == wanted).then_some(());
                lowered.static_operand = Some(self.immediate(args[0], spelling, is_wanted)?.0);
            }
            Param::Message => {
                lowered.static_operand = string_literal(args[0]).map(|text| self.trap(&text).0);
            }
            Param::Opcode => lowered.static_operand = Some(self.opcode(args[0])?.into()),
            Param::Memory => lowered.static_operand = Some(self.memory(args[0])?),
            Param::Value(ty) => {
                let ty = self.intrinsic_type(node, ty, lowered)?;
                lowered.values.push(self.expect_exactly(args[0], ty));
            }
            Param::Callee => lowered.values.push(self.expect_exactly(args[0], Ty::Entry)),
            Param::Arguments => self.call_arguments(args[0])?,
            Param::ResultWindow => self.result_window(node, args[0])?,
            Param::AnyValues => {
                let variadic = self.intrinsic_type(node, Type::Variadic, lowered)?;
                if !self.is_window(args[0])
                    || self.window().and_then(Operand::element) != Some(&variadic)
                {
                    let help =
                        format!("declare it as in `stack = \"values: [{variadic}; count] --\"`");
                    return Err(self.error(
                        args[0],
                        format!("expected the opcode's window of `{variadic}`"),
                        help,
                    ));
                }
                self.call_arguments(args[0])?;
            }
            Param::Sent if self.is_window(args[0]) => {}
            Param::Sent => {
                let value = self.expr(args[0]);
                self.defer(Obligation::Transferred, &value.ty, args[0]);
                lowered.sent = Some(value);
            }
            Param::Env => lowered.values.extend(self.callee_env(args.first())?),
            Param::Results => lowered.values.extend(self.results(node, args)?),
        }
        Ok(())
    }

    fn intrinsic_type(&mut self, node: &Node, ty: Type, lowered: &Arguments) -> Result<Ty, Expr> {
        let known = |ty: &Option<Ty>| ty.clone().unwrap_or(Ty::Opaque);
        Ok(match ty {
            Type::Never => Ty::Never,
            Type::Unit => Ty::UNIT,
            Type::Bool => Ty::Bool,
            Type::I32 => Ty::I32,
            Type::U32 => Ty::U32,
            Type::Entry => Ty::Entry,
            Type::Fiber => Ty::Fiber,
            Type::Exception => known(&self.declarations.exception),
            Type::Variadic => known(&self.declarations.variadic),
            Type::Inferred => self.inference.fresh(InferKind::Diverging),
            Type::U64 => Ty::U64,
            Type::Usize => Ty::USIZE,
            Type::Local => known(&lowered.local),
            Type::PointerToLocal => Ty::pointer(true, known(&lowered.local)),
            Type::Env => self.env(node)?,
            Type::Element => known(&self.window_type()),
            Type::Stored => self.stored_type(node, known(&lowered.type_argument))?,
            Type::Atomic => self.atomic_type(node, known(&lowered.type_argument))?,
        })
    }

    /// Who vouches for the callee of a call whose first value is `callee`.
    fn callee(&self, safety: Safety, callee: Option<&Expr>) -> Callee {
        if let (Some(shape), Some(&Kind::Immediate(position))) =
            (self.shape, callee.map(|callee| &callee.kind))
            && shape.immediates[position].kind == ImmediateKind::Function
            && (safety != Safety::VerifiedCallee
                || self.window() == Some(&Operand::Params(position as u8))
                    && shape.outputs == [Operand::Results(position as u8)])
        {
            Callee::Linked(position)
        } else if safety == Safety::CheckedCallee && !self.in_unsafe {
            Callee::Checked
        } else {
            Callee::Unsafe
        }
    }

    fn window(&self) -> Option<&'a Operand> {
        Some(&self.shape?.window()?.operand)
    }

    /// An argument whose type is `ty` even if only rustc can read it.
    fn expect_exactly(&mut self, node: &Node, ty: Ty) -> Expr {
        let value = self.expect(node, &ty);
        Expr { ty, ..value }
    }

    fn stored_type(&mut self, node: &Node, ty: Ty) -> Result<Ty, Expr> {
        match ty {
            Ty::Int(int) if !int.name().ends_with("size") => Ok(ty),
            Ty::F32 | Ty::F64 | Ty::Vector(_) => Ok(ty),
            _ => Err(self.error(
                node,
                format!("the memory can't hold a `{ty}`"),
                "it holds integers of 8 to 64 bits, and floats",
            )),
        }
    }

    fn atomic_type(&mut self, node: &Node, ty: Ty) -> Result<Ty, Expr> {
        match ty {
            Ty::Int(Int::U8 | Int::U16 | Int::U32 | Int::U64) => Ok(ty),
            _ => Err(self.error(
                node,
                format!("a `{ty}` can't be accessed atomically"),
                "use `u8`, `u16`, `u32` or `u64`",
            )),
        }
    }

    /// The position of the immediate that `node` names, which indexes a pool of memories.
    fn memory(&mut self, node: &Node) -> Result<usize, Expr> {
        match self.lookup(node) {
            Some(Binding::Value(Expr {
                kind: Kind::Immediate(position),
                ty: Ty::Memory,
                ..
            })) => Ok(*position),
            _ => Err(self.error(
                node,
                "expected the name of an immediate that is a memory",
                "give it the kind of a pool with `type = \"vm_core::Memory\"`",
            )),
        }
    }

    /// The position of the immediate that `node` names, and what `select` makes of its kind.
    fn immediate<T>(
        &mut self,
        node: &Node,
        spelling: &str,
        select: impl Fn(&ImmediateKind) -> Option<T>,
    ) -> Result<(usize, T), Expr> {
        if let (Some(shape), Some(&Binding::Immediate(position))) = (self.shape, self.lookup(node))
            && let Some(selected) = select(&shape.immediates[position].kind)
        {
            return Ok((position, selected));
        }
        let name = single_name(node).map_or("name".to_owned(), ToString::to_string);
        Err(self.error(
            node,
            format!("expected the name of a `{spelling}` immediate"),
            format!("declare it as in `imm = \"{name}: {spelling}\"`"),
        ))
    }

    fn env(&mut self, node: &Node) -> Result<Ty, Expr> {
        let help = "give its type in `[machine]`, as in `env = \"u64\"`";
        self.declarations
            .env
            .clone()
            .ok_or_else(|| self.error(node, "this machine's frames have no environment", help))
    }

    fn opcode(&mut self, node: &Node) -> Result<u16, Expr> {
        let name = self.source_text(node);
        let mnemonic = Text::at(name.trim_start_matches("r#"), name.span());
        let Some(opcode) = self.globals.opcodes.find(&mnemonic, self.diagnostics) else {
            return Err(self.unsupported(node));
        };
        self.facts.quickens.push((opcode, name));
        Ok(opcode)
    }

    fn result_window(&mut self, node: &Node, window: &Node) -> Result<(), Expr> {
        if self.window() != Some(&Operand::OwnResults) {
            return Err(self.error(
                window,
                "only a window of `results` can be returned",
                "declare it as in `stack = \"values: results --\"`",
            ));
        }
        self.note_returned(node, Vec::new())
    }

    fn results(&mut self, node: &Node, values: &[&Node]) -> Result<Vec<Expr>, Expr> {
        if values.is_empty() && self.window().is_some() {
            return Err(self.error(node, "an opcode with a window can't return nothing", ""));
        } else if values.len() > MAX_RETURNED {
            return Err(self.error(
                node,
                format!("`ret` takes at most {MAX_RETURNED} values"),
                "",
            ));
        }
        let results: Vec<_> = values.iter().map(|value| self.expr(value)).collect();
        for (result, value) in results.iter().zip(values) {
            self.defer(Obligation::Returned, &result.ty, value);
        }
        self.note_returned(
            node,
            results.iter().map(|result| result.ty.clone()).collect(),
        )?;
        Ok(results)
    }

    fn note_returned(&mut self, node: &Node, types: Vec<Ty>) -> Result<(), Expr> {
        let earlier = self.facts.returns.get_or_insert_with(|| types.clone());
        // A row that passes any number of values has a rule of its own.
        if self.facts.properties.contains(Properties::SENDS_ANY)
            || earlier.len() == types.len()
                && earlier
                    .iter()
                    .zip(&types)
                    .all(|(a, b)| self.inference.unify(a, b))
        {
            return Ok(());
        }
        Err(self.error(
            node,
            "every `ret` of an opcode must return the same types",
            "",
        ))
    }

    fn call_arguments(&mut self, window: &Node) -> Result<(), Expr> {
        if !self.is_window(window) {
            Err(self.error(
                window,
                "expected the opcode's window",
                "declare it as in `stack = \"args: params(callee) -- results(callee)\"`",
            ))
        } else if self
            .shape
            .is_some_and(|shape| shape.inputs[0].operand.single().is_some())
        {
            Err(self.error(
                window,
                "the arguments of a call must be the deepest input",
                "the callee's frame starts at them",
            ))
        } else {
            Ok(())
        }
    }

    /// Absent if the table has no `env`.
    fn callee_env(&mut self, given: Option<&&Node>) -> Result<Option<Expr>, Expr> {
        Ok(match (given, self.declarations.env.clone()) {
            (Some(env), _) => Some(self.env(env).map(|ty| self.expect_exactly(env, ty))?),
            (None, Some(ty @ (Ty::Value(..) | Ty::Enum(_)))) => {
                self.declarations.value_type(&ty).map(default_value)
            }
            (None, ty) => ty.map(|ty| Expr::leaf(Kind::Undefined, ty)),
        })
    }
}
