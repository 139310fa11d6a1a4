//! The values that say what a stream from outside holds, so that its memory is known at build.

use lenslet_core::{Binding, PayloadType, Setup, Shape, Value, Values};
use lenslet_operators::payload::{Labels, WideLabels};

const MOST_SIDE: usize = 65_535;
const MOST_ITEMS: usize = u32::MAX as usize;

/// Only the compiler reads it, to choose among a source's types.
pub(crate) const TYPE: Value<String> =
    Value::text("type", "frame", "What the stream carries, as `lenslet streams` names it").binding(Binding::Build);
pub(crate) const SIZE: Value<[usize; 2]> =
    Value::size("size", [640, 480], [1, MOST_SIDE], "The largest picture that there is room for");
pub(crate) const ITEMS: Value<usize> =
    Value::whole("items", 4096, [0, MOST_ITEMS], "The most items of a list, or labels, that there is room for")
        .binding(Binding::Build);

/// Whether a payload's memory does not depend on its shape, as that of a number does not.
pub(crate) fn is_fixed(payload: PayloadType) -> bool {
    payload.bytes(Shape::picture(64, 64).with_items(64)) == payload.bytes(Shape::default())
}

/// Whether its shape's `items` mean anything, as those of a frame do not.
fn has_items(payload: PayloadType) -> bool {
    let picture = Shape::picture(64, 64);
    [PayloadType::of::<Labels>(), PayloadType::of::<WideLabels>()].contains(&payload)
        || payload.bytes(picture.with_items(64)) > payload.bytes(picture)
}

/// The room that a source has.
pub(crate) fn room(values: &Values, payload: PayloadType) -> Shape {
    let [width, height] = values.get(&SIZE);
    Shape::picture(width, height).with_items(if has_items(payload) { values.get(&ITEMS) } else { 0 })
}

/// The shape of a sink's input, as far as it means anything for its type.
pub(crate) fn input(setup: &Setup<'_>, payload: PayloadType) -> Shape {
    let Shape { width, height, items, .. } = setup.inputs.first().copied().unwrap_or_default();
    Shape::picture(width, height).with_items(if has_items(payload) { items } else { 0 })
}
