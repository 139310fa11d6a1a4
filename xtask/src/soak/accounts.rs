//! The vehicles in the records on disk, held against those that MQTT delivered.

use std::{collections::BTreeMap, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::firmware::Firmware;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(super) struct Crossing {
    pub(super) frame: u64,
    vehicle: u64,
}

/// The rows of each file that has been read.
#[derive(Default)]
pub(super) struct Recorded {
    files: Vec<Vec<Crossing>>,
}

impl Recorded {
    /// Takes the files of crossings away, as a collector would, so that a small disk lasts. The firmware may be about
    /// to write one more row, so they are read only at the next call.
    pub(super) fn collect(&mut self, firmware: &Firmware) -> Result<()> {
        for file in firmware.files("taken") {
            if file.extension().is_some_and(|extension| extension == "jsonl") {
                let rows: Result<_, _> = fs::read_to_string(&file)?.lines().map(serde_json::from_str).collect();
                self.files.push(rows.context("a record of crossings is damaged")?);
            }
            fs::remove_file(file)?;
        }
        fs::create_dir_all(firmware.on_disk("taken"))?;
        for file in firmware.files("out") {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with("crossings.") {
                // At midnight the firmware may just have renamed it.
                drop(fs::rename(&file, firmware.on_disk(&format!("taken/{name}"))));
            }
        }
        Ok(())
    }

    /// In the order in which they were written.
    pub(super) fn crossings(mut self) -> Vec<Crossing> {
        self.files.sort_by_key(|rows| rows.first().map(|first| first.frame));
        self.files.concat()
    }
}

/// The messages that came, each once.
#[derive(Default)]
pub(super) struct Delivered {
    /// The crossings of each, by its index.
    messages: BTreeMap<u64, Vec<Crossing>>,
    /// The count of each report of a loss, by its id.
    losses: BTreeMap<String, u64>,
    pub(super) latest_frame: u64,
    /// Whether the firmware said at its end that some were left for the next start.
    pub(super) has_spooled_tail: bool,
}

impl Delivered {
    pub(super) fn take(&mut self, message: &Value) -> Result<()> {
        let data = &message["data"];
        if let Some(count) = data["dropped"].as_u64() {
            self.losses.insert(message["id"].to_string(), count);
            return Ok(());
        }
        let crossings = Option::<Vec<Crossing>>::deserialize(&data["crossings"])?.unwrap_or_default();
        let index = message["index"].as_u64().with_context(|| format!("{message} has no index"))?;
        ensure!(*self.messages.entry(index).or_insert(crossings.clone()) == crossings, "{message} came in two forms");
        self.latest_frame = self.latest_frame.max(message["frame"].as_u64().unwrap_or(0));
        Ok(())
    }

    /// They must be the `recorded` ones in order, but for those of messages that were reported lost.
    pub(super) fn check(&self, recorded: &[Crossing]) -> Result<String> {
        let (mut rest, mut next, mut missing, mut vehicles, mut may_skip) = (recorded, 0, 0, 0, false);
        for (&index, crossings) in &self.messages {
            (missing, may_skip, next) = (missing + index - next, may_skip || index > next, index + 1);
            for crossing in crossings {
                let place = rest.iter().position(|row| row == crossing);
                let place = place.with_context(|| format!("{crossing:?} came by MQTT, but is not in the records"))?;
                ensure!(place == 0 || may_skip, "{:?} is in the records, but did not come by MQTT", rest[0]);
                (rest, vehicles, may_skip) = (&rest[place + 1..], vehicles + 1, false);
            }
        }
        ensure!(rest.is_empty() || may_skip || self.has_spooled_tail, "the last {} did not come by MQTT", rest.len());
        let (reported, all) = (self.losses.values().sum::<u64>(), recorded.len());
        ensure!(missing <= reported, "{missing} messages are missing, but {reported} were reported lost");
        Ok(format!("{vehicles} of {all} vehicles came; {missing} messages are missing, and {reported} reported lost"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Whether messages, each an index and its vehicle, account for the `recorded` vehicles.
    fn agree(recorded: &[u64], messages: &[(u64, u64)], dropped: u64) -> bool {
        let mut delivered = Delivered::default();
        delivered.take(&json!({"id": "loss", "data": {"dropped": dropped}})).unwrap();
        for (index, vehicle) in messages {
            delivered
                .take(&json!({"index": index, "data": {"crossings": [{"frame": 1, "vehicle": vehicle}]}}))
                .unwrap();
        }
        delivered.check(&Vec::from_iter(recorded.iter().map(|&vehicle| Crossing { frame: 1, vehicle }))).is_ok()
    }

    #[test]
    fn repeats_and_reported_losses_are_in_order() {
        assert!(agree(&[7, 8, 9], &[(0, 7), (1, 8), (0, 7), (2, 9)], 0));
        assert!(agree(&[7, 8, 9], &[(0, 7), (2, 9)], 1));
    }

    #[test]
    fn any_other_difference_is_not() {
        assert!(!agree(&[7, 8, 9], &[(0, 7), (2, 9)], 0));
        assert!(!agree(&[7, 8, 9], &[(0, 7), (1, 9)], 5));
        assert!(!agree(&[7, 8, 9], &[(0, 7), (1, 8)], 5));
        assert!(!agree(&[7, 9], &[(0, 7), (1, 8), (2, 9)], 0));
        assert!(!agree(&[7, 7, 8], &[(0, 7), (1, 8)], 0));
    }
}
