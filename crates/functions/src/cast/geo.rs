//! The ways to write a `geo_point`.

use std::borrow::Cow;

use arrow::array::BinaryViewArray;
use leeway_values::Type;
use leeway_values::number::Number;

use crate::json;

const GEOHASH_DIGITS: &str = "0123456789bcdefghjkmnpqrstuvwxyz";

pub fn is_point(members: &[(String, Type)]) -> bool {
    matches!(members, [(first, _), (second, _)] if first == "lat" && second == "lon")
}

/// Whether a JSON array is one point, and not an array of points.
pub fn is_pair(json: &str) -> bool {
    matches!(json.as_bytes(), [b'[', b'-' | b'0'..=b'9', ..])
}

/// Rewrites each point as `{"lat": …, "lon": …}`, and leaves every other value as it is.
pub fn as_objects(values: &BinaryViewArray) -> BinaryViewArray {
    let rewrite = |value| match str::from_utf8(value).ok().and_then(lat_lon) {
        Some((lat, lon)) => Cow::Owned(format!(r#"{{"lat":{lat},"lon":{lon}}}"#).into_bytes()),
        None => Cow::Borrowed(value),
    };
    values.iter().map(|value| value.map(rewrite)).collect()
}

fn lat_lon(value: &str) -> Option<(f64, f64)> {
    let swap = |(lon, lat)| (lat, lon);
    if let Some(text) = value.strip_prefix('"') {
        return match text.strip_prefix("POINT") {
            Some(rest) => pair(rest.trim().strip_prefix('(')?.strip_suffix(')')?.split_whitespace()).map(swap),
            None => pair(text.split(',')).or_else(|| geohash(text)),
        };
    }
    let mut array = value;
    json::entries(value, |key, coordinates| array = if key == "coordinates" { coordinates } else { array });
    pair(array.strip_prefix('[')?.strip_suffix(']')?.split(',')).map(swap)
}

/// A third coordinate, the height, is ignored.
fn pair<'a>(mut coordinates: impl Iterator<Item = &'a str>) -> Option<(f64, f64)> {
    let mut next = || Some(Number::parse(coordinates.next()?.as_bytes())?.nearest_double());
    Some((next()?, next()?))
}

/// The middle of the cell.
fn geohash(text: &str) -> Option<(f64, f64)> {
    let (mut middle, mut reach, mut axis) = ([0.0, 0.0], [90.0, 180.0], 1);
    for digit in text.chars() {
        let bits = GEOHASH_DIGITS.find(digit)?;
        for bit in [16, 8, 4, 2, 1] {
            reach[axis] /= 2.0;
            middle[axis] += if bits & bit == 0 { -reach[axis] } else { reach[axis] };
            axis ^= 1;
        }
    }
    (1..=12).contains(&text.len()).then_some((middle[0], middle[1]))
}
