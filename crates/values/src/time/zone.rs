use chrono::{DateTime, Offset, TimeZone};
use chrono_tz::Tz;

use super::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_SECOND, offset};

/// Abbreviations that logs use and that the zone database has no entry for, with their hours east of UTC.
const ABBREVIATIONS: &[(&str, i64)] = &[
    ("PST", -8),
    ("PDT", -7),
    ("MDT", -6),
    ("CST", -6),
    ("CDT", -5),
    ("EDT", -4),
    ("BST", 1),
    ("CEST", 2),
    ("EEST", 3),
    ("JST", 9),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zone {
    /// Microseconds east of UTC.
    Offset(i64),
    Region(Tz),
}

impl Zone {
    pub const UTC: Zone = Zone::Offset(0);

    /// `Z`, `+05:30`, `GMT-0800`, `PDT` or `Europe/Paris`.
    pub fn parse(text: &[u8]) -> Option<Zone> {
        let bare = text.strip_prefix(b"UTC").or_else(|| text.strip_prefix(b"GMT")).unwrap_or(text);
        if let Some(micros) = offset(bare).filter(|_| !text.is_empty()) {
            return Some(Zone::Offset(micros));
        }
        let name = std::str::from_utf8(text).ok()?;
        match ABBREVIATIONS.iter().find(|(abbreviation, _)| *abbreviation == name) {
            Some((_, hours)) => Some(Zone::Offset(hours * MICROS_PER_HOUR)),
            None => name.parse().ok().map(Zone::Region),
        }
    }

    /// The same, within the offsets that `convert_tz` takes: -13:59 to +14:00.
    pub fn parse_for_conversion(text: &[u8]) -> Option<Zone> {
        let offsets = -14 * MICROS_PER_HOUR + 1..=14 * MICROS_PER_HOUR;
        Zone::parse(text).filter(|zone| !matches!(zone, Zone::Offset(offset) if !offsets.contains(offset)))
    }

    /// What this zone's clocks show at an instant.
    pub fn to_local(self, instant: i64) -> Option<i64> {
        instant.checked_add(self.offset_at(instant)?)
    }

    /// The instant at which this zone's clocks show a time. Where they skip it or show it twice, the offset from before
    /// the change applies.
    pub fn to_utc(self, local: i64) -> Option<i64> {
        let before = self.offset_at(local.checked_sub(MICROS_PER_DAY)?)?;
        let after = self.offset_at(local.checked_sub(before)?)?;
        let changed = self.offset_at(local.checked_sub(after)?)? == after;
        local.checked_sub(if changed { after } else { before })
    }

    fn offset_at(self, instant: i64) -> Option<i64> {
        match self {
            Zone::Offset(micros) => Some(micros),
            Zone::Region(region) => {
                let offset = region.offset_from_utc_datetime(&DateTime::from_timestamp_micros(instant)?.naive_utc());
                Some(i64::from(offset.fix().local_minus_utc()) * MICROS_PER_SECOND)
            }
        }
    }
}
