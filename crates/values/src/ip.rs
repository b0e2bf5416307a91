//! An address is held as IPv6, with IPv4 mapped into it.

use std::net::{IpAddr, Ipv6Addr};
use std::ops::RangeInclusive;

use ipnet::IpNet;

pub fn parse_address(text: &str) -> Option<Ipv6Addr> {
    text.trim().parse().ok().map(widen)
}

/// A CIDR block, or one address.
pub fn parse_block(text: &str) -> Option<RangeInclusive<Ipv6Addr>> {
    let block = text.trim().parse::<IpNet>().or_else(|_| text.trim().parse::<IpAddr>().map(IpNet::from)).ok()?;
    Some(widen(block.network())..=widen(block.broadcast()))
}

fn widen(address: IpAddr) -> Ipv6Addr {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped(),
        IpAddr::V6(address) => address,
    }
}
