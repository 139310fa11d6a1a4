//! The shipped configs, as Home Assistant would find them.

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde_json::Value;

use super::Home;
use crate::brokers::site::wait_until;

impl Home {
    /// The discovery message of an entity.
    pub(super) fn discover(&self, entity: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&self.broker.retains(
            &self.site,
            &format!("homeassistant/{entity}/config"),
            |_| true,
        )?)?)
    }

    /// Waits for the topic that `topic` names to hold just `text`.
    fn reads(&self, topic: &Value, text: &str) -> Result<()> {
        let topic = topic.as_str().context("an entity lacks a topic")?;
        self.broker.retains(&self.site, topic, |kept| kept == text.as_bytes()).map(drop)
    }

    pub(super) fn shows_traffic(&self) -> Result<()> {
        let Self { site, broker, .. } = self;
        broker.watch(site, "lenslet/road/events")?;
        site.run("traffic", &self.traffic, "--frames 400 --set mqtt.device=road --set counter.line=[[0,0.7],[1,0.7]]")?;
        let counted = site.count_lines("traffic/crossings.jsonl");
        let events = broker.drain(site, "lenslet/road/events")?;
        let sent: usize = events.iter().filter_map(|event| Some(event["data"]["crossings"].as_array()?.len())).sum();
        ensure!(
            counted > 0 && sent == counted && events.len() < 100,
            "{} events had {sent} of {counted} vehicles",
            events.len()
        );

        let sensor = self.discover("sensor/lenslet_road/mqtt-vehicles")?;
        let state =
            broker.retains(site, sensor["state_topic"].as_str().context("the sensor has no topic")?, |_| true)?;
        let state: Value = serde_json::from_slice(&state)?;
        ensure!(state["vehicles"] == counted && sensor["state_class"] == "total_increasing", "{sensor} shows {state}");
        self.discover("sensor/lenslet_road/mqtt-main_up")?;
        self.reads(&sensor["availability"][0]["topic"], "offline")?;
        println!("All {counted} vehicles of the demo came as events, and in Home Assistant's sensor.");
        Ok(())
    }

    pub(super) fn shows_motion_and_obeys(&self, quick: bool) -> Result<()> {
        let Self { site, broker, .. } = self;
        let connections = || broker.log().matches(" as lenslet").count();
        broker.publish(site, "lenslet/porch/set/motion.armed", "false", "-r")?;
        broker.watch(site, "lenslet/porch/reply")?;
        let before = connections();
        let firmware = site.start(
            "motion",
            &self.motion,
            "--set mqtt.device=porch --set motion.zones={drive=[[0,0],[1,0],[1,1],[0,1]]}",
        )?;

        let (sensor, camera) = (
            self.discover("binary_sensor/lenslet_porch/mqtt-motion_drive")?,
            self.discover("camera/lenslet_porch/picture-picture")?,
        );
        self.reads(&sensor["state_topic"], r#"{"motion_drive":true}"#)?;
        (0..2).try_for_each(|place| self.reads(&sensor["availability"][place]["topic"], "online"))?;
        let is_jpeg = |bytes: &[u8]| bytes.starts_with(b"\xff\xd8") && bytes.ends_with(b"\xff\xd9");
        broker.retains(site, camera["topic"].as_str().context("the camera has no topic")?, is_jpeg)?;

        let switch = self.discover("switch/lenslet_porch/set-motion_armed")?;
        let command = switch["command_topic"].as_str().context("the switch has no topic")?;
        self.reads(&switch["state_topic"], "true")?;
        broker.publish(site, "lenslet/porch/set/motion.min_size", "1", "")?;
        ["perhaps", "false"].into_iter().try_for_each(|value| broker.publish(site, command, value, ""))?;
        self.reads(&switch["state_topic"], "false")?;
        self.reads(&sensor["state_topic"], r#"{"motion_drive":false}"#)?;
        let mut replies = Vec::new();
        wait_until("commands are answered", || {
            replies.extend(
                broker.drain(site, "lenslet/porch/reply").into_iter().flatten().map(|reply| reply["ok"] == true),
            );
            replies.len() >= 3
        })?;
        ensure!(replies == [false, false, true], "the retained, the wrong and the right command got {replies:?}");

        broker.publish(site, "homeassistant/camera/lenslet_porch/picture-picture/config", "", "-r")?;
        broker.publish(site, "homeassistant/status", "online", "")?;
        self.discover("camera/lenslet_porch/picture-picture")?;
        ensure!(connections() == before + 1, "the firmware made {} connections", connections() - before);

        // One that is frozen closes nothing, so only missed heartbeats tell.
        firmware.signal(if quick { Signal::KILL } else { Signal::STOP })?;
        self.reads(&sensor["availability"][0]["topic"], "offline")?;
        println!(
            "Motion, a picture and a switch were discovered over one connection; commands and the last will worked."
        );
        Ok(())
    }
}
