//! The grammar of expressions, by precedence climbing.
//!
//! `#[inline(never)]` keeps a rule's locals out of the frames that every level of nesting repeats.

use super::ast::{Expression, Logical, Name, Operator, Place, Step};
use super::parser::{ClassKind, Parser};
use super::scanner::Kind;

pub const MAX_ARGUMENTS: usize = u8::MAX as usize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    /// Below every operator. Only here can the expression be an assignment.
    Lowest,
    Or,
    And,
    Equality,
    Comparison,
    Term,
    Factor,
    Unary,
    Call,
}

/// A token that continues an expression.
enum Infix {
    Logical(Logical),
    Binary(Operator),
    Call,
    Dot,
}

fn infix(kind: Kind) -> Option<(Precedence, Infix)> {
    use Precedence::{Comparison, Equality, Factor, Term};
    Some(match kind {
        Kind::Or => (Precedence::Or, Infix::Logical(Logical::Or)),
        Kind::And => (Precedence::And, Infix::Logical(Logical::And)),
        Kind::EqualEqual => (Equality, Infix::Binary(Operator::Equal)),
        Kind::BangEqual => (Equality, Infix::Binary(Operator::NotEqual)),
        Kind::Less => (Comparison, Infix::Binary(Operator::Less)),
        Kind::LessEqual => (Comparison, Infix::Binary(Operator::LessEqual)),
        Kind::Greater => (Comparison, Infix::Binary(Operator::Greater)),
        Kind::GreaterEqual => (Comparison, Infix::Binary(Operator::GreaterEqual)),
        Kind::Plus => (Term, Infix::Binary(Operator::Add)),
        Kind::Minus => (Term, Infix::Binary(Operator::Subtract)),
        Kind::Star => (Factor, Infix::Binary(Operator::Multiply)),
        Kind::Slash => (Factor, Infix::Binary(Operator::Divide)),
        Kind::LeftParen => (Precedence::Call, Infix::Call),
        Kind::Dot => (Precedence::Call, Infix::Dot),
        _ => return None,
    })
}

impl<'s> Parser<'s> {
    pub fn expression(&mut self) -> Expression<'s> {
        self.above(Precedence::Lowest)
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn above(&mut self, floor: Precedence) -> Expression<'s> {
        self.nested(|parser| {
            let can_assign = floor == Precedence::Lowest;
            let Some(mut left) = parser.prefix(can_assign) else {
                parser.error("Expect expression.");
                return Expression::Nil;
            };
            while let Some((precedence, infix)) = infix(parser.current.kind)
                && precedence > floor
            {
                parser.advance();
                let step = match infix {
                    Infix::Logical(operator) => {
                        left = logical(operator, left, parser.above(precedence));
                        continue;
                    }
                    Infix::Binary(operator) => Step::Binary(operator, parser.above(precedence)),
                    Infix::Call => Step::Call(parser.arguments()),
                    Infix::Dot => parser.property(can_assign),
                };
                left = parser.chain(left, step);
            }
            if can_assign && parser.eat(Kind::Equal) {
                parser.error("Invalid assignment target.");
            }
            left
        })
    }

    #[inline(never)]
    fn prefix(&mut self, can_assign: bool) -> Option<Expression<'s>> {
        self.advance();
        let text = self.previous.text;
        Some(match self.previous.kind {
            Kind::Nil => Expression::Nil,
            Kind::True => Expression::Bool(true),
            Kind::False => Expression::Bool(false),
            Kind::Number => Expression::Number(text.parse().ok()?),
            Kind::String => Expression::String(&text[1..text.len() - 1]),
            Kind::Identifier => self.variable(can_assign),
            Kind::This => {
                if let ClassKind::None = self.class {
                    self.error("Can't use 'this' outside of a class.");
                }
                self.variable(false)
            }
            Kind::Super => self.super_method(),
            Kind::Bang => Expression::Not(Box::new(self.above(Precedence::Unary))),
            Kind::Minus => match self.above(Precedence::Unary) {
                Expression::Number(number) => Expression::Number(-number),
                operand => self.chain(operand, Step::Negate),
            },
            Kind::LeftParen => {
                let inner = self.expression();
                self.expect(Kind::RightParen, "Expect ')' after expression.");
                inner
            }
            _ => return None,
        })
    }

    /// Resolves a use of a variable at the token just read.
    pub fn name(&mut self, text: &'s str) -> Name<'s> {
        if self.scopes.is_uninitialized(text) {
            self.error("Can't read local variable in its own initializer.");
        }
        let (place, line) = (self.scopes.resolve(text), self.previous.line);
        Name { text, place, line }
    }

    #[inline(never)]
    fn variable(&mut self, can_assign: bool) -> Expression<'s> {
        let name = self.name(self.previous.text);
        if !(can_assign && self.eat(Kind::Equal)) {
            return Expression::Variable(name);
        }
        if let Place::Local(variable) | Place::Captured(variable, _) = name.place {
            self.scopes.variables[variable.0].assigned = true;
        }
        let value = Box::new(self.expression());
        let line = self.previous.line;
        Expression::Assign(Name { line, ..name }, value)
    }

    #[inline(never)]
    fn property(&mut self, can_assign: bool) -> Step<'s> {
        let name = self.identifier("Expect property name after '.'.");
        if can_assign && self.eat(Kind::Equal) {
            Step::Set(name, self.expression())
        } else if self.eat(Kind::LeftParen) {
            Step::Invoke(name, self.arguments())
        } else {
            Step::Get(name)
        }
    }

    #[inline(never)]
    fn super_method(&mut self) -> Expression<'s> {
        match self.class {
            ClassKind::None => self.error("Can't use 'super' outside of a class."),
            ClassKind::Base => self.error("Can't use 'super' in a class with no superclass."),
            ClassKind::Derived => {}
        }
        self.expect(Kind::Dot, "Expect '.' after 'super'.");
        let method = self.identifier("Expect superclass method name.");
        let receiver = Expression::Variable(self.name("this"));
        let superclass = self.scopes.resolve("super");
        let step = if self.eat(Kind::LeftParen) {
            Step::InvokeSuper(superclass, method, self.arguments())
        } else {
            Step::GetSuper(superclass, method)
        };
        self.chain(receiver, step)
    }

    fn arguments(&mut self) -> Vec<Expression<'s>> {
        let mut arguments = Vec::new();
        let mut more = !self.at(Kind::RightParen);
        while more {
            arguments.push(self.expression());
            if arguments.len() > MAX_ARGUMENTS {
                self.error("Can't have more than 255 arguments.");
            }
            more = self.eat(Kind::Comma);
        }
        self.expect(Kind::RightParen, "Expect ')' after arguments.");
        arguments
    }

    /// Adds a step that ends at the token just read, whose line its errors will name.
    #[inline(never)]
    fn chain(&self, left: Expression<'s>, step: Step<'s>) -> Expression<'s> {
        let (first, mut steps) = match left {
            Expression::Chain(first, steps) => (first, steps),
            first => (Box::new(first), Vec::with_capacity(1)),
        };
        steps.push((step, self.previous.line));
        Expression::Chain(first, steps)
    }
}

#[inline(never)]
fn logical<'s>(operator: Logical, left: Expression<'s>, right: Expression<'s>) -> Expression<'s> {
    let mut operands = match left {
        Expression::Logical(same, operands) if same == operator => operands,
        first => vec![first],
    };
    operands.push(right);
    Expression::Logical(operator, operands)
}
