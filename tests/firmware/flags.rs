//! The flags of every firmware.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    process::Stdio,
};

use crate::runs::{RELAY, ROAD, Site, outcome};

#[test]
fn the_statistics_count_every_tuple() {
    let site = Site::new();
    site.run(&RELAY, "--frames 50000 --cores 0");
    let stats = site.stats();
    let operators = stats["operators"].as_array().unwrap();
    let kinds: Vec<_> = operators.iter().map(|operator| operator["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, [&["source"][..], &["map"; 8], &["sink"]].concat());
    assert!(operators.iter().all(|operator| operator["count"] == 50000 && operator["compute_us"]["p99"].is_number()));
    assert_eq!((&stats["frames"], &stats["allocations_after_start"]), (&50000.into(), &0.into()));
}

#[test]
fn a_repeated_file_is_one_stream() {
    let site = Site::new();
    site.write_clip(4);
    site.run(&ROAD, "--input camera=clip.y4m --repeat 3 --frames 11");
    let lines = site.lines("out/road.jsonl");
    let milliseconds = lines.iter().map(|line| (line["time"].as_f64().unwrap() * 1e3).round() as u64);
    assert!(milliseconds.eq((0..11).map(|frame| 40 * frame)));
}

#[test]
fn a_paced_file_accounts_for_every_frame() {
    let site = Site::new();
    site.write_clip(8);
    site.run(&ROAD, "--input clip.y4m --realtime");
    let stats = site.stats();
    let stale = stats["drops"].as_array().unwrap().iter().filter(|drops| drops["reason"] == "stale");
    let stale: u64 = stale.map(|drops| drops["count"].as_u64().unwrap()).sum();
    assert_eq!(site.lines("out/road.jsonl").len() as u64 + stale, 8);
}

#[test]
fn standard_input_is_read() {
    let site = Site::new();
    site.write_clip(5);
    let output = site.command(&ROAD, "--input -").stdin(File::open(site.path("clip.y4m")).unwrap()).output();
    assert_eq!((outcome(output.unwrap()).0, site.lines("out/road.jsonl").len()), (Some(0), 5));
}

#[test]
fn without_an_output_folder_only_drawing_is_skipped() {
    let site = Site::new();
    let mut run = std::process::Command::new(&*ROAD);
    run.current_dir(site.path("")).args(["--frames", "3", "--stats", "stats.json"]);
    let (code, log) = outcome(run.output().unwrap());
    assert!(code == Some(0) && log.contains("no --out, so results are not saved"), "{log}");
    assert_eq!(["road", "results", "overlay"].map(|name| site.operator(name)["count"].clone()), [3, 3, 0]);
    assert_eq!(site.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn a_log_that_is_no_terminal_names_no_key() {
    let site = Site::new();
    let mut command = site.command(&ROAD, "--input live:- --listen off");
    let mut run = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(run.stderr.take().unwrap()).lines().map_while(Result::ok);
    let running = log.find(|line| line.starts_with("running"));
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_eq!(running.unwrap(), "running, with results in out");
}

#[test]
fn later_layers_of_settings_win() {
    let site = Site::new();
    site.write_clip(2);
    site.write("state/settings.toml", "results.file = 'state.jsonl'\nroad.function = 'rank_density'");
    let saved = "\u{feff}[results]\r\nfile = 'site.jsonl'\r\n[camera]\r\ninput = '../clip.y4m'\r\n[superpixels.slic]\r\ncount = 30.0\r\n";
    site.write("site/my.toml", saved);
    for (flags, file) in [
        ("--state state --frames 2", "out/state.jsonl"),
        ("--settings site/my.toml --state state", "out/site.jsonl"),
        ("--set results.file=2024 --settings site/my.toml --state state", "out/2024"),
    ] {
        site.run(&ROAD, flags);
        assert_eq!((site.lines(file).len(), &site.operator("road")["function"]), (2, &"rank_density".into()));
    }
}

#[test]
fn a_cut_file_gives_its_whole_frames_and_then_the_place() {
    let site = Site::new();
    site.write_clip(6);
    let clip = site.read("clip.y4m");
    site.write("clip.y4m", &clip[..clip.len() - 100]);
    let (code, message) = site.attempt(&ROAD, "--input clip.y4m");
    assert!(code == Some(2) && message.contains("frame 5"), "{message}");
    assert_eq!((site.lines("out/road.jsonl").len(), &site.stats()["frames"]), (5, &5.into()));
}

#[test]
fn a_mistake_gives_exit_2_and_leaves_earlier_results() {
    let site = Site::new();
    site.write("out/road.jsonl", "earlier");
    site.write("typo.toml", "[superpixels]\n\ncuont = 50");
    site.write_clip(1);
    for (flags, words) in [
        ("--input missing.mp4", "missing.mp4: there is no such file"),
        ("--input demo:trafic", "use `demo:traffic`"),
        ("--input camra=clip.y4m", "did you mean `camera`?"),
        ("--input demo:traffic --stats out", "give --stats another file"),
        ("--input - --repeat 2", "leave out --repeat"),
        ("--set superpixels.count=151", "give a whole number from 25 to 150"),
        ("--set superpixel.count=50", "did you mean `superpixels`?"),
        ("--set superpixels.function=slick", "did you mean `slic`?"),
        ("--set camera.size=[64,48]", "build again"),
        ("--set count", "--set superpixels.count=50"),
        ("--settings typo.toml", "typo.toml:3: `superpixels` has no key `cuont`; did you mean `count`?"),
        ("--settings missing.toml", "there is no such file"),
        ("--cores 1000", "there is no CPU 1000"),
        ("--repeat 0", "--repeat"),
        ("clip.y4m", "a file goes after --input"),
        ("--input Mill Lane.mp4", "a value with spaces goes in quotes"),
        ("--fames 3", "--frames"),
    ] {
        let (code, message) = site.attempt(&ROAD, flags);
        assert!(code == Some(2) && message.contains(words), "{flags} gave {code:?}: {message}");
        assert_eq!(site.read("out/road.jsonl"), b"earlier", "{flags}");
    }
    let (code, message) = outcome(site.command(&ROAD, "").env("LENSLET_SIMD", "avx3").output().unwrap());
    assert!(code == Some(2) && message.contains("give scalar, sse4"), "{message}");
}

#[test]
fn video_without_ffmpeg_says_what_to_install() {
    let site = Site::new();
    site.write("clip.mp4", b"\0\0\0\x20ftypisom\0\0\x02\0isomiso2");
    let (code, message) = outcome(site.command(&ROAD, "--input clip.mp4").env("PATH", site.path("")).output().unwrap());
    assert!(code == Some(2) && message.contains("ffmpeg") && message.contains("install"), "{code:?}: {message}");
}
