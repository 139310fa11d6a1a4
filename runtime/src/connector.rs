//! Joining a pipeline to a broker.
