//! The lines at which the editor wants to stop.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use dapts::{
    Breakpoint, BreakpointEvent, BreakpointEventReason, SetBreakpointsArguments,
    SetBreakpointsResponse, event,
};

use super::connection::announce;

pub struct Breakpoints {
    /// Each with its id, by its file's real path.
    lines: HashMap<PathBuf, Vec<(u64, u32)>>,
    count: u64,
    /// What the editor calls the first line.
    pub first_line: u32,
}

/// One name for a file, however the editor and the program spell it.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

impl Breakpoints {
    pub fn new() -> Self {
        Self {
            lines: HashMap::new(),
            count: 0,
            first_line: 1,
        }
    }

    pub fn for_editor(&self, line: u32) -> u32 {
        line.saturating_sub(1) + self.first_line
    }

    fn describe(&self, (id, line): (u64, u32), verified: bool) -> Breakpoint {
        Breakpoint {
            id: Some(id),
            line: Some(self.for_editor(line)),
            verified,
            message: (!verified).then(|| "The program has no code here.".into()),
            ..Default::default()
        }
    }

    /// Replaces those of one file.
    pub fn set(
        &mut self,
        arguments: SetBreakpointsArguments,
    ) -> Result<SetBreakpointsResponse, String> {
        let path = arguments.source.path.ok_or("the source has no path")?;
        let lines = arguments
            .breakpoints
            .into_iter()
            .flatten()
            .map(|it| it.line.saturating_add(1 - self.first_line));
        let lines: Vec<_> = (self.count + 1..).zip(lines).collect();
        self.count += lines.len() as u64;
        let breakpoints = lines.iter().map(|&it| self.describe(it, true)).collect();
        self.lines.insert(real_path(path.as_ref()), lines);
        Ok(SetBreakpointsResponse { breakpoints })
    }

    /// Moves each to the first line with code from its own on, or else drops it, and tells the editor.
    pub fn settle(&mut self, lines_with_code: &HashMap<PathBuf, BTreeSet<u32>>) {
        let mut changes = Vec::new();
        for (path, breakpoints) in &mut self.lines {
            breakpoints.retain_mut(|(id, line)| {
                let next = lines_with_code
                    .get(path)
                    .and_then(|lines| lines.range(*line..).next());
                if next != Some(line) {
                    *line = *next.unwrap_or(line);
                    changes.push(((*id, *line), next.is_some()));
                }
                next.is_some()
            });
        }
        for (breakpoint, verified) in changes {
            announce::<event::Breakpoint>(BreakpointEvent {
                breakpoint: self.describe(breakpoint, verified),
                reason: BreakpointEventReason::Changed,
            });
        }
    }

    pub fn in_file(&self, real_path: &Path) -> &[(u64, u32)] {
        self.lines.get(real_path).map_or(&[], |lines| lines)
    }
}
