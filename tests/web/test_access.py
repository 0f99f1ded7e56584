from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.facts import reading, session, turn
from tests.support.web import Site
from turnmeter.web.access import COOKIE, COOKIE_LIFE, make_cookie

TOKEN = "s3cret +&token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
OPEN = ("/healthz", "/readyz", "/metrics")
RECORD = {"id": "r", "session": "s", "model": "m", "usage": {"prompt_tokens": 1, "completion_tokens": 1}}


@pytest.fixture
def client(sqlite_ledger, clock):
    return lambda **settings: Site(sqlite_ledger, clock, **settings).client


def api_routes(client):
    paths = client.app.openapi()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods if path not in OPEN]
    assert len(routes) >= 6
    return [*routes, ("get", "/api/v1/openapi.json")]


def sign_in(client, path="/sign-in", **options):
    return client.post(path, data={"token": TOKEN}, **options)


def test_every_api_route_needs_the_token(client):
    guarded = client(api_token=TOKEN)
    for method, path in api_routes(guarded):
        response = guarded.request(method, path)
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
        assert guarded.request(method, path, headers=BEARER).status_code not in (401, 403, 500)
    assert [guarded.get(path).status_code for path in OPEN] == [200, 200, 401]
    assert guarded.get("/metrics", headers=BEARER).status_code == 200


@pytest.mark.parametrize(
    "header",
    [b"", b"Bearer", b"Bearer s3cret", b"Bearer \xff\xfe", f"Basic {TOKEN}", TOKEN, f"Bearer {TOKEN}x"],
)
def test_a_wrong_token_is_refused(client, header):
    assert (
        client(api_token=TOKEN).get("/api/v1/summary", headers={"Authorization": header}).status_code == 401
    )


def test_the_scheme_may_be_in_any_case(client):
    assert client(api_token=TOKEN).get("/", headers={"Authorization": f"bearer  {TOKEN}"}).status_code == 200


def test_metrics_can_be_opened(client):
    assert client(api_token=TOKEN, protect_metrics=False).get("/metrics").status_code == 200


def test_a_saved_cookie_ends_at_sign_out_on_every_replica_and_other_browsers_go_on(client):
    leaving, staying = client(api_token=TOKEN), client(api_token=TOKEN)
    saved = {"Cookie": f"{COOKIE}={sign_in(leaving).cookies[COOKIE]}"}
    sign_in(staying)
    assert client(api_token=TOKEN).get("/api/v1/summary", headers=saved).status_code == 200
    leaving.post("/sign-out")
    assert client(api_token=TOKEN).get("/api/v1/summary", headers=saved).status_code == 401
    assert staying.get("/api/v1/summary").status_code == 200


def test_beyond_loopback_with_no_token_only_probes_and_metrics_are_served(client):
    exposed = client(listen="0.0.0.0:9464")  # Only a setting here: nothing listens.
    assert [exposed.get(path).status_code for path in OPEN] == [200] * 3
    for method, path in [
        *api_routes(exposed),
        ("get", "/"),
        ("get", "/sessions/main/s"),
        ("post", "/sign-in"),
    ]:
        response = exposed.request(method, path)
        assert response.status_code == 403
        assert "TURNMETER_API_TOKEN" in response.text
    assert client(listen="0.0.0.0:9464", api_token=TOKEN).get("/", headers=BEARER).status_code == 200


def test_with_no_token_a_foreign_host_name_is_refused(client):
    local = client(public_url="https://meter.example.com")
    for host in ("localhost:1", "127.0.0.1", "[::1]:9464", "Meter.example.com", "a.localhost"):
        assert local.get("/api/v1/summary", headers={"Host": host}).status_code == 200
    for host in ("rebound.example", "localhost.example:9464", "127.0.0.1.example", "example.", "[::1"):
        assert local.get("/api/v1/summary", headers={"Host": host}).status_code == 403
    assert local.get("/metrics", headers={"Host": "rebound.example"}).status_code == 200


def test_with_no_token_a_web_page_cannot_write(client):
    local = client()
    for origin in ("https://other.example", "null", "http://localhost:3000"):
        assert local.post("/api/v1/usage", json=RECORD, headers={"Origin": origin}).status_code == 403
    assert local.post("/api/v1/usage", json=RECORD).json()["accepted"] == 1


def test_a_sign_in_reads_but_never_writes_and_expires(client, clock):
    guarded = client(api_token=TOKEN)
    cookie = sign_in(guarded).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert "s3cret" not in cookie and "Secure" not in cookie
    assert guarded.get("/").status_code == guarded.get("/api/v1/summary").status_code == 200
    assert guarded.post("/api/v1/usage", json=RECORD).status_code == 401
    as_token = {"Authorization": f"Bearer {guarded.cookies[COOKIE]}"}
    assert guarded.post("/api/v1/usage", json=RECORD, headers=as_token).status_code == 401
    clock.advance(COOKIE_LIFE + 1)
    assert guarded.get("/").status_code == 303


def test_only_a_cookie_of_the_present_token_is_good(client, clock):
    guarded, expires = client(api_token=TOKEN), int(clock()) + 60
    good = make_cookie(TOKEN, expires)
    prolonged = good.replace(str(expires), str(expires + 1))
    for cookie in (good, make_cookie("former", expires), prolonged, TOKEN, "", ".", "9" * 5000, "\xb2.x"):
        response = guarded.get("/", headers={"Cookie": f"{COOKIE}={cookie}".encode("latin-1")})
        assert response.status_code == (200 if cookie == good else 303)


@pytest.mark.parametrize(
    ("body", "status"), [(b"token=no", 403), (b"", 403), (b"\xff=%", 403), (b"x" * 20_000, 413)], ids=range(4)
)
def test_a_bad_form_signs_nobody_in(client, body, status):
    response = client(api_token=TOKEN).post("/sign-in", content=body)
    assert response.status_code == status
    assert "set-cookie" not in response.headers


@pytest.mark.parametrize(
    "wanted",
    [
        "https://other.example",
        "//other.example",
        "/\\other.example",
        "/\t/other.example",
        "/tools\r\nX: 1",
        "/tools/%2E./x",
        "",
    ],
)
def test_a_sign_in_leads_to_no_other_site(client, wanted):
    assert sign_in(client(api_token=TOKEN), params={"next": wanted}).headers["location"] == "/"
    assert client().get("/sign-in", params={"next": wanted}).headers["location"] == "/"


@pytest.mark.parametrize("arrives_as", ["", "/ops/meter"])
def test_behind_a_prefix_a_sign_in_returns_to_the_page(sqlite_ledger, clock, arrives_as):
    site = Site(sqlite_ledger, clock, api_token=TOKEN, public_url="https://example.com/ops/meter/")
    site.book(session("a/../b?", turn(clock(), reading())))
    page = "/sessions/main/a%2F..%2Fb%3F?from=1"
    form = urlsplit(site.client.get(arrives_as + page).headers["location"])
    assert (form.path, parse_qs(form.query)) == ("/ops/meter/sign-in", {"next": [page]})
    response = sign_in(site.client, f"{arrives_as}/sign-in?{form.query}")
    assert response.headers["location"] == f"/ops/meter{page}"
    assert "Path=/ops/meter/;" in response.headers["set-cookie"]
    assert "Secure" in response.headers["set-cookie"]
    assert site.client.get(arrives_as + page, headers=BEARER).status_code == 200
    assert site.client.get(f"{arrives_as}/api/v1/summary").status_code == 401


@pytest.mark.parametrize("prefix", ["/metrics", "/api", "/sessions"])
def test_a_prefix_that_looks_like_a_route_hides_no_route(client, prefix):
    behind = client(public_url=f"https://example.com{prefix}")
    for before in ("", prefix):
        assert behind.get(f"{before}/metrics").headers["content-type"].startswith("text/plain")
        assert behind.get(f"{before}/api/v1/summary").status_code == 200
        assert "no such session" in behind.get(f"{before}/sessions/main/s").text
        for signal in ("traces", "logs", "metrics"):
            assert behind.post(f"{before}/v1/{signal}", json={}).status_code == 200
    assert "<title>Overview" in behind.get(f"{prefix}/").text
