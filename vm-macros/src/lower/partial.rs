//! Leaves to a row's Rust body the paths that machine code can't run.
//!
//! Falling back runs the instruction again from its start, so a path must do it before it changes
//! anything. Machine code holds no value that owns: it goes on as if none did, and a guard stands before
//! the first thing that it can't take back.

use std::mem;

use vm_spec::{MOST_AWAITED_SLOTS, MOST_EXCHANGED_SLOTS};

use crate::ir::intrinsic::Native;
use crate::ir::{Expr, Helper, Intrinsic, Kind, Ty, arms};
use crate::model::{Declarations, Effects, Shape};
use crate::text::Text;

/// What becomes of an `.await` that gives a row its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LastAwaits {
    Cut,
    Kept,
    /// Each path to one gets a `BeginAwait` before it changes anything.
    Announced,
}

pub struct Restricter<'a> {
    last_awaits: LastAwaits,
    declarations: &'a Declarations,
    helpers: &'a [Helper],
    shape: &'a Shape,
    /// Why a path falls back, if that is for code outside the subset.
    pub unsupported: Option<Text>,
    /// Whether the loop at hand, or anything after it, may fall back.
    loop_falls_back: bool,
}

impl<'a> Restricter<'a> {
    pub fn new(declarations: &'a Declarations, helpers: &'a [Helper], shape: &'a Shape) -> Self {
        Self {
            last_awaits: LastAwaits::Cut,
            declarations,
            helpers,
            shape,
            unsupported: None,
            loop_falls_back: false,
        }
    }

    /// Tells whether any path is left that does more than trap.
    pub fn restrict(&mut self, body: &mut Expr, needs_guards: bool) -> bool {
        if !body.diverges
            && (self.shape.owning_window().is_some() || self.shape.enum_output_window().is_some())
        {
            *body = fall_back(&body.ty).after(vec![mem::replace(body, Expr::unit())]);
        }
        self.cut(body, false, true);
        if needs_guards {
            self.guard(body, &mut false, true);
        }
        let leaves = |expr: &Expr| matches!(expr.kind, Kind::Intrinsic(it, _) if it.ends_path() && it != Intrinsic::Trap);
        !body.diverges || body.any(&[], &leaves)
    }

    /// As `restrict`, but a site can choose to wait for what gives the row its value. It gives `None` if
    /// machine code can wait for none of that.
    pub fn keeping_last_awaits(mut self, body: &Expr, needs_guards: bool) -> Option<Expr> {
        let has_window = self.shape.has_output_window() || self.shape.owning_window().is_some();
        if has_window || !body.any(&[], &|part| self.is_last_await(part)) {
            return None;
        }
        let mut body = body.clone();
        for step in [LastAwaits::Kept, LastAwaits::Announced] {
            self.last_awaits = step;
            self.cut(&mut body, false, true);
        }
        announce_early(&mut body);
        if needs_guards {
            self.guard(&mut body, &mut false, true);
        }
        Some(body)
    }

    fn is_last_await(&self, expr: &Expr) -> bool {
        let (Kind::Intrinsic(intrinsic, Some(_)), Some(sent)) = (&expr.kind, expr.args.last())
        else {
            return false;
        };
        match intrinsic {
            Intrinsic::AwaitCall => {
                !self.declarations.owns()
                    && self.declarations.variadic.is_none()
                    && sent.ty.fits_in(MOST_AWAITED_SLOTS)
            }
            Intrinsic::Resume | Intrinsic::Suspend => {
                sent.ty.fits_in(MOST_EXCHANGED_SLOTS) && expr.ty.fits_in(MOST_EXCHANGED_SLOTS)
            }
            _ => false,
        }
    }

    /// `is_tail` if the value of `expr` is the row's output.
    fn native(&self, expr: &Expr, is_tail: bool) -> Native {
        let drops_window = self.shape.owning_window().is_some();
        match expr.kind {
            Kind::Opaque | Kind::Unlowered(_) | Kind::FallBack => Native::Never,
            _ if self.last_awaits != LastAwaits::Cut && self.is_last_await(expr) => Native::Effect,
            Kind::Intrinsic(
                Intrinsic::WindowGet | Intrinsic::WindowSet | Intrinsic::WindowAddress,
                _,
            ) if drops_window || self.shape.enum_output_window().is_some() => Native::Never,
            Kind::Intrinsic(Intrinsic::Jump | Intrinsic::JumpTable | Intrinsic::Ret, _)
                if drops_window =>
            {
                Native::Never
            }
            Kind::Intrinsic(intrinsic, _) => intrinsic.definition().native,
            Kind::HostCall(index, _) => {
                let suspends = self
                    .declarations
                    .host_functions
                    .get(index)
                    .is_some_and(|it| it.effects.contains(Effects::SUSPENDS));
                let resumes_in_stub =
                    suspends && (expr.ty != Ty::UNIT || self.declarations.switches.debuggable);
                if resumes_in_stub || expr.ty.owns() && !is_tail {
                    Native::Never
                } else {
                    Native::Effect
                }
            }
            Kind::Store(..) => Native::Effect,
            Kind::Load(..) | Kind::Loop | Kind::CastUnchecked => Native::Checked,
            Kind::Helper(index) => {
                self.helpers[index]
                    .lowered
                    .as_ref()
                    .map_or(Native::Never, |helper| {
                        let reaches = |level| {
                            helper.body.any(self.helpers, &|part| {
                                !matches!(part.kind, Kind::Helper(_))
                                    && self.native(part, false) >= level
                            })
                        };
                        [Native::Effect, Native::Checked]
                            .into_iter()
                            .find(|&level| reaches(level))
                            .unwrap_or(Native::Harmless)
                    })
            }
            _ => Native::Harmless,
        }
    }

    /// Makes `expr` fall back wherever it must, given whether something after it may. It tells whether
    /// anything from its start on may.
    fn cut(&mut self, expr: &mut Expr, later: bool, is_tail: bool) -> bool {
        let native = self.native(expr, is_tail);
        let mut later = match expr.kind {
            Kind::Intrinsic(intrinsic, _) if intrinsic.ends_path() => false,
            Kind::OwningPath => {
                expr.diverges = true;
                false
            }
            Kind::Break(_) | Kind::Continue(_) => self.loop_falls_back,
            _ => later && expr.ty != Ty::Never,
        };
        if self.last_awaits == LastAwaits::Announced
            && native == Native::Effect
            && (later || self.is_last_await(expr))
        {
            let announcement = Expr::intrinsic(Intrinsic::BeginAwait, Vec::new(), Ty::UNIT);
            *expr = mem::replace(expr, Expr::unit()).after(vec![announcement]);
            return true;
        }
        if native == Native::Never || native == Native::Effect && later {
            self.unsupported = reason(expr).or(self.unsupported.take());
            *expr = fall_back(&expr.ty);
            return true;
        }
        later |= native == Native::Partly;
        let (after, last) = (later, expr.args.len().saturating_sub(1));
        let outer = self.loop_falls_back;
        if matches!(expr.kind, Kind::Loop) {
            later |= outer || expr.any(&[], &|part| self.native(part, false) >= Native::Partly);
            self.loop_falls_back = later;
        }
        // Whether the cases of an `If` after the one at hand may fall back.
        let mut rest = false;
        for (position, arg) in expr.args.iter_mut().enumerate().rev() {
            later = match expr.kind {
                Kind::If if position == last || position % 2 == 1 => {
                    self.cut(arg, after, is_tail) || rest
                }
                Kind::And | Kind::Or => self.cut(arg, later || after, false),
                _ => self.cut(
                    arg,
                    later,
                    is_tail && position == last && matches!(expr.kind, Kind::Sequence),
                ),
            };
            rest = later;
        }
        self.loop_falls_back = outer;
        simplify(expr);
        later
    }

    fn guard(&self, expr: &mut Expr, is_guarded: &mut bool, is_tail: bool) {
        let last = expr.args.len().saturating_sub(1);
        match expr.kind {
            _ if *is_guarded => {}
            Kind::FallBack | Kind::OwningPath => {}
            Kind::Sequence => {
                for (position, step) in expr.args.iter_mut().enumerate() {
                    self.guard(step, is_guarded, is_tail && position == last);
                }
            }
            Kind::If => {
                self.guard(&mut expr.args[0], is_guarded, false);
                for (position, part) in expr.args.iter_mut().enumerate().skip(1) {
                    self.guard(
                        part,
                        &mut { *is_guarded },
                        is_tail && (position == last || position % 2 == 1),
                    );
                }
            }
            _ if is_tail || self.native(expr, false) > Native::Harmless => {
                *is_guarded = true;
                *expr =
                    mem::replace(expr, Expr::unit()).after(vec![Expr::leaf(Kind::Guard, Ty::UNIT)]);
            }
            Kind::And | Kind::Or => expr
                .args
                .iter_mut()
                .for_each(|side| self.guard(side, &mut false, false)),
            _ => expr
                .args
                .iter_mut()
                .for_each(|arg| self.guard(arg, is_guarded, false)),
        }
    }
}

/// Whether every path through `expr` that ends comes to a `BeginAwait`.
fn always_announces(expr: &Expr) -> bool {
    match (&expr.kind, &expr.args[..]) {
        (Kind::Intrinsic(Intrinsic::BeginAwait, _), _) => true,
        (Kind::If, args) => always_announces(&args[0]) || arms(args).all(always_announces),
        (Kind::And | Kind::Or, [first, ..]) => always_announces(first),
        (Kind::Sequence | Kind::Let(_), args) => args.iter().any(always_announces),
        _ => false,
    }
}

/// A cold path that is bound to announce does so at its start, so that a site which falls back has none of its code.
fn announce_early(expr: &mut Expr) {
    expr.args.iter_mut().for_each(announce_early);
    if let (Kind::Sequence, [first, rest @ ..]) = (&expr.kind, &expr.args[..])
        && matches!(first.kind, Kind::Intrinsic(Intrinsic::ColdPath, _))
        && rest.iter().all(|step| !step.any(&[], &leaves_early))
        && rest.iter().any(always_announces)
    {
        expr.args.insert(
            1,
            Expr::intrinsic(Intrinsic::BeginAwait, Vec::new(), Ty::UNIT),
        );
    }
}

fn leaves_early(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Intrinsic(intrinsic, _) if intrinsic.ends_path())
}

fn fall_back(ty: &Ty) -> Expr {
    Expr::leaf(Kind::FallBack, ty.clone())
}

/// The innermost code of `expr` that is outside the subset.
pub fn reason(expr: &Expr) -> Option<Text> {
    let own = if let Kind::Unlowered(reason) = &expr.kind {
        Some(reason)
    } else {
        None
    };
    let inner = expr.args.iter().find_map(reason);
    match (own, &expr.args[..]) {
        (
            Some(own),
            [
                Expr {
                    kind: Kind::Opaque, ..
                },
            ],
        ) => Some(own.clone()),
        _ => inner.or(own.cloned()),
    }
}

/// Drops what follows an operand that falls back.
fn simplify(expr: &mut Expr) {
    let falls_back = |part: &Expr| matches!(part.kind, Kind::FallBack);
    let (kind, ty, mut args) = (
        expr.kind.clone(),
        expr.ty.clone(),
        mem::take(&mut expr.args),
    );
    match (&kind, args.iter().position(falls_back)) {
        _ if args.is_empty() => return,
        (Kind::Sequence, Some(position @ 1..)) => args.truncate(position + 1),
        (Kind::If | Kind::And | Kind::Or, Some(1..)) | (_, None) => {}
        _ => return *expr = fall_back(&ty),
    }
    *expr = Expr::new(kind, args, ty);
}
