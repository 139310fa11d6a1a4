//! Firmware with service.
