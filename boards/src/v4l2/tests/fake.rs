//! A machine with cameras and a mock clock. Its driver panics at whatever a real one would refuse or be hurt by.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use lenslet_kernels::Size;
use lenslet_operators::payload::Memory;
use rustix::io::{Errno, Result};

use super::model::{Model, ROTATE};
use crate::v4l2::device::{Code, Control, Device, Filled, Granted, Identity, Rate, Span, System};

#[derive(Clone, Default)]
pub(super) struct Machine(Arc<Mutex<State>>);

#[derive(Default)]
pub(super) struct State {
    pub(super) now: Duration,
    pub(super) open_files: usize,
    pub(super) mappings: usize,
    pub(super) opens: usize,
    pub(super) drivers: Vec<Driver>,
}

/// One camera, from plugging in to unplugging.
pub(super) struct Driver {
    pub(super) model: Model,
    /// `None` once it is unplugged.
    pub(super) path: Option<PathBuf>,
    pub(super) sequence: u32,
    pub(super) granted: Option<Granted>,
    pub(super) interval: Duration,
    /// The file that made the buffers.
    owner: Option<usize>,
    buffers: Vec<Vec<Arc<Pages>>>,
    incoming: VecDeque<usize>,
    outgoing: VecDeque<Filled>,
    /// When the next frame is due, while it streams.
    due: Option<Duration>,
}

/// The bytes of one part of a buffer, and whether they are the driver's.
struct Pages(Mutex<(&'static [u8], bool)>);

struct Mapping(Arc<Pages>, Machine);

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        let (bytes, queued) = *self.0.0.lock().unwrap();
        assert!(!queued, "a queued buffer was read");
        bytes
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.1.state().mappings -= 1;
    }
}

impl Machine {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn plug(&self, number: u32, model: Model) {
        self.state().drivers.push(Driver {
            model,
            path: Some(format!("/dev/video{number}").into()),
            sequence: 0,
            granted: None,
            interval: Duration::from_secs(1) / 30,
            owner: None,
            buffers: Vec::new(),
            incoming: VecDeque::new(),
            outgoing: VecDeque::new(),
            due: None,
        });
    }

    /// Looks at or changes the camera that was plugged in last.
    pub(super) fn last<T>(&self, action: impl FnOnce(&mut Driver) -> T) -> T {
        action(self.state().drivers.last_mut().unwrap())
    }

    pub(super) fn unplug(&self) {
        self.last(|driver| (driver.path, driver.due) = (None, None));
    }
}

impl Driver {
    pub(super) fn buffers_held(&self) -> usize {
        self.incoming.len() + self.outgoing.len()
    }

    fn set_queued(&self, index: usize, queued: bool) {
        for pages in &self.buffers[index] {
            let was_queued = std::mem::replace(&mut pages.0.lock().unwrap().1, queued);
            assert_ne!(was_queued, queued, "buffer {index} was queued twice");
        }
    }

    fn capture_until(&mut self, now: Duration) {
        while let Some(due) = self.due.filter(|&due| due <= now) {
            self.due = Some(due + self.interval);
            if self.model.stalled {
                continue;
            }
            if let Some(index) = self.incoming.pop_front() {
                let (parts, used) = self.model.picture(self.granted.unwrap(), self.sequence);
                for (pages, bytes) in self.buffers[index].iter().zip(parts) {
                    pages.0.lock().unwrap().0 = bytes.leak();
                }
                let mut filled = Filled { index, sequence: self.sequence, timestamp: due, damaged: false, used };
                (self.model.tamper)(&mut filled);
                self.outgoing.push_back(filled);
            }
            self.sequence = self.sequence.wrapping_add(1);
        }
    }
}

impl System for Machine {
    fn nodes(&self) -> Vec<PathBuf> {
        self.state().drivers.iter().filter_map(|driver| driver.path.clone()).collect()
    }

    fn open(&self, path: &Path) -> Result<Box<dyn Device>> {
        let mut state = self.state();
        state.opens += 1;
        let driver =
            state.drivers.iter().position(|driver| driver.path.as_deref() == Some(path)).ok_or(Errno::NOENT)?;
        state.drivers[driver].model.allow("open")?;
        state.open_files += 1;
        let identity = state.drivers[driver].model.identity.clone();
        Ok(Box::new(File { machine: self.clone(), number: state.opens, driver, identity }))
    }

    fn now(&self) -> Duration {
        self.state().now
    }

    fn sleep(&self, time: Duration) {
        let mut state = self.state();
        state.now += time;
        let now = state.now;
        state.drivers.iter_mut().for_each(|driver| driver.capture_until(now));
    }
}

struct File {
    machine: Machine,
    number: usize,
    driver: usize,
    identity: Identity,
}

impl File {
    fn call<T>(&self, name: &str, action: impl FnOnce(&mut Driver) -> Result<T>) -> Result<T> {
        let driver = &mut self.machine.state().drivers[self.driver];
        driver.path.as_ref().ok_or(Errno::NODEV)?;
        driver.model.allow(name)?;
        action(driver)
    }

    fn as_owner<T>(&self, name: &str, action: impl FnOnce(&mut Driver) -> Result<T>) -> Result<T> {
        self.call(name, |driver| {
            assert_eq!(driver.owner, Some(self.number), "`{name}` was called with no buffers");
            action(driver)
        })
    }
}

impl Drop for File {
    fn drop(&mut self) {
        let mut state = self.machine.state();
        state.open_files -= 1;
        let driver = &state.drivers[self.driver];
        let streams = driver.owner == Some(self.number) && driver.due.is_some();
        assert!(!streams || std::thread::panicking(), "the device was closed while it streamed");
    }
}

impl Device for File {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn formats(&self) -> Vec<Code> {
        let mut codes =
            self.call("formats", |driver| Ok(driver.model.modes.iter().map(|mode| mode.0).collect::<Vec<_>>()));
        codes.iter_mut().for_each(Vec::dedup);
        codes.unwrap_or_default()
    }

    fn sizes(&self, code: Code) -> Vec<Span<Size, Size>> {
        let sizes = |model: &Model| model.modes.iter().filter(|mode| mode.0 == code).map(|mode| mode.1).collect();
        self.call("sizes", |driver| Ok(sizes(&driver.model))).unwrap_or_default()
    }

    fn rates(&self, code: Code, size: Size) -> Vec<Span<Rate>> {
        let has = |span| !matches!(span, Span::One(one) if one != size);
        let rates = |model: &Model| Some(model.modes.iter().find(|mode| mode.0 == code && has(mode.1))?.2.clone());
        self.call("rates", |driver| Ok(rates(&driver.model))).ok().flatten().unwrap_or_default()
    }

    fn set_format(&mut self, code: Code, size: Size) -> Result<Granted> {
        self.call("set_format", |driver| {
            assert_ne!(driver.owner, Some(self.number), "the format was set after the buffers were made");
            // A mapping keeps its file open, and so keeps its buffers.
            if driver.buffers.iter().flatten().any(|pages| Arc::strong_count(pages) > 1) {
                return Err(Errno::BUSY);
            }
            driver.interval = Duration::from_secs(1) / 30;
            Ok(*driver.granted.insert(driver.model.grant(code, size)))
        })
    }

    fn set_rate(&mut self, rate: Rate) -> Option<Rate> {
        let set = |driver: &mut Driver| {
            assert!(driver.due.is_none(), "the rate was set while streaming");
            let rate = driver.model.only_rate.unwrap_or(rate);
            driver.interval = Duration::from_secs(rate.seconds.into()) / rate.frames;
            Ok(rate)
        };
        self.call("set_rate", set).ok()
    }

    fn request_buffers(&mut self, count: usize) -> Result<usize> {
        self.call("request_buffers", |driver| {
            assert!(driver.due.is_none(), "buffers were requested while streaming");
            let is_mapped = driver.buffers.iter().flatten().any(|pages| Arc::strong_count(pages) > 1);
            if is_mapped && count == 0 && !driver.model.orphans_buffers {
                return Err(Errno::BUSY);
            }
            let (count, parts) = (
                if count == 0 { 0 } else { count.max(driver.model.min_buffers).min(driver.model.max_buffers) },
                driver.model.picture(driver.granted.unwrap(), 0).0,
            );
            let pages = |_| Arc::new(Pages(Mutex::new((&[], false))));
            driver.buffers = (0..count).map(|_| parts.iter().map(pages).collect()).collect();
            driver.owner = Some(self.number);
            Ok(count)
        })
    }

    fn map(&mut self, index: usize) -> Result<Vec<Arc<Memory>>> {
        let parts = self.as_owner("map", |driver| Ok(driver.buffers[index].clone()))?;
        self.machine.state().mappings += parts.len();
        Ok(parts.into_iter().map(|pages| Arc::new(Mapping(pages, self.machine.clone())) as Arc<Memory>).collect())
    }

    fn queue(&mut self, index: usize) -> Result<()> {
        self.as_owner("queue", |driver| {
            driver.set_queued(index, true);
            driver.incoming.push_back(index);
            Ok(())
        })
    }

    fn dequeue(&mut self) -> Result<Option<Filled>> {
        self.as_owner("dequeue", |driver| {
            assert!(driver.due.is_some(), "a buffer was asked for while not streaming");
            let filled = driver.outgoing.pop_front();
            filled
                .iter()
                .filter(|filled| filled.index < driver.buffers.len())
                .for_each(|filled| driver.set_queued(filled.index, false));
            Ok(filled)
        })
    }

    fn start(&mut self) -> Result<()> {
        let now = self.machine.now();
        self.as_owner("start", |driver| {
            assert!(driver.due.is_none() && !driver.incoming.is_empty(), "started twice, or with nothing queued");
            (driver.due, driver.sequence) = (Some(now + driver.interval), 0);
            Ok(())
        })
    }

    fn stop(&mut self) -> Result<()> {
        self.as_owner("stop", |driver| {
            (driver.due, driver.incoming, driver.outgoing) = Default::default();
            Ok(())
        })
    }

    fn wait(&mut self, timeout: Duration) -> Result<()> {
        let now = self.machine.now();
        let time = self.as_owner("wait", |driver| {
            assert!(driver.buffers_held() > 0, "a frame was awaited with nothing queued");
            let due = driver.due.expect("a frame was awaited while not streaming");
            let next = if driver.model.stalled { timeout } else { due - now };
            Ok(if driver.outgoing.is_empty() {
                next.min(timeout).min(driver.model.signal_after)
            } else {
                Duration::ZERO
            })
        });
        self.machine.sleep(time.map_err(|_| Errno::IO)?);
        Ok(())
    }

    fn controls(&self) -> Vec<Control> {
        let controls = |model: &Model| model.controls.iter().map(|(control, _)| control.clone()).collect();
        self.call("controls", |driver| Ok(controls(&driver.model))).unwrap_or_default()
    }

    fn control(&self, id: u32) -> Result<i32> {
        self.call("control", |driver| Ok(driver.model.value(id)))
    }

    fn set_control(&mut self, id: u32, value: i32) -> Result<()> {
        self.call("set_control", |driver| match id {
            ROTATE if driver.due.is_some() => Err(Errno::BUSY),
            _ => driver.model.set(id, value),
        })
    }
}
