//! Finds the calls to the host, and to `cold_path`, before which a row has changed nothing.
//!
//! A site may stop at one, and run the instruction again elsewhere. What is left of the body then makes no
//! call, and so saves no registers.

use crate::ir::intrinsic::Native;
use crate::ir::{Expr, Helper, Intrinsic, Kind};
use crate::model::HostFunction;

/// What is known of the paths that reach some point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Paths {
    None,
    Unchanged,
    Changed,
}

struct Walk<'a> {
    helpers: &'a [Helper],
    host_functions: &'a [HostFunction],
    /// A bit for each call that some path reaches with nothing changed, and for each that another reaches.
    early: u64,
    late: u64,
    /// Those that leave or repeat any loop so far.
    looping: Paths,
    /// Whether some path ends the instruction without being deferred.
    leaves: bool,
}

/// A bit for each call that can be deferred, by its number in the row. It is 0 if every path has one.
pub fn deferrable_calls(body: &Expr, helpers: &[Helper], host_functions: &[HostFunction]) -> u64 {
    let mut walk = Walk {
        helpers,
        host_functions,
        early: 0,
        late: 0,
        looping: Paths::None,
        leaves: false,
    };
    // A call that proves late lets paths go on that were thought to end there.
    loop {
        let late = walk.late;
        let end = walk.after(body, Paths::Unchanged);
        if walk.late == late {
            return if walk.leaves || end != Paths::None {
                walk.early & !late
            } else {
                0
            };
        }
    }
}

/// The bit of a call to the host or to `cold_path`, or else 0.
fn slow_path(expr: &Expr) -> u64 {
    match expr.kind {
        Kind::HostCall(_, Some(number)) => 1u64.unbounded_shl(number),
        Kind::Intrinsic(Intrinsic::ColdPath, Some(number)) => 1u64.unbounded_shl(number as u32),
        _ => 0,
    }
}

impl Walk<'_> {
    fn after(&mut self, expr: &Expr, before: Paths) -> Paths {
        match (&expr.kind, &expr.args[..]) {
            _ if before == Paths::None => before,
            (Kind::If, [cases @ .., otherwise]) => {
                let (mut undecided, mut end) = (before, Paths::None);
                for case in cases.chunks(2) {
                    undecided = self.after(&case[0], undecided);
                    end = end.max(self.after(&case[1], undecided));
                }
                end.max(self.after(otherwise, undecided))
            }
            (Kind::And | Kind::Or, [first, rest @ ..]) => {
                let first = self.after(first, before);
                rest.iter()
                    .fold(first, |paths, next| paths.max(self.after(next, paths)))
            }
            (Kind::Loop, [body]) => {
                let again = before.max(self.after(body, before)).max(self.looping);
                again.max(self.after(body, again)).max(self.looping)
            }
            // It is called only after its arguments, and only if its run is empty.
            (&Kind::HostCall(index, _), args)
                if self
                    .host_functions
                    .get(index)
                    .is_some_and(|it| it.run.is_some()) =>
            {
                match args
                    .iter()
                    .fold(before, |paths, arg| self.after(arg, paths))
                {
                    Paths::None => return Paths::None,
                    Paths::Unchanged => self.early |= slow_path(expr),
                    Paths::Changed => self.late |= slow_path(expr),
                }
                Paths::Changed
            }
            _ if before == Paths::Unchanged && slow_path(expr) & !self.late != 0 => {
                self.early |= slow_path(expr);
                Paths::None
            }
            (kind, args) => {
                self.late |= slow_path(expr);
                let paths = args
                    .iter()
                    .fold(before, |paths, arg| self.after(arg, paths));
                match *kind {
                    _ if paths == Paths::None => paths,
                    Kind::Break(_) | Kind::Continue(_) => {
                        self.looping = self.looping.max(paths);
                        Paths::None
                    }
                    Kind::Intrinsic(intrinsic, _) if intrinsic.ends_path() => {
                        self.leaves |= intrinsic != Intrinsic::Trap;
                        Paths::None
                    }
                    _ if self.changes(expr) => Paths::Changed,
                    _ => paths,
                }
            }
        }
    }

    /// Whether the operation itself, apart from its arguments, may change anything.
    fn changes(&self, expr: &Expr) -> bool {
        match expr.kind {
            Kind::Store(..) | Kind::HostCall(..) | Kind::Opaque | Kind::Unlowered(_) => true,
            Kind::Intrinsic(intrinsic, _) => intrinsic.definition().native >= Native::Effect,
            Kind::Helper(index) => {
                let helper = self.helpers[index].lowered.as_ref();
                helper.is_none_or(|helper| helper.body.any(&[], &|part| self.changes(part)))
            }
            _ => false,
        }
    }
}
