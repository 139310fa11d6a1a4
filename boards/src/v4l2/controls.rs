//! Exposure, gain, focus and the rest: from a config's units and words to a driver's numbers.

use rustix::io::Errno;

use super::device::{Control, Device, Kind};

pub(super) const AUTO_GAIN: u32 = 0x0098_0912;
pub(super) const GAIN: u32 = 0x0098_0913;
const ANALOGUE_GAIN: u32 = 0x009e_0903;
pub(super) const AUTO_EXPOSURE: u32 = 0x009a_0901;
/// In tenths of a millisecond.
pub(super) const EXPOSURE: u32 = 0x009a_0902;
pub(super) const FOCUS: u32 = 0x009a_090a;
pub(super) const AUTO_FOCUS: u32 = 0x009a_090c;

/// How a camera is to be set. `None` leaves the choice to the camera.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls<'a> {
    /// In milliseconds.
    pub exposure: Option<f32>,
    /// From 0 to 1 of the camera's range.
    pub gain: Option<f32>,
    /// From 0 to 1 of the camera's range: far to near.
    pub focus: Option<f32>,
    /// Any others, as `name=value` pairs between commas or spaces.
    pub others: &'a str,
}

impl Controls<'_> {
    fn levels(&self) -> [Option<f32>; 3] {
        [self.exposure, self.gain, self.focus]
    }
}

/// A quantity that the camera chooses until it is given a number.
struct Knob {
    name: &'static str,
    switch: u32,
    /// The switch's value for a fixed number.
    manual: i32,
    /// Its values for the camera's choice, best first.
    automatic: &'static [i32],
    /// The controls that take the number, best first.
    levels: &'static [u32],
}

const KNOBS: [Knob; 3] = [
    // A webcam's iris is fixed, so it calls automatic exposure "aperture priority".
    Knob { name: "exposure", switch: AUTO_EXPOSURE, manual: 1, automatic: &[0, 3], levels: &[EXPOSURE] },
    Knob { name: "gain", switch: AUTO_GAIN, manual: 0, automatic: &[1], levels: &[GAIN, ANALOGUE_GAIN] },
    Knob { name: "focus", switch: AUTO_FOCUS, manual: 0, automatic: &[1], levels: &[FOCUS] },
];

/// A copy of the [`Controls`] in force, to compare with the next and to set again after a reopen.
#[derive(Debug)]
pub(super) struct Wanted {
    levels: [Option<f32>; 3],
    others: String,
}

impl Wanted {
    pub(super) fn new(controls: Controls<'_>) -> Self {
        Self { levels: controls.levels(), others: controls.others.into() }
    }

    pub(super) fn is(&self, controls: Controls<'_>) -> bool {
        self.levels == controls.levels() && self.others == controls.others
    }

    pub(super) fn exposure_ms(&self) -> f32 {
        self.levels[0].unwrap_or(0.0)
    }

    /// Sets the named controls before streaming starts, which is the only time that a driver takes some of them. Says
    /// whether it set any. Failures are left for [`Wanted::apply`] to meet again and report.
    pub(super) fn prepare(&self, device: &mut dyn Device) -> bool {
        let mut panel = Panel { controls: &settable(device), device };
        let mut any = false;
        for (name, value) in pairs(&self.others).unwrap_or_default() {
            // One that cannot be read is an action, such as a step of a motor, and must not be done twice.
            let is_state = panel.named(&name).is_some_and(|control| panel.device.control(control.id).is_ok());
            any |= is_state && panel.set_named(&name, &value).is_ok();
        }
        any
    }

    /// Sets whatever differs from `before`, or else everything. Returns what could not be done as asked.
    pub(super) fn apply(&self, device: &mut dyn Device, before: Option<&Self>) -> Vec<String> {
        let mut panel = Panel { controls: &settable(device), device };
        let mut outcomes = Vec::new();
        for (index, knob) in KNOBS.iter().enumerate() {
            if before.is_none_or(|before| before.levels[index] != self.levels[index]) {
                outcomes.push(match self.levels[index] {
                    Some(level) => panel.fix(knob, level),
                    None => panel.free(knob, before.is_some()),
                });
            }
        }
        match pairs(&self.others) {
            Ok(now) => {
                let old = before.and_then(|before| pairs(&before.others).ok()).unwrap_or_default();
                for (name, _) in old.iter().filter(|(name, _)| now.iter().all(|(other, _)| other != name)) {
                    outcomes.push(panel.reset(name));
                }
                for (name, value) in now.iter().filter(|pair| !old.contains(pair)) {
                    outcomes.push(panel.set_named(name, value));
                }
            }
            Err(mistake) => outcomes.push(Err(mistake)),
        }
        outcomes.into_iter().filter_map(Result::err).collect()
    }
}

/// The names and values in the text of `controls`.
pub(super) fn pairs(text: &str) -> Result<Vec<(String, String)>, String> {
    let tight = text.split('=').map(str::trim).collect::<Vec<_>>().join("=").to_lowercase();
    let pair = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if !name.is_empty() && !value.is_empty() && !value.contains('=') => {
            Ok((name.into(), value.into()))
        }
        _ => Err(format!("`controls` cannot hold `{pair}`; write pairs, such as \"brightness=140, contrast=32\"")),
    };
    tight
        .split(|letter: char| letter == ',' || letter.is_whitespace())
        .filter(|pair| !pair.is_empty())
        .map(pair)
        .collect()
}

/// The controls of `device`, without those of a type that cannot be set from here.
pub(super) fn settable(device: &dyn Device) -> Vec<Control> {
    device
        .controls()
        .into_iter()
        .filter(|control| control.kind != Kind::Unknown && control.min <= control.max)
        .collect()
}

/// A label as a config writes it: "White Balance, Automatic" is `white_balance_automatic`, as in `v4l2-ctl`.
pub(super) fn word(label: &str) -> String {
    let parts = label.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("_").to_ascii_lowercase()
}

impl Control {
    /// What it takes, in words.
    pub(super) fn expectation(&self) -> String {
        match &self.kind {
            Kind::Menu(items) => {
                items.iter().map(|(value, label)| format!("{value} ({})", word(label))).collect::<Vec<_>>().join(", ")
            }
            Kind::Flag => "0 or 1".into(),
            Kind::Button => "1 to press it".into(),
            _ if self.step > 1 => format!("{} to {} in steps of {}", self.min, self.max, self.step),
            _ => format!("{} to {}", self.min, self.max),
        }
    }

    fn takes(&self, value: i32) -> bool {
        match &self.kind {
            Kind::Menu(items) => items.iter().any(|&(item, _)| item == value),
            Kind::Button => true,
            _ => (self.min..=self.max).contains(&value),
        }
    }

    fn parse(&self, text: &str) -> Option<i32> {
        let named = || match (&self.kind, text) {
            (Kind::Menu(items), _) => items.iter().find(|(_, label)| word(label) == text).map(|&(value, _)| value),
            (Kind::Flag, "true" | "on") => Some(1),
            (Kind::Flag, "false" | "off") => Some(0),
            _ => None,
        };
        text.parse().ok().filter(|&value| self.takes(value)).or_else(named)
    }

    fn nearest(&self, value: f64) -> i32 {
        let [min, max, step] = [self.min, self.max, self.step.max(1)].map(f64::from);
        (min + step * ((value - min) / step).round().clamp(0.0, ((max - min) / step).floor())) as i32
    }
}

struct Panel<'a> {
    device: &'a mut dyn Device,
    controls: &'a [Control],
}

impl<'a> Panel<'a> {
    fn find(&self, ids: &[u32]) -> Option<&'a Control> {
        ids.iter().find_map(|&id| self.controls.iter().find(|control| control.id == id))
    }

    fn named(&self, name: &str) -> Option<&'a Control> {
        self.controls.iter().find(|control| word(&control.label) == name)
    }

    fn set(&mut self, control: &Control, value: i32) -> Result<(), String> {
        let name = word(&control.label);
        match self.device.set_control(control.id, value) {
            Ok(()) => Ok(()),
            Err(Errno::BUSY) if self.device.control(control.id) == Ok(value) => Ok(()),
            Err(Errno::BUSY) => Err(format!("`{name}` cannot change while the camera runs; start the firmware again")),
            Err(errno) => Err(format!(
                "the camera refused {name}={value}: {errno}; an automatic mode may have to be turned off first"
            )),
        }
    }

    fn fix(&mut self, knob: &Knob, level: f32) -> Result<(), String> {
        let control = self.find(knob.levels).ok_or_else(|| {
            format!("the camera's `{}` cannot be set; `--cameras` lists what `controls` can set", knob.name)
        })?;
        if let Some(switch) = self.find(&[knob.switch]) {
            self.set(switch, knob.manual)?;
        }
        let [min, max, level] = [control.min.into(), control.max.into(), f64::from(level)];
        let exact = if control.id == EXPOSURE { (level * 10.0).round() } else { min + level * (max - min) };
        self.set(control, control.nearest(exact))?;
        if control.id == EXPOSURE && !(min..=max).contains(&exact) {
            return Err(format!(
                "the camera's `exposure` goes from {} to {} ms; the nearest is used",
                min / 10.0,
                max / 10.0
            ));
        }
        Ok(())
    }

    /// A camera remembers its controls from program to program, so "auto" has to be set like any number.
    fn free(&mut self, knob: &Knob, was_fixed: bool) -> Result<(), String> {
        let automatic =
            |switch: &'a Control| Some((switch, *knob.automatic.iter().find(|&&value| switch.takes(value))?));
        match (self.find(&[knob.switch]).and_then(automatic), self.find(knob.levels)) {
            (Some((switch, value)), _) => self.set(switch, value),
            (None, Some(control)) if was_fixed => self.set(control, control.default),
            _ => Ok(()),
        }
    }

    fn set_named(&mut self, name: &str, text: &str) -> Result<(), String> {
        let control = self.named(name);
        let control =
            control.ok_or_else(|| format!("the camera has no control `{name}`; `--cameras` lists its controls"))?;
        let value = control.parse(text);
        self.set(control, value.ok_or_else(|| format!("`{name}` cannot be {text}; give {}", control.expectation()))?)
    }

    fn reset(&mut self, name: &str) -> Result<(), String> {
        let control = self.named(name).filter(|control| control.kind != Kind::Button);
        control.map_or(Ok(()), |control| self.set(control, control.default))
    }
}
