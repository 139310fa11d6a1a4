//! A Gaussian process over the scores, and the improvement that it expects: appendix B of the thesis.
//!
//! The covariance is Matérn 5/2 and not the thesis's squared exponential, which is too smooth for scores that have
//! cliffs. Scores are standardised, so the prior's mean is 0.

use alloc::{boxed::Box, vec};
use core::f64::consts::{PI, SQRT_2};

use libm::{erfc, exp, log, sqrt};
use nalgebra::{DMatrixView, DMatrixViewMut, DVectorView, DVectorViewMut};

use super::{MAX_FINDINGS, MAX_VALUES, Scale, dice::Dice};

/// Each value's place on its scale.
pub(super) type Place = [f64; MAX_VALUES];

/// Each fit starts from the one before, so a few steps are enough.
const FIT_STEPS: usize = 24;
/// The logarithms of the usual length scale and of the usual share of noise, each with its spread.
const LENGTH_PRIOR: [f64; 2] = [-0.7, 1.0];
const NOISE_PRIOR: [f64; 2] = [-6.0, 3.0];
/// Keeps the covariance positive definite where two places all but coincide.
const JITTER: f64 = 1e-8;

/// What is fitted.
#[derive(Clone, Copy, Debug)]
struct Kernel {
    /// One over each value's length scale.
    rates: Place,
    /// The variance of the noise over that of the signal.
    noise: f64,
}

#[derive(Debug)]
pub(super) struct Model {
    is_choice: heapless::Vec<bool, MAX_VALUES>,
    kernel: Kernel,
    places: Box<[Place]>,
    scores: Box<[f64]>,
    count: usize,
    /// The lower Cholesky factor of the covariance, column by column.
    factor: Box<[f64]>,
    /// The scores divided by `factor`.
    whitened: Box<[f64]>,
    /// The variance of the signal.
    variance: f64,
}

impl Model {
    pub(super) const HEAP_BYTES: usize = MAX_FINDINGS * (size_of::<Place>() + (MAX_FINDINGS + 2) * size_of::<f64>());

    pub(super) fn new(scales: &[Scale]) -> Self {
        Self {
            is_choice: scales.iter().map(Scale::is_choice).collect(),
            kernel: Kernel { rates: [exp(-LENGTH_PRIOR[0]); MAX_VALUES], noise: exp(NOISE_PRIOR[0]) },
            places: vec![[0.0; MAX_VALUES]; MAX_FINDINGS].into(),
            scores: vec![0.0; MAX_FINDINGS].into(),
            count: 0,
            factor: vec![0.0; MAX_FINDINGS * MAX_FINDINGS].into(),
            whitened: vec![0.0; MAX_FINDINGS].into(),
            variance: 1.0,
        }
    }

    /// Learns from at least one observation, and climbs towards the most probable kernel for them.
    pub(super) fn fit(&mut self, observations: impl Iterator<Item = (Place, f64)>, dice: &mut Dice) {
        self.count = 0;
        for (place, score) in observations {
            (self.places[self.count], self.scores[self.count]) = (place, score);
            self.count += 1;
        }
        standardise(&mut self.scores[..self.count]);

        let (mut best, mut highest) = (self.kernel, self.factorise());
        for _ in 0..FIT_STEPS {
            let share = 2.0 / (self.is_choice.len() + 2) as f64;
            for rate in &mut self.kernel.rates[..self.is_choice.len()] {
                *rate *= if dice.share() < share { exp(1.2 * dice.nudge()) } else { 1.0 };
            }
            self.kernel.noise *= if dice.share() < 0.5 { exp(3.0 * dice.nudge()) } else { 1.0 };
            match self.factorise() {
                probability if probability > highest => (best, highest) = (self.kernel, probability),
                _ => self.kernel = best,
            }
        }
        self.factorise();
    }

    /// The mean and the standard deviation of the standardised score at `place`: equations B.9 and B.10.
    pub(super) fn predict(&self, place: &Place) -> (f64, f64) {
        let (count, mut column) = (self.count, [0.0; MAX_FINDINGS]);
        for (covariance, other) in column.iter_mut().zip(&self.places[..count]) {
            *covariance = self.covariance(place, other);
        }
        let mut column = DVectorViewMut::from_slice(&mut column, count);
        DMatrixView::from_slice(&self.factor, count, count).solve_lower_triangular_unchecked_mut(&mut column);
        let mean = column.dot(&DVectorView::from_slice(&self.whitened, count));
        (mean, sqrt(self.variance * (1.0 - column.dot(&column)).max(JITTER)))
    }

    /// How far the score at `place` is expected to exceed `best`: equation B.12.
    pub(super) fn improvement(&self, place: &Place, best: f64) -> f64 {
        let (mean, deviation) = self.predict(place);
        let z = (mean - best) / deviation;
        deviation * (z * 0.5 * erfc(-z / SQRT_2) + exp(-0.5 * z * z) / sqrt(2.0 * PI))
    }

    fn covariance(&self, one: &Place, other: &Place) -> f64 {
        let mut squares = 0.0;
        for (index, &is_choice) in self.is_choice.iter().enumerate() {
            let gap = one[index] - other[index];
            // All choices are equally far apart.
            let gap = self.kernel.rates[index] * if is_choice && gap != 0.0 { 0.5 } else { gap };
            squares += gap * gap;
        }
        let distance = sqrt(5.0 * squares);
        (1.0 + distance + distance * distance / 3.0) * exp(-distance)
    }

    /// Factorises the covariance, and returns the log probability of the kernel, less a constant.
    fn factorise(&mut self) -> f64 {
        let count = self.count;
        for column in 0..count {
            self.factor[column * count + column] = 1.0 + self.kernel.noise + JITTER;
            for row in column + 1..count {
                self.factor[column * count + row] = self.covariance(&self.places[row], &self.places[column]);
            }
        }
        let mut factor = DMatrixViewMut::from_slice(&mut self.factor, count, count);
        cholesky(&mut factor);
        self.whitened.copy_from_slice(&self.scores);
        let mut whitened = DVectorViewMut::from_slice(&mut self.whitened, count);
        factor.solve_lower_triangular_unchecked_mut(&mut whitened);
        // The likeliest variance has a closed form. One imagined observation keeps it above zero.
        self.variance = (whitened.dot(&whitened) + 1.0) / (count + 1) as f64;

        let volume: f64 = (0..count).map(|index| log(factor[(index, index)])).sum();
        let surprise = |value: f64, [usual, spread]: [f64; 2]| libm::pow((log(value) - usual) / spread, 2.0);
        let rates = self.kernel.rates[..self.is_choice.len()].iter();
        let lengths: f64 = rates.map(|rate| surprise(1.0 / rate, LENGTH_PRIOR)).sum();
        -volume - 0.5 * ((count + 1) as f64 * log(self.variance) + lengths + surprise(self.kernel.noise, NOISE_PRIOR))
    }
}

/// In place, on the lower triangle. nalgebra's own needs a matrix that owns memory of exactly its size.
fn cholesky(matrix: &mut DMatrixViewMut<'_, f64>) {
    for index in 0..matrix.ncols() {
        let (done, mut column) = matrix.columns_range_pair_mut(..index, index);
        let mut below = column.rows_range_mut(index..);
        for earlier in 0..index {
            below.axpy(-done[(index, earlier)], &done.view_range(index.., earlier), 1.0);
        }
        below[0] = below[0].max(JITTER);
        below *= 1.0 / sqrt(below[0]);
    }
}

fn standardise(scores: &mut [f64]) {
    // Dividing first keeps the squares of huge scores finite.
    let largest = scores.iter().fold(f64::MIN_POSITIVE, |largest, score| largest.max(score.abs()));
    let count = scores.len() as f64;
    let mean = scores.iter().map(|score| score / largest).sum::<f64>() / count;
    scores.iter_mut().for_each(|score| *score = *score / largest - mean);
    let deviation = sqrt(scores.iter().map(|score| score * score).sum::<f64>() / count).max(1e-12);
    scores.iter_mut().for_each(|score| *score /= deviation);
}
