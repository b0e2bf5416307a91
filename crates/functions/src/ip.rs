use std::net::{IpAddr, Ipv6Addr};

use arrow::array::FixedSizeBinaryArray;
use ipnet::IpNet;
use leeway_values::Type;

use crate::kernel::{Argument, Bound, Compiled, kernel};

pub fn bind(name: &str, arguments: &[Argument], _: &Type) -> Bound {
    if name != "cidrmatch" {
        return Ok(None);
    }
    let block = Compiled::new(arguments, 1, |text| {
        let block = text.trim().parse::<IpNet>().or_else(|_| text.trim().parse::<IpAddr>().map(IpNet::from));
        let block = block.map_err(|_| format!("`{text}` is no CIDR block, such as 10.0.0.0/8"))?;
        Ok(widen(block.network())..=widen(block.broadcast()))
    })?;
    kernel(move |call| {
        let (addresses, blocks) = (call.read::<FixedSizeBinaryArray>(0)?, block.read(call)?);
        call.map(|row| {
            Some(blocks.get(row)?.contains(&Ipv6Addr::from(<[u8; 16]>::try_from(addresses.get(row)?).ok()?)))
        })
    })
}

/// An address as it is held.
pub(crate) fn widen(address: IpAddr) -> Ipv6Addr {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped(),
        IpAddr::V6(address) => address,
    }
}
