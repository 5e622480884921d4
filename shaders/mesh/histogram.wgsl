// Histograms of intensities, in the tallies. Counts are integers, so their order does not matter.

fn count_samples(which: u32, samples: vec4f, is_counted: vec4<bool>) {
    let bins = min(vec4u(bin_position(samples)), vec4(BINS - 1u));
    for (var i = 0u; i < 4u; i++) {
        if is_counted[i] && samples[i] > PRESENT {
            atomicAdd(&tallies[which * THREADS + bins[i]], 1u);
        }
    }
}

// The count in this thread's bin, blurred over about a bin, as a share of the total.
fn density(count: u32) -> f32 {
    let samples = total_in_workgroup(vec4(f32(count))).x;
    counts[thread] = count;
    workgroupBarrier();
    var weights = array(1.0, 6.0, 15.0, 20.0, 15.0, 6.0, 1.0);
    var sum = 0.0;
    for (var tap = 0u; tap < 7u; tap++) {
        sum += weights[tap] * f32(counts[clamp(thread + tap, 3u, BINS + 2u) - 3u]);
    }
    return sum / (64.0 * max(samples, 1.0));
}
