//! Shares the vertices of a large mesh out among threads.
//!
//! The parts, and the order in which their results are merged, follow from the number of vertices
//! alone. So no result depends on the number of threads.

use fearless_simd::Simd;
use std::ops::Range;

/// A mesh of up to this many vertices is one part: waking other threads would take as long as its work.
pub const MOST_UNDIVIDED: usize = 6000;
/// A larger one is halved until its parts have no more than this.
const MOST_IN_PART: usize = 1024;

/// What a part's work is compiled for.
pub trait InstructionSet: Copy + Sync {
    fn run<R>(self, work: impl FnOnce() -> R) -> R;
}

impl<S: Simd> InstructionSet for S {
    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        self.vectorize(work)
    }
}

/// For work on one vertex at a time, which wider instructions only slow down.
#[derive(Clone, Copy)]
pub struct Scalar;

impl InstructionSet for Scalar {
    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// What a part may write: slices with an entry per vertex.
pub trait Divisible: Send + Sized {
    fn divided(self, at: usize) -> (Self, Self);
}

impl Divisible for () {
    fn divided(self, _: usize) -> (Self, Self) {
        ((), ())
    }
}

impl<T: Send> Divisible for &mut [T] {
    fn divided(self, at: usize) -> (Self, Self) {
        self.split_at_mut(at)
    }
}

impl<A: Divisible, B: Divisible> Divisible for (A, B) {
    fn divided(self, at: usize) -> (Self, Self) {
        let ((a, later_a), (b, later_b)) = (self.0.divided(at), self.1.divided(at));
        ((a, b), (later_a, later_b))
    }
}

impl<T: Send, const N: usize> Divisible for [&mut [T]; N] {
    fn divided(mut self, at: usize) -> (Self, Self) {
        let first = self.each_mut().map(|slice| slice.split_off_mut(..at).unwrap_or_default());
        (first, self)
    }
}

/// Calls `work` with the vertices of each part and its share of `data`, and merges the results in
/// order. Parts begin at whole SIMD vectors, and `work` must be inlined to be compiled for them.
pub fn reduce_parts<S: InstructionSet, D: Divisible, R: Send>(
    set: S,
    count: usize,
    data: D,
    work: impl Fn(Range<usize>, D) -> R + Sync,
    merge: impl Fn(R, R) -> R + Sync,
) -> R {
    let most = if count > MOST_UNDIVIDED { MOST_IN_PART } else { count };
    halve(set, (0..count, most), data, &work, &merge)
}

/// The same for work that has no result.
pub fn for_parts<S: InstructionSet, D: Divisible>(
    set: S,
    count: usize,
    data: D,
    work: impl Fn(Range<usize>, D) + Sync,
) {
    reduce_parts(set, count, data, work, |(), ()| ());
}

/// Makes a vector hold a value for each vertex.
#[inline(always)]
pub fn fill<S: InstructionSet, T: Send + Clone + Default>(
    set: S,
    count: usize,
    values: &mut Vec<T>,
    value: impl Fn(usize) -> T + Sync,
) {
    values.resize(count, T::default());
    for_parts(
        set,
        count,
        &mut values[..],
        #[inline(always)]
        |range, values| {
            for (index, out) in range.zip(values) {
                *out = value(index);
            }
        },
    );
}

/// What some of the vertices give, in order.
#[inline(always)]
pub fn gather<S: InstructionSet, T: Send>(
    set: S,
    count: usize,
    give: impl Fn(usize, &mut Vec<T>) + Sync,
) -> Vec<T> {
    reduce_parts(
        set,
        count,
        (),
        #[inline(always)]
        |range, ()| {
            let mut given = Vec::new();
            for index in range {
                give(index, &mut given);
            }
            given
        },
        joined,
    )
}

pub fn joined<T>(mut first: Vec<T>, second: Vec<T>) -> Vec<T> {
    first.extend(second);
    first
}

fn halve<S: InstructionSet, D: Divisible, R: Send>(
    set: S,
    (range, most): (Range<usize>, usize),
    data: D,
    work: &(impl Fn(Range<usize>, D) -> R + Sync),
    merge: &(impl Fn(R, R) -> R + Sync),
) -> R {
    if range.len() <= most {
        return set.run(
            #[inline(always)]
            || work(range, data),
        );
    }
    let half = (range.len() / 2).next_multiple_of(64);
    let (middle, (first, second)) = (range.start + half, data.divided(half));
    let (first, second) = rayon::join(
        || halve(set, (range.start..middle, most), first, work, merge),
        || halve(set, (middle..range.end, most), second, work, merge),
    );
    merge(first, second)
}
