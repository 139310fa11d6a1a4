//! The superpixels config, and clustering.

use crate::runs::{Site, build};

#[test]
fn frames_are_divided_apart_unless_a_warm_start_is_set() {
    let (site, program) = (Site::new(), build("configs/superpixels.toml"));
    let pixels = (0..90 * 70u32).map(|place| (place % 90 / 13 * 37 + place / 90 / 9 * 61 + place * place % 23) as u8);
    site.write("picture.pgm", [b"P5 90 70 255\n".to_vec(), pixels.collect()].concat());
    let labels = |flags: &str| {
        site.run(&program, &format!("--input picture.pgm --repeat 2 --set superpixels.count=30 {flags}"));
        assert_eq!(site.stats()["allocations_after_start"], 0);
        ["000000", "000001"].map(|frame| site.read(&format!("out/labels/{frame}.png")))
    };
    let (cold, warm) = (labels(""), labels("--set superpixels.warm_start=true"));
    assert!(cold[0] == cold[1] && warm[0] == cold[0] && warm[1] != cold[1]);
    // The header: 90 by 70, 16 bits, grey.
    assert_eq!(cold[0][16..26], [0, 0, 0, 90, 0, 0, 0, 70, 16, 0]);
    assert!(labels("--set superpixels.function=colour_merge") != cold);

    let (code, message) = site.attempt(&program, "--set superpixels.count=2001");
    assert!(code == Some(2) && message.contains("2000"), "{message}");
}

#[test]
fn blobs_cluster_below_the_horizon() {
    let site = Site::new();
    site.run(&build("tests/firmware/programs/places.toml"), "--frames 150");
    assert_eq!(site.stats()["allocations_after_start"], 0);
    let last = site.lines("out/results.jsonl").pop().unwrap();
    let places = last["point_clusters"].as_array().unwrap();
    assert!(places.len() >= 2 && places.iter().all(|place| place["mean"][1].as_f64() > Some(0.2)), "{last}");
    assert!(places.is_sorted_by(|one, next| one["weight"].as_f64() >= next["weight"].as_f64()), "{last}");
}
