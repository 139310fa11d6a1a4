//! What earlier releases stored, sent and accepted.
