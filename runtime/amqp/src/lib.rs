//! Internal to Lenslet: AMQP.
