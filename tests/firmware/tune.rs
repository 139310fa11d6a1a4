//! `lenslet tune`, run as a user would.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    process::{Command, Stdio},
};

use lenslet_kernels::Size;
use lenslet_operators::demo::Traffic;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::runs::{Site, build};

/// Scores a run by how many segments it found.
const COUNT: &str = r#"tr -cd '[{' < "$LENSLET_OUT/results.jsonl" | wc -c"#;
const SEGMENTS: &str = "tests/firmware/programs/segments.toml";

fn tune(site: &Site, config: &str, flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lenslet"));
    command.current_dir(site.path("")).arg("tune").arg(xtask::checkout().join(config)).args(flags.split_whitespace());
    command
}

/// The exit code, and all that was printed.
fn attempt(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into())
}

fn text(site: &Site, name: &str) -> String {
    String::from_utf8(site.read(name)).unwrap()
}

#[test]
fn labels_mend_a_poor_setting_and_the_rest_of_its_file_stays() {
    let site = Site::new();
    site.write("labels.json", serde_json::to_vec(&Traffic::new(Size::new(320, 240), 0).road()).unwrap());
    site.write("site.toml", "# Pole 7\n[foreground]\ntolerance = 100\n\n[news]\nlabel = 'street'\n");
    let flags = "--input demo:traffic --frames 130 --labels labels.json --settings site.toml --evaluations";
    let score = || {
        let output = tune(&site, "configs/road.toml", &format!("{flags} 0")).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().parse::<f64>().unwrap()
    };
    let before = score();
    let (code, printed) =
        attempt(&mut tune(&site, "configs/road.toml", &format!("{flags} 5 --value foreground.tolerance")));
    assert!(code == Some(0) && printed.contains("(was 100)"), "{printed}");
    let after = score();
    assert!(
        after > 0.95 && after > before && printed.contains(&format!("from {before:.4} to {after:.4}")),
        "{printed}"
    );
    let settings = text(&site, "site.toml");
    assert!(
        settings.starts_with("# Pole 7\n") && settings.ends_with("100\n\n[news]\nlabel = 'street'\n"),
        "{settings}"
    );
}

#[test]
fn a_command_scores_any_pipeline_and_nothing_worse_is_written() {
    let site = Site::new();
    site.write("site/start.toml", "camera.input = 'clip.y4m'\n");
    let flags = "--input demo:traffic --frames 2 --evaluations 6 --settings site/start.toml --out tuned.toml";
    for (score, says) in
        [("echo 1", "nothing beat"), (&format!("test ! -e $LENSLET_OUT/video.avi && {COUNT}"), "the score rose")]
    {
        assert!(!site.path("tuned.toml").exists());
        let (code, printed) = attempt(tune(&site, SEGMENTS, flags).args(["--score", score]));
        assert!(code == Some(0) && printed.contains(says), "{printed}");
    }
    let tuned = text(&site, "tuned.toml");
    assert!(tuned.contains("/site/clip.y4m") && tuned.contains("min_length = "), "{tuned}");
    assert_eq!(text(&site, "site/start.toml"), "camera.input = 'clip.y4m'\n");

    let (code, printed) = attempt(tune(&site, SEGMENTS, flags).args(["--score", COUNT]));
    assert!(code == Some(2) && printed.contains("this exists") && text(&site, "tuned.toml") == tuned, "{printed}");
}

#[test]
fn ctrl_c_keeps_the_best_so_far() {
    let site = Site::new();
    let mut command = tune(&site, SEGMENTS, "--input demo:traffic --frames 2 --time 120 --out tuned.toml");
    let mut child =
        command.args(["--score", COUNT]).stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0).spawn().unwrap();
    let lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut improvements = lines.filter(|line| line.contains("* "));
    let first = improvements.next().unwrap();
    kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
    let best = improvements.last().unwrap_or(first);
    assert!(child.wait().unwrap().success());
    assert!(
        text(&site, "tuned.toml").contains(&format!("min_length = {} ", best.rsplit('=').next().unwrap())),
        "{best}"
    );
}

#[test]
fn mistakes_are_named_and_nothing_is_written() {
    let site = Site::new();
    site.write_clip(3);
    site.write("labels.json", r#"{"lanes": [[[0, 0], [1, 0], [1, 1]]]}"#);
    for (flags, says) in [
        ("--value blobs.min_aera", "did you mean `min_area`?"),
        ("--value blobs.capacity", "fixed when the firmware is built"),
        ("--value news.label", "tune a number"),
        ("--value superpixels.count=1..9", "from 25 to 150"),
        ("--value superpixels.count=90..30", "MIN is below its MAX"),
        ("--value superpixels.count=30", "MIN..MAX"),
        ("--value superpixels.count --value superpixels.slic.count", "give each value once"),
        ("--value blobs.function", "nothing to choose from"),
        ("--input clip.y4m", "in pairs"),
        ("--input demo:traffic --labels labels.json", "add --frames"),
        ("--input - --labels labels.json", "cannot be played again"),
        ("--input clip.y4m --labels clip.y4m", "these are not labels"),
        ("--sink video", "writes no regions"),
        ("--limit 0.000001", "raise --limit"),
        ("", "a lower --settle"),
    ] {
        let flags = format!("--input clip.y4m --labels labels.json --out tuned.toml {flags}");
        let (code, printed) = attempt(&mut tune(&site, "configs/road.toml", &flags));
        assert!(code == Some(2) && printed.contains(says), "{flags}: {printed}");
    }
    for (flags, says) in [("--labels labels.json", "give --score"), ("--score true", "print a number")] {
        let (code, printed) =
            attempt(&mut tune(&site, SEGMENTS, &format!("--input clip.y4m --out tuned.toml {flags}")));
        assert!(code == Some(2) && printed.contains(says), "{flags}: {printed}");
    }
    assert_eq!(fs::read_dir(site.path("")).unwrap().count(), 2);
}

#[test]
fn the_shipped_online_tuner_scores_its_trials_and_remembers_them() {
    let (program, site) = (build("configs/road-tuned.toml"), Site::new());
    site.write(
        "quick.toml",
        "tuner = { settle = 2, samples = 10, trials = 6 }\nactivity.half_life = 1\nvideo.file = 'off'",
    );
    let run = |frames| site.run(&program, &format!("--lockstep --settings quick.toml --state state --frames {frames}"));
    let best = |messages: String| messages.lines().find(|line| line.contains("the best of 6 trials")).map(String::from);
    assert!(best(run(450)).is_some());
    assert_eq!(site.stats()["allocations_after_start"], 0);
    let findings = site.lines("state/tuner.tuning.json")[0]["findings"].take();
    assert_eq!(findings[0]["values"], serde_json::json!([6.0, 2.0, 100.0]));
    assert!(findings[0]["score"].as_f64() > Some(0.3) && findings[0]["score"] != findings[1]["score"], "{findings}");
    assert!(best(run(2)).is_some());
}
