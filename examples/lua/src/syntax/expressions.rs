//! Parsing expressions.

use super::ast::{Binary, Constant, ExprId, Field, Kind, Text, Unary};
use super::lexer::{Result, Token};
use super::parser::Parser;
use crate::number::{Number, Operator};

/// The most expressions in a list.
pub const MAX_LIST: usize = 254;
const UNARY_PRIORITY: u8 = 12;

#[derive(Clone, Copy)]
enum Infix {
    Binary(Binary),
    And,
    Or,
    Concat,
}

/// What an expression is as the target of an assignment.
#[derive(Clone, Copy)]
pub enum Target {
    Valid,
    ReadOnly(Text),
    Call,
    Invalid,
}

/// With how tightly it binds on its left and on its right.
#[inline]
fn infix(token: Token) -> Option<(Infix, u8, u8)> {
    let arithmetic = |operator, priority| {
        (
            Infix::Binary(Binary::Arithmetic(operator)),
            priority,
            priority,
        )
    };
    let comparison = |binary| (Infix::Binary(binary), 3, 3);
    Some(match token {
        Token::Or => (Infix::Or, 1, 1),
        Token::And => (Infix::And, 2, 2),
        Token::Equal => comparison(Binary::Equal),
        Token::NotEqual => comparison(Binary::NotEqual),
        Token::Less => comparison(Binary::Less),
        Token::LessEqual => comparison(Binary::LessEqual),
        Token::Greater => comparison(Binary::Greater),
        Token::GreaterEqual => comparison(Binary::GreaterEqual),
        Token::Bar => arithmetic(Operator::BOr, 4),
        Token::Tilde => arithmetic(Operator::BXor, 5),
        Token::Ampersand => arithmetic(Operator::BAnd, 6),
        Token::ShiftLeft => arithmetic(Operator::Shl, 7),
        Token::ShiftRight => arithmetic(Operator::Shr, 7),
        Token::Dots => (Infix::Concat, 9, 8),
        Token::Plus => arithmetic(Operator::Add, 10),
        Token::Minus => arithmetic(Operator::Sub, 10),
        Token::Star => arithmetic(Operator::Mul, 11),
        Token::Slash => arithmetic(Operator::Div, 11),
        Token::Slashes => arithmetic(Operator::IDiv, 11),
        Token::Percent => arithmetic(Operator::Mod, 11),
        Token::Caret => (Infix::Binary(Binary::Arithmetic(Operator::Pow)), 14, 13),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<ExprId> {
        self.operators(0)
    }

    pub(super) fn expression_list(&mut self) -> Result<Box<[ExprId]>> {
        let first = self.expression()?;
        self.rest_of_list(vec![first])
    }

    fn rest_of_list(&mut self, mut list: Vec<ExprId>) -> Result<Box<[ExprId]>> {
        while self.accept(Token::Comma)? {
            if list.len() == MAX_LIST {
                return Err(self
                    .lexer
                    .error("function or expression needs too many registers"));
            }
            list.push(self.expression()?);
        }
        Ok(list.into())
    }

    fn operators(&mut self, limit: u8) -> Result<ExprId> {
        self.nested(|parser| {
            let mut left = parser.unary()?;
            while let Some((operator, _, right_priority)) =
                infix(parser.lexer.token).filter(|found| found.1 > limit)
            {
                let line = parser.lexer.line;
                parser.read_at(left, line);
                parser.lexer.advance()?;
                let right = parser.operators(right_priority)?;
                let kind = parser.combine(operator, left, right);
                left = parser.add_at(kind, line);
            }
            Ok(left)
        })
    }

    /// Makes a variable or a field be read on the line of the token that follows it.
    pub(super) fn read_at(&mut self, id: ExprId, line: u32) {
        let expr = &mut self.exprs[id.0 as usize];
        if matches!(expr.kind, Kind::Index(..) | Kind::Variable(_)) {
            expr.line = line;
        }
    }

    fn fold(&self, operator: Operator, a: ExprId, b: ExprId) -> Option<Kind> {
        let (&Kind::Constant(Constant::Number(a)), &Kind::Constant(Constant::Number(b))) =
            (self.kind(a), self.kind(b))
        else {
            return None;
        };
        let result: Number = operator.apply(a, b).ok()?;
        Some(Kind::Constant(Constant::Number(result)))
    }

    fn combine(&mut self, operator: Infix, left: ExprId, right: ExprId) -> Kind {
        match operator {
            Infix::Binary(binary @ Binary::Arithmetic(operator)) => self
                .fold(operator, left, right)
                .unwrap_or(Kind::Binary(binary, left, right)),
            Infix::Binary(binary) => Kind::Binary(binary, left, right),
            Infix::And => Kind::And(left, right),
            Infix::Or => Kind::Or(left, right),
            Infix::Concat => Kind::Concat(match &mut self.exprs[right.0 as usize].kind {
                Kind::Concat(rest) => [&[left][..], &std::mem::take(rest)].concat().into(),
                _ => [left, right].into(),
            }),
        }
    }

    fn unary(&mut self) -> Result<ExprId> {
        let (unary, operator) = match self.lexer.token {
            Token::Minus => (Unary::Negate, Some(Operator::Unm)),
            Token::Tilde => (Unary::BitNot, Some(Operator::BNot)),
            Token::Not => (Unary::Not, None),
            Token::Hash => (Unary::Length, None),
            _ => return self.simple(),
        };
        let line = self.lexer.line;
        self.lexer.advance()?;
        let operand = self.operators(UNARY_PRIORITY)?;
        let folded = operator.and_then(|operator| self.fold(operator, operand, operand));
        Ok(self.add_at(folded.unwrap_or(Kind::Unary(unary, operand)), line))
    }

    fn simple(&mut self) -> Result<ExprId> {
        let kind = match self.lexer.token {
            Token::Number => Kind::Constant(Constant::Number(self.lexer.number)),
            Token::Str => Kind::Constant(Constant::Str(self.lexer.text)),
            Token::Nil => Kind::Constant(Constant::Nil),
            Token::True => Kind::Constant(Constant::Bool(true)),
            Token::False => Kind::Constant(Constant::Bool(false)),
            Token::Ellipsis if self.scope.function.is_vararg => Kind::Varargs,
            Token::Ellipsis => {
                return Err(self
                    .lexer
                    .error("cannot use '...' outside a vararg function"));
            }
            Token::OpenBrace => return self.table(),
            Token::Function => {
                self.lexer.advance()?;
                return self.function(false, self.lexer.line);
            }
            _ => return Ok(self.suffixed()?.0),
        };
        self.lexer.advance()?;
        Ok(self.add(kind))
    }

    pub(super) fn key(&mut self) -> Result<ExprId> {
        let name = self.name()?;
        Ok(self.add(Kind::Constant(Constant::Str(name))))
    }

    fn primary(&mut self) -> Result<(ExprId, Target)> {
        let line = self.lexer.line;
        if self.lexer.token == Token::Name {
            let name = self.name()?;
            let (variable, is_read_only) = self.variable(name)?;
            return Ok((
                variable,
                if is_read_only {
                    Target::ReadOnly(name)
                } else {
                    Target::Valid
                },
            ));
        } else if !self.accept(Token::Open)? {
            return Err(self.lexer.error("unexpected symbol"));
        }
        let inner = self.expression()?;
        self.expect_closing(Token::Close, Token::Open, line)?;
        let is_open = matches!(
            self.kind(inner),
            Kind::Call(..) | Kind::Method(..) | Kind::Varargs
        );
        Ok((
            if is_open {
                self.add(Kind::First(inner))
            } else {
                inner
            },
            Target::Invalid,
        ))
    }

    pub(super) fn suffixed(&mut self) -> Result<(ExprId, Target)> {
        let (mut left, mut target) = self.primary()?;
        loop {
            (left, target) = match self.lexer.token {
                Token::Dot => {
                    self.lexer.advance()?;
                    let key = self.key()?;
                    (self.add(Kind::Index(left, key)), Target::Valid)
                }
                Token::OpenBracket => {
                    self.lexer.advance()?;
                    let key = self.expression()?;
                    self.expect(Token::CloseBracket)?;
                    (self.add(Kind::Index(left, key)), Target::Valid)
                }
                Token::Colon => {
                    self.lexer.advance()?;
                    let (name, line) = (self.key()?, self.lexer.line);
                    let arguments = self.arguments(Some(name))?;
                    (
                        self.add_at(Kind::Method(left, arguments), line),
                        Target::Call,
                    )
                }
                Token::Open | Token::Str | Token::OpenBrace => {
                    let (line, arguments) = (self.lexer.line, self.arguments(None)?);
                    (self.add_at(Kind::Call(left, arguments), line), Target::Call)
                }
                _ => return Ok((left, target)),
            };
        }
    }

    fn arguments(&mut self, name: Option<ExprId>) -> Result<Box<[ExprId]>> {
        let (mut list, line) = (Vec::from_iter(name), self.lexer.line);
        if matches!(self.lexer.token, Token::Str | Token::OpenBrace) {
            list.push(self.simple()?);
            return Ok(list.into());
        } else if !self.accept(Token::Open)? {
            return Err(self.lexer.error("function arguments expected"));
        } else if self.lexer.token != Token::Close {
            list.push(self.expression()?);
        }
        let list = self.rest_of_list(list)?;
        self.expect_closing(Token::Close, Token::Open, line)?;
        Ok(list)
    }

    fn table(&mut self) -> Result<ExprId> {
        let (mut fields, line) = (Vec::new(), self.lexer.line);
        self.expect(Token::OpenBrace)?;
        while self.lexer.token != Token::CloseBrace {
            let key = if self.lexer.token == Token::Name && self.lexer.is_before_assign()? {
                Some(self.key()?)
            } else if self.accept(Token::OpenBracket)? {
                let key = self.expression()?;
                self.expect(Token::CloseBracket)?;
                Some(key)
            } else {
                None
            };
            if key.is_some() {
                self.expect(Token::Assign)?;
            }
            fields.push(Field {
                key,
                value: self.expression()?,
            });
            if !self.accept(Token::Comma)? && !self.accept(Token::Semicolon)? {
                break;
            }
        }
        self.expect_closing(Token::CloseBrace, Token::OpenBrace, line)?;
        Ok(self.add_at(Kind::Table(fields.into()), line))
    }
}
