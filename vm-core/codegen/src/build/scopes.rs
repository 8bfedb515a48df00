//! The dominator tree, which grows as the code is built. What is noted in a scope holds in those beneath it.

/// A stretch of code that has one way in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Scope(u32);

#[derive(Clone, Copy)]
struct Node {
    parent: Scope,
    depth: u32,
}

/// The default scope is the root, in which nothing is noted.
#[derive(Default)]
pub(super) struct Scopes {
    nodes: Vec<Node>,
    /// From the root down to the current one.
    path: Vec<Scope>,
}

impl Scopes {
    pub fn reset(&mut self) {
        let root = Node {
            parent: Scope(0),
            depth: 0,
        };
        self.nodes.clear();
        self.nodes.push(root);
        self.path.clear();
        self.path.push(Scope(0));
    }

    fn node(&self, scope: Scope) -> Node {
        self.nodes[scope.0 as usize]
    }

    pub fn add(&mut self, parent: Scope) -> Scope {
        let depth = self.node(parent).depth + 1;
        self.nodes.push(Node { parent, depth });
        Scope(self.nodes.len() as u32 - 1)
    }

    /// Makes `scope` the current one.
    pub fn enter(&mut self, mut scope: Scope) {
        let len = self.node(scope).depth as usize + 1;
        self.path.resize(len, Scope(0));
        while !self.dominates(scope) {
            let Node { parent, depth } = self.node(scope);
            self.path[depth as usize] = scope;
            scope = parent;
        }
    }

    /// Whether every way to the current scope passes this one.
    #[inline]
    pub fn dominates(&self, scope: Scope) -> bool {
        self.path.get(self.node(scope).depth as usize) == Some(&scope)
    }

    /// The innermost scope that dominates both.
    pub fn common(&self, mut a: Scope, mut b: Scope) -> Scope {
        while a != b {
            let newer = if a.0 > b.0 { &mut a } else { &mut b };
            *newer = self.node(*newer).parent;
        }
        a
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_scopes_above_the_current_one_dominate_it() {
        let mut scopes = Scopes::default();
        scopes.reset();
        let top = scopes.add(Scope::default());
        let [left, right] = [(); 2].map(|()| scopes.add(top));
        let [under_left, under_right] = [left, right].map(|parent| scopes.add(parent));
        let all = [top, left, right, under_left, under_right];
        for (current, expected) in [
            (under_left, [true, true, false, true, false]),
            (under_right, [true, false, true, false, true]),
            (left, [true, true, false, false, false]),
        ] {
            scopes.enter(current);
            assert_eq!(all.map(|scope| scopes.dominates(scope)), expected);
        }
        assert!(scopes.common(under_left, right) == top);
    }
}
