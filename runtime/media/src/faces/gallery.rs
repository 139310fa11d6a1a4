//! A gallery as JSON.

use lenslet_operators::faces::{Gallery, PersonName, Pixels};
use lenslet_settings::Newer;
use serde::{Deserialize, Serialize};

/// Over what the largest gallery takes.
pub(super) const MAX_BYTES: usize = 8 << 20;
const FORMAT: &str = "lenslet gallery";
/// A change in how portraits are cut or compared needs a new one too.
const VERSION: u64 = 1;
/// Faces have a length of 1, so no number comes near this.
const LARGEST: f32 = 4.0;

#[derive(Deserialize)]
struct Heading {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: String,
    version: u64,
    threshold: f32,
    faces: Vec<StoredFace>,
    mean: Vec<f32>,
    eigenfaces: Vec<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
struct StoredFace {
    name: String,
    weights: Vec<f32>,
}

/// The content of its file.
pub fn encode_gallery(gallery: &Gallery) -> Vec<u8> {
    let faces = gallery.faces.iter().map(|(name, weights)| StoredFace {
        name: name.as_str().into(),
        weights: weights.as_slice()[..gallery.eigenfaces.len()].into(),
    });
    let stored = Stored {
        format: FORMAT.into(),
        version: VERSION,
        threshold: gallery.threshold,
        faces: faces.collect(),
        mean: gallery.mean.as_slice().into(),
        eigenfaces: gallery.eigenfaces.iter().map(|eigenface| eigenface.as_slice().into()).collect(),
    };
    let mut file = serde_json::to_vec(&stored).expect("it is numbers and text");
    file.push(b'\n');
    file
}

/// The gallery in `file`, or why there is none and what to do.
pub(super) fn parse(file: &[u8]) -> Result<Gallery, String> {
    let heading = serde_json::from_slice::<Heading>(file).ok().filter(|heading| heading.format == FORMAT);
    let version = heading.map_or(0, |heading| heading.version);
    Newer::check(version, VERSION).map_err(|newer| format!("{newer}, or enrol again with this `lenslet`"))?;
    let stored = serde_json::from_slice(file).ok().filter(|_| version > 0);
    stored
        .and_then(checked)
        .ok_or_else(|| "this is no gallery, or it is damaged; make one with `lenslet enroll FOLDER`".into())
}

fn checked(Stored { threshold, faces, mean, eigenfaces, .. }: Stored) -> Option<Gallery> {
    let is_sound =
        |numbers: &[f32], count| numbers.len() == count && numbers.iter().all(|number| number.abs() <= LARGEST);
    let pixels =
        |numbers: &Vec<f32>| is_sound(numbers, Pixels::zeros().len()).then(|| Pixels::from_column_slice(numbers));
    let fits = eigenfaces.len() <= Gallery::MAX_EIGENFACES && (1..=Gallery::MAX_FACES).contains(&faces.len());
    if !fits || !(0.0..=LARGEST).contains(&threshold) {
        return None;
    }
    let face = |StoredFace { name, weights }: &StoredFace| {
        let mut all = [0.0; Gallery::MAX_EIGENFACES];
        is_sound(weights, eigenfaces.len()).then(|| all[..weights.len()].copy_from_slice(weights))?;
        Some((PersonName::new(name).ok()?, all.into()))
    };
    Some(Gallery {
        faces: faces.iter().map(face).collect::<Option<_>>()?,
        eigenfaces: eigenfaces.iter().map(pixels).collect::<Option<_>>()?,
        mean: pixels(&mean)?,
        threshold,
    })
}
