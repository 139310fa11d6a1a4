//! Firmware with a connector of the user's own. `cargo xtask trial amqp` and `trial mqtt` have the real brokers.

use std::fs;

use xtask::{board::Board, checkout, firmware};

use crate::runs::{OPTIONS, Site, outcome};

#[test]
fn a_connector_gets_sources_sinks_and_acknowledgements() {
    let (origin, site) = (checkout().join("tests/firmware/programs/folders.rs"), Site::new());
    let main = fs::read_to_string(&origin).unwrap();
    let program = firmware::build_source("folders", &origin, &main, &Board::this_machine(), OPTIONS).unwrap();
    let run = |role: &str, flags: &str| outcome(site.command(&program, flags).env("ROLE", role).output().unwrap());
    let queued = || ["frames", "results"].map(|queue| fs::read_dir(site.path(queue)).unwrap().count());
    ["frames", "results"].iter().for_each(|queue| fs::create_dir(site.path(queue)).unwrap());
    site.write_clip(50);

    assert_eq!((run("camera", "--input clip.y4m --set frames.jpeg=90").0, queued()), (Some(0), [50, 0]));
    let (code, messages) = run("worker", "--realtime");
    assert!(code == Some(2) && messages.contains("would drop"), "{messages}");
    assert_eq!((run("worker", "--frames 50").0, queued()), (Some(0), [0, 50]));
    assert_eq!(site.stats()["allocations_after_start"], 0);
    assert_eq!((run("collector", "--set results.idle=2").0, queued()), (Some(0), [0, 0]));

    let lines = site.lines("out/file.jsonl");
    let frames: Vec<_> = lines.iter().map(|line| line["camera_frame"].as_u64().unwrap()).collect();
    assert_eq!(frames, Vec::from_iter((0..50).step_by(5)));
    assert!(lines.iter().all(|line| line["camera"] == "north" && line["blobs"][0]["area"] == 64 * 48), "{lines:?}");
}
