-- Spark's JSON readers rewrite numbers, and do not tell "1" from 1. So a document is first marked: each string gets a
-- leading quote, and each number becomes a string. What `from_json` then gives for a member is our `any`: a quote and
-- a text, a number as it was written, `true`, `false`, or the marked JSON of an array or an object.

def mark(json) = regexp_replace(
    regexp_replace($json, r'"((?:[^"\\]++|\\.)*+)"', r'"\\"$1"'),
    r'\G((?:"(?:[^"\\]++|\\.)*+"|[^"0-9-])*+)([0-9eE.+-]++)', '$1"$2"')
def unmark(marked) = @fewest_escapes(
    regexp_replace($marked, r'(")\\"((?:[^"\\]++|\\.)*+")|"([^"]*+)"', '$1$2$3'))
def fewest_escapes(json) = array_join(transform(
    regexp_extract_all($json, r'(?:[^\\]++|\\[^u])++|\\uD[89AB]..\\uD...|\\u....', 0),
    $part -> CASE
        WHEN NOT startswith($part, r'\u') THEN $part
        WHEN length($part) = 6 THEN lower($part)
        ELSE decode(unhex(replace($part, r'\u', '')), 'UTF-16BE') END), '')

-- The pattern checks the tokens. The parser stops at the end of a value, so a second count shows what is left over.
def is_json(text) = coalesce(
    $text RLIKE r'\A(?:"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u\p{XDigit}{4})*+"|[0-9eE.+-]++|true|false|null|[\]\[{}:, \t\r\n])*+\z'
    AND json_array_length(concat('[', $text, ']')) = 1 AND json_array_length(concat('[', $text, ',0]')) = 2
    AND (regexp_count($text, r'[\[{]') <= 200 OR @depth($text) <= 200), false)
def depth(json) = aggregate(
    regexp_extract_all($json, r'"(?:[^"\\]++|\\.)*+"|([\]\[{}])', 1), 0,
    ($depth, $bracket) -> CASE
        WHEN $depth > 200 OR $bracket = '' THEN $depth WHEN $bracket IN ('[', '{') THEN $depth + 1 ELSE $depth - 1 END)
def is_record(line) = is_valid_utf8($line) AND $line RLIKE r'\A[ \t\r]*+\{' AND @is_json($line)
def any_of_json(text) = IF(@is_json($text), get(@elements(concat('[', @mark($text), ']')), 0), NULL)

def is_array(any) = startswith($any, '[')
def is_object(any) = startswith($any, '{')
def is_nested(any) = left($any, 1) IN ('[', '{')
def quoted(text) = regexp_extract(to_json(array($text)), r'(?s)\[(.*)\]', 1)
def marked(any) = IF(@is_nested($any), $any, @quoted($any))
def array_of(anys) = concat('[', array_join(transform($anys, $any -> @marked($any)), ','), ']')
def entry(key, any) = concat(@quoted(concat('"', $key)), ':', @marked($any))
def present_entry(key, any) = IF($any IS NULL, NULL, @entry($key, $any))
def keyed_entry(key, any) = IF($key IS NULL, NULL, @entry($key, $any))
def object_of(entries...) = concat('{', concat_ws(',', $entries), '}')
def map_to_any(map) = IF($map IS NULL, NULL,
    @object_of(transform(map_entries($map), $entry -> @entry($entry.key, concat('"', $entry.value)))))

def scalar_text(any) = regexp_replace($any, r'\A"', '')
def text(any) = IF(@is_nested($any), @without_duplicates(@unmark($any)), @scalar_text($any))
def without_duplicates(json) = IF(
    try_parse_json($json) IS NULL, @unsupported('an object with duplicate keys as text'), $json)
def is_absent(any) = coalesce($any RLIKE r'\A(?:"-?|\[[\]\[,]*+(?:null|"\\"-?")?[\]\[,]*+)\z', true)

def elements(any) = from_json($any, 'array<string>')
def as_elements(any) = IF(@is_array($any), @elements($any), array($any))
-- What is no array, at any depth of arrays.
def leaves(any) = aggregate(
    sequence(0, least(regexp_count($any, r'[\[,]\['), 200)), CAST(array($any) AS ARRAY<STRING>),
    ($found, $level) -> flatten(transform($found, $element -> @as_elements($element))))
def only(array) = IF(array_size($array) = 1, get($array, 0), NULL)
def sole(any) = IF(@is_array($any), @only(@leaves($any)), $any)

-- Keys keep their mark. Of duplicates the last counts.
def members(object) = from_json($object, 'map<string,string>')
def own_values(object, keys) = @values_by_key(reverse(map_entries(@members($object))), $keys)
def values_by_key(entries, keys) = transform(
    $keys, $key -> get($entries, int(array_position($entries.key, $key)) - 1).value)
def last_entries(map) = IF(
    size(array_distinct(map_keys($map))) = size($map), map_entries($map),
    filter(map_entries($map), ($entry, $at) -> NOT array_contains(slice(map_keys($map), $at + 2, size($map)), $entry.key)))

-- Each value in an object, by its whole path, however that is split between dots and nesting. Only the paths in
-- `parents` are entered. A node's own key begins after `start` characters, and it has a `prefix` until it is entered.
def nodes(object, parents, depth) = aggregate(
    sequence(1, $depth),
    CAST(array(struct('', $object, 0, false, '"'))
        AS ARRAY<STRUCT<key: STRING, value: STRING, start: INT, repeated: BOOLEAN, prefix: STRING>>),
    ($nodes, $level) -> flatten(transform($nodes, $node -> IF($node.prefix IS NULL, array($node), concat(
        array(@node($node.key, $node.value, $node.start, $node.repeated, string(NULL))),
        flatten(transform(filter(@leaves($node.value), $leaf -> @is_object($leaf)), $inner -> transform(
            @last_entries(@members($inner)),
            $entry -> @node(
                concat($node.prefix, substr($entry.key, 2)), $entry.value, length($node.prefix),
                $node.repeated OR @is_array($node.value),
                IF(@is_nested($entry.value) AND array_contains($parents, concat($node.prefix, substr($entry.key, 2))),
                    concat($node.prefix, substr($entry.key, 2), '.'), NULL))))))))))
def node(key, value, start, repeated, prefix) = named_struct(
    'key', $key, 'value', $value, 'start', $start, 'repeated', $repeated, 'prefix', $prefix)

def values_at(nodes, keys) = transform($keys, $key -> @value_at($nodes, $key))
def value_at(nodes, key) = @value_of(filter($nodes, $node -> $node.key = $key AND $node.value IS NOT NULL
    OR $node.key = $key AND NOT $node.repeated))
def value_of(found) = IF(
    array_contains($found.repeated, true),
    @array_of(@unless_empty(@present(flatten(transform(@present($found.value), $value -> @leaves($value)))))),
    try_element_at($found, -1).value)
def has_objects_at(nodes, keys) = transform($keys, $key -> string(exists(
    $nodes, $node -> $node.key = $key AND @is_object($node.value) <=> true OR startswith($node.key, concat($key, '.')))))

-- An object also has the rest of each dotted key that starts with its path.
def merged_values_at(nodes, keys) = transform($keys, $key -> @merged(
    @value_at($nodes, $key), $key,
    filter($nodes, $node -> startswith($node.key, concat($key, '.')) AND $node.start <= length($key))))
def merged(own, key, dotted) = CASE
    WHEN size($dotted) = 0 THEN $own
    WHEN array_contains($dotted.repeated, true) THEN @unsupported('dotted keys in an array, read as objects')
    WHEN NOT @is_object($own) THEN $own
    ELSE @object_of(
        IF($own = '{}', NULL, substr($own, 2, length($own) - 2)),
        transform($dotted, $node -> @entry(substr($node.key, length($key) + 2), $node.value))) END

fn json(text) = IF(@is_json($text), $text, NULL)
fn json_valid(text) = IF($text IS NULL, NULL, @is_json($text))
fn json_array_length(text) = IF(@is_json($text), json_array_length($text), NULL)
fn json_keys(text) = IF(@is_json($text), @fewest_escapes(to_json(json_object_keys($text))), NULL)
fn json_array(anys...) = @unmark(@array_of(CAST(array($anys) AS ARRAY<STRING>)))
fn json_elements(text) = IF($text IS NULL, NULL, coalesce(
    transform(@elements(@plain_json($text)), $element -> coalesce(@selected_text($element), 'null')), array()))
fn map_value(map, key) = try_element_at($map, $key)

-- Steps of a JSON path, from the values that it has reached to the next.
def plain_json(text) = IF(
    regexp_like($text, r'\\[u/]') AND @is_json($text), @unsupported('the escapes \\u and \\/ in a JSON function'),
    @any_of_json($text))
def step_to_key(anys, key) = flatten(transform(filter($anys, $any -> @is_object($any)), $object ->
    slice(reverse(filter(map_entries(@members($object)), $entry -> $entry.key = $key).value), 1, 1)))
def step_to_index(anys, index) = flatten(transform(
    filter($anys, $any -> @is_array($any)), $array -> slice(@elements($array), $index + 1, 1)))
def step_to_all(anys) = flatten(transform(filter($anys, $any -> @is_array($any)), $array -> @elements($array)))
def selected_text(any) = IF(@is_nested($any), @unmark($any), @scalar_text($any))
