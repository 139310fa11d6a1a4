//! The foreground config, on the demo scene, whose vehicles are known.

use std::time::Duration;

use lenslet_kernels::{RgbMut, Size};
use lenslet_operators::demo::Traffic;

use crate::runs::{Site, build};

const SIZE: Size = Size::new(320, 240);
const FRAMES: u64 = 200;
/// The frames that the model may take before it is scored.
const SETTLED: u64 = 60;

fn render(scene: &mut Traffic, frame: u64) -> Vec<u8> {
    let mut planes = vec![0; 3 * SIZE.area()];
    scene.render(Duration::from_millis(frame * 1000 / 30), RgbMut::packed(&mut planes, SIZE));
    (0..planes.len()).map(|at| planes[at % 3 * SIZE.area() + at / 3]).collect()
}

fn write_scene(site: &Site) {
    let mut scene = Traffic::new(SIZE, 0);
    for frame in 0..FRAMES {
        let header = format!("P6 {} {} 255\n", SIZE.width, SIZE.height);
        site.write(&format!("in/{frame:06}.ppm"), [header.into_bytes(), render(&mut scene, frame)].concat());
    }
}

fn mask(site: &Site, frame: u64) -> Vec<u8> {
    let file = site.read(&format!("out/mask/{frame:06}.pnm"));
    file[file.len() - SIZE.area()..].to_vec()
}

/// The F score of every tenth settled mask, from column `left` on. The truth is what differs from the empty road.
fn score(site: &Site, left: usize) -> f64 {
    let (mut busy, mut empty) = (Traffic::new(SIZE, 0), Traffic::new(SIZE, 0).without_traffic());
    let (mut hits, mut errors) = (0, 0);
    for frame in (SETTLED..FRAMES).step_by(10) {
        let (busy, empty, mask) = (render(&mut busy, frame), render(&mut empty, frame), mask(site, frame));
        for at in (0..SIZE.area()).filter(|at| at % SIZE.width >= left) {
            let is_vehicle = busy[3 * at..][..3] != empty[3 * at..][..3];
            hits += u32::from(is_vehicle && mask[at] == 255);
            errors += u32::from(is_vehicle != (mask[at] == 255));
        }
    }
    f64::from(2 * hits) / f64::from(2 * hits + errors)
}

#[test]
fn marks_the_demo_vehicles_without_allocating() {
    let (site, firmware) = (Site::new(), build("configs/foreground.toml"));
    write_scene(&site);
    let messages = site.run(&firmware, "--input in --set mask.file=mask/{frame}.pnm");
    let found = score(&site, 0);
    assert!(found > 0.85, "F is {found}");
    assert!(!messages.contains("learning the background again"), "{messages}");
    assert_eq!(site.stats()["allocations_after_start"], 0);

    site.run(
        &firmware,
        "--input in --set mask.file=mask/{frame}.pnm --set foreground.ignore=[[[0,0],[1,0],[1,1],[0,1]]]",
    );
    assert!((0..FRAMES).all(|frame| !mask(&site, frame).contains(&255)));
    site.run(&firmware, "--frames 2");
    assert!(site.read("out/mask/000001.png").starts_with(b"\x89PNG"));
}

#[test]
fn the_codebook_can_be_cleaned_and_ignore_areas_too() {
    let site = Site::new();
    write_scene(&site);
    site.run(&build("tests/firmware/programs/codebook.toml"), "--input in");
    let found = score(&site, SIZE.width / 2);
    assert!(found > 0.8, "F is {found}");
    assert!(
        (0..FRAMES).all(|frame| mask(&site, frame).chunks(SIZE.width).all(|row| !row[..SIZE.width / 2].contains(&255)))
    );
    assert_eq!(site.stats()["allocations_after_start"], 0);
}
