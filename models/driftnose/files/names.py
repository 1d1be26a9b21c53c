"""What a column's name says of it. Names are matched by their words, units apart."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal
from unicodedata import normalize

from driftnose.files.options import Role

# Beside the roles: names that say what they do only if the column's values agree.
Hint = Role | Literal["maybe label", "maybe time", "sensor name", "value", "index", "state"]

SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86_400.0}
_TIME_UNITS = {
    "us": "us µs μs micros microseconds",
    "ms": "ms msec millis millisecond milliseconds timems",
    "s": "s sec secs second seconds times",
    "min": "min mins minute minutes",
    "h": "h hr hour hours",
    "d": "day days",
}
_TIME = "time|timestamp|datetime|date|elapsed|uptime|epoch|unix|clock|zeit|datum|fecha|waktu"
_TIME_UNIT = "|".join(" ".join(_TIME_UNITS.values()).split())
_MAYBE_TIME = f"{_TIME}|millis|uhrzeit|tiempo|temps|tempo|hora|heure|tanggal|时间"
_CLASS = "labels?|class|classes|classname|[ck]lass?e|kelas|etiqueta|etiquette|rotulo|标签|类别"
_SMELL = (
    "ga[sz]|target|result|substance|analyte|odou?r|smell|scent|aroma|compound|category|species"
    "|odeur|olor|geruch|grade|outcome|diagnosis|freshness|ripeness"
)
_CLIMATE = (
    r"temp[cf]?|\w*temperat\w+|suhu|温度|hum[di]?|\w*humid\w*|rh|humedad|umid\w+|\w*feucht\w+"
    r"|kelemba[bp]an|湿度|press?|\w*pressure|press?(ion|ione|ao)|(luft)?druck|tekanan|气压"
    r"|altitude|dew ?point|heat ?index|(dht|sht|aht|bm[ep])\d* [thp]"
)
_PART = r"(mq|tgs|mics|sgp|ccs|gm) ?\d+\w?|t?voc|e ?co2"  # these measure, and are never dosed
CLIMATE_UNIT = re.compile(r"[°º*] ?[CF]\b|℃|% ?RH|\b([hk]Pa|mbar)\b|^φ\W+%")

# The first pattern that matches all of a name's words decides.
_PATTERNS: list[tuple[Hint, str]] = [
    ("metadata", r"(predicted|pred|prediction|metadata)( .*)?|(.* )?set ?point( .*)?"),
    ("label", rf"(.* )?({_CLASS})( name| id| no| number| tag)?|ground truth"),
    ("label", rf"({_SMELL}) ?(type|name|kind)"),
    ("sensor", rf"(.* )?({_PART}) (.* )?(conc|concentration)( .*)?"),
    ("amount", r"(.* )?(conc|concentration|amount)( .*)?|pp[mb]"),
    ("maybe label", rf"((true|actual|target) )?({_SMELL})( id)?|y|classification"),
    ("maybe label", r"(label|class|target) (enc|encoded|code|num|int|idx|index)"),
    ("sample", r"(sample|vial|specimen)( ?(name|id|no|number|code))?"),
    ("key", r"key"),
    ("device", r"device( ?(name|id))?"),
    ("file", r"file ?(name|path)?|path"),
    (
        "sensor name",
        r"(entity|sensor|channel)( (id|name|type))?|field|name|variable|parameter|metric|topic"
        r"|measurement",
    ),
    ("value", r"(sensor )?(value|val|state|reading)"),
    ("time", r"(measured|created|recorded|updated) ?at|last (changed|updated)|x value"),
    ("time", rf"(({_TIME}|stamp|utc|local) ?)+( ({_TIME_UNIT}))?|millis|ms|seconds|day"),
    (
        "maybe time",
        rf"(.* )?({_MAYBE_TIME})( .*)?|received( at| on)?|ts|t|(t |(?=..))({_TIME_UNIT})",
    ),
    ("context", rf"(.* )?({_CLIMATE})\d*( .*)?|ah|alt"),
    ("index", r"|unnamed \d+|index|index level \d"),
    ("metadata", r"idx|row|(sr? |sl )?no|nr|n|number|count|counter|seq"),
    ("metadata", r"(.* )?id|readingid|(.* )?(battery|batt|vbat|rssi|snr|heap|accuracy)( .*)?"),
    (
        "metadata",
        r"(n )?(batch|lot|run|trial|rep|repeat|replicate|visit|session|group|cycle|step)( \D*)?",
    ),
    ("metadata", r"flow( ?rate)?|heater( voltage| step| state)?|volume|dilution|valve|pump|fan"),
    ("metadata", r"lat|latitude|lon|lng|longitude|elevation|year|month|week|table"),
    ("metadata", r"(notes?|comments?|remarks?|status|operator|units?|phase|location|site)( .*)?"),
    ("metadata", r"(.* )?(version|firmware|fw)|received .*"),
    ("state", r"(.* )?(status|flag|valid|alarm|alert|fault|error|mode|open|relay|gas index)"),
]
_HINTS = [(hint, re.compile(pattern)) for hint, pattern in _PATTERNS]
_SENSOR = re.compile(
    rf"(.* )?({_PART}|(mp|pt|s|r|f|x|a|ch|adc|sensor|channel|field|feature) ?\d+\w?|bme68\d gas"
    r"|e?co2?|no2|nox|nh3|h2s?|ch4|o3|so2|lpg|alcohol|ethanol|benzene|resistance)( .*)?"
)


def words(name: str) -> str:
    """
    >>> words("BME_Humidity (%)"), words("createdAt"), words("T/°C")
    ('bme humidity', 'created at', 't')
    """
    bare = re.sub(r"(?<=.)[(\[/°].*", "", name[:200])
    bare = re.sub(r"[\u0300-\u036f]", "", normalize("NFD", bare))  # accents
    bare = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[A-Z][a-z]{2})", " ", bare)
    return " ".join(re.findall(r"[^\W_]+", bare.lower()))


def hint_of(name: str) -> Hint | None:
    if name.strip() == "NO":  # nitric oxide, and not a row's number
        return "sensor"
    if name == "__v":  # MongoDB's version of a record
        return "metadata"
    said = words(name)
    found = next((hint for hint, pattern in _HINTS if pattern.fullmatch(said)), None)
    found = found or ("sensor" if _SENSOR.fullmatch(said) else None)
    return found or ("context" if CLIMATE_UNIT.search(name) else None)


def names_a_part(name: str) -> bool:
    return bool(re.search(rf"\b({_PART})\b", words(name)))


def time_unit_of(name: str) -> str | None:
    """
    >>> time_unit_of("Timestamp_ms"), time_unit_of("Time (s)"), time_unit_of("time")
    ('ms', 's', None)
    """
    said = words(re.sub(r"[(\[/]", " ", name)).split()
    return next(
        (u for word in said[::-1] for u, n in _TIME_UNITS.items() if word in n.split()), None
    )


def column_key(name: str) -> str:
    """The same text for `Measured At` and `measured_at`."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def distinct(names: Iterable[str]) -> list[str]:
    """
    >>> distinct(["a", "b", "A"])
    ['a', 'b', 'A (2)']
    """
    seen, found = Counter[str](), []
    for name in names:
        seen[key := column_key(name)] += 1
        found.append(f"{name} ({seen[key]})" if name and seen[key] > 1 else name)
    return found


def numbered_sensors(count: int) -> list[str]:
    return [f"s{number}" for number in range(1, count + 1)]
