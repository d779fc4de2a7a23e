//! Groups the windows of a recording by voice. Their vectors are (windows, dimensions).

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use crate::matrices::{Matrix, argmax, dot, mean_row, row, times};
use crate::{Result, hmm, require};

const ITERATIONS: usize = 10;
const POWER_ITERATIONS: usize = 8;
/// A second start looks for a voice that has one window in so many.
const RARE_SHARE: usize = 50;

fn centred(vectors: ArrayView2<f32>) -> Result<Matrix> {
    require!(!vectors.is_empty() && vectors.is_standard_layout(), "windows must be rows in order");
    Ok(&vectors - &mean_row(vectors, &Vec::from_iter(0..vectors.nrows())))
}

fn projections(rows: &Matrix, direction: &[f32]) -> Vec<f32> {
    (0..rows.nrows()).map(|index| dot(row(rows.view(), index), direction)).collect()
}

/// Cuts across the direction of most variance, and around the most unusual windows.
pub fn first_cuts(vectors: ArrayView2<f32>) -> Result<Vec<Vec<bool>>> {
    let vectors = centred(vectors)?;
    let covariance = times(vectors.t(), vectors.view())? / vectors.nrows() as f32;
    let lengths: Vec<f32> = vectors.outer_iter().map(|vector| vector.dot(&vector)).collect();
    let unusual = row(vectors.view(), argmax(&lengths));
    let mut direction = unusual.to_vec();
    for _ in 0..POWER_ITERATIONS {
        direction = projections(&covariance, &direction);
        let size = direction.iter().fold(0.0, |most, x| x.abs().max(most)) + 1e-30;
        direction.iter_mut().for_each(|x| *x /= size);
    }
    let mut cuts = vec![projections(&vectors, &direction).iter().map(|&x| x > 0.0).collect()];
    if vectors.nrows() > 2 * RARE_SHARE {
        let likeness = projections(&vectors, unusual);
        let half = likeness[argmax(&likeness)] / 2.0;
        cuts.push(likeness.iter().map(|&x| x > half).collect());
    }
    Ok(cuts)
}

/// VBx: estimates each voice from its windows, and the windows from the voices, in turn.
///
/// A window counts as `weights` independent ones, and has the probability in `changes` that the
/// speaker is drawn afresh before it. Voices differ by `voice_variances` in each direction.
pub fn refined(
    vectors: ArrayView2<f32>,
    (weights, changes): (&[f64], &[f64]),
    voice_variances: &[f32],
    mut labels: Vec<usize>,
) -> Result<Vec<usize>> {
    let (vectors, windows) = (centred(vectors)?, labels.len());
    let fits = vectors.dim() == (windows, voice_variances.len()) && weights.len() == windows;
    require!(fits, "each window needs a weight and a label, and each direction a variance");
    let last_voice = labels[argmax(&labels)];
    require!(last_voice < 1 << 16, "voices are numbered from 0");
    let (voices, weights) = (last_voice + 1, ArrayView1::from(weights).insert_axis(Axis(1)));
    let mut shares = Array2::from_shape_fn((windows, voices), |(t, v)| f64::from(labels[t] == v));
    for _ in 0..ITERATIONS {
        let evidence = (&shares * &weights).mapv(|x| x as f32);
        let mut means = times(evidence.t(), vectors.view())?;
        let mut penalties = Array1::<f64>::zeros(voices);
        for (voice, count) in evidence.sum_axis(Axis(0)).into_iter().enumerate() {
            for (mean, variance) in means.row_mut(voice).iter_mut().zip(voice_variances) {
                let doubt = variance / (1.0 + count * variance);
                *mean *= doubt;
                penalties[voice] += f64::from(*mean * *mean + doubt) / 2.0;
            }
        }
        let logs = (times(vectors.view(), means.t())?.mapv(f64::from) - penalties) * weights;
        let priors = (shares.sum_axis(Axis(0)) + 1.0) / (windows + voices) as f64;
        shares = hmm::posteriors(logs.view(), changes, &priors.to_vec())?;
        let by_window = shares.as_slice().expect("it is in row order").chunks(voices);
        if std::mem::replace(&mut labels, by_window.map(argmax).collect()) == labels {
            break;
        }
    }
    Ok(labels)
}

/// For two groups of windows with their weights: the squared distance between their means, the
/// variance within them along that line, and the variance within them in an average direction.
pub fn separation(groups: [(ArrayView2<f32>, &[f64]); 2]) -> Result<[f64; 3]> {
    let width = groups[0].0.ncols();
    let fits = groups.iter().all(|(vectors, weights)| vectors.dim() == (weights.len(), width));
    require!(fits, "each window needs a weight");
    let [(first, first_offsets), (second, second_offsets)] = groups.map(|(vectors, weights)| {
        let (vectors, weights) = (vectors.mapv(f64::from), ArrayView1::from(weights));
        let mean = weights.dot(&vectors) / weights.sum();
        let offsets = vectors - &mean;
        (mean, offsets)
    });
    let between = first - second;
    let distance = between.dot(&between) + 1e-6;
    let (mut along, mut around) = (0.0, 0.0);
    for offsets in [first_offsets, second_offsets] {
        along += offsets.dot(&between).pow2().sum() / offsets.nrows() as f64 / 2.0;
        around += offsets.pow2().sum() / offsets.len() as f64 / 2.0;
    }
    Ok([distance, along / distance, around])
}
