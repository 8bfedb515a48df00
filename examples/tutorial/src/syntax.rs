use vm_core::Error;

const MAX_DEPTH: usize = 200;

pub enum Tree {
    Atom(String),
    List { line: u32, items: Vec<Tree> },
}

pub fn mistake(line: u32, message: &str) -> Error {
    Error::invalid(format!("line {line}: {message}"))
}

pub fn parse(source: &str) -> Result<Vec<Tree>, Error> {
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let source = source.replace('(', " ( ").replace(')', " ) ");
    let (mut items, mut open) = (Vec::new(), Vec::new());
    for (line, text) in (1..).zip(source.split(['\n', '\r'])) {
        for token in text.split_whitespace() {
            match token {
                "(" if open.len() == MAX_DEPTH => return Err(mistake(line, "nested too deeply")),
                "(" => open.push((line, std::mem::take(&mut items))),
                ")" => {
                    let (line, outer) = open.pop().ok_or_else(|| mistake(line, "extra `)`"))?;
                    let inner = std::mem::replace(&mut items, outer);
                    items.push(Tree::List { line, items: inner });
                }
                _ => items.push(Tree::Atom(token.into())),
            }
        }
    }
    match open.pop() {
        Some((line, _)) => Err(mistake(line, "`(` is never closed")),
        None => Ok(items),
    }
}
