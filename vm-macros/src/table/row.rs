//! The `[op.NAME]` rows, with each family stamped out into its members.

use std::collections::HashMap;

use super::keys;
use super::section::{Section, array};
use crate::diagnostic::Diagnostics;
use crate::text::Text;

/// The longest table. Its families can make it four times as long.
pub const MAX_BYTES: usize = 1 << 20;
pub const MAX_OPS: usize = 4096;

/// One opcode, as written.
#[derive(Clone)]
pub struct Row {
    pub name: Text,
    pub doc: Option<Text>,
    pub imm: Option<Text>,
    pub stack: Option<Text>,
    pub semantics: Option<Text>,
    pub tos_in: Option<Text>,
    pub tos_out: Option<Text>,
    pub keeps: Option<Text>,
    pub extras: Option<Text>,
    pub inline: Option<Text>,
    pub predict: Vec<Text>,
    pub compose: Option<Vec<Text>>,
    /// A mistake in it has been reported, so only its name counts.
    pub broken: bool,
}

/// The names that one entry of `each` binds.
type Bindings = Vec<(Text, Text)>;

pub fn read(sections: &[Section], diagnostics: &mut Diagnostics) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut bytes_left = 4 * MAX_BYTES;
    for section in sections {
        let before = diagnostics.count();
        let mut template = Row::read(section, diagnostics);
        let axes = axes(section, diagnostics);
        template.broken |= diagnostics.count() != before;
        let members = axes
            .iter()
            .fold(1usize, |count, axis| count.saturating_mul(axis.len()));
        if members > MAX_OPS - rows.len() {
            diagnostics.error(
                section.name.span(),
                format!("a table has at most {MAX_OPS} opcodes"),
            );
            return Vec::new();
        }
        for member in 0..members {
            let Some(row) = template.stamp(&axes, member, members, &mut bytes_left) else {
                diagnostics.error(
                    section.name.span(),
                    "with its families written out, the table is longer than 4 MiB",
                );
                return Vec::new();
            };
            rows.push(row);
        }
    }
    rows
}

/// The entries under each key of `each`.
fn axes(row: &Section, diagnostics: &mut Diagnostics) -> Vec<Vec<Bindings>> {
    let Some(each) = row.section("each", diagnostics) else {
        return Vec::new();
    };
    let mut axes = Vec::new();
    for (key, value) in each.entries() {
        let entries = array(value, diagnostics);
        if entries.is_some_and(<[_]>::is_empty) {
            diagnostics.error(
                value.span(),
                format!("`each.{key}` is empty, so the family has no members"),
            );
        }
        let mut axis: Vec<Bindings> = Vec::new();
        for entry in entries.unwrap_or_default() {
            let named = match entry.get_ref().is_table() {
                true => each
                    .nested(key.clone(), entry, diagnostics)
                    .iter()
                    .flat_map(Section::entries)
                    .collect(),
                false => vec![(key.clone(), entry)],
            };
            let read = |(name, value)| Some((name, each.scalar(value, diagnostics)?));
            let mut bindings: Bindings = named.into_iter().filter_map(read).collect();
            bindings.sort_by(|a, b| a.0.cmp(&b.0));
            let names = |bindings: &Bindings| {
                bindings
                    .iter()
                    .map(|(name, _)| &**name)
                    .collect::<Vec<_>>()
                    .join("`, `")
            };
            if let Some(first) = axis
                .first()
                .filter(|first| names(first) != names(&bindings))
            {
                diagnostics
                    .error(
                        entry.span(),
                        format!("the entries of `each.{key}` bind different names"),
                    )
                    .help(format!("the first binds `{}`", names(first)));
                continue;
            }
            axis.push(bindings);
        }
        axes.push(axis);
    }
    axes
}

impl Row {
    fn read(section: &Section, diagnostics: &mut Diagnostics) -> Self {
        section.allow(keys::ROW, diagnostics);
        let composed = section.has("compose");
        for (key, _) in section.entries() {
            if composed && ["imm", "stack", "semantics", "keeps", "extras"].contains(&&*key) {
                diagnostics
                    .error(
                        key.span(),
                        format!("a composed opcode can't have its own `{key}`"),
                    )
                    .help("it follows from the rows in `compose`");
            }
        }
        let mut unless_composed = |key, example| match composed {
            true => None,
            false => section.required(key, example, diagnostics),
        };
        Self {
            stack: unless_composed("stack", "a: i32, b: i32 -- i32"),
            semantics: unless_composed("semantics", "a.wrapping_add(b)"),
            name: section.name.clone(),
            doc: section.text("doc", diagnostics),
            imm: section.text("imm", diagnostics),
            tos_in: section.text("tos-in", diagnostics),
            tos_out: section.text("tos-out", diagnostics),
            keeps: section.number("keeps", diagnostics),
            extras: section.text("extras", diagnostics),
            inline: section.text("inline", diagnostics),
            predict: section.texts("predict", diagnostics).unwrap_or_default(),
            compose: section.texts("compose", diagnostics),
            broken: false,
        }
    }

    /// One member of the product of `axes`, the last of which varies fastest.
    fn stamp(
        &self,
        axes: &[Vec<Bindings>],
        member: usize,
        members: usize,
        bytes_left: &mut usize,
    ) -> Option<Self> {
        let mut replace = |text: &Text, bound: &HashMap<&str, Text>| {
            let replaced =
                text.substitute(*bytes_left, |name| bound.get(name).map(|value| &**value))?;
            *bytes_left = bytes_left.checked_sub(text.len().max(replaced.len()) + 1)?;
            Some(replaced)
        };
        let mut bound = HashMap::new();
        let mut stride = members;
        for axis in axes {
            stride /= axis.len();
            for (name, value) in &axis[member / stride % axis.len()] {
                let value = replace(value, &bound)?;
                bound.insert(&**name, value);
            }
        }
        let mut row = self.clone();
        let Self {
            name,
            doc,
            imm,
            stack,
            semantics,
            tos_in,
            tos_out,
            keeps,
            extras,
            inline,
            predict,
            compose,
            ..
        } = &mut row;
        let optional = [
            doc, imm, stack, semantics, tos_in, tos_out, keeps, extras, inline,
        ]
        .into_iter()
        .flatten();
        for text in optional
            .chain([name])
            .chain(predict)
            .chain(compose.iter_mut().flatten())
        {
            *text = replace(text, &bound)?;
        }
        Some(row)
    }
}
