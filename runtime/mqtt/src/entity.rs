//! What Home Assistant is told of each thing that it shows.

use serde_json::json;

use crate::hub::{Exchange, status_topic};

/// What Home Assistant makes of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A number of vehicles, which only rises until the next start.
    Count,
    /// Any number.
    Number,
    /// Whether something moves.
    Motion,
    /// A JPEG.
    Camera,
    /// When a clip began, with the rest of its state as attributes.
    Clip,
    /// A JPEG that seldom changes.
    Image,
    /// A flag that commands can set.
    Switch,
}

/// One thing that Home Assistant shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entity {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    title: String,
}

/// `name` as an identifier.
pub(crate) fn plain(name: &str) -> String {
    name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect()
}

impl Entity {
    /// Its `name` is for people, and tells it from the operator's other entities.
    pub fn new(kind: Kind, name: &str) -> Self {
        Self { kind, name: name.into(), title: String::new() }.titled(name)
    }

    /// People see `title` in place of its name. Its identifiers stay.
    pub fn titled(self, title: &str) -> Self {
        let mut title = title.replace('_', " ");
        title.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        Self { title, ..self }
    }

    pub(crate) fn topic(&self, discovery: &str, device: &str, operator: &str) -> String {
        let component = match self.kind {
            Kind::Count | Kind::Number | Kind::Clip => "sensor",
            Kind::Image => "image",
            Kind::Motion => "binary_sensor",
            Kind::Camera => "camera",
            Kind::Switch => "switch",
        };
        format!("{discovery}/{component}/lenslet_{device}/{operator}-{}/config", plain(&self.name))
    }

    /// It is available while the box is, and while `sight` says so too. `own` has its topics.
    pub(crate) fn config(
        &self,
        exchange: &Exchange,
        operator: &str,
        sight: Option<&str>,
        own: serde_json::Value,
    ) -> Vec<u8> {
        let device = &exchange.device;
        let (key, status) = (plain(&self.name), status_topic(device));
        let mut common = json!({
            "name": self.title,
            "unique_id": format!("lenslet_{device}_{operator}-{key}"),
            "device": { "identifiers": [format!("lenslet_{device}")], "name": device, "manufacturer": "Lenslet" },
            "origin": { "name": "Lenslet", "sw_version": env!("CARGO_PKG_VERSION") },
            "availability": Vec::from_iter([&*status].into_iter().chain(sight).map(|topic| json!({ "topic": topic }))),
            "availability_mode": "all",
        });
        if let Some(url) = (exchange.console_url)() {
            common["device"]["configuration_url"] = url.into();
        }
        let number = format!("{{{{ value_json['{key}'] }}}}");
        let special = match self.kind {
            Kind::Count => json!({
                "value_template": number, "state_class": "total_increasing", "unit_of_measurement": "vehicles",
                "icon": "mdi:car",
            }),
            Kind::Number => json!({ "value_template": number, "state_class": "measurement" }),
            Kind::Motion => json!({
                "value_template": format!("{{{{ 'ON' if value_json['{key}'] else 'OFF' }}}}"), "device_class": "motion",
            }),
            Kind::Camera => json!({}),
            Kind::Clip => json!({
                "value_template": "{{ value_json['start'] }}", "device_class": "timestamp", "icon": "mdi:filmstrip",
                "json_attributes_topic": own["state_topic"],
            }),
            Kind::Image => json!({ "content_type": "image/jpeg" }),
            Kind::Switch => json!({ "payload_on": "true", "payload_off": "false" }),
        };
        let fields = [common, special, own].into_iter().filter_map(|part| part.as_object().cloned()).flatten();
        serde_json::Value::Object(fields.collect()).to_string().into()
    }
}
