//! Room for samples. Running out of it is an error, not an abort.

use super::Result;
use crate::io::ErrorKind;

/// Zeros that take up no memory until they are written to.
pub fn zeroed<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>> {
    let mut vector = bytemuck::allocation::try_zeroed_vec(count).map_err(|()| out_of_memory())?;
    prefer_huge_pages(&mut vector);
    Ok(vector)
}

/// Makes room for `count` more items.
pub fn reserve<T>(vector: &mut Vec<T>, count: usize) -> Result<()> {
    let is_first = vector.capacity() == 0;
    vector.try_reserve(count).map_err(|_| out_of_memory())?;
    if is_first {
        prefer_huge_pages(vector.spare_capacity_mut());
    }
    Ok(())
}

/// Whether all bytes are zero.
pub fn is_blank(bytes: &[u8]) -> bool {
    bytes.chunks(4096).all(|part| part.iter().fold(0, |any, byte| any | byte) == 0)
}

fn out_of_memory() -> ErrorKind {
    ErrorKind::Os(std::io::ErrorKind::OutOfMemory.into())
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
