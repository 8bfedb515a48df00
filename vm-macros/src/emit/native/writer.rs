//! Writes the statements of one emitter.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::ir::{self, Expr, Kind, SlotType, Ty};
use crate::model::{ImmediateKind, Model, Op, Properties};
use crate::tokens::number;

/// One scalar of a value. A tuple has several, and `()` none.
#[derive(Clone)]
pub enum Scalar {
    /// The Rust variable that holds the emitter's `Value`.
    Named(Ident),
    /// Nothing depends on it, so it is only made if it must be passed on.
    Undefined(Ty),
}

/// The types of the scalars of a `ty`.
pub fn scalar_types(ty: &Ty) -> Vec<Ty> {
    match ty {
        Ty::Tuple(types) => types.iter().flat_map(scalar_types).collect(),
        Ty::Option(of) => [vec![Ty::Bool], scalar_types(of)].concat(),
        Ty::Enum(_) => vec![Ty::U64; 2],
        Ty::Reference(to) => scalar_types(to),
        Ty::Never => Vec::new(),
        _ => vec![ty.clone()],
    }
}

pub fn undefined(ty: &Ty) -> Vec<Scalar> {
    scalar_types(ty)
        .into_iter()
        .map(Scalar::Undefined)
        .collect()
}

pub fn width(ty: &Ty) -> TokenStream {
    match ty.slot() {
        _ if ty.is_vector() => quote!(__vm::Width::V128),
        SlotType::I32 => quote!(__vm::Width::I32),
        SlotType::F32 => quote!(__vm::Width::F32),
        SlotType::F64 => quote!(__vm::Width::F64),
        _ => quote!(__vm::Width::I64),
    }
}

#[derive(Clone)]
pub enum Variable {
    Fixed(Vec<Scalar>),
    /// The emitter's variable for each scalar.
    Mutable(Vec<Ident>),
}

/// A place where paths meet, each with a value.
pub struct MergePoint {
    pub label: Ident,
    pub variables: Option<Vec<Ident>>,
}

/// The opcode's body, or a helper that is being inlined into it.
pub struct Scope<'a> {
    function: &'a ir::Function,
    variables: Vec<Variable>,
    /// Where `return` goes, if the helper has one.
    pub exit: Option<MergePoint>,
    /// The head and the exit of each loop that is being written, outermost first.
    pub loops: Vec<(Ident, MergePoint)>,
}

impl<'a> Scope<'a> {
    pub fn new(function: &'a ir::Function, params: Vec<Vec<Scalar>>) -> Self {
        let mut variables: Vec<_> = params.into_iter().map(Variable::Fixed).collect();
        variables.resize(function.variables.len(), Variable::Fixed(Vec::new()));
        Self {
            function,
            variables,
            exit: None,
            loops: Vec::new(),
        }
    }
}

pub struct Writer<'a> {
    pub model: &'a Model,
    pub op: &'a Op,
    /// The tags that a guard looks at.
    pub guarded: Vec<Ident>,
    statements: Vec<TokenStream>,
    immediates: Vec<Vec<Scalar>>,
    inputs: Vec<Vec<Scalar>>,
    pub scope: Scope<'a>,
}

impl<'a> Writer<'a> {
    pub fn opcode(model: &'a Model, op: &'a Op, function: &'a ir::Function) -> Vec<TokenStream> {
        let scope = Scope::new(function, Vec::new());
        let mut writer = Self {
            model,
            op,
            guarded: Vec::new(),
            statements: Vec::new(),
            immediates: Vec::new(),
            inputs: Vec::new(),
            scope,
        };
        let body = &function.body;
        for (position, immediate) in op.shape.immediates.iter().enumerate() {
            let is_used =
                !body.all(&|expr| !matches!(expr.kind, Kind::Immediate(used) if used == position));
            let ty = immediate
                .kind
                .value_type(&model.declarations.pools)
                .filter(|_| is_used);
            let scalars = ty.map(|ty| {
                let position = number(position);
                if ty.is_enum() {
                    return writer.pair(|word| quote!(e.pooled_word(#position, #word)));
                }
                let value = writer.define(match ty {
                    Ty::Memory => quote!(e.pooled_word(#position, 0)),
                    _ => quote!(e.immediate(#position)),
                });
                vec![Scalar::Named(
                    if let ImmediateKind::Pool(_) = immediate.kind {
                        writer.narrow(value, &ty)
                    } else {
                        value
                    },
                )]
            });
            writer.immediates.push(scalars.unwrap_or_default());
        }
        for position in 0..op.shape.inputs.len() {
            let is_used =
                !body.all(&|expr| !matches!(expr.kind, Kind::Input(used) if used == position));
            let scalars = if is_used {
                writer.input(position)
            } else {
                Vec::new()
            };
            writer.inputs.push(scalars);
        }
        if body.any(&[], &|expr| matches!(expr.kind, Kind::Guard)) {
            writer.read_guarded_tags();
        }
        let outputs = writer.value(body);
        if !body.diverges {
            let outputs = writer.in_slots(outputs, &Ty::Tuple(op.shape.output_types()));
            for (position, output) in outputs.into_iter().enumerate() {
                let position = number(position);
                writer.run(quote!(e.output(#position, #output)));
            }
        }
        writer.statements
    }

    fn input(&mut self, position: usize) -> Vec<Scalar> {
        let first = self.op.shape.input_entry(position);
        match self.op.shape.inputs[position].operand.single() {
            Some(Ty::Enum(_)) => self.pair(|word| quote!(e.input(#first + #word))),
            Some(ty) => {
                let first = number(first);
                let value = self.define(quote!(e.input(#first)));
                vec![Scalar::Named(self.narrow(value, ty))]
            }
            None => Vec::new(),
        }
    }

    /// The scalars of an expression, each with a name.
    pub fn words(&mut self, expr: &Expr) -> Vec<Ident> {
        self.value(expr)
            .into_iter()
            .map(|scalar| self.name(scalar))
            .collect()
    }

    pub fn run(&mut self, call: TokenStream) {
        self.statements.push(quote!(#call;));
    }

    pub fn define(&mut self, call: TokenStream) -> Ident {
        self.define_as("v", call)
    }

    pub fn define_as(&mut self, prefix: &str, call: TokenStream) -> Ident {
        let name = format_ident!("{prefix}{}", self.statements.len());
        self.statements.push(quote!(let #name = #call;));
        name
    }

    pub fn name(&mut self, scalar: Scalar) -> Ident {
        match scalar {
            Scalar::Named(name) => name,
            Scalar::Undefined(ty) => self.integer(0, &ty),
        }
    }

    /// The value of an expression of one scalar.
    pub fn scalar(&mut self, expr: &Expr) -> Ident {
        let scalar = self
            .value(expr)
            .pop()
            .unwrap_or_else(|| Scalar::Undefined(expr.ty.clone()));
        self.name(scalar)
    }

    pub fn scalars(&mut self, exprs: &[Expr]) -> Vec<Ident> {
        exprs.iter().map(|expr| self.scalar(expr)).collect()
    }

    pub fn value(&mut self, expr: &Expr) -> Vec<Scalar> {
        let scalars = self.evaluate(expr);
        // A variable has no value on a path that has fallen back before its `let`.
        if expr.diverges || scalars.len() < scalar_types(&expr.ty).len() {
            undefined(&expr.ty)
        } else {
            scalars
        }
    }

    fn evaluate(&mut self, expr: &Expr) -> Vec<Scalar> {
        let Expr { kind, args, ty, .. } = expr;
        let scalar = match kind {
            Kind::Undefined | Kind::Opaque | Kind::Unlowered(_) => return undefined(ty),
            Kind::FallBack | Kind::OwningPath => {
                self.run(quote!(e.fall_back()));
                return undefined(ty);
            }
            Kind::Guard => return self.guard(),
            Kind::IsOwning => self.integer(0, ty),
            Kind::Loop => return self.repeat(&args[0], ty),
            Kind::Break(depth) => return self.leave_loop(*depth, Some(&args[0])),
            Kind::Continue(depth) => return self.leave_loop(*depth, None),
            // A collector may have moved it.
            Kind::Input(position)
                if self.op.can(Properties::SAFEPOINT) && self.model.declarations.moves(ty) =>
            {
                return self.input(*position);
            }
            Kind::Immediate(position) => return self.immediates[*position].clone(),
            Kind::Input(position) => return self.inputs[*position].clone(),
            Kind::Variable(index) => return self.read(self.scope.variables[*index].clone()),
            Kind::Let(index) | Kind::Assign(index) => {
                return self.set(*index, &args[0], matches!(kind, Kind::Let(_)));
            }
            Kind::Tuple => return args.iter().flat_map(|part| self.value(part)).collect(),
            Kind::Field(index) => {
                let before = match &args[0].ty {
                    Ty::Tuple(types) => types[..*index].iter().flat_map(scalar_types).count(),
                    _ => *index,
                };
                return self
                    .value(&args[0])
                    .into_iter()
                    .skip(before)
                    .take(scalar_types(ty).len())
                    .collect();
            }
            Kind::Sequence => return args.iter().fold(Vec::new(), |_, step| self.value(step)),
            Kind::If => return self.conditional(expr),
            Kind::And | Kind::Or => return self.logic(expr),
            Kind::Helper(index) => return self.helper(*index, args),
            Kind::Return => return self.leave_helper(&args[0]),
            Kind::Intrinsic(intrinsic, operand) => {
                return self.intrinsic(*intrinsic, *operand, args, ty);
            }
            Kind::HostCall(index, _) => return self.host_call(*index, args),
            Kind::Store(offset, region) => {
                return self.store((offset, *region), &args[0], &args[1]);
            }
            Kind::Load(offset, region) => return self.load((offset, *region), &args[0], ty),
            Kind::Integer(value) => self.integer(*value, ty),
            Kind::Constant(value) if ty.is_vector() => {
                self.define(quote!(e.builder().vector_constant(::vm_core::Vector::to_bits(#value))))
            }
            Kind::Vector(method, lane) => {
                let args = self.scalars(args);
                self.vector(method.name, lane.as_ref(), &args)
            }
            Kind::Constant(value) => {
                let width = width(ty);
                self.define(quote!(e.constant(#width, <#ty as ::vm_core::Word>::to_bits(#value))))
            }
            Kind::Unary(operation) => self.unary(*operation, &args[0]),
            Kind::Binary(operation) => self.binary(*operation, &args[0], &args[1]),
            Kind::Compare(comparison) => self.comparison(*comparison, &args[0], &args[1]),
            Kind::Cast => self.cast(&args[0], ty),
            Kind::Reinterpret | Kind::CastUnchecked => {
                let value = self.scalar(&args[0]);
                match kind {
                    Kind::CastUnchecked => self.convert("FloatToSignedUnchecked", ty, value),
                    _ if ty.is_float() != args[0].ty.is_float() => {
                        self.convert("Bitcast", ty, value)
                    }
                    _ => value,
                }
            }
        };
        vec![Scalar::Named(scalar)]
    }

    pub fn read(&mut self, variable: Variable) -> Vec<Scalar> {
        match variable {
            Variable::Fixed(scalars) => scalars,
            Variable::Mutable(variables) => variables
                .iter()
                .map(|variable| Scalar::Named(self.define(quote!(e.read(#variable)))))
                .collect(),
        }
    }

    fn set(&mut self, index: usize, value: &Expr, is_first: bool) -> Vec<Scalar> {
        let scalars = self.value(value);
        self.scope.variables[index] = match self.scope.variables[index].clone() {
            _ if !self.scope.function.variables[index].mutable => Variable::Fixed(scalars),
            Variable::Mutable(variables) if !is_first => {
                Variable::Mutable(self.assign(Some(variables), scalars))
            }
            _ => Variable::Mutable(self.assign(None, scalars)),
        };
        Vec::new()
    }

    /// Writes `scalars` to the emitter's variables, which are made if there are none yet.
    pub fn assign(&mut self, variables: Option<Vec<Ident>>, scalars: Vec<Scalar>) -> Vec<Ident> {
        let values: Vec<_> = scalars
            .into_iter()
            .map(|scalar| self.name(scalar))
            .collect();
        let variables = variables.unwrap_or_else(|| {
            values
                .iter()
                .map(|value| self.define_as("x", quote!(e.variable_like(#value))))
                .collect()
        });
        for (variable, value) in variables.iter().zip(values) {
            self.run(quote!(e.assign(#variable, #value)));
        }
        variables
    }
}
