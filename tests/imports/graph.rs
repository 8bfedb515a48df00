//! Which file of a crate uses which, with re-exports followed to the file that defines the name.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A file's module, from the crate's root.
pub type Module = Vec<String>;

/// A path as it is written, and how many inline modules it is inside.
type Written = (Vec<String>, usize);

#[derive(Default)]
struct File {
    paths: Vec<Written>,
    /// What each `use` brings in.
    imports: BTreeMap<String, Written>,
    globs: Vec<Written>,
    /// The modules that it declares as files.
    children: Vec<String>,
    words: BTreeSet<String>,
}

pub struct Crate(BTreeMap<Module, File>);

impl Crate {
    pub fn read(root: &Path) -> Self {
        let mut files = BTreeMap::new();
        let mut pending = vec![(Module::new(), root.to_owned())];
        while let Some((module, path)) = pending.pop() {
            let mut file = File::default();
            file.scan(fs::read_to_string(&path).unwrap().parse().unwrap(), 0);
            for name in &file.children {
                let folder = module
                    .iter()
                    .fold(root.with_file_name(""), |at, name| at.join(name));
                let plain = folder.join(format!("{name}.rs"));
                let path = if plain.exists() {
                    plain
                } else {
                    folder.join(name).join("mod.rs")
                };
                pending.push(([&module[..], std::slice::from_ref(name)].concat(), path));
            }
            files.insert(module, file);
        }
        Self(files)
    }

    pub fn uses(&self) -> BTreeSet<(Module, Module)> {
        let mut uses = BTreeSet::new();
        for (module, file) in &self.0 {
            let used = file
                .paths
                .iter()
                .filter_map(|path| self.resolve(module, path));
            uses.extend(
                used.filter(|used| used != module)
                    .map(|used| (module.clone(), used)),
            );
        }
        uses
    }

    /// The file that defines what `path` names in `from`, unless that is in another crate.
    fn resolve(&self, from: &Module, (path, depth): &Written) -> Option<Module> {
        let (mut at, mut depth) = (from.clone(), *depth);
        for (position, name) in path.iter().enumerate() {
            let file = &self.0[&at];
            match name.as_str() {
                "crate" => at.clear(),
                "super" if depth > 0 => depth -= 1,
                "super" => drop(at.pop()),
                "self" => {}
                _ if file.children.contains(name) => at.push(name.clone()),
                _ if position == 0 => return None,
                _ => match file.imports.get(name).filter(|_| at != *from) {
                    Some((import, depth)) => {
                        return self
                            .resolve(&at, &([import, &path[position + 1..]].concat(), *depth));
                    }
                    None if file.words.contains(name) => break,
                    None => {
                        let mut globbed =
                            file.globs.iter().filter_map(|glob| self.resolve(&at, glob));
                        return globbed.find(|module| self.0[module].words.contains(name));
                    }
                },
            }
        }
        Some(at)
    }
}

impl File {
    fn scan(&mut self, tokens: TokenStream, depth: usize) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let word = |ahead: usize| match tokens.get(at + ahead) {
                Some(TokenTree::Ident(word)) => word.to_string(),
                _ => String::new(),
            };
            self.words.insert(word(0));
            at += match (token, word(0).as_str(), tokens.get(at + 2)) {
                (_, "mod", Some(TokenTree::Group(body))) => {
                    if word(1) != "tests" {
                        self.scan(body.stream(), depth + 1);
                    }
                    3
                }
                (_, "mod", _) => {
                    self.children
                        .extend(Some(word(1)).filter(|name| !name.is_empty() && name != "tests"));
                    1
                }
                (_, "use", _) => 1 + self.tree(&tokens[at + 1..], Vec::new(), depth, true),
                (TokenTree::Ident(_), "quote", _) if is_punct(tokens.get(at + 1), '!') => 3,
                (TokenTree::Ident(_), ..) if is_separator(&tokens[at + 1..]) => {
                    self.tree(&tokens[at..], Vec::new(), depth, false)
                }
                (TokenTree::Group(group), ..) => {
                    self.scan(group.stream(), depth);
                    1
                }
                _ => 1,
            };
        }
    }

    /// Reads a path, or in a `use` a tree of them, and gives how many tokens that took.
    fn tree(
        &mut self,
        tokens: &[TokenTree],
        mut path: Vec<String>,
        depth: usize,
        is_use: bool,
    ) -> usize {
        let mut at = 0;
        while let Some(TokenTree::Ident(name)) = tokens.get(at) {
            path.extend(Some(name.to_string()).filter(|name| name != "self" || path.is_empty()));
            if !is_separator(&tokens[at + 1..]) {
                if is_use {
                    self.imports
                        .insert(path[path.len() - 1].clone(), (path.clone(), depth));
                }
                self.paths.push((path, depth));
                return at + 1;
            }
            at += 3;
        }
        match tokens.get(at) {
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
                let inner: Vec<_> = group.stream().into_iter().collect();
                for branch in inner.split(|token| is_punct(Some(token), ',')) {
                    self.tree(branch, path.clone(), depth, is_use);
                }
                return at + 1;
            }
            star if is_punct(star, '*') => self.globs.push((path.clone(), depth)),
            _ => {}
        }
        if at > 0 {
            self.paths.push((path, depth));
        }
        at
    }
}

fn is_punct(token: Option<&TokenTree>, wanted: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == wanted)
}

fn is_separator(tokens: &[TokenTree]) -> bool {
    is_punct(tokens.first(), ':') && is_punct(tokens.get(1), ':')
}
