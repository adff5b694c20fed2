import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.text.sections import MAX_CHARACTERS, markup_of, sections_of

GUIDES = {
    "markdown": "# Guide\n\nIntro.\n\n## Setup ##\n\n```sh\n# no title\n```\n\nUse\n---\nRun it.\n",
    "rst": "=====\nGuide\n=====\n\nIntro.\n\n.. _setup:\n\nSetup\n=====\n\n::\n\n   no title\n"
    "   --------\n\nUse\n===\nRun it.\n",
    "org": "#+TITLE: Guide\nIntro.\n* Setup\n#+begin_src\n* no title\n#+end_src\n* Use\nRun it.\n",
    "asciidoc": "= Guide\n\nIntro.\n\n[[setup]]\n== Setup\n----\n= no title\n----\n== Use\nRun it.",
    "text": "Guide\n=====\nIntro.\n\nSetup\n~~~~~\nno title\n\nUse\n~~~\nRun it.\n",
}


@pytest.mark.parametrize("markup", GUIDES)
def test_each_heading_starts_a_section_that_knows_its_trail(markup):
    intro, setup, use = sections_of(GUIDES[markup], markup)
    assert [intro.trail, setup.trail, use.trail] == [
        ("Guide",),
        ("Guide", "Setup"),
        ("Guide", "Use"),
    ]
    assert intro.text.endswith("Intro.")
    assert "no title" in setup.text
    assert use.text.endswith("Run it.")


def test_front_matter_and_a_bare_title_join_the_first_text():
    text = "---\ntags: [db]\n---\n\n# Notes\n\n## C#\n\nWe do not use it."
    (section,) = sections_of(text)
    assert (section.trail, section.text) == (("Notes", "C#"), text)


def test_titles_in_an_outline_stand_by_themselves():
    sections = sections_of("* TODO renew the domain\n* DONE rotate the keys\n", "org")
    assert [section.text for section in sections] == [
        "* TODO renew the domain",
        "* DONE rotate the keys",
    ]


def test_a_rule_under_a_list_is_no_heading():
    assert [section.trail for section in sections_of("- milk\n---\n- eggs")] == [()]


def test_a_long_section_is_cut_between_paragraphs():
    paragraphs = [f"Paragraph {number} " + "says a thing. " * 30 + "End." for number in range(9)]
    sections = sections_of("# Long\n\n" + "\n\n".join(paragraphs))
    assert len(sections) > 3
    assert all(part.text.endswith("End.") and part.trail == ("Long",) for part in sections)


def test_text_without_spaces_is_cut_between_sentences():
    sections = sections_of("データベースは火曜日に更新されます。" * 200)
    assert len(sections) > 2
    assert all(section.text.endswith("。") for section in sections)


@pytest.mark.parametrize(
    ("name", "markup"),
    [("os.rst.txt", "rst"), ("A.MD", "markdown"), ("README", "text"), ("main.py", None)],
)
def test_a_name_announces_its_markup(name, markup):
    assert markup_of(name) == markup


FRAGMENTS = ["\n", "\n\n", "# ", "* ", "== ", "===", "----", "```", ".. _a:", "word ", "é" * 700]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5)), st.sampled_from(list(GUIDES)))
def test_sections_hold_every_word_once_as_it_was_said(fragments, markup):
    text = "".join(fragments)
    sections = sections_of(text, markup)
    kept = "".join(section.text for section in sections)
    assert list(filter(str.isalnum, kept)) == list(filter(str.isalnum, text))
    for section in sections:
        assert len(section.text) <= MAX_CHARACTERS
        assert section.text in text
