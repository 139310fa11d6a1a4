//! An operator's figures while it runs.

use super::meter::Figures;
use crate::{OperatorReport, sync::cell};

/// The figures of one node, which its lane brings up to date about once a second.
pub struct Gauge {
    pub(super) fresh: cell::Reader<Figures>,
    pub(super) report: OperatorReport,
}

impl Gauge {
    /// The newest that have come.
    pub fn read(&mut self) -> &OperatorReport {
        if let Some(figures) = self.fresh.take() {
            figures.enter_in(&mut self.report);
        }
        &self.report
    }
}
