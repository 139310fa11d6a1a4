//! The shipped edge controller, which must hold 200 edges a frame within a tenth, on average after 50 frames.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use crate::runs::{Site, build};

static EDGES: LazyLock<PathBuf> = LazyLock::new(|| build("configs/edges.toml"));

const SETTLED: usize = 50;

/// Runs in lockstep and on threads, with the knob's effect given and left to be learnt.
fn assert_held(input: &Path) {
    for flags in ["--lockstep", "", "--lockstep --set control.effect=auto", "--set control.effect=auto"] {
        let site = Site::new();
        let run = site.command(&EDGES, flags).args(["--frames", "300", "--input"]).arg(input).output().unwrap();
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        let counts: Vec<_> =
            site.lines("out/counts.jsonl").iter().map(|line| line["number"].as_f64().unwrap()).collect();
        let mean = counts[SETTLED..].iter().sum::<f64>() / (counts.len() - SETTLED) as f64;
        assert!((180.0..=220.0).contains(&mean), "{mean} edges in {} with `{flags}`", input.display());
        assert_eq!(site.stats()["allocations_after_start"], 0);
    }
}

#[test]
fn holds_200_edges_in_the_demo_scene() {
    assert_held(Path::new("demo:traffic"));
}

#[test]
fn holds_200_edges_in_real_footage() {
    let Some(data) = env::var_os("LENSLET_DATA") else {
        return eprintln!("skipped: LENSLET_DATA does not name the footage");
    };
    let clips =
        fs::read_dir(Path::new(&data).join("traffic")).unwrap().map(|scene| scene.unwrap().path().join("clip.mp4"));
    let clips: Vec<_> = clips.filter(|clip| clip.exists()).collect();
    assert!(!clips.is_empty());
    clips.iter().for_each(|clip| assert_held(clip));
}
