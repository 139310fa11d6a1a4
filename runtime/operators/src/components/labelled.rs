//! All components of a mask, and their label image.

use alloc::string::String;

use lenslet_core::{About, Binding, Context, Map, Needs, Outcome, Payload, Shape, Value, Values, View};
use lenslet_kernels::{
    Size,
    components::{Component, Connectivity, Labelling},
};
use serde::{Serialize, Serializer, ser::SerializeStruct};

use crate::{
    payload::{Item, Mask, WideLabels, bound},
    simd,
};

/// The components of a mask, kept as runs.
#[derive(Debug)]
pub struct Labelled(Labelling);

impl Labelled {
    /// The size of the mask.
    pub fn size(&self) -> Size {
        self.0.size()
    }

    /// In the raster order of their first pixels. The first has label 1.
    pub fn components(&self) -> impl ExactSizeIterator<Item = Component> {
        self.0.components()
    }
}

impl Payload for Labelled {
    const NAME: &'static str = "components";
    const VIEW: View = View::json::<Self>();

    fn with_shape(shape: Shape) -> Self {
        Self(Labelling::new(bound(shape), shape.items))
    }

    fn heap_bytes(shape: Shape) -> usize {
        Labelling::heap_bytes(bound(shape), shape.items)
    }
}

impl Serialize for Labelled {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Record(Component, Size);
        struct Records<'a>(&'a Labelled);

        impl Serialize for Record {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.0.record(self.1).serialize(serializer)
            }
        }

        impl Serialize for Records<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.components().map(|component| Record(component, self.0.size())))
            }
        }

        let mut record = serializer.serialize_struct("Labelled", 1)?;
        record.serialize_field(Self::NAME, &Records(self))?;
        record.end()
    }
}

const CONNECTIVITY: Value<String> =
    Value::choice("connectivity", &["8", "4"], "A pixel's neighbours: 8 with the corners, 4 without")
        .binding(Binding::Build);

fn connectivity(choice: &str) -> Connectivity {
    if choice == "4" { Connectivity::Four } else { Connectivity::Eight }
}

/// Finds every connected part of a mask. It has room for as many as a mask can hold.
#[derive(Debug)]
pub struct Components;

impl Map for Components {
    type Input<'a> = &'a Mask;
    type Output = Labelled;
    const ABOUT: About =
        About::new("components", "Numbers and measures every connected part of a mask").values(&[CONNECTIVITY.spec()]);

    fn needs(values: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(connectivity(values.get(&CONNECTIVITY)).most_components(bound(inputs[0]))))
    }

    fn map(cx: &mut Context<'_>, mask: &Mask, labelled: &mut Labelled) -> Outcome {
        labelled.0.label(simd(), mask.plane(), connectivity(cx.get(&CONNECTIVITY)));
        Outcome::Ready
    }
}

/// Gives each pixel the number of its component, from 1, and the background 0.
#[derive(Debug)]
pub struct PaintLabels;

impl Map for PaintLabels {
    type Input<'a> = &'a Labelled;
    type Output = WideLabels;
    const ABOUT: About = About::new("paint_labels", "Gives each pixel the number of its component, or 0");

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        Needs::output(inputs[0].with_items(inputs[0].items + 1))
    }

    fn map(_: &mut Context<'_>, labelled: &Labelled, labels: &mut WideLabels) -> Outcome {
        let (labels, blanks) = labels.rewrite(labelled.size());
        labelled.0.repaint(simd(), labels, blanks);
        Outcome::Ready
    }
}
