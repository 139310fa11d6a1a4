//! The settings of one function's values.

use alloc::{borrow::ToOwned, format, string::String, vec::Vec};
use core::fmt;

use super::FromSetting;
use crate::{About, Binding, Domain, MAX_FIGURES, Setting, Value, ValueSpec};

/// Why a setting was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ValueError {
    /// What is wrong.
    #[doc(hidden)]
    pub cause: String,
    /// What would be right.
    #[doc(hidden)]
    pub remedy: String,
}

impl fmt::Display for ValueError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}; {}", self.cause, self.remedy)
    }
}

impl core::error::Error for ValueError {}

/// The settings of a function's values. Each is always of the right type and within its range.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values(Vec<(ValueSpec, Setting)>);

impl Values {
    /// The defaults of a function.
    pub fn defaults(about: &About) -> Self {
        Self(about.values.iter().map(|spec| (*spec, spec.default_setting())).collect())
    }

    /// The setting of `value`. Panics if the function's [`About`] does not list it.
    pub fn get<T: FromSetting>(&self, value: &Value<T>) -> T::Borrowed<'_> {
        T::read(&self.declared(value).1)
    }

    /// The most that `value` can ever be set to, which is what memory must be sized for.
    pub fn max(&self, value: &Value<usize>) -> usize {
        match self.declared(value) {
            (spec, setting) if spec.binding == Binding::Build => usize::read(setting),
            (spec, _) => spec.range[1] as usize,
        }
    }

    /// Sets the value called `name`.
    pub fn set(&mut self, name: &str, setting: impl Into<Setting>) -> Result<(), ValueError> {
        let (index, mut setting) = (self.position(name)?, setting.into());
        // A choice such as a rotation reads better without quotes.
        if let (Domain::Choice(_), Setting::Number(number)) = (self.0[index].0.domain, &setting) {
            setting = Setting::Text(format!("{number}"));
        }
        self.0[index].0.check(&setting)?;
        self.0[index].1 = setting;
        Ok(())
    }

    /// Narrows the range of the number called `name`, and moves its setting inside.
    pub(crate) fn narrow(&mut self, name: &str, [min, max]: [f64; 2]) -> Result<(), ValueError> {
        let index = self.position(name)?;
        let (spec, setting) = &mut self.0[index];
        if !matches!(spec.domain, Domain::Whole(_) | Domain::Number(_) | Domain::NumberOrAuto) {
            let cause = format!("`{name}` is not a number, so it has no range");
            return Err(ValueError { cause, remedy: format!("write `{name} = {setting}` or the like") });
        }
        spec.check(&min.into())?;
        spec.check(&max.into())?;
        if min > max {
            let cause = format!("the range of `{name}` is empty: {min} is above {max}");
            return Err(ValueError { cause, remedy: "swap `min` and `max`".into() });
        }
        spec.range = [min, max];
        if let Setting::Number(number) = setting {
            *number = number.clamp(min, max);
        }
        Ok(())
    }

    /// Adds a value that the function's `About` need not list.
    pub(crate) fn include(&mut self, spec: ValueSpec) {
        if self.entry(spec.name).is_none() {
            self.0.push((spec, spec.default_setting()));
        }
    }

    /// After this, [`Values::steer`] and [`Values::follow`] change a choice without allocating.
    pub(crate) fn make_room_for_choices(&mut self) {
        for (spec, setting) in &mut self.0 {
            if let (Domain::Choice(choices), Setting::Text(text)) = (spec.domain, setting) {
                text.reserve(choices.iter().map(|choice| choice.len()).max().unwrap_or(0));
            }
        }
    }

    /// Sets `name` from the number of a knob, which is within its range.
    pub(crate) fn steer(&mut self, name: &str, number: f32) {
        match self.0.iter_mut().find(|(spec, _)| spec.name == name) {
            Some((ValueSpec { domain: Domain::Choice(choices), .. }, Setting::Text(text))) => {
                choices[number as usize].clone_into(text);
            }
            Some((_, Setting::Flag(flag))) => *flag = number != 0.0,
            Some((_, setting)) => *setting = Setting::Number(number.into()),
            None => {}
        }
    }

    /// Takes the settings of `new` that differ from those of `old`.
    pub(crate) fn follow(&mut self, old: &Self, new: &Self) {
        for ((_, own), ((_, old), (_, new))) in self.0.iter_mut().zip(old.0.iter().zip(&new.0)) {
            if old != new {
                own.overwrite(new);
            }
        }
    }

    /// Takes the setting of `name` from `other`.
    pub(crate) fn restore(&mut self, name: &str, other: &Self) {
        if let Some(index) = self.0.iter().position(|(spec, _)| spec.name == name) {
            self.0[index].1.overwrite(&other.0[index].1);
        }
    }

    /// Each value's declaration, with its narrowed range, and its setting.
    pub(crate) fn entries(&self) -> &[(ValueSpec, Setting)] {
        &self.0
    }

    pub(crate) fn entry(&self, name: &str) -> Option<&(ValueSpec, Setting)> {
        self.0.iter().find(|(spec, _)| spec.name == name)
    }

    fn position(&self, name: &str) -> Result<usize, ValueError> {
        self.0.iter().position(|(spec, _)| spec.name == name).ok_or_else(|| ValueError {
            cause: format!("there is no value `{name}`"),
            remedy: "list it in the function's `About`".into(),
        })
    }

    fn declared<T>(&self, value: &Value<T>) -> &(ValueSpec, Setting) {
        let name = value.spec().name;
        self.entry(name).unwrap_or_else(|| panic!("the value `{name}` is missing from its function's `About`"))
    }
}

#[doc(hidden)]
impl ValueSpec {
    /// What it takes, in words: "a whole number from 25 to 150".
    pub fn expectation(&self) -> String {
        let ([min, max], space) = (self.range, if self.unit.is_empty() { "" } else { " " });
        let range = format!("from {min} to {max}{space}{}", self.unit);
        let points = |[min, max]: [usize; 2]| {
            let count = if min == max { format!("{min}") } else { format!("{min} to {max}") };
            format!("{count} different points, each number {range}")
        };
        match self.domain {
            Domain::Flag(_) => "true or false".into(),
            Domain::Whole(_) => format!("a whole number {range}"),
            Domain::Number(_) => format!("a number {range}"),
            Domain::NumberOrAuto => format!("\"auto\" or a number {range}"),
            Domain::Size(_) => format!("[width, height], each {range}"),
            Domain::Rectangle(_) => "[left, top, width, height] in fractions, inside the frame".into(),
            Domain::Text(_) | Domain::Path(_) => "text in quotes".into(),
            Domain::Choice(choices) => format!("one of \"{}\"", choices.join("\", \"")),
            Domain::Points(count) => format!("[[x, y], ...] with {}", points(count)),
            Domain::Figures(count) => format!("{{ name = [[x, y], ...] }} with {}", points(count)),
        }
    }

    /// Whether it can take `setting`.
    pub fn check(&self, setting: &Setting) -> Result<(), ValueError> {
        let within = |number: &f64| (self.range[0]..=self.range[1]).contains(number);
        let whole = |number: &f64| within(number) && libm::trunc(*number) == *number;
        // Fractions that sum to one on paper can exceed it by a rounding error.
        let spans = |start: f64, length: f64| length > 0.0 && start + length <= 1.0 + 1e-6;
        let fits = match (self.domain, setting) {
            (Domain::Flag(_), Setting::Flag(_)) | (Domain::Text(_) | Domain::Path(_), Setting::Text(_)) => true,
            (Domain::Whole(_), Setting::Number(number)) => whole(number),
            (Domain::Number(_) | Domain::NumberOrAuto, Setting::Number(number)) => within(number),
            (Domain::NumberOrAuto, Setting::Text(word)) => word == "auto",
            (Domain::Size(_), Setting::Numbers(sides)) => sides.len() == 2 && sides.iter().all(whole),
            (Domain::Rectangle(_), Setting::Numbers(numbers)) => {
                numbers.iter().all(within) && matches!(numbers[..], [x, y, w, h] if spans(x, w) && spans(y, h))
            }
            (Domain::Choice(choices), Setting::Text(word)) => choices.contains(&word.as_str()),
            (Domain::Points(count), Setting::Points(points)) => points.is_empty() || points.fit(count, self.range),
            (Domain::Figures(_), Setting::Figures(figures)) if figures.len() > MAX_FIGURES => {
                let cause = format!("`{}` has {} figures", self.name, figures.len());
                return Err(ValueError { cause, remedy: format!("give at most {MAX_FIGURES}") });
            }
            (Domain::Figures(count), Setting::Figures(figures)) => {
                if let Some(figure) = figures.iter().find(|figure| !figure.is_well_named()) {
                    let cause = format!("{:?} cannot be a name in `{}`", figure.name(), self.name);
                    let remedy = "use up to 32 small letters, digits and `_`, and begin with a letter".into();
                    return Err(ValueError { cause, remedy });
                }
                figures.iter().all(|figure| figure.points.fit(count, self.range))
            }
            _ => false,
        };
        if fits {
            return Ok(());
        }
        let cause = format!("`{}` cannot be {setting}", self.name);
        Err(ValueError { cause, remedy: format!("give {}", self.expectation()) })
    }
}
