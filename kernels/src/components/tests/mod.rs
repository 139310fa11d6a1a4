//! Every way of labelling against one naive flood fill.

mod chunks;
mod pictures;
mod reference;
mod stream;
