//! The parser's state: its tokens, its errors and the nesting limit.

use hashbrown::HashSet;

use super::ast::{Function, FunctionKind, Program, SCRIPT};
use super::scanner::{Kind, Scanner, Token};
use super::scopes::Scopes;
use crate::error::SyntaxError;

/// How deep statements, functions and expressions can lie inside one another, all counted
/// together. Chains such as `a + b + c`, `a.b.c` and `else if` do not nest.
pub const MAX_NESTING: usize = 256;

pub fn parse(source: &str) -> Result<Program<'_>, Vec<SyntaxError>> {
    let mut parser = Parser::new(source);
    let mut body = Vec::new();
    parser.advance();
    while !parser.eat(Kind::End) {
        body.push(parser.declaration());
    }
    if !parser.errors.is_empty() {
        return Err(parser.errors);
    }
    parser.functions.push(Function {
        name: SCRIPT,
        kind: FunctionKind::Script,
        line: 1,
        parameters: vec![parser.scopes.unnamed()],
        captures: Vec::new(),
        body,
    });
    Ok(Program {
        functions: parser.functions,
        variables: parser.scopes.variables,
        class_names: parser.class_names,
    })
}

pub struct Parser<'s> {
    pub previous: Token<'s>,
    pub current: Token<'s>,
    pub scopes: Scopes<'s>,
    pub functions: Vec<Function<'s>>,
    pub class_names: HashSet<&'s str>,
    /// The innermost class being declared.
    pub class: ClassKind,
    scanner: Scanner<'s>,
    errors: Vec<SyntaxError>,
    state: State,
    nesting: usize,
}

#[derive(Clone, Copy)]
pub enum ClassKind {
    None,
    Base,
    Derived,
}

#[derive(PartialEq, Eq)]
enum State {
    Reporting,
    /// Further errors before the next statement would follow from the last one.
    Recovering,
    Stopped,
}

impl<'s> Parser<'s> {
    fn new(source: &'s str) -> Self {
        let start = Token {
            kind: Kind::End,
            text: "",
            line: 1,
        };
        Self {
            previous: start,
            current: start,
            scopes: Scopes::default(),
            functions: Vec::new(),
            class_names: HashSet::new(),
            class: ClassKind::None,
            scanner: Scanner::new(source),
            errors: Vec::new(),
            state: State::Reporting,
            nesting: 0,
        }
    }

    pub fn advance(&mut self) {
        self.previous = self.current;
        loop {
            self.current = self.scanner.next_token();
            match self.current.kind {
                Kind::Error => self.error_at_current(self.current.text),
                Kind::Stray => self.stray_character(),
                _ => return,
            }
        }
    }

    /// One outside ASCII is named, because it may look like an ordinary one or like none at all.
    #[cold]
    fn stray_character(&mut self) {
        let mut message = "Unexpected character.".to_owned();
        if let Some(character) = self.current.text.chars().find(|c| !c.is_ascii()) {
            message += &format!(" It is {}.", vm_core::describe_character(character));
        }
        self.error_at_current(&message);
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.current.kind == kind
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, kind: Kind, message: &str) {
        if !self.eat(kind) {
            self.error_at_current(message);
        }
    }

    pub fn identifier(&mut self, message: &str) -> &'s str {
        self.expect(Kind::Identifier, message);
        self.previous.text
    }

    /// Runs `parse` one level deeper. Past the limit, gives up on the rest of the source.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        if self.nesting == MAX_NESTING {
            self.stop();
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    #[cold]
    fn stop(&mut self) {
        self.error_at_current(&format!("Can't nest more than {MAX_NESTING} levels deep."));
        self.state = State::Stopped;
        self.scanner.stop();
        self.advance();
    }

    /// After an error, skips to where a statement is likely to start.
    pub fn recover(&mut self) {
        use Kind::{Class, End, For, Fun, If, Print, Return, Semicolon, Var, While};
        if self.state != State::Recovering {
            return;
        }
        self.state = State::Reporting;
        while self.previous.kind != Semicolon
            && !matches!(
                self.current.kind,
                Class | Fun | Var | For | If | While | Print | Return | End
            )
        {
            self.advance();
        }
    }

    /// Reports an error at the token just read.
    pub fn error(&mut self, message: &str) {
        self.report(self.previous, message);
    }

    pub fn error_at_current(&mut self, message: &str) {
        self.report(self.current, message);
    }

    #[cold]
    fn report(&mut self, token: Token<'_>, message: &str) {
        if self.state != State::Reporting {
            return;
        }
        self.state = State::Recovering;
        let place = match token.kind {
            Kind::Error | Kind::Stray => String::new(),
            Kind::End => " at end".to_owned(),
            _ => format!(" at '{}'", token.text),
        };
        self.errors.push(SyntaxError {
            line: token.line,
            place,
            message: message.to_owned(),
        });
    }
}
