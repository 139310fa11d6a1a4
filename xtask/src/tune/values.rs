//! Which values are tuned, and over what ranges.

use lenslet_core::{Binding, Blueprint, Domain, Error, Setting};
use lenslet_operators::tuner::{MAX_VALUES, Scale};
use lenslet_settings::Mistake;

use crate::compiler::Pipeline;

/// One value that is tuned.
#[derive(Debug)]
pub(super) struct Tunable {
    pub(super) operator: String,
    /// `KEY`, or `FUNCTION.KEY`.
    pub(super) key: String,
    pub(super) scale: Scale,
    pub(super) start: Setting,
    /// Empty for a number.
    choices: Vec<Setting>,
}

/// The values that `flags` name, or else those that the config gives a range.
pub(super) fn choose(pipeline: &Pipeline, blueprint: &Blueprint, flags: &[String]) -> Result<Vec<Tunable>, Error> {
    let mut tunables: Vec<Tunable> = Vec::new();
    for flag in flags {
        let tunable = Tunable::parse(blueprint, flag).map_err(|error| error.at(format!("--value {flag}")))?;
        if let Some(other) = tunables.iter().find(|other| other.overlaps(&tunable)) {
            return Err(Error::input(format!("--value {flag} repeats `{}`; give each value once", other.name())));
        }
        tunables.push(tunable);
    }
    if flags.is_empty() {
        // A range on a value that is fixed at build, or a range of one number, leaves nothing to tune.
        for tunable in pipeline.ranged_values().iter().filter_map(|name| Tunable::parse(blueprint, name).ok()) {
            if !tunables.iter().any(|other| other.overlaps(&tunable)) {
                tunables.push(tunable);
            }
        }
    }
    match tunables.len() {
        0 => Err(Error::input(
            "the config gives no value a range; name some with --value OPERATOR.KEY, or write \
             `KEY = { value = 5, min = 1, max = 9 }`",
        )),
        1..=MAX_VALUES => Ok(tunables),
        count => Err(Error::input(format!("{count} values are too many; choose up to {MAX_VALUES} with --value"))),
    }
}

impl Tunable {
    fn parse(blueprint: &Blueprint, flag: &str) -> Result<Self, Error> {
        let (name, range) = flag.split_once('=').map_or((flag, None), |(name, range)| (name, Some(range)));
        let (operator, key) = (name.trim().split_once('.'))
            .ok_or_else(|| Error::input("this names no key; write, for example, superpixels.count=25..150"))?;
        let refused = |refusal| Error::input(Mistake::refused(0..0, refusal));
        let (spec, start) =
            (blueprint.spec(operator, key).map_err(refused)?, blueprint.get(operator, key).map_err(refused)?);
        if spec.binding == Binding::Build {
            return Err(Error::input(
                "this sizes memory, so it is fixed when the firmware is built; tune another value",
            ));
        }
        let choices: Vec<Setting> = match spec.domain {
            _ if key == "function" => blueprint.alternatives(operator).into_iter().map(Setting::from).collect(),
            Domain::Choice(words) => words.iter().copied().map(Setting::from).collect(),
            Domain::Flag(_) => vec![false.into(), true.into()],
            Domain::Whole(_) | Domain::Number(_) | Domain::NumberOrAuto => Vec::new(),
            _ => {
                return Err(Error::input(format!(
                    "this takes {}; tune a number, a flag or a choice",
                    spec.expectation()
                )));
            }
        };
        let range = match range {
            None if choices.is_empty() => spec.range,
            None => [0.0, (choices.len() - 1) as f64],
            Some(_) if !choices.is_empty() => return Err(Error::input("a choice has no range; leave the range out")),
            Some(text) => parse_range(text)?,
        };
        if range[0] >= range[1] {
            return Err(Error::input(
                "this leaves nothing to choose from; give it a range whose MIN is below its MAX, or more choices",
            ));
        }
        let scale = if choices.is_empty() {
            range.iter().try_for_each(|&end| spec.check(&end.into())).map_err(Error::input)?;
            if matches!(spec.domain, Domain::Whole(_)) { Scale::whole(range) } else { Scale::number(range) }
        } else {
            Scale::choice(choices.len())
        };
        Ok(Self { operator: operator.into(), key: key.into(), scale, start, choices })
    }

    /// Whether one sets the other, as `superpixels.count` does `superpixels.slic.count`.
    fn overlaps(&self, other: &Self) -> bool {
        let covers = |wide: &Self, narrow: &Self| narrow.key.split_once('.').is_some_and(|(_, key)| key == wide.key);
        self.operator == other.operator && (self.key == other.key || covers(self, other) || covers(other, self))
    }

    pub(super) fn name(&self) -> String {
        format!("{}.{}", self.operator, self.key)
    }

    /// As `--set` takes it.
    pub(super) fn assignment(&self, setting: &Setting) -> String {
        format!("{}={setting}", self.name())
    }

    /// The setting at `number` on its scale.
    pub(super) fn setting(&self, number: f64) -> Setting {
        self.choices.get(number as usize).cloned().unwrap_or(number.into())
    }

    /// Its start as a number on its scale. "auto" has none.
    pub(super) fn start_number(&self) -> Option<f64> {
        match self.start {
            Setting::Number(number) => Some(number),
            _ => self.choices.iter().position(|choice| *choice == self.start).map(|index| index as f64),
        }
    }
}

fn parse_range(text: &str) -> Result<[f64; 2], Error> {
    let ends = text.split_once("..").and_then(|(min, max)| Some([min.trim().parse().ok()?, max.trim().parse().ok()?]));
    ends.ok_or_else(|| Error::input("this is no range; write MIN..MAX, such as 0.5..20"))
}
