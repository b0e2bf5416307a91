def present(array) = filter($array, $element -> $element IS NOT NULL)
def unless_empty(array) = IF(array_size($array) > 0, $array, NULL)
def any_of_tests(tests) = array_contains(@unless_empty($tests), true)
def from_start(index, array) = @int($index) + IF($index < 0, array_size($array), 0)

fn array(values...) = array($values)
fn array_length(array) = array_size($array)
fn mvindex(array, index) = get($array, @from_start($index, $array))
fn mvindex(array, first, last) = IF($first IS NULL OR $last IS NULL, NULL, filter(
    $array, ($element, $at) -> $at >= @from_start($first, $array) AND $at <= @from_start($last, $array)))
fn mvdedup(anys: anys) = @first_of_each(@present($anys), transform(@present($anys), $any -> @text($any)))
fn mvdedup(array) = array_distinct(@present($array))
def first_of_each(values, keys) = filter($values, ($value, $at) -> array_position($keys, get($keys, $at)) = $at + 1)
fn mvjoin(texts, delimiter) = array_join($texts, $delimiter)
fn mvzip(left, right) = @mvzip($left, $right, ',')
fn mvzip(left, right, delimiter) = IF($delimiter IS NULL OR $right IS NULL, NULL, transform(
    slice($left, 1, array_size($right)),
    ($text, $at) -> concat(coalesce($text, ''), $delimiter, coalesce(get($right, $at), ''))))
def first_match(texts, pattern) = @within(
    array_position(transform($texts, $text -> regexp_like($text, $pattern)), true) - 1, 0, 2147483647)
fn split(text, delimiter) = CASE
    WHEN $delimiter = '' OR $text = '' AND $delimiter IS NOT NULL THEN regexp_extract_all($text, '(?s).', 0)
    ELSE split($text, regexp_replace($delimiter, r'[\p{Punct}]', r'\\$0')) END
fn only_row(value, rows) = IF($rows > 1, raise_error('a subsearch that stands for one value gave several rows'), $value)

-- Of aggregates
def percentile(sorted, fraction) = get($sorted, int(least(floor(size($sorted) * $fraction), size($sorted) - 1)))
def in_order(pairs) = @unless_empty(
    array_sort($pairs, ($left, $right) -> int($left.key > $right.key) - int($left.key < $right.key)).value)
