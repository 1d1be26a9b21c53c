import json

import pytest

from driftnose_service.core import limits
from tests.api import Project

JSON = {"Content-Type": "application/json"}
GOOD = '{"features": [1, 2, 3, 4, 5, 6, 7, 8], "label": "new"}'
EIGHT = '"features": [1, 2, 3, 4, 5, 6, 7, 8]'


@pytest.fixture
def refusal(http):
    """Posts raw text, checks that it is refused and leaves no trace, and returns the message."""
    lab = Project(http, dimension=8)

    def refusal(path, content, headers=JSON):
        reply = http.post(lab.path + path, content=content, headers=headers)
        assert 400 <= reply.status_code < 500
        assert lab.get("/devices")["devices"] == lab.get("")["classes"] == []
        return reply.json()["detail"]

    return refusal


@pytest.mark.parametrize(
    "value", ["NaN", "Infinity", "-Infinity", "1e999", "9" * 400, "null", '"3"', "true", "[1]"]
)
def test_what_is_not_a_finite_number(refusal, value):
    vector = f"[1, 2, {value}, 4, 5, 6, 7, 8]"
    readings = f'{{"readings": [{GOOD}, {{"features": {vector}}}]}}'
    assert refusal("/readings", readings).startswith("readings[1].features[2]: Input should be a")
    assert refusal("/predict", f'{{"features": [{vector}]}}').startswith("features[0][2]: ")
    traces = f'{{"traces": [{{"samples": [[1], [{value}]]}}]}}'
    assert refusal("/traces", traces).startswith("traces[0].samples[1][0]: ")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('"features": [1, 2]', "features: has 2 values, but this project's readings have 8"),
        ('"label": "a"', "features: Field required"),
        (EIGHT + ', "label": "  "', "label: must not be blank"),
        (EIGHT + ', "label": "a\\u0000"', "label: holds the unprintable character U+0000"),
        (EIGHT + ', "label": "\\u200b"', "label: holds the unprintable character U+200B"),
        (EIGHT + ', "lable": "a"', "lable: there is no such field"),
        (EIGHT + ', "measured_at": 86400123', "measured_at: 86400123 is not a Unix time"),
        (EIGHT + ', "measured_at": NaN', "measured_at: nan is not a Unix time"),
        (EIGHT + ', "measured_at": "86400"', "measured_at: '86400' is not a time"),
        (EIGHT + ', "measured_at": "1970-01-02T00:00:00Z"', "is the clock unset"),
        (EIGHT + ', "measured_at": "2026-01-02T00:00:00"', "has no time zone"),
        (EIGHT + ', "measured_at": "2036-01-02T00:00:00Z"', "in the future"),
        (EIGHT + ', "metadata": {"rh": NaN}', "metadata: holds NaN"),
        (EIGHT + ', "metadata": {"a": ' + "[" * 20 + "]" * 20 + "}", "nested deeper"),
        (EIGHT + ', "metadata": {"a": "' + "x" * 20_000 + '"}', "the limit is 16,384"),
    ],
    ids=lambda text: text[-40:],
)
def test_a_bad_reading_is_named_by_position(refusal, fields, cause):
    detail = refusal("/readings", f'{{"readings": [{GOOD}, {{{fields}}}]}}')
    assert detail.startswith("readings[1].")
    assert cause in detail


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/traces", {"traces": [{"samples": [[1], [2, 3]]}]}, "is ragged: row 1 has 2"),
        ("/traces", {"traces": [{"samples": [[1]]}]}, "at least 2 items"),
        ("/traces", {"traces": [{"samples": [[1, 2], [2, 3]]}]}, "2 columns give 16 features"),
        ("/traces", {"traces": [{"samples": [[1] * 600] * 2}]}, "is it transposed?"),
        ("/traces", {"traces": [{"samples": [[1], [2]], "rate_hz": 0}]}, "rate_hz"),
        ("/traces", {"traces": [{"samples": [[-1e308], [1e308]]}]}, "not finite"),
        ("/labels", {"labels": [{"reading_id": 5, "label": "a"}]}, "labels[0].reading_id: this"),
        ("/labels", {"labels": [{"reading_id": 2**70, "label": "a"}]}, "labels[0].reading_id"),
        ("/labels", {"labels": [{"label": "a"}]}, "either reading_id or sample"),
        ("/predict", {"features": [[1]]}, "features[0]: has 1 values"),
        ("/predict", {"features": [[1]] * (limits.ITEMS + 1)}, "at most 10000 items"),
        ("/readings", {"device": "a/b", "readings": []}, "device: must not hold '/'"),
        ("/readings", [], "body: Input should be"),
        ("/refresh", {"device": "typo"}, "'typo' has posted no reading"),
    ],
)
def test_other_bad_bodies(refusal, path, body, cause):
    assert cause in refusal(path, json.dumps(body))


@pytest.mark.parametrize(
    "content",
    ['{"readings": [{"features": [1, 2', b"\xff\xfe", "[" * 100_000, '"\\ud800"'],
    ids=len,
)
def test_what_is_not_json(refusal, content):
    assert refusal("/readings", content).startswith("the body is not valid JSON: ")


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "application/x-www-form-urlencoded"}])
def test_a_missing_content_type_is_explained(refusal, headers):
    detail = refusal("/readings", f'{{"readings": [{GOOD}]}}', headers)
    assert "send Content-Type: application/json" in detail


def test_size_limits(refusal, monkeypatch):
    assert "over 4,100,000 values" in refusal(
        "/predict", "[" + "0," * (limits.BODY_VALUES + 1) + "0]"
    )
    monkeypatch.setattr(limits, "TRACE_VALUES", 2)
    assert "the limit is 2" in refusal("/traces", '{"traces": [{"samples": [[1], [2], [3]]}]}')
    monkeypatch.setattr(limits, "BODY_BYTES", 2**20)
    assert "larger than 1 MiB" in refusal("/predict", b" " * 2**21)
    assert "larger than 1 MiB" in refusal("/predict", iter([b" " * 2**20] * 2))


def test_a_refusal_gives_its_location_as_a_value(lab):
    wrong_type = lab.post("/readings", 422, readings=[{"features": [1]}, {"features": [1, "x"]}])
    assert wrong_type["location"] == ["readings", 1, "features", 1]
    assert lab.post("/labels", 404, labels=[{"reading_id": 7, "label": "air"}]) == {
        "detail": "labels[0].reading_id: this project has no reading 7",
        "location": ["labels", 0, "reading_id"],
        "cause": "this project has no reading 7",
    }
