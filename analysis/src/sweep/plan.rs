//! Checks points, gives each its key, and simulates those that have no result.

use super::key::{self, Executable};
use super::points::Point;
use super::store::Store;
use super::traces::{self, SharedTrace};
use super::{Event, Options, record};
use crate::run::RunOptions;
use crate::{Error, Result, parallel};
use blake3::Hash;
use std::collections::HashSet;
use std::num::NonZeroUsize;

/// A point whose config resolves and whose trace loads.
pub struct Job<'a> {
    pub point: Point<'a>,
    /// Its row in `results.csv`.
    pub index: usize,
    pub key: Hash,
    trace: usize,
}

pub struct Plan<'a> {
    pub jobs: Vec<Job<'a>>,
    pub executable: Executable,
    traces: Vec<SharedTrace<'a>>,
}

impl<'a> Plan<'a> {
    /// Checks points, each with its index.
    pub fn new(
        points: impl Iterator<Item = (usize, Point<'a>)>,
        options: &Options,
    ) -> Result<Self> {
        let (indices, points): (Vec<_>, Vec<_>) = points.unzip();
        let executable = Executable::current()?;
        options.tell(Event::Started("Checking configs"));
        let configs = parallel::map(&points, options.threads(), |point| {
            options.tell(Event::Advanced(1.0 / points.len() as f64));
            let hash =
                || key::of_configs([point.config()?].iter().chain(&point.reference_config()?));
            hash().map_err(|error| Error::new(format!("{error}\n  at the point {point}")))
        })?;
        options.tell(Event::Started("Loading traces"));
        let progress = |share| options.tell(Event::Advanced(share));
        let (traces, trace_indices) =
            traces::load_all(&points, traces::KEPT_BYTES, options.threads(), &progress)?;
        let job = |at: usize| {
            let trace = trace_indices[at];
            let key = key::of_point(&executable, traces[trace].content.hash, configs[at]);
            Job { point: points[at], index: indices[at], key, trace }
        };
        Ok(Self { jobs: (0..points.len()).map(job).collect(), executable, traces })
    }

    /// Simulates the jobs that the store lacks, and returns how many those were.
    pub fn simulate(&self, jobs: &[&Job], store: &Store, options: &Options) -> Result<usize> {
        // Points that resolve alike share a result.
        let mut keys = HashSet::new();
        let mut missing: Vec<_> =
            jobs.iter().filter(|job| keys.insert(job.key) && !store.has(job.key)).collect();
        missing.sort_by_key(|job| job.trace);
        missing.iter().for_each(|job| self.traces[job.trace].reserve());

        options.tell(Event::Started("Simulating"));
        let progress = |share| options.tell(Event::Advanced(share / missing.len() as f64));
        // Threads that have no point of their own take frames.
        let threads = NonZeroUsize::new(options.threads().get().div_ceil(missing.len().max(1)));
        let run_options = RunOptions { threads, progress: Some(&progress) };
        parallel::map(&missing, options.threads(), |job| {
            let (config, reference) = (job.point.config()?, job.point.reference_config()?);
            let trace = self.traces[job.trace].take()?;
            let record = record::simulate(&trace, &config, reference.as_ref(), &run_options);
            if let Err(cause) = &record {
                options.tell(Event::Note(&format!("failed: {}: {cause}", job.point)));
            }
            store.put(job.key, &record)
        })?;
        Ok(missing.len())
    }
}
