import socket
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import pytest


@pytest.fixture
def fetch(url):
    def request(target, body=None, **headers):
        connection = HTTPConnection(urlsplit(url).netloc)
        connection.request("POST" if body else "GET", target, body, headers)
        with connection.getresponse() as response:
            response.text = response.read().decode()
            return response

    return request


def test_only_the_printed_address_opens_the_page(url, fetch, pending, client, riffle):
    address, memory = urlsplit(url), client.remember("The kiln is electric")["memory"]
    assert address.hostname == "127.0.0.1"
    for path in ("/", "/search", "/pipeline", "/projects", "/sessions", f"/memories/{memory}"):
        assert fetch(f"{path}?{address.query}").status == 200
        assert {fetch(path).status, fetch(f"{path}?token=%C3%A9").status} == {403}
    assert fetch("/static/page.js").status == 403
    assert fetch(f"/?{address.query}", Host=f"example.invalid:{address.port}").status == 403

    forms = {"/decide": "action=reject&item=a.md", "/act": f"action=forget&confirmed=1&id={memory}"}
    for path, form in forms.items():
        assert fetch(path, form).status == 403
        for origin in ("http://example.invalid", "null"):
            assert fetch(f"{path}?{address.query}", form, Origin=origin).status == 403
        assert fetch(f"{path}?{address.query}").status == 405
    assert (pending(), client.status()["memories"]) == ("abcd", 1)
    for path, form in forms.items():
        assert (
            fetch(f"{path}?{address.query}", form, Origin=f"http://{address.netloc}").status == 303
        )
    assert (pending(), client.status()["memories"]) == ("bcd", 0)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = riffle("ui", "--no-open", "--port", taken.getsockname()[1])
    assert (refused.returncode, "--port" in refused.stderr) == (1, True)


def test_a_stale_or_unconfirmed_form_changes_nothing(url, fetch, pending, client):
    token, memory = urlsplit(url).query, client.remember("The kiln is electric")["memory"]
    for path, form, refusal in (
        ("/decide", "action=promote&item=a.md&version=old", "changed elsewhere"),
        ("/decide", "action=promote&item=../a.md", "not a bare file name"),
        ("/act", f"action=pin&id={memory}&version=old", "changed elsewhere"),
        ("/act", f"action=forget&id={memory}&back=//example.invalid/", "must be confirmed"),
        ("/act", f"action=date&id={memory}&until=soon", "is no date"),
        ("/act", f"action=correct&id={memory}&text=", "not stored"),
    ):
        following = fetch(f"{path}?{token}", form).headers["location"]
        assert urlsplit(following).netloc == ""
        assert refusal in fetch(following).text
    assert (pending(), client.request("rules")["rules"]) == ("abcd", [])
    assert client.show(memory)["superseded"] is False


def test_odd_addresses_get_a_page(url, fetch, client):
    client.remember("The kiln is electric", project="kiln")
    odd = quote('"><script>x</script>\0%')
    for target in (
        f"/search?q={quote('窑 kiln ' * 12_000)}",
        f"/search?q={odd}&kind={odd}&project={odd}&memory={odd}",
        f"/?only={odd}&item={odd}&at={'9' * 5000}",
        f"/projects?project={odd}&part=rules&only={odd}&offset=-1&order={odd}",
        f"/projects?project=kiln&part=memories&containing={odd}&offset=999999999&self=1&path=2",
        f"/sessions?session={odd}",
        f"/sessions?project={odd}&offset=²".replace("²", "%C2%B2"),
        f"/pipeline?span={odd}",
        "/memories/ffff?shown=x",
    ):
        response = fetch(f"{target}&{urlsplit(url).query}")
        assert (response.status, "<script>x" in response.text) == (200, False), target[:80]
