//! Source text to tokens.

use crate::runtime::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    LeftParen,
    RightParen,
    LeftBrace,
    RightBrace,
    Comma,
    Dot,
    Semicolon,
    Minus,
    Plus,
    Slash,
    Star,
    Bang,
    BangEqual,
    Equal,
    EqualEqual,
    Greater,
    GreaterEqual,
    Less,
    LessEqual,
    Identifier,
    String,
    Number,
    And,
    Class,
    Else,
    False,
    For,
    Fun,
    If,
    Nil,
    Or,
    Print,
    Return,
    Super,
    This,
    True,
    Var,
    While,
    /// A character that starts no token.
    Stray,
    /// Not a token: the text is a message.
    Error,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    /// The line on which it ends.
    pub line: u32,
}

pub struct Scanner<'s> {
    rest: &'s str,
    line: u32,
}

impl<'s> Scanner<'s> {
    pub fn new(source: &'s str) -> Self {
        let rest = source.strip_prefix('\u{feff}').unwrap_or(source);
        Self { rest, line: 1 }
    }

    /// Makes every further token `End`.
    pub fn stop(&mut self) {
        self.rest = "";
    }

    pub fn next_token(&mut self) -> Token<'s> {
        self.skip_blanks();
        let start = self.rest;
        let (kind, text) = match self.scan() {
            Ok(kind) => {
                let text = &start[..start.len() - self.rest.len()];
                (keyword(text).unwrap_or(kind), text)
            }
            Err(message) => (Kind::Error, message),
        };
        let line = self.line;
        Token { kind, text, line }
    }

    fn scan(&mut self) -> Result<Kind, &'static str> {
        let Some(first) = self.rest.chars().next() else {
            return Ok(Kind::End);
        };
        self.rest = &self.rest[first.len_utf8()..];
        Ok(match first {
            '(' => Kind::LeftParen,
            ')' => Kind::RightParen,
            '{' => Kind::LeftBrace,
            '}' => Kind::RightBrace,
            ',' => Kind::Comma,
            '.' => Kind::Dot,
            ';' => Kind::Semicolon,
            '-' => Kind::Minus,
            '+' => Kind::Plus,
            '/' => Kind::Slash,
            '*' => Kind::Star,
            '!' if self.eat('=') => Kind::BangEqual,
            '!' => Kind::Bang,
            '=' if self.eat('=') => Kind::EqualEqual,
            '=' => Kind::Equal,
            '>' if self.eat('=') => Kind::GreaterEqual,
            '>' => Kind::Greater,
            '<' if self.eat('=') => Kind::LessEqual,
            '<' => Kind::Less,
            '"' => {
                let start = self.rest.len();
                self.skip_while(|byte| byte != b'"');
                let len = start - self.rest.len();
                if !self.eat('"') {
                    return Err("Unterminated string.");
                }
                if len > text::MAX_LEN {
                    return Err("String too long.");
                }
                Kind::String
            }
            '0'..='9' => {
                self.skip_while(|byte| byte.is_ascii_digit());
                if let [b'.', b'0'..=b'9', ..] = self.rest.as_bytes() {
                    self.eat('.');
                    self.skip_while(|byte| byte.is_ascii_digit());
                }
                Kind::Number
            }
            'a'..='z' | 'A'..='Z' | '_' => {
                self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
                Kind::Identifier
            }
            _ => Kind::Stray,
        })
    }

    fn skip_blanks(&mut self) {
        loop {
            self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
            if !self.rest.starts_with("//") {
                return;
            }
            self.skip_while(|byte| !matches!(byte, b'\r' | b'\n'));
        }
    }

    fn eat(&mut self, expected: char) -> bool {
        let rest = self.rest.strip_prefix(expected);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// `accept` treats all bytes outside ASCII alike, and CR like LF, so it never stops inside a
    /// character or a line's end.
    fn skip_while(&mut self, accept: impl Fn(u8) -> bool) {
        let (mut len, mut previous) = (0, 0);
        for byte in self.rest.bytes().take_while(|&byte| accept(byte)) {
            let ends_line = byte == b'\r' || byte == b'\n' && previous != b'\r';
            self.line = self.line.saturating_add(u32::from(ends_line));
            (len, previous) = (len + 1, byte);
        }
        self.rest = &self.rest[len..];
    }
}

fn keyword(text: &str) -> Option<Kind> {
    Some(match text {
        "and" => Kind::And,
        "class" => Kind::Class,
        "else" => Kind::Else,
        "false" => Kind::False,
        "for" => Kind::For,
        "fun" => Kind::Fun,
        "if" => Kind::If,
        "nil" => Kind::Nil,
        "or" => Kind::Or,
        "print" => Kind::Print,
        "return" => Kind::Return,
        "super" => Kind::Super,
        "this" => Kind::This,
        "true" => Kind::True,
        "var" => Kind::Var,
        "while" => Kind::While,
        _ => return None,
    })
}
