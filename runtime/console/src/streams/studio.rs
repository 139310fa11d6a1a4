//! The memory in which a picture is taken and encoded. There are only a few, which all streams share.

use std::{
    sync::{Mutex, MutexGuard},
    time::Instant,
};

use lenslet_core::{Error, Payload, Probe, Shape};
use lenslet_media::write::JpegEncoder;
use lenslet_operators::{payload::Frame, snapshot::Snapshot};

use super::{Taken, looks};
use crate::limits;

const QUALITY: u8 = 80;

#[derive(Default)]
pub(super) struct Studios([Mutex<Studio>; limits::STUDIOS]);

#[derive(Default)]
pub(super) struct Studio {
    snapshot: Snapshot,
    /// With the pixels that it has room for.
    frame: Option<(Frame, usize)>,
    encoder: JpegEncoder,
    jpeg: Vec<u8>,
    used: Option<Instant>,
}

impl Studios {
    /// The first that is free, so that one stream needs the memory of only one. Streams that are silent hold theirs
    /// for long, so one is kept from them.
    pub(super) fn claim(&self, is_silent: bool, wait: &mut dyn FnMut() -> bool) -> Option<MutexGuard<'_, Studio>> {
        loop {
            let free = self.0.iter().skip(is_silent.into()).find_map(|studio| studio.try_lock().ok());
            if free.is_some() || !wait() {
                return free;
            }
        }
    }

    pub(super) fn tidy(&self) {
        for mut studio in self.0.iter().filter_map(|studio| studio.try_lock().ok()) {
            if studio.used.is_some_and(|used| used.elapsed() > limits::IDLE_TIME) {
                *studio = Studio::default();
            }
        }
    }
}

impl Studio {
    /// The next tuple as a JPEG, if one comes.
    pub(super) fn take(&mut self, probe: &mut Probe, wait: &mut dyn FnMut() -> bool) -> Result<Option<Taken>, Error> {
        self.used = Some(Instant::now());
        let seen = looks::picture(probe, &mut self.snapshot, wait);
        let (size, now) = (self.snapshot.size(), Instant::now());
        if seen.is_none() || size.area() == 0 {
            return Ok(None);
        }
        self.frame.take_if(|(_, room)| *room < size.area());
        let (frame, _) =
            self.frame.get_or_insert_with(|| (Frame::with_shape(Shape::picture(size.width, size.height)), size.area()));
        self.snapshot.paint(frame);
        self.jpeg.clear();
        self.encoder.encode(frame, QUALITY, &mut self.jpeg)?;
        Ok(Some((now, self.jpeg[..].into())))
    }
}
