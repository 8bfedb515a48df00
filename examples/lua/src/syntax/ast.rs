//! The tree. Expressions are in one list, so that a long chain of them needs no recursion.

use std::ops::Index;

use crate::number::{Number, Operator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExprId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionId(pub u32);

/// A position among the variables of one function.
pub type VariableId = u32;
/// A position among the labels of one function.
pub type LabelId = u32;

/// Bytes of the source, or past its end, of the chunk's `extra` text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Text {
    pub start: u32,
    pub len: u32,
}

#[derive(Default)]
pub struct Chunk {
    pub name: Box<[u8]>,
    pub source: Box<[u8]>,
    pub extra: Vec<u8>,
    /// It shows no names and no lines.
    pub is_stripped: bool,
    pub exprs: Vec<Expr>,
    /// Each comes after those that it contains.
    pub functions: Vec<Function>,
}

pub struct Function {
    pub parameters: u32,
    pub is_vararg: bool,
    pub is_method: bool,
    /// 0 for a main chunk.
    pub first_line: u32,
    pub last_line: u32,
    /// From its parameters to its `end`.
    pub source: Text,
    /// The parameters come first.
    pub variables: Vec<Variable>,
    pub upvalues: Vec<Upvalue>,
    /// The constants of the functions around it that it uses.
    pub constants: Vec<(Text, Constant)>,
    /// How many variables are in scope at each label.
    pub labels: Vec<u32>,
    /// The label of each `goto`.
    pub gotos: Vec<LabelId>,
    pub children: Vec<FunctionId>,
    pub body: Block,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub name: Text,
    pub attribute: Attribute,
    pub is_captured: bool,
    /// A constant has no local.
    pub constant: Option<Constant>,
    /// How many statements assign to a field of it, up to a few.
    pub field_stores: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    None,
    Const,
    Close,
}

#[derive(Clone, Copy)]
pub struct Upvalue {
    pub name: Text,
    pub is_read_only: bool,
    /// What it is in the function around this one.
    pub origin: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Local(VariableId),
    Upvalue(u8),
}

#[derive(Clone, Copy)]
pub enum Constant {
    Nil,
    Bool(bool),
    Number(Number),
    Str(Text),
}

pub struct Expr {
    pub kind: Kind,
    pub line: u32,
}

pub enum Kind {
    Constant(Constant),
    Variable(Place),
    Varargs,
    Function(FunctionId),
    Index(ExprId, ExprId),
    Call(ExprId, Box<[ExprId]>),
    /// The first in the list is the method's name.
    Method(ExprId, Box<[ExprId]>),
    Binary(Binary, ExprId, ExprId),
    Unary(Unary, ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    Concat(Box<[ExprId]>),
    /// The first value of a call or `...`.
    First(ExprId),
    Table(Box<[Field]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Arithmetic(Operator),
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Negate,
    BitNot,
    Not,
    Length,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub key: Option<ExprId>,
    pub value: ExprId,
}

pub type Block = Box<[Statement]>;

pub struct Statement {
    pub action: Action,
    /// Where its last instruction is.
    pub line: u32,
}

pub enum Action {
    /// It declares so many variables, from this one on.
    Local(VariableId, u32, Box<[ExprId]>),
    LocalFunction(VariableId, ExprId),
    Assign(Box<[ExprId]>, Box<[ExprId]>),
    Call(ExprId),
    Do(Block),
    If(Box<[Branch]>, Block),
    While(Branch),
    /// The condition is in the block's scope.
    Repeat(Branch),
    /// Three hidden variables come before the named one.
    Count(Box<For>),
    /// Four hidden variables come before the named ones.
    Iterate(Box<For>),
    Return(Box<[ExprId]>),
    Break,
    /// A position among the function's `gotos`.
    Goto(u32),
    Label(LabelId),
}

pub struct Branch {
    pub condition: ExprId,
    /// Where the condition is tested.
    pub line: u32,
    pub body: Block,
}

pub struct For {
    pub first: VariableId,
    pub names: u32,
    pub values: Box<[ExprId]>,
    pub line: u32,
    pub body: Block,
}

impl Index<ExprId> for Chunk {
    type Output = Expr;

    #[inline]
    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize]
    }
}

impl Index<FunctionId> for Chunk {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }
}

impl Text {
    #[inline]
    pub fn of<'a>(self, source: &'a [u8], extra: &'a [u8]) -> &'a [u8] {
        match (self.start as usize).checked_sub(source.len()) {
            Some(start) => &extra[start..][..self.len as usize],
            None => &source[self.start as usize..][..self.len as usize],
        }
    }
}

impl Chunk {
    #[inline]
    pub fn text(&self, text: Text) -> &[u8] {
        text.of(&self.source, &self.extra)
    }

    /// The bytes of a string literal.
    pub fn literal(&self, id: ExprId) -> Option<&[u8]> {
        match self[id].kind {
            Kind::Constant(Constant::Str(text)) => Some(self.text(text)),
            _ => None,
        }
    }

    pub fn main(&self) -> FunctionId {
        FunctionId(self.functions.len() as u32 - 1)
    }

    pub fn name_of(&self, function: &Function, place: Place) -> &[u8] {
        self.text(match place {
            Place::Local(variable) => function.variables[variable as usize].name,
            Place::Upvalue(index) => function.upvalues[usize::from(index)].name,
        })
    }

    /// About what all of it takes.
    pub fn bytes(&self) -> usize {
        self.name.len()
            + self.source.len()
            + 2 * size_of_val(&self.exprs[..])
            + size_of_val(&self.functions[..])
    }

    /// About what the tree of a function takes, without the functions in it.
    pub fn share_of(&self, id: FunctionId) -> usize {
        let inner: usize = self[id]
            .children
            .iter()
            .map(|&child| self[child].source.len as usize)
            .sum();
        let nodes = size_of_val(&self.exprs[..]) * 2 / self.source.len().max(1);
        (self[id].source.len as usize).saturating_sub(inner) * (1 + nodes) + size_of::<Function>()
    }
}

/// A chunk's name as messages show it, in at most 59 bytes.
pub fn short_name(name: &[u8]) -> Vec<u8> {
    const ROOM: usize = 59;
    match name {
        [b'=', rest @ ..] => rest[..rest.len().min(ROOM)].to_vec(),
        [b'@', rest @ ..] if rest.len() <= ROOM => rest.to_vec(),
        [b'@', rest @ ..] => [b"...", &rest[rest.len() - (ROOM - 3)..]].concat(),
        _ => {
            let room = ROOM - r#"[string "..."]"#.len();
            let line = name.split(|&byte| byte == b'\n').next().unwrap_or_default();
            let dots: &[u8] = if line.len() == name.len() && name.len() < room {
                b""
            } else {
                b"..."
            };
            [b"[string \"", &line[..line.len().min(room)], dots, b"\"]"].concat()
        }
    }
}
