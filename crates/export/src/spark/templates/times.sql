-- A date, a time and a timestamp are all microseconds since the epoch, so the session's time zone does not matter.
-- A call's result is cut to a day, or wrapped around midnight, if its type says so.

-- Division must round down, so ten million days are added first.
def days(time) = ($time + 864000000000000000L) div 86400000000L - 10000000
def calendar(time) = date_from_unix_date(int(@days($time)))
def micros(date) = unix_date($date) * 86400000000L
def midnight(time) = @days($time) * 86400000000L
def clock(time) = pmod($time, 86400000000L)
def today() = @midnight(unix_micros(now()))
def in_range(time) = @within($time, -62167219200000000L, 253402300799999999L)
def whole_day(time) = IF(@clock($time) = 0, $time, NULL)

-- Reading
def text_to_timestamp(text) = coalesce(
    @iso_date_time($text), @iso_date($text), @epoch(@text_to_whole($text), @nearest($text)))
def iso_timestamp(text) = coalesce(@iso_date_time($text), @iso_date($text))
def iso_date(text) = @micros(try_cast(regexp_extract($text, r'\A\d{4}-\d\d-\d\d\z', 0) AS DATE))
def iso_date_time(text) = IF(
    $text RLIKE r'\A\d{4}-\d\d-\d\d[Tt ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?:[Zz]|[+-](?:0\d|1[0-8])(?::?[0-5]\d)?)?\z',
    @micros(try_cast(left($text, 10) AS DATE)) + @clock_at_start(substr($text, 12))
        - @offset(regexp_extract(substr($text, 12), '[+-].*', 0)),
    IF($text RLIKE r'\A[+-]\d{4,6}-\d\d-\d\d[Tt ]\d\d:', @unsupported('a year with a sign'), NULL))
def text_to_time(text) = IF(
    $text RLIKE r'\A(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?\z', @clock_at_start($text), NULL)
def clock_at_start(text) = (try_cast(left($text, 2) AS BIGINT) * 60 + try_cast(substr($text, 4, 2) AS BIGINT)) * 60000000
    + try_cast(rpad(translate(regexp_extract($text, r'\A.....:([\d.,]*)', 1), '.,', ''), 8, '0') AS BIGINT)
def offset(text) = IF(contains($text, '-'), -60000000L, 60000000L) * (
    try_cast(rpad(regexp_extract($text, r'\d\d', 0), 2, '0') AS INT) * 60
    + try_cast(rpad(regexp_extract($text, r'\d\d:?(\d\d)', 1), 2, '0') AS INT))
def zone_offset(text) = IF(
    $text RLIKE r'\A(?:UTC|GMT)?(?:[Zz]|[+-](?:0\d|1[0-8])(?::?[0-5]\d)?)?\z', @offset($text),
    IF($text RLIKE r'\A[A-Z][A-Za-z]', @unsupported('the name of a time zone in a value'), NULL))
def epoch(whole, x) = @epoch_in($whole, $x, CASE
    WHEN abs($x) < 1E11D THEN 1000000000L
    WHEN abs($x) < 1E14D THEN 1000000L
    WHEN abs(coalesce($whole div 1000, $x / 1000)) < 1E14D THEN 1000L
    ELSE 1L END)
def epoch_in(whole, x, nanos) = @in_range(CASE
    WHEN $whole IS NULL THEN @rounded($x * ($nanos / 1E3D))
    WHEN $nanos >= 1000 THEN try_multiply($whole, $nanos div 1000)
    ELSE @floor_div($whole, 1000) END)
def text_to_epoch_in(text, nanos) = @epoch_in(@text_to_whole($text), @nearest($text), $nanos)
def whole_to_timestamp(whole) = @epoch($whole, double($whole))
def double_to_timestamp(x) = @epoch(@double_to_whole($x), $x)

-- The parts that a format found, in the order of `Part` in time_format.rs. The last is the whole match.
def parts(text, pattern, groups) = split(
    IF(regexp_like($text, $pattern), regexp_replace($text, $pattern, $groups), '||||||||||||'), '[|]', 13)
def part(parts, index, default) = coalesce(try_cast(get($parts, $index) AS BIGINT), $default)
def read_date(parts) = IF(get($parts, 12) = '', NULL, @date_in(
    @part($parts, 0, @part($parts, 1, -30L) + 2000),
    @part($parts, 2, IF(get($parts, 3) = '', 1,
        (instr('jan feb mar apr may jun jul aug sep oct nov dec', lower(left(get($parts, 3), 3))) + 3) div 4)),
    @part($parts, 4, NULL), @part($parts, 5, NULL)))
def date_in(year, month, day, ordinal) = IF($day IS NULL AND $ordinal IS NOT NULL,
    @within(@make_date($year, 1, 1) + ($ordinal - 1) * 86400000000L, @make_date($year, 1, 1), @make_date($year, 12, 31)),
    @make_date($year, $month, coalesce($day, 1)))
def make_date(year, month, day) = @iso_date(format_string('%04d-%02d-%02d', $year, $month, $day))
def read_clock(parts, last_hour) = IF(
    get($parts, 12) = '' OR @part($parts, 6, 0) > $last_hour OR @part($parts, 8, 0) > 59 OR @part($parts, 9, 0) > 59, NULL,
    ((CASE lower(get($parts, 7))
        WHEN 'am' THEN @part($parts, 6, 0) % 12 WHEN 'pm' THEN @part($parts, 6, 0) % 12 + 12 ELSE @part($parts, 6, 0) END
        * 60 + @part($parts, 8, 0)) * 60 + @part($parts, 9, 0)) * 1000000
    + try_cast(rpad(get($parts, 10), 6, '0') AS BIGINT) - @zone_offset(get($parts, 11)))
def read_time(parts, last_hour) = @read_date($parts) + @read_clock($parts, $last_hour)

-- Writing
def date_text(time) = string(@calendar($time))
def time_text(time) = regexp_replace(
    concat(@duration_text(@clock($time) div 1000000), '.', lpad(string(@microsecond($time)), 6, '0')), r'\.0{6}\z|0+\z', '')
def timestamp_text(time) = concat(@date_text($time), ' ', @time_text($time))
def padded(number, width, padding) = concat(repeat($padding, $width - length(string($number))), string($number))
def day_suffix(time) = IF(
    @day($time) div 10 = 1, 'th', coalesce(get(array('th', 'st', 'nd', 'rd'), @day($time) % 10), 'th'))
fn monthname(time) = get(split(
    'January February March April May June July August September October November December', ' '), @month($time) - 1)
fn dayname(time) = get(split('Monday Tuesday Wednesday Thursday Friday Saturday Sunday', ' '), @weekday($time))
fn get_format(kind, standard) = get(
    CASE upper($standard)
        WHEN 'USA' THEN array('%m.%d.%Y', '%h:%i:%s %p', '%Y-%m-%d %H.%i.%s')
        WHEN 'JIS' THEN array('%Y-%m-%d', '%H:%i:%s', '%Y-%m-%d %H:%i:%s')
        WHEN 'ISO' THEN array('%Y-%m-%d', '%H:%i:%s', '%Y-%m-%d %H:%i:%s')
        WHEN 'EUR' THEN array('%d.%m.%Y', '%H.%i.%s', '%Y-%m-%d %H.%i.%s')
        WHEN 'INTERNAL' THEN array('%Y%m%d', '%H%i%s', '%Y%m%d%H%i%s') END,
    CASE upper($kind) WHEN 'DATE' THEN 0 WHEN 'TIME' THEN 1 WHEN 'TIMESTAMP' THEN 2 WHEN 'DATETIME' THEN 2
        ELSE raise_error('`get_format` takes DATE, TIME or TIMESTAMP') END)

-- Parts
fn year(time) = year(@calendar($time))
fn quarter(time) = quarter(@calendar($time))
fn month(time) = month(@calendar($time))
fn day(time) = day(@calendar($time))
fn dayofyear(time) = dayofyear(@calendar($time))
fn dayofweek(time) = dayofweek(@calendar($time))
fn weekday(time) = weekday(@calendar($time))
fn hour(time) = @clock($time) div 3600000000L
fn minute(time) = @clock($time) div 60000000 % 60
fn minute_of_day(time) = @clock($time) div 60000000
fn second(time) = @clock($time) div 1000000 % 60
fn microsecond(time) = pmod($time, 1000000)
fn time_to_sec(time) = @clock($time) div 1000000
fn to_days(time) = @days($time) + 719528
fn to_seconds(time: temporal) = @floor_div($time, 1000000) + 62167219200L
fn to_seconds(digits) = @to_seconds(@from_digits($digits))
def year_month(time) = @year($time) * 100 + @month($time)
-- How many days on is the one that decides which year a week belongs to.
def to_deciding_day(time, mode) = IF($mode < 0 OR $mode > 7, raise_error('a week mode must be 0 to 7'),
    IF($mode IN (1, 3, 4, 6), 3, 0) - pmod(@weekday($time) + 1 - $mode % 2, 7))
def deciding_day(time, mode) = $time + @to_deciding_day($time, $mode) * 86400000000L
def week_year(time, mode) = @year(@deciding_day($time, $mode))
def week_of(day) = (@dayofyear($day) + 6) div 7
fn week(time) = @week($time, 0L)
fn week(time, mode) = IF(($mode & 2) = 0,
    (@dayofyear($time) + @to_deciding_day($time, $mode) + 6) div 7, @week_of(@deciding_day($time, $mode)))
fn yearweek(time) = @yearweek($time, 0L)
fn yearweek(time, mode) = @week_year($time, $mode) * 100 + @week_of(@deciding_day($time, $mode))

-- Arithmetic
def add_micros(time, micros) = @in_range(try_add($time, $micros))
def add_months(time, months) = @in_range(
    @micros(add_months(@calendar($time), int(@within($months, -240000, 240000)))) + @clock($time))
def shift_micros(time, count, size) = coalesce(
    @add_micros($time, try_multiply($count, $size)), @fail_unless($time IS NULL OR $count IS NULL))
def shift_months(time, count, size) = coalesce(
    @add_months($time, try_multiply($count, $size)), @fail_unless($time IS NULL OR $count IS NULL))
def month_number(time) = (@year($time) - 1970) * 12L + @month($time) - 1
def within_month(time) = @day($time) * 86400000000L + @clock($time)
def months_between(start, end) = @whole_months(
    @month_number($end) - @month_number($start), @within_month($end) - @within_month($start))
def whole_months(months, rest) = $months + IF(signum($rest) = 0 - signum($months), int(signum($rest)), 0)
def span_micros(time, width, origin) = $time - pmod($time - $origin, $width)
def span_months(time, length) = @micros(
    add_months(date_from_unix_date(0), int(@floor_div(@month_number($time), $length) * $length)))
fn date(time) = $time
fn time(time) = $time
fn timestamp(time) = $time
fn timestamp(time, by) = @addtime($time, $by)
fn addtime(time, by) = @shift_micros($time, @clock($by), 1)
fn subtime(time, by) = @shift_micros($time, @clock($by), -1)
fn timediff(time, by) = @subtime($time, $by)
fn last_day(time) = @micros(last_day(@calendar($time)))
fn datediff(end, start) = @days($end) - @days($start)
fn period_add(period, months) = @period(@within(try_add(@months_in($period), $months), 0, 119999))
fn period_diff(end, start) = @months_in($end) - @months_in($start)
def period(months) = $months div 12 * 100 + $months % 12 + 1
def months_in(period) = @full_year(@within($period, 0, 999999) div 100) * 12 + @within($period % 100, 1, 12) - 1
def full_year(year) = $year + CASE WHEN $year < 70 THEN 2000 WHEN $year < 100 THEN 1900 ELSE 0 END

-- Building
fn time_to_micros(time) = $time
fn micros_to_time(micros) = @rounded($micros)
fn makedate(year, day) = IF(round($year) >= 0 AND round($day) > 0, coalesce(@add_micros(
    @make_date(IF(round($year) = 0, 2000, @rounded($year)), 1, 1), try_multiply(@rounded($day) - 1, 86400000000L)), $fail), NULL)
fn maketime(hour, minute, second) = IF(round($hour) >= 0 AND round($minute) >= 0 AND $second >= 0,
    IF(round($hour) < 24 AND round($minute) < 60 AND $second < 60,
        (@rounded($hour) * 60 + @rounded($minute)) * 60000000 + least(@to_micros($second), 59999999), $fail), NULL)
fn from_days(days) = @shift_micros(-62167219200000000L, $days, 86400000000L)
fn sec_to_time(seconds) = @to_micros(double($seconds) % 86400)
fn from_unixtime(seconds) = @unix_range(@to_micros(double($seconds)))
fn unix_timestamp(time: temporal) = @unix_range($time) / 1E6D
fn unix_timestamp(digits) = IF($digits >= 10000, @unix_timestamp(
    @from_digits(try_cast($digits AS BIGINT)) + IF($digits < 1E8D, 0, @to_micros($digits % 1D))), NULL)
def unix_range(time) = @within($time, 0, 32536771199999999L)
def to_micros(seconds) = try_add(try_multiply(try_cast($seconds AS BIGINT), 1000000L), @rounded($seconds % 1D * 1E6D))
def from_digits(digits) = CASE
    WHEN $digits >= 0 AND $digits < 100000000 THEN @date_and_clock($digits, 0L)
    WHEN $digits >= 0 AND $digits < 100000000000000L THEN @date_and_clock($digits div 1000000, $digits % 1000000) END
def date_and_clock(date, clock) = @make_date(@full_year($date div 10000), $date div 100 % 100, $date % 100)
    + @text_to_time(format_string('%02d:%02d:%02d', $clock div 10000, $clock div 100 % 100, $clock % 100))

-- Zones. A text may name its own after the time.
def local_time(text) = IF(@own_zone($text) = '' OR @own_offset($text) IS NOT NULL,
    @iso_timestamp(left($text, length($text) - length(@own_zone($text)))), NULL)
def own_zone(text) = regexp_extract(substr($text, 11), '(?s)[+Z-].*', 0)
def own_offset(text) = IF(@own_zone($text) = '', NULL, @within(@zone_offset(@own_zone($text)), -50399999999L, 50400000000L))
def region_to_utc(time, region) = unix_micros(to_utc_timestamp(timestamp_micros($time), $region))
def utc_to_region(time, region) = unix_micros(from_utc_timestamp(timestamp_micros($time), $region))
