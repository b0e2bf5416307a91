-- The labels and widths of the `bin` command.

fn bin_number(x, rule: 'span', span, least, greatest) = @bin_label(
    $x, IF($least + $greatest IS NULL, NULL, $span), false)
fn bin_number(x, rule: 'minspan', span, least, greatest) = @bin_label($x, IF($least + $greatest IS NULL, NULL,
    greatest(@power_at_least($span), @power_at_most($greatest - $least, 0D))), false)
fn bin_number(x, rule: 'bins', bins, least, greatest) = @bin_label(
    $x, @widened(@power_at_least(try_divide($greatest - $least, $bins)), $bins, $least, $greatest), false)
fn bin_number(x, rule: 'range', unused, least, greatest) = @bin_label(
    $x, IF($greatest <= $least, 1D, @power_at_least($greatest - $least) / 10), false)
fn bin_number(x, rule: 'default', unused, least, greatest) = @bin_label(
    $x, @power_at_most($greatest - $least, 1D), true)

def widened(width, bins, least, greatest) = IF(
    @ceil_of(($greatest - $least) / $width) + IF($greatest % $width = 0, 1, 0) > $bins, $width * 10, $width)
def ten_to(power) = try_cast(concat('1e', int($power)) AS DOUBLE)
def power_at_least(size) = IF($size <= 0, 1D, @ten_to(0D - @forgiving_floor(0D - log10($size))))
def power_at_most(size, if_none) = IF($size <= 0, $if_none, @ten_to(@forgiving_floor(log10($size))))
def forgiving_floor(x) = IF(abs($x - rint($x)) <= 4.440892098500626E-16D * abs($x), rint($x), @floor_of($x))
def decimals(width) = IF($width % 1D = 0, 0, @places_for(0D - @forgiving_floor(log10($width))))
def places_for(needed) = int(least(greatest(least($needed + 1, 4), 1, $needed), 15))
def bin_label(x, width, as_doubles) = @range_label(
    @finite(@forgiving_floor(try_divide($x, $width))), $width, @decimals($width), $as_doubles)
def range_label(index, width, places, as_doubles) = CASE
    WHEN $index IS NULL THEN NULL
    WHEN (abs($index) + 1) * $width >= 9007199254740992D THEN @unsupported('bins of numbers above 2^53')
    WHEN $as_doubles AND $places = 0 THEN @doubles_label($index * $width, ($index + 1) * $width)
    ELSE format_string(concat('%.', $places, 'f-%.', $places, 'f'), $index * $width + 0D, ($index + 1) * $width + 0D)
    END
def doubles_label(low, high) = array_join(transform(array($low, $high), $end -> @java_double_text($end + 0D)), '-')

fn bin_log(x, coefficient, base) = IF($x <= 0, 'Invalid',
    @power_label(@forgiving_floor(try_divide(ln(try_divide($x, $coefficient)), ln($base))), $coefficient, $base))
def power_label(power, coefficient, base) = IF($power IS NULL, NULL,
    @doubles_label($coefficient * pow($base, $power), $coefficient * pow($base, $power + 1)))

-- A step is its unit in microseconds or months, and how many of those.
fn bin_time(time, bins, shortest, earliest, latest) = @in_step($time, get(filter(
    transform(@time_steps(), $step -> named_struct('micros', $step[0] * $step[2], 'months', $step[1] * $step[2], 'origin',
        IF($step[1] = 0, @span_micros($earliest, $step[0], 0L), @span_months($earliest, $step[1])))),
    $it -> IF($it.months = 0, $it.micros, coalesce(@add_months(0L, $it.months), 9223372036854775807L)) >= $shortest
        AND @steps_to($latest, $it) < $bins), 0))
def time_steps() = concat(
    transform(array(1, 5, 10, 30), $n -> array(1000000L, 0, $n)),
    transform(array(1, 5, 10, 30), $n -> array(60000000L, 0, $n)),
    transform(array(1, 3, 12), $n -> array(3600000000L, 0, $n)),
    transform(array(1, 7), $n -> array(86400000000L, 0, $n)),
    transform(array(1, 3), $n -> array(0L, 1, $n)),
    transform(array(1, 5, 10, 20, 50, 100, 1000, 10000), $n -> array(0L, 12, $n)))
def steps_to(time, step) = IF(
    $step.months = 0, ($time - $step.origin) div $step.micros, @months_between($step.origin, $time) div $step.months)
def in_step(time, step) = IF($step.months = 0,
    $step.origin + @steps_to($time, $step) * $step.micros, @add_months($step.origin, @steps_to($time, $step) * $step.months))
