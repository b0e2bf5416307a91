use super::Parameter::{Date, Double, Integer, Interval, Number, String, Time, Timestamp, Word};
use super::{Function, Returns, Signature};

const OF_DATE: &[Signature] = &[Signature::new(&[Timestamp], Returns::Int), Signature::new(&[Date], Returns::Int)];
const OF_CLOCK: &[Signature] = &[Signature::new(&[Time], Returns::Int)];
const NAME: &[Signature] = &[Signature::new(&[Timestamp], Returns::String), Signature::new(&[Date], Returns::String)];
const WEEK: &[Signature] = &[Signature::new(&[Timestamp, Integer], Returns::Int).optional(1)];
const SHIFT: Signature = Signature::new(&[Timestamp, Interval], Returns::Timestamp).fallible();
const SHIFT_BY_DAYS: &[Signature] = &[
    SHIFT,
    Signature::new(&[Timestamp, Integer], Returns::Timestamp).fallible(),
    Signature::new(&[Date, Integer], Returns::Date).fallible(),
];
const SHIFT_BY_CLOCK: &[Signature] = &[
    Signature::new(&[Timestamp, Timestamp], Returns::Timestamp).fallible(),
    Signature::new(&[Timestamp, Time], Returns::Timestamp).fallible(),
    Signature::new(&[Time, Timestamp], Returns::Time),
    Signature::new(&[Time, Time], Returns::Time),
];

/// Those with no signature read the clock: the analyzer applies them itself.
pub const FUNCTIONS: &[Function] = &[
    Function {
        names: &["now", "current_timestamp", "localtime", "localtimestamp", "utc_timestamp"],
        signatures: &[],
        summary: "When the query started, in UTC and to the second.",
        example: ("year(now()) >= 2025", "true"),
    },
    Function {
        names: &["sysdate"],
        signatures: &[],
        summary: "When the query started, with as many digits of the second as the argument asks for, from 0 to 6.",
        example: ("sysdate(6) >= now()", "true"),
    },
    Function {
        names: &["curdate", "current_date", "utc_date"],
        signatures: &[],
        summary: "The date on which the query started.",
        example: ("curdate() = date(now())", "true"),
    },
    Function {
        names: &["curtime", "current_time", "utc_time"],
        signatures: &[],
        summary: "The time of day at which the query started.",
        example: ("curtime() = time(now())", "true"),
    },
    Function {
        names: &["earliest"],
        signatures: &[],
        summary: "Whether a time is at or after the one that a time modifier names.",
        example: ("earliest('-1d@d', now())", "true"),
    },
    Function {
        names: &["latest"],
        signatures: &[],
        summary: "Whether a time is at or before the one that a time modifier names.",
        example: ("latest('-1h', now())", "false"),
    },
    Function {
        names: &["date"],
        signatures: &[Signature::new(&[Timestamp], Returns::Date), Signature::new(&[Date], Returns::Date)],
        summary: "The date of a time.",
        example: ("date('2024-02-09 13:04:05')", "2024-02-09"),
    },
    Function {
        names: &["time"],
        signatures: &[Signature::new(&[Time], Returns::Time)],
        summary: "The time of day.",
        example: ("time('2024-02-09 13:04:05')", "13:04:05"),
    },
    Function {
        names: &["timestamp"],
        signatures: &[
            Signature::new(&[Timestamp], Returns::Timestamp),
            Signature::new(&[Timestamp, Timestamp], Returns::Timestamp).fallible(),
            Signature::new(&[Timestamp, Time], Returns::Timestamp).fallible(),
        ],
        summary: "A timestamp, moved on by the second argument's time of day if there is one.",
        example: ("timestamp('2024-02-09', '13:04:05')", "2024-02-09 13:04:05"),
    },
    Function {
        names: &["datetime"],
        signatures: &[
            Signature::new(&[Timestamp, String], Returns::Timestamp).optional(1),
            Signature::new(&[String, String], Returns::Timestamp).optional(1),
        ],
        summary: "The time on the clock, in another zone if one is given. Null for a bad time or zone.",
        example: ("datetime('2024-02-09 23:00:00-10:00', '+10:00')", "2024-02-10 19:00:00"),
    },
    Function {
        names: &["convert_tz"],
        signatures: &[
            Signature::new(&[Timestamp, String, String], Returns::Timestamp),
            Signature::new(&[String, String, String], Returns::Timestamp),
        ],
        summary: "A time on one zone's clocks as another's show it. Zones are offsets or names. Null for a bad \
                  time or zone.",
        example: ("convert_tz('2024-07-01 12:00:00', '+00:00', 'Europe/Paris')", "2024-07-01 14:00:00"),
    },
    Function {
        names: &["makedate"],
        signatures: &[Signature::new(&[Double, Double], Returns::Date).fallible()],
        summary: "The date from a year and a day of the year.",
        example: ("makedate(2024, 60)", "2024-02-29"),
    },
    Function {
        names: &["maketime"],
        signatures: &[Signature::new(&[Double, Double, Double], Returns::Time).fallible()],
        summary: "The time from an hour, a minute and a second.",
        example: ("maketime(13, 4, 5)", "13:04:05"),
    },
    Function {
        names: &["adddate"],
        signatures: SHIFT_BY_DAYS,
        summary: "A time moved on by an interval, or by a number of days.",
        example: ("adddate(date('2024-02-28'), 2)", "2024-03-01"),
    },
    Function {
        names: &["subdate"],
        signatures: SHIFT_BY_DAYS,
        summary: "A time moved back by an interval, or by a number of days.",
        example: ("subdate(date('2024-03-01'), 2)", "2024-02-28"),
    },
    Function {
        names: &["date_add"],
        signatures: &[SHIFT],
        summary: "A time moved on by an interval. A day that the new month lacks becomes its last.",
        example: ("date_add('2024-01-31', interval 1 month)", "2024-02-29 00:00:00"),
    },
    Function {
        names: &["date_sub"],
        signatures: &[SHIFT],
        summary: "A time moved back by an interval.",
        example: ("date_sub('2024-01-01', interval 90 minute)", "2023-12-31 22:30:00"),
    },
    Function {
        names: &["addtime"],
        signatures: SHIFT_BY_CLOCK,
        summary: "A time moved on by another's time of day.",
        example: ("addtime(time('23:30:00'), time('01:00:00'))", "00:30:00"),
    },
    Function {
        names: &["subtime"],
        signatures: SHIFT_BY_CLOCK,
        summary: "A time moved back by another's time of day.",
        example: ("subtime('2024-02-09 13:04:05', time('14:00:00'))", "2024-02-08 23:04:05"),
    },
    Function {
        names: &["timestampadd"],
        signatures: &[Signature::new(&[Word, Integer, Timestamp], Returns::Timestamp).fallible()],
        summary: "A time moved by a number of units.",
        example: ("timestampadd(quarter, -1, '2024-05-31')", "2024-02-29 00:00:00"),
    },
    Function {
        names: &["timestampdiff"],
        signatures: &[Signature::new(&[Word, Timestamp, Timestamp], Returns::BigInt)],
        summary: "How many whole units the second time is after the first.",
        example: ("timestampdiff(month, '2024-01-15', '2024-03-14')", "1"),
    },
    Function {
        names: &["datediff"],
        signatures: &[Signature::new(&[Timestamp, Timestamp], Returns::BigInt)],
        summary: "How many days the first date is after the second.",
        example: ("datediff('2024-03-01 00:00:00', '2024-02-28 23:59:59')", "2"),
    },
    Function {
        names: &["timediff"],
        signatures: &[Signature::new(&[Time, Time], Returns::Time)],
        summary: "How long the first time of day is after the second.",
        example: ("timediff('13:04:05', '12:00:00')", "01:04:05"),
    },
    Function {
        names: &["period_add"],
        signatures: &[Signature::new(&[Integer, Integer], Returns::Int)],
        summary: "A month written as `YYMM` or `YYYYMM`, moved by a number of months.",
        example: ("period_add(202411, 3)", "202502"),
    },
    Function {
        names: &["period_diff"],
        signatures: &[Signature::new(&[Integer, Integer], Returns::Int)],
        summary: "How many months the first `YYMM` or `YYYYMM` is after the second.",
        example: ("period_diff(202502, 2411)", "3"),
    },
    Function {
        names: &["last_day"],
        signatures: &[Signature::new(&[Timestamp], Returns::Date), Signature::new(&[Date], Returns::Date)],
        summary: "The last day of a date's month.",
        example: ("last_day('2024-02-09')", "2024-02-29"),
    },
    Function {
        names: &["date_format"],
        signatures: &[Signature::new(&[Timestamp, String], Returns::String)],
        summary: "A time as text, by MySQL's `%` codes.",
        example: ("date_format('2024-02-09 13:04:05', '%b %D, %H:%i')", "Feb 9th, 13:04"),
    },
    Function {
        names: &["time_format"],
        signatures: &[Signature::new(&[Time, String], Returns::String)],
        summary: "A time of day as text, by MySQL's `%` codes.",
        example: ("time_format('13:04:05', '%r')", "01:04:05 PM"),
    },
    Function {
        names: &["strftime"],
        signatures: &[
            Signature::new(&[Timestamp, String], Returns::String),
            Signature::new(&[Number, String], Returns::String),
        ],
        summary: "A time or an epoch number as text, by POSIX's `%` codes.",
        example: ("strftime(1707483845, '%F %H:%M')", "2024-02-09 13:04"),
    },
    Function {
        names: &["str_to_date"],
        signatures: &[Signature::new(&[String, String], Returns::Timestamp)],
        summary: "The time that a text spells, by MySQL's `%` codes. Null if it spells none.",
        example: ("str_to_date('9 Feb 2024 1:04 PM', '%e %b %Y %l:%i %p')", "2024-02-09 13:04:00"),
    },
    Function {
        names: &["get_format"],
        signatures: &[Signature::new(&[Word, String], Returns::String)],
        summary: "The format of a `DATE`, `TIME` or `TIMESTAMP` in the standard `USA`, `EUR`, `ISO`, `JIS` or \
                  `INTERNAL`.",
        example: ("get_format(date, 'EUR')", "%d.%m.%Y"),
    },
    Function {
        names: &["from_unixtime"],
        signatures: &[
            Signature::new(&[Number], Returns::Timestamp),
            Signature::new(&[Number, String], Returns::String),
        ],
        summary: "The time so many seconds after the epoch, as text if a format is given. Null outside 1970 to 3000.",
        example: ("from_unixtime(1707483845)", "2024-02-09 13:04:05"),
    },
    Function {
        names: &["unix_timestamp"],
        signatures: &[Signature::new(&[Timestamp], Returns::Double), Signature::new(&[Number], Returns::Double)],
        summary: "The seconds from the epoch to a time, to a number such as `20240209130405`, or to now.",
        example: ("unix_timestamp('2024-02-09 13:04:05.5')", "1707483845.5"),
    },
    Function {
        names: &["from_days"],
        signatures: &[Signature::new(&[Integer], Returns::Date).fallible()],
        summary: "The date so many days after the start of year 0.",
        example: ("from_days(739290)", "2024-02-09"),
    },
    Function {
        names: &["to_days"],
        signatures: &[Signature::new(&[Timestamp], Returns::BigInt), Signature::new(&[Date], Returns::BigInt)],
        summary: "The days since the start of year 0.",
        example: ("to_days('2024-02-09')", "739290"),
    },
    Function {
        names: &["to_seconds"],
        signatures: &[Signature::new(&[Timestamp], Returns::BigInt), Signature::new(&[Integer], Returns::BigInt)],
        summary: "The seconds from the start of year 0 to a time, or to a number such as `20240209`.",
        example: ("to_seconds(20240209)", "63874656000"),
    },
    Function {
        names: &["sec_to_time"],
        signatures: &[Signature::new(&[Number], Returns::Time)],
        summary: "The time of day so many seconds after a midnight.",
        example: ("sec_to_time(-60)", "23:59:00"),
    },
    Function {
        names: &["time_to_sec"],
        signatures: &[Signature::new(&[Time], Returns::BigInt)],
        summary: "The seconds since midnight.",
        example: ("time_to_sec('01:00:05')", "3605"),
    },
    Function {
        names: &["extract"],
        signatures: &[Signature::new(&[Word, Timestamp], Returns::BigInt)],
        summary: "A part of a time, from `MICROSECOND` to `YEAR`, or the digits of several, as in `YEAR_MONTH` and \
                  `DAY_SECOND`.",
        example: ("extract(day_minute from '2024-02-09 13:04:05')", "91304"),
    },
    Function { names: &["year"], signatures: OF_DATE, summary: "The year.", example: ("year('2024-02-09')", "2024") },
    Function {
        names: &["quarter"],
        signatures: OF_DATE,
        summary: "The quarter, from 1 to 4.",
        example: ("quarter('2024-04-01')", "2"),
    },
    Function {
        names: &["month", "month_of_year"],
        signatures: OF_DATE,
        summary: "The month, from 1 to 12.",
        example: ("month('2024-02-09')", "2"),
    },
    Function {
        names: &["monthname"],
        signatures: NAME,
        summary: "The month's English name.",
        example: ("monthname('2024-02-09')", "February"),
    },
    Function {
        names: &["week", "week_of_year"],
        signatures: WEEK,
        summary: "The week of the year, by one of MySQL's modes 0 to 7. In mode 0, week 1 starts on the first \
                  Sunday; 3 is ISO's.",
        example: ("week('2024-01-03')", "0"),
    },
    Function {
        names: &["yearweek"],
        signatures: WEEK,
        summary: "The year that a week belongs to, followed by its number there. It takes the modes of `week`.",
        example: ("yearweek('2024-12-30', 3)", "202501"),
    },
    Function {
        names: &["day", "dayofmonth", "day_of_month"],
        signatures: OF_DATE,
        summary: "The day of the month.",
        example: ("day('2024-02-09')", "9"),
    },
    Function {
        names: &["dayname"],
        signatures: NAME,
        summary: "The weekday's English name.",
        example: ("dayname('2024-02-09')", "Friday"),
    },
    Function {
        names: &["dayofweek", "day_of_week"],
        signatures: OF_DATE,
        summary: "The day of the week, from 1 for Sunday.",
        example: ("dayofweek('2024-02-09')", "6"),
    },
    Function {
        names: &["weekday"],
        signatures: OF_DATE,
        summary: "The day of the week, from 0 for Monday.",
        example: ("weekday('2024-02-09')", "4"),
    },
    Function {
        names: &["dayofyear", "day_of_year"],
        signatures: OF_DATE,
        summary: "The day of the year, from 1.",
        example: ("dayofyear('2024-02-09')", "40"),
    },
    Function {
        names: &["hour", "hour_of_day"],
        signatures: OF_CLOCK,
        summary: "The hour, from 0 to 23.",
        example: ("hour('13:04:05')", "13"),
    },
    Function {
        names: &["minute", "minute_of_hour"],
        signatures: OF_CLOCK,
        summary: "The minute of the hour.",
        example: ("minute('13:04:05')", "4"),
    },
    Function {
        names: &["minute_of_day"],
        signatures: OF_CLOCK,
        summary: "The minutes since midnight.",
        example: ("minute_of_day('13:04:05')", "784"),
    },
    Function {
        names: &["second", "second_of_minute"],
        signatures: OF_CLOCK,
        summary: "The second of the minute.",
        example: ("second('13:04:05')", "5"),
    },
    Function {
        names: &["microsecond"],
        signatures: OF_CLOCK,
        summary: "The microseconds within the second.",
        example: ("microsecond('13:04:05.25')", "250000"),
    },
];
