def test_a_hit_shows_its_source_its_age_and_the_matching_words(riffle):
    riffle("remember", "padding " * 300 + "the zebra \x1b[31m crossing", "--project", "roads")
    shown = riffle("recall", "zebar", "crossing", "--explain")
    assert "user in roads · statement · just now" in shown.stdout
    assert "the zebra \\x1b[31m crossing" in shown.stdout
    assert "keywords +" in shown.stdout
    assert "“zebra” in place of “zebar”" in shown.stderr

    assert riffle.json("recall", "giraffe")["hits"] == []
    assert riffle("recall", "zebra", "--min-score", "2").returncode == 2


def test_a_flag_is_searched_for_after_two_dashes_and_the_error_says_so(riffle):
    riffle("remember", "Push with --force-with-lease")
    refused = riffle("recall", "--force-with-lease")
    assert (refused.returncode, "put `--` first" in refused.stderr) == (2, True)
    assert "Push with" in riffle("recall", "--", "--force-with-lease").stdout


def test_the_usual_forms_need_no_click_and_print_what_the_full_command_does(riffle):
    riffle("remember", "Déploys go out on Tuesdays", "--project", "shop")
    flags = "--limit", "3", "--project", "shop", "--min-score", "0.1", "--explain"
    quick = riffle("recall", "déploys", *flags, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "click" not in quick.stderr
    assert "Tuesdays" in quick.stdout
    assert quick.stdout == riffle("recall", "déploys", *flags, "--limit=3").stdout


def test_without_a_hit_it_says_so_and_lists_the_nearest(riffle):
    riffle("remember", "Deploys go out on Tuesdays")
    shown = riffle("recall", "is the canteen on the roof closed for lunch on Tuesdays").stdout
    assert shown.startswith("Nothing relevant. These come nearest")
    assert "Deploys go out on Tuesdays" in shown
