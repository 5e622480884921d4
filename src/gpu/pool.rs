//! Buffers and textures that outlive a job, so that the next one like it allocates nothing.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wgpu::TextureFormat;

/// All that tells resources apart. Sizes are [rounded](rounded_up), so that similar jobs share them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Array(usize),
    Upload(usize),
    Readback(usize),
    Texture([usize; 3], TextureFormat),
}

impl Kind {
    fn bytes(self) -> usize {
        match self {
            Self::Array(bytes) | Self::Upload(bytes) | Self::Readback(bytes) => bytes,
            Self::Texture(size, format) => {
                size.iter().product::<usize>() * format.block_copy_size(None).unwrap_or(4) as usize
            }
        }
    }
}

/// The next of eight sizes per octave.
pub fn rounded_up(size: usize) -> usize {
    size.next_multiple_of(1 << size.max(8).ilog2().saturating_sub(3))
}

/// The resources of a device that no job holds.
#[derive(Debug)]
pub struct Pool<R>(Mutex<Stock<R>>);

#[derive(Debug)]
struct Stock<R> {
    /// The jobs begun so far.
    jobs: u64,
    /// Oldest first, each with the jobs that had begun when it came back.
    idle: Vec<(Kind, u64, R)>,
}

impl<R> Default for Pool<R> {
    fn default() -> Self {
        Self(Mutex::new(Stock { jobs: 0, idle: Vec::new() }))
    }
}

impl<R: Clone> Pool<R> {
    fn lock(&self) -> MutexGuard<'_, Stock<R>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin_job(&self) {
        self.lock().jobs += 1;
    }

    /// If there is none of this kind, it frees as many bytes of what earlier jobs have left. So it
    /// holds little more than its largest job needs.
    pub fn take(&self, kind: Kind) -> Option<R> {
        let Stock { jobs, idle } = &mut *self.lock();
        if let Some(place) = idle.iter().rposition(|(other, ..)| *other == kind) {
            return Some(idle.remove(place).2);
        }
        let mut wanted = kind.bytes();
        idle.retain(|(other, returned, _)| {
            let stays = wanted == 0 || returned == jobs;
            wanted = if stays { wanted } else { wanted.saturating_sub(other.bytes()) };
            stays
        });
        None
    }

    pub fn clear(&self) {
        self.lock().idle.clear();
    }

    pub fn lease(self: &Arc<Self>, kind: Kind, resource: R) -> Lease<R> {
        Lease(Arc::new(Leased { kind, resource, pool: self.clone(), is_ready: true.into() }))
    }
}

/// A resource that goes back to its pool when the last clone is dropped.
#[derive(Clone, Debug)]
pub struct Lease<R: Clone>(Arc<Leased<R>>);

#[derive(Debug)]
struct Leased<R: Clone> {
    kind: Kind,
    resource: R,
    pool: Arc<Pool<R>>,
    is_ready: AtomicBool,
}

impl<R: Clone> Lease<R> {
    /// Says whether another job could take it as it is. If not, it is freed in the end.
    pub fn set_ready(&self, is_ready: bool) {
        self.0.is_ready.store(is_ready, Ordering::Release);
    }

    /// Whether no other clone is left.
    pub fn is_spent(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

impl<R: Clone> Deref for Lease<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.0.resource
    }
}

impl<R: Clone> Drop for Leased<R> {
    fn drop(&mut self) {
        if *self.is_ready.get_mut() {
            let Stock { jobs, idle } = &mut *self.pool.lock();
            idle.push((self.kind, *jobs, self.resource.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_reuses_what_the_last_one_left_and_frees_what_it_replaces() {
        let pool = Arc::<Pool<char>>::default();
        drop(
            [(100, 'a'), (200, 'b'), (300, 'c')]
                .map(|(bytes, name)| pool.lease(Kind::Array(bytes), name)),
        );
        assert_eq!(pool.take(Kind::Array(250)), None);
        pool.begin_job();
        assert_eq!(pool.take(Kind::Array(100)), Some('a'));
        assert_eq!(pool.take(Kind::Array(150)), None);
        assert_eq!([300, 200].map(|bytes| pool.take(Kind::Array(bytes))), [Some('c'), None]);
    }

    #[test]
    fn rounding_wastes_at_most_an_eighth() {
        assert!((1..5000).all(|size| (size..=size + size / 8).contains(&rounded_up(size))));
    }
}
