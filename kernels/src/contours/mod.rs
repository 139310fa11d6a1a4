//! Straight segments along the borders of labelled regions.
