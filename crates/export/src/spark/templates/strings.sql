fn concat(texts...) = concat($texts)
fn concat_ws(texts...) = concat_ws($texts)
fn lower(text) = lower($text)
fn upper(text) = upper($text)
fn trim(text) = trim($text)
fn ltrim(text) = ltrim($text)
fn rtrim(text) = rtrim($text)
fn reverse(text) = reverse($text)
fn length(text) = length($text)
fn ascii(text) = ascii($text)
fn strcmp(left, right) = int($left > $right) - int($left < $right)
fn left(text, count) = left($text, @int($count))
fn right(text, count) = IF($count IS NULL, NULL, right($text, @int($count)))
fn substring(text, start) = substr($text, IF($start < 1, 1, @int($start)))
fn substring(text, start, length) = substr(
    $text, greatest(@int($start), 1), @int($length) + IF($start > 0, 0, @int($start) - 1))
fn locate(part, text) = @locate($part, $text, 1L)
fn locate(part, text, start) = CASE
    WHEN $part IS NULL OR $text IS NULL OR $start IS NULL THEN NULL
    WHEN $start < 1 THEN 0
    WHEN $part = '' THEN least($start, length($text) + 1)
    ELSE locate($part, $text, @int($start)) END
fn position(part, text) = @locate($part, $text, 1L)
fn position(part, text, start) = @locate($part, $text, $start)
fn translate(text, from, to) = translate($text, $from, $to)

-- Spark refuses a backslash that escapes nothing, so it is doubled.
def like_pattern(pattern) = regexp_replace($pattern, r'\\([%_\\])|(\\)', r'\\$1$2')
fn like(text, pattern) = @ilike($text, $pattern)
fn like(text, pattern, exact) = IF($exact, like($text, @like_pattern($pattern)), @ilike($text, $pattern))
fn ilike(text, pattern) = like(@folded($text), @folded(@like_pattern($pattern)))
fn contains(text, part) = contains(@folded($text), @folded($part))
def folded(text) = replace(lower($text), 'ς', 'σ')

-- Spark gives '' for a group that took no part. Only one that did can be referred back to.
def group(text, pattern, number, taken) = @or_empty(regexp_extract($text, $pattern, $number), regexp_like($text, $taken))
def or_empty(found, taken) = IF($found <> '' OR $taken, $found, NULL)
def groups(text, pattern, number, limit) = @unless_empty(
    @all_taken(slice(regexp_extract_all($text, $pattern, $number), 1, IF($limit = 0, 1073741823, @int($limit)))))
def all_taken(groups) = IF(array_contains($groups, ''), @unsupported('an empty group among several matches'), $groups)
def grok_field(text, pattern, numbers) = regexp_replace(
    coalesce(get(filter(transform($numbers, $number -> regexp_extract($text, $pattern, $number)), $it -> $it <> ''), 0), ''),
    r'\A(?:"([^"]*)"|\x27([^\x27]*)\x27)\z', '$1$2')

fn crc32(text) = crc32(binary($text))
fn md5(text) = md5(binary($text))
fn sha1(text) = sha1(binary($text))
fn sha2(text, bits) = IF($bits NOT IN (224, 256, 384, 512),
    raise_error('sha2 takes 224, 256, 384 or 512 bits'), sha2(binary($text), @int($bits)))

-- Unicode's words, for the scripts and signs whose rules are written here.
def words(text) = IF(
    regexp_replace($text, r'(?<=[\p{So}\uFE0F])[\uFE0F\u200D]', '') RLIKE
        r'[^\p{ASCII}[\p{L}&&[\p{IsLatin}\p{IsGreek}\p{IsCyrillic}\p{IsHan}\p{IsHiragana}]&&\P{Lm}][\p{So}\p{Sm}\p{Sc}\p{Pd}\p{Ps}\p{Pe}&&\P{IsAlphabetic}&&[^\u2044]]\u00A0\u00A1\u00AB\u00BB\u00BF\u2018\u2019\u201C\u201D\u2022\u2026\u3001\u3002]',
    @unsupported('the words of a text in this script'),
    transform(
        filter(regexp_extract_all($text,
            r'[\p{L}&&[\p{IsHan}\p{IsHiragana}]]|(?:[\p{LC}\xAA\xBA\w]|(?<=\p{LC})[:.\x27\u2018\u2019](?=\p{LC})|(?<=\d)[,;.\x27\u2018\u2019](?=\d))++', 0),
            $word -> $word RLIKE '[^_]'),
        $word -> lower(replace($word, 'Σ', 'σ'))))
-- A gap keeps a phrase from running from one value into the next.
def all_words(texts) = flatten(transform($texts, $text -> concat(@words($text), array_repeat(string(NULL), 100))))

-- An address is 32 hexadecimal digits, with IPv4 mapped into IPv6.
def text_to_ip(text) = @ip(@stripped($text))
def ip(text) = IF(contains($text, ':'),
    @ipv6(IF(contains($text, '.'), concat(
        regexp_replace($text, r'[^:]*\z', ''),
        regexp_replace(@ipv4(substring_index($text, ':', -1)), r'\A....', '$0:')), $text)),
    concat('00000000000000000000FFFF', @ipv4($text)))
def ipv4(text) = IF($text RLIKE r'\A(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!\z)|\z)){4}\z',
    array_join(transform(split($text, '[.]'), $octet -> lpad(hex(try_cast($octet AS INT)), 2, '0')), ''), NULL)
def ipv6(text) = CASE
    WHEN $text RLIKE r'\A\p{XDigit}{1,4}(?::\p{XDigit}{1,4}){7}\z' THEN @ip_digits($text)
    WHEN $text RLIKE r'\A(?:\p{XDigit}{1,4}(?::\p{XDigit}{1,4})*)?::(?:\p{XDigit}{1,4}(?::\p{XDigit}{1,4})*)?\z'
        AND regexp_count($text, '[^:]+') < 8
    THEN @ip_digits(replace($text, '::', concat(':', repeat('0:', 8 - regexp_count($text, '[^:]+'))))) END
def ip_digits(text) = upper(regexp_replace(regexp_replace($text, r'(\w+)', '000$1'), r':*\w*(\w{4}):*', '$1'))
def ip_text(ip) = IF(startswith($ip, '00000000000000000000FFFF'),
    array_join(transform(regexp_extract_all(right($ip, 8), '..', 0), $octet -> conv($octet, 16, 10)), '.'),
    @without_zeros(regexp_replace(regexp_replace(lower($ip), '....(?!$)', '$0:'), r'\b0{1,3}\B', '')))
def without_zeros(text) = coalesce(regexp_replace($text,
    concat(r'\A(.*?):?\b', array_max(regexp_extract_all($text, r'\b0(?::0)+\b', 0)), r'\b:?'), '$1::'), $text)
def in_block(ip, first, last) = $ip >= $first AND $ip <= $last
