//! The bins of the `bin` command: their labels, and the widths that suit a range of values.

use std::fmt::Write;

use leeway_values::Type;
use leeway_values::time::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, Unit};

use crate::cast::text::write_java_double;
use crate::kernel::{Argument, Bound, Timestamp, kernel, word};
use crate::math::round_half_up;

/// The lengths that bins of time may have, shortest first: each unit, and its round multiples.
const TIME_STEPS: [(Unit, &[i64]); 6] = [
    (Unit::Micros(MICROS_PER_SECOND), &[1, 5, 10, 30]),
    (Unit::Micros(MICROS_PER_MINUTE), &[1, 5, 10, 30]),
    (Unit::Micros(MICROS_PER_HOUR), &[1, 3, 12]),
    (Unit::Micros(MICROS_PER_DAY), &[1, 7]),
    (Unit::Months(1), &[1, 3]),
    (Unit::Months(12), &[1, 5, 10, 20, 50, 100, 1_000, 10_000]),
];

/// The width for a rule's parameter, and the least and greatest value.
type Rule = fn(f64, f64, f64) -> f64;

pub fn bind(name: &str, arguments: &[Argument], _: &Type) -> Bound {
    match name {
        // bin_number(value, rule, parameter, least, greatest)
        "bin_number" => {
            let rule = word(arguments, 1)?;
            let (width, as_doubles) = (width_rule(rule)?, rule == "default");
            let width = move |(parameter, least, greatest)| {
                let width = width(parameter, least, greatest);
                (width, decimals(width))
            };
            kernel(move |call| {
                let (value, parameter) = (call.double(0)?, call.double(2)?);
                let (least, greatest, mut width) = (call.double(3)?, call.double(4)?, remembering(width));
                call.write(|row, label| {
                    let (width, decimals) = width((parameter.get(row)?, least.get(row)?, greatest.get(row)?));
                    let index = Some(floor(value.get(row)? / width)).filter(|index| index.is_finite())?;
                    let ends = [index * width, (index + 1.0) * width];
                    if as_doubles && decimals == 0 {
                        write_doubles(ends, label)
                    } else {
                        write_range(ends, decimals, label)
                    }
                })
            })
        }
        // bin_log(value, coefficient, base)
        "bin_log" => kernel(|call| {
            let (value, coefficient, base) = (call.double(0)?, call.double(1)?, call.double(2)?);
            call.write(|row, label| {
                let (value, coefficient, base) = (value.get(row)?, coefficient.get(row)?, base.get(row)?);
                if value <= 0.0 {
                    return label.write_str("Invalid").ok();
                }
                let power = floor((value / coefficient).log(base));
                write_doubles([power, power + 1.0].map(|power| coefficient * base.powf(power)), label)
            })
        }),
        // bin_time(time, most bins, least microseconds, earliest, latest)
        "bin_time" => kernel(|call| {
            let (time, bins, shortest) = (call.timestamp(0)?, call.integer(1)?, call.integer(2)?);
            let (earliest, latest, mut step) = (call.timestamp(3)?, call.timestamp(4)?, remembering(time_step));
            call.map(|row| {
                let (origin, step) = step((bins.get(row)?, shortest.get(row)?, earliest.get(row)?, latest.get(row)?))?;
                step.add(step.between(origin, time.get(row)?)?, origin).map(Timestamp)
            })
        }),
        _ => Ok(None),
    }
}

/// Every width but a given one is a power of ten.
fn width_rule(name: &str) -> Result<Rule, String> {
    Ok(match name {
        "span" => |span, _, _| span,
        "minspan" => |span, least, greatest| power_at_least(span).max(power_at_most(greatest - least, 0.0)),
        "bins" => |bins, least, greatest| {
            let width = power_at_least((greatest - least) / bins);
            let needed = ((greatest - least) / width).ceil() + if greatest % width == 0.0 { 1.0 } else { 0.0 };
            if needed > bins { width * 10.0 } else { width }
        },
        "range" => |_, least, greatest| if greatest > least { power_at_least(greatest - least) / 10.0 } else { 1.0 },
        "default" => |_, least, greatest| power_at_most(greatest - least, 1.0),
        _ => return Err(format!("`{name}` is no rule for the width of bins")),
    })
}

fn power_at_least(size: f64) -> f64 {
    if size > 0.0 { 10_f64.powf(-floor(-size.log10())) } else { 1.0 }
}

fn power_at_most(size: f64, if_none: f64) -> f64 {
    if size > 0.0 { 10_f64.powf(floor(size.log10())) } else { if_none }
}

/// Forgives the rounding by which 0.3 / 0.1 falls short of 3.
fn floor(number: f64) -> f64 {
    let nearest = number.round();
    if (number - nearest).abs() <= 2.0 * f64::EPSILON * number.abs() { nearest } else { number.floor() }
}

/// One more than the width's first digit needs, up to four, and always enough to tell bins apart.
fn decimals(width: f64) -> usize {
    let needed = -floor(width.log10());
    if width.fract() == 0.0 { 0 } else { (needed + 1.0).clamp(1.0, 4.0).max(needed).min(15.0) as usize }
}

fn write_doubles([low, high]: [f64; 2], label: &mut String) -> Option<()> {
    write_java_double(low + 0.0, label);
    label.write_char('-').ok()?;
    write_java_double(high + 0.0, label);
    Some(())
}

fn write_range([low, high]: [f64; 2], decimals: usize, label: &mut String) -> Option<()> {
    if decimals == 0 && low.abs().max(high.abs()) < 1e18 {
        return write!(label, "{}-{}", low as i64, high as i64).ok();
    }
    let [low, high] = [low, high].map(|end| round_half_up(end, decimals as i64));
    write!(label, "{low:.decimals$}-{high:.decimals$}").ok()
}

/// Where the first bin starts, and the shortest round length that needs no more than `bins` of them.
fn time_step((bins, shortest, earliest, latest): (i64, i64, i64, i64)) -> Option<(i64, Unit)> {
    let mut steps = TIME_STEPS.iter().flat_map(|(unit, counts)| counts.iter().map(move |count| (unit, *count)));
    steps.find_map(|(unit, count)| {
        let (origin, step) = (unit.bucket(earliest)?.start, unit.times(count)?);
        let long_enough = step.bucket(0)?.end >= shortest;
        (long_enough && step.between(origin, latest)? < bins).then_some((origin, step))
    })
}

/// The range comes as columns, but is the same in every row.
fn remembering<K: PartialEq + Copy, V: Copy>(compute: impl Fn(K) -> V) -> impl FnMut(K) -> V {
    let mut last = None;
    move |key| last.insert(last.filter(|(known, _)| *known == key).unwrap_or_else(|| (key, compute(key)))).1
}
