//! The source of bands.

use std::{path::Path, time::Duration};

use lenslet_core::{About, Binding, Context, Error, Needs, Pace, Reading, Setup, Shape, Source, Value, Values};
use lenslet_kernels::Size;
use lenslet_media::read::Bands;
use lenslet_operators::raster::{Band, Legend, Level, Projection, Siting};

use super::storm;

const DEMO: &str = "demo:storm";
/// The demo is for watching, whatever `interval` is.
const DEMO_INTERVAL: Duration = Duration::from_millis(200);

const INPUT: Value<String> =
    Value::path("input", DEMO, "A PNG, PGM, PFM or .npy file, a folder of them, `FOLDER/ir_*.png`, or `demo:storm`");
const SIZE: Value<[usize; 2]> =
    Value::size("size", [1024, 1024], [1, 16384], "A larger raster is refused, which bounds the memory");
const INTERVAL: Value<f32> =
    Value::number("interval", 1.0, [0.001, 1e8], "The time between rasters").unit("s").binding(Binding::Start);
const NO_DATA: Value<Option<f32>> =
    Value::number_or_auto("no_data", [-3.5e38, 3.5e38], "The level that means no data; NaN always does")
        .binding(Binding::Start);

/// Reads rasters with the numbers that their files hold.
#[derive(Debug)]
pub struct Rasters<T> {
    input: Input,
    /// Of the first raster.
    legend: Legend<T>,
    no_data: Option<f32>,
    interval: Duration,
    given: u32,
    replays_left: u32,
}

/// Reads 8-bit bands.
pub type RastersU8 = Rasters<u8>;
/// Reads 16-bit bands.
pub type RastersU16 = Rasters<u16>;
/// Reads bands of floats.
pub type RastersF32 = Rasters<f32>;

#[derive(Debug)]
enum Input {
    Files(Bands),
    Demo { size: Size, levels: Vec<f32>, pace: Pace },
}

impl<T: Level> Source for Rasters<T> {
    type Output = Band<T>;
    const ABOUT: About = About::new(T::NAMES[1], "Reads rasters of this depth, with the numbers that their files hold")
        .values(&[
            INPUT.spec(),
            SIZE.spec(),
            INTERVAL.spec(),
            NO_DATA.spec(),
            Siting::PROJECTION.spec(),
            Siting::BOUNDS.spec(),
            Siting::DEGREES.spec(),
        ])
        .blocks();

    fn needs(values: &Values) -> Needs {
        let [width, height] = values.get(&SIZE);
        Needs::output(Shape::picture(width, height)).state(Bands::heap_bytes(Size::new(width, height)))
    }

    fn open(&Setup { values, run, .. }: &Setup<'_>) -> Result<Self, Error> {
        let (siting, no_data, [width, height]) = (Siting::of(values)?, values.get(&NO_DATA), values.get(&SIZE));
        if siting.reference.is_none() && siting.projection != Projection::LatLon {
            return Err(Error::input("`projection` does not say where the rasters lie; add `bounds` or `degrees`"));
        } else if let Some(level) = no_data.filter(|&level| !holds::<T>(level)) {
            return Err(Error::input(format!("`no_data` cannot be {level} at this depth; use `rasters_f32`")));
        }
        let mut legend = Legend::default();
        (legend.reference, legend.no_data, legend.date) =
            (siting.reference, no_data.map(T::nearest), super::start(run)?);

        let size = Size::new(width, height);
        let (input, interval) = match values.get(&INPUT) {
            DEMO => {
                let pace = if run.frames.is_some() { Pace::Recorded } else { Pace::Paced };
                (Input::Demo { size, levels: Vec::new(), pace }, DEMO_INTERVAL)
            }
            other if other.starts_with("demo:") => {
                return Err(Error::input(format!("there are no rasters called {other}; write {DEMO}")));
            }
            path => {
                // Rounded, so that ten times 0.1 is a second.
                let interval = Duration::from_micros((f64::from(values.get(&INTERVAL)) * 1e6).round() as u64);
                (Input::Files(Bands::open(Path::new(path), size)?), interval)
            }
        };
        Ok(Self { input, legend, no_data, interval, given: 0, replays_left: run.replays })
    }

    fn pace(&self) -> Pace {
        if let Input::Demo { pace, .. } = self.input { pace } else { Pace::Recorded }
    }

    fn length(&self) -> Option<u64> {
        let Input::Files(bands) = &self.input else { return None };
        Some(bands.length()?.saturating_mul(u64::from(self.replays_left) + 1))
    }

    fn read(&mut self, _: &mut Context<'_>, band: &mut Band<T>) -> Result<Reading, Error> {
        let (time, mut legend) = (self.interval.saturating_mul(self.given), self.legend);
        legend.date = legend.date.map(|start| start.saturating_add(time));
        let mut take = |size, levels: &[f32]| store(levels, self.no_data, band.write(size, legend));
        match &mut self.input {
            Input::Demo { size, levels, .. } => {
                storm::paint(*size, self.given.into(), levels);
                take(*size, levels)?;
            }
            Input::Files(bands) => {
                while !bands.read(&mut take)? {
                    let Some(left) = self.replays_left.checked_sub(1) else { return Ok(Reading::End) };
                    self.replays_left = left;
                    bands.rewind();
                }
            }
        }
        self.given = self.given.saturating_add(1);
        Ok(Reading::At(time))
    }
}

fn holds<T: Level>(level: f32) -> bool {
    T::IS_FLOAT || T::nearest(level).into() == level
}

/// Refuses a level that `T` would change.
fn store<T: Level>(levels: &[f32], no_data: Option<f32>, samples: &mut [T]) -> Result<(), Error> {
    let missing = no_data.filter(|_| !T::IS_FLOAT).unwrap_or(f32::NAN);
    let marked = |&level: &f32| if level.is_nan() || Some(level) == no_data { missing } else { level };
    samples.iter_mut().zip(levels).for_each(|(sample, level)| *sample = T::nearest(marked(level)));
    levels.iter().map(marked).find(|&level| !holds::<T>(level)).map_or(Ok(()), |level| {
        let deeper = if holds::<u16>(level) { u16::NAMES[1] } else { f32::NAMES[1] };
        Err(Error::input(format!("it holds {level}, which `{}` cannot; use `{deeper}`", T::NAMES[1])))
    })
}
