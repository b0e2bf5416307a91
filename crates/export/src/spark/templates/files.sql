-- A statement holds for the files as they were. A glob says nothing of a file that is gone, so they are counted.
def file_number(paths, numbers) = get($numbers, int(array_position(
    $paths, regexp_replace(url_decode(replace(_metadata.file_path, '+', '%2B')), r'\A\w+:/*', ''))) - 1)
def all_listed(listed, count) = IF($listed = $count, true, raise_error('a file is gone since the query was compiled'))
def as_compiled(size, name, shortest_split) = CASE
    WHEN NOT (size <=> $size) THEN raise_error(concat('`', $name, '` has changed since the query was compiled'))
    WHEN start > 0 AND start < $shortest_split THEN raise_error('spark.sql.files.maxPartitionBytes is too small')
    ELSE true END

-- Parquet's values as `any`.

def parquet_double(x) = CASE
    WHEN isnan($x) THEN '"NaN'
    WHEN abs($x) = double('inf') THEN IF($x < 0, '"-inf', '"inf')
    ELSE @double_text(@widened($x), 1E-5D) END
-- A float means its shortest digits, which are not those of the double that it widens to.
def widened(x) = IF(typeof($x) = 'float', try_cast(get(filter(
    transform(sequence(0, 8), $places -> format_string(concat('%.', $places, 'e'), $x)),
    $text -> try_cast($text AS FLOAT) = $x), 0) AS DOUBLE), double($x))
def parquet_text(bytes) = concat('"', IF(
    is_valid_utf8(string($bytes)), string($bytes), regexp_replace(base64(binary($bytes)), r'\s', '')))
def parquet_micros(time) = IF(typeof($time) = 'timestamp', unix_micros(timestamp($time)),
    timestampdiff(MICROSECOND, TIMESTAMP_NTZ'1970-01-01 00:00:00', CAST($time AS TIMESTAMP_NTZ)))
def parquet_timestamp(time) = concat(
    '"', regexp_replace(@all_digits(@parquet_micros($time), 'T'), r'\.0{6}\z|000\z', ''), 'Z')
def all_digits(time, separator) = concat(@date_text($time), $separator,
    @duration_text(@clock($time) div 1000000), '.', lpad(string(@microsecond($time)), 6, '0'))

-- A segment's documents, as they were written.
def refilled(rest, values) = array_join(transform(split($rest, r'\x01'), ($piece, $at) ->
    IF($at = 0, $piece, concat(coalesce(get($values, ascii($piece) - 32), '0'), substr($piece, 2)))), '')
def written_string(text) = IF($text IS NULL, NULL, @quoted($text))
def written_double(x, decimals) = @with_decimals(regexp_replace(@double_text($x, 1E-5D), r'\.0\z', ''), $decimals)
def with_decimals(text, decimals) = IF($decimals = 0 OR contains($text, 'e'), $text, concat(
    $text, IF(contains($text, '.'), '', '.'), repeat('0', $decimals - length(regexp_extract($text, r'\.(.*)', 1)))))
def written_timestamp(time, separator, length, zone) = concat(
    '"', rpad(@all_digits($time, $separator), $length, '0'), $zone, '"')
