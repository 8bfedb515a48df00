use std::mem;

use vm_core::Error;

const MAX_DEPTH: usize = 200;

pub enum Tree {
    Atom(String),
    Text(String),
    List { line: u32, items: Vec<Tree> },
}

pub fn mistake(line: u32, message: &str) -> Error {
    Error::invalid(format!("line {line}: {message}"))
}

pub fn parse(source: &str) -> Result<Vec<Tree>, Error> {
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let (mut items, mut open) = (Vec::new(), Vec::new());
    for (line, text) in (1..).zip(source.split(['\n', '\r'])) {
        if text.matches('"').count() % 2 == 1 {
            return Err(mistake(line, "`\"` is never closed"));
        }
        let mut parts = text.split('"');
        while let Some(code) = parts.next() {
            let code = code.replace('(', " ( ").replace(')', " ) ");
            for token in code.split_whitespace() {
                match token {
                    "(" if open.len() < MAX_DEPTH => open.push((line, mem::take(&mut items))),
                    "(" => return Err(mistake(line, "nested too deeply")),
                    ")" => {
                        let (line, outer) = open.pop().ok_or_else(|| mistake(line, "extra `)`"))?;
                        let inner = mem::replace(&mut items, outer);
                        items.push(Tree::List { line, items: inner });
                    }
                    _ => items.push(Tree::Atom(token.into())),
                }
            }
            items.extend(parts.next().map(|text| Tree::Text(text.into())));
        }
    }
    match open.pop() {
        Some((line, _)) => Err(mistake(line, "`(` is never closed")),
        None => Ok(items),
    }
}
