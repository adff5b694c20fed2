import pytest

from riffle.domain.text.shape import has_substance, ill_shaped, own_words


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("<task-notification>\nuse x instead of y\n</task-notification>\nRead it.", "machine"),
        ("Another Claude session sent a message:\n<agent-message>hi</agent-message>", "machine"),
        ("<system-reminder>Never use tabs</system-reminder>", "scaffolding"),
        ("<command-name>/clear</command-name>\n<command-args></command-args>", "scaffolding"),
        ('{"type": "tool_result", "content": "ok"}', "scaffolding"),
        ("[Request interrupted by user]", "scaffolding"),
        ("<riffle-context>\n- [m1] use uv instead of pip\n</riffle-context>", "Riffle"),
        (" \n", "empty"),
    ],
)
def test_what_no_person_wrote_is_named(text, reason):
    assert reason in ill_shaped(text)


@pytest.mark.parametrize(
    "text",
    [
        "<div> needs a role",
        "Hosts add a <system-reminder> tag to prompts",
        "<ide_opened_file>cart.py</ide_opened_file> use uv instead of pip",
    ],
)
def test_a_persons_words_are_well_shaped(text):
    assert ill_shaped(text) is None


def test_own_words_leave_out_what_was_pasted():
    assert own_words('fix <pasted_content id="1">\nx\n</pasted_content id="1">it') == "fix it"


def test_steering_has_no_substance():
    assert not has_substance("yes, go ahead")
    assert not has_substance("ok that looks good to me, please go ahead and commit it")
    assert has_substance("run the migrations before the integration tests")
    assert has_substance("数据库迁移必须在部署之前运行")
