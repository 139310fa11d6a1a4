//! The vehicle counter, with the file in which it keeps its lines and lanes.

mod uncounted;

use std::{path::Path, sync::Arc};

use lenslet_core::{About, Context, Error, Needs, Outcome, Reduce, Setup, Shape, Sink, Values};
use lenslet_operators::traffic::{
    Tally,
    counting::{Counting, Layout},
};

use self::uncounted::Uncounted;
use crate::tune::StateFile;

const FORMAT: &str = "lenslet-layout";
const VERSION: u32 = 1;
/// Room for the most lines and lanes.
const FILE_BYTES: usize = 256 << 10;

fn state_file(path: &str) -> StateFile {
    StateFile::new(path.into(), FORMAT, VERSION)
}

/// Counts tracks at lines, by direction and lane, and raises events.
///
/// It starts from the lines and lanes that [`KeepLayout`] saved in the state folder, if the run has one.
pub struct CountVehicles(Counting, Option<Uncounted>);

impl Reduce for CountVehicles {
    type Input<'a> = <Counting as Reduce>::Input<'a>;
    type Output = Tally;
    const ABOUT: About = Counting::ABOUT;

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Counting::needs(values, inputs)
    }

    fn new(values: &Values, inputs: &[Shape]) -> Self {
        Self(Counting::new(values, inputs), None)
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<(), Error> {
        self.1 = Uncounted::of(setup);
        if let Some(folder) = &setup.run.state {
            let path: Arc<str> = Path::new(folder).join(format!("{}.layout.json", setup.name)).to_string_lossy().into();
            let mut file = state_file(&path);
            let layout: Layout = file.read(FILE_BYTES, "its lines and lanes are learnt afresh").unwrap_or_default();
            self.0.restore(&layout, file.may_write().then_some(path));
        }
        Ok(())
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, input: Self::Input<'_>, tally: &mut Tally) -> Outcome {
        let outcome = self.0.reduce(cx, input, tally);
        self.1.iter_mut().for_each(|uncounted| uncounted.observe(cx.header().time, tally));
        outcome
    }

    fn finish(&mut self, cx: &mut Context<'_>, tally: &mut Tally) -> Outcome {
        self.1.iter().for_each(Uncounted::tell);
        self.0.finish(cx, tally)
    }
}

/// Saves a counter's proposed line, its lanes and its view in the state folder, when they change and at the end.
///
/// It is apart from the counter so that no frame waits for a disk.
#[derive(Default)]
pub struct KeepLayout {
    file: Option<StateFile>,
    layout: Layout,
    revision: u32,
    is_saved: bool,
}

impl KeepLayout {
    fn save(&mut self) {
        self.is_saved = self.file.as_ref().is_none_or(|file| file.write(&self.layout));
    }
}

impl Sink for KeepLayout {
    type Input<'a> = &'a Tally;
    const ABOUT: About =
        About::new("keep_layout", "Saves a counter's line, lanes and view in the state folder").blocks();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default().state(FILE_BYTES)
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(setup.run.state.as_ref().map(|_| Self::default()))
    }

    fn write(&mut self, _: &mut Context<'_>, tally: &Tally) -> Result<(), Error> {
        if self.file.is_none() {
            self.file = tally.file.as_deref().map(state_file);
            (self.layout, self.is_saved) = (tally.layout.clone(), true);
        } else if self.layout != tally.layout {
            self.layout.clone_from(&tally.layout);
            self.is_saved = false;
        }
        if std::mem::replace(&mut self.revision, tally.revision) != tally.revision {
            self.save();
        }
        Ok(())
    }

    fn close(&mut self) -> Result<(), Error> {
        if !self.is_saved {
            self.save();
        }
        Ok(())
    }
}
