//! Parsing statements.

use super::ast::{Action, Attribute, Block, Branch, Constant, ExprId, For, Kind, Place, Statement};
use super::expressions::{MAX_LIST, Target};
use super::lexer::{Result, Token};
use super::parser::Parser;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Result<Block> {
        let start = self.begin_block();
        let block = self.statements(start.active)?;
        self.end_block(start);
        Ok(block)
    }

    fn is_at_end(&self) -> bool {
        matches!(
            self.lexer.token,
            Token::End | Token::Else | Token::Elseif | Token::Eof
        )
    }

    /// `outer` variables were in scope before the block.
    fn statements(&mut self, outer: usize) -> Result<Block> {
        let mut block = Vec::new();
        while !self.is_at_end() && self.lexer.token != Token::Until {
            if matches!(self.lexer.token, Token::Colons | Token::Semicolon) {
                self.labels(outer, &mut block)?;
                continue;
            }
            let is_last = self.lexer.token == Token::Return;
            block.push(self.nested(Self::statement)?);
            if is_last {
                break;
            }
        }
        Ok(block.into())
    }

    /// Labels at the end of a block are outside the scope of its variables.
    fn labels(&mut self, outer: usize, block: &mut Vec<Statement>) -> Result<()> {
        let mut names = Vec::new();
        loop {
            let line = self.lexer.line;
            if self.accept(Token::Colons)? {
                names.push((self.name()?, line));
                self.expect(Token::Colons)?;
            } else if !self.accept(Token::Semicolon)? {
                break;
            }
        }
        let active = if self.is_at_end() {
            outer
        } else {
            self.scope.active.len()
        };
        for (name, line) in names {
            block.push(Statement {
                action: self.label(name, line, active)?,
                line,
            });
        }
        Ok(())
    }

    fn statement(&mut self) -> Result<Statement> {
        let (token, line) = (self.lexer.token, self.lexer.line);
        let parse: fn(&mut Self, u32) -> Result<Action> = match token {
            Token::If => Self::r#if,
            Token::While => Self::r#while,
            Token::Do => |parser, line| parser.body(Token::Do, line).map(Action::Do),
            Token::For => Self::r#for,
            Token::Repeat => Self::repeat,
            Token::Function => Self::named_function,
            Token::Local => Self::local,
            Token::Return => Self::r#return,
            Token::Break => |parser, line| Ok(parser.r#break(line)),
            Token::Goto => |parser, line| parser.name().and_then(|name| parser.goto(name, line)),
            _ => {
                return Ok(Statement {
                    action: self.assignment_or_call()?,
                    line: self.lexer.last_line,
                });
            }
        };
        self.lexer.advance()?;
        let action = parse(self, line)?;
        Ok(Statement {
            action,
            line: if token == Token::Function {
                line
            } else {
                self.lexer.last_line
            },
        })
    }

    fn body(&mut self, opening: Token, line: u32) -> Result<Block> {
        let body = self.block()?;
        self.expect_closing(Token::End, opening, line)?;
        Ok(body)
    }

    fn loop_body(&mut self, opening: Token, line: u32) -> Result<Block> {
        self.expect(Token::Do)?;
        self.scope.loops += 1;
        self.body(opening, line).inspect(|_| self.scope.loops -= 1)
    }

    fn r#if(&mut self, first_line: u32) -> Result<Action> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.accept(Token::Elseif)? {
            let condition = self.expression()?;
            self.expect(Token::Then)?;
            branches.push(Branch {
                condition,
                line: self.lexer.last_line,
                body: self.block()?,
            });
        }
        let otherwise = if self.accept(Token::Else)? {
            self.block()?
        } else {
            Block::default()
        };
        self.expect_closing(Token::End, Token::If, first_line)?;
        Ok(Action::If(branches.into(), otherwise))
    }

    fn r#while(&mut self, first_line: u32) -> Result<Action> {
        let condition = self.expression()?;
        Ok(Action::While(Branch {
            condition,
            line: self.lexer.last_line,
            body: self.loop_body(Token::While, first_line)?,
        }))
    }

    fn repeat(&mut self, first_line: u32) -> Result<Action> {
        let start = self.begin_block();
        self.scope.loops += 1;
        let body = self.statements(start.active)?;
        self.scope.loops -= 1;
        self.expect_closing(Token::Until, Token::Repeat, first_line)?;
        let condition = self.expression()?;
        self.end_block(start);
        Ok(Action::Repeat(Branch {
            condition,
            line: self.lexer.last_line,
            body,
        }))
    }

    fn r#for(&mut self, first_line: u32) -> Result<Action> {
        let (start, name) = (self.begin_block(), self.name()?);
        let hidden = match self.lexer.token {
            Token::Assign => 3,
            Token::Comma | Token::In => 4,
            _ => return Err(self.lexer.error("'=' or 'in' expected")),
        };
        let (first, mut count) = (self.scope.function.variables.len() as u32, hidden + 1);
        for earlier in 0..hidden {
            self.declare(self.hidden, Attribute::None, earlier)?;
        }
        self.declare(name, Attribute::None, hidden)?;
        while self.accept(Token::Comma)? {
            let name = self.name()?;
            self.declare(name, Attribute::None, count)?;
            count += 1;
        }
        let (line, values);
        if hidden == 3 {
            self.lexer.advance()?;
            let mut bounds = vec![self.expression()?];
            self.expect(Token::Comma)?;
            bounds.push(self.expression()?);
            if self.accept(Token::Comma)? {
                bounds.push(self.expression()?);
            }
            (line, values) = (first_line, bounds.into());
        } else {
            self.expect(Token::In)?;
            (line, values) = (self.lexer.line, self.expression_list()?);
        }
        self.activate(first, count as u32);
        let body = self.loop_body(Token::For, first_line)?;
        self.end_block(start);
        let parts = Box::new(For {
            first,
            names: (count - hidden) as u32,
            values,
            line,
            body,
        });
        Ok(if hidden == 3 {
            Action::Count(parts)
        } else {
            Action::Iterate(parts)
        })
    }

    fn named_function(&mut self, line: u32) -> Result<Action> {
        let name = self.name()?;
        let ((mut target, mut is_read_only), mut is_method) = (self.variable(name)?, false);
        while !is_method && matches!(self.lexer.token, Token::Dot | Token::Colon) {
            (is_method, is_read_only) = (self.lexer.token == Token::Colon, false);
            self.lexer.advance()?;
            let key = self.key()?;
            target = self.add(Kind::Index(target, key));
        }
        let function = self.function(is_method, line)?;
        self.check_target(
            target,
            if is_read_only {
                Target::ReadOnly(name)
            } else {
                Target::Valid
            },
        )?;
        Ok(Action::Assign([target].into(), [function].into()))
    }

    fn attribute(&mut self) -> Result<Attribute> {
        if !self.accept(Token::Less)? {
            return Ok(Attribute::None);
        }
        let name = self.name()?;
        self.expect(Token::Greater)?;
        match self.lexer.bytes(name) {
            b"const" => Ok(Attribute::Const),
            b"close" => Ok(Attribute::Close),
            _ => Err(self
                .lexer
                .plain_error(format!("unknown attribute '{}'", self.lossy(name)))),
        }
    }

    fn local(&mut self, _: u32) -> Result<Action> {
        let (first, mut count, mut has_closer) =
            (self.scope.function.variables.len() as u32, 0, false);
        if self.accept(Token::Function)? {
            let name = self.name()?;
            self.declare(name, Attribute::None, 0)?;
            self.activate(first, 1);
            return Ok(Action::LocalFunction(
                first,
                self.function(false, self.lexer.line)?,
            ));
        }
        while count == 0 || self.accept(Token::Comma)? {
            let (name, attribute) = (self.name()?, self.attribute()?);
            if attribute == Attribute::Close && std::mem::replace(&mut has_closer, true) {
                return Err(self
                    .lexer
                    .plain_error("multiple to-be-closed variables in local list"));
            }
            self.declare(name, attribute, count as usize)?;
            count += 1;
        }
        let values = if self.accept(Token::Assign)? {
            self.expression_list()?
        } else {
            Box::default()
        };
        if values.len() == count as usize
            && let Some(&Kind::Constant(constant)) = values.last().map(|&last| self.kind(last))
            && let Some(last) = self
                .scope
                .function
                .variables
                .last_mut()
                .filter(|last| last.attribute == Attribute::Const)
        {
            last.constant = Some(constant);
        }
        self.activate(first, count);
        Ok(Action::Local(first, count, values))
    }

    fn r#return(&mut self, _: u32) -> Result<Action> {
        let is_bare =
            self.is_at_end() || matches!(self.lexer.token, Token::Until | Token::Semicolon);
        let values = if is_bare {
            Box::default()
        } else {
            self.expression_list()?
        };
        self.accept(Token::Semicolon)?;
        Ok(Action::Return(values))
    }

    fn check_target(&mut self, id: ExprId, target: Target) -> Result<()> {
        if let Kind::Index(object, key) = *self.kind(id)
            && let (&Kind::Variable(Place::Local(variable)), Kind::Constant(Constant::Str(_))) =
                (self.kind(object), self.kind(key))
        {
            let stores = &mut self.scope.function.variables[variable as usize].field_stores;
            *stores = stores.saturating_add(1);
        }
        match target {
            Target::Valid => Ok(()),
            Target::ReadOnly(name) => Err(self.lexer.plain_error(format!(
                "attempt to assign to const variable '{}'",
                self.lossy(name)
            ))),
            Target::Call | Target::Invalid => Err(self.lexer.error("syntax error")),
        }
    }

    fn assignment_or_call(&mut self) -> Result<Action> {
        let (first, target) = self.suffixed()?;
        if !matches!(self.lexer.token, Token::Assign | Token::Comma) {
            return if let Target::Call = target {
                Ok(Action::Call(first))
            } else {
                Err(self.lexer.error("syntax error"))
            };
        }
        self.check_target(first, target)?;
        let mut targets = vec![first];
        while self.accept(Token::Comma)? {
            if targets.len() == MAX_LIST {
                return Err(self.too_many(
                    "variables in an assignment",
                    MAX_LIST,
                    self.scope.function.first_line,
                ));
            }
            let (next, target) = self.suffixed()?;
            self.check_target(next, target)?;
            targets.push(next);
        }
        self.expect(Token::Assign)?;
        Ok(Action::Assign(targets.into(), self.expression_list()?))
    }
}
