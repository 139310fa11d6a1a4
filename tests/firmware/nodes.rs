//! One config on several nodes, each a process on loopback.

use std::{
    collections::BTreeMap,
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::LazyLock,
};

use rustix::process::{Pid, Signal, kill_process};
use xtask::firmware;

use crate::runs::{OPTIONS, Site, compile, outcome, wait_until};

static SPREAD: LazyLock<Vec<PathBuf>> = LazyLock::new(|| build_each("tests/firmware/programs/spread.toml"));

fn build_each(config: &str) -> Vec<PathBuf> {
    firmware::build_each(&compile(config), OPTIONS).unwrap().into_iter().map(|(_, program)| program).collect()
}

/// Flags that give each of `nodes` a free port.
fn addresses(nodes: &[&str]) -> String {
    let ports: Vec<_> = nodes.iter().map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
    nodes
        .iter()
        .zip(ports)
        .map(|(node, port)| format!(" --set nodes.{node}.address={}", port.local_addr().unwrap()))
        .collect()
}

/// A node, which does not outlive a failed test.
struct Running(Child);

impl Running {
    fn start(site: &Site, program: &Path, flags: &str) -> Self {
        Self(site.command(program, flags).stderr(Stdio::null()).spawn().unwrap())
    }

    fn ends_well(mut self) {
        wait_until("a node ends", || self.0.try_wait().unwrap().is_some());
        assert!(self.0.wait().unwrap().success());
    }

    fn stop(self) {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
        self.ends_well();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        match fs::read(entry.path()) {
            Ok(bytes) => found.extend([(name, bytes)]),
            Err(_) => found.extend(files(&entry.path()).into_iter().map(|(inner, bytes)| (name.join(inner), bytes))),
        }
    }
    found
}

#[test]
fn three_nodes_in_any_order_write_what_one_does() {
    let alone = Site::new();
    alone.run(&SPREAD[0], "--frames 40 --lockstep");
    let expected = files(&alone.path("out"));
    assert!(expected.len() > 80, "{:?}", expected.keys());

    for order in [[0, 1, 2], [2, 1, 0]] {
        let (site, flags) = (Site::new(), format!("--frames 40 {}", addresses(&["b", "c"])));
        let start = |node: usize| {
            std::thread::sleep(std::time::Duration::from_millis(300));
            Running::start(&site, &SPREAD[node], &format!("{flags} --stats {node}.json"))
        };
        order.map(start).into_iter().for_each(Running::ends_well);
        assert!(files(&site.path("out")) == expected, "{order:?}");

        fs::rename(site.path("2.json"), site.path("stats.json")).unwrap();
        assert_eq!(["camera", "mask", "both"].map(|name| site.operator(name)["count"].clone()), [40, 40, 14]);
        assert_eq!(site.stats()["allocations_after_start"], 0);
    }
}

#[test]
fn joins_go_on_after_any_node_is_killed_and_started_again() {
    let (site, flags) = (Site::new(), addresses(&["b", "c"]));
    let start = |node: usize| Running::start(&site, &SPREAD[node], &flags);
    let newest = || {
        fs::read_dir(site.path("out/both_pictures"))
            .into_iter()
            .flatten()
            .filter_map(|file| file.ok()?.metadata().ok()?.modified().ok())
            .max()
    };
    let mut nodes = [0, 1, 2].map(|node| Some(start(node)));
    for victim in [1, 0, 2, 1] {
        for _ in 0..8 {
            let before = newest();
            wait_until("another pair comes", || newest() > before);
        }
        nodes[victim] = None;
        nodes[victim] = Some(start(victim));
    }
    let before = newest();
    wait_until("another pair comes", || newest() > before);
    nodes.into_iter().flatten().for_each(Running::stop);
}

#[test]
fn a_node_that_is_killed_is_warned_of() {
    let (site, flags) = (Site::new(), addresses(&["b", "c"]));
    let log = fs::File::create(site.path("log")).unwrap();
    let _first = Running(site.command(&SPREAD[0], &flags).stderr(log).spawn().unwrap());
    let others = [1, 2].map(|node| Running::start(&site, &SPREAD[node], &flags));
    wait_until("a pair comes", || fs::read_dir(site.path("out/both_pictures")).is_ok_and(|files| files.count() > 0));
    let before = site.read("log").len();
    drop(others);
    wait_until("it warns", || String::from_utf8_lossy(&site.read("log")[before..]).contains("warning: waiting for"));
}

#[test]
fn a_node_says_what_it_lacks() {
    let site = Site::new();
    for (flags, remedy) in [
        ("", "set `nodes.b.address`"),
        ("--set nodes.a.address=0.0.0.0:0", "lenslet keygen"),
        ("--set nodes.d.jpeg=3", "`d`"),
    ] {
        let (code, message) = site.attempt(&SPREAD[0], flags);
        assert!(code == Some(2) && message.contains(remedy), "{flags}: {message}");
    }
}

fn run(site: &Site, config: &str, flags: &str) -> (Option<i32>, String) {
    let mut tool = Command::new(env!("CARGO_BIN_EXE_lenslet"));
    tool.current_dir(site.path("")).arg("run").arg(xtask::checkout().join(config));
    outcome(tool.args(["--out", "out", "--stats", "stats.json"]).args(flags.split_whitespace()).output().unwrap())
}

#[test]
fn a_loop_over_three_nodes_holds_its_target() {
    let site = Site::new();
    let (code, messages) =
        run(&site, "tests/firmware/programs/steered.toml", "--frames 150 --realtime --set edges.threshold=60");
    assert_eq!(code, Some(0), "{messages}");
    let counts: Vec<_> = site.lines("out/counts.jsonl").iter().map(|line| line["number"].as_f64().unwrap()).collect();
    let settled = &counts[counts.len() / 2..];
    let mean = settled.iter().sum::<f64>() / settled.len() as f64;
    assert!((170.0..=230.0).contains(&mean) && !(170.0..=230.0).contains(&counts[0]), "{counts:?}");
}

#[test]
fn the_hub_pairs_two_cameras_and_one_bad_input_stops_them_all() {
    let site = Site::new();
    let (code, messages) = run(&site, "configs/two-cameras.toml", "--frames 20");
    assert_eq!((code, &site.operator("pair")["count"]), (Some(0), &20.into()), "{messages}");
    // A machine so busy that one starts seconds late does make the others wait.
    let has_warned = ["warning: link", "warning: waiting"].iter().any(|words| messages.contains(words));
    assert!(!has_warned || messages.contains("is connected"), "{messages}");
    assert!(site.stats()["link"]["counters"]["bytes_received"].as_u64().unwrap() < 40 * 640 * 480);

    let (code, messages) = run(&site, "configs/two-cameras.toml", "--frames 60 --realtime");
    assert!(code == Some(0) && site.operator("pair")["count"].as_u64() > Some(0), "{messages}");

    let (code, messages) = run(&site, "configs/two-cameras.toml", "--input south=missing.mp4");
    assert!(code == Some(2) && messages.contains("[south] error"), "{messages}");
}
