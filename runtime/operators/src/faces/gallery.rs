//! Turk and Pentland's eigenfaces: a face is the few numbers that say how it differs from the mean face.

use alloc::vec::Vec;

use nalgebra::{DMatrix, SVector};

use super::{Identity, PersonName, Portrait, portrait::SIDE};

const PIXELS: usize = SIDE * SIDE;
const MAX_EIGENFACES: usize = 64;
/// The share of strangers that the threshold is meant to let in.
const STRANGERS_ACCEPTED: f32 = 0.05;
/// A correlation of 0.82. A gallery of a few people cannot tell how near strangers come, and would allow far more.
const MAX_THRESHOLD: f32 = 0.6;
/// No more pictures than this are tried as strangers.
const MAX_TRIALS: usize = 256;
/// A direction in which all pictures together vary less than this is rounding noise.
const LEAST_VARIATION: f64 = 1e-6;

/// A face as one vector, row by row.
pub type Pixels = SVector<f32, PIXELS>;
/// How much a face has of each eigenface, and zeros where there are fewer of those.
type Weights = SVector<f32, MAX_EIGENFACES>;

/// The people who are known.
#[derive(Clone, Debug, PartialEq)]
pub struct Gallery {
    /// Of all enrolled pictures.
    pub mean: Pixels,
    /// Each of length 1 and at right angles to the others, the weightiest first.
    pub eigenfaces: Vec<Pixels>,
    /// Each enrolled picture.
    pub faces: Vec<(PersonName, Weights)>,
    /// The distance past which a face is a stranger's.
    pub threshold: f32,
}

impl Gallery {
    /// The most eigenfaces.
    pub const MAX_EIGENFACES: usize = MAX_EIGENFACES;
    /// The most enrolled pictures.
    pub const MAX_FACES: usize = 4096;
    /// The most heap memory that one keeps.
    pub const MAX_HEAP_BYTES: usize =
        MAX_EIGENFACES * size_of::<Pixels>() + Self::MAX_FACES * size_of::<(PersonName, Weights)>();

    /// Learns from `portraits`, of which there must be some. It allocates, and can take seconds.
    pub fn train(portraits: &[(PersonName, Portrait)]) -> Self {
        let pictures: Vec<_> = portraits.iter().map(|(_, portrait)| portrait.pixels()).collect();
        let mean = pictures.iter().sum::<Pixels>() / pictures.len() as f32;
        let mut gallery = Self { mean, eigenfaces: eigenfaces(&pictures, &mean), faces: Vec::new(), threshold: 0.0 };
        gallery.faces =
            portraits.iter().zip(&pictures).map(|((name, _), pixels)| (*name, gallery.project(pixels).0)).collect();

        // Each person is a stranger to the gallery of all the others.
        let trials = portraits.iter().step_by(portraits.len().div_ceil(MAX_TRIALS));
        let mut distances: Vec<_> =
            trials.filter_map(|(name, portrait)| Some(gallery.nearest(portrait, Some(name))?.1)).collect();
        distances.sort_unstable_by(f32::total_cmp);
        let accepted = (distances.len() as f32 * STRANGERS_ACCEPTED) as usize;
        gallery.threshold = distances.get(accepted).map_or(MAX_THRESHOLD, |distance| distance.min(MAX_THRESHOLD));
        gallery
    }

    /// Whose picture is nearest to `portrait`, if it is within `threshold`, or else the gallery's own.
    pub fn identify(&self, portrait: &Portrait, threshold: Option<f32>) -> Option<Identity> {
        let (name, distance) = self.nearest(portrait, None)?;
        Some(Identity { name: (distance <= threshold.unwrap_or(self.threshold)).then_some(*name), distance })
    }

    fn nearest(&self, portrait: &Portrait, except: Option<&PersonName>) -> Option<(&PersonName, f32)> {
        let mut nearest = None;
        for view in portrait.views() {
            // What no eigenface explains counts too, which keeps things that are no face far from everyone.
            let (weights, unexplained) = self.project(&view);
            for (name, known) in self.faces.iter().filter(|(name, _)| Some(name) != except) {
                let squared = unexplained + (weights - known).norm_squared();
                if nearest.is_none_or(|(_, least)| squared < least) {
                    nearest = Some((name, squared));
                }
            }
        }
        nearest.map(|(name, squared)| (name, libm::sqrtf(squared)))
    }

    /// The weights of `pixels`, and the squared length of what those leave out.
    fn project(&self, pixels: &Pixels) -> (Weights, f32) {
        let (difference, mut weights) = (pixels - self.mean, Weights::zeros());
        weights.iter_mut().zip(&self.eigenfaces).for_each(|(weight, eigenface)| *weight = eigenface.dot(&difference));
        (weights, (difference.norm_squared() - weights.norm_squared()).max(0.0))
    }
}

/// The directions in which `pictures` differ most from their `mean`.
fn eigenfaces(pictures: &[Pixels], mean: &Pixels) -> Vec<Pixels> {
    let differences = DMatrix::from_fn(PIXELS, pictures.len(), |at, index| f64::from(pictures[index][at] - mean[at]));
    // Both products have the same eigenvalues, so the smaller will do.
    let are_few = pictures.len() < PIXELS;
    let product = if are_few { differences.tr_mul(&differences) } else { &differences * differences.transpose() };
    let eigen = product.symmetric_eigen();
    let mut order: Vec<_> =
        (0..eigen.eigenvalues.len()).filter(|&at| eigen.eigenvalues[at] > LEAST_VARIATION).collect();
    order.sort_by(|&one, &other| eigen.eigenvalues[other].total_cmp(&eigen.eigenvalues[one]));
    let eigenface = |&index: &usize| {
        let vector = eigen.eigenvectors.column(index);
        let vector = if are_few { (&differences * vector).normalize() } else { vector.into_owned() };
        Pixels::from_fn(|at, _| vector[at] as f32)
    };
    order.iter().take(MAX_EIGENFACES).map(eigenface).collect()
}
