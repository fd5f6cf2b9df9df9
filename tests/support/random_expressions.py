"""Seeded random expressions. A {word} in a template stands for an expression of that kind."""

# ruff: noqa: E501

import re

LITERALS = {
    "int": "0|1|-1|2|3|7|-5|12|100|127Y|-128Y|300S|2147483647|-2147483648|5L|9223372036854775807|-40000000000",
    "small": "0|1|2|3|-1|-2|5",
    "decimal": "1.5|-2.5|0.05|123.456|99999.99|0.0|1e2BD|12345678901234567890.123|CAST(1.25 AS DECIMAL(38,18))|CAST(7 AS DECIMAL(38,0))",
    "double": "0D|1.5D|-2.5D|0.1D|1e10|1e-5|123456.789D|1e300|0.1F|3.5F|double('nan')|double('inf')|double('-inf')",
    "string": "''|'a'|'abc'|'Hello World'|' pad '|'a,b,,c'|'北京é'|'12'|'-3.50'|'1e2'|'true'|'2024-02-29'|'2021-01-03 04:05:06.789'|'a%_'|'aaa'",
    "boolean": "true|false",
    "date": "DATE'2024-02-29'|DATE'2023-12-31'|DATE'1970-01-01'|DATE'1969-12-31'|DATE'2021-01-03'|DATE'1900-03-01'|DATE'2024-11-03'",
    "timestamp": "TIMESTAMP'2024-03-10 02:30:00'|TIMESTAMP'1969-12-31 23:59:59.999999'|TIMESTAMP'2024-11-03 01:30:00.25'|TIMESTAMP_NTZ'2024-01-31 23:00:00'|TIMESTAMP'2000-01-01'",
    "interval": "INTERVAL 1 DAY|INTERVAL -36 HOURS|INTERVAL 1 MONTH|INTERVAL '1-2' YEAR TO MONTH|INTERVAL 1.5 SECONDS",
    "array": "array(1, 2, 3)|array(3, NULL, 3)|array(2L)|slice(array(1), 2, 1)",
    "strings": "array('b', 'a')|array('', NULL, 'x')",
    "map": "map('a', 1, 'b', NULL)|map('abc', 2)",
    "regex": "'a'|'a*'|'(a)(b)?'|'\\\\s+'|'^.'|'[,.]'|'(\\\\d+)'|''",
    "pattern": "'yyyy-MM-dd'|'yyyy-MM-dd HH:mm:ss.SSS'|'d/M/yy h:mm a'|'yyyyMMdd'|'MMM d, yyyy'|'yyyy-DDD HH:mm XXX'",
    "zone": "'UTC'|'Asia/Kolkata'|'America/Los_Angeles'|'+02:00'",
}
NULL_TYPES = {
    "small": "int",
    "decimal": "decimal(5,2)",
    "array": "array<int>",
    "strings": "array<string>",
    "map": "map<string,int>",
    "interval": "interval day",
}
CONSTANTS = {"regex", "pattern", "zone"}

TEMPLATES = {
    "number": "{int}|{decimal}|{double}",
    "scalar": "{int}|{decimal}|{double}|{string}|{string}|{boolean}|{date}|{timestamp}",
    "int": """({int} + {int})|({int} - {int})|({int} * {int})|({int} % {int})|({int} DIV {int})|pmod({int}, {int})|(- {int})|abs({int})
        ({int} & {int})|({int} ^ {int})|shiftleft({int}, {small})|shiftrightunsigned({int}, {small})|bit_count({int})|try_add({int}, {int})
        try_multiply({int}, {int})|round({int}, -1)|floor({double})|ceil({double})|({decimal} DIV {decimal})|CAST({number} AS INT)
        try_cast({string} AS SMALLINT)|try_cast({number} AS BIGINT)|CAST({boolean} AS TINYINT)|length({scalar})|octet_length({string})
        ascii({string})|instr({string}, {string})|locate({string}, {string}, {small})|find_in_set({string}, {string})
        levenshtein({string}, {string})|regexp_count({string}, {regex})|regexp_instr({string}, {regex})|hash({scalar}, {array})
        xxhash64({scalar})|crc32({string})|year({date})|quarter({timestamp})|dayofweek({date})|weekofyear({date})|dayofyear({timestamp})
        hour({timestamp})|second({timestamp})|datediff({date}, {timestamp})|timestampdiff(MONTH, {timestamp}, {timestamp})
        timestampdiff(HOUR, {timestamp}, {timestamp})|unix_timestamp({timestamp})|unix_micros(timestamp({timestamp}))|unix_date({date})|size({array})
        size({map})|get({array}, {small})|try_element_at({array}, {small})|{map}[{string}]|array_max({array})|array_position({array}, {int})
        aggregate({array}, 0L, (s, x) -> s + x)|greatest({int}, {int})|nullif({int}, {int})|coalesce({int}, {int})""",
    "decimal": """({decimal} + {decimal})|({decimal} - {int})|({decimal} * {decimal})|({int} * {decimal})|({decimal} / {decimal})
        ({decimal} / {int})|({decimal} % {decimal})|pmod({decimal}, {int})|try_divide({decimal}, {decimal})|round({decimal}, 1)
        bround({decimal})|round({decimal}, -2)|floor({decimal})|ceil({decimal}, 1)|abs({decimal})|try_cast({number} AS DECIMAL(10,3))
        try_cast({string} AS DECIMAL(4,1))|least({decimal}, {int})|if({boolean}, {decimal}, {decimal})|extract(SECOND FROM {timestamp})""",
    "double": """({double} + {number})|({number} * {double})|({int} / {int})|({double} / {number})|({double} % {double})|round({double}, 2)
        bround({double}, 1)|sqrt({number})|ln({number})|exp({number})|pow({number}, {small})|sign({number})|rint({number})|atan({number})
        log({number}, {number})|nanvl({double}, {double})|CAST({number} AS FLOAT)|CAST({number} AS DOUBLE)|try_cast({string} AS DOUBLE)
        months_between({timestamp}, {date})|greatest({double}, {number})|CAST({timestamp} AS DOUBLE)""",
    "string": """CAST({scalar} AS STRING)|CAST({array} AS STRING)|CAST({map} AS STRING)|CAST({interval} AS STRING)|concat({scalar}, {string})
        concat_ws({string}, {string}, {strings})|concat_ws('-', {scalar}, {scalar})|upper({string})|initcap({string})|reverse({string})
        substring({string}, {small}, {small})|substr({scalar}, {small})|left({string}, {small})|right({string}, {small})|trim({string})
        btrim({string}, {string})|lpad({string}, {small}, {string})|rpad({string}, 7, {string})|repeat({string}, {small})
        replace({string}, {string}, {string})|translate({string}, {string}, {string})|substring_index({string}, ',', {small})
        split_part({string}, {string}, {small})|overlay({string}, {string}, {small}, {small})|soundex({string})|chr({int})
        regexp_replace({string}, {regex}, '<$0>')|regexp_extract({string}, {regex}, 0)|regexp_substr({string}, {regex})|hex({int})
        hex({string})|bin({int})|conv({int}, 10, 16)|base64({string})|md5({string})|sha2({string}, 256)|url_encode({string})
        format_number({number}, 2)|format_string('%s;%5d', {string}, {int})|date_format({timestamp}, {pattern})|from_unixtime({small})
        array_join({strings}, {string})|to_json(named_struct('a', {number}, 'b', {strings}, 'c', {date}))
        get_json_object(to_json({map}), '$.a')|CASE WHEN {boolean} THEN {string} ELSE {string} END|typeof(coalesce({number}, {number}))""",
    "boolean": """({number} = {number})|({number} < {number})|({string} <= {string})|({date} > {timestamp})|({int} <=> {decimal})
        ({int} = {string})|({date} = {string})|({number} IN ({number}, {number}))|({number} BETWEEN {number} AND {number})
        (CAST({timestamp} AS DATE) <= {date})|({boolean} AND {boolean})|({boolean} OR {boolean})|(NOT {boolean})|({scalar} IS NULL)
        isnan({double})|({string} LIKE {string})|({string} ILIKE 'A%')|({string} RLIKE {regex})|contains({string}, {string})
        startswith({string}, {string})|try_cast({string} AS BOOLEAN)|array_contains({array}, {int})|arrays_overlap({array}, {array})
        exists({array}, x -> x > {small})|forall({array}, x -> x > {small})|map_contains_key({map}, {string})|({array} = {array})""",
    "date": """({date} + {small})|date_sub({date}, {small})|add_months({date}, {small})|last_day({date})|next_day({date}, 'WED')
        trunc({date}, 'quarter')|trunc({timestamp}, 'week')|CAST({timestamp} AS DATE)|try_cast({string} AS DATE)
        try_to_date({string}, {pattern})|make_date(2024, {small}, 29)""",
    "timestamp": """({timestamp} + {interval})|({timestamp} - {interval})|CAST({date} + {interval} AS TIMESTAMP)|date_trunc('hour', {timestamp})
        date_trunc('month', {date})|timestampadd(DAY, {small}, {timestamp})|timestampadd(MINUTE, {small}, {timestamp})
        try_cast({string} AS TIMESTAMP)|CAST({timestamp} AS TIMESTAMP_NTZ)|try_to_timestamp({string}, {pattern})
        try_to_timestamp(date_format({timestamp}, {pattern}), {pattern})|from_utc_timestamp({timestamp}, {zone})
        to_utc_timestamp({timestamp}, {zone})|timestamp_seconds({small})""",
    "interval": "({timestamp} - {timestamp})|({date} - {date})|({interval} * {small})|(- {interval})",
    "array": """array({int}, {int})|({array} || {array})|array_distinct({array})|array_union({array}, {array})|array_except({array}, {array})
        array_intersect({array}, {array})|array_remove({array}, {int})|array_append({array}, {int})|array_compact({array})|sort_array({array})
        array_sort({array})|reverse({array})|slice({array}, {small}, 2)|sequence({small}, {small})|array_repeat({int}, {small})
        transform({array}, (x, i) -> x + i)|filter({array}, x -> x <> {small})|map_values({map})|flatten(array({array}, {array}))
        zip_with({array}, {array}, (x, y) -> coalesce(x, y))""",
    "strings": "split({string}, {regex})|split({string}, ',', {small})|regexp_extract_all({string}, {regex}, 0)|map_keys({map})|array({string})",
    "map": "map({string}, {int})|transform_values({map}, (k, v) -> v + 1)|map_filter({map}, (k, v) -> v > 1)|from_json(to_json({map}), 'map<string,int>')",
}


def choices(text):
    return re.split(r"(?<! )\|(?!\|)|\n +", text)


def leaf(random, kind):
    literal = random.choice(choices(LITERALS[kind]))
    if kind in CONSTANTS:
        return literal
    if random.random() < 0.06:
        return f"CAST(NULL AS {NULL_TYPES.get(kind, kind)})"
    # Going through the column `zero` keeps the analyzer from folding the expression.
    return f"if(zero = 0, {literal}, NULL)" if random.random() < 0.5 else literal


def expression(random, kind, depth):
    is_alias = kind not in LITERALS
    if not is_alias and (depth == 0 or kind not in TEMPLATES):
        return leaf(random, kind)
    below = depth if is_alias else random.randrange(depth)
    template = random.choice(choices(TEMPLATES[kind]))
    return re.sub(r"\{(\w+)\}", lambda hole: expression(random, hole[1], below), template)


def random_expression(random):
    weights = [len(choices(templates)) for templates in TEMPLATES.values()]
    return expression(random, random.choices(list(TEMPLATES), weights)[0], 3)
