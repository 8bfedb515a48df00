//! The syntax tree. What a program can repeat without nesting (`a + b + c`, `a.b.c`, `else if`)
//! is a list, so the tree is no deeper than the source is nested.

use hashbrown::HashSet;

/// The name of top-level code, which no Lox function can have.
pub const SCRIPT: &str = "<script>";

pub struct Program<'s> {
    /// Inner functions come before the one that holds them, so the script is last.
    pub functions: Vec<Function<'s>>,
    pub variables: Vec<Variable<'s>>,
    /// Every name that a `class` declares, in any scope.
    pub class_names: HashSet<&'s str>,
}

/// An index into [`Program::functions`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FunctionId(pub usize);

/// An index into [`Program::variables`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VariableId(pub usize);

/// What the whole program does to one local variable.
#[derive(Clone, Copy, Default)]
pub struct Variable<'s> {
    /// It is empty if no name leads to it.
    pub name: &'s str,
    pub captured: bool,
    /// An assignment names it.
    pub assigned: bool,
}

impl Variable<'_> {
    /// Whether closures reach it through an upvalue. Of any other they keep a copy.
    pub fn is_shared(self) -> bool {
        self.captured && self.assigned
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FunctionKind {
    Script,
    Function,
    Method,
    Initializer,
}

pub struct Function<'s> {
    pub name: &'s str,
    pub kind: FunctionKind,
    pub line: u32,
    /// The receiver or the callee, then the declared parameters.
    pub parameters: Vec<VariableId>,
    /// What its closure holds, as the enclosing function reaches it.
    pub captures: Vec<Place<'s>>,
    pub body: Vec<Statement<'s>>,
}

/// Where a name leads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place<'s> {
    Local(VariableId),
    /// A variable of an enclosing function, and its index in [`Function::captures`].
    Captured(VariableId, u32),
    Global(&'s str),
}

/// A use of a variable.
#[derive(Clone, Copy)]
pub struct Name<'s> {
    pub text: &'s str,
    pub place: Place<'s>,
    pub line: u32,
}

pub enum Statement<'s> {
    Expression(Expression<'s>),
    Print(Expression<'s>, u32),
    Var(Name<'s>, Expression<'s>),
    Fun(Name<'s>, FunctionId),
    Class(Box<Class<'s>>),
    Block(Vec<Statement<'s>>),
    /// Conditions with their branches, and the final `else`.
    If(
        Vec<(Expression<'s>, Statement<'s>)>,
        Option<Box<Statement<'s>>>,
    ),
    Loop(Box<Loop<'s>>),
    Return(Option<Expression<'s>>, u32),
}

pub struct Class<'s> {
    pub name: Name<'s>,
    /// The superclass, and the variable `super` that holds it for the methods.
    pub superclass: Option<(Name<'s>, VariableId)>,
    pub methods: Vec<FunctionId>,
}

pub struct Loop<'s> {
    pub condition: Expression<'s>,
    pub body: Statement<'s>,
    pub increment: Option<Expression<'s>>,
}

pub enum Expression<'s> {
    Nil,
    Bool(bool),
    Number(f64),
    String(&'s str),
    Variable(Name<'s>),
    Assign(Name<'s>, Box<Expression<'s>>),
    Not(Box<Expression<'s>>),
    /// Two or more operands of one short-circuiting operator.
    Logical(Logical, Vec<Expression<'s>>),
    /// A value and what is done to it, in order, each step with its line.
    Chain(Box<Expression<'s>>, Vec<(Step<'s>, u32)>),
}

impl Expression<'_> {
    pub fn is_literal(&self) -> bool {
        matches!(
            self,
            Self::Nil | Self::Bool(_) | Self::Number(_) | Self::String(_)
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logical {
    And,
    Or,
}

pub enum Step<'s> {
    Negate,
    Binary(Operator, Expression<'s>),
    Call(Vec<Expression<'s>>),
    Get(&'s str),
    Set(&'s str, Expression<'s>),
    Invoke(&'s str, Vec<Expression<'s>>),
    /// A method of the class in this place, for the receiver so far.
    GetSuper(Place<'s>, &'s str),
    InvokeSuper(Place<'s>, &'s str, Vec<Expression<'s>>),
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}
