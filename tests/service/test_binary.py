"""The binary form of a request means what its JSON means."""

import json

import httpx
import numpy as np
import pytest
import safetensors.numpy

from driftnose import wire
from driftnose.client import Client, ServiceError
from driftnose_service.core import limits
from tests.simulated import gases


def send(lab, path, content, media_type=wire.MEDIA_TYPE):
    reply = lab.http.post(lab.path + path, content=content, headers={"Content-Type": media_type})
    return reply.status_code, reply.json()


def in_both_forms(lab, path, body):
    rest, features = wire.split(body)
    text = json.dumps(body, default=np.ndarray.tolist)
    binary = send(lab, path, wire.encode(json.dumps(rest).encode(), features))
    assert binary == send(lab, path, text, "application/json")
    return binary


def test_both_forms_store_and_answer_alike(lab):
    lab.calibrate(*gases(12))
    features, _ = gases(470, seed=1)  # enough for statements of every size
    readings = [{"features": row, "key": f"k{n}"} for n, row in enumerate(features)]
    readings[-1]["metadata"] = {"lot": [1, None]}
    status, reply = in_both_forms(lab, "/readings", {"readings": readings})
    assert (status, lab.device()["readings"]) == (200, 36 + len(features))
    for n in (0, 1100, 1300, -1):
        kept = lab.get(f"/readings/{reply['readings'][n]['id']}")
        assert kept["features"] == features[n].tolist()
        assert (kept["key"], kept["metadata"]) == (readings[n]["key"], readings[n].get("metadata"))
    _, answers = in_both_forms(lab, "/predict", {"features": features})
    assert answers["predictions"] == [one["prediction"] for one in reply["readings"]]


def test_both_forms_are_refused_alike(lab):
    lab.add([[1.0, 2.0]], ["air"])
    unsound = (np.array([[1, 2], [3, np.nan]]), np.array([[np.inf, 1]]))
    shapes = ((1, 3), (2, 0), (1, limits.FEATURES + 1), (limits.ITEMS + 1, 2))
    for features in (*unsound, *map(np.ones, shapes)):
        readings = [{"features": row} for row in features]
        assert in_both_forms(lab, "/readings", {"readings": readings})[0] == 422
        assert in_both_forms(lab, "/predict", {"features": features})[0] == 422
    misspelt = {"readings": [{"features": np.ones(2), "lable": "air"}]}
    assert in_both_forms(lab, "/readings", misspelt)[1]["location"] == ["readings", 0, "lable"]
    assert lab.device()["readings"] == 1


def test_a_matrix_alone_is_a_request(lab):
    content = safetensors.numpy.save({"features": np.array([[1.5, 2], [3, 4]], np.float32)})
    first, _ = send(lab, "/readings", content)[1]["readings"]
    assert lab.get(f"/readings/{first['id']}")["features"] == [1.5, 2]
    assert send(lab, "/labels", content)[0] == 415


def test_a_faulty_binary_body_is_refused_with_its_cause(lab):
    one, save = np.ones((1, 2)), safetensors.numpy.save
    for content, status, cause in (
        (b'{"readings": []}', 400, "does not begin with a header"),
        (wire.encode(b"{}", one)[:-1], 400, "not in the binary form"),
        (save({"features": one[0]}), 400, "one row for each vector"),
        (save({"features": one > 0}), 400, "of numbers"),
        (save({"features": one, "labels": one}), 400, "no such tensor as 'labels'"),
        (save({"features": one.astype("f2")}).replace(b'"F16",', b'"BF16",'), 400, "binary form"),
        (save({"features": np.ones((1001, limits.FEATURES), "u1")}), 413, "send it in parts"),
        (save({"features": np.ones((0, 2**62), "u1")}), 413, "send it in parts"),
        (wire.encode(b"{", one), 400, "`json` is not valid JSON"),
        (wire.encode(b"[]", one), 422, "valid dictionary"),
        (wire.encode(b'{"readings": [{}, {}]}', one), 422, "readings: must list 1"),
        (wire.encode(b'{"readings": [{"features": [1]}]}', one), 422, "given both"),
    ):
        found, reply = send(lab, "/readings", content)
        assert (found, cause in reply["detail"]) == (status, True), reply


def test_the_client_sends_arrays_in_binary_form(lab):
    lab.calibrate(*gases(12))
    (features, labels), sent = gases(6, seed=1), []

    def relay(request):
        sent.append(media_type := request.headers["content-type"])
        path = request.url.path.removeprefix(lab.path)
        status, reply = send(lab, path, request.content, media_type)
        return httpx.Response(status, json=reply)

    with Client("lab") as client:
        client.http = httpx.Client(base_url=client.url, transport=httpx.MockTransport(relay))
        answers = client.predict(np.asfortranarray(features))
        stored = client.post_many("readings", [{"features": row} for row in features])
        with pytest.raises(ServiceError, match=r"features\[0\]\[0\]"):
            client.predict(np.ma.masked_greater(features, 0))
    assert [answer["label"] for answer in answers] == labels.tolist()
    assert [one["prediction"]["label"] for one in stored] == labels.tolist()
    assert sent == [wire.MEDIA_TYPE, wire.MEDIA_TYPE, "application/json"]
