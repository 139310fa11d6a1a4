//! Clients of the console that come, stall, ask wrongly and go.

use std::{
    io::Read,
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::{Fault, babble};
use crate::soak::{http::answer, rig::Rig};

pub(super) const FAULTS: &[Fault] = &[
    Fault { name: "viewers come and go", inflict: watch, longest_s: 10 },
    Fault { name: "viewers stall", inflict: stall, longest_s: 15 },
    Fault { name: "streams are probed", inflict: probe, longest_s: 0 },
    Fault { name: "bad requests come", inflict: ask_wrongly, longest_s: 12 },
];

fn viewers(rig: &Rig<'_>, fps: u32) -> Result<Vec<TcpStream>> {
    let join = |stream| rig.firmware.send(&format!("GET /{stream}.mjpeg?fps={fps}"), "");
    ["stream", "stream", "streams/camera", "streams/superpixels"].into_iter().map(join).collect()
}

fn watch(rig: &Rig<'_>, time: Duration) -> Result<()> {
    let (mut viewers, began) = (viewers(rig, 5)?, Instant::now());
    loop {
        // It is more than a head, and so part of a picture.
        viewers.iter_mut().try_for_each(|viewer| viewer.read_exact(&mut [0; 4096])).context("a viewer was cut off")?;
        if began.elapsed() >= time {
            return Ok(());
        }
    }
}

fn stall(rig: &Rig<'_>, time: Duration) -> Result<()> {
    viewers(rig, 30).map(|_unread| thread::sleep(time))
}

fn probe(rig: &Rig<'_>, _: Duration) -> Result<()> {
    let streams = ["counter.json", "tracker.json", "road.json", "moving.jpg", "activity.jpg"];
    let others = ["/", "/snapshot.jpg", "/metrics", "/api/graph", "/api/values"].map(String::from);
    for route in streams.map(|stream| format!("/streams/{stream}")).into_iter().chain(others) {
        let request = format!("GET {route}");
        drop(rig.firmware.send(&request, "")?);
        let (status, _) = answer(rig.firmware.send(&request, "")?).context(request)?;
        // A firmware that was paused has had no tuple in time.
        ensure!(matches!(status, 200 | 204), "{route} gave {status}");
    }
    // The oldest is about to be deleted, perhaps while it is read.
    let clips = rig.firmware.ask("GET /api/clips", "")?;
    let oldest = clips["clips"].as_array().and_then(|clips| clips.last()?["id"].as_str()).unwrap_or("clips/none");
    let (status, _) = answer(rig.firmware.send(&format!("GET /clips/{oldest}.mkv"), "")?)?;
    ensure!(matches!(status, 200 | 404), "a clip gave {status}");
    Ok(())
}

fn ask_wrongly(rig: &Rig<'_>, time: Duration) -> Result<()> {
    let _open = babble(&rig.firmware.console, time)?;
    for (request, body, wanted) in [
        ("GET /nowhere", "", 404),
        ("GET /streams/nothing.json", "", 404),
        ("GET /stream.mjpeg?fps=900", "", 400),
        ("DELETE /api/values", "", 405),
        ("PATCH /api/values", r#"{"superpixels.count": "#, 400),
        ("PATCH /api/values", r#"{"superpixels.count": -1}"#, 400),
    ] {
        let (status, _) = answer(rig.firmware.send(request, body)?).context(request)?;
        ensure!(status == wanted, "{request} {body} gave {status}");
    }
    thread::sleep(time);
    Ok(())
}
