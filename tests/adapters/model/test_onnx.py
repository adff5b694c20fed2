import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from riffle.adapters.model.files import ModelUnavailable, locate
from riffle.adapters.model.onnx import load


@pytest.fixture
def folder(tmp_path, model_name):
    """The real model's files, in a folder that a test may add to."""
    for name in ("tokenizer.json", "onnx"):
        (tmp_path / name).symlink_to(locate(model_name) / name)
    return tmp_path


def test_like_texts_are_close_whatever_is_embedded_beside_them(model_name):
    model = load(model_name)
    cat, kitten, tax = rows = model.embed(["a cat", "a kitten", "quarterly tax " * 40])
    assert np.allclose(np.linalg.norm(rows, axis=1), 1)
    assert cat @ kitten > 0.6 > 0.3 > cat @ tax
    assert np.array_equal(model.embed(["a cat"])[0], cat)


def test_text_past_the_models_window_still_counts(model_name):
    start = "one two three " * 100
    cats, taxes, cat = load(model_name).embed([start + "cat " * 200, start + "tax " * 200, "cat"])
    assert cats @ cat > taxes @ cat + 0.1


def test_a_models_own_pooling_is_used_and_makes_it_another_model(folder, model_name):
    usual = load(model_name)
    assert load(str(folder)).fingerprint == usual.fingerprint
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    other = load(str(folder))
    assert other.fingerprint != usual.fingerprint
    assert not np.allclose(other.embed(["a cat"]), usual.embed(["a cat"]), atol=0.01)


def test_a_cached_model_loads_without_the_network(model_name):
    locate(model_name)
    script = (
        "import os, sys\n"
        "sys.addaudithook(lambda event, _: event == 'socket.getaddrinfo' and os._exit(1))\n"
        f"from riffle.adapters.model.onnx import load; load({model_name!r})"
    )
    subprocess.run([sys.executable, "-P", "-c", script], env=os.environ, check=True)


def test_each_way_that_a_model_can_be_unusable_is_named(tmp_path):
    def refusal(name):
        with pytest.raises(ModelUnavailable) as raised:
            load(str(name))
        return str(raised.value)

    assert "does not exist" in refusal(tmp_path / "absent")
    assert "lacks ONNX weights" in refusal(tmp_path)
    (tmp_path / "model.onnx").write_text("damaged")
    assert "lacks tokenizer.json" in refusal(tmp_path)
    (tmp_path / "tokenizer.json").write_text("{")
    assert "cannot load" in refusal(tmp_path)
    assert "cannot download" in refusal("not a/valid/name")


def test_a_download_goes_through_a_socks_proxy(home, model_name):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(120)
        environment = {
            "HOME": str(home),
            "HF_ENDPOINT": "http://hub.invalid",
            "ALL_PROXY": f"socks5://127.0.0.1:{proxy.getsockname()[1]}",
        }
        code = f"from riffle.adapters.model.files import locate; locate({model_name!r})"
        with subprocess.Popen([sys.executable, "-Pc", code], env=environment) as download:
            with proxy.accept()[0] as connection:
                version = connection.recv(1)
            download.kill()
    assert version == b"\x05"
