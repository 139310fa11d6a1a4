//! The newest clip as retained MQTT topics, with a link that plays it in the console.

use std::{fs, path::PathBuf};

use lenslet_connector::declare::Declaration;
use lenslet_core::{About, Context, Error, Needs, Setup, Shape, Sink, Values};
use lenslet_media::clips;
use lenslet_mqtt::{DISCOVERY, Device, VALUES};
use lenslet_operators::payload::Frame;
use serde_json::{Value, json};

use super::{CONSOLE, Firmware, home_assistant::STATE_BYTES};

/// Of the newest clips, this many are looked at. Each `clips` operator may have one that is not complete.
const CANDIDATES: usize = 16;

/// Keeps the newest complete clip of the output folder on a topic. Home Assistant shows its time and its thumbnail.
///
/// The frames that it reads only give it its turns, and tell that the camera works.
pub struct MqttClips {
    device: Device,
    out: PathBuf,
    /// How many clips had been completed when it last looked.
    seen: Option<usize>,
}

impl MqttClips {
    /// Its facts and its thumbnail.
    fn newest(&self) -> Option<(Value, Vec<u8>)> {
        let clip = clips::list(&self.out, None, CANDIDATES).into_iter().find(|clip| clip["complete"] == true)?;
        let id = clip["id"].as_str()?;
        let thumbnail = fs::read(clips::file(&self.out, &format!("{id}.jpg"))?).ok()?;
        let url = CONSOLE.get().map(|&address| format!("{}#clip={id}", lenslet_console::url(address)));
        let facts = json!({
            "id": id, "start": clip["start"], "label": clip["label"], "seconds": clip["seconds"], "url": url,
        });
        Some((facts, thumbnail))
    }
}

impl Sink for MqttClips {
    type Input<'a> = Option<&'a Frame>;
    const ABOUT: About = {
        const DECLARATION: Declaration = Declaration::new(["mqtt_clips", ""], [&VALUES, &[DISCOVERY.spec()]]);
        DECLARATION.about("Keeps the newest clip's time, link and thumbnail on MQTT topics")
    };

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default().state(STATE_BYTES)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let Some(out) = &setup.run.out else { return Ok(None) };
        Ok(Some(Self { device: Device::open::<Firmware>(setup)?, out: out.into(), seen: None }))
    }

    fn write(&mut self, _: &mut Context<'_>, _: Option<&Frame>) -> Result<(), Error> {
        let completed = clips::completed();
        if self.seen.replace(completed) != Some(completed) {
            self.device.show_clip(self.newest());
        }
        self.device.sees()
    }
}
