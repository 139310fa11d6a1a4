//! A background model that gives finished masks. Each pixel keeps its usual colour, its noise and one rival colour.

mod aim;
mod clock;
mod evidence;
mod ghosts;
mod learn;
mod light;
mod model;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod tests;

use alloc::{boxed::Box, vec};
use core::time::Duration;

use self::{
    aim::Anchors,
    clock::Clock,
    evidence::Rows,
    learn::Lesson,
    light::Light,
    model::{Limits, Rival, Usual, View},
};
use super::{
    clean::{Cleaning, bits::Bits, pack, regions::Regions, unpack},
    lanes::BLOCK,
};
use crate::{Plane, PlaneMut, Rgb, Simd, Size, scratch::Scratch};

/// A flash, a jolt or a damaged frame is over in this time, and the model is kept.
const PATIENCE: Duration = Duration::from_millis(250);
/// No object covers this share of the picture from one frame to the next, unless they are far apart in time.
const SUDDEN: f32 = 0.3;
/// When this share of the picture is foreground, the background is what has changed.
const MOST: f32 = 0.75;
/// A camera that stays off its old aim, by over a hundredth of the picture's height, for this long has been moved, not shaken.
const MOVED_AFTER: Duration = Duration::from_secs(10);
/// The pixels around the foreground that are not learned either.
const MARGIN: usize = 2;

/// What [`Background::apply`] takes for foreground. It may change from one picture to the next.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Settings<'a> {
    /// The levels by which a pixel without noise may differ from the background.
    pub tolerance: u8,
    /// The share of the light, from 0 to 1, that a shadow may take. With 0, shadows are foreground.
    pub shadow: f32,
    /// How long something that stops stays foreground.
    pub absorb_after: Duration,
    /// How the mask is tidied.
    pub cleaning: Cleaning,
    /// Not 0 where the picture is to be ignored: never foreground, and no sign of the light or of the aim.
    pub ignore: Option<Plane<'a>>,
}

impl Settings<'_> {
    /// What suits most scenes, in pictures of `size`.
    pub fn for_size(size: Size) -> Self {
        let cleaning = Cleaning {
            min_area: size.area() / 4000,
            close_radius: (size.height * 5 + 500) / 1000,
            max_hole_area: size.area() / 100,
        };
        Self { tolerance: 5, shadow: 0.4, absorb_after: Duration::from_secs(60), cleaning, ignore: None }
    }
}

/// What [`Background::apply`] found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The picture does not fit the model, or is the first, so the mask is empty whatever is in view.
    pub blind: bool,
    /// The model began again from this picture: it is the first, or none has fitted for a quarter of a second.
    pub restarted: bool,
    /// How far the scene is from its usual place, in pixels to the right and down.
    pub shake: [isize; 2],
    /// The mask was too finely divided to remove its specks or fill its holes.
    pub crowded: bool,
}

/// What a fixed camera sees with nothing in front of it.
///
/// It follows exposure, white balance and shake, learns by the stream's time, tells shadows and ghosts from objects,
/// and starts again when the view is another.
///
/// ```
/// use core::time::Duration;
/// use lenslet_kernels::foreground::{Background, Settings};
/// use lenslet_kernels::{Plane, PlaneMut, Rgb, Simd, Size};
///
/// let size = Size::new(64, 48);
/// let (mut model, mut scratch) = (Background::new(size), vec![0; Background::scratch_bytes(size)]);
/// let (mut pixels, mut mask) = (vec![90; size.area()], vec![0; size.area()]);
/// for frame in 0..2 {
///     let (picture, time) = (Rgb::new([Plane::new(&pixels, size); 3]), Duration::from_millis(40 * frame));
///     model.apply(Simd::detect(), picture, time, &Settings::for_size(size), PlaneMut::new(&mut mask, size), &mut scratch);
///     pixels[..64 * 6].fill(200); // Something enters at the top.
/// }
/// assert_eq!([mask[0], mask[64 * 20]], [255, 0]);
/// ```
#[derive(Clone)]
pub struct Background {
    usual: Box<[Usual]>,
    rivals: Box<[Rival]>,
    /// The last foreground with its margin, and what is ignored.
    hidden: Box<[u64]>,
    size: Size,
    clock: Clock,
    anchors: Anchors,
    /// How many pixels were ignored last, to notice when the anchors must be chosen anew.
    ignored: usize,
    shake: [isize; 2],
    /// When the camera last had its usual aim.
    steady_at: Duration,
    /// When the last picture was taken.
    seen_at: Duration,
    /// When a picture last fitted the model.
    fitted_at: Duration,
    /// The share of the picture that was foreground then.
    moving: f32,
}

impl Background {
    /// What [`Background::new`] claims from the heap: a little over 10 bytes a pixel.
    pub const fn heap_bytes(bound: Size) -> usize {
        Bits::words(bound) * (size_of::<Usual>() + size_of::<Rival>() + size_of::<u64>())
    }

    /// The scratch that [`Background::apply`] needs for pictures of up to `bound`.
    pub const fn scratch_bytes(bound: Size) -> usize {
        3 * Bits::scratch_bytes(bound) + Rows::scratch_bytes(bound) + Regions::scratch_bytes(bound)
    }

    /// A model for pictures of up to `bound`, which has seen none.
    pub fn new(bound: Size) -> Self {
        let blocks = Bits::words(bound);
        Self {
            usual: vec![Usual { colour: [[0; BLOCK]; 3], noise: [[0; BLOCK]; 2] }; blocks].into(),
            rivals: vec![Rival { colour: [[0; BLOCK]; 3], age: [0; BLOCK], support: [0; BLOCK] }; blocks].into(),
            hidden: vec![0; blocks].into(),
            size: Size::default(),
            clock: Clock::default(),
            anchors: Anchors::default(),
            ignored: 0,
            shake: [0, 0],
            steady_at: Duration::ZERO,
            seen_at: Duration::ZERO,
            fitted_at: Duration::ZERO,
            moving: 0.0,
        }
    }

    /// Forgets everything: the next picture is taken as the background, as one of a new size is.
    pub fn reset(&mut self) {
        self.size = Size::default();
    }

    /// Writes 255 to `mask` where `picture` shows an object and 0 elsewhere, and learns from it. `time` is when it was
    /// taken, on any clock that does not run backwards.
    ///
    /// Panics if `mask` or the mask to ignore differs in size, if the picture exceeds the bound, or if `scratch` is
    /// smaller than [`Background::scratch_bytes`].
    pub fn apply(
        &mut self,
        simd: Simd,
        picture: Rgb<'_>,
        time: Duration,
        settings: &Settings<'_>,
        mut mask: PlaneMut<'_>,
        scratch: &mut [u8],
    ) -> Report {
        let size = picture.size();
        assert_eq!(size, mask.size(), "the mask differs in size from the picture");
        assert!(settings.ignore.is_none_or(|ignore| ignore.size() == size), "the mask to ignore differs in size");
        assert!(Bits::words(size) <= self.usual.len(), "the picture is larger than the model");
        if size.area() == 0 {
            return Report::default();
        }
        if size == self.size
            && let Some(report) = self.follow(simd, picture, time, settings, &mut mask, scratch)
        {
            self.fitted_at = time;
            return report;
        }
        (0..size.height).for_each(|y| mask.row_mut(y).fill(0));
        let restarted = size != self.size || time.abs_diff(self.fitted_at) > PATIENCE;
        if restarted {
            self.start(simd, picture, time, scratch);
        }
        Report { blind: true, restarted, ..Report::default() }
    }

    fn start(&mut self, simd: Simd, picture: Rgb<'_>, time: Duration, scratch: &mut [u8]) {
        let (size, blocks) = (picture.size(), Bits::words(picture.size()));
        (self.size, self.clock, self.shake, self.moving) = (size, Clock::starting(time), [0, 0], 0.0);
        (self.steady_at, self.seen_at, self.fitted_at) = (time, time, time);
        let (usual, rivals) = (&mut self.usual[..blocks], &mut self.rivals[..blocks]);
        learn::start(simd, picture, usual, rivals, Rows::take(&mut Scratch::new(scratch), size).colours[0]);
        let mut hidden = Bits::new(&mut self.hidden, size);
        hidden.clear();
        self.ignored = 0;
        self.anchors.choose(usual, rivals, &hidden, &hidden);
    }

    /// `None` if the model does not fit the picture any more.
    fn follow(
        &mut self,
        simd: Simd,
        picture: Rgb<'_>,
        time: Duration,
        settings: &Settings<'_>,
        mask: &mut PlaneMut<'_>,
        scratch: &mut [u8],
    ) -> Option<Report> {
        let (size, blocks, scratch) = (self.size, Bits::words(self.size), &mut Scratch::new(scratch));
        let (usual, rivals) = (&mut self.usual[..blocks], &mut self.rivals[..blocks]);
        let mut hidden = Bits::new(&mut self.hidden, size);
        let [mut moving, mut sure, mut ignored] = [(); 3].map(|()| Bits::take(scratch, size));
        let (mut rows, mut regions) = (Rows::take(scratch, size), Regions::take(scratch, size));
        match settings.ignore {
            Some(ignore) => pack(simd, ignore, &mut ignored),
            None => ignored.clear(),
        }
        hidden.add(&ignored);
        if core::mem::replace(&mut self.ignored, ignored.count()) != self.ignored {
            self.anchors.choose(usual, rivals, &hidden, &ignored);
        }

        let gap = time.saturating_sub(core::mem::replace(&mut self.seen_at, time));
        self.shake = self.anchors.shake(picture, self.shake)?;
        if self.shake.iter().all(|by| by.unsigned_abs() <= size.height / 100) {
            self.steady_at = time;
        } else if time.saturating_sub(self.steady_at) > MOVED_AFTER {
            return None;
        }
        let view = View { picture, shake: self.shake };
        let light = Light::measure(view, usual, &hidden)?;
        light.correct(usual, rivals);
        // The picture's own noise answers a key frame or a rise of gain before any pixel has learned of it.
        let [luma, chroma] = light.noise.map(|noise| settings.tolerance.max(noise.saturating_mul(2)).max(2));
        // Codecs spend least on chroma, and leave trails in it.
        let limits = Limits { luma, chroma: chroma.saturating_add(2), shadow: (settings.shadow * 256.0) as u8 };

        evidence::weigh(simd, view, usual, limits, &mut rows, [&mut moving, &mut sure]);
        moving.remove(&ignored);
        let crowded = settings.cleaning.apply(&mut moving, Some(&sure), &mut regions).is_err();
        let share = moving.count() as f32 / size.area() as f32;
        if share > MOST || (share > self.moving + SUDDEN && gap < PATIENCE) {
            return None;
        }
        self.moving = share;
        hidden.copy_from(&moving);
        hidden.dilate(MARGIN);

        let steps = self.clock.advance(time, settings.absorb_after);
        if steps.ticks > 0 {
            let ghosts = &mut sure;
            ghosts.clear();
            if steps.beats > 0 {
                ghosts::find(view, (usual, rivals), luma.saturating_mul(2), &moving, &mut regions, ghosts);
                ghosts.dilate(MARGIN);
            }
            learn::learn(
                simd,
                &Lesson { view, limits, steps, covered: &hidden, ghosts },
                usual,
                rivals,
                rows.colours[0],
            );
        }
        if steps.beats > 0 {
            self.anchors.choose(usual, rivals, &hidden, &ignored);
        }

        let shown = &mut sure;
        shown.copy_moved(&moving, self.shake);
        shown.remove(&ignored);
        unpack(simd, shown, mask);
        Some(Report { blind: false, restarted: false, shake: self.shake, crowded })
    }
}
