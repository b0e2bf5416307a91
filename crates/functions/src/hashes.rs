use leeway_values::Type;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::kernel::{Argument, Bound, Failure, kernel};

pub fn bind(name: &str, _: &[Argument], _: &Type) -> Bound {
    match name {
        "crc32" => kernel(|call| call.map_text(|text| Some(i64::from(crc32fast::hash(text.as_bytes()))))),
        "md5" => digests::<Md5>(),
        "sha1" => digests::<Sha1>(),
        "sha2" => kernel(|call| {
            let (texts, bits) = (call.text(0)?, call.integer(1)?);
            call.try_write(|row, out| {
                let write = match bits.get(row)? {
                    224 => write_digest::<Sha224>,
                    256 => write_digest::<Sha256>,
                    384 => write_digest::<Sha384>,
                    512 => write_digest::<Sha512>,
                    bits => {
                        return Some(Err(Failure::Mistake(format!(
                            "sha2 takes 224, 256, 384 or 512 bits, not {bits}"
                        ))));
                    }
                };
                texts.get(row).map(|text| write(text, out)).map(Ok)
            })
        }),
        _ => Ok(None),
    }
}

fn digests<D: Digest>() -> Bound {
    kernel(|call| {
        let texts = call.text(0)?;
        call.write(|row, out| texts.get(row).map(|text| write_digest::<D>(text, out)))
    })
}

fn write_digest<D: Digest>(text: &str, out: &mut String) {
    let digest = D::digest(text);
    out.extend(
        digest.iter().flat_map(|byte| [byte >> 4, byte & 15]).filter_map(|digit| char::from_digit(digit.into(), 16)),
    );
}
