//! Where the geometry stage gets its chunks: from this thread as it needs them, or from a second
//! one that runs ahead.

use crate::gpu::{Options, Shared};
use crate::work::DrawState;
use crate::work::geometry::{Chunker, Next, ShadedBatches};
use crossbeam_channel::{Receiver, Sender};
use fearless_simd::Simd;
use fragsim_shader::dispatch;
use std::thread::Scope;

/// A pass with fewer primitives is done sooner than a thread is started.
const LEAST_PRIMITIVES: u64 = 2048;

/// Chunks travel in parcels, so that the threads seldom wake each other.
const PARCEL_CHUNKS: usize = 8;
const PARCELS_AHEAD: usize = 4;

pub enum ChunkSource<'a> {
    Here(Box<Chunker<'a>>),
    Ahead {
        parcels: Receiver<Vec<Next>>,
        parcel: std::vec::IntoIter<Next>,
        /// Takes memory back, to be used again.
        spent: Sender<ShadedBatches>,
    },
}

impl<'a> ChunkSource<'a> {
    pub fn new<'scope>(
        scope: &'scope Scope<'scope, '_>,
        shared: &Shared<'a>,
        options: &Options,
    ) -> Self
    where
        'a: 'scope,
    {
        let here = || Self::Here(Box::new(Chunker::new(shared)));
        let draws = shared.draws;
        let primitives: u64 = draws.iter().map(|state| state.draw.geometry.primitives()).sum();
        // What a vertex shader reads must not change during the pass.
        let may_store = |state: &DrawState| {
            state.plan.effects.has_side_effects || state.vertex.code.executable.runs_alone()
        };
        if !options.geometry_thread || primitives < LEAST_PRIMITIVES || draws.iter().any(may_store)
        {
            return here();
        }
        let (mut chunker, mut buffers) = (Chunker::new(shared), shared.buffers.to_vec());
        let (level, mut executor) = (options.simd, options.executor(shared.config));
        let (sender, parcels) = crossbeam_channel::bounded(PARCELS_AHEAD);
        let (spent, returned) = crossbeam_channel::unbounded();
        let run_ahead = move || {
            let (mut draws, mut parcel) = (draws, Vec::new());
            while let [state, later @ ..] = draws {
                let spare = returned.try_recv().unwrap_or_default();
                let next = dispatch!(level, simd => chunker.next(simd, state, &mut executor, &mut buffers, spare));
                draws = match next {
                    Ok(Some(_)) => draws,
                    Ok(None) => later,
                    Err(_) => &[],
                };
                parcel.push(next);
                let is_ready = parcel.len() == PARCEL_CHUNKS || draws.is_empty();
                if is_ready && sender.send(std::mem::take(&mut parcel)).is_err() {
                    return;
                }
            }
        };
        match std::thread::Builder::new().spawn_scoped(scope, run_ahead) {
            Ok(_) => Self::Ahead { parcels, parcel: Vec::new().into_iter(), spent },
            Err(_) => here(),
        }
    }

    /// `spare` is memory that an earlier chunk no longer needs.
    #[inline(always)]
    pub fn next<S: Simd>(
        &mut self,
        simd: S,
        draw: usize,
        spare: Option<ShadedBatches>,
        shared: &mut Shared,
    ) -> Next {
        match self {
            Self::Here(chunker) => {
                let (state, spare) = (&shared.draws[draw], spare.unwrap_or_default());
                chunker.next(simd, state, shared.executor, shared.buffers, spare)
            }
            Self::Ahead { parcels, parcel, spent } => {
                spare.into_iter().for_each(|spare| _ = spent.send(spare));
                loop {
                    match parcel.next() {
                        Some(next) => return next,
                        None => {
                            *parcel = parcels.recv().expect("every draw's end is sent").into_iter()
                        }
                    }
                }
            }
        }
    }
}
