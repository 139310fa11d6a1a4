//! The functions for faces. Those here read files; the rest are in `lenslet-operators`.

mod detect;
mod recognise;

pub(crate) mod operators {
    pub use lenslet_operators::{draw::DrawFaces, faces::BlurFaces};

    pub use super::{detect::DetectFaces, recognise::RecogniseFaces};
}

pub(crate) mod payload {
    pub use lenslet_operators::faces::{Face, Identity, PersonName};
}
