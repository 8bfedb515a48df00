//! Binary chunks. One holds a function's tokens, and what surrounded it. Loading it parses them again,
//! so a forged chunk can do nothing that source text can't.

use super::ast::{Chunk, Constant, FunctionId, short_name};
use super::lexer::{Lexer, Result, Token};
use super::parser::{Literal, Surroundings, parse_within};
use crate::number::Number;

/// The reference's header, part by part, with what to say if one differs.
fn header() -> [(Vec<u8>, &'static str); 8] {
    [
        (b"\x1bLua".into(), "not a binary chunk"),
        (vec![0x54], "version mismatch"),
        (vec![0], "format mismatch"),
        (b"\x19\x93\r\n\x1a\n".into(), "corrupted chunk"),
        (vec![4, 8, 8], "size mismatch"),
        (0x5678i64.to_ne_bytes().into(), "integer format mismatch"),
        (370.5f64.to_ne_bytes().into(), "float format mismatch"),
        (b"opforge1".into(), "made by another implementation"),
    ]
}

fn put_number(out: &mut Vec<u8>, number: usize) {
    out.extend((number as u32).to_le_bytes());
}

fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len());
    out.extend(bytes);
}

/// The text without its comments and indentation, and how many lines it spans after its first.
fn tokens(source: &[u8]) -> (Vec<u8>, u32) {
    let (mut lexer, mut out) = (Lexer::new(source, b"", 0), Vec::new());
    while lexer.advance().is_ok() && lexer.token != Token::Eof {
        let written = &source[lexer.start..lexer.at];
        let mut alone = Lexer::new(written, b"", 0);
        _ = alone.advance();
        match lexer.line - alone.line - lexer.last_line {
            0 => out.push(b' '),
            lines => out.resize(out.len() + lines as usize, b'\n'),
        }
        out.extend(written);
    }
    (out, lexer.last_line)
}

pub fn dump(chunk: &Chunk, id: FunctionId, strip: bool) -> Vec<u8> {
    let (function, strip) = (&chunk[id], strip || chunk.is_stripped);
    let (text, lines) = tokens(chunk.text(function.source));
    let mut out: Vec<u8> = header().into_iter().flat_map(|part| part.0).collect();
    out.extend([
        u8::from(strip),
        function.is_method.into(),
        function.upvalues.len() as u8,
    ]);
    put_number(&mut out, function.first_line as usize);
    put_number(&mut out, function.last_line.saturating_sub(lines) as usize);
    put_bytes(&mut out, if strip { b"=?" } else { &chunk.name });
    function
        .upvalues
        .iter()
        .for_each(|upvalue| put_bytes(&mut out, chunk.text(upvalue.name)));
    put_number(&mut out, function.constants.len());
    for &(name, constant) in &function.constants {
        put_bytes(&mut out, chunk.text(name));
        let (tag, bytes) = match constant {
            Constant::Nil => (b'n', Vec::new()),
            Constant::Bool(test) => (if test { b't' } else { b'f' }, Vec::new()),
            Constant::Number(Number::Int(i)) => (b'i', i.to_le_bytes().into()),
            Constant::Number(Number::Float(x)) => (b'x', x.to_le_bytes().into()),
            Constant::Str(text) => (b's', chunk.text(text).into()),
        };
        out.push(tag);
        put_bytes(&mut out, &bytes);
    }
    put_bytes(&mut out, &text);
    out
}

struct Reader<'a>(&'a [u8]);

type Read<T> = std::result::Result<T, &'static str>;

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> Read<&'a [u8]> {
        self.0.split_off(..len).ok_or("truncated chunk")
    }

    fn number(&mut self) -> Read<u32> {
        Ok(self
            .take(4)?
            .iter()
            .rfold(0, |number, &byte| number << 8 | u32::from(byte)))
    }

    fn bytes(&mut self) -> Read<&'a [u8]> {
        self.number().and_then(|len| self.take(len as usize))
    }

    fn constant(&mut self) -> Read<(&'a [u8], Literal<'a>)> {
        let (name, tag, bytes) = (self.bytes()?, self.take(1)?[0], self.bytes()?);
        let constant = match (tag, bytes.try_into()) {
            (b's', _) => return Ok((name, Literal::Str(bytes))),
            (b'n', _) => Constant::Nil,
            (b't' | b'f', _) => Constant::Bool(tag == b't'),
            (b'i', Ok(bytes)) => Constant::Number(Number::Int(i64::from_le_bytes(bytes))),
            (b'x', Ok(bytes)) => Constant::Number(Number::Float(f64::from_le_bytes(bytes))),
            _ => return Err("corrupted chunk"),
        };
        Ok((name, Literal::Other(constant)))
    }

    fn chunk(&mut self) -> Read<Result<Chunk>> {
        for (expected, complaint) in header() {
            if self.take(expected.len())? != expected {
                return Err(complaint);
            }
        }
        let (flags, first_line, text_line, name) =
            (self.take(3)?, self.number()?, self.number()?, self.bytes()?);
        let upvalues = (0..flags[2]).map(|_| self.bytes()).collect::<Read<_>>()?;
        // No function can see more, and each name is looked up among them all.
        let count = Some(self.number()?)
            .filter(|&count| count <= 200 * 200)
            .ok_or("corrupted chunk")?;
        let constants = (0..count).map(|_| self.constant()).collect::<Read<_>>()?;
        let around = Surroundings {
            first_line,
            text_line,
            is_method: flags[1] != 0,
            upvalues,
            constants,
        };
        Ok(
            parse_within(self.bytes()?, name, &around).map(|chunk| Chunk {
                is_stripped: flags[0] != 0,
                ..chunk
            }),
        )
    }
}

pub fn undump(bytes: &[u8], name: &[u8]) -> Result<Chunk> {
    Reader(bytes).chunk().unwrap_or_else(|complaint| {
        let name = match name {
            [0x1b, ..] => b"binary string".into(),
            [b'@' | b'=', ..] => short_name(name),
            _ => name.to_vec(),
        };
        Err([
            &name,
            format!(": bad binary format ({complaint})").as_bytes(),
        ]
        .concat()
        .into())
    })
}

/// Parses a function of the library, from its parameters to its `end`. It has no `_ENV`.
pub fn library_function(source: &str, upvalues: &[&str]) -> Result<Chunk> {
    let upvalues = upvalues.iter().map(|name| name.as_bytes()).collect();
    parse_within(
        source.as_bytes(),
        b"=[C]",
        &Surroundings {
            first_line: 1,
            text_line: 1,
            upvalues,
            ..Surroundings::default()
        },
    )
}
