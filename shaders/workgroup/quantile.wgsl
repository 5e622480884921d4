// Quantiles over a workgroup's values, found a byte at a time. They overwrite the first tally.
//
//     for (var shift = begin_selection(); shift >= 0; shift = select_byte(shift, share)) {
//         offer(value, shift); // each value that counts
//     }
//     return selected();

// The byte in which the wanted value lies, and its rank among the values that have that byte.
var<workgroup> chosen: vec2u;
// The bytes of its key that are known, its rank among the values that share them, and all values.
var<private> known_bytes: u32;
var<private> wanted_rank: u32;
var<private> offered: u32;

fn begin_selection() -> i32 {
    known_bytes = 0u;
    atomicStore(&tallies[thread], 0u);
    workgroupBarrier();
    return 24;
}

fn offer(value: f32, shift: i32) {
    // Integers in the order of the values.
    let bits = bitcast<u32>(value);
    let key = bits ^ select(0x80000000u, NONE, bits >= 0x80000000u);
    if (key ^ known_bytes) >> u32(shift) < 256u {
        atomicAdd(&tallies[(key >> u32(shift)) & 255u], 1u);
    }
}

fn select_byte(shift: i32, share: f32) -> i32 {
    workgroupBarrier();
    let own = atomicExchange(&tallies[thread], 0u);
    let ranks = scan_in_workgroup(own);
    if shift == 24 {
        offered = ranks.total;
        wanted_rank = min(u32(f32(offered) * share), offered - 1u);
    }
    if wanted_rank - ranks.before < own {
        chosen = vec2(thread, wanted_rank - ranks.before);
    }
    workgroupBarrier();
    known_bytes |= chosen.x << u32(shift);
    wanted_rank = chosen.y;
    return shift - 8;
}

// 0 if no value was offered.
fn selected() -> f32 {
    return select(0.0, bitcast<f32>(known_bytes ^ select(NONE, 0x80000000u, known_bytes >= 0x80000000u)), offered > 0u);
}

// Of up to four values per thread.
fn quantile(values: vec4f, is_counted: vec4<bool>, share: f32) -> f32 {
    for (var shift = begin_selection(); shift >= 0; shift = select_byte(shift, share)) {
        for (var i = 0u; i < 4u; i++) {
            if is_counted[i] {
                offer(values[i], shift);
            }
        }
    }
    return selected();
}

fn present(samples: vec4f) -> vec4<bool> {
    return samples > vec4(PRESENT);
}

// The median distance of the samples from a level.
fn deviation(samples: vec4f, level: f32) -> f32 {
    return quantile(abs(samples - level), present(samples), 0.5);
}
