//! The flow configs.

use std::{fs, path::PathBuf, sync::LazyLock};

use lenslet_settings::Document;
use xtask::{board::Board, compiler, firmware};

use crate::runs::{OPTIONS, Site, build};

static FLOW: LazyLock<PathBuf> = LazyLock::new(|| build("configs/flow.toml"));

const WIDTH: usize = 96;
const HEIGHT: usize = 64;

/// Writes `frames/`: a pattern that moves by 3 pixels right and 1 up in each frame.
fn write_frames(site: &Site, count: usize) {
    for frame in 0..count {
        let pixel = |at: usize| {
            let (x, y) = ((at % WIDTH) as f32 - 3.0 * frame as f32, (at / WIDTH + frame) as f32);
            (128.0 + 50.0 * (x / 4.0 + (y / 5.0).sin()).sin() + 50.0 * (y / 3.0 + x * x / 900.0).cos()) as u8
        };
        let header = format!("P5 {WIDTH} {HEIGHT} 255\n").into_bytes();
        site.write(&format!("frames/{frame}.pgm"), [header, (0..WIDTH * HEIGHT).map(pixel).collect()].concat());
    }
}

fn motions(flo: &[u8]) -> Vec<[f32; 2]> {
    assert_eq!(&flo[..4], b"PIEH");
    let numbers: Vec<_> = flo[12..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    numbers.as_chunks().0.to_vec()
}

/// The mean end-point error, where the truth is known.
fn error(found: &[[f32; 2]], truth: &[[f32; 2]]) -> f64 {
    assert_eq!(found.len(), truth.len());
    let known = found.iter().zip(truth).filter(|(_, truth)| truth.iter().all(|length| length.abs() < 1e9));
    let errors: Vec<f64> =
        known.map(|(found, truth)| (found[0] - truth[0]).hypot(found[1] - truth[1]).into()).collect();
    errors.iter().sum::<f64>() / errors.len() as f64
}

#[test]
fn each_function_writes_the_flow_to_each_frame_but_the_first() {
    for function in ["svf", "fast"] {
        let site = Site::new();
        write_frames(&site, 3);
        site.run(&FLOW, &format!("--input frames --set flow.function={function}"));
        assert_eq!(site.stats()["allocations_after_start"], 0);
        assert!(!site.path("out/flow/000000.flo").exists() && site.path("out/view/000001.png").exists());
        for name in ["out/flow/000001.flo", "out/flow/000002.flo"] {
            let error = error(&motions(&site.read(name)), &vec![[3.0, -1.0]; WIDTH * HEIGHT]);
            assert!(error < 0.15, "{function}: {error}");
        }
    }
}

#[test]
fn the_staged_pipeline_is_spread_over_cores_and_gives_the_same_bytes() {
    let document = Document::read(&xtask::checkout().join("configs/flow-staged.toml")).unwrap();
    let [alone, spread] =
        [1, 4].map(|cores| compiler::compile(&document, Board { cores, ..Board::this_machine() }).unwrap());
    assert!(spread.period_us() < alone.period_us() / 2.0, "{}", spread.summary());

    let [whole, staged] = [FLOW.clone(), firmware::build(&spread, OPTIONS).unwrap()].map(|program| {
        let site = Site::new();
        write_frames(&site, 9);
        site.run(&program, "--input frames");
        assert_eq!(site.stats()["allocations_after_start"], 0);
        (1..9).map(|frame| site.read(&format!("out/flow/{frame:06}.flo"))).collect::<Vec<_>>()
    });
    assert!(whole == staged);
}

#[test]
fn regions_report_their_mean_motion() {
    let site = Site::new();
    write_frames(&site, 3);
    site.run(&build("configs/flow-regions.toml"), "--input frames --set superpixels.count=6");
    assert_eq!(site.stats()["allocations_after_start"], 0);
    assert_eq!(site.lines("out/zones.jsonl")[0]["region_flows"][1]["name"], "right");
    for name in ["out/zones.jsonl", "out/superpixels.jsonl"] {
        let line = site.lines(name).pop().unwrap();
        let regions = line["region_flows"].as_array().unwrap();
        assert_eq!(line["frame"], 2);
        assert_eq!(
            regions.iter().map(|region| region["pixels"].as_u64().unwrap()).sum::<u64>(),
            (WIDTH * HEIGHT) as u64
        );
        assert!(regions.iter().all(|region| (region["motion_px"][0].as_f64().unwrap() - 3.0).abs() < 0.2), "{line}");
    }
}

#[test]
fn real_pairs_are_more_accurate_than_with_opencv() {
    let Some(data) = std::env::var_os("LENSLET_DATA") else { return eprintln!("skipped: LENSLET_DATA is not set") };
    // The errors of DeepFlow and of DIS medium.
    for (name, limits) in [
        ("middlebury_urban2", [0.371, 0.645]),
        ("middlebury_venus", [0.279, 0.384]),
        ("sintel_market_5", [19.13, 23.23]),
    ] {
        let (site, pair) = (Site::new(), PathBuf::from(&data).join("flow").join(name));
        let truth = motions(&fs::read(pair.join("truth.flo")).unwrap());
        for (function, limit) in ["svf", "fast"].into_iter().zip(limits) {
            let mut command = site.command(&FLOW, &format!("--set flow.function={function} --input"));
            assert!(command.arg(pair.join("frames")).output().unwrap().status.success());
            let error = error(&motions(&site.read("out/flow/000001.flo")), &truth);
            assert!(error < limit, "{function} on {name}: {error}");
        }
    }
}
