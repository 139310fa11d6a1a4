//! The shipped road pipeline, against scenes whose truth is known.

use std::{env, fs, path::Path};

use lenslet_kernels::{Simd, Size};
use lenslet_operators::{demo::Traffic, draw::polygon_spans};
use serde_json::Value;

use crate::runs::{ROAD, Site};

const GRID: Size = Size::new(320, 240);
/// The frames that the pipeline may take before it is scored.
const SETTLED: usize = 100;

fn paint(polygons: &Value) -> Vec<bool> {
    let mut mask = vec![false; GRID.area()];
    for corners in serde_json::from_value::<Vec<Vec<[f32; 2]>>>(polygons.clone()).unwrap() {
        polygon_spans(&corners, GRID, |y, columns| mask[y * GRID.width..][columns].fill(true));
    }
    mask
}

/// The mean F score of every tenth settled line of the last run.
fn score(site: &Site, lanes: &[bool], unscored: &[bool]) -> f64 {
    let lines = site.lines("out/road.jsonl");
    let scores = lines[SETTLED..].iter().step_by(10).map(|line| {
        let found = paint(&line["regions"]);
        let count = |test: &dyn Fn(usize) -> bool| (0..GRID.area()).filter(|&pixel| test(pixel)).count() as f64;
        let hits = count(&|pixel| found[pixel] && lanes[pixel]);
        2.0 * hits / (2.0 * hits + count(&|pixel| found[pixel] != lanes[pixel] && (lanes[pixel] || !unscored[pixel])))
    });
    let count = scores.len();
    scores.sum::<f64>() / count as f64
}

#[test]
fn finds_the_demo_road_without_allocating() {
    let site = Site::new();
    let messages = site.run(&ROAD, "--frames 300");
    let truth = paint(&serde_json::to_value(Traffic::new(GRID, 0).road()).unwrap()["regions"]);
    let found = score(&site, &truth, &vec![false; GRID.area()]);
    assert!(found > 0.9, "F is {found}");

    let lines = site.lines("out/road.jsonl");
    assert!(lines.iter().map(|line| line["frame"].as_u64().unwrap()).eq(0..300));
    assert_eq!(lines[0]["regions"], serde_json::json!([]));
    assert!(messages.contains("road found"), "{messages}");
    assert!(site.read("out/overlay.jpg").starts_with(b"\xff\xd8") && site.read("out/overlay.avi").starts_with(b"RIFF"));
    assert_eq!(site.stats()["allocations_after_start"], 0);
}

#[test]
fn the_published_ranking_and_slic_can_be_chosen() {
    let site = Site::new();
    site.run(&ROAD, "--frames 200 --lockstep --set road.function=rank_density --set superpixels.function=slic");
    assert_eq!(
        [site.operator("road"), site.operator("superpixels")].map(|one| one["function"].clone()),
        ["rank_density", "slic"]
    );
    assert!(paint(&site.lines("out/road.jsonl")[199]["regions"]).contains(&true));
    assert_eq!(site.stats()["allocations_after_start"], 0);
}

#[test]
fn lockstep_writes_the_same_bytes_at_each_vector_level() {
    for level in Simd::available().map(Simd::name) {
        let [first, second] = [(); 2].map(|()| {
            let site = Site::new();
            assert!(
                site.command(&ROAD, "--frames 60 --lockstep")
                    .env("LENSLET_SIMD", level)
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
            assert_eq!(site.stats()["simd"], level);
            ["out/road.jsonl", "out/overlay.avi"].map(|file| site.read(file))
        });
        assert!(first == second, "{level}");
    }
}

#[test]
fn finds_the_road_in_real_footage() {
    let Some(data) = env::var_os("LENSLET_DATA") else {
        return eprintln!("skipped: LENSLET_DATA does not name the footage");
    };
    let scenes = fs::read_dir(Path::new(&data).join("traffic")).unwrap().map(|scene| scene.unwrap().path());
    let scenes: Vec<_> = scenes.filter(|scene| scene.is_dir()).collect();
    assert!(!scenes.is_empty());
    for scene in scenes {
        let (site, labels) = (Site::new(), fs::read(scene.join("labels.json")).unwrap());
        let mut run = site.command(&ROAD, "--lockstep --frames 400 --input");
        assert!(run.arg(scene.join("clip.mp4")).output().unwrap().status.success());
        let labels: Value = serde_json::from_slice(&labels).unwrap();
        let found = score(&site, &paint(&labels["lanes"]), &paint(&labels["unscored"]));
        assert!(found >= 0.85, "F is {found} on {}", scene.display());
    }
}
