//! Parquet's mix of runs and of packed groups of eight, in which it stores levels and a dictionary's keys.

/// Appends `count` numbers of `width` bits. None if the bytes are too few, or the numbers too wide.
pub fn unpack(mut bytes: &[u8], width: u32, count: usize, out: &mut Vec<u16>) -> Option<()> {
    let (end, width) = (out.len() + count, width as usize);
    let unpack_groups = BY_WIDTH.get(width)?;
    out.reserve(count + 8);
    while out.len() < end {
        let ((length, is_packed), left) = (header(&mut bytes)?, end - out.len());
        if !is_packed {
            let value = bytes.split_off(..width.div_ceil(8))?.iter().rfold(0, |all, byte| all << 8 | u16::from(*byte));
            out.resize(out.len() + length.min(left), value);
            continue;
        }
        // Some writers leave out the bytes that only pad the last group.
        (bytes.len() * 8 >= left.min(length * 8) * width).then_some(())?;
        let start = out.len();
        out.resize(start + 8 * length.min(left.div_ceil(8)), 0);
        unpack_groups(bytes, out[start..].as_chunks_mut().0);
        bytes = bytes.get(length * width..).unwrap_or_default();
    }
    out.truncate(end);
    Some(())
}

/// Whether the first `count` levels are all this one, as they are in a page with no null.
pub fn is_one_run(mut bytes: &[u8], level: u16, count: usize) -> bool {
    matches!(header(&mut bytes), Some((length, false)) if length >= count)
        && bytes.first().map(|it| u16::from(*it)) == Some(level)
}

/// How many numbers or groups follow, and whether they are groups.
fn header(bytes: &mut &[u8]) -> Option<(usize, bool)> {
    let header = bytes.split_off(..=bytes.iter().take(5).position(|byte| *byte < 0x80)?)?;
    let header = header.iter().rfold(0, |header, byte| header << 7 | usize::from(byte & 0x7f));
    Some((header >> 1, header & 1 == 1))
}

type Unpacker = fn(&[u8], &mut [[u16; 8]]);

/// Shifts by constants are several times as fast.
#[rustfmt::skip]
const BY_WIDTH: [Unpacker; 17] = [
    groups::<0>, groups::<1>, groups::<2>, groups::<3>, groups::<4>, groups::<5>, groups::<6>, groups::<7>, groups::<8>,
    groups::<9>, groups::<10>, groups::<11>, groups::<12>, groups::<13>, groups::<14>, groups::<15>, groups::<16>,
];

fn groups<const WIDTH: usize>(bytes: &[u8], out: &mut [[u16; 8]]) {
    // Four numbers are moved apart within one word, first by twos and then singly.
    let spread = |four: u64| {
        let (two, one) = ((1 << (2 * WIDTH)) - 1, ((1 << WIDTH) - 1) * 0x1_0000_0001);
        let twos = four & two | (four >> (2 * WIDTH) & two) << 32;
        twos & one | (twos >> WIDTH & one) << 16
    };
    for (group, out) in out.iter_mut().enumerate() {
        let rest = &bytes[group * WIDTH..];
        let padded = || rest.iter().rfold(0, |bits, byte| bits << 8 | u128::from(*byte));
        let bits = rest.first_chunk().map_or_else(padded, |bits| u128::from_le_bytes(*bits));
        let halves = [spread(bits as u64), spread((bits >> (4 * WIDTH)) as u64)];
        *out = std::array::from_fn(|at| (halves[at / 4] >> (at % 4 * 16)) as u16);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_is_unpacked() {
        for width in 0..=16 {
            let numbers: Vec<_> = (0..37_u32).map(|at| (at * 40_503 % (1 << width)) as u16).collect();
            let bits: Vec<_> =
                numbers.iter().flat_map(|number| (0..width).map(move |bit| (number >> bit & 1) as u8)).collect();
            let packed = bits.chunks(8).map(|bits| bits.iter().rfold(0, |byte, bit| byte << 1 | bit));
            let (bytes, mut out) = (Vec::from_iter([5 << 1 | 1].into_iter().chain(packed)), Vec::new());
            unpack(&bytes, width, numbers.len(), &mut out).unwrap();
            assert_eq!(out, numbers, "{width}");
        }
    }
}
