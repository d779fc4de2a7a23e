//! A stack of dense layers.

use ndarray::{ArrayView2, Axis, concatenate, s};

use crate::matrices::{Matrix, rows_mut, times};
use crate::{Result, require, vectorize};

#[derive(Debug, Clone, Copy)]
pub enum Activation {
    Relu,
    Sigmoid,
    Tanh,
}

pub struct Network<'a> {
    /// The weights, as (inputs, outputs), and the biases of each.
    pub layers: Vec<(ArrayView2<'a, f32>, &'a [f32])>,
    /// It follows every layer but the last.
    pub activation: Activation,
}

impl Network<'_> {
    /// What comes out of each layer.
    pub fn layer_outputs(&self, rows: ArrayView2<f32>) -> Result<Vec<Matrix>> {
        let mut outputs: Vec<Matrix> = Vec::new();
        for layer in 0..self.layers.len() {
            outputs.push(self.through(layer, outputs.last().map_or(rows.view(), |x| x.view()))?);
        }
        Ok(outputs)
    }

    /// What comes out of the last.
    pub fn outputs(&self, rows: ArrayView2<f32>) -> Result<Matrix> {
        require!(!self.layers.is_empty(), "a network needs a layer");
        let first = self.through(0, rows)?;
        (1..self.layers.len()).try_fold(first, |values, layer| self.through(layer, values.view()))
    }

    fn through(&self, layer: usize, rows: ArrayView2<f32>) -> Result<Matrix> {
        let (weights, biases) = self.layers[layer];
        require!(biases.len() == weights.ncols(), "each output of a layer needs a bias");
        let mut sums = times(rows, weights)?;
        let activation = (layer + 1 < self.layers.len()).then_some(self.activation);
        vectorize!(simd => for row in rows_mut(&mut sums) {
            row.iter_mut().zip(biases).for_each(|(x, bias)| *x += bias);
            let values = row.iter_mut();
            match activation {
                // Unlike `max`, this lets NaN through.
                Some(Activation::Relu) => values.for_each(|x| *x = if *x < 0.0 { 0.0 } else { *x }),
                Some(Activation::Sigmoid) => values.for_each(|x| *x = 1.0 / (1.0 + (-*x).exp())),
                Some(Activation::Tanh) => values.for_each(|x| *x = x.tanh()),
                None => (),
            }
        });
        Ok(sums)
    }
}

/// The outputs of each network in turn, for one row in `stride`. Each starts a row further on.
pub fn in_turns(networks: &[Network], rows: ArrayView2<f32>, stride: usize) -> Result<Matrix> {
    require!((1..=rows.nrows()).contains(&stride), "each network needs a row");
    let share = |turn: usize| rows.slice(s![turn % stride..;stride, ..]);
    let turns = networks.iter().enumerate().map(|(turn, network)| network.outputs(share(turn)));
    let outputs = turns.collect::<Result<Vec<_>>>()?;
    concatenate(Axis(0), &outputs.iter().map(|x| x.view()).collect::<Vec<_>>())
        .map_err(|_| crate::Error::Input("the networks must have outputs of one width".into()))
}
