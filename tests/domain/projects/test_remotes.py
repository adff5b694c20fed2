import pytest

from riffle.domain.projects.remotes import normalise, own_remotes


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:acme/shop.git",
        "github.com:/acme/shop",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "git://github.com/acme/shop.git/",
        "git+https://www.github.com/Acme/Shop",
        "https://ana@example.org:p@ss@github.com/acme/shop.git?token=secret",
    ],
)
def test_every_spelling_of_a_remote_is_one(url):
    assert normalise(url) == "github.com/acme/shop"


def test_ssh_and_https_agree_where_a_host_lays_them_out_differently():
    azure = [
        "git@ssh.dev.azure.com:v3/acme/web/shop",
        "https://acme@dev.azure.com/acme/web/_git/shop",
        "https://acme.visualstudio.com/DefaultCollection/web/_git/shop",
    ]
    assert set(map(normalise, azure)) == {"dev.azure.com/acme/web/shop"}
    server = ["https://git.example/scm/web/shop.git", "ssh://git@git.example:7999/web/shop.git"]
    assert set(map(normalise, server)) == {"git.example/web/shop"}


@pytest.mark.parametrize("url", ["/srv/shop.git", "../shop", "./a:b", "file:///srv/shop", ""])
def test_a_local_remote_is_no_network_remote(url):
    assert normalise(url) is None


def test_a_template_or_a_library_is_not_a_repositorys_own_remote():
    remotes = {"lib": "h/x/lib", "origin": "h/ana/shop", "upstream": "h/acme/shop"}
    assert own_remotes(remotes) == ("h/ana/shop", "h/acme/shop")
    assert own_remotes({"template": "h/acme/starter"}) == ()
