//! What a link pass can learn from an opcode's IR, without knowing its name.

use super::body::Facts;
use crate::ir::{Binary, Compare, Expr, Function, Helper, Intrinsic, Kind, Ty, arms};
use crate::model::{Declarations, ImmediateKind, Properties, Role, Shape};

/// `body` without the statements' closing `()`.
fn statements(body: &Expr) -> &[Expr] {
    match (&body.kind, &body.args[..]) {
        (Kind::Sequence, [statements @ .., last])
            if is_unit(last) || (body.diverges && last.args.is_empty()) =>
        {
            statements
        }
        (Kind::Sequence, statements) => statements,
        _ => std::slice::from_ref(body),
    }
}

fn is_unit(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Tuple) && expr.args.is_empty()
}

/// The position of the input that `expr` is, if the opcode sees all of that slot.
fn whole_input(expr: &Expr) -> Option<u8> {
    match expr.kind {
        Kind::Input(position) if !expr.ty.is_narrow() => Some(position as u8),
        _ => None,
    }
}

pub fn role(shape: &Shape, Function { body, .. }: &Function, helpers: &[Helper]) -> Role {
    if shape.window().is_some() {
        return Role::Computes;
    }
    let is = |expr: &Expr, wanted| matches!(expr.kind, Kind::Intrinsic(found, Some(0)) if found == wanted);
    let stores_input =
        |expr: &Expr| is(expr, Intrinsic::SetLocal) && whole_input(&expr.args[0]).is_some();
    match (
        shape.immediates.len(),
        shape.inputs.len(),
        shape.outputs.len(),
        statements(body),
    ) {
        (1, 0, 1, [read]) if is(read, Intrinsic::Local) && !read.ty.is_narrow() => {
            return Role::PushesLocal;
        }
        (1, 1, 0, [write]) if stores_input(write) => return Role::PopsToLocal,
        (1, 1, 1, [write, value]) if stores_input(write) && whole_input(value).is_some() => {
            return Role::CopiesToLocal;
        }
        (1, 0, 0, [jump]) if is(jump, Intrinsic::Jump) => return Role::Jumps,
        _ => {}
    }
    let outputs = if matches!((&body.kind, &body.ty), (Kind::Tuple, Ty::Tuple(_))) {
        &body.args
    } else {
        std::slice::from_ref(body)
    };
    if let Some(order) = outputs.iter().map(whole_input).collect() {
        return Role::Shuffles(order);
    }
    let has_cell = shape
        .immediates
        .iter()
        .any(|immediate| matches!(immediate.kind, ImmediateKind::Cell(_)));
    if shape.inputs.is_empty() && shape.outputs.len() == 1 && !has_cell && body.is_pure(helpers) {
        return Role::PushesConstant;
    }
    Role::Computes
}

/// The properties that follow from the form of the whole body.
pub fn derived_properties(
    shape: &Shape,
    Function { body, .. }: &Function,
    helpers: &[Helper],
) -> Properties {
    let mut properties = Properties::empty();
    let two_alike = matches!(&shape.inputs[..], [a, b] if a.operand == b.operand);
    properties.set(Properties::COMMUTES, two_alike && is_commuted(body, body));
    properties.set(
        Properties::COMPARES,
        shape.output_types().len() == 1 && compares(body, helpers),
    );
    properties
}

/// The properties that enums bring, and whether the row has operands that machine code must guard.
pub fn ownership_properties(
    shape: &Shape,
    Function { body, .. }: &Function,
    facts: &Facts,
    declarations: &Declarations,
    helpers: &[Helper],
) -> (Properties, bool) {
    let mut properties = Properties::empty();
    if declarations.enums().next().is_none() {
        return (properties, false);
    }
    let can = |properties| facts.properties.intersects(properties);
    let uses = |wanted: &[Intrinsic]| facts.intrinsics.iter().any(|(it, _)| wanted.contains(it));
    let abandons_window = facts.ends_itself || can(Properties::JUMPS) || uses(&[Intrinsic::Ret]);
    properties.set(
        Properties::OPENS_WINDOW,
        shape.window().is_some() && abandons_window,
    );
    if !declarations.owns() {
        return (properties, false);
    }
    let operands = || shape.input_types().chain(shape.locals().map(|(_, ty)| ty));
    let reads_owning_env =
        can(Properties::READS_ENV) && declarations.env.as_ref().is_some_and(Ty::owns);
    let needs_guards = operands().any(Ty::owns) || reads_owning_env;
    let asks_host = body.any(&[], &|part| {
        matches!(part.kind, Kind::HostCall(..)) && part.ty.owns()
    });
    let has_owning_window = shape
        .owning_window()
        .or(shape.enum_output_window())
        .is_some_and(Ty::owns);
    let is_word_type = |ty: &Ty| matches!(ty, Ty::Value(..));
    let converts = operands().chain(&shape.output_types()).any(is_word_type)
        || body.any(helpers, &|part| is_word_type(&part.ty));
    let opens_window = properties
        .union(facts.properties)
        .contains(Properties::OPENS_WINDOW);
    properties.set(
        Properties::OWNS,
        needs_guards || asks_host || has_owning_window && opens_window,
    );
    properties.set(
        Properties::MAY_PANIC,
        converts || reads_owning_env || has_owning_window && opens_window,
    );
    properties.set(
        Properties::TRAPS,
        properties.intersects(Properties::OWNS | Properties::MAY_PANIC) || can(Properties::RETURNS),
    );
    (properties, needs_guards)
}

/// Whether `a` is `b` with the two inputs swapped.
fn is_commuted(a: &Expr, b: &Expr) -> bool {
    use Binary::{Add, And, Mul, MulHigh, Or, Xor};
    let (same, commutes) = match (&a.kind, &b.kind) {
        (Kind::Input(x), Kind::Input(y)) => (x != y, false),
        (Kind::Immediate(x), Kind::Immediate(y)) => (x == y, false),
        (Kind::Integer(x), Kind::Integer(y)) => (x == y, false),
        (Kind::Cast, Kind::Cast) | (Kind::Reinterpret, Kind::Reinterpret) => (true, false),
        (Kind::Unary(x), Kind::Unary(y)) => (x == y, false),
        (Kind::Binary(x), Kind::Binary(y)) => {
            (x == y, matches!(x, Add | Mul | MulHigh | And | Or | Xor))
        }
        (Kind::Compare(x), Kind::Compare(y)) => (x == y, matches!(x, Compare::Eq | Compare::Ne)),
        _ => (false, false),
    };
    let pairs = |flip: usize| {
        (0..a.args.len()).all(|index| is_commuted(&a.args[index], &b.args[index ^ flip]))
    };
    same && a.ty == b.ty && (pairs(0) || (commutes && pairs(1)))
}

/// Whether some path gives a comparison's result, or a value that depends on nothing else.
fn compares(expr: &Expr, helpers: &[Helper]) -> bool {
    let is_fixed = |expr: &Expr| {
        expr.is_pure(helpers)
            && expr.all(&|part| !matches!(part.kind, Kind::Input(_) | Kind::Variable(_)))
    };
    match (&expr.kind, &expr.args[..]) {
        (Kind::Compare(_), _) => true,
        (Kind::Sequence, [.., last]) => compares(last, helpers),
        (Kind::If, [test, yes, no]) if is_fixed(yes) && is_fixed(no) => compares(test, helpers),
        (Kind::If, args) => arms(args).any(|arm| compares(arm, helpers)),
        (Kind::Helper(index), _) if expr.ty == Ty::Bool => helpers[*index]
            .lowered
            .as_ref()
            .is_some_and(|helper| compares(&helper.body, helpers)),
        (Kind::Tuple, [_, payload]) if expr.ty.is_enum() => compares(payload, helpers),
        (
            Kind::Helper(_) | Kind::Cast | Kind::Reinterpret | Kind::Unary(_) | Kind::Binary(_),
            args,
        ) => {
            let mut varying = args.iter().filter(|arg| !is_fixed(arg));
            matches!((varying.next(), varying.next()), (Some(only), None) if compares(only, helpers))
        }
        _ => false,
    }
}
