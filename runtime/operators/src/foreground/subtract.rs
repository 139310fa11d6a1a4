//! From frames to finished masks of the objects in them.

use core::time::Duration;

use lenslet_core::{About, Context, Needs, Outcome, Reduce, Shape, Value, Values};
use lenslet_kernels::{
    Plane, PlaneMut, Size,
    foreground::{Background, Settings},
};

use super::clean::{GAPS, HOLES, IGNORE, SPECKS, cleaning, paint};
use crate::{
    payload::{Frame, Mask, bound},
    simd,
};

const TOLERANCE: Value<usize> =
    Value::whole("tolerance", 5, [2, 100], "How far a pixel without noise may stray from the background")
        .unit("levels");
const SHADOW: Value<f32> =
    Value::number("shadow", 0.4, [0.0, 0.9], "The share of the light that a shadow may take; 0 marks shadows too");
const ABSORB: Value<f32> =
    Value::number("absorb_after", 60.0, [0.5, 86_400.0], "What stands still for this long becomes background")
        .unit("s");

/// A flashing light can restart the model again and again, which is said only this often.
const QUIET: Duration = Duration::from_secs(60);

/// Marks the objects in front of a fixed camera: 255 where one moves or has lately stopped, 0 elsewhere.
pub struct Foreground {
    model: Background,
    has_begun: bool,
    quiet_until: Duration,
}

impl Reduce for Foreground {
    type Input<'a> = &'a Frame;
    type Output = Mask;
    const ABOUT: About =
        About::new("foreground", "Marks what moves, without its shadow, through changes of light and shake").values(&[
            TOLERANCE.spec(),
            SHADOW.spec(),
            ABSORB.spec(),
            IGNORE.spec(),
            SPECKS.spec(),
            GAPS.spec(),
            HOLES.spec(),
        ]);

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        let size = bound(inputs[0]);
        Needs::output(inputs[0])
            .state(Background::heap_bytes(size))
            .scratch(size.area() + Background::scratch_bytes(size))
    }

    fn new(_: &Values, inputs: &[Shape]) -> Self {
        Self { model: Background::new(bound(inputs[0])), has_begun: false, quiet_until: Duration::ZERO }
    }

    fn reset(&mut self) {
        self.model.reset();
        self.has_begun = false;
    }

    fn reduce(&mut self, cx: &mut Context<'_>, frame: &Frame, mask: &mut Mask) -> Outcome {
        let (size, header, polygons) = (frame.size(), cx.header(), cx.get(&IGNORE));
        let mut settings = settings(cx, size);
        let (ignored, scratch) = cx.scratch().split_at_mut(size.area());
        if !polygons.is_empty() {
            ignored.fill(0);
            paint(polygons, &mut PlaneMut::new(ignored, size), 255);
            settings.ignore = Some(Plane::new(ignored, size));
        }
        let report = self.model.apply(simd(), frame.rgb(), header.time, &settings, mask.write(size), scratch);
        cx.overflowed(report.crowded.into());
        if report.restarted && self.has_begun && header.time >= self.quiet_until {
            log::info!("the light or the view changed at frame {}; learning the background again", header.sequence);
            self.quiet_until = header.time + QUIET;
        }
        self.has_begun = true;
        Outcome::Ready
    }
}

pub(super) fn settings<'a>(cx: &Context<'_>, size: Size) -> Settings<'a> {
    let mut settings = Settings::for_size(size);
    (settings.tolerance, settings.shadow) = (cx.get(&TOLERANCE) as u8, cx.get(&SHADOW));
    (settings.absorb_after, settings.cleaning) = (Duration::from_secs_f32(cx.get(&ABSORB)), cleaning(cx, size));
    settings
}
