//! What a fake camera offers, shows and gets wrong.

use std::{ops::Range, time::Duration};

use lenslet_kernels::Size;
use rustix::io::{Errno, Result};

use crate::v4l2::{
    controls::{AUTO_EXPOSURE, AUTO_FOCUS, EXPOSURE, FOCUS, GAIN},
    device::{Code, Control, Filled, Granted, Identity, Kind, Rate, Span},
    formats::Packing,
};

pub(super) const BRIGHTNESS: u32 = 0x0098_0900;
pub(super) const ROTATE: u32 = 0x0098_0922;
pub(super) const MAINS: u32 = 0x0098_0918;

pub(super) type Mode = (Code, Span<Size, Size>, Vec<Span<Rate>>);

pub(super) struct Model {
    pub(super) identity: Identity,
    pub(super) modes: Vec<Mode>,
    pub(super) controls: Vec<(Control, i32)>,
    pub(super) sets: usize,
    /// After each row of the first plane, in bytes.
    pub(super) padding: usize,
    /// Before the picture, in each part of a buffer.
    pub(super) offset: usize,
    pub(super) jpeg: Vec<u8>,
    pub(super) min_buffers: usize,
    pub(super) max_buffers: usize,
    pub(super) orphans_buffers: bool,
    pub(super) only_rate: Option<Rate>,
    pub(super) adjust: fn(&mut Granted),
    pub(super) tamper: fn(&mut Filled),
    pub(super) stalled: bool,
    pub(super) signal_after: Duration,
    /// A method of the device that fails.
    pub(super) refuses: Option<(&'static str, Errno)>,
}

pub(super) fn mode(code: &[u8; 4], width: usize, height: usize, rates: &[u32]) -> Mode {
    let rates = rates.iter().map(|&frames| Span::One(Rate { frames, seconds: 1 }));
    (Code(*code), Span::One(Size::new(width, height)), rates.collect())
}

/// The byte at `x`, `y` of a plane, in the frame with this sequence number.
pub(super) fn sample(sequence: u32, plane: usize, x: usize, y: usize) -> u8 {
    (sequence as usize + 50 * plane + x + 17 * y) as u8
}

impl Model {
    pub(super) fn webcam() -> Self {
        let control = |id, label: &str, kind, [min, max, step, default]: [i32; 4]| {
            (Control { id, label: label.into(), kind, min, max, step, default }, default)
        };
        let menu = |items: [(i32, &str); 2]| Kind::Menu(items.map(|(value, label)| (value, label.into())).into());
        Self {
            identity: Identity {
                driver: "uvcvideo".into(),
                name: "Acme Cam, HD".into(),
                port: "usb-1".into(),
                capabilities: Identity::CAPTURE | Identity::STREAMING,
                ..Identity::default()
            },
            modes: vec![mode(b"YUYV", 8, 6, &[30])],
            controls: vec![
                control(1, "Region of Interest", Kind::Unknown, [0, 0, 0, 0]),
                control(BRIGHTNESS, "Brightness", Kind::Number, [-64, 64, 1, 0]),
                control(GAIN, "Gain", Kind::Number, [16, 116, 1, 32]),
                control(MAINS, "Power Line Frequency", menu([(1, "50 Hz"), (2, "60 Hz")]), [1, 2, 1, 1]),
                control(
                    AUTO_EXPOSURE,
                    "Auto Exposure",
                    menu([(1, "Manual Mode"), (3, "Aperture Priority Mode")]),
                    [0, 3, 1, 3],
                ),
                control(EXPOSURE, "Exposure Time, Absolute", Kind::Number, [3, 2047, 1, 250]),
                control(FOCUS, "Focus, Absolute", Kind::Number, [0, 250, 5, 0]),
                control(ROTATE, "Rotate", Kind::Number, [0, 90, 90, 0]),
                control(AUTO_FOCUS, "Focus, Automatic Continuous", Kind::Flag, [0, 1, 1, 1]),
            ],
            sets: 0,
            padding: 0,
            offset: 0,
            jpeg: Vec::new(),
            min_buffers: 1,
            max_buffers: 32,
            orphans_buffers: true,
            only_rate: None,
            adjust: |_| {},
            tamper: |_| {},
            stalled: false,
            signal_after: Duration::MAX,
            refuses: None,
        }
    }

    /// A webcam whose identity `change` has altered.
    pub(super) fn known_as(change: impl FnOnce(&mut Identity)) -> Self {
        let mut model = Self::webcam();
        change(&mut model.identity);
        model
    }

    pub(super) fn allow(&self, method: &str) -> Result<()> {
        self.refuses.filter(|&(refused, _)| refused == method).map_or(Ok(()), |(_, errno)| Err(errno))
    }

    pub(super) fn grant(&self, code: Code, size: Size) -> Granted {
        let is_turned = self.controls.iter().any(|(control, value)| (control.id, *value) == (ROTATE, 90));
        let size = if is_turned { Size::new(size.height, size.width) } else { size };
        let mut granted = Granted { code, size, strides: [0; 3], field: 1, colour_space: 8, matrix: 0, range: 0 };
        (self.adjust)(&mut granted);
        if let Some(Packing::Raw(format)) = Packing::of(granted.code) {
            let planes = format.planes(granted.size);
            granted.strides[0] = planes[0].width + self.padding;
            if granted.code.0[1] == b'M' {
                granted.strides[1..].copy_from_slice(&[planes[1].width + 3, planes[2].width + 5]);
            }
        }
        granted
    }

    /// The parts of a buffer, and what is used of each.
    pub(super) fn picture(&self, granted: Granted, sequence: u32) -> (Vec<Vec<u8>>, [Range<usize>; 3]) {
        let mut parts = vec![vec![0xee; self.offset]];
        match Packing::of(granted.code) {
            Some(Packing::Raw(format)) => {
                let planes = format.planes(granted.size);
                for (plane, size) in planes.into_iter().enumerate().filter(|(_, size)| size.area() > 0) {
                    let mut stride = granted.strides[0] * size.width / planes[0].width;
                    if plane > 0 && granted.strides[plane] > 0 {
                        parts.push(vec![0xee; self.offset]);
                        stride = granted.strides[plane];
                    }
                    let byte = |x, y| if x < size.width { sample(sequence, plane, x, y) } else { 0xee };
                    parts
                        .last_mut()
                        .unwrap()
                        .extend((0..stride * size.height).map(|at| byte(at % stride, at / stride)));
                }
            }
            _ => parts[0].extend(&self.jpeg),
        }
        let used = [0, 1, 2].map(|part| parts.get(part).map_or(0..0, |bytes| self.offset..bytes.len()));
        (parts, used)
    }

    pub(super) fn value(&self, id: u32) -> i32 {
        self.controls.iter().find(|(control, _)| control.id == id).unwrap().1
    }

    pub(super) fn set(&mut self, id: u32, value: i32) -> Result<()> {
        if id == EXPOSURE && self.value(AUTO_EXPOSURE) != 1 || id == FOCUS && self.value(AUTO_FOCUS) != 0 {
            return Err(Errno::ACCESS);
        }
        let (control, current) = self.controls.iter_mut().find(|(control, _)| control.id == id).unwrap();
        let fits = match &control.kind {
            Kind::Menu(items) => items.iter().any(|&(item, _)| item == value),
            Kind::Unknown => false,
            _ => (control.min..=control.max).contains(&value) && (value - control.min) % control.step == 0,
        };
        assert!(fits, "{} was set to {value}", control.label);
        (*current, self.sets) = (value, self.sets + 1);
        Ok(())
    }
}
