//! `lenslet logs`: what keepers hold of their own and their firmware's lines.

use std::{
    io::{self, Write},
    thread,
};

use anyhow::Result;
use jiff::Timestamp;
use lenslet_keeper::protocol::{Line, Request};

use super::{Boxes, conclude, host::Host};
use crate::console::terminal::printable;

pub(super) fn show(boxes: &Boxes, lines: usize, follow: bool) -> Result<()> {
    let is_fleet = boxes.is_fleet();
    if !follow {
        return boxes.visit(|host| print(&host, is_fleet, lines, false));
    }
    let hosts = boxes.dial()?;
    let count = hosts.len();
    conclude(thread::scope(|scope| {
        let watch = |(place, host): (super::Place, Result<Host>)| {
            scope.spawn(move || {
                let outcome = host.and_then(|host| print(&host, is_fleet, lines, true));
                // The others go on, so the summary may be a long way off.
                if let (Err(error), 2..) = (&outcome, count) {
                    eprintln!("{}: {error:#}", place.name);
                }
                (place, outcome)
            })
        };
        let watchers: Vec<_> = hosts.into_iter().map(watch).collect();
        watchers.into_iter().map(|watcher| watcher.join().expect("printing does not panic")).collect()
    }))
}

fn print(host: &Host, with_name: bool, lines: usize, follow: bool) -> Result<()> {
    let (mut keeper, name) = (host.keeper()?, if with_name { format!("{} ", host.place.name) } else { String::new() });
    keeper.send(Request::Logs { lines, follow })?;
    loop {
        let show = |Line { time_s, text }: Line| {
            let time = time_s.try_into().ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
            format!("{name}{} {}\n", time.unwrap_or_default(), printable(&text))
        };
        let text: String = keeper.answer::<Vec<Line>>()?.into_iter().map(show).collect();
        // A reader that leaves early, such as `head`, is no failure.
        if io::stdout().write_all(text.as_bytes()).is_err() || !follow {
            return Ok(());
        }
    }
}
