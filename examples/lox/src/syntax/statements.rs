//! The grammar of declarations and statements.
//!
//! `#[inline(never)]` keeps a rule's locals out of the frames that every level of nesting repeats.

use std::mem;

use super::ast::{
    Class, Expression, Function, FunctionId, FunctionKind, Loop, Name, Place, Statement, VariableId,
};
use super::expressions::MAX_ARGUMENTS;
use super::parser::{ClassKind, Parser};
use super::scanner::Kind;

impl<'s> Parser<'s> {
    pub fn declaration(&mut self) -> Statement<'s> {
        let statement = if self.eat(Kind::Class) {
            self.nested(Self::class_declaration)
        } else if self.eat(Kind::Fun) {
            self.fun_declaration()
        } else if self.eat(Kind::Var) {
            self.var_declaration()
        } else {
            self.statement()
        };
        self.recover();
        statement
    }

    /// Reads a name and declares it in the innermost scope.
    #[inline(never)]
    fn declare(&mut self, missing: &str) -> Name<'s> {
        let text = self.identifier(missing);
        let place = if self.scopes.is_global() {
            Place::Global(text)
        } else {
            if self.scopes.is_in_innermost_scope(text) {
                self.error("Already a variable with this name in this scope.");
            }
            Place::Local(self.scopes.declare(text))
        };
        let line = self.previous.line;
        Name { text, place, line }
    }

    #[inline(never)]
    fn var_declaration(&mut self) -> Statement<'s> {
        let name = self.declare("Expect variable name.");
        self.scopes.set_initialized(name.text, false);
        let value = if self.eat(Kind::Equal) {
            self.expression()
        } else {
            Expression::Nil
        };
        self.expect(Kind::Semicolon, "Expect ';' after variable declaration.");
        self.scopes.set_initialized(name.text, true);
        Statement::Var(name, value)
    }

    fn fun_declaration(&mut self) -> Statement<'s> {
        let name = self.declare("Expect function name.");
        let function = self.nested(|parser| parser.function(FunctionKind::Function));
        Statement::Fun(name, function)
    }

    #[inline(never)]
    fn class_declaration(&mut self) -> Statement<'s> {
        let name = self.declare("Expect class name.");
        self.class_names.insert(name.text);
        let enclosing = mem::replace(&mut self.class, ClassKind::Base);
        self.scopes.begin_scope();
        let superclass = self.eat(Kind::Less).then(|| {
            let text = self.identifier("Expect superclass name.");
            let superclass = self.name(text);
            if text == name.text {
                self.error("A class can't inherit from itself.");
            }
            self.class = ClassKind::Derived;
            (superclass, self.scopes.declare("super"))
        });
        self.expect(Kind::LeftBrace, "Expect '{' before class body.");
        let mut methods = Vec::new();
        while !self.at(Kind::RightBrace) && !self.at(Kind::End) {
            let kind = match self.identifier("Expect method name.") {
                "init" => FunctionKind::Initializer,
                _ => FunctionKind::Method,
            };
            methods.push(self.nested(|parser| parser.function(kind)));
        }
        self.expect(Kind::RightBrace, "Expect '}' after class body.");
        self.scopes.end_scope();
        self.class = enclosing;
        Statement::Class(Box::new(Class {
            name,
            superclass,
            methods,
        }))
    }

    /// The parameters and body of the function whose name was just read.
    fn function(&mut self, kind: FunctionKind) -> FunctionId {
        let (name, line) = (self.previous.text, self.previous.line);
        self.scopes.begin_function(kind);
        let parameters = self.parameters(kind);
        self.expect(Kind::LeftBrace, "Expect '{' before function body.");
        let body = self.block();
        self.functions.push(Function {
            name,
            kind,
            line,
            parameters,
            captures: self.scopes.end_function(),
            body,
        });
        FunctionId(self.functions.len() - 1)
    }

    #[inline(never)]
    fn parameters(&mut self, kind: FunctionKind) -> Vec<VariableId> {
        let mut parameters = vec![match kind {
            FunctionKind::Method | FunctionKind::Initializer => self.scopes.declare("this"),
            FunctionKind::Function | FunctionKind::Script => self.scopes.unnamed(),
        }];
        self.expect(Kind::LeftParen, "Expect '(' after function name.");
        let mut more = !self.at(Kind::RightParen);
        while more {
            if parameters.len() > MAX_ARGUMENTS {
                self.error_at_current("Can't have more than 255 parameters.");
            }
            if let Place::Local(variable) = self.declare("Expect parameter name.").place {
                parameters.push(variable);
            }
            more = self.eat(Kind::Comma);
        }
        self.expect(Kind::RightParen, "Expect ')' after parameters.");
        parameters
    }

    fn block(&mut self) -> Vec<Statement<'s>> {
        let mut statements = Vec::new();
        while !self.at(Kind::RightBrace) && !self.at(Kind::End) {
            statements.push(self.declaration());
        }
        self.expect(Kind::RightBrace, "Expect '}' after block.");
        statements
    }

    #[inline(never)]
    fn statement(&mut self) -> Statement<'s> {
        let rest = match self.current.kind {
            Kind::Print => Self::print_statement,
            Kind::Return => Self::return_statement,
            Kind::If => Self::if_statement,
            Kind::While => Self::while_statement,
            Kind::For => Self::for_statement,
            Kind::LeftBrace => Self::block_statement,
            _ => return self.expression_statement(),
        };
        self.advance();
        self.nested(rest)
    }

    #[inline(never)]
    fn expression_statement(&mut self) -> Statement<'s> {
        let expression = self.expression();
        self.expect(Kind::Semicolon, "Expect ';' after expression.");
        Statement::Expression(expression)
    }

    fn block_statement(&mut self) -> Statement<'s> {
        self.scopes.begin_scope();
        let statements = self.block();
        self.scopes.end_scope();
        Statement::Block(statements)
    }

    fn print_statement(&mut self) -> Statement<'s> {
        let value = self.expression();
        self.expect(Kind::Semicolon, "Expect ';' after value.");
        Statement::Print(value, self.previous.line)
    }

    fn return_statement(&mut self) -> Statement<'s> {
        let (kind, line) = (self.scopes.function_kind(), self.previous.line);
        if kind == FunctionKind::Script {
            self.error("Can't return from top-level code.");
        }
        if self.eat(Kind::Semicolon) {
            return Statement::Return(None, line);
        }
        if kind == FunctionKind::Initializer {
            self.error("Can't return a value from an initializer.");
        }
        let value = self.expression();
        self.expect(Kind::Semicolon, "Expect ';' after return value.");
        Statement::Return(Some(value), line)
    }

    fn if_statement(&mut self) -> Statement<'s> {
        let mut branches = Vec::new();
        loop {
            let condition = self.condition("Expect '(' after 'if'.");
            branches.push((condition, self.statement()));
            if !self.eat(Kind::Else) {
                return Statement::If(branches, None);
            }
            if !self.eat(Kind::If) {
                return Statement::If(branches, Some(Box::new(self.statement())));
            }
        }
    }

    fn while_statement(&mut self) -> Statement<'s> {
        Statement::Loop(Box::new(Loop {
            condition: self.condition("Expect '(' after 'while'."),
            body: self.statement(),
            increment: None,
        }))
    }

    #[inline(never)]
    fn condition(&mut self, unopened: &str) -> Expression<'s> {
        self.expect(Kind::LeftParen, unopened);
        let condition = self.expression();
        self.expect(Kind::RightParen, "Expect ')' after condition.");
        condition
    }

    fn for_statement(&mut self) -> Statement<'s> {
        self.scopes.begin_scope();
        self.expect(Kind::LeftParen, "Expect '(' after 'for'.");
        let mut statements = Vec::new();
        if self.eat(Kind::Var) {
            statements.push(self.var_declaration());
        } else if !self.eat(Kind::Semicolon) {
            statements.push(self.expression_statement());
        }
        let condition = self.clause(Kind::Semicolon, "Expect ';' after loop condition.");
        let increment = self.clause(Kind::RightParen, "Expect ')' after for clauses.");
        statements.push(Statement::Loop(Box::new(Loop {
            condition: condition.unwrap_or(Expression::Bool(true)),
            body: self.statement(),
            increment,
        })));
        self.scopes.end_scope();
        Statement::Block(statements)
    }

    /// An optional expression, and the token that ends it.
    #[inline(never)]
    fn clause(&mut self, end: Kind, unended: &str) -> Option<Expression<'s>> {
        let expression = (!self.at(end)).then(|| self.expression());
        self.expect(end, unended);
        expression
    }
}
