mod choosing;
mod controls;
mod fake;
mod faults;
mod frames;
mod model;

use std::time::Duration;

use lenslet_core::{Error, Payload, Reading, Shape};
use lenslet_kernels::Size;
use lenslet_operators::payload::RawFrame;

use self::{fake::Machine, model::Model};
use super::{Camera, Controls, Options, device::System};

const SECOND: Duration = Duration::from_secs(1);

fn options() -> Options {
    let (size, max_size) = (Size::new(8, 6), Size::new(4096, 4096));
    Options { size, rate: 30.0, format: "auto".into(), max_size, stall: 2 * SECOND }
}

fn empty_frame() -> RawFrame {
    RawFrame::with_shape(Shape::default())
}

fn machine_with(models: impl IntoIterator<Item = Model>) -> Machine {
    let machine = Machine::default();
    machine.sleep(100 * SECOND);
    models.into_iter().zip(0..).for_each(|(model, number)| machine.plug(number, model));
    machine
}

/// A camera on a fake machine. Dropping it checks that nothing has leaked.
struct Bench {
    camera: Camera,
    frame: RawFrame,
    machine: Machine,
    lost: u32,
    _audit: Audit,
}

struct Audit(Machine);

impl Drop for Audit {
    fn drop(&mut self) {
        let state = self.0.state();
        assert!(std::thread::panicking() || (state.open_files, state.mappings) == (0, 0), "files or mappings leaked");
    }
}

impl Bench {
    fn open(machine: Machine, input: &str, options: Options) -> Result<Self, Error> {
        let _audit = Audit(machine.clone());
        let camera = Camera::open(Box::new(machine.clone()), input, options, Controls::default())?;
        Ok(Self { camera, frame: empty_frame(), machine, lost: 0, _audit })
    }

    fn of(model: Model) -> Self {
        Self::open(machine_with([model]), "/dev/video0", options()).unwrap()
    }

    fn read(&mut self) -> Reading {
        let before = self.machine.now();
        let reading = self.camera.read(&mut self.frame);
        assert!(self.machine.now() - before <= SECOND / 10, "a read took too long");
        if let Reading::Lost(frames) = reading {
            self.lost += frames;
        }
        reading
    }

    /// The age of the first frame that comes within `time`.
    fn frame_within(&mut self, time: Duration) -> Option<Duration> {
        let deadline = self.machine.now() + time;
        for _ in 0..100_000 {
            match self.read() {
                _ if self.machine.now() > deadline => return None,
                Reading::Aged(age) => return Some(age),
                _ => {}
            }
        }
        panic!("reading spins without waiting");
    }

    /// The next frame, which comes within two seconds, and which the caller holds as a reader would.
    fn next(&mut self) -> RawFrame {
        self.frame_within(2 * SECOND).expect("no frame came");
        std::mem::replace(&mut self.frame, empty_frame())
    }

    /// How many lines of the log hold `words`.
    fn said(&self, words: &str) -> usize {
        self.camera.notes.log.iter().filter(|line| line.contains(words)).count()
    }
}

/// The sequence number of a fake camera's frame, after a check of every byte.
fn number(frame: &RawFrame) -> u32 {
    let sequence = frame.planes()[0].row(0)[0].into();
    let sizes = frame.layout().format.planes(frame.layout().size);
    for (index, plane) in frame.planes().iter().enumerate() {
        assert_eq!(plane.size(), sizes[index]);
        for (y, row) in plane.rows().enumerate() {
            assert!(row.iter().enumerate().all(|(x, &byte)| byte == model::sample(sequence, index, x, y)), "{row:?}");
        }
    }
    sequence
}
