//! Archives that survive damage: adding parity, checking it, and repairing from it.

mod check;
mod protect;
mod repair;

pub use check::{ParityCheck, ParityInfo, check_parity, parity_info};
pub use protect::{add_parity, protect};
pub use repair::{RepairReport, repair, repair_into};
