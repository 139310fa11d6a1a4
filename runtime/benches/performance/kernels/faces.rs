use std::{hint::black_box, path::Path};

use lenslet_kernels::faces::Search;
use lenslet_media::faces::{FRONTAL_CASCADE, read_cascade};
use serde_json::json;

use crate::{
    case::Bench,
    scene::{Input, Scene},
};

pub(super) fn cases(bench: &mut Bench<'_>) {
    let (size, name) = (bench.size(), "Face detection");
    let cascade = match read_cascade(Path::new(FRONTAL_CASCADE)) {
        Ok(cascade) => cascade,
        Err(error) if bench.flags.wants(&format!("faces {name} {size}")) => return eprintln!("Skipped faces: {error}"),
        Err(_) => return,
    };
    let green = |scene: &Scene, frame| {
        let colours = scene.rgb(frame);
        Input::from_fn(1, size, |_, x, y| colours.at(1, x, y))
    };
    let search = Search::new(1.1, 3);
    let (mut scratch, found) = (vec![0; Search::scratch_bytes(size)], &mut |face| _ = black_box(face));
    bench
        .case(name, green)
        .beside("OpenCV `CascadeClassifier`", "detect", json!([FRONTAL_CASCADE, search.scale, search.neighbours]))
        .time(|simd, frame| search.detect(simd, &cascade, frame.plane(0), &mut scratch, found));
}
