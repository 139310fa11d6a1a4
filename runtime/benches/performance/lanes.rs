//! What the lanes promise: an idle pipeline uses almost no CPU, and a slow sampled branch does not delay the main path.
//!
//! It starts itself as the road firmware, with all lanes on one core. It needs Linux, and a quiet machine.

use std::{
    env, fs, hint,
    process::{Command, ExitCode, Stdio},
    thread,
    time::Duration,
};

use lenslet::{About, Context, Graph, Map, Needs, Outcome, Shape, Value, Values, operators::*, payload::Frame};
use lenslet_boards::host::{Cpus, Host};
use lenslet_core::Platform;
use serde_json::json;

const AS_FIRMWARE: &str = "LENSLET_BENCH_FIRMWARE";
const MOST_BURDEN_US: f64 = 1e6;
const BURDEN: Value<f32> =
    Value::number("burden", 0.0, [0.0, MOST_BURDEN_US], "Processor time for each frame").unit("us");

/// Only uses up processor time.
struct Burden;

impl Map for Burden {
    type Input<'a> = &'a Frame;
    type Output = u64;
    const ABOUT: About = About::new("burden", "").values(&[BURDEN.spec()]);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn map(cx: &mut Context<'_>, _: &Frame, _: &mut u64) -> Outcome {
        let until_ns = Host.cpu_ns() + (cx.get(&BURDEN) * 1e3) as u64;
        while Host.cpu_ns() < until_ns {
            hint::black_box((0..10_000u64).map(hint::black_box).sum::<u64>());
        }
        Outcome::Ready
    }
}

fn road() -> Graph {
    let mut graph = Graph::new();
    let camera = graph.source::<Camera>("camera").then::<Convert>().set("size", [320, 240]).stream();
    let superpixels = graph.map::<ColourMerge>("superpixels", camera).stream();
    let segments = graph.map::<Segments>("segments", superpixels).stream();
    let lines = graph.reduce::<ClusterLines>("lines", segments).then::<Confidence>().then::<MeanLines>().stream();
    let pairs = graph.map::<Pairs>("pairs", lines).then::<Perspective>().stream();

    let sample = graph.copy("side", camera.cut()).stream();
    let mask = graph.reduce::<Codebook>("side_mask", sample).stream();
    let blobs = graph.map::<Blobs>("side_blobs", mask).stream();
    let activity = graph.reduce::<ActivityWindow>("side_activity", (blobs, mask, sample)).stream();
    let burden = graph.map::<Burden>("side_burden", sample).stream();
    graph.ground("side_ground", burden);

    let road = graph.map::<RankCoverage>("road", (pairs, activity.latch())).stream();
    graph.ground("out", road);
    graph
}

fn firmware(flags: &[&str]) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(AS_FIRMWARE, "1").env("LENSLET_LOG", "warn").args(["--cores", "0"]).args(flags);
    command
}

/// The share of a core that it uses while its camera sends nothing.
fn idle_share(idle: Duration) -> f64 {
    let mut child = firmware(&["--input", "live:-"]).stdin(Stdio::piped()).spawn().unwrap();
    let tasks = format!("/proc/{}/task", child.id());
    let cpu_ns = || -> f64 {
        let figures =
            fs::read_dir(&tasks).unwrap().map(|task| fs::read_to_string(task.unwrap().path().join("schedstat")));
        figures.map(|figures| figures.unwrap().split(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    };
    thread::sleep(Duration::from_secs(1));
    let before_ns = cpu_ns();
    thread::sleep(idle);
    let share = (cpu_ns() - before_ns) / idle.as_nanos() as f64;
    child.kill().and_then(|()| child.wait()).unwrap();
    share
}

/// The sampled branch's time for one frame, and the main path's median latency, in microseconds.
fn paced_run(frames: usize, burden_us: f64) -> (f64, f64) {
    let (stats, burden) = (tempfile::NamedTempFile::new().unwrap(), format!("side_burden.burden={burden_us}"));
    let mut run = firmware(&["--realtime", "--frames", &frames.to_string(), "--set", &burden]);
    assert!(run.arg("--stats").arg(stats.path()).status().unwrap().success());
    let stats: serde_json::Value = serde_json::from_reader(stats).unwrap();
    let sum = |prefix: &str, figure: &str| -> f64 {
        let operators = stats["operators"].as_array().unwrap().iter();
        let named = operators.filter(|operator| operator["name"].as_str().unwrap().starts_with(prefix));
        named.map(|operator| operator.pointer(figure).unwrap().as_f64().unwrap()).sum()
    };
    (sum("side", "/compute_us/mean"), sum("out", "/latency_us/p50"))
}

/// A core that has slept is slow to start, which would flatter the cases whose branch never lets it sleep.
fn keep_core_awake() {
    Cpus::claim(Some(&[0]), true).unwrap();
    rustix::process::nice(19).unwrap();
    loop {
        hint::black_box((0..10_000u64).map(hint::black_box).sum::<u64>());
    }
}

/// Runs as the firmware, if this process was started to be that.
pub(crate) fn as_firmware() -> Option<ExitCode> {
    env::var_os(AS_FIRMWARE).map(|_| lenslet::run(road()))
}

/// It leaves a thread spinning, so it comes last.
pub(crate) fn measure(quick: bool) {
    let (idle_ms, frames, rounds) = if quick { (200, 10, 1) } else { (5000, 90, 3) };
    let print = |name: &str, figure: String| println!("{}", json!({ "lanes": [name, figure] }));
    let share = idle_share(Duration::from_millis(idle_ms));
    print("The camera sends nothing", format!("{:.3}% of a core", 100.0 * share));

    thread::spawn(keep_core_awake);
    // The cases take turns, so that a drift of the machine reaches all of them.
    let (slowdowns, (usual_us, _)) = ([1.0, 100.0, 1000.0], paced_run(frames, 0.0));
    let round = |_| slowdowns.map(|times| paced_run(frames, (usual_us * (times - 1.0)).min(MOST_BURDEN_US)));
    let rounds: Vec<_> = (0..rounds).map(round).collect();
    let medians = [0, 1, 2].map(|case| {
        let mut runs: Vec<_> = rounds.iter().map(|round| round[case]).collect();
        runs.sort_by(|one, other| one.1.total_cmp(&other.1));
        runs[runs.len() / 2]
    });
    for (branch_us, latency_us) in medians {
        let change = 100.0 * (latency_us / medians[0].1 - 1.0);
        print(
            &format!("The sampled branch takes {:.1} ms a frame", branch_us / 1e3),
            format!("The main path's median latency is {latency_us:.0} µs ({change:+.1}%)"),
        );
    }
}
