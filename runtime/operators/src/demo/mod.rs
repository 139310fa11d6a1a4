//! Rendered scenes with known truth, so that a first run and the tests need no camera.
