//! `lenslet fetch`: collecting what is new in a box's output folder.

use std::{io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use lenslet_keeper::protocol::{Content, Record, Request, Rest};

use super::{
    client::{Client, Refused},
    host::Host,
    mirror::{Mirror, Origin},
};
use crate::console::terminal::{progress, size};

const MAX_RECORDS: usize = 2_000_000;

pub(super) fn collect(host: Host, out: &Path) -> Result<()> {
    let (mut keeper, mut records) = (host.keeper()?, Vec::new());
    keeper.send(Request::List)?;
    while let Some(more) = Some(keeper.answer::<Vec<Record>>()?).filter(|more| !more.is_empty()) {
        records.extend(more);
        ensure!(records.len() <= MAX_RECORDS, "the box has over {MAX_RECORDS} files; remove some");
    }
    let folder = out.join(&host.place.name);
    let mut mirror = Mirror::open(&folder)?;
    let changed = mirror.changed(records)?;
    let (bar, mut files, mut bytes) =
        (progress("Fetching", changed.iter().fold(0, |sum, record| record.bytes.saturating_add(sum))), 0, 0);
    let mut unreadable = None;
    let copied = changed.iter().try_for_each(|record| {
        let taken = match mirror.update(record, &mut keeper) {
            // One file that the keeper may not read must not keep back the others.
            Err(error) if error.is::<Refused>() => {
                unreadable.get_or_insert(error);
                0
            }
            taken => taken.with_context(|| format!("cannot fetch {}", record.path))?,
        };
        (files, bytes) = (files + usize::from(taken > 0), bytes + taken);
        bar.inc(record.bytes);
        anyhow::Ok(())
    });
    bar.finish_and_clear();
    mirror.save()?;
    copied.map_err(|error| anyhow::anyhow!("{error:#}; the same command goes on from there"))?;
    host.say(&format!("{} in {}", news(files, bytes), folder.display()));
    unreadable.map_or(Ok(()), Err)
}

/// A day of counts is a few kilobytes, and must not read as nothing.
fn news(files: usize, bytes: u64) -> String {
    let amount = match bytes {
        0 => return "nothing is new".into(),
        1..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        _ => size(bytes),
    };
    format!("fetched {amount}, for {files} of the files")
}

impl Origin for Client {
    fn rest(&mut self, path: &str, have: Vec<Content>) -> Result<Option<(Rest, impl Read)>> {
        let rest: Option<Rest> = self.ask(Request::Read { path: path.into(), have })?;
        Ok(rest.map(|rest| (rest, self.download(rest.bytes))))
    }
}

#[cfg(test)]
mod tests {
    use super::news;

    #[test]
    fn a_little_is_not_nothing() {
        assert_eq!([news(0, 0), news(2, 40)], ["nothing is new", "fetched 1 kB, for 2 of the files"]);
        assert_eq!(news(11, 2_500_000), "fetched 2.5 MB, for 11 of the files");
    }
}
