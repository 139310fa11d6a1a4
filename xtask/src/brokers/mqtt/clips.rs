//! The last clip in Home Assistant, and what the console says while the broker refuses.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Home;
use crate::brokers::site::{PASSWORD, WRONG_PASSWORD, wait_until};

const TOKEN: &str = "a-token-for-this-trial";
const OPERATORS: [&str; 4] = ["mqtt", "alerts", "picture", "last_clip"];

fn get(url: &str) -> Result<String> {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    Ok(agent.get(url).header("Authorization", format!("Bearer {TOKEN}")).call()?.body_mut().read_to_string()?)
}

impl Home {
    pub(super) fn shows_an_outage_and_then_a_clip(&self) -> Result<()> {
        let Self { site, broker, .. } = self;
        broker.watch(site, "lenslet/yard/alerts")?;
        fs::write(site.path("changing"), WRONG_PASSWORD)?;
        let flags = "--listen 127.0.0.1:0 --out yard --set mqtt.device=yard --set mqtt.password_file=changing \
            --set clips.longest=1";
        let mut command = site.command(&self.motion, flags);
        let firmware = site.spawn("yard", command.envs(site.environment.clone()).env("LENSLET_TOKEN", TOKEN))?;
        firmware.says("running")?;
        let log = firmware.log();
        let console = log.split_whitespace().find(|word| word.starts_with("http://")).context("it has no console")?;

        let all_have = |figure: &str, value: u8| {
            let page = get(&format!("{console}metrics")).unwrap_or_default();
            OPERATORS.iter().all(|name| page.contains(&format!("_{figure}{{operator=\"{name}\"}} {value}\n")))
        };
        wait_until("each operator has an outage", || all_have("outage", 1) && all_have("faults_total", 1))?;
        wait_until("it is healthy all the same", || get(&format!("{console}healthz")).is_ok())?;
        let stats = get(&format!("{console}api/stats"))?;
        ensure!(stats.contains("refused the user") && !stats.contains(WRONG_PASSWORD), "the console said {stats}");
        fs::write(site.path("changing"), PASSWORD)?;
        wait_until("the outage is over", || all_have("outage", 0))?;

        let sensor = self.discover("sensor/lenslet_yard/last_clip-last_clip")?;
        let image = self.discover("image/lenslet_yard/last_clip-last_clip")?;
        ensure!(sensor["device_class"] == "timestamp" && sensor["name"] == "Last clip", "the sensor is {sensor}");
        ensure!(sensor["device"].get("configuration_url").is_none(), "nobody else can visit {}", sensor["device"]);
        let motion = self.discover("binary_sensor/lenslet_yard/mqtt-motion_all")?;
        let camera = self.discover("camera/lenslet_yard/picture-picture")?;
        ensure!(motion["name"] == "Motion" && camera["name"] == "Camera", "they are {motion} and {camera}");

        let kept = |topic: &Value| broker.retains(site, topic.as_str().context("an entity lacks a topic")?, |_| true);
        let clip: Value = serde_json::from_slice(&kept(&sensor["json_attributes_topic"])?)?;
        let id = clip["id"].as_str().context("the clip has no id")?;
        let note: Value = serde_json::from_slice(&fs::read(site.path(format!("yard/{id}.json")))?)?;
        ensure!(["start", "label", "seconds"].iter().all(|key| clip[key] == note[key]), "{clip} is not {note}");
        ensure!(note["complete"] == true && clip["url"] == format!("{console}#clip={id}"), "the clip is {clip}");
        ensure!(kept(&image["image_topic"])?.starts_with(b"\xff\xd8"), "the thumbnail is no JPEG");
        let is_another = |kept: &[u8]| serde_json::from_slice::<Value>(kept).is_ok_and(|next| next["id"] != id);
        broker.retains(site, "lenslet/yard/last_clip", is_another)?;

        firmware.stop()?;
        let alerts = broker.drain(site, "lenslet/yard/alerts")?;
        ensure!(!alerts.is_empty() && alerts.iter().all(|alert| alert["camera"] == "yard"), "alerts were {alerts:?}");
        println!("A refused password showed on each operator; then the last clip came, with its link and thumbnail.");
        Ok(())
    }
}
