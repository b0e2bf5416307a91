# Where Spark's own ways differ from ours. Each case gives the same rows on both, unless its id starts with `refused`
# or `fails`. Those that hold `stored` are also run on an ingested copy, and those that hold `ansi` with ANSI mode off.

- id: any/text-stored
  files: &mixed
    t/a.ndjson: |
      {"id":1,"v":1.50,"ms":2.50,"at":"2025-03-01T10:00:00.250+02:00"}
      {"id":2,"v":"1.50","ms":3,"at":"2025-03-01T11:00:00.000+02:00"}
      {"id":3,"v":{"k":[1e3, "é\u001b😀\"", null, true]},"ms":1e-7,"at":"2025-03-01 09:00"}
      {"id":4,"v":[["7"]],"ms":0.1}
      {"id":5,"v":"-","ms":null}
      {"id":6,"v":9007199254740993}
      {"id":7,"v":"[1]","v":"abort"}
      {"id":8,"v":true}
      {"id":9,"v":18446744073709551615}
      {"id":10,"v":[1,2]}
  query: source=t | fields id, v, ms, at, _source, _file, _index
- id: any/sort
  files: *mixed
  query: source=t | sort - v | eventstats min(v), max(v) | fields - ms, at
- id: any/safe-casts-ansi
  files: *mixed
  query: >
    SET ppl.query.permissive=true; source=t | eval sum = v + 1, above = v > 9007199254740992, i = cast(v as int),
    b = cast(v as boolean), s = cast(v as string), t = cast(v as timestamp), k = v.k | fields - ms, at
- id: any/ruled-out-rows-do-not-fail
  files: *mixed
  query: source=t | where ms > 0.05 and v * 2 > 2 | fields id
- id: fails/strict-cast
  files: *mixed
  query: source=t | stats sum(v)
- id: fails/overflow-ansi
  files: *mixed
  query: source=t | eval x = id * 9223372036854775807 | fields x
- id: arithmetic-ansi
  files: *mixed
  query: >
    SET ppl.query.permissive=true; source=t | eval n = id - 5, q = -7 / n, r = -7 % n, f = ms / n,
    big = n * 4611686018427387904, up = round(n * 25, -1), near = round(2.675 * n, 2), cut = truncate(ms, 1),
    root = sqrt(n), p = pow(n, -1), text = concat('', ms * 1e22, ' ', ms / 3), e = mvindex(array(1, 2), n),
    part = substring('abcdef', n, 3), hex = tostring(n * 100, 'hex'), c = tostring(n * 1000.5, 'commas') | fields - v, at
- id: times-ansi
  files: *mixed
  query: >
    source=t | eval back = date_add(at, interval 1 - id * 700 month), day = date(back), clock = time(at),
    week = yearweek(back, id % 8), text = date_format(back, '%W %D %b %y %r.%f %U %v'),
    paris = convert_tz(at, '+01:00', 'Europe/Paris'), months = timestampdiff(month, at, back) | fields - v, ms | head 4

- id: keys/dotted-nested-and-repeated-stored
  files: &keys
    t/a.ndjson: |
      {"a":{"b":{"c":1}},"Name":"upper","name":"lower","list":[{"x":1,"y.z":"p"},{"x":[2,3]}]}
      {"a.b":{"c":2},"list":[]}
      {"a":{"b.c":3,"d":null},"list":[{"y":{"z":"q"}}]}
      {"a.b.c":4,"a":{"b":{"c":5}}}
      {"a":{"b":{"c":6}},"a":{"d":"last"}}
      {}
  query: source=t | eval c = a.b.c, x = list.x, z = list.y.z | fields a, c, x, z, list
- id: keys/case
  files: *keys
  query: source=t | fields Name, name
- id: keys/groups-of-elements
  files: *keys
  query: source=t | stats count(), list(a.b.c) by list.x
  ordered: false

- id: files/order-bad-lines-and-folders
  files:
    t/day=2/b.ndjson.gz: "{\"n\":1,\"k\":1}\n{\"n\":2}\n"
    t/day=1/${env.HOME} [1]*{a,b}%20`'.ndjson: "\uFEFF{\"n\":3,\"k\":1}\r\n\n{\"n\":4}x\n{\"n\":05}\n{'n':6}\n[1]\n{\"n\":7,\r\"k\":0}\n{\"n\":8}]\n{\"n\":9"
    t/day=2/a +%20é.ndjson: "{\"n\":12,\"k\":1}\n{\"n\":13}\n"
    t/day=3/d.parquet: "{\"n\":14,\"k\":1}\n{\"n\":15}\n{\"n\":16}\n"
    t/day=3/c.parquet: "{\"n\":10,\"k\":1}\n{\"n\":11}\n"
  query: SET ppl.query.permissive=true; source=t | sort - k | streamstats count() as place | fields n, day, place, _file
- id: files/parquet
  files:
    t/a.parquet: |
      {"n":1,"x":1e21,"s":"a","at":"2025-03-01 10:00:00","ok":true,"o":{"p":1},"d.e":2}
      {"n":null,"x":0.5,"s":"","o":null}
    t/b.ndjson: '{"n":"one","x":"half","s":2}'
  query: source=t
- id: files/time-formats-and-addresses
  files:
    t/_mapping.json: >
      {"mappings":{"properties":{"ip":{"type":"ip"},"at":{"type":"date"},
      "own":{"type":"date","format":"dd/MMM/yyyy:HH:mm:ss Z||epoch_second"}}}}
    t/a.ndjson: |
      {"ip":"10.0.0.1","at":"2025-03","own":"01/Mar/2025:10:00:00 -0130"}
      {"ip":"2001:DB8:0:0:1:0:0:0","at":1740823200123,"own":1740823200.5}
      {"ip":"::ffff:10.1.2.3","at":"2025-02-30","own":"31/Feb/2025:10:00:00 +0000"}
      {"ip":"10.0.0.01","at":"2025-03-01T10","own":"-"}
      {"ip":"::","at":"0001-01-01T00:00:00,5Z"}
  query: SET ppl.query.permissive=true; source=t | eval inside = cidrmatch(ip, '10.0.0.0/8') | sort ip

- id: text/names-and-literals
  files: &text
    t/a.ndjson: |
      {"${env:HOME}":"it's ${x} \\","m":"user=zoë took 1,500.5ms; don't a_b 東京"}
      {"${env:HOME}":"`","m":"user= x"}
      {"m":"none"}
  query: source=t | where `${env:HOME}` like '%${x}%' | eval `a'${b}` = concat(m, "'${c}'")
- id: text/names-that-the-statement-uses-too
  files: {t/a.parquet: "{\"v0\":\"b\",\"v1\":0.5,\"v2\":2.5,\"file\":1}\n{\"v0\":\"a\",\"v1\":1.5,\"file\":0}\n"}
  query: source=t | eval c0 = file, c1 = file, c2 = file, c3 = file
- id: text/patterns
  files: *text
  query: >
    source=t | rex field=m 'user=(?<user_name>\S*)(?: took (?<took>\S+))?'
    | eval r = replace(m, '\b(\w)(?<rest>\w+)', '${rest}\1$ '), found = match(m, "DON'T 1,500.5ms 京", operator='and')
- id: functions/characters-weeks-and-remainders
  files: {t/a.ndjson: '{"s":"né京","t":"2027-01-03T10:00:00Z","x":0.3}'}
  query: source=t | eval n = length(s), w = extract(WEEK FROM t), r = x % 0.1, c = time_format(t, '%c %%c %H')
- id: functions/bin-labels
  files: {t/a.ndjson: "{\"x\":0.3}\n{\"x\":12.75}\n{\"x\":-4.5}\n"}
  query: source=t | eval y = x, z = x | bin x span=0.25 | bin y bins=3 | bin z
- id: functions/narrow-overflow
  files:
    t/_mapping.json: '{"properties":{"a":{"type":"byte"},"b":{"type":"byte"}}}'
    t/a.ndjson: "{\"a\":-128,\"b\":-1}\n{\"a\":127,\"b\":2}\n"
  query: SET ppl.query.permissive=true; source=t | eval x = abs(a), y = a / b, z = round(a, -1)
- id: commands/joins-and-windows
  data: ../../examples/logs
  query: >
    SET ppl.query.permissive=true;
    source=web-* | where path in [source=web-* | where status > 400 | fields path] or status = 200
    | dedup 2 path | streamstats window=2 avg(status) as mean, dc(path) as paths | reverse | head 5 from 1

- id: refused/function
  files: *text
  query: source=t | eval j = json_set(m, 'a', 1)
- id: refused/format
  files: {t/a.csv: "a,b\n1,2\n"}
  query: source=t
- id: refused/at-run-time
  files: {t/a.ndjson: '{"m":"ภาษาไทย"}'}
  query: source=t | where match(m, 'x')
