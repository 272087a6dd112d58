//! Shows the float that a value may hold, once FPDP or FPSP is loaded.

use super::Debugger;
use crate::geometry::Address;
use crate::machine::fingerprints::Fingerprint;
use crate::printable;

/// Smaller values are taken for integers. As floats they would be too tiny to be meant.
const LEAST_BITS: u64 = 1 << 23;

impl Debugger<'_> {
    /// A value of the stack. Under FPDP it may be the high half of a double, whose low half lies `below` it.
    pub(super) fn with_its_float(&self, value: i64, below: Option<i64>) -> String {
        let loaded = self.machine().funge.as_ref().map(|funge| funge.fingerprints()).unwrap_or_default();
        let float = match i32::try_from(value) {
            _ if value.unsigned_abs() < LEAST_BITS => None,
            Ok(bits) if loaded.contains(&Fingerprint::Fpsp) => Some(f32::from_bits(bits as u32).into()),
            Ok(_) if loaded.contains(&Fingerprint::Fpdp) => {
                Some(f64::from_bits((value << 32 | below.unwrap_or(0) & 0xffff_ffff) as u64))
            }
            _ => None,
        };
        // A single has as many digits as fit beside the integer.
        let short = |float: f64| {
            if (float as f32).is_normal() { format!("{:?}", float as f32) } else { format!("{float:.3e}") }
        };
        float.map_or_else(|| printable::value(value), |float| format!("{value} ≈ {}", short(float)))
    }

    /// A cell holds only half of a double, and the high half alone gives six digits.
    pub(super) fn cell_with_its_float(&self, cell: Address) -> String {
        self.with_its_float(self.machine().read(cell), None)
    }
}
