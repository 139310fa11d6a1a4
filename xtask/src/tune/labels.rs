//! Holding the regions that a pipeline found to the true ones.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use lenslet_core::Error;
use lenslet_kernels::Size;
use lenslet_operators::draw::polygon_spans;
use lenslet_settings::Newer;
use serde::Deserialize;

/// Labels that state no version are of the first.
const VERSION: u32 = 1;
/// It stops a video, given by mistake, from being read whole.
const MAX_BYTES: u64 = 16 << 20;
/// Areas are compared on this grid, whatever the size of the frames.
const GRID: Size = Size::new(320, 240);
const FORM: &str = r#"write {"lanes": [[[x, y], [x, y], [x, y]]]}, in fractions of the frame"#;

type Polygons = Vec<Vec<[f32; 2]>>;

#[derive(Deserialize)]
struct Written {
    #[serde(alias = "regions")]
    lanes: Polygons,
    #[serde(default)]
    unscored: Polygons,
}

#[derive(Deserialize)]
struct Line {
    frame: u64,
    regions: Polygons,
}

/// The truth about one fixed view.
#[derive(Debug)]
pub(super) struct Labels {
    lanes: Vec<bool>,
    unscored: Vec<bool>,
}

impl Labels {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let mut text = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut text));
        let read = read.map_err(|error| Error::input(format!("cannot be read: {error}; check the path")));
        read.and_then(|_| Self::parse(&text)).map_err(|error| error.at(path.display()))
    }

    fn parse(text: &[u8]) -> Result<Self, Error> {
        Newer::check_json(text, VERSION).map_err(Error::input)?;
        let Written { lanes, unscored } = serde_json::from_slice(text)
            .map_err(|error| Error::input(format!("these are not labels: {error}; {FORM}")))?;
        // A corner may lie a little outside the frame, but one far outside is in pixels.
        if let Some([x, y]) = lanes.iter().chain(&unscored).flatten().find(|at| at.iter().any(|end| end.abs() > 2.0)) {
            return Err(Error::input(format!("[{x}, {y}] is far outside the frame; divide by its width and height")));
        }
        let labels = Self { lanes: paint(&lanes), unscored: paint(&unscored) };
        if labels.lanes.contains(&true) {
            Ok(labels)
        } else {
            Err(Error::input(format!("`lanes` has no area; {FORM}")))
        }
    }

    /// The F score of the mean precision and recall, over the JSON Lines of `results` from frame `settle` on.
    pub(super) fn score(&self, results: impl io::Read, settle: u64) -> Result<f64, Error> {
        let (mut sums, mut frames, mut latest) = ([0.0; 2], 0.0, (Polygons::new(), [0.0; 2]));
        for line in serde_json::Deserializer::from_reader(results).into_iter() {
            let Line { frame, regions } =
                line.map_err(|error| Error::failed(format!("unreadable results: {error}")))?;
            if frame >= settle {
                if regions != latest.0 {
                    latest = (regions.clone(), self.precision_and_recall(&paint(&regions)));
                }
                (sums, frames) = ([sums[0] + latest.1[0], sums[1] + latest.1[1]], frames + 1.0);
            }
        }
        if frames == 0.0 {
            return Err(Error::input(format!(
                "there is no result from frame {settle} on; give a longer clip, or a lower --settle"
            )));
        }
        let [precision, recall] = sums.map(|sum| sum / frames);
        Ok(2.0 * precision * recall / (precision + recall).max(f64::MIN_POSITIVE))
    }

    fn precision_and_recall(&self, found: &[bool]) -> [f64; 2] {
        let (mut lanes, mut hits, mut strays) = (0, 0, 0);
        for ((&found, &lane), &unscored) in found.iter().zip(&self.lanes).zip(&self.unscored) {
            lanes += u32::from(lane);
            hits += u32::from(found & lane);
            strays += u32::from(found & !lane & !unscored);
        }
        [(hits + strays).max(1), lanes].map(|whole| f64::from(hits) / f64::from(whole))
    }
}

fn paint(polygons: &Polygons) -> Vec<bool> {
    let mut mask = vec![false; GRID.area()];
    for corners in polygons {
        polygon_spans(corners, GRID, |y, columns| mask[y * GRID.width..][columns].fill(true));
    }
    mask
}

#[cfg(test)]
mod tests {
    use super::*;

    fn band(left: f32, right: f32) -> String {
        format!("[[[{left}, 0], [{right}, 0], [{right}, 1], [{left}, 1]]]")
    }

    #[test]
    fn unscored_ground_and_early_frames_count_neither_way() {
        let text = format!(r#"{{"lanes": {}, "unscored": {}}}"#, band(0.0, 0.5), band(0.0, 0.75));
        let labels = Labels::parse(text.as_bytes()).unwrap();
        let score = |regions: &str, settle| {
            let results = format!(r#"{{"frame": 0, "regions": []}} {{"frame": 1, "regions": {regions}}}"#);
            labels.score(results.as_bytes(), settle)
        };
        assert_eq!(score(&band(0.0, 0.75), 1), Ok(1.0));
        assert_eq!(score(&band(0.0, 0.75), 0), Ok(0.5));
        assert_eq!(score(&band(0.25, 1.0), 1), Ok(0.5));
        assert_eq!(score("[]", 0), Ok(0.0));
        assert!(score("[]", 2).unwrap_err().to_string().contains("--settle"));
    }

    #[test]
    fn labels_of_the_first_release_score_as_they_did() {
        let labels = Labels::read(&crate::checkout().join("tests/compat/v1/written/labels.json")).unwrap();
        let results = format!(r#"{{"frame": 0, "regions": {}}}"#, band(0.25, 1.0));
        assert_eq!(labels.score(results.as_bytes(), 0), Ok(0.5));
    }

    #[test]
    fn labels_in_pixels_or_without_area_are_refused() {
        for (text, cause) in [
            (format!(r#"{{"lanes": {}}}"#, band(0.0, 320.0)), "far outside"),
            (r#"{"lanes": [[], [[0, 0], [1, 1]]]}"#.into(), "no area"),
            (r#"{"road": []}"#.into(), "missing field `lanes`"),
        ] {
            assert!(Labels::parse(text.as_bytes()).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
