// Quantiles of up to four values per thread, found a byte at a time.

// The byte in which the wanted value lies, and its rank among the values that have that byte.
var<workgroup> chosen: vec2u;

// A quantile of the values that count; 0 if none does. It overwrites the first tally.
fn quantile(values: vec4f, is_counted: vec4<bool>, share: f32) -> f32 {
    // Integers in the order of the values.
    let bits = bitcast<vec4u>(values);
    let keys = bits ^ select(vec4(0x80000000u), vec4(NONE), bits >= vec4(0x80000000u));
    var is_left = is_counted;
    var found = 0u;
    var rank = 0u;
    var count = 0u;
    for (var shift = 24; shift >= 0; shift -= 8) {
        let bytes = (keys >> vec4(u32(shift))) & vec4(255u);
        atomicStore(&tallies[thread], 0u);
        workgroupBarrier();
        for (var i = 0u; i < 4u; i++) {
            if is_left[i] {
                atomicAdd(&tallies[bytes[i]], 1u);
            }
        }
        workgroupBarrier();
        let own = atomicLoad(&tallies[thread]);
        let ranks = scan_in_workgroup(own);
        if shift == 24 {
            count = ranks.total;
            rank = min(u32(f32(count) * share), count - 1u);
        }
        if rank - ranks.before < own {
            chosen = vec2(thread, rank - ranks.before);
        }
        workgroupBarrier();
        found |= chosen.x << u32(shift);
        rank = chosen.y;
        is_left &= bytes == vec4(chosen.x);
    }
    let value = bitcast<f32>(found ^ select(NONE, 0x80000000u, found >= 0x80000000u));
    return select(0.0, value, count > 0u);
}

fn present(samples: vec4f) -> vec4<bool> {
    return samples > vec4(PRESENT);
}

// The median distance of the samples from a level.
fn deviation(samples: vec4f, level: f32) -> f32 {
    return quantile(abs(samples - level), present(samples), 0.5);
}
