//! Between universal time and the host's local time.

use super::calendar::clip;
use crate::runtime::Vm;

const DAY: f64 = 86_400_000.0;

/// Which clock a method reads or sets.
#[derive(Clone, Copy)]
pub(super) enum Zone {
    Universal,
    Local,
}

impl Zone {
    /// What the clock shows at a valid time.
    #[inline(always)]
    pub(super) fn reading(self, vm: &mut Vm, time: f64) -> f64 {
        match self {
            Zone::Universal => time,
            Zone::Local => time + vm.host.zone_offset(time),
        }
    }

    /// The clipped time at which the clock shows `reading`. One that it skips or repeats has the offset from before.
    pub(super) fn time(self, vm: &mut Vm, reading: f64) -> f64 {
        if matches!(self, Zone::Universal) || clip(reading - DAY.copysign(reading)).is_nan() {
            return clip(reading);
        }
        let [before, after] = [reading - DAY, reading + DAY].map(|time| vm.host.zone_offset(time));
        let mut holds = |offset: f64| vm.host.zone_offset(reading - offset) == offset;
        clip(reading - if before == after || holds(before) || !holds(after) { before } else { after })
    }
}

/// Such as `GMT-0500 (Eastern Standard Time)`.
pub(super) fn describe(vm: &mut Vm, time: f64) -> String {
    let offset = (vm.host.zone_offset(time) / 60_000.0) as i32;
    let (sign, hours, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60, offset.abs() % 60);
    let name = vm.host.zone_name(time).unwrap_or_else(|| format!("GMT{sign}{hours:02}:{minutes:02}"));
    format!("GMT{sign}{hours:02}{minutes:02} ({name})")
}
