from riffle.adapters.logs import append_lines, log_files
from riffle.config.home import Home


def test_the_log_keeps_its_newest_lines_within_its_bounds(tmp_path):
    home = Home(tmp_path)
    home.create()
    for number in range(100):
        append_lines(home, b"%09d\n" % number, file_bytes=100, files=3)
    assert [path.stat().st_size for path in log_files(home)] == [100, 100, 100]
    kept = b"".join(path.read_bytes() for path in log_files(home))
    assert list(map(int, kept.split())) == list(range(70, 100))
