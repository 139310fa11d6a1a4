//! Firmware with brokers.
