//! Internal to Lenslet: MQTT.
