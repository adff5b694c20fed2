from riffle.domain.watching.changed_lines import changed_lines


def test_removed_and_added_lines_come_in_the_order_of_the_file():
    before, after = "port = 80\nhost = a\ndebug = 1\n", "port = 8080\nhost = a\n\nuser = b\n"
    assert changed_lines(before, after) == "- port = 80\n+ port = 8080\n- debug = 1\n+ user = b"


def test_lines_that_only_moved_are_shown():
    assert changed_lines("a\nb\nc", "b\na\nc") == "+ b\n+ a"


def test_a_large_change_is_cut_at_a_line_within_two_kilobytes():
    shown = changed_lines("", "größe = 1\n" * 5000)
    assert 2000 < len(shown.encode()) <= 2048
    assert shown.endswith("+ größe = 1")
