//! Reads the keys of one TOML table, and reports those that are missing, mistyped or unknown.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keys::Key;
use crate::diagnostic::Diagnostics;
use crate::text::Text;

pub type Value<'a> = Spanned<DeValue<'a>>;

/// One TOML table, with the key that it stands under.
pub struct Section<'a> {
    pub name: Text,
    source: &'a str,
    table: &'a DeTable<'a>,
}

impl<'a> Section<'a> {
    pub fn root(source: &'a str, table: &'a DeTable<'a>) -> Self {
        Self {
            name: Text::at("", 0..0),
            source,
            table,
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (Text, &'a Value<'a>)> {
        let source = self.source;
        self.table
            .iter()
            .map(move |(key, value)| (Text::decoded(key.get_ref(), source, key.span()), value))
    }

    /// Reports every key but these, and tells whether there was none.
    pub fn allow(&self, keys: &[Key], diagnostics: &mut Diagnostics) -> bool {
        let names = keys.iter().map(|key| key.name);
        let before = diagnostics.count();
        for (key, _) in self
            .entries()
            .filter(|(key, _)| !names.clone().any(|name| name == &**key))
        {
            diagnostics.unknown(&key, "key", names.clone());
        }
        diagnostics.count() == before
    }

    pub fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    pub fn nested(
        &self,
        name: Text,
        value: &'a Value<'a>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let table = expect(value, value.get_ref().as_table(), "a table", diagnostics)?;
        Some(Self {
            name,
            source: self.source,
            table,
        })
    }

    pub fn section(&self, key: &str, diagnostics: &mut Diagnostics) -> Option<Self> {
        let (name, value) = self.entries().find(|(name, _)| &**name == key)?;
        self.nested(name, value, diagnostics)
    }

    /// The tables `[key.NAME]`.
    pub fn sections(&self, key: &str, diagnostics: &mut Diagnostics) -> Vec<Self> {
        let Some(parent) = self.section(key, diagnostics) else {
            return Vec::new();
        };
        parent
            .entries()
            .filter_map(|(name, value)| self.nested(name, value, diagnostics))
            .collect()
    }

    pub fn string(&self, value: &Value, diagnostics: &mut Diagnostics) -> Option<Text> {
        let string = expect(value, value.get_ref().as_str(), "a string", diagnostics)?;
        Some(Text::decoded(string, self.source, value.span()))
    }

    /// A string, or a number or boolean as it is spelled.
    pub fn scalar(&self, value: &Value, diagnostics: &mut Diagnostics) -> Option<Text> {
        match value.get_ref() {
            DeValue::Integer(_) | DeValue::Float(_) | DeValue::Boolean(_) => {
                Some(Text::at(&self.source[value.span()], value.span()))
            }
            _ => self.string(value, diagnostics),
        }
    }

    pub fn text(&self, key: &str, diagnostics: &mut Diagnostics) -> Option<Text> {
        self.string(self.table.get(key)?, diagnostics)
    }

    pub fn number(&self, key: &str, diagnostics: &mut Diagnostics) -> Option<Text> {
        self.scalar(self.table.get(key)?, diagnostics)
    }

    pub fn doc(&self, diagnostics: &mut Diagnostics) -> String {
        self.text("doc", diagnostics)
            .map(|doc| doc.trim().to_owned())
            .unwrap_or_default()
    }

    /// A key that must be there. `example` is a value for it.
    pub fn required(
        &self,
        key: &str,
        example: &str,
        diagnostics: &mut Diagnostics,
    ) -> Option<Text> {
        if !self.has(key) {
            // A misspelling of the key has been reported as that.
            if !self
                .entries()
                .any(|(other, _)| strsim::osa_distance(&other, key) <= 2)
            {
                let message = format!("`{}` has no `{key}`", self.name);
                diagnostics
                    .error(self.name.span(), message)
                    .help(format!("add a line such as `{key} = \"{example}\"`"));
            }
            return None;
        }
        self.text(key, diagnostics)
    }

    pub fn texts(&self, key: &str, diagnostics: &mut Diagnostics) -> Option<Vec<Text>> {
        let items = array(self.table.get(key)?, diagnostics)?;
        Some(
            items
                .iter()
                .filter_map(|item| self.string(item, diagnostics))
                .collect(),
        )
    }

    pub fn flag(&self, key: &str, diagnostics: &mut Diagnostics) -> Option<bool> {
        let read = |value: &Value| {
            expect(
                value,
                value.get_ref().as_bool(),
                "`true` or `false`",
                diagnostics,
            )
        };
        self.table.get(key).and_then(read)
    }

    /// A key, with its place, if it is `true`.
    pub fn switch(&self, key: &str, diagnostics: &mut Diagnostics) -> Option<Text> {
        self.flag(key, diagnostics).filter(|is_on| *is_on)?;
        self.entries()
            .map(|(name, _)| name)
            .find(|name| &**name == key)
    }

    /// Every key with its string.
    pub fn pairs(&self, diagnostics: &mut Diagnostics) -> Vec<(Text, Text)> {
        self.entries()
            .filter_map(|(key, value)| Some((key, self.string(value, diagnostics)?)))
            .collect()
    }
}

pub fn array<'a>(value: &'a Value<'a>, diagnostics: &mut Diagnostics) -> Option<&'a [Value<'a>]> {
    expect(
        value,
        value.get_ref().as_array().map(|items| &items[..]),
        "an array",
        diagnostics,
    )
}

fn expect<T>(
    value: &Value,
    read: Option<T>,
    wanted: &str,
    diagnostics: &mut Diagnostics,
) -> Option<T> {
    if read.is_none() {
        diagnostics.error(
            value.span(),
            format!("expected {wanted}, found {}", value.get_ref().type_str()),
        );
    }
    read
}
