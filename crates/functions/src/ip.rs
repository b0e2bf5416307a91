use std::net::Ipv6Addr;

use arrow::array::FixedSizeBinaryArray;
use leeway_values::Type;
use leeway_values::ip::parse_block;

use crate::kernel::{Argument, Bound, Compiled, kernel};

pub fn bind(name: &str, arguments: &[Argument], _: &Type) -> Bound {
    if name != "cidrmatch" {
        return Ok(None);
    }
    let block = Compiled::new(arguments, 1, |text| {
        parse_block(text).ok_or_else(|| format!("`{text}` is no CIDR block, such as 10.0.0.0/8"))
    })?;
    kernel(move |call| {
        let (addresses, blocks) = (call.read::<FixedSizeBinaryArray>(0)?, block.read(call)?);
        call.map(|row| {
            Some(blocks.get(row)?.contains(&Ipv6Addr::from(<[u8; 16]>::try_from(addresses.get(row)?).ok()?)))
        })
    })
}
