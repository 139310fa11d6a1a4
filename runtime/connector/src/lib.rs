//! Internal to Lenslet: what all brokers have in common.
