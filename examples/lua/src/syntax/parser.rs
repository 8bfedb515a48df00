//! The parser's state, and functions.

use super::ast::{
    Attribute, Chunk, Constant, Expr, ExprId, Function, FunctionId, Kind, Place, Text, Upvalue,
};
use super::lexer::{Lexer, Result, Token};
use super::scopes::Scope;

/// How deeply statements and expressions nest.
const MAX_DEPTH: u32 = 195;
/// Offsets into a chunk's text must fit in 32 bits.
const MAX_SOURCE: usize = 1 << 30;

pub struct Parser<'a> {
    pub(super) lexer: Lexer<'a>,
    pub(super) exprs: Vec<Expr>,
    functions: Vec<Function>,
    pub(super) scope: Scope,
    pub(super) outer: Vec<Scope>,
    depth: u32,
    pub(super) env: Text,
    pub(super) hidden: Text,
}

/// What a function's text doesn't say about it.
#[derive(Default)]
pub struct Surroundings<'a> {
    /// 0 for a main chunk. Any other text starts at its parameters, on `text_line`.
    pub first_line: u32,
    pub text_line: u32,
    pub is_method: bool,
    pub upvalues: Vec<&'a [u8]>,
    /// Each name, with a literal.
    pub constants: Vec<(&'a [u8], Literal<'a>)>,
}

pub enum Literal<'a> {
    Str(&'a [u8]),
    Other(Constant),
}

/// Parses a main chunk, or gives the message of its first error.
pub fn parse(source: &[u8], name: &[u8]) -> Result<Chunk> {
    parse_within(
        source,
        name,
        &Surroundings {
            text_line: 1,
            upvalues: vec![b"_ENV"],
            ..Surroundings::default()
        },
    )
}

pub fn parse_within(source: &[u8], name: &[u8], around: &Surroundings) -> Result<Chunk> {
    let mut lexer = Lexer::new(source, name, around.text_line);
    if source.len() > MAX_SOURCE {
        return Err(lexer.plain_error("chunk is too large"));
    }
    let (env, hidden) = (lexer.add_text(b"_ENV"), lexer.add_text(b"(for state)"));
    let mut scope = Scope::new(around.first_line);
    for name in &around.upvalues {
        scope.function.upvalues.push(Upvalue {
            name: lexer.add_text(name),
            is_read_only: false,
            origin: Place::Upvalue(0),
        });
    }
    for (name, literal) in &around.constants {
        let constant = match *literal {
            Literal::Str(bytes) => Constant::Str(lexer.add_text(bytes)),
            Literal::Other(constant) => constant,
        };
        scope
            .function
            .constants
            .push((lexer.add_text(name), constant));
    }
    let exprs = Vec::with_capacity(source.len() / 8);
    let mut parser = Parser {
        lexer,
        exprs,
        functions: Vec::new(),
        scope,
        outer: Vec::new(),
        depth: 0,
        env,
        hidden,
    };
    parser.lexer.advance()?;
    if around.first_line == 0 {
        parser.scope.function.is_vararg = true;
        parser.scope.function.body = parser.block()?;
        parser.scope.function.source = Text {
            start: 0,
            len: source.len() as u32,
        };
    } else {
        parser.parameters_and_body(around.is_method)?;
    }
    parser.check(Token::Eof)?;
    parser.end_function(Scope::new(0))?;
    let Parser {
        lexer: Lexer { extra, .. },
        mut exprs,
        functions,
        ..
    } = parser;
    exprs.shrink_to_fit();
    Ok(Chunk {
        name: name.into(),
        source: source.into(),
        extra,
        is_stripped: false,
        exprs,
        functions,
    })
}

impl Parser<'_> {
    #[inline]
    pub(super) fn accept(&mut self, token: Token) -> Result<bool> {
        let is_next = self.lexer.token == token;
        if is_next {
            self.lexer.advance()?;
        }
        Ok(is_next)
    }

    #[inline]
    pub(super) fn check(&self, token: Token) -> Result<()> {
        if self.lexer.token == token {
            Ok(())
        } else {
            Err(self.lexer.error(&format!("{} expected", token.describe())))
        }
    }

    #[inline]
    pub(super) fn expect(&mut self, token: Token) -> Result<()> {
        self.check(token)?;
        self.lexer.advance()
    }

    pub(super) fn expect_closing(&mut self, token: Token, opening: Token, line: u32) -> Result<()> {
        if self.lexer.token == token || self.lexer.line == line {
            return self.expect(token);
        }
        Err(self.lexer.error(&format!(
            "{} expected (to close {} at line {line})",
            token.describe(),
            opening.describe()
        )))
    }

    pub(super) fn name(&mut self) -> Result<Text> {
        let name = self.lexer.text;
        self.expect(Token::Name).map(|()| name)
    }

    #[inline]
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.lexer.error("chunk has too many syntax levels"));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    #[inline]
    pub(super) fn add_at(&mut self, kind: Kind, line: u32) -> ExprId {
        self.exprs.push(Expr { kind, line });
        ExprId(self.exprs.len() as u32 - 1)
    }

    #[inline]
    pub(super) fn add(&mut self, kind: Kind) -> ExprId {
        self.add_at(kind, self.lexer.last_line)
    }

    #[inline]
    pub(super) fn kind(&self, id: ExprId) -> &Kind {
        &self.exprs[id.0 as usize].kind
    }

    pub(super) fn function(&mut self, is_method: bool, line: u32) -> Result<ExprId> {
        self.outer
            .push(std::mem::replace(&mut self.scope, Scope::new(line)));
        self.parameters_and_body(is_method)?;
        let outer = self.outer.pop().expect("it was pushed");
        let id = self.end_function(outer)?;
        self.scope.function.children.push(id);
        Ok(self.add(Kind::Function(id)))
    }

    fn parameters_and_body(&mut self, is_method: bool) -> Result<()> {
        let start = self.lexer.start;
        if is_method {
            let name = self.lexer.add_text(b"self");
            self.declare(name, Attribute::None, 0)?;
        }
        self.expect(Token::Open)?;
        while self.lexer.token != Token::Close || self.lexer.source[self.lexer.last_end - 1] == b','
        {
            if self.accept(Token::Ellipsis)? {
                self.scope.function.is_vararg = true;
                break;
            } else if self.lexer.token != Token::Name {
                return Err(self.lexer.error("<name> or '...' expected"));
            }
            let name = self.name()?;
            self.declare(name, Attribute::None, self.scope.function.variables.len())?;
            if !self.accept(Token::Comma)? {
                break;
            }
        }
        let parameters = self.scope.function.variables.len() as u32;
        self.activate(0, parameters);
        self.expect(Token::Close)?;
        let body = self.block()?;
        self.expect_closing(Token::End, Token::Function, self.scope.function.first_line)?;
        let function = &mut self.scope.function;
        (function.parameters, function.is_method, function.body) = (parameters, is_method, body);
        function.source = Text {
            start: start as u32,
            len: (self.lexer.last_end - start) as u32,
        };
        Ok(())
    }

    fn end_function(&mut self, outer: Scope) -> Result<FunctionId> {
        self.check_gotos()?;
        let mut function = std::mem::replace(&mut self.scope, outer).function;
        function.last_line = self.lexer.last_line;
        self.functions.push(function);
        Ok(FunctionId(self.functions.len() as u32 - 1))
    }
}
