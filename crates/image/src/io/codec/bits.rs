//! Samples that are no whole number of bytes.

/// Spreads a row of samples of up to 16 bits, packed with the high bits first, to one byte each or,
/// beyond 8 bits, to two in the machine's order.
pub fn unpack(packed: &[u8], bits: usize, row: &mut [u8]) {
    let (mut bytes, mut held, mut count) = (packed.iter(), 0_u32, 0);
    for place in row.chunks_exact_mut(bits.div_ceil(8)) {
        while count < bits {
            (held, count) = (held << 8 | u32::from(*bytes.next().unwrap_or(&0)), count + 8);
        }
        count -= bits;
        let sample = held >> count & ((1 << bits) - 1);
        match place {
            [byte] => *byte = sample as u8,
            _ => place.copy_from_slice(&(sample as u16).to_ne_bytes()),
        }
    }
}
