//! Follows docs/tutorial.md in an empty folder, as far as that needs no camera, box or broker.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use lenslet_kernels::{RgbMut, Size};
use lenslet_operators::demo::Traffic;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use xtask::checkout;

use crate::{
    pages::{Block, Page},
    shell,
};

const SIZE: Size = Size::new(320, 240);
/// Enough for a line to be proposed, and for lanes to be learnt.
const FRAMES: u32 = 450;

#[test]
fn the_tutorial_does_what_it_says() {
    if ["ffmpeg", "python3"].iter().any(|program| Command::new(program).arg("-h").output().is_err()) {
        return eprintln!("skipped: the tutorial needs ffmpeg and python3");
    }
    let (page, folder) = (Page::named("docs/tutorial.md"), tempfile::tempdir().unwrap());
    let folder = folder.path();
    render_clip(&folder.join("clip.mp4"));

    let mut printed = String::new();
    for (index, block) in page.blocks.iter().enumerate().filter(|(_, block)| !block.note.starts_with("needs")) {
        let place = page.place(block.line);
        match &*block.language {
            "toml" => block.save_in(folder).unwrap(),
            "sh" | "python" => printed = perform(block, folder),
            _ => {
                let has = |row: &str| printed.lines().any(|line| without_numbers(line) == without_numbers(row));
                assert!(block.text.lines().all(has), "{place} does not show what was printed:\n{printed}");
            }
        }
        let after = block.line..page.blocks.get(index + 1).map_or(usize::MAX, |next| next.line);
        for (line, path) in page.spans.iter().filter(|(line, span)| after.contains(line) && span.starts_with("out/")) {
            assert!(folder.join(path).exists(), "{}: there is no {path}", page.place(*line));
        }
    }
    check_results(folder);
}

/// What the tutorial says of them in words.
fn check_results(folder: &Path) {
    let rows = |name: &str| -> Vec<Value> {
        let text = fs::read_to_string(folder.join(name)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    // The run that played the clip like a camera has put the first one's files away.
    assert!(rows("out/traffic@clip/events.1970-01-01.jsonl").iter().any(|row| row["event"] == "line_proposed"));

    let (crossings, counts) = (rows("out/mill/crossings.jsonl"), rows("out/mill/counts.jsonl"));
    assert!(crossings[0]["frame"].as_u64().unwrap() < 90, "a line that is given counts from the start");
    assert!(crossings.len() >= 20 && crossings.iter().all(|row| row["site"] == "Mill Lane"), "{crossings:?}");
    assert_eq!(counts.iter().map(|row| row["vehicles"].as_u64().unwrap()).sum::<u64>(), crossings.len() as u64);
    assert_eq!(counts[0]["start"], "2026-05-04T07:30:00.000Z");

    assert_eq!(rows("out/motion@clip/motion.jsonl")[0]["event"], "start");
    let mut clips = fs::read_dir(folder.join("out/motion@clip/clips")).unwrap();
    assert!(clips.any(|clip| clip.unwrap().path().extension() == Some("mkv".as_ref())));
}

/// Runs the commands of `block`, and returns what they print.
fn perform(block: &Block, folder: &Path) -> String {
    let commands = match &*block.language {
        "python" => vec![vec!["python3".into(), "-c".into(), block.text.clone()]],
        _ => shell::commands(&block.text).unwrap(),
    };
    let (stdout, stderr) = (folder.join("stdout"), folder.join("stderr"));
    let log = || fs::read_to_string(&stderr).unwrap();
    let run = |words: &Vec<String>| {
        let mut command = command(words);
        command.current_dir(folder).env_remove("LENSLET_TOKEN").env_remove("LENSLET_LOG").stdin(Stdio::null());
        command.env_remove("LENSLET_WEBHOOK_URL");
        command.stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
        let mut running = Running(command.spawn().unwrap());
        if block.note == "until Ctrl-C" {
            running.wait_for_picture(log);
            kill_process(Pid::from_child(&running.0), Signal::INT).unwrap();
        }
        assert!(running.0.wait().unwrap().success(), "{words:?}: {}", log());
        fs::read_to_string(&stdout).unwrap()
    };
    commands.iter().map(run).collect()
}

fn command(words: &[String]) -> Command {
    let mut command = match (&*words[0], &*words[1]) {
        ("lenslet", "run") => Command::new(env!("CARGO_BIN_EXE_lenslet")),
        (program @ ("cat" | "python3"), _) => Command::new(program),
        _ => panic!("{words:?} might reach beyond this machine; say what it needs in a note, or allow it here"),
    };
    // Under their own paths, the configs' firmware is built once for all tests.
    let placed = |word: &String| if word.starts_with("configs/") { checkout().join(word) } else { word.into() };
    command.args(words[1..].iter().map(placed));
    command
}

/// A process that does not outlive a failure of the test.
struct Running(Child);

impl Running {
    /// Until the console whose address is in its `log` has a picture. The deadline allows for a first build.
    fn wait_for_picture(&mut self, log: impl Fn() -> String) {
        let (began, agent) = (Instant::now(), ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build()));
        loop {
            let log = log();
            let address = log.split_once("console at ").and_then(|(_, rest)| rest.split_once('\n'));
            let answer = address.and_then(|(address, _)| agent.get(format!("{address}snapshot.jpg")).call().ok());
            if answer.is_some_and(|answer| answer.status() == 200) {
                return;
            }
            assert!(self.0.try_wait().unwrap().is_none() && began.elapsed() < Duration::from_secs(1800), "{log}");
            thread::sleep(Duration::from_millis(50));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

fn render_clip(path: &Path) {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(format!("-v error -f rawvideo -pix_fmt gbrp -r 30 -s {SIZE} -i - -c:v mpeg4 -q:v 2").split(' '));
    let mut ffmpeg = ffmpeg.arg(path).stdin(Stdio::piped()).spawn().unwrap();
    let (mut scene, mut pixels) = (Traffic::new(SIZE, 0), vec![0; 3 * SIZE.area()]);
    for frame in 0..FRAMES {
        scene.render(Duration::from_secs(frame.into()) / 30, RgbMut::packed(&mut pixels, SIZE));
        // ffmpeg's planes are green, blue and red.
        pixels.rotate_left(SIZE.area());
        ffmpeg.stdin.as_ref().unwrap().write_all(&pixels).unwrap();
    }
    assert!(ffmpeg.wait().unwrap().success());
}

fn without_numbers(text: &str) -> Vec<&str> {
    text.split(|letter: char| letter.is_ascii_digit()).filter(|rest| !rest.is_empty()).collect()
}
