//! Whether the quads of each primitive, and of the draw, arrive at each site alike.

use super::DerivativeScope;
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

/// What some quads did at one site. Joining these in any order gives the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Arrivals {
    /// A hash of the first quad's arrivals, which the others share unless they differ.
    signature: Option<u64>,
    differ: bool,
    terminated: bool,
}

impl Arrivals {
    pub fn of(signature: u64, terminated: bool) -> Self {
        Self { signature: Some(signature), differ: false, terminated }
    }

    fn join(&mut self, other: Self) {
        self.differ |=
            other.differ || self.signature.zip(other.signature).is_some_and(|(a, b)| a != b);
        self.signature = self.signature.or(other.signature);
        self.terminated |= other.terminated;
    }
}

/// [`Arrivals`] for each site. Primitives that behave alike share one.
type Pattern = Arc<[Arrivals]>;

#[derive(Clone, Debug)]
pub(super) struct Agreement {
    primitives: HashMap<u64, Pattern>,
    patterns: HashSet<Pattern>,
    /// The last pattern stored, which the next primitive will most likely share.
    latest: Pattern,
    /// The primitive whose quads are being added, and what they did.
    open: Option<u64>,
    added: Vec<Arrivals>,
    /// For each site, the join of all quads, and of the primitives whose own quads differ.
    totals: Vec<[Arrivals; 2]>,
}

impl Agreement {
    pub fn new(sites: usize) -> Self {
        Self {
            primitives: HashMap::default(),
            patterns: HashSet::default(),
            latest: Pattern::default(),
            open: None,
            added: vec![Arrivals::default(); sites],
            totals: vec![Default::default(); sites],
        }
    }

    /// Names the primitive of the quads that follow.
    #[inline]
    pub fn open(&mut self, primitive: u64) {
        if self.open != Some(primitive) {
            self.close();
            self.open = Some(primitive);
        }
    }

    #[inline]
    pub fn add(&mut self, site: usize, quad: Arrivals) {
        self.added[site].join(quad);
    }

    fn close(&mut self) {
        let Some(primitive) = self.open.take() else { return };
        let stored = self.primitives.entry(primitive).or_default();
        self.added.iter_mut().zip(stored.iter()).for_each(|(added, &known)| added.join(known));
        for (&added, [draw, broken]) in self.added.iter().zip(&mut self.totals) {
            draw.join(added);
            if added.differ {
                broken.join(added);
            }
        }
        if *self.latest != self.added {
            self.latest = self.patterns.get(&self.added[..]).cloned().unwrap_or_else(|| {
                let pattern = Pattern::from(&self.added[..]);
                self.patterns.insert(pattern.clone());
                pattern
            });
        }
        *stored = self.latest.clone();
        self.added.fill(Arrivals::default());
    }

    /// For each site, the narrowest scope broken, and whether a lane had terminated there.
    pub fn finish(mut self) -> impl Iterator<Item = Option<(DerivativeScope, bool)>> {
        self.close();
        self.totals.into_iter().map(|[draw, primitives]| {
            let scopes = [(DerivativeScope::Primitive, primitives), (DerivativeScope::Draw, draw)];
            let broken = scopes.into_iter().find(|(_, arrivals)| arrivals.differ);
            broken.map(|(scope, arrivals)| (scope, arrivals.terminated))
        })
    }
}
