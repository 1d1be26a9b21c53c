import pytest


@pytest.mark.parametrize(
    ("header", "status"),
    [("", 401), ("Bearer wrong", 401), ("secret", 401), ("Bearer secret", 200)],
)
def test_a_configured_token_is_needed(start, header, status):
    http = start(token="secret")
    assert http.get("/v1/projects", headers={"Authorization": header}).status_code == status
    assert http.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "elsewhere.example"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
    ],
)
def test_without_a_token_other_sites_are_kept_out(http, headers, status):
    assert http.get("/v1/projects", headers=headers).status_code == status
