use std::f64::consts::TAU;

use super::*;
use crate::simd::levels;

const RATE: f64 = 8000.0;

fn buzz(hertz: f64) -> Vec<f32> {
    let harmonic = |k: f64, n: f64| (TAU * hertz * k * n / RATE).cos() / k;
    (0..6000).map(|n| (1..6).map(|k| harmonic(k.into(), n.into())).sum::<f64>() as f32).collect()
}

fn starts() -> Vec<i64> {
    (0..37).map(|frame| 500 + 71 * frame).collect()
}

#[test]
fn yin_and_pyin_find_the_period_at_every_level() {
    let (samples, period) = (buzz(131.0), RATE / 131.0);
    let priors = Priors { thresholds: &[0.1; 10], decay: 2.0, no_trough: 0.01 };
    let steps = &[1.0, 2.0, 1.0];
    let states = PitchStates {
        longest_period: 160.0,
        bins_per_octave: 60.0,
        bins: 180,
        steps,
        switch: 0.01,
    };
    for (name, level) in levels() {
        let mut yin = Yin::new(2048, 20, 160).unwrap();
        yin.level = level;
        for found in yin.periods(&samples, &starts(), 0.2).unwrap() {
            assert!((found / period - 1.0).abs() < 2e-3, "{name}: {found}");
        }
        let bin = (60.0 * (160.0 / period).log2()).round() as usize;
        let track = yin.track(&samples, &starts(), &priors, &states).unwrap();
        assert_eq!(track.states, [bin; 37], "{name}");
    }
}

#[test]
fn both_correlations_give_a_periodic_signal_its_frequency_and_full_strength_at_every_level() {
    let costs = Costs {
        ceiling: 600.0,
        time_step: 0.01,
        silence_threshold: 0.03,
        voicing_threshold: 0.45,
        octave_cost: 0.01,
        octave_jump_cost: 0.35,
        voiced_unvoiced_cost: 0.14,
    };
    let hann = |i: i32| (0.5 - 0.5 * (TAU * f64::from(i) / 321.0).cos()) as f32;
    let window: Vec<f32> = (1..=320).map(hann).collect();
    let product = |lag: usize| window.iter().zip(&window[lag..]).map(|(a, b)| a * b).sum::<f32>();
    let own: Vec<f32> = (0..=160).map(|lag| product(lag) / product(0)).collect();
    for (name, level) in levels() {
        let auto = Correlation::Auto { window: window.clone(), own: own.clone() };
        for correlation in [auto, Correlation::Cross { length: 106 }] {
            let mut plan = Periodicity::new(correlation, RATE as f32, 106, 106, 70).unwrap();
            plan.level = level;
            let found = plan.track(&[&buzz(217.3)], [&starts(), &starts()], 4, &costs).unwrap();
            for &[hertz, strength] in found.table.column(0) {
                assert!(
                    (hertz - 217.3).abs() < 0.1 && strength > 0.999,
                    "{name}: {hertz} {strength}"
                );
            }
        }
    }
}

#[test]
fn pulses_fall_on_the_peaks_although_the_contour_is_a_little_off() {
    let contour = Contour { frequencies: &[140.0 / RATE; 40], first: 440.0, step: 80.0 };
    let found = pulses(&[&buzz(131.0)], &contour).unwrap();
    let cycles: Vec<f64> = found.iter().map(|place| place * 131.0 / RATE).collect();
    assert_eq!(cycles.len(), 54);
    for (number, cycle) in cycles.iter().enumerate() {
        assert!((cycle - cycles[0].round() - number as f64).abs() < 0.01, "{cycle}");
    }
}
