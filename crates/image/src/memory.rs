//! Room for large arrays. Running out of it is an error, not an abort.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// Asking the system takes about a millisecond, so less than this is taken without asking.
const WORTH_ASKING: u64 = 64 << 20;

/// More memory was needed than the system would give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "it needs about {} MB more memory, and less is free; \
     crop the image, or use a machine with more",
    bytes.div_ceil(1_000_000)
)]
pub struct OutOfMemory {
    /// What was asked for.
    pub bytes: u64,
}

/// Fails unless so many more bytes can be had.
///
/// A limit on the address space makes an allocation fail. A full machine or container does not:
/// there the process is killed once it writes to the memory. So both are asked.
pub fn ensure(bytes: u64) -> Result<(), OutOfMemory> {
    probe(bytes)?;
    let is_free = bytes < WORTH_ASKING || free_bytes().is_none_or(|free| bytes <= free);
    if is_free { Ok(()) } else { Err(OutOfMemory { bytes }) }
}

/// Fails unless an allocation of this size succeeds, which is all that untouched memory needs.
pub fn probe(bytes: u64) -> Result<(), OutOfMemory> {
    let mut trial = Vec::<u8>::new();
    let outcome = trial.try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX));
    // An allocation that nothing reads could be optimised away.
    std::hint::black_box(trial);
    outcome.map_err(|_| OutOfMemory { bytes })
}

/// What the machine and the process's control group have left, with swap and the file cache.
fn free_bytes() -> Option<u64> {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::everything());
    let (mut system, own) =
        (System::new_with_specifics(memory).ok()?, sysinfo::get_current_pid().ok()?);
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing);
    let in_group = system.process(own)?.cgroup_limits().map_or(u64::MAX, |group| {
        group.total_memory.saturating_sub(group.rss).saturating_add(group.free_swap)
    });
    // Other systems compress memory or grow their swap on demand, so their figure is no limit.
    cfg!(target_os = "linux").then(|| in_group.min(system.available_memory() + system.free_swap()))
}

/// Hands freed memory back to the system, now and from now on.
///
/// glibc keeps what each thread has freed for that thread alone. On eight threads, a batch whose
/// images need 440 MB one after another would come to hold 995 MB.
#[allow(unsafe_code, reason = "the request has no safe form")]
pub fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these take no pointer, and touch only memory that is free.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
        // Setting either threshold freezes both, so this one gets the most that it would rise to.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::malloc_trim(0);
    }
}

/// Keeps the allocator's reservations to an eighth of a limited address space, as clusters set.
///
/// glibc reserves 64 MiB for each thread, which would leave too little for images and for threads.
#[allow(unsafe_code, reason = "the requests have no safe form")]
pub fn suit_address_limit() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the only pointer is to a local of the right type.
    unsafe {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        libc::getrlimit(libc::RLIMIT_AS, &mut limit);
        if limit.rlim_cur != libc::RLIM_INFINITY {
            libc::mallopt(libc::M_ARENA_MAX, (limit.rlim_cur >> 29).clamp(1, 1024) as libc::c_int);
        }
    }
}

/// Zeros that take up no memory until they are written to.
pub fn zeroed<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut vector = sparse(count)?;
    prefer_huge_pages(&mut vector);
    Ok(vector)
}

/// The same in small pages, for when few will be.
pub(crate) fn sparse<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>, OutOfMemory> {
    let bytes = (count as u64).saturating_mul(size_of::<T>() as u64);
    bytemuck::allocation::try_zeroed_vec(count).map_err(|()| OutOfMemory { bytes })
}

/// Reading an uncompressed scan is mostly page faults. With pages of 2 MiB, which Linux often
/// gives only on request, 157 MB take 24 ms of processor time instead of 80.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "the request has no safe form for the heap")]
fn prefer_huge_pages<T>(items: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = items.as_mut_ptr().cast::<libc::c_void>();
    let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
    let length = size_of_val(items).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within `items`, and this advice changes no contents.
        unsafe { libc::madvise(start.byte_add(skipped), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}
