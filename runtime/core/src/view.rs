//! What a probe can show of a payload.

use core::any::Any;

use serde::Serialize;

/// Hands a payload to a callback, as something that can be serialised.
type Json = fn(&dyn Any, &mut dyn FnMut(&dyn erased_serde::Serialize));

/// How the console shows a type of payload. See [`Payload::VIEW`](crate::Payload::VIEW).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct View {
    #[doc(hidden)]
    pub json: Option<Json>,
    #[doc(hidden)]
    pub picture: Option<PictureView>,
}

/// The core knows no images, so what a picture is copied into has its type erased too.
#[derive(Clone, Copy, Debug)]
pub struct PictureView {
    /// Takes the payload, and where to copy it.
    pub copy: fn(&dyn Any, &mut dyn Any),
    /// What the copy needs.
    pub pixel_bytes: usize,
}

impl View {
    /// Not at all.
    pub const NONE: Self = Self { json: None, picture: None };

    /// As the JSON of `T`, which is the payload's own type. It is serialised in a lane, so that must not allocate.
    pub const fn json<T: Serialize + 'static>() -> Self {
        Self::with_json(|payload, show| payload.downcast_ref::<T>().into_iter().for_each(|payload| show(payload)))
    }

    #[doc(hidden)]
    pub const fn with_json(json: Json) -> Self {
        Self { json: Some(json), picture: None }
    }

    #[doc(hidden)]
    pub const fn with_picture(picture: PictureView) -> Self {
        Self { json: None, picture: Some(picture) }
    }
}
