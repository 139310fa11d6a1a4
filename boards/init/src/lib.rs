//! Internal to Lenslet: the first process of an image.
