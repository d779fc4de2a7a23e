//! What both comparisons need: inputs, a check that the contenders agree, and a clock.

use std::time::{Duration, Instant};

const TIME_PER_ROW: Duration = Duration::from_millis(500);
const MIN_ROUNDS: usize = 7;
/// The largest difference that rounding explains, as a share of the largest value.
const TOLERANCE: f32 = 1e-4;

/// Seeded white noise between -1 and 1.
pub fn noise(length: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| 2.0 * random.f32() - 1.0).collect()
}

/// Fills its argument with a result.
pub type Contender<'a> = &'a mut dyn FnMut(&mut [f32]);

/// The least microseconds that each contender takes to write the same `length` values.
///
/// They take turns, so that other load on the machine falls on all alike.
pub fn race<const N: usize>(length: usize, contenders: [Contender; N]) -> [f64; N] {
    let mut results = [(); N].map(|()| vec![0.0; length]);
    let (mut least, start, mut rounds) = ([f64::INFINITY; N], Instant::now(), 0);
    while rounds < MIN_ROUNDS || start.elapsed() < TIME_PER_ROW {
        for i in 0..N {
            let turn = Instant::now();
            contenders[i](&mut results[i]);
            least[i] = least[i].min(turn.elapsed().as_secs_f64() * 1e6);
        }
        rounds += 1;
    }
    let peak = results[0].iter().fold(0.0, |peak, x| x.abs().max(peak));
    for (i, result) in results.iter().enumerate().skip(1) {
        let agrees = result.iter().zip(&results[0]).all(|(x, y)| (x - y).abs() < TOLERANCE * peak);
        assert!(agrees, "contender {i} disagrees with the first");
    }
    least
}
