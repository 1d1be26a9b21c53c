"""The reader, on files of each kind that users have."""

import io
import json
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from driftnose.files.faults import Fault
from driftnose.files.options import Options
from driftnose.files.reader import read, read_readings
from tests.files import LABELS, SNIFF, START, TABLE, lines, source, workbook

NAMES = ["MQ2", "MQ3", "MQ135"]
TIMES = [START + timedelta(minutes=n) for n in range(len(TABLE))]
ROWS = list(zip(TIMES, TABLE.tolist(), LABELS, strict=True))
FRAME = pd.DataFrame(TABLE, columns=NAMES)
PLAIN = lines(SNIFF)


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def each(form, rows=SNIFF):
    return "".join(form.format(*row, n=n) + "\n" for n, row in enumerate(rows))


def only_part(name, content, **options):
    [part] = read(source(name, content), Options(timezone="UTC", **options))
    return part, list(part.records)


TABLES = {
    "counter.csv": lines([n, *row] for n, row in enumerate(TABLE, start=1)),
    "entries.csv": "created_at,Serial Number,field1,field2,field3,latitude,BME_Humidity\n"
    + lines([t, 70 + n, *v, "", 40.5] for n, (t, v, _) in enumerate(ROWS)),
    "units.csv": "a,b,c\n" + each("{} kOhm,{}mV,{} ppm", TABLE),
    "summary.csv": "name,a,b,c\n" + each("run {n},{},{},{}", TABLE) + "Mean,1,2,3\nBy Ann\n",
    "pandas.csv": pd.DataFrame(TABLE).to_csv(),
    "twins.csv": "a,A,b\n" + lines(TABLE),
    "stacked.csv": "entity_id,state,last_changed\n"
    + lines(
        [name, v[n], t + timedelta(milliseconds=40 * n)]
        for n, name in enumerate(NAMES)
        for t, v, _ in ROWS
    ),
    "lines.jsonl": '{"status": "warming"}\n' + FRAME.to_json(orient="records", lines=True),
    "records.json": FRAME.to_json(orient="records", indent=1),
    "topics.log": each('8:0{n}:00 tele/nose = {{"ADC": {{"A0": {}, "A1": {}, "A2": {}}}}}', TABLE),
    "states.log": each(
        'STATE = {{"Sleep": 50, "Load": 19}}\nSENSOR = {{"A0": {}, "A1": {}, "A2": {}}}', TABLE
    ),
    "uptime.csv": each('2026-02-03 08:0{n},{{"time": 1{n}000, "a": {}, "b": {}, "c": {}}}', TABLE),
    "from r.txt": '"a" "b" "c"\n' + lines(([n, *row] for n, row in enumerate(TABLE, 1)), " "),
    "room.csv": "a,b,c,Room,fw\n" + each("{} KOHM,{} mv,{} counts,21.5 °C,1.2", TABLE),
    "room units.csv": "a,b,c,Room\nV,V,V,°C\n" + each("{},{},{},21.5", TABLE),
    "broken cells.csv": "a,b,c\n" + each('{},{},"{}\n\n"', TABLE),
    "cut.csv": "label,a,b,c\n" + lines([label, *v] for _, v, label in ROWS) + "tea,70",
    "topics.txt": each(
        "\n".join(f"2026-02-03 08:0{{n}}:00 nose/{name} {{}}" for name in NAMES),
        TABLE,
    ),
    "frame.parquet": saved(FRAME.to_parquet),
    "columns.json": json.dumps(FRAME.to_dict("list")),
    "split.json": FRAME.to_json(orient="split"),
    "vectors.mat": saved(lambda file: scipy.io.savemat(file, {"run": FRAME.to_dict("list")})),
    "turned.mat": saved(lambda file: scipy.io.savemat(file, {"X": TABLE.T, "y": [0, 1] * 4})),
    "matrix.npy": saved(lambda file: np.save(file, TABLE)),
    "matrix.mat": saved(lambda file: scipy.io.savemat(file, {"X": TABLE, "y": [0, 1] * 4})),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_gives_its_sensors_alone(name):
    part, [readings] = only_part(name, TABLES[name])
    assert (part.kind, readings.values.tolist()) == ("table", TABLE.tolist())


@pytest.mark.parametrize(
    "header",
    [
        "Temperatur,Luftfeuchtigkeit,Druck,Klasse",
        "Température,Humidité,Pression,Odeur",
        "Suhu,Kelembaban,Tekanan,Kelas",
        "温度,湿度,气压,标签",
        "T,H,P,label",
        "DHT22_H,Heat index,Room (°C),label",
    ],
)
def test_the_climate_and_the_label_are_known_by_other_names(header):
    rows = ([*v, 21.5, 40.5, 99.5, label] for _, v, label in ROWS)
    _, [found] = only_part("a.csv", f"MQ2 concentration,b,c,{header}\n" + lines(rows))
    assert (found.values.tolist(), [f.label for f in found.facts]) == (TABLE.tolist(), LABELS)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        (",a,b,c\n", "%F %T,{},{},{}"),
        ("Time,a,b,c\n", "%a %b %d %T %Y,{},{},{}"),
        ("Time,a,b,c\n", "%Y%m%d_%H%M%S,{},{},{}"),
        ("Time,a,b,c\n", "%Y%m%d%H%M%S,{},{},{}"),
        ("year,month,day,hour,minute,a,b,c\n", "%Y,%m,%d,%H,%M,{},{},{}"),
        ("", "nose,room=lab a={},b={},c={} 177010{at}000000000"),
        ("last_changed,entity_id,state\n", "%F %T,a,{}\n%F %T,b,{}\n%F %T,c,{}\n%F,a,unavailable"),
    ],
)
def test_a_time_is_found_however_it_is_written(header, form):
    rows = (t.strftime(form).format(*v, at=int(t.timestamp()) % 10_000) for t, v, _ in ROWS)
    _, [found] = only_part("a.csv", header + "\n".join(rows))
    assert (found.values.tolist(), [f.measured_at for f in found.facts]) == (TABLE.tolist(), TIMES)


BOOT = "rst:0x1 (POWERON_RESET),boot:0x13\nmode:DIO, clock div:1\nConnecting, please wait...\n"
IMPULSE = {"interval_ms": 250, "sensors": [{"name": n} for n in NAMES], "values": SNIFF.tolist()}
LOGS = {  # the content, the seconds from first to last step, and the lines passed over
    "stamped.txt": (each("12:01:{n:02}.123 -> {},{},{}"), 39, []),
    "bracketed.log": (each("[2026-02-03 12:01:{n:02}] {} {} {}"), 39, []),
    "pairs.txt": (each("MQ2:{}, MQ3:{}, MQ135:{}"), None, []),
    "cut pairs.txt": (
        "35=7\n" + each("MQ2 = {} | MQ3 = {} | MQ135 = {}") + "MQ2 = 3",
        None,
        [1, 42],
    ),
    "a pair a line.txt": (
        "R0 = 9.8\n" + each("MQ 2: {} ppm\nMQ 3: {}\nMQ 135: {}\n---"),
        None,
        [1],
    ),
    "titled pairs.txt": (each("I ({n}20) nose: MQ2={} MQ3={} MQ135={}"), None, []),
    "bare pairs.txt": (each("MQ2 {} MQ3 {} MQ135 {}"), None, []),
    "coolterm.txt": (each("2026-02-03 12:01:{n:02}\t{},{},{}"), 39, []),
    "dashed.txt": (each("17/02/2026 12:01:{n:02} - {},{},{}"), 39, []),
    "logging.log": (each("2026-02-03 12:01:{n:02},250 INFO Received: {},{},{}"), 39, []),
    "line in a cell.csv": (each('2026-02-03 12:01:{n:02},"{},{},{}"'), 39, []),
    "one column.csv": ('"MQ2,MQ3,MQ135"\n' + each('"{},{},{}"'), None, []),
    "bytes.txt": (each(r"b'{},{},{}\r\n'"), None, []),
    "no x.lvm": (
        "Samples\t1\t1\t1\n***End_of_Header***\nX_Value\ta\tb\tc\n" + each("\t{}\t{}\t{}"),
        None,
        [1, 2],
    ),
    "converted.txt": (each("A0: {} = 0.5V\nA1: {} = 1.5V\nA2: {} = 2.5V"), None, []),
    "same names.txt": (each("raw: {} raw: {} raw: {}"), None, []),
    "coloured.log": (each("\x1b[0;32mMQ2={} MQ3={} MQ135={}\x1b[0m"), None, []),
    "framed.txt": (each("<{},{},{}>"), None, []),
    "ended.txt": (each("{}, {}, {};"), None, []),
    "chatty.txt": (
        lines(SNIFF[:39]) + "Air is clean\n" * 30 + lines(SNIFF[39:]),
        None,
        [*range(40, 70)],
    ),
    "power lost.csv": (PLAIN + "\0" * 99, None, [41]),
    "jitter.csv": (lines([n + n % 2 / 4, *row] for n, row in enumerate(SNIFF)), 39.25, []),
    "opened.txt": (each("Data: {}, {}, {}"), None, []),
    "lists.txt": (each("[{}, {}, {}]"), None, []),
    "boot.txt": (BOOT + "millis,a,b,c\n" + each("{n}000,{},{},{}"), 39, [1, 2, 3]),
    "status.txt": (lines(SNIFF[:9]) + "WiFi lost, retry 3\n" + lines(SNIFF[9:]), None, [10]),
    "cut.txt": ("10,520\n" + PLAIN + "300,4", None, [1, 42]),
    "cut digits.txt": ("0,410,520\n" + PLAIN + "300,410,5", None, [1, 42]),
    "noise at boot.txt": (b"\xe0\x81rl\x9d\r\n" + PLAIN.encode(), None, [1]),
    "units row.csv": ("Time,a,b,c\nms,V,V,V\n" + each("{n}00,{},{},{}"), 3.9, []),
    "stopwatch.csv": ("Time,a,b,c\n" + each("07:{n:02}.5,{},{},{}"), 39, []),
    "spanish.csv": ("Tiempo (s),a,b,c\n" + each("{n},{},{},{}"), 39, []),
    "newest first.csv": ("\n".join(each("8:00:{n:02},{},{},{}").split()[::-1]) + "\n", 39, []),
    "numbered.csv": ("Sample,a,b,c\n" + each("{n},{},{},{}"), None, []),
    "stacked.csv": ("t (s),sensor,value\n" + each("{n},a,{}\n{n},b,{}\n{n},c,{}"), 39, []),
    "impulse.json": (json.dumps({"payload": IMPULSE}), None, []),
}


@pytest.mark.parametrize("name", LOGS)
def test_a_log_gives_its_trace_and_lists_what_is_passed_over(name):
    content, seconds, passed = LOGS[name]
    part, [trace] = only_part(name, content)
    assert trace.samples.tolist() == SNIFF.tolist()
    assert (None if trace.times is None else trace.times[-1]) == seconds
    assert trace.rate_hz == (4 if name == "impulse.json" else None)
    assert sorted(line for line, _ in part.passed_over.lines) == passed


NOISE = np.random.default_rng(0).integers(100, 900, (1500, 3))


def dated(rows, seconds):
    times = (START + timedelta(seconds=n * seconds) for n in range(len(rows)))
    return "time,a,b,c\n" + lines([time, *row] for time, row in zip(times, rows, strict=True))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("Timestamp_ms,a,b,c\n" + each("{n}00,{},{},{}", NOISE[:30]), "traces"),
        (each("0.{n:02},{},{},{}", NOISE[:30]), "traces"),
        (dated(NOISE[:30], 2), "traces"),
        (dated(SNIFF, 60), "table"),
        (lines(NOISE[:30]), "table"),
    ],
    ids=["elapsed", "ticking", "dated closely", "dated far apart", "no clock"],
)
def test_the_clock_tells_a_trace_from_a_table(content, kind):
    assert only_part("a.csv", content)[0].kind == kind


@pytest.mark.parametrize(
    ("content", "question", "answer"),
    [
        (dated(NOISE, 1), "dated log of 25 minutes", {"kind": "table"}),
        (
            "a,b,Type\n" + each("{},{},{}", np.c_[TABLE[:, :2], [1, 2] * 4]),
            "Type=sensor",
            {"roles": {"Type": "sensor"}},
        ),
        (
            "a,Fruit\n" + lines(zip(TABLE[:, 0], LABELS, strict=True)),
            "--label-column Fruit",
            {"label_column": "Fruit"},
        ),
        ("a,b\n1,2\n5,ERR\n3,9\n", "line 3, column b: .*--missing ERR", {"missing": ["ERR"]}),
    ],
    ids=["a monitor", "numbers", "words", "a bad value"],
)
def test_a_doubt_is_asked_about_with_the_first_rows(content, question, answer):
    with pytest.raises(Fault, match=question) as refusal:
        only_part("a.csv", content)
    assert refusal.value.preview.rows[0] == content.splitlines()[1].split(",")
    assert only_part("a.csv", content, **answer)[0].kind == "table"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", PLAIN + "300,ovf,520\n" + PLAIN, "line 41, column 2: 'ovf' is not a number"),
        ("a.txt", PLAIN + "ERR,ERR,ERR\n" + PLAIN, "line 41, column 1"),
        ("a.txt", PLAIN + "300,410\n" + PLAIN, "line 41: it has 2 cells, not 3"),
        ("a.csv", "MQ2,MQ3\n1,nan\n7,nan\n", "line 2, column MQ3"),
        ("a.csv", "a,b\n1 kOhm,2\n3 MOhm,9\n", "'3 MOhm' is not in kOhm"),
        ("a.jsonl", '{"a": 1}\n{"a": \n{"a": 7}\n{"a": 2}\n', "line 2: it is not valid JSON"),
        ("a.csv", "a,b,c\n" + each("{},{},{} IAQ", TABLE), "column c .* unknown unit 'IAQ'"),
        ("a.json", '{"a": 1, "b": 2}', "neither a list of readings"),
        ("a.pdf", "%PDF-1.4\n1 0 2\n", "the format .pdf is not known"),
        ("a.h5", b"\x89HDF\0\0\0\0\x08", "the format .h5 is not known"),
        ("a.xlsx", "a,b\n1,2\n", "cannot be read as .xlsx"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_is_named(name, content, cause):
    with pytest.raises(Fault, match=cause):
        only_part(name, content)


@pytest.mark.parametrize("stray", ['1,2,3,"big vial', '"1,2,3,ok'])
@pytest.mark.parametrize(
    "below", ["4,5,6,ok\n", '4,5,6,ok\n7,8,9,"a, b"\n', "4,5,6,ok\n" * 20_000], ids=len
)
def test_a_stray_quote_swallows_no_rows(stray, below):
    with pytest.raises(Fault, match="line 10: a quote opens a cell, and none closes it"):
        only_part("a.csv", f"MQ2,MQ3,MQ4,note\n{each('{},{},{},ok', TABLE)}{stray}\n{below}")


@pytest.mark.parametrize(
    ("usual", "odd", "cause"),
    [
        ("{},{},{},,", "300,520,,", "line 10: it has 4 cells, not 5"),
        ("{},{},{},tea,", "300,520,tea,", "line 10: it has 4 cells, not 5"),
        ("{},{},{},tea,ok", "300,520,tea,", "line 10: it has 4 cells, not 5"),
        ("{},{},{},tea,", "300,,520,tea,", "line 10, column MQ3: a value is missing"),
        ("{},{},{}", "300,410,", "line 10, column MQ4: a value is missing"),
    ],
)
def test_no_column_is_blamed_in_a_row_that_is_shorter_than_the_others(usual, odd, cause):
    above = "MQ2,MQ3,MQ4,label,note\n" + (rows := each(usual, TABLE))
    with pytest.raises(Fault, match=cause):
        only_part("a.csv", f"{above}{odd}\n{rows}")


def test_labels_amounts_and_missing_values():
    cells = ["1.0", "1", "nan", "#N/A", "-", "Pending", "1.5", "2"]
    rows = [[*v, label, 5 * n] for n, (v, label) in enumerate(zip(TABLE, cells, strict=True))]
    rows[-1][0] = "-200.0"
    content = "gas,b,c,Gas type,conc_ppm\n" + lines(rows)
    part, [found] = only_part("a.csv", content, missing=["-200"], rename={"gas": "a"})
    assert [facts.label for facts in found.facts] == ["1", "1", None, None, None, None, "1.5"]
    assert [facts.amount for facts in found.facts] == [0, 5, 10, 15, 20, 25, 30]
    assert (part.columns, part.passed_over.count) == (["a", "b", "c"], 1)


def test_the_label_is_the_column_that_holds_the_classes():
    rows = [["_result", *v, label, len(label)] for _, v, label in ROWS]
    coded = "result,a,b,c,gas,label_encoded\n" + lines(rows)
    payloads = FRAME.to_json(orient="records", lines=True).split()
    beside = pd.DataFrame({"time": TIMES, "payload": payloads, "label": LABELS}).to_csv(index=False)
    for content in (coded, beside):
        _, [found] = only_part("a.csv", content)
        assert (found.values.tolist(), [f.label for f in found.facts]) == (TABLE.tolist(), LABELS)
    _, [found] = only_part("a.csv", "result,a,b,c\n" + each("_result,{},{},{}", TABLE))
    assert found.facts[0].label is None


def test_a_result_is_an_amount_beside_an_analyte():
    _, [result] = only_part("a.csv", "sample,analyte,result,unit\nV-1,ethanol,12.5,ppm\n")
    assert (result.sample, result.label, result.amount) == ("V-1", "ethanol", 12.5)


def test_each_run_of_a_log_is_a_trace():
    runs = "".join(each(f"{run},{run // 2},{{n}},{{}},{{}},{{}}") for run in (1, 2, 3))
    _, traces = only_part("a.csv", "run,class,time_s,a,b,c\n" + runs)
    assert [(t.facts.label, len(t.samples)) for t in traces] == [("0", 40), ("1", 40), ("1", 40)]


def test_every_sheet_is_accounted_for_and_may_give_the_label():
    sheets = {"About": [["Boards", 3], ["Days", 9]], "Blank": []}
    sheets |= {"tea": [NAMES, *TABLE[::2].tolist()], "cocoa": [NAMES, *TABLE[1::2].tolist()]}
    book = source("a.xlsx", workbook({"Summary": [NAMES, [1, 2, 3]]} | sheets))
    assert [part.kind for part in read(book)] == ["nothing"] * 3 + ["table"] * 2
    found, _ = read_readings(book, Options(labels_from="sheet"))
    assert [facts.label for facts in found.facts] == ["tea"] * 4 + ["cocoa"] * 4
    assert len(read_readings(book, Options(sheets=["tea"]))[0].facts) == 4


def test_each_matrix_has_its_own_labels():
    split = {"X_train": TABLE[:4], "X_test": TABLE[4:], "y_test": [3] * 4, "y_train": LABELS[:4]}
    found, _ = read_readings(source("a.npz", saved(lambda file: np.savez(file, **split))))
    assert found.values.tolist() == TABLE.tolist()
    assert [facts.label for facts in found.facts] == LABELS[:4] + ["3"] * 4


def test_a_sheet_that_would_fill_the_memory_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["CB1000000"] = 1, 2
    sparse = source("a.xlsx", saved(book.save))
    sparse.allowance.memory = 2**28
    with pytest.raises(Fault, match=r"cannot be read as \.xlsx"):
        read(sparse)


def test_a_character_beyond_the_first_block_decides_the_encoding():
    content = "a,b,label\n" + "1.5,2.5,air\n" * 8000 + "1.5,2.5,café\n"
    for encoding in ("utf-8", "cp1252", "utf-16"):
        assert read_readings(source("a.csv", content.encode(encoding)))[0].facts[-1].label == "café"


numbers = st.floats(-1e9, 1e9).map(lambda value: round(value, 4) + 0.0)
row_lists = st.lists(
    st.tuples(st.lists(numbers, min_size=3, max_size=3), st.sampled_from(["thé", "a b", "No 5"])),
    min_size=1,
    max_size=12,
)


@given(
    rows=row_lists,
    dialect=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), (" | ", ".")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    title=st.sampled_from(["", "Bench 2\n", "# made by Ann\n\n"]),
    dates=st.sampled_from(["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%s"]),
    order=st.permutations(range(5)),
    quote=st.sampled_from(["", '"']),
)
def test_a_table_in_any_spelling_reads_back(
    rows, dialect, encoding, ending, title, dates, order, quote
):
    (separator, mark), times = dialect, [START + timedelta(hours=n) for n in range(len(rows))]
    table = [[*NAMES, "Gas type", "created_at"]]
    for (values, label), time in zip(rows, times, strict=True):
        written = f"{time.timestamp():.0f}" if dates == "%s" else time.strftime(dates)
        table.append([*(f"{value:.4f}".replace(".", mark) for value in values), label, written])
    text = title + lines(([quote + row[n] + quote for n in order] for row in table), separator)
    part, [found] = only_part("a.csv", text.replace("\n", ending).encode(encoding))
    back = found.values[:, [part.columns.index(name) for name in NAMES]].tolist()
    assert list(zip(back, (facts.label for facts in found.facts), strict=True)) == rows
    assert [facts.measured_at for facts in found.facts] == times


@given(rows=row_lists, orient=st.sampled_from(["lines", "list", "pairs"]))
def test_named_values_read_back(rows, orient):
    records = [dict(zip(NAMES, values, strict=True)) for values, _ in rows]
    content = {
        "lines": "\n".join(map(json.dumps, records)) + "\n",
        "list": json.dumps(records),
        "pairs": lines([f"{name}={value}" for name, value in r.items()] for r in records),
    }[orient]
    found, _ = read_readings(source("a.jsonl" if orient == "lines" else "a.txt", content))
    assert found.values.tolist() == [values for values, _ in rows]
