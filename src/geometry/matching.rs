//! Choosing, among explanations that each claim a few things, those that gain most together.

/// The places of the chosen ones. No thing, of which there are so many, is claimed twice.
///
/// The best are taken first. Then any that is left out takes the place of its rivals, if it and
/// what can then be added gain more than they did.
pub fn best(explanations: &[(f32, Vec<usize>)], things: usize) -> Vec<usize> {
    let gain = |place: usize| explanations[place].0;
    let claims = |place: usize| explanations[place].1.iter().copied();
    let mut order = Vec::from_iter((0..explanations.len()).filter(|&place| gain(place) > 0.0));
    order.sort_by(|&a, &b| gain(b).total_cmp(&gain(a)));
    let (mut holders, mut claimants) = (vec![None; things], vec![Vec::new(); things]);
    order.iter().for_each(|&place| claims(place).for_each(|thing| claimants[thing].push(place)));

    let mut try_to_take = |place: usize| {
        let mut rivals = Vec::from_iter(claims(place).filter_map(|thing| holders[thing]));
        rivals.sort_unstable();
        rivals.dedup();
        let freed = || rivals.iter().flat_map(|&rival| claims(rival));
        let mut others = Vec::from_iter(freed().flat_map(|thing| &claimants[thing]).copied());
        others.sort_by(|&a, &b| gain(b).total_cmp(&gain(a)));
        let mut taken = vec![place];
        for other in others {
            let is_free = |thing: usize| {
                holders[thing].is_none_or(|holder| rivals.contains(&holder))
                    && !taken.iter().any(|&own| claims(own).any(|claimed| claimed == thing))
            };
            if claims(other).all(is_free) {
                taken.push(other);
            }
        }
        let total = |places: &[usize]| places.iter().map(|&place| gain(place)).sum::<f32>();
        // The margin is more than rounding, so no two choices take turns for ever.
        let is_better = total(&taken) > 1.0001 * total(&rivals);
        if is_better {
            freed().for_each(|thing| holders[thing] = None);
            taken.iter().for_each(|&own| claims(own).for_each(|thing| holders[thing] = Some(own)));
        }
        is_better
    };
    while order.iter().filter(|&&place| try_to_take(place)).count() > 0 {}
    order.retain(|&place| claims(place).all(|thing| holders[thing] == Some(place)));
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn two_good_explanations_beat_a_better_one_that_blocks_both() {
        let explanations =
            [(5.0, vec![0, 3]), (4.0, vec![0, 2]), (4.0, vec![1, 3]), (-1.0, vec![4])];
        assert_eq!(best(&explanations, 5), [1, 2]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn nothing_is_claimed_twice_and_nothing_could_be_added(
            all in prop::collection::vec((0.1_f32..9.0, prop::collection::btree_set(0_usize..12, 1..4)), 0..30)
        ) {
            let all = Vec::from_iter(all.into_iter().map(|(gain, claims)| (gain, Vec::from_iter(claims))));
            let mut counts = [0; 12];
            best(&all, 12).into_iter().flat_map(|place| &all[place].1).for_each(|&thing| counts[thing] += 1);
            prop_assert!(counts.iter().all(|&count| count < 2));
            prop_assert!(all.iter().all(|(_, claims)| claims.iter().any(|&thing| counts[thing] == 1)));
        }
    }
}
