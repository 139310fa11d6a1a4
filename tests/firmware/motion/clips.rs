//! Events and their clips, on good disks and bad.

use super::*;

#[test]
fn a_walker_makes_one_event_and_one_clip_every_time() {
    let site = Site::new();
    write_yard(&site, 160, 60..80, false);
    let flags =
        format!("--input yard.y4m --start 2026-05-04T07:30:00Z {ZONES} --set clips.before=2 --set clips.after=1");
    site.run(&MOTION, &flags);
    assert_eq!(site.stats()["allocations_after_start"], 0);
    let events = site.lines("out/motion.jsonl");
    let events: Vec<_> =
        events.iter().map(|it| json!([it["event"], it["id"], it["zone"], it["utc"], it["time"]])).collect();
    let start = json!(["start", 1, "gate", "2026-05-04T07:30:06.100Z", 6.6]);
    assert_eq!(events, [start, json!(["end", 1, "gate", "2026-05-04T07:30:07.900Z", 11.0])]);

    let (saved, video) = (files(&site.path("out/clips")), "out/clips/20260504T073004Z-0.mkv");
    let note = json!({"version": 1, "start": "2026-05-04T07:30:04Z", "seconds": 7.4, "bytes": site.read(video).len(),
        "label": "gate", "complete": true});
    assert_eq!(notes(&site.path("out/clips")), [note]);
    if let Some(frames) = decode(&site.path(video)) {
        let walking = frames.iter().zip(46..).filter(|(frame, _)| frame.iter().any(|&level| level > 200));
        assert_eq!((frames.len(), walking.map(|(_, number)| number).collect()), (74, Vec::from_iter(60..80)));
    }
    for _ in 0..2 {
        fs::remove_dir_all(site.path("out")).unwrap();
        site.run(&MOTION, &format!("{flags} --lockstep"));
        assert!(files(&site.path("out/clips")) == saved);
    }

    fs::remove_dir_all(site.path("out")).unwrap();
    site.run(&MOTION, &format!("{flags} --set motion.armed=false"));
    assert!(site.read("out/motion.jsonl").is_empty() && !site.path("out/clips").exists());
    site.run(&MOTION, "--frames 150");
    assert_eq!(notes(&site.path("out/clips"))[0]["label"], "all", "the demo scene has events");
}

#[test]
fn the_console_plays_a_clip_as_mjpeg_at_its_pace() {
    let site = Site::new();
    write_yard(&site, 100, 60..70, false);
    site.run(&MOTION, "--input yard.y4m --set clips.before=0.5 --set clips.after=0 --set clips.longest=1");
    let (name, video) = files(&site.path("out/clips")).into_iter().find(|(name, _)| name.ends_with(".mkv")).unwrap();
    let mut command = site.command(&MOTION, "--listen 127.0.0.1:0 --set motion.armed=false --set clips.keep_days=0");
    command.env_remove("LENSLET_TOKEN");
    let _running = Running::start(&site, command);
    let address = || Some(log(&site).split_once("console at http://")?.1.split_once('/')?.0.to_string());
    wait_until("it prints its address", || address().is_some());
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
    let get = |stem: &str| agent.get(format!("http://{}/clips/clips/{stem}.mjpeg", address().unwrap())).call().unwrap();

    let began = std::time::Instant::now();
    let played = get(name.trim_end_matches(".mkv")).body_mut().read_to_vec().unwrap();
    let count = |bytes: &[u8], mark: &[u8]| bytes.windows(mark.len()).filter(|bytes| *bytes == mark).count();
    let frames = count(&video, b"\xff\xd8\xff");
    assert!(frames > 1 && count(&played, b"\r\n\r\n\xff\xd8\xff") == frames, "of {frames} frames");
    assert_eq!(count(&played, b"\xff\xd9\r\n--frame\r\n"), frames);
    // However slow the machine is, it cannot be early.
    assert!(began.elapsed().as_millis() >= 100 * (frames as u128 - 1));
    assert_eq!(get("20260504T073004Z-9").status(), 404);
}

#[test]
fn any_stream_of_results_makes_clips() {
    let site = Site::new();
    write_yard(&site, 160, 60..80, false);
    site.run(&build("tests/firmware/programs/clips.toml"), "--input yard.y4m --lockstep");
    let clips = |folder: &str| -> Value {
        notes(&site.path(folder)).iter().map(|it| json!([it["label"], it["start"], it["seconds"]])).collect()
    };
    assert_eq!(clips("out/on_list"), json!([["blobs", "1970-01-01T00:00:05Z", 4.0]]));
    assert_eq!(clips("out/on_filter"), json!([["number", "1970-01-01T00:00:05Z", 4.0]]));
    let start_and_end = json!([["all", "1970-01-01T00:00:05Z", 2.1], ["all", "1970-01-01T00:00:10Z", 2.1]]);
    assert_eq!(clips("out/on_events"), start_and_end);
}

#[test]
fn what_is_under_a_privacy_mask_changes_no_output() {
    let outputs = |neighbour: bool, flags: &str| {
        let site = Site::new();
        write_yard(&site, 90, 60..80, neighbour);
        site.run(&MOTION, &format!("--input yard.y4m {flags}"));
        assert!(notes(&site.path("out/clips")).len() == 1 && site.stats()["allocations_after_start"] == 0);
        (files(&site.path("out")), files(&site.path("out/clips")))
    };
    assert!(outputs(false, "") != outputs(true, ""));
    let upright = "--set camera.privacy={house=[[0.75,0],[0.875,0],[0.875,1],[0.75,1]]}";
    let turned = "--set camera.rotate=90 --set camera.privacy={house=[[0,0.75],[1,0.75],[1,0.875],[0,0.875]]}";
    [upright, turned].into_iter().for_each(|flags| assert!(outputs(false, flags) == outputs(true, flags), "{flags}"));
}

#[test]
fn a_clip_outlives_a_kill_and_is_mended() {
    let (site, folder) = (Site::new(), "out/clips");
    write_yard(&site, 20, 5..15, false);
    let running = Running::start(&site, site.command(&MOTION, &format!("{LIVE} --set clips.after=100")));
    let video = || files(&site.path(folder)).into_iter().find(|(name, _)| name.ends_with(".mkv"));
    let starts = |bytes: &[u8]| bytes.windows(3).filter(|bytes| *bytes == [0xff, 0xd8, 0xff]).count();
    wait_until("a clip is under way", || video().is_some_and(|(_, bytes)| starts(&bytes) > 10));
    drop(running);

    let path = site.path(folder).join(video().unwrap().0);
    let frames = decode(&path);
    assert!(
        notes(&site.path(folder))[0]["complete"] == false && frames.as_ref().is_none_or(|frames| frames.len() >= 10)
    );
    assert!(site.run(&MOTION, "--input yard.y4m --frames 1").contains("is mended"));
    assert!(notes(&site.path(folder))[0]["complete"] == true && decode(&path) == frames);
}

#[test]
fn a_full_disk_costs_clips_and_nothing_else() {
    let site = Site::new();
    write_yard(&site, 20, 5..15, false);
    fs::create_dir(site.path("out")).unwrap();
    // It leaves less than the tenth that clips keep free, and more than the floor of the other sinks.
    let fill = "mount -t tmpfs -o size=4m tmpfs out && head -c 3900000 /dev/zero > out/filler && exec \"$@\"";
    let with_small_disk = || {
        let mut command = Command::new("unshare");
        command.args(["--mount", "sh", "-c", fill, "sh"]).current_dir(site.path("")).stdin(Stdio::null());
        command
    };
    if !with_small_disk().arg("true").status().is_ok_and(|status| status.success()) {
        return println!("skipped: this user cannot mount a tmpfs in a namespace");
    }
    let mut command = with_small_disk();
    command.arg(&*MOTION).args(site.command(&MOTION, LIVE).get_args());
    let running = Running::start(&site, command);
    let out = PathBuf::from(format!("/proc/{}/cwd/out", running.0.id()));
    let events = || fs::read_to_string(out.join("motion.jsonl")).unwrap_or_default().lines().count();
    wait_until("there have been three events", || events() >= 6 && log(&site).contains("the disk is full"));
    assert!(notes(&out.join("clips")).is_empty());

    fs::remove_file(out.join("filler")).unwrap();
    wait_until("it saves clips again", || log(&site).contains("clips are whole again"));
    assert!(notes(&out.join("clips")).iter().any(|note| note["complete"] == true));
    running.stop();
    assert_eq!(log(&site).matches("the disk is full").count(), 1, "{}", log(&site));
    assert!(site.operator("results")["faults"] == 0 && site.operator("clips")["overflows"] != 0);
    assert_eq!(site.stats()["allocations_after_start"], 0);
}
