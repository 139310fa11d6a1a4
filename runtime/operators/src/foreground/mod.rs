//! What moves, and where.
