import json

import httpx
import numpy as np
import pytest

import driftnose.client
from driftnose.client import Client, ServiceError


@pytest.fixture
def scripted(monkeypatch):
    """A client whose calls meet these outcomes in turn, and the bodies that it sent."""
    monkeypatch.setattr(driftnose.client, "FIRST_WAIT_SECONDS", 0)

    def make(*outcomes):
        client, sent = Client("lab", attempts=3), []

        def answer(request):
            sent.append(json.loads(request.content))
            if isinstance(outcome := outcomes[len(sent) - 1], Exception):
                raise outcome
            return httpx.Response(outcome, json={"readings": [{"id": 1}], "detail": "why"})

        client.http = httpx.Client(base_url=client.url, transport=httpx.MockTransport(answer))
        return client, sent

    return make


def test_a_post_is_retried_under_one_key(scripted):
    client, sent = scripted(httpx.ReadTimeout("lost"), 503, 200)
    assert client.post(np.array([1.0, 2.0]))["id"] == 1
    assert sent[0] == sent[1] == sent[2]
    assert sent[0]["readings"][0]["key"]


@pytest.mark.parametrize(("outcomes", "calls"), [((422,), 1), ((503, 503, 503), 3)])
def test_a_refusal_is_final_and_retries_end(scripted, outcomes, calls):
    client, sent = scripted(*outcomes)
    with pytest.raises(ServiceError, match="why"):
        client.post([1.0])
    assert len(sent) == calls


def test_a_claim_that_may_have_arrived_is_not_sent_again(scripted):
    client, sent = scripted(httpx.ConnectError("not yet"), httpx.ReadTimeout("lost"), 200)
    with pytest.raises(ServiceError, match="lost"):
        client.claim()
    assert len(sent) == 2
