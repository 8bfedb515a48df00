//! What holds at a place in the program: its variables, and how often it runs.

use fastrand::Rng;

struct Variable {
    kind: String,
    name: String,
    assignable: bool,
    indent: usize,
}

#[derive(Default)]
pub struct Scope {
    variables: Vec<Variable>,
    /// The indentation and the total number of runs of each enclosing loop.
    loops: Vec<(usize, u32)>,
}

impl Scope {
    pub fn declare(&mut self, kind: &str, name: &str, assignable: bool, indent: usize) {
        let (kind, name) = (kind.to_owned(), name.to_owned());
        self.variables.push(Variable {
            kind,
            name,
            assignable,
            indent,
        });
    }

    pub fn repeat(&mut self, runs: u32, indent: usize) {
        self.loops.push((indent, runs));
    }

    /// Forgets what was declared further in than `indent`.
    pub fn leave(&mut self, indent: usize) {
        self.variables.retain(|variable| variable.indent <= indent);
        self.loops.retain(|&(inner, _)| inner <= indent);
    }

    pub fn runs(&self) -> u32 {
        self.loops.last().map_or(1, |&(_, runs)| runs)
    }

    /// Leans towards the innermost variables, since those are the loop's own.
    pub fn choose(&self, rng: &mut Rng, kind: &str, to_assign: bool) -> &str {
        let fits = |v: &&Variable| v.kind == kind && (v.assignable || !to_assign);
        let fitting: Vec<_> = self.variables.iter().filter(fits).collect();
        assert!(!fitting.is_empty(), "no variable is a {kind}");
        &fitting[below(rng, fitting.len()).max(below(rng, fitting.len()))].name
    }
}

/// Unlike `Rng::usize`, it draws the same numbers on 32-bit targets.
pub fn below(rng: &mut Rng, limit: usize) -> usize {
    rng.u32(..limit as u32) as usize
}
