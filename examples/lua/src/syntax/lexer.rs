//! Tokens.

use super::ast::{Text, short_name};
use crate::number::{self, Number};

/// A whole message, with its place.
pub type Result<T> = std::result::Result<T, Box<[u8]>>;

macro_rules! tokens {
    (words { $($word:ident $spelling:literal)* } signs { $($sign:ident $written:literal)* }) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Token { $($word,)* $($sign,)* Name, Str, Number, Other, Eof }

        impl Token {
            #[inline]
            fn of_word(word: &[u8]) -> Self {
                match word { $($spelling => Self::$word,)* _ => Self::Name }
            }

            pub fn describe(self) -> String {
                let spelling: &[u8] = match self {
                    $(Self::$word => $spelling,)*
                    $(Self::$sign => $written,)*
                    Self::Eof => return "<eof>".into(),
                    _ => return "<name>".into(),
                };
                format!("'{}'", String::from_utf8_lossy(spelling))
            }
        }
    };
}

tokens! {
    words {
        And b"and" Break b"break" Do b"do" Else b"else" Elseif b"elseif" End b"end" False b"false" For b"for"
        Function b"function" Goto b"goto" If b"if" In b"in" Local b"local" Nil b"nil" Not b"not" Or b"or"
        Repeat b"repeat" Return b"return" Then b"then" True b"true" Until b"until" While b"while"
    }
    signs {
        Plus b"+" Minus b"-" Star b"*" Slash b"/" Slashes b"//" Percent b"%" Caret b"^" Hash b"#" Ampersand b"&"
        Tilde b"~" Bar b"|" ShiftLeft b"<<" ShiftRight b">>" Equal b"==" NotEqual b"~=" LessEqual b"<="
        GreaterEqual b">=" Less b"<" Greater b">" Assign b"=" Open b"(" Close b")" OpenBrace b"{" CloseBrace b"}"
        OpenBracket b"[" CloseBracket b"]" Colons b"::" Semicolon b";" Colon b":" Comma b"," Dot b"." Dots b".."
        Ellipsis b"..."
    }
}

pub struct Lexer<'a> {
    pub source: &'a [u8],
    name: &'a [u8],
    pub extra: Vec<u8>,
    pub token: Token,
    /// Where the token starts and ends.
    pub start: usize,
    pub at: usize,
    pub line: u32,
    /// Where the token before it ended.
    pub last_line: u32,
    pub last_end: usize,
    /// Of a name or a string.
    pub text: Text,
    pub number: Number,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8], name: &'a [u8], line: u32) -> Self {
        let (extra, text, number) = (Vec::new(), Text::default(), Number::Int(0));
        Self {
            source,
            name,
            extra,
            token: Token::Eof,
            start: 0,
            at: 0,
            line,
            last_line: line,
            last_end: 0,
            text,
            number,
        }
    }

    #[inline]
    pub fn bytes(&self, text: Text) -> &[u8] {
        text.of(self.source, &self.extra)
    }

    pub fn add_text(&mut self, bytes: &[u8]) -> Text {
        let start = self.extra.len();
        self.extra.extend_from_slice(bytes);
        self.extra_from(start)
    }

    fn extra_from(&self, start: usize) -> Text {
        Text {
            start: (self.source.len() + start) as u32,
            len: (self.extra.len() - start) as u32,
        }
    }

    /// An error that shows no token.
    #[cold]
    pub fn plain_error(&self, message: impl AsRef<[u8]>) -> Box<[u8]> {
        [
            &short_name(self.name),
            format!(":{}: ", self.line).as_bytes(),
            message.as_ref(),
        ]
        .concat()
        .into()
    }

    /// An error near the token, or what has been read of it.
    #[cold]
    pub fn error(&self, message: &str) -> Box<[u8]> {
        let near = match &self.source[self.start..self.at] {
            [] => b"<eof>".to_vec(),
            [byte] if !matches!(byte, b' '..=b'~') => format!("'<\\{byte}>'").into_bytes(),
            written => [b"'", written, b"'"].concat(),
        };
        self.plain_error([message.as_bytes(), b" near ", &near].concat())
    }

    fn error_at_end(&mut self, message: &str) -> Box<[u8]> {
        self.start = self.at;
        self.error(message)
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        self.source.get(self.at).copied()
    }

    #[inline]
    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline]
    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.at += self.source[self.at..]
            .iter()
            .take_while(|&&byte| test(byte))
            .count();
    }

    /// `first` has been read.
    fn end_line(&mut self, first: u8) {
        self.take(first ^ b'\n' ^ b'\r');
        self.line = self.line.saturating_add(1);
    }

    /// Whether the token after this one is `=`.
    pub fn is_before_assign(&mut self) -> Result<bool> {
        let (saved, extra) = (
            (self.token, self.start, self.at, self.line, self.text),
            self.extra.len(),
        );
        let next = self.scan()?;
        (self.token, self.start, self.at, self.line, self.text) = saved;
        self.extra.truncate(extra);
        Ok(next == Token::Assign)
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        (self.last_line, self.last_end) = (self.line, self.at);
        self.token = self.scan()?;
        Ok(())
    }

    fn scan(&mut self) -> Result<Token> {
        loop {
            self.skip_while(|byte| byte == b' ');
            self.start = self.at;
            let Some(byte) = self.peek() else {
                return Ok(Token::Eof);
            };
            self.at += 1;
            return Ok(match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                    self.skip_while(is_in_word);
                    self.text = Text {
                        start: self.start as u32,
                        len: (self.at - self.start) as u32,
                    };
                    Token::of_word(&self.source[self.start..self.at])
                }
                b'\n' | b'\r' => {
                    self.end_line(byte);
                    continue;
                }
                b'\t' | 0x0b | 0x0c => continue,
                b'-' if self.take(b'-') => {
                    match self.take(b'[').then(|| self.long_opening()).flatten() {
                        Some(level) => self.long_text(level, "comment")?,
                        None => self.skip_while(|byte| byte != b'\n' && byte != b'\r'),
                    }
                    continue;
                }
                b'0'..=b'9' => self.numeral()?,
                b'"' | b'\'' => self.string(byte)?,
                b'[' => match self.long_opening() {
                    Some(level) => self.long_text(level, "string").map(|()| Token::Str)?,
                    None if self.at > self.start + 1 => {
                        return Err(self.error("invalid long string delimiter"));
                    }
                    None => Token::OpenBracket,
                },
                b'.' if self.take(b'.') => {
                    if self.take(b'.') {
                        Token::Ellipsis
                    } else {
                        Token::Dots
                    }
                }
                b'.' if self.peek().is_some_and(|next| next.is_ascii_digit()) => self.numeral()?,
                b'=' if self.take(b'=') => Token::Equal,
                b'~' if self.take(b'=') => Token::NotEqual,
                b'<' if self.take(b'=') => Token::LessEqual,
                b'>' if self.take(b'=') => Token::GreaterEqual,
                b'<' if self.take(b'<') => Token::ShiftLeft,
                b'>' if self.take(b'>') => Token::ShiftRight,
                b'/' if self.take(b'/') => Token::Slashes,
                b':' if self.take(b':') => Token::Colons,
                b'+' => Token::Plus,
                b'-' => Token::Minus,
                b'*' => Token::Star,
                b'/' => Token::Slash,
                b'%' => Token::Percent,
                b'^' => Token::Caret,
                b'#' => Token::Hash,
                b'&' => Token::Ampersand,
                b'~' => Token::Tilde,
                b'|' => Token::Bar,
                b'<' => Token::Less,
                b'>' => Token::Greater,
                b'=' => Token::Assign,
                b'(' => Token::Open,
                b')' => Token::Close,
                b'{' => Token::OpenBrace,
                b'}' => Token::CloseBrace,
                b']' => Token::CloseBracket,
                b';' => Token::Semicolon,
                b':' => Token::Colon,
                b',' => Token::Comma,
                b'.' => Token::Dot,
                _ => Token::Other,
            });
        }
    }

    fn numeral(&mut self) -> Result<Token> {
        let is_hexadecimal =
            self.source[self.start] == b'0' && (self.take(b'x') || self.take(b'X'));
        while let Some(byte) = self.peek() {
            if byte.to_ascii_lowercase() == if is_hexadecimal { b'p' } else { b'e' } {
                self.at += 1;
                _ = self.take(b'+') || self.take(b'-');
            } else if byte.is_ascii_hexdigit() || byte == b'.' {
                self.at += 1;
            } else {
                // A letter that touches a numeral makes it malformed.
                self.at += usize::from(is_in_word(byte));
                break;
            }
        }
        self.number = Number::parse(&self.source[self.start..self.at])
            .ok_or_else(|| self.error("malformed number"))?;
        Ok(Token::Number)
    }

    /// After a `[`, reads the rest of a long bracket and gives its level.
    fn long_opening(&mut self) -> Option<usize> {
        let start = self.at;
        self.skip_while(|byte| byte == b'=');
        let level = self.at - start;
        self.take(b'[').then_some(level)
    }

    fn long_text(&mut self, level: usize, what: &str) -> Result<()> {
        let (line, start, opening) = (self.line, self.extra.len(), self.at);
        loop {
            let Some(byte) = self.peek() else {
                return Err(
                    self.error_at_end(&format!("unfinished long {what} (starting at line {line})"))
                );
            };
            let at = self.at;
            self.at += 1;
            if byte == b']' {
                self.skip_while(|byte| byte == b'=');
                if self.at - at - 1 == level && self.take(b']') {
                    break;
                }
                self.extra.extend_from_slice(&self.source[at..self.at]);
            } else if byte == b'\n' || byte == b'\r' {
                self.end_line(byte);
                self.extra.extend((at != opening).then_some(b'\n'));
            } else {
                self.extra.push(byte);
            }
        }
        self.text = self.extra_from(start);
        self.extra
            .truncate(if what == "comment" { start } else { usize::MAX });
        Ok(())
    }

    fn string(&mut self, quote: u8) -> Result<Token> {
        let (start, mut plain) = (self.extra.len(), self.at);
        loop {
            self.skip_while(|byte| byte != quote && !matches!(byte, b'\\' | b'\n' | b'\r'));
            let piece = &self.source[plain..self.at];
            match self.peek() {
                None => return Err(self.error_at_end("unfinished string")),
                Some(b'\n' | b'\r') => return Err(self.error("unfinished string")),
                Some(b'\\') => {
                    self.extra.extend_from_slice(piece);
                    self.at += 1;
                    self.escape()?;
                    plain = self.at;
                }
                Some(_) => {
                    self.text = if plain == self.start + 1 {
                        Text {
                            start: plain as u32,
                            len: piece.len() as u32,
                        }
                    } else {
                        self.extra.extend_from_slice(piece);
                        self.extra_from(start)
                    };
                    self.at += 1;
                    return Ok(Token::Str);
                }
            }
        }
    }

    /// An error that shows the byte at which an escape went wrong.
    fn bad_escape(&mut self, message: &str) -> Box<[u8]> {
        self.at = self.source.len().min(self.at + 1);
        self.error(message)
    }

    fn digit(&mut self, radix: u32) -> Option<u32> {
        char::from(self.peek()?)
            .to_digit(radix)
            .inspect(|_| self.at += 1)
    }

    fn hexadecimal_digit(&mut self) -> Result<u32> {
        self.digit(16)
            .ok_or_else(|| self.bad_escape("hexadecimal digit expected"))
    }

    fn escape(&mut self) -> Result<()> {
        if let Some(first) = self.digit(10) {
            let code = (0..2)
                .map_while(|_| self.digit(10))
                .fold(first, |code, digit| code * 10 + digit);
            let byte =
                u8::try_from(code).map_err(|_| self.bad_escape("decimal escape too large"))?;
            self.extra.push(byte);
            return Ok(());
        }
        let Some(letter) = self.peek() else {
            return Ok(());
        };
        self.at += 1;
        let byte = match letter {
            b'a' => 7,
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'v' => 11,
            b'\\' | b'"' | b'\'' => letter,
            b'\n' | b'\r' => {
                self.end_line(letter);
                b'\n'
            }
            b'x' => (self.hexadecimal_digit()? << 4 | self.hexadecimal_digit()?) as u8,
            b'u' => return self.code_point(),
            b'z' => {
                while let Some(space) = self.peek().filter(|&byte| number::is_space(byte)) {
                    self.at += 1;
                    if space == b'\n' || space == b'\r' {
                        self.end_line(space);
                    }
                }
                return Ok(());
            }
            _ => return Err(self.error("invalid escape sequence")),
        };
        self.extra.push(byte);
        Ok(())
    }

    fn code_point(&mut self) -> Result<()> {
        if !self.take(b'{') {
            return Err(self.bad_escape("missing '{'"));
        }
        let mut code = self.hexadecimal_digit()?;
        while let Some(digit) = self.digit(16) {
            if code >> 27 != 0 {
                return Err(self.error("UTF-8 value too large"));
            }
            code = code << 4 | digit;
        }
        if !self.take(b'}') {
            return Err(self.bad_escape("missing '}'"));
        }
        number::write_utf8(code, &mut self.extra);
        Ok(())
    }
}
