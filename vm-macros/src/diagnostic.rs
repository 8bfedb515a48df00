//! A table's mistakes: collected in one run, and shown as rustc shows its own.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::text::{Sources, Text};

/// More mistakes than this are counted and not shown.
const MAX_SHOWN: usize = 100;

/// The mistakes found so far in one table.
pub struct Diagnostics<'a> {
    file: &'a str,
    source: &'a str,
    line_starts: Vec<usize>,
    /// One for each place, so that a family's row is blamed once and not once for each member.
    found: BTreeMap<usize, Diagnostic>,
    reports: usize,
    /// The member of a family that is being checked.
    member: Option<String>,
    warnings: BTreeMap<usize, Diagnostic>,
    snippets: HashMap<String, Text>,
}

pub struct Diagnostic {
    span: Range<usize>,
    message: String,
    help: Option<String>,
}

impl Diagnostic {
    pub fn help(&mut self, help: impl Into<String>) {
        self.help = self
            .help
            .take()
            .or(Some(help.into()).filter(|help| !help.is_empty()));
    }
}

impl<'a> Diagnostics<'a> {
    pub fn new(file: &'a str, source: &'a str) -> Self {
        let breaks = source.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = [0].into_iter().chain(breaks).collect();
        Self {
            file,
            source,
            line_starts,
            found: BTreeMap::new(),
            reports: 0,
            member: None,
            warnings: BTreeMap::new(),
            snippets: HashMap::new(),
        }
    }

    /// Notes where the tokens of a `file` stand in the table, for the mistakes that only rustc finds.
    pub fn add_snippet(&mut self, file: String, text: &Text) {
        self.snippets.insert(file, text.clone());
    }

    pub fn take_sources(&mut self) -> Sources {
        Sources {
            table: self.source.to_owned(),
            snippets: std::mem::take(&mut self.snippets),
        }
    }

    /// An empty list for the same file.
    pub fn scratch(&self) -> Self {
        Self {
            source: self.source,
            line_starts: self.line_starts.clone(),
            ..Self::new(self.file, "")
        }
    }

    /// Says which row the next reports are about, since a family's text does not.
    pub fn set_row(&mut self, name: Option<&Text>) {
        let member = name.filter(|name| self.has_placeholder(name.span()));
        self.member = member.map(Text::to_string);
    }

    fn has_placeholder(&self, span: Range<usize>) -> bool {
        let text = self.source.get(span.start..span.end.max(span.start + 1));
        text.is_some_and(|text| text.contains('{'))
    }

    pub fn error(&mut self, span: Range<usize>, message: impl Into<String>) -> &mut Diagnostic {
        self.reports += 1;
        let error = self.diagnostic(span, message.into());
        self.found.entry(error.span.start).or_insert(error)
    }

    /// Reports what is likely a mistake, but builds.
    pub fn warning(&mut self, span: Range<usize>, message: &str) -> &mut Diagnostic {
        let warning = self.diagnostic(span, message.into());
        self.warnings.entry(warning.span.start).or_insert(warning)
    }

    fn diagnostic(&self, span: Range<usize>, message: String) -> Diagnostic {
        let message = match &self.member {
            Some(member) if self.has_placeholder(span.clone()) => {
                format!("in `{member}`: {message}")
            }
            _ => message,
        };
        Diagnostic {
            span: self.source.floor_char_boundary(span.start)
                ..self.source.ceil_char_boundary(span.end),
            message,
            help: None,
        }
    }

    /// Reports that `name` is none of `candidates`. It suggests the nearest, or lists them if
    /// they are few.
    pub fn unknown<'c>(
        &mut self,
        name: &Text,
        what: &str,
        candidates: impl IntoIterator<Item = &'c str> + Clone,
    ) {
        let few: Vec<_> = candidates.clone().into_iter().take(17).collect();
        let help = match few.len() {
            1..=16 => format!("expected one of `{}`", few.join("`, `")),
            _ => String::new(),
        };
        self.unknown_or(name, what, candidates, &help);
    }

    /// Reports that `name` is none of `candidates`. It suggests the nearest, or gives `help`.
    pub fn unknown_or<'c>(
        &mut self,
        name: &Text,
        what: &str,
        candidates: impl IntoIterator<Item = &'c str>,
        help: &str,
    ) {
        let is_shown = self.found.len() < MAX_SHOWN && !self.found.contains_key(&name.span().start);
        let error = self.error(
            name.span(),
            format!("unknown {what} `{}`", name.escape_debug()),
        );
        match is_shown.then(|| nearest(name, candidates)).flatten() {
            Some(nearest) => error.help(format!("did you mean `{nearest}`?")),
            None if !help.is_empty() => error.help(help),
            None => {}
        }
    }

    /// Grows with every report, so that a step can tell whether it found anything.
    pub fn count(&self) -> usize {
        self.reports
    }

    /// The line of a position in the file, from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// One message for each mistake, in the order of the file.
    pub fn errors(&self) -> Vec<String> {
        self.render(&self.found, "mistakes")
    }

    pub fn warnings(&self) -> Vec<String> {
        self.render(&self.warnings, "warnings")
    }

    fn render(&self, found: &BTreeMap<usize, Diagnostic>, what: &str) -> Vec<String> {
        let shown = found.values().take(MAX_SHOWN);
        let mut messages: Vec<_> = shown.map(|error| self.render_one(error)).collect();
        if found.len() > MAX_SHOWN {
            messages.push(format!(
                "{}: {} more {what}",
                self.file,
                found.len() - MAX_SHOWN
            ));
        }
        messages
    }

    fn render_one(
        &self,
        Diagnostic {
            span,
            message,
            help,
        }: &Diagnostic,
    ) -> String {
        let line = self.line(span.start);
        let start = self.line_starts[line - 1];
        let text = self.source[start..].split('\n').next().unwrap_or_default();
        let column = self.source[start..span.start].chars().count() + 1;
        let caret = span.start - start
            ..span
                .end
                .saturating_sub(start)
                .clamp(span.start - start, text.len());
        let snippet = Snippet::source(text)
            .line_start(line)
            .annotation(AnnotationKind::Primary.span(caret));
        let help = help.iter().map(|help| Level::HELP.message(help));
        let excerpt = Renderer::plain().render(&[Group::with_level(Level::ERROR)
            .element(snippet)
            .elements(help)]);
        format!("{}:{line}:{column}: {message}\n{excerpt}", self.file)
    }
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let name: String = name.to_lowercase().chars().take(64).collect();
    let distance = |candidate: &str| strsim::osa_distance(&name, &candidate.to_lowercase());
    let nearest = candidates
        .into_iter()
        .min_by_key(|candidate| distance(candidate))?;
    (distance(nearest) <= name.len().max(3) / 3 && distance(nearest) < name.len())
        .then_some(nearest)
}

/// What to say about a character that word processors and web pages put in place of ASCII.
pub fn pasted_character(character: char) -> Option<(String, String)> {
    let (name, plain) = match character {
        '\u{a0}' | '\u{202f}' => ("non-breaking space", "an ordinary space"),
        '\u{200b}' | '\u{feff}' => ("zero-width space", "nothing"),
        '‘' | '’' => ("curly quote", "`'`"),
        '“' | '”' => ("curly quote", "`\"`"),
        '–' | '—' => ("long dash", "`-` or `--`"),
        _ => return None,
    };
    Some((
        format!("found a {name} (U+{:04X})", character as u32),
        format!("replace it with {plain}"),
    ))
}
