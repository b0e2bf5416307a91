%YAML 1.2
---
# Generated from the table of functions. Each call states its own output type.
urn: extension:leeway:functions
types:
  - name: nothing
  - name: json
  - name: ip
  - name: exact
  - name: rank
  - name: record # Its parameters are each member's name and type.
scalar_functions:
  - name: "if"
    description: "The second argument where the first is true, else the third."
    impls: &any_arguments
      - args: [{ value: any }]
        variadic: { min: 0, parameterConsistency: INCONSISTENT }
        options: { on_failure: { values: [ERROR, "NULL"] } }
        nullability: DECLARED_OUTPUT
        return: any?
  - name: "case"
    description: "The value after the first true condition, else the one after `else`, else null."
    impls: *any_arguments
  - name: "coalesce"
    description: "The first argument that is not null. It may name fields that do not exist."
    impls: *any_arguments
  - name: "ifnull"
    description: "The first argument, or the second where that is null."
    impls: *any_arguments
  - name: "nullif"
    description: "The first argument, or null where it equals the second."
    impls: *any_arguments
  - name: "isnull"
    description: "Whether the value is null or absent."
    impls: *any_arguments
  - name: "isnotnull"
    description: "Whether there is a value."
    impls: *any_arguments
  - name: "isempty"
    description: "Whether the value is null or empty text."
    impls: *any_arguments
  - name: "isblank"
    description: "Whether the value is null, empty or only spaces."
    impls: *any_arguments
  - name: "concat"
    description: "The texts end to end. Null if any is null."
    impls: *any_arguments
  - name: "concat_ws"
    description: "The texts that are not null, with the first argument between them."
    impls: *any_arguments
  - name: "length"
    description: "The number of characters."
    impls: *any_arguments
  - name: "lower"
    description: "In lower case."
    impls: *any_arguments
  - name: "upper"
    description: "In upper case."
    impls: *any_arguments
  - name: "trim"
    description: "Without the spaces at either end."
    impls: *any_arguments
  - name: "ltrim"
    description: "Without the spaces at the start."
    impls: *any_arguments
  - name: "rtrim"
    description: "Without the spaces at the end."
    impls: *any_arguments
  - name: "left"
    description: "So many characters from the start."
    impls: *any_arguments
  - name: "right"
    description: "So many characters from the end."
    impls: *any_arguments
  - name: "substring"
    description: "The characters from a position, counted from 1: so many of them, or all."
    impls: *any_arguments
  - name: "locate"
    description: "Where the first text starts in the second, at or after a position. It counts from 1, and 0 is a miss."
    impls: *any_arguments
  - name: "position"
    description: "`locate`, written with `in`."
    impls: *any_arguments
  - name: "replace"
    description: "Replaces every match of a regular expression. `$1`, `\\1` and `${name}` stand for its groups."
    impls: *any_arguments
  - name: "reverse"
    description: "The characters from last to first."
    impls: *any_arguments
  - name: "ascii"
    description: "The code of the first character, or 0 if there is none."
    impls: *any_arguments
  - name: "strcmp"
    description: "-1, 0 or 1, as the first text sorts before, with or after the second."
    impls: *any_arguments
  - name: "like"
    description: "Matches `%` to any text and `_` to one character. Case matters only if the third argument is true."
    impls: *any_arguments
  - name: "ilike"
    description: "`like`, ignoring case."
    impls: *any_arguments
  - name: "contains"
    description: "Whether the first text holds the second, ignoring case."
    impls: *any_arguments
  - name: "regexp_match"
    description: "Whether a regular expression matches some part of the text."
    impls: *any_arguments
  - name: "add"
    description: "`x + y`."
    impls: *any_arguments
  - name: "subtract"
    description: "`x - y`."
    impls: *any_arguments
  - name: "multiply"
    description: "`x * y`."
    impls: *any_arguments
  - name: "divide"
    description: "`x / y`, without the fraction if both are whole. Null if `y` is zero."
    impls: *any_arguments
  - name: "mod"
    description: "`x % y`, with the sign of `x`. Null if `y` is zero."
    impls: *any_arguments
  - name: "sum"
    description: "The total of its arguments, within one row."
    impls: *any_arguments
  - name: "avg"
    description: "The mean of its arguments, within one row."
    impls: *any_arguments
  - name: "min"
    description: "The least of its arguments that is not null. Numbers come before text."
    impls: *any_arguments
  - name: "max"
    description: "The greatest of its arguments that is not null. Text comes after numbers."
    impls: *any_arguments
  - name: "abs"
    description: "The number without its sign."
    impls: *any_arguments
  - name: "sign"
    description: "-1, 0 or 1, as the number is below, at or above zero."
    impls: *any_arguments
  - name: "ceil"
    description: "The nearest whole number that is not less."
    impls: *any_arguments
  - name: "floor"
    description: "The nearest whole number that is not greater."
    impls: *any_arguments
  - name: "round"
    description: "Rounds to so many decimal places, by default none. A half goes away from zero."
    impls: *any_arguments
  - name: "truncate"
    description: "Drops the digits past so many decimal places, by default all."
    impls: *any_arguments
  - name: "rint"
    description: "The nearest whole number. A half goes to the even one."
    impls: *any_arguments
  - name: "sqrt"
    description: "The square root. Null for a negative number."
    impls: *any_arguments
  - name: "cbrt"
    description: "The cube root."
    impls: *any_arguments
  - name: "pow"
    description: "The first number raised to the second. Null where that is undefined."
    impls: *any_arguments
  - name: "exp"
    description: "e raised to the number."
    impls: *any_arguments
  - name: "expm1"
    description: "`exp(x) - 1`, precise near zero."
    impls: *any_arguments
  - name: "ln"
    description: "The natural logarithm. Like every logarithm, it is null unless the number is positive."
    impls: *any_arguments
  - name: "log"
    description: "`log(x)` is the natural logarithm, and `log(base, x)` that in another base."
    impls: *any_arguments
  - name: "log2"
    description: "The logarithm in base 2."
    impls: *any_arguments
  - name: "log10"
    description: "The logarithm in base 10."
    impls: *any_arguments
  - name: "e"
    description: "The base of the natural logarithm."
    impls: *any_arguments
  - name: "pi"
    description: "Half a turn, in radians."
    impls: *any_arguments
  - name: "rand"
    description: "A random number from 0 up to 1. One seed always gives the same number."
    impls: *any_arguments
  - name: "conv"
    description: "Rewrites a whole number from one base to another, each from 2 to 36."
    impls: *any_arguments
  - name: "sin"
    description: "The sine of an angle in radians."
    impls: *any_arguments
  - name: "cos"
    description: "The cosine of an angle in radians."
    impls: *any_arguments
  - name: "tan"
    description: "The tangent of an angle in radians."
    impls: *any_arguments
  - name: "cot"
    description: "The cotangent of an angle in radians. It fails at zero."
    impls: *any_arguments
  - name: "asin"
    description: "The angle with this sine. Null outside -1 to 1."
    impls: *any_arguments
  - name: "acos"
    description: "The angle with this cosine. Null outside -1 to 1."
    impls: *any_arguments
  - name: "atan"
    description: "The angle with this tangent. With two arguments it is `atan2`."
    impls: *any_arguments
  - name: "atan2"
    description: "`atan2(y, x)` is the angle of the point (x, y)."
    impls: *any_arguments
  - name: "sinh"
    description: "The hyperbolic sine."
    impls: *any_arguments
  - name: "cosh"
    description: "The hyperbolic cosine."
    impls: *any_arguments
  - name: "degrees"
    description: "From radians to degrees."
    impls: *any_arguments
  - name: "radians"
    description: "From degrees to radians."
    impls: *any_arguments
  - name: "cast"
    description: "The value as another type. Unlike an implicit cast, it may drop a fraction or a time of day."
    impls: *any_arguments
  - name: "typeof"
    description: "The name of the value's type."
    impls: *any_arguments
  - name: "as_text"
    description: "The text that a client is sent for the value, which then compares and sorts as text."
    impls: *any_arguments
  - name: "tostring"
    description: "The value as text. A number's format is `binary`, `hex`, `commas`, `duration` or `duration_millis`."
    impls: *any_arguments
  - name: "tonumber"
    description: "The number that a text spells in a base from 2 to 36, by default 10. Null if it spells none."
    impls: *any_arguments
  - name: "cidrmatch"
    description: "Whether an IPv4 or IPv6 address lies in a block."
    impls: *any_arguments
  - name: "crc32"
    description: "The CRC-32 checksum."
    impls: *any_arguments
  - name: "md5"
    description: "The MD5 digest, in hexadecimal."
    impls: *any_arguments
  - name: "sha1"
    description: "The SHA-1 digest, in hexadecimal."
    impls: *any_arguments
  - name: "sha2"
    description: "The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal."
    impls: *any_arguments
  - name: "array"
    description: "An array of its arguments, cast to one type."
    impls: *any_arguments
  - name: "array_length"
    description: "The number of elements."
    impls: *any_arguments
  - name: "split"
    description: "The parts of a text between delimiters. An empty delimiter gives the characters."
    impls: *any_arguments
  - name: "mvappend"
    description: "One array of all the values and elements that are not null. Null if there are none."
    impls: *any_arguments
  - name: "mvjoin"
    description: "The elements that are not null, with a delimiter between them."
    impls: *any_arguments
  - name: "mvindex"
    description: "The element at an index, or those from one index through another. The first is 0 and the last is -1."
    impls: *any_arguments
  - name: "mvfind"
    description: "The index, from 0, of the first element that a regular expression matches. Null if there is none."
    impls: *any_arguments
  - name: "mvdedup"
    description: "The first of each distinct element, without nulls."
    impls: *any_arguments
  - name: "mvzip"
    description: "Joins the elements in pairs, by a comma or another delimiter, until the shorter array ends."
    impls: *any_arguments
  - name: "mvmap"
    description: "An expression's value for each element. In it, the array's field stands for the element."
    impls: *any_arguments
  - name: "exists"
    description: "Whether a condition holds for some element."
    impls: *any_arguments
  - name: "forall"
    description: "Whether a condition holds for every element."
    impls: *any_arguments
  - name: "filter"
    description: "The elements for which a condition holds."
    impls: *any_arguments
  - name: "transform"
    description: "A function's value for each element. A second parameter gets the index."
    impls: *any_arguments
  - name: "reduce"
    description: "Folds the elements into a starting value. A last function may change the result."
    impls: *any_arguments
  - name: "json"
    description: "The text itself if it is valid JSON, else null."
    impls: *any_arguments
  - name: "json_valid"
    description: "Whether the text is valid JSON."
    impls: *any_arguments
  - name: "json_object"
    description: "An object of keys and values."
    impls: *any_arguments
  - name: "json_array"
    description: "An array of values."
    impls: *any_arguments
  - name: "json_array_length"
    description: "The number of elements. Null if the text is no array."
    impls: *any_arguments
  - name: "json_keys"
    description: "The keys of an object, as a JSON array. Null if the text is no object."
    impls: *any_arguments
  - name: "json_extract"
    description: "The value at a path such as `a{0}.b`, `a{}.b` or `['a.b']`. Several paths give an array."
    impls: *any_arguments
  - name: "json_set"
    description: "Sets each path to the value after it, where the path's parent exists."
    impls: *any_arguments
  - name: "json_delete"
    description: "Removes what is at each path."
    impls: *any_arguments
  - name: "json_append"
    description: "Adds a value to the array at each path."
    impls: *any_arguments
  - name: "json_extend"
    description: "As `json_append`, but a value that is or spells an array adds its elements."
    impls: *any_arguments
  - name: "now"
    description: "When the query started, in UTC and to the second."
    impls: *any_arguments
  - name: "sysdate"
    description: "When the query started, with as many digits of the second as the argument asks for, from 0 to 6."
    impls: *any_arguments
  - name: "curdate"
    description: "The date on which the query started."
    impls: *any_arguments
  - name: "curtime"
    description: "The time of day at which the query started."
    impls: *any_arguments
  - name: "earliest"
    description: "Whether a time is at or after the one that a time modifier names."
    impls: *any_arguments
  - name: "latest"
    description: "Whether a time is at or before the one that a time modifier names."
    impls: *any_arguments
  - name: "date"
    description: "The date of a time."
    impls: *any_arguments
  - name: "time"
    description: "The time of day."
    impls: *any_arguments
  - name: "timestamp"
    description: "A timestamp, moved on by the second argument's time of day if there is one."
    impls: *any_arguments
  - name: "datetime"
    description: "The time on the clock, in another zone if one is given. Null for a bad time or zone."
    impls: *any_arguments
  - name: "convert_tz"
    description: "A time on one zone's clocks as another's show it. Zones are offsets or names. Null for a bad time or zone."
    impls: *any_arguments
  - name: "makedate"
    description: "The date from a year and a day of the year."
    impls: *any_arguments
  - name: "maketime"
    description: "The time from an hour, a minute and a second."
    impls: *any_arguments
  - name: "adddate"
    description: "A time moved on by an interval, or by a number of days."
    impls: *any_arguments
  - name: "subdate"
    description: "A time moved back by an interval, or by a number of days."
    impls: *any_arguments
  - name: "date_add"
    description: "A time moved on by an interval. A day that the new month lacks becomes its last."
    impls: *any_arguments
  - name: "date_sub"
    description: "A time moved back by an interval."
    impls: *any_arguments
  - name: "addtime"
    description: "A time moved on by another's time of day."
    impls: *any_arguments
  - name: "subtime"
    description: "A time moved back by another's time of day."
    impls: *any_arguments
  - name: "timestampadd"
    description: "A time moved by a number of units."
    impls: *any_arguments
  - name: "timestampdiff"
    description: "How many whole units the second time is after the first."
    impls: *any_arguments
  - name: "datediff"
    description: "How many days the first date is after the second."
    impls: *any_arguments
  - name: "timediff"
    description: "How long the first time of day is after the second."
    impls: *any_arguments
  - name: "period_add"
    description: "A month written as `YYMM` or `YYYYMM`, moved by a number of months."
    impls: *any_arguments
  - name: "period_diff"
    description: "How many months the first `YYMM` or `YYYYMM` is after the second."
    impls: *any_arguments
  - name: "last_day"
    description: "The last day of a date's month."
    impls: *any_arguments
  - name: "date_format"
    description: "A time as text, by MySQL's `%` codes."
    impls: *any_arguments
  - name: "time_format"
    description: "A time of day as text, by MySQL's `%` codes."
    impls: *any_arguments
  - name: "strftime"
    description: "A time or an epoch number as text, by POSIX's `%` codes."
    impls: *any_arguments
  - name: "str_to_date"
    description: "The time that a text spells, by MySQL's `%` codes. Null if it spells none."
    impls: *any_arguments
  - name: "get_format"
    description: "The format of a `DATE`, `TIME` or `TIMESTAMP` in the standard `USA`, `EUR`, `ISO`, `JIS` or `INTERNAL`."
    impls: *any_arguments
  - name: "from_unixtime"
    description: "The time so many seconds after the epoch, as text if a format is given. Null outside 1970 to 3000."
    impls: *any_arguments
  - name: "unix_timestamp"
    description: "The seconds from the epoch to a time, to a number such as `20240209130405`, or to now."
    impls: *any_arguments
  - name: "from_days"
    description: "The date so many days after the start of year 0."
    impls: *any_arguments
  - name: "to_days"
    description: "The days since the start of year 0."
    impls: *any_arguments
  - name: "to_seconds"
    description: "The seconds from the start of year 0 to a time, or to a number such as `20240209`."
    impls: *any_arguments
  - name: "sec_to_time"
    description: "The time of day so many seconds after a midnight."
    impls: *any_arguments
  - name: "time_to_sec"
    description: "The seconds since midnight."
    impls: *any_arguments
  - name: "extract"
    description: "A part of a time, from `MICROSECOND` to `YEAR`, or the digits of several, as in `YEAR_MONTH` and `DAY_SECOND`."
    impls: *any_arguments
  - name: "year"
    description: "The year."
    impls: *any_arguments
  - name: "quarter"
    description: "The quarter, from 1 to 4."
    impls: *any_arguments
  - name: "month"
    description: "The month, from 1 to 12."
    impls: *any_arguments
  - name: "monthname"
    description: "The month's English name."
    impls: *any_arguments
  - name: "week"
    description: "The week of the year, by one of MySQL's modes 0 to 7. In mode 0, week 1 starts on the first Sunday; 3 is ISO's."
    impls: *any_arguments
  - name: "yearweek"
    description: "The year that a week belongs to, followed by its number there. It takes the modes of `week`."
    impls: *any_arguments
  - name: "day"
    description: "The day of the month."
    impls: *any_arguments
  - name: "dayname"
    description: "The weekday's English name."
    impls: *any_arguments
  - name: "dayofweek"
    description: "The day of the week, from 1 for Sunday."
    impls: *any_arguments
  - name: "weekday"
    description: "The day of the week, from 0 for Monday."
    impls: *any_arguments
  - name: "dayofyear"
    description: "The day of the year, from 1."
    impls: *any_arguments
  - name: "hour"
    description: "The hour, from 0 to 23."
    impls: *any_arguments
  - name: "minute"
    description: "The minute of the hour."
    impls: *any_arguments
  - name: "minute_of_day"
    description: "The minutes since midnight."
    impls: *any_arguments
  - name: "second"
    description: "The second of the minute."
    impls: *any_arguments
  - name: "microsecond"
    description: "The microseconds within the second."
    impls: *any_arguments
  - name: "any_element"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "any_member"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "bin_log"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "bin_number"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "bin_time"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "convert_auto"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "convert_dur2sec"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "convert_memk"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "convert_mktime"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "convert_mstime"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "convert_num"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "convert_rmcomma"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "convert_rmunit"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "grok"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "json_elements"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "json_flatten"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "json_path"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "map_value"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "member"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "micros_to_time"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "negate"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "only_row"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "pattern_brain"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "pattern_mask"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "pattern_numbered"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "pattern_tokens"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "ranked"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "record"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "regex_group"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "regex_groups"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "regex_offsets"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "regex_replace_nth"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "search_text"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "span_number"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "span_time"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "time_to_micros"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "translate"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "traverse"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "unranked"
    description: "Part of what a command compiles to."
    impls: *any_arguments
  - name: "cast_keep"
    description: "A cast to the output type."
    impls: *any_arguments
  - name: "cast_format"
    description: "A cast to the output type."
    impls: *any_arguments
  - name: "cast_text"
    description: "A cast to the output type."
    impls: *any_arguments
  - name: "cast_explicit"
    description: "A cast to the output type."
    impls: *any_arguments
aggregate_functions:
  - name: "approximate_count_distinct"
    description: "As its name says, over the values that are not null."
    impls: *any_arguments
  - name: "average"
    description: "As its name says, over the values that are not null."
    impls: *any_arguments
  - name: "sample_variance"
    description: "As its name says, over the values that are not null."
    impls: *any_arguments
  - name: "population_variance"
    description: "As its name says, over the values that are not null."
    impls: *any_arguments
  - name: "sample_deviation"
    description: "As its name says, over the values that are not null."
    impls: *any_arguments
  - name: "population_deviation"
    description: "As its name says, over the values that are not null."
    impls: *any_arguments
  - name: "least"
    description: "As its name says, over the values that are not null."
    impls: *any_arguments
  - name: "greatest"
    description: "As its name says, over the values that are not null."
    impls: *any_arguments
  - name: "collect_distinct"
    description: "As its name says, over the values that are not null."
    impls: *any_arguments
  - name: "total"
    description: "An exact sum. With on_failure NULL, one that overflows is null."
    impls: *any_arguments
  - name: "percentile"
    description: "The value at a fraction, the second argument, of the sorted values."
    impls: *any_arguments
  - name: "first"
    description: "The first value in the given order that is not null."
    impls: *any_arguments
  - name: "collect"
    description: "The values in the given order, as many as the second argument says if there is one."
    impls: *any_arguments
