use ndarray::{ArrayView2, array};

use super::*;
use crate::simd::levels;

fn uniform<T: Real>(rng: &mut fastrand::Rng, count: usize, low: f64, high: f64) -> Vec<T> {
    (0..count).map(|_| T::of(low + (high - low) * rng.f64())).collect()
}

fn rows<T>(values: &[T], columns: usize) -> ArrayView2<'_, T> {
    ArrayView2::from_shape((values.len() / columns, columns), values).unwrap()
}

fn check<T: Real>(components: usize, dimensions: usize, count: usize, tolerance: f64) {
    let rng = &mut fastrand::Rng::with_seed(1);
    let weights = vec![T::of(1.0 / components as f64); components];
    let means = uniform::<T>(rng, components * dimensions, 99.0, 101.0);
    let variances = uniform::<T>(rng, means.len(), 0.3, 2.0);
    let frames = uniform::<T>(rng, count * dimensions, 98.0, 102.0);
    let (mut likelihoods, mut posteriors) = (Vec::new(), Vec::new());
    let (mut counts, mut first) = (vec![0.0; components], vec![0.0; means.len()]);
    let mut second = first.clone();
    for frame in frames.chunks(dimensions) {
        let deviation = |i: usize| frame[i % dimensions].into() - means[i].into();
        let mut densities: Vec<f64> = weights.iter().map(|&w| w.into()).collect();
        for (i, variance) in variances.iter().map(|&v| v.into()).enumerate() {
            let height = (-0.5 * deviation(i).powi(2) / variance).exp();
            densities[i / dimensions] *= height / (std::f64::consts::TAU * variance).sqrt();
        }
        let sum: f64 = densities.iter().sum();
        likelihoods.push(sum.ln());
        posteriors.extend(densities.iter().map(|density| density / sum));
        (0..components).for_each(|k| counts[k] += densities[k] / sum);
        for i in 0..means.len() {
            first[i] += densities[i / dimensions] / sum * deviation(i);
            second[i] += densities[i / dimensions] / sum * deviation(i).powi(2);
        }
    }
    let wide = |values: &[T]| values.iter().map(|&x| x.into()).collect::<Vec<f64>>();
    let [frames, means, variances] = [&frames, &means, &variances].map(|x| rows(x, dimensions));
    for (name, level) in levels() {
        let close = |found: &[f64], wanted: &[f64]| {
            assert_eq!(found.len(), wanted.len());
            for (x, y) in found.iter().zip(wanted) {
                assert!((x - y).abs() < tolerance * y.abs().max(1.0), "{name}: {x} against {y}");
            }
        };
        let model = Mixture { level, ..Mixture::new(&weights, means, variances).unwrap() };
        let sums = model.statistics(frames, true).unwrap();
        let (mut found, mut labels) = (vec![T::default(); posteriors.len()], vec![0; count]);
        model.log_likelihoods(frames, &mut found[..count]).unwrap();
        close(&wide(&found[..count]), &likelihoods);
        model.posteriors(frames, &mut found).unwrap();
        close(&wide(&found), &posteriors);
        model.labels(frames, &mut labels).unwrap();
        close(&[sums.log_likelihood], &[likelihoods.iter().sum()]);
        close(&sums.counts, &counts);
        close(sums.first.as_slice().unwrap(), &first);
        close(sums.second.as_slice().unwrap(), &second);
        close(model.statistics(frames, false).unwrap().first.as_slice().unwrap(), &first);
        for (row, label) in posteriors.chunks(components).zip(labels) {
            assert!(row.iter().all(|&p| p <= row[label as usize] + tolerance), "{name}");
        }
    }
}

#[test]
fn mixtures_match_f64_at_every_level() {
    for (components, dimensions, count) in [(1, 1, 1), (5, 3, 5000), (37, 39, 333), (18, 70, 65)] {
        check::<f32>(components, dimensions, count, 2e-4);
        check::<f64>(components, dimensions, count, 1e-11);
    }
}

#[test]
fn centres_take_their_nearest_frames_at_every_level() {
    for (_, level) in levels() {
        let model = Mixture { level, ..Mixture::centres(rows(&[0f32, 10.0, 10.0], 1)).unwrap() };
        let sums = model.statistics(rows(&[1.0, 2.0, 7.0], 1), true).unwrap();
        assert_eq!((sums.counts, sums.first), (vec![2.0, 1.0, 0.0], array![[3.0], [-3.0], [0.0]]));
        assert_eq!(sums.log_likelihood, -14.0);
    }
}

#[test]
fn shortlists_hold_the_near_components_and_give_the_full_sums_at_every_level() {
    let rng = &mut fastrand::Rng::with_seed(3);
    // Sorted frames along a line of 40 means, so that a block is near only a few of them.
    let frames: Vec<f32> = (0..3001).map(|f| f as f32 / 25.0 + rng.f32()).collect();
    let (frames, spreads) = (rows(&frames, 1), [1.0; 40]);
    let means = |shift: f32| (0..40).map(|k| 3.0 * k as f32 + shift).collect::<Vec<_>>();
    for (name, level) in levels() {
        let model = |shift| {
            let means = means(shift);
            let built = Mixture::new(&[0.025; 40], rows(&means, 1), rows(&spreads, 1));
            Mixture { level, ..built.unwrap() }
        };
        let mut lists = Shortlists::new(3001, 40, 18.0).unwrap();
        assert!(model(0.0).pruned_statistics(frames, true, &mut lists, &[false; 39]).is_err());
        // The last shift takes every component off its lists, so it has to be announced.
        for (shift, moved) in [(0.0, false), (0.2, false), (-30.0, true)] {
            let pruned = model(shift).pruned_statistics(frames, true, &mut lists, &[moved; 40]);
            let (pruned, full) = (pruned.unwrap(), model(shift).statistics(frames, true).unwrap());
            assert!((pruned.log_likelihood - full.log_likelihood).abs() < 1e-3, "{name}");
            assert!((pruned.second - full.second).iter().all(|error| error.abs() < 1e-3), "{name}");
            assert!(lists.lists.iter().all(|list| (1..=6).contains(&list.count_ones())), "{name}");
        }
    }
}

#[test]
fn frames_of_another_width_are_refused_even_if_their_values_would_fill_whole_rows() {
    let model = Mixture::centres(rows(&[0f32; 4], 2)).unwrap();
    assert!(model.statistics(rows(&[0.0; 6], 3), false).is_err());
}

/// Greedy k-means++ with every distance computed.
fn plain_seeding(frames: ArrayView2<f64>, draws: ArrayView2<f64>) -> Vec<usize> {
    let nearer = |nearest: &[f64], centre: usize| -> Vec<f64> {
        let squares = (&frames - &frames.row(centre)).pow2();
        squares.outer_iter().zip(nearest).map(|(row, least)| row.sum().min(*least)).collect()
    };
    let (mut chosen, mut nearest) = (vec![0], nearer(&vec![f64::MAX; frames.nrows()], 0));
    for row in draws.outer_iter() {
        let mut running = nearest.clone();
        (1..running.len()).for_each(|f| running[f] += running[f - 1]);
        let drawn = |draw| running.partition_point(|&sum| sum < draw * running[running.len() - 1]);
        let left = |&centre: &usize| nearer(&nearest, centre).iter().sum::<f64>();
        let best = row.iter().map(drawn).min_by(|a, b| left(a).total_cmp(&left(b))).unwrap();
        nearest = nearer(&nearest, best);
        chosen.push(best);
    }
    chosen
}

#[test]
fn the_screen_changes_no_choice_at_any_level() {
    let rng = &mut fastrand::Rng::with_seed(4);
    for (dimensions, trials, outlier) in [(1, 2, 0.0), (3, 5, 1e5), (39, 8, 0.0), (70, 3, 300.0)] {
        // Whole numbers, so that every sum is exact and ties fall the same way on both sides.
        let mut frames: Vec<f64> = uniform(rng, 333 * dimensions, 5000.0, 5200.0);
        frames.iter_mut().for_each(|x| *x = x.round());
        frames[7] += 100.0 * outlier;
        let draws = uniform(rng, 60 * trials, 0.0, 1.0);
        let (frames, draws) = (rows(&frames, dimensions), rows(&draws, trials));
        let wanted = plain_seeding(frames, draws);
        for (name, level) in levels() {
            assert_eq!(seeding::seed_at(level, frames, 0, draws).unwrap(), wanted, "{name}");
        }
    }
}

#[test]
fn seeding_finds_every_cluster() {
    let rng = &mut fastrand::Rng::with_seed(2);
    let frames: Vec<f32> = (0..700).map(|f| (f / 100 * 1000) as f32 + rng.f32()).collect();
    let chosen = seed_centres(rows(&frames, 1), 5, rows(&uniform(rng, 18, 0.0, 1.0), 3)).unwrap();
    let mut clusters: Vec<_> = chosen.iter().map(|f| f / 100).collect();
    clusters.sort();
    assert_eq!(clusters, [0, 1, 2, 3, 4, 5, 6]);
}
