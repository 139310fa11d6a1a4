//! States and pictures as retained MQTT topics, which Home Assistant finds by itself.

use std::{marker::PhantomData, time::Duration};

use lenslet_connector::declare::Declaration;
use lenslet_core::{About, Binding, Context, Error, Needs, Payload, PayloadType, Setup, Shape, Sink, Value, Values};
use lenslet_mqtt::{DISCOVERY, Device, Entity, Kind, VALUES};
use lenslet_operators::{motion::Motion, payload::Frame, traffic::Tally};
use serde_json::Value as State;

use super::Firmware;
use crate::link::{Codec, describe};

const INTERVAL: Value<f32> = Value::number("interval", 5.0, [0.0, 86_400.0], "Between pictures").unit("s");
const TITLE: Value<String> = Value::text("title", "Camera", "Its name in Home Assistant");
const QUALITY: Value<usize> =
    Value::whole("quality", 75, [1, 100], "Of the JPEG, unless the camera has made one").binding(Binding::Start);

/// Entities, their states, and a client's buffers.
pub(super) const STATE_BYTES: usize = 256 << 10;

/// A result that Home Assistant can show.
pub trait Shown: Payload {
    /// Its entities and their states.
    fn states(&self, operator: &str) -> Vec<(Entity, State)>;

    /// Whether those say anything about the scene.
    fn sees(&self) -> bool {
        true
    }
}

impl Shown for Tally {
    fn states(&self, _: &str) -> Vec<(Entity, State)> {
        let (mut states, mut total) = (Vec::new(), 0);
        for line in &self.layout.lines {
            for (direction, count) in line.directions(self.picture).into_iter().zip(line.totals) {
                states.push((Entity::new(Kind::Count, &format!("{} {}", line.name, direction.name())), count.into()));
                total += u64::from(count);
            }
        }
        states.push((Entity::new(Kind::Count, "vehicles"), total.into()));
        states
    }

    /// With no line, nothing is counted however busy the road is.
    fn sees(&self) -> bool {
        !self.watched.is_zero() && !self.layout.lines.is_empty()
    }
}

impl Shown for Motion {
    fn states(&self, _: &str) -> Vec<(Entity, State)> {
        let entity = |zone: &str| {
            let entity = Entity::new(Kind::Motion, &format!("motion {zone}"));
            // That is the whole frame, when there are no zones.
            if zone == "all" { entity.titled("Motion") } else { entity }
        };
        self.zones().map(|(zone, moves)| (entity(zone), moves.into())).collect()
    }
}

macro_rules! number {
    ($($type:ty),+) => {$(
        impl Shown for $type {
            fn states(&self, operator: &str) -> Vec<(Entity, State)> {
                vec![(Entity::new(Kind::Number, operator), (*self).into())]
            }
        }
    )+};
}

number!(u64, f64);

/// Shows counts of vehicles, motion in each zone, or a number in Home Assistant.
pub struct HomeAssistant<T> {
    device: Device,
    operator: String,
    shown: Vec<(Entity, State)>,
    payload: PhantomData<fn(&T)>,
}

impl<T: Shown> Sink for HomeAssistant<T> {
    type Input<'a> = &'a T;
    const ABOUT: About = {
        const DECLARATION: Declaration = Declaration::new(["home_assistant", ""], [&VALUES, &[DISCOVERY.spec()]]);
        DECLARATION.about("Shows counts, motion or a number in Home Assistant, over MQTT")
    };

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default().state(STATE_BYTES)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let device = Device::open::<Firmware>(setup)?;
        Ok(Some(Self { device, operator: setup.name.into(), shown: Vec::new(), payload: PhantomData }))
    }

    fn write(&mut self, _: &mut Context<'_>, input: &T) -> Result<(), Error> {
        let states = input.states(&self.operator);
        if states != self.shown {
            self.shown.clone_from(&states);
            self.device.show(states);
        }
        if input.sees() { self.device.sees() } else { Ok(()) }
    }
}

/// Keeps a recent frame on a topic, as a plain JPEG file. Home Assistant shows it as a camera.
pub struct MqttSnapshot {
    device: Device,
    codec: Codec,
    jpeg: Vec<u8>,
    /// On the stream's clock.
    last: Option<Duration>,
}

impl Sink for MqttSnapshot {
    type Input<'a> = Option<&'a Frame>;
    const ABOUT: About = {
        const DECLARATION: Declaration = Declaration::new(
            ["mqtt_snapshot", ""],
            [&VALUES, &[INTERVAL.spec(), QUALITY.spec(), TITLE.spec(), DISCOVERY.spec()]],
        );
        DECLARATION.about("Keeps a recent frame on an MQTT topic, as JPEG")
    };

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        // The encoder's copy of the frame, and the file here, in the hub and in the client.
        Needs::default().state(STATE_BYTES + 2 * PayloadType::of::<Frame>().bytes(inputs[0]))
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        // This has cameras keep their own JPEG.
        describe(PayloadType::of::<Frame>(), Shape::default(), true, false);
        Ok(Some(Self {
            device: Device::open::<Firmware>(setup)?,
            codec: Codec::of::<Frame>(),
            jpeg: Vec::new(),
            last: None,
        }))
    }

    fn write(&mut self, cx: &mut Context<'_>, frame: Option<&Frame>) -> Result<(), Error> {
        let (now, interval) = (cx.header().time, Duration::from_secs_f32(cx.get(&INTERVAL)));
        if let Some(frame) = frame.filter(|_| self.last.is_none_or(|last| now.saturating_sub(last) >= interval)) {
            self.jpeg.clear();
            self.codec.encode(frame, Some(cx.get(&QUALITY) as u8), &mut self.jpeg)?;
            self.device.show_picture(cx.get(&TITLE), &self.jpeg);
            self.last = Some(now);
        }
        self.device.sees()
    }
}
