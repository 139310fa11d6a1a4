//! `cargo xtask trial deploy`: real firmware and real keepers, behind an sshd on loopback.

mod cable;
mod fleet;
mod rig;
mod single;

use std::{path::Path, thread, time::Instant};

use anyhow::{Context, Result};

use self::rig::Rig;
use super::rollout::Builds;
use crate::board::Board;

type Story = fn(&Rig) -> Result<()>;

const QUICK: [(&str, Story); 6] = [
    ("Good updates go live, and a rollback brings back the settings too", single::good_updates),
    ("Firmware that crashes or loses its frames is rolled back, with or without a connection", single::bad_updates),
    ("A box with no camera takes an update, through a jump host, and a new keeper", single::no_camera),
    ("A killed keeper undoes its trial, and a damaged slot gives way to the other", single::accidents),
    ("A fleet skips a box, stops at a rollback, is rerun, and keeps a console's edit", fleet::fleet),
    ("Two nodes get their address and their key, and then a new key", fleet::nodes),
];

const SLOW: [(&str, Story); 2] =
    [("A box's board is detected", single::detection), ("Firmware that hangs is started again", single::hang)];

pub(crate) fn trial(quick: bool) -> Result<()> {
    if !cfg!(target_os = "linux") {
        eprintln!("warning: the trial of deploys is skipped: a box runs Linux");
        return Ok(());
    }
    let (rig, mut builds) = (Rig::new()?, Builds::default());
    let board = Board::load(&rig.path("board.toml").to_string_lossy())?;
    builds.keeper(&board)?;
    for (config, name) in [("first", "first"), ("second", "second"), ("nodes", "nodes-eye"), ("nodes", "nodes-hub")] {
        builds.firmware(Path::new(&rig::config(config)), &board, name, || {})?;
    }

    let (began, rig) = (Instant::now(), &rig);
    let tell = |&(title, story): &(&'static str, Story)| {
        story(rig).with_context(|| format!("failed: {title}")).map(|()| println!("{title}."))
    };
    // They mostly wait, each on boxes of its own.
    let outcomes: Vec<_> = thread::scope(|scope| {
        let stories = QUICK.each_ref().map(|story| scope.spawn(|| tell(story)));
        stories.into_iter().map(|story| story.join().expect("a story does not panic")).collect()
    });
    let failures: Vec<_> = outcomes.into_iter().filter_map(|outcome| Some(format!("{:#}", outcome.err()?))).collect();
    anyhow::ensure!(failures.is_empty(), "{}", failures.join("\n\n"));
    SLOW.iter().filter(|_| !quick).try_for_each(tell)?;
    println!("That took {} s.", began.elapsed().as_secs());
    Ok(())
}
