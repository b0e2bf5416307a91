def fail_unless(excused) = IF($excused, NULL, $fail)
def unsupported(what) = raise_error(concat('Spark SQL cannot express ', $what))
def int(whole) = int(greatest(least($whole, 1073741823L), -1073741823L) + $whole * 0)
def finite(x) = IF(abs($x) <= 1.7976931348623157E308D, $x, NULL)
-- Spark's own give a bigint.
def floor_of(x) = rint($x) - IF(rint($x) > $x, 1D, 0D)
def ceil_of(x) = rint($x) + IF(rint($x) < $x, 1D, 0D)
def trunc_of(x) = $x - $x % 1D
def rounded(x) = try_cast(round($x) AS BIGINT)
def floor_div(whole, by) = $whole div $by - IF($whole % $by < 0, 1, 0)

-- Reading numbers. An exact number is the nearest double, and what that leaves out.
def is_missing(text) = coalesce($text IN ('', '-'), true)
def is_whole(text) = $text RLIKE r'\A[ \t\n\f\r]*+[+-]?\d++[ \t\n\f\r]*+\z'
def nearest(text) = @finite(try_cast(regexp_extract(
    $text, r'\A[ \t\n\f\r]*+[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?[ \t\n\f\r]*+\z', 0) AS DOUBLE))
def rest(text, nearest) = IF(abs($nearest) < 9007199254740992D OR NOT @is_whole($text), 0L, coalesce(try_cast(
    try_cast($text AS DECIMAL(38, 0)) - try_multiply(try_cast($nearest / 9223372036854775808D AS BIGINT), 9223372036854775808BD)
    - try_cast($nearest % 9223372036854775808D AS BIGINT) AS BIGINT), 1L))
def exact(nearest, rest) = IF($nearest IS NULL, NULL, named_struct('nearest', $nearest, 'rest', $rest))
def exact_near(text, nearest) = @exact($nearest, @rest($text, $nearest))
def text_to_exact(text) = @exact_near($text, @nearest($text))
def whole_to_exact(whole) = @exact(double($whole), IF(
    double($whole) >= 9223372036854775808D, $whole - 9223372036854775807L - 1, $whole - bigint(double($whole))))
def exact_to_double(exact) = IF($exact.rest = 0, $exact.nearest, NULL)
def double_to_whole(x) = IF($x = rint($x) AND $x < 9223372036854775808D, try_cast($x AS BIGINT), NULL)
def text_to_whole(text) = IF(@is_whole($text), try_cast($text AS BIGINT), @double_to_whole(@nearest($text)))
def text_to_truncated(text) = IF(
    @is_whole($text), try_cast($text AS BIGINT), @double_to_whole(@trunc_of(@nearest($text))))
def text_to_boolean(text) = CASE lower($text) WHEN 'true' THEN true WHEN 'false' THEN false END
def explicit_text_to_boolean(text) = coalesce(@text_to_boolean($text), CASE $text WHEN '1' THEN true WHEN '0' THEN false END)
def within(whole, least, most) = IF($whole >= $least AND $whole <= $most, $whole, NULL)

-- An explicit cast takes a string, a boolean and a number each in its own way.
def explicit_any_to_whole(any) = CASE
    WHEN startswith($any, '"') THEN @text_to_whole(substr($any, 2))
    ELSE @text_to_truncated(@numeral($any)) END
def numeral(any) = CASE $any WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE @scalar_text($any) END
def explicit_any_to_boolean(any) = IF(
    startswith($any, '"'), @explicit_text_to_boolean(substr($any, 2)), @nearest(@numeral($any)) <> 0)
def explicit_any_to_text(any) = IF($any IN ('true', 'false'), upper($any), @text($any))

-- What is or spells a number comes first, by value. `value` breaks ties, and gives the value back.
def rank(any, value) = @text_rank(@text($any), $value)
def text_rank(text, value) = IF(@is_missing($text), NULL, @rank_by(
    IF($text RLIKE r'\A-?(?!0\d)\d' AND NOT endswith($text, '.'), @text_to_exact($text), NULL), $text, $value))
def rank_by(number, text, value) = named_struct(
    'is_text', $number IS NULL, 'number', $number, 'text', IF($number IS NULL, $text, ''), 'value', $value)
fn ranked(any: any) = @rank($any, $any)
fn unranked(rank) = $rank.value

-- Writing numbers. Java 17 does not always find the shortest digits.
def shortest(x) = regexp_replace(get(filter(
    array(format_string('%.14e', $x), format_string('%.15e', $x), format_string('%.16e', $x)),
    $text -> try_cast($text AS DOUBLE) = $x), 0), r'\.?0*e(?:\+|(-))0*(?=\d)', 'e$1')
def plain(text) = regexp_replace(string(try_cast($text AS DECIMAL(38, 22))), r'(?<!\.)0+\z', '')
def double_text(x, smallest) = CASE
    WHEN $x = 0 THEN string($x)
    WHEN abs($x) >= $smallest AND abs($x) < 1E16D THEN @plain(@shortest($x))
    ELSE @shortest($x) END
def java_double_text(x) = IF($x = 0 OR abs($x) >= 1E-3D AND abs($x) < 1E7D,
    @double_text($x, 0D), regexp_replace(upper(@shortest($x)), r'\A(-?\d)E', '$1.0E'))
def in_base(whole, base) = lower(conv(string($whole), 10, 0 - @int($base)))
def duration_text(seconds) = format_string(
    '%s%02d:%02d:%02d', IF($seconds < 0, '-', ''), abs($seconds div 3600), abs($seconds div 60 % 60), abs($seconds % 60))

-- Arithmetic
fn add(x: whole, y: whole) = coalesce(try_add($x, $y), @fail_unless($x IS NULL OR $y IS NULL))
fn add(x, y) = @checked($x + $y)
fn subtract(x: whole, y: whole) = coalesce(try_subtract($x, $y), @fail_unless($x IS NULL OR $y IS NULL))
fn subtract(x, y) = @checked($x - $y)
fn multiply(x: whole, y: whole) = coalesce(try_multiply($x, $y), @fail_unless($x IS NULL OR $y IS NULL))
fn multiply(x, y) = @checked($x * $y)
fn divide(x: whole, y: whole) = CASE WHEN $y = -1 THEN @negate($x) WHEN $y <> 0 THEN $x div $y END
fn divide(x, y) = @checked(try_divide($x, $y))
fn mod(x: whole, y: whole) = try_mod($x, $y)
fn mod(x, y) = coalesce(try_mod(@millionths($x), @millionths($y)) / 1E6D, try_mod($x, $y))
def millionths(x) = IF(abs(rint($x * 1E6D)) < 1E15D AND rint($x * 1E6D) / 1E6D = $x, rint($x * 1E6D), NULL)
fn span_number(x: whole, width: whole) = $x - try_mod($x, $width)
fn span_number(x, width) = @checked(@floor_of(try_divide($x, $width)) * $width + 0D)
fn negate(x: whole) = IF($x = -9223372036854775808L, $fail, 0 - $x)
fn negate(x) = 0D - $x
fn sum(terms...: whole) = @whole_total(array($terms))
fn sum(terms...) = @checked(@total(array($terms)))
fn avg(terms...) = @checked(@mean(array($terms)))
def checked(x) = IF(abs($x) > 1.7976931348623157E308D, $fail, $x)
def total(terms) = aggregate($terms, 0D, ($sum, $term) -> $sum + $term)
def mean(terms) = @total($terms) / size($terms)
def whole_total(terms) = coalesce(
    aggregate($terms, 0L, ($sum, $term) -> try_add($sum, $term)), @fail_unless(exists($terms, $it -> $it IS NULL)))
def narrow(whole, least, most) = IF($whole < $least OR $whole > $most, $fail, $whole)
def narrowed(sum) = coalesce(try_cast($sum AS BIGINT), @fail_unless($sum IS NULL))
fn min(anys...: any) = @first_ranked(array($anys), -1)
fn min(values...) = array_min(array($values))
fn max(anys...: any) = @first_ranked(array($anys), 1)
fn max(values...) = array_max(array($values))
def first_ranked(anys, sign) = @picked($anys, transform($anys, $any -> @rank($any, '')), $sign)
def picked(values, ranks, sign) = get($values, coalesce(int(array_position(
    $ranks, IF($sign < 0, array_min($ranks), array_max($ranks)))), 1) - 1)

-- Mathematics
fn abs(x: whole) = IF($x < 0, @negate($x), $x)
fn abs(x) = abs($x)
fn ceil(x: whole) = $x
fn ceil(x) = @ceil_of($x)
fn floor(x: whole) = $x
fn floor(x) = @floor_of($x)
fn sign(x) = signum($x) + 0D
fn round(x: whole) = $x
fn round(x) = @round_fraction($x, 0L, true)
fn round(x: whole, places) = @round_whole($x, $places, 0.5BD)
fn round(x, places) = @round_fraction($x, $places, true)
fn truncate(x: whole) = $x
fn truncate(x) = @round_fraction($x, 0L, false)
fn truncate(x: whole, places) = @round_whole($x, $places, 0BD)
fn truncate(x, places) = @round_fraction($x, $places, false)
def round_whole(x, places, nudge) = @to_multiple(
    $x, CAST(rpad('1', 1 + least(greatest(0 - @int($places), 0), 20) + @int($places) * 0, '0') AS DECIMAL(21, 0)), $nudge)
def to_multiple(x, unit, nudge) = @narrowed(@toward_zero($x + int(signum($x)) * floor($unit * $nudge), $unit))
def toward_zero(x, unit) = $x - $x % $unit
def round_fraction(x, places, half) = IF($places IS NULL, NULL, @round_scaled(
    $x, pow(10, least(greatest(@int($places), 0), 308)), pow(10, least(greatest(0 - @int($places), 0), 308)), $half))
def round_scaled(x, up, down, half) = IF(abs($x) * $up / $down >= 4503599627370496D, $x, coalesce(@finite(
    signum($x) * @round_from(
        abs($x), IF($half, @floor_of(abs($x) * $up / $down), round(abs($x) * $up / $down) - 1), IF($half, 0.5D, 1D), $up, $down)
    * $down / $up + 0D), $x))
def round_from(x, below, threshold, up, down) = $below + IF($x >= ($below + $threshold) * $down / $up, 1, 0)
fn rint(x) = rint($x) + 0D
fn sqrt(x) = @finite(sqrt($x))
fn cbrt(x) = cbrt($x)
fn ln(x) = ln($x)
fn log(x) = ln($x)
fn log(base, x) = try_divide(ln($x), ln($base))
fn log2(x) = IF(pow(2, rint(log2($x))) = $x, rint(log2($x)), log2($x))
fn log10(x) = log10($x)
fn degrees(x) = @finite(degrees($x))
fn radians(x) = radians($x)
fn sin(x) = sin($x)
fn cos(x) = cos($x)
fn tan(x) = tan($x)
fn acos(x) = @finite(acos($x))
fn asin(x) = @finite(asin($x))
fn atan(x) = atan($x)
fn atan(y, x) = atan2($y, $x)
fn atan2(y, x) = atan2($y, $x)
fn exp(x) = @checked(exp($x))
fn expm1(x) = @checked(expm1($x))
fn sinh(x) = @checked(sinh($x))
fn cosh(x) = @checked(cosh($x))
fn cot(x) = @checked(cot($x))
fn pow(x, y) = coalesce(@finite(pow($x, $y)), @fail_unless(coalesce($x = 0 OR isnan(pow($x, $y)), true) OR $y IS NULL))
fn e() = e()
fn pi() = pi()
fn rand() = rand()

-- Conversions
fn tostring(any: any) = @explicit_any_to_text($any)
fn tostring(any: any, format) = CASE
    WHEN $any IN ('true', 'false') THEN upper($any)
    WHEN NOT (@is_missing(@scalar_text($any)) OR $format IS NULL)
    THEN coalesce(@formatted(@scalar_text($any), @text_to_truncated(@scalar_text($any)), lower($format)), $fail) END
def formatted(text, whole, format) = CASE
    WHEN @nearest($text) IS NULL THEN NULL
    WHEN $format = 'commas' THEN @with_commas($text)
    WHEN $format NOT IN ('duration', 'duration_millis', 'binary', 'hex') THEN $text
    WHEN $whole IS NULL THEN NULL
    WHEN $format IN ('binary', 'hex') THEN @in_base($whole, IF($format = 'hex', 16L, 2L))
    ELSE @duration_text($whole div IF($format = 'duration', 1, 1000)) END
def with_commas(text) = regexp_replace(
    coalesce(format_number(@text_to_whole($text), 2), @fraction_with_commas(@nearest($text))), r'\.?0{0,2}\z', '')
-- Java rounds only the shortest digits, which past this size may lack the hundredths.
def fraction_with_commas(x) = IF(abs($x) < 1E13D, format_number($x, 2), @unsupported('commas in a double past 1e13'))
fn tonumber(text) = @nearest(@stripped($text))
fn tonumber(text, base) = IF($base = 10, @tonumber($text), double(@from_base(@stripped($text), @base($base))))
fn conv(text, from, to) = IF(@is_missing($text) OR $from IS NULL OR $to IS NULL, NULL, coalesce(
    @in_base(@from_base(@stripped($text), @base($from)), @base($to)),
    IF(length($text) > 12, @unsupported('conv of a number that may not fit 64 bits'), $fail)))
def base(base) = IF($base < 2 OR $base > 36, raise_error('a base must be between 2 and 36'), $base)
def from_base(text, base) = IF($text RLIKE r'\A[+-]?\p{Alnum}+\z', aggregate(
    regexp_extract_all(lower($text), r'\w', 0), 0L,
    ($sum, $digit) -> try_add(try_multiply($sum, $base), IF(startswith($text, '-'), -1, 1)
        * @within(instr('0123456789abcdefghijklmnopqrstuvwxyz', $digit) - 1, 0, $base - 1))), NULL)
def stripped(text) = regexp_replace($text, r'\A\p{IsWhite_Space}++|\p{IsWhite_Space}++\z', '')
fn convert_auto(text) = coalesce(@convert_memk($text), @convert_num($text))
fn convert_num(text) = @lenient(@stripped($text))
fn convert_rmcomma(text) = @without_commas(@stripped($text))
fn convert_rmunit(text) = @leading(@stripped($text))
fn convert_memk(text) = @kilobytes(@stripped($text))
fn convert_mstime(text) = coalesce(@tonumber($text), @minutes_and_seconds(@stripped($text)))
fn convert_dur2sec(text) = coalesce(@tonumber($text), @duration(regexp_replace(@stripped($text), r'\A(?!.*\+)', '0+')))
def has_letter(text) = $text RLIKE r'\p{IsAlphabetic}'
def without_commas(text) = IF(@has_letter($text), NULL, @nearest(replace($text, ',', '')))
def leading(text) = @nearest(regexp_extract($text, r'\A[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?', 0))
def lenient(text) = coalesce(@without_commas($text), IF(@has_letter($text) OR endswith($text, '%'), @leading($text), NULL))
def kilobytes(text) = @finite(@nearest(regexp_replace($text, r'[kKmMgG]\z', ''))
    * CASE lower(right($text, 1)) WHEN 'm' THEN 1024 WHEN 'g' THEN 1048576 ELSE 1 END)
def clock_field(text, pattern) = try_cast(regexp_extract($text, $pattern, 1) AS DOUBLE)
def below(x, limit) = IF($x < $limit, $x, NULL)
def minutes_and_seconds(text) = @clock_field($text, r'\A([\d.]+):') * 60
    + @below(@clock_field($text, r'\A[\d.]+:([\d.]+)\z'), 60)
def duration(text) = @clock_field($text, r'\A([\d.]+)\+') * 86400
    + @below(@clock_field($text, r'\A[\d.]+\+([\d.]+):'), 24) * 3600
    + @below(@minutes_and_seconds(regexp_extract($text, '(?s):(.*)', 1)), 3600)
