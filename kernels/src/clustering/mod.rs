//! Online clustering of points.
