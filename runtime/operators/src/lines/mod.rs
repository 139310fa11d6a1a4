//! From superpixels to the straight edges that last.
