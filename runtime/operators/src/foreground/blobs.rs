//! From a mask to the things in it.

use lenslet_core::{About, Binding, Context, Map, Needs, Outcome, Shape, Value, Values};
use lenslet_kernels::{PlaneMut, Size, components};
use serde::Serialize;

use crate::{
    payload::{Item, List, Mask, bound},
    simd,
};

/// A connected part of a mask.
pub type Blob = components::Component;

impl Item for Blob {
    const PLURAL: &'static str = "blobs";

    fn record(&self, picture: Size) -> impl Serialize {
        #[derive(Serialize)]
        struct Record {
            area: u32,
            r#box: [f32; 4],
            centroid: [f32; 2],
        }

        let sides = [picture.width as f32, picture.height as f32];
        Record {
            area: self.area,
            r#box: core::array::from_fn(|index| self.bounds[index] as f32 / sides[index % 2]),
            centroid: [self.centroid.x / sides[0], self.centroid.y / sides[1]],
        }
    }
}

const CLEAN: Value<bool> = Value::flag("clean", true, "Removes specks and fills pinholes first");
const MIN_AREA: Value<usize> = Value::whole("min_area", 8, [1, 1_000_000], "Smaller blobs are left out").unit("px");
const CAPACITY: Value<usize> =
    Value::whole("capacity", 256, [1, 65_536], "The most blobs in a frame; the largest are kept")
        .binding(Binding::Build);

/// Lists the 8-connected parts of a mask.
pub struct Blobs;

impl Map for Blobs {
    type Input<'a> = &'a Mask;
    type Output = List<Blob>;
    const ABOUT: About = About::new("blobs", "Lists the connected parts of a mask").values(&[
        CLEAN.spec(),
        MIN_AREA.spec(),
        CAPACITY.spec(),
    ]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        let size = bound(inputs[0]);
        Needs::output(inputs[0].with_items(values.max(&CAPACITY)))
            .scratch(size.area() + components::find_scratch_bytes(size))
    }

    fn map(cx: &mut Context<'_>, mask: &Mask, blobs: &mut List<Blob>) -> Outcome {
        let (clean, min_area, simd) = (cx.get(&CLEAN), cx.get(&MIN_AREA) as u32, simd());
        let (cleaned, scratch) = cx.scratch().split_at_mut(mask.size().area());
        let mut cleaned = PlaneMut::new(cleaned, mask.size());
        if clean {
            components::majority(simd, mask.plane(), cleaned.reborrow());
        }

        let mut left_out = 0;
        blobs.start(mask.size());
        components::find(simd, if clean { cleaned.as_plane() } else { mask.plane() }, scratch, &mut |blob| {
            if blob.area >= min_area && !blobs.push(blob) {
                left_out += 1;
                if let Some(smallest) =
                    blobs.iter_mut().filter(|kept| kept.area < blob.area).min_by_key(|kept| kept.area)
                {
                    *smallest = blob;
                }
            }
        });
        cx.overflowed(left_out);
        Outcome::Ready
    }
}
