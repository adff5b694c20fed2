import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.recurrence.comparison import compare
from riffle.domain.recurrence.words import LONGEST_READ

THRESHOLD = 0.85

DISAGREEING = [
    ("use uv instead of pip", "use pip instead of uv"),
    ("use uv instead of pip", "don't use uv, use pip"),
    ("prefer composition over inheritance", "prefer inheritance over composition"),
    ("We switched from Jenkins to Buildkite", "We switched from Buildkite to Jenkins"),
    ("Always squash commits", "Never squash commits"),
    ("Commit the lock file", "Don’t commit the lock file"),
    ("Commit the lock file", "dont commit the lock file"),
    ("Never merge without a review", "Merge without a review"),
    ("Enable telemetry in CI", "Disable telemetry in CI"),
    ("Debug mode is on by default", "Debug mode is off by default"),
    ("Enable caching and disable compression", "Disable caching and enable compression"),
    ("The API listens on port 8080", "The API listens on port 9090"),
    ("The dev server is at localhost:3000", "The dev server is at localhost:3001"),
    ("Python 3.11 is required", "Python 3.12 is required"),
    ("Service 7 listens on port 80", "Service 7 listens on port 81"),
    ("We require Python 3.1", "We require Python 3.10"),
    ("Indent with four spaces", "Indent with 2 spaces"),
    ("The timeout is 30 seconds", "The timeout is 30 minutes"),
    ("Backups run at 3am", "Backups run at 3 p.m."),
    ("Tokens last twenty-four hours", "Tokens last twenty hours"),
    ("Send alerts to #ops first", "Send alerts to #platform first"),
    ("The order queue is kafka", "The order queue is rabbitmq"),
    ("Set the retry count to 1", "Set the retry count to -1"),
    ("deploys go out on tuesdays", "deploys go out on thursdays"),
    ("It is safe to rerun the migration", "It is unsafe to rerun the migration"),
    ("Run the tests inside the container", "Run the tests outside the container"),
    ("Copy the data from staging to production", "Copy the data to staging from production"),
    ("Run the linter before the tests", "Before the linter, run the tests"),
    ("The gateway calls the auth service", "The auth service calls the gateway"),
    ("Use tabs for Go and spaces for Python", "Use spaces for Go and tabs for Python"),
    ("Alice owns the billing service", "The billing service is owned by Bob"),
    ("Ask Maria to review it", "Ask Mario to review it"),
    ("jobs are queued with celery", "jobs are queued with dramatiq"),
    ("Call getUserById first", "Call getUserByEmail first"),
    ("Delete it with git branch -d", "Delete it with git branch -D"),
    ("Compare values with ==", "Compare values with ==="),
    ("Deploy to the eu-prod cluster", "Deploy to the us-prod cluster"),
    ("周五要部署", "周五不要部署"),
]

AGREEING = [
    ("use uv instead of pip", "don't use pip, use uv"),
    ("use uv instead of pip", "No, prefer uv over pip"),
    ("Use uv instead of pip for installing packages", "Use uv for installing packages"),
    ("Never commit secrets", "Secrets must not be committed"),
    ("Never push to main", "Pushing to main is forbidden"),
    ("Don't forget to run the linter", "Always run the linter"),
    ("Never deploy without running the tests", "Run the tests before you deploy"),
    ("Never use pip, conda or poetry", "Never use poetry, pip or conda"),
    ("Use tabs for Go and spaces for Python", "Use spaces for Python and tabs for Go"),
    ("Run the migrations before starting the app", "Start the app after running the migrations"),
    ("Alice owns the billing service", "The billing service is owned by Alice"),
    ("Enable strict mode in TypeScript", "TypeScript strict mode should be enabled"),
    ("Indent with four spaces", "Indent with 4 spaces"),
    ("Workers must never log card numbers", "Card numbers must never be logged by workers"),
    ("Pin numpy to v1.26", "Pin numpy to 1.26"),
    ("The limit is 1,000 rows", "The limit is 1000 rows"),
    ("We use Postgres for the back end", "We use PostgreSQL for the backend"),
    ("Lint runs in CI", "Lint runs in continuous integration"),
    ("Move it from 30 seconds to 60 seconds", "Move it to 60 seconds from 30 seconds"),
    ("Never commit\r\nsecrets", "Never commit secrets"),
    ("Never\ncommit secrets", "Never commit secrets"),
    ("Meet at the café", "Meet at the cafe"),
]


@pytest.mark.parametrize(("first", "second"), DISAGREEING)
def test_close_statements_that_disagree_contradict(first, second):
    for comparison in (compare(first, second, 0.99), compare(second, first, 0.99)):
        assert comparison.contradicts(THRESHOLD)
        assert not comparison.restates(THRESHOLD)


@pytest.mark.parametrize(("first", "second"), AGREEING)
def test_another_wording_of_the_same_claim_restates(first, second):
    for comparison in (compare(first, second, 0.9), compare(second, first, 0.9)):
        assert comparison.restates(THRESHOLD)
        assert not comparison.contradicts(THRESHOLD)


def test_the_same_words_are_admitted_a_little_under_the_threshold():
    pair = ("Never commit secrets to the repository", "Secrets must never be committed to the repo")
    assert compare(*pair, 0.8).restates(THRESHOLD)
    assert not compare(*pair, 0.6).restates(THRESHOLD)
    assert not compare(*pair, 0.95).restates(0.99)


def test_a_further_claim_is_no_restatement():
    longer = "Run the tests, then publish the coverage report to the team dashboard"
    assert not compare("Run the tests", longer, 0.88).restates(THRESHOLD)


def test_one_other_noun_in_a_long_sentence_is_another_claim():
    rule = "Always validate the request {} in the orders endpoint of the public API"
    assert not compare(rule.format("body"), rule.format("headers"), 0.89).restates(THRESHOLD)


def test_an_added_count_is_another_claim():
    assert not compare("Tokens last an hour", "Tokens last two hours", 0.99).restates(THRESHOLD)


def test_a_distant_pair_contradicts_only_if_nothing_else_differs():
    api = "The API listens on port 8080"
    assert compare(api, "The API listens on port 9090", 0.7).contradicts(THRESHOLD)
    assert not compare(api, "The cache listens on port 9090", 0.7).contradicts(THRESHOLD)


def test_a_narrower_ban_does_not_contradict_a_rule():
    assert not compare("Run the tests", "Don't run the tests twice", 0.7).contradicts(THRESHOLD)


def test_texts_that_the_model_cannot_tell_apart_need_shared_words():
    assert not compare("ทดสอบก่อน", "ลบฐานข้อมูล", 0.98).restates(THRESHOLD)
    assert not compare("先备份数据库", "先删除数据库", 1.0).restates(THRESHOLD)


def test_long_statements_that_differ_past_what_is_read_are_not_linked():
    opening = "Keep the build green. " * (LONGEST_READ // 10)
    assert compare(opening + "Use uv.", opening + "Use uv.", 1.0).restates(THRESHOLD)
    assert not compare(opening + "Use uv.", opening + "Never use uv.", 1.0).restates(THRESHOLD)


WORDS = [
    "use",
    "not",
    "never",
    "instead",
    "of",
    "and",
    ",",
    ".",
    "-",
    "`",
    "3.1",
    "-d",
    "before",
    "to",
    "from",
    "A",
    "uv",
    "pip",
    "is",
    "enable",
    "\n",
    "不",
]
texts = st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join)


@given(texts, texts, st.floats(-1, 1.01))
def test_any_two_texts_get_at_most_one_verdict(first, second, cosine):
    comparison = compare(first, second, cosine)
    assert 0 <= comparison.closeness <= 1
    assert not (comparison.restates(THRESHOLD) and comparison.contradicts(THRESHOLD))


@given(texts)
def test_no_text_contradicts_itself(text):
    assert compare(text, text + " ", 1.0).conflict is None


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Service 7 deploys from branch release-7", "Service 81 deploys from branch release-81"),
        ("Worker 3 is restarted nightly", "Worker 4 is restarted nightly"),
        ("The billing service listens on port 8080", "The search service listens on port 9090"),
        ("svc-a deploys on Tuesdays", "svc-b deploys on Thursdays"),
        ("Tenant t17 has a limit of 40 seats", "Tenant t18 has a limit of 55 seats"),
        ("The owner of ticket 12 is Alice", "The owner of ticket 13 is Bob"),
        ("Deploy service 7 from branch release-7", "Deploy service 8 from branch release-8"),
    ],
)
def test_statements_about_different_things_neither_contradict_nor_restate(first, second):
    comparison = compare(first, second, 0.97)
    assert not comparison.contradicts(THRESHOLD)
    assert not comparison.restates(THRESHOLD)


def test_rival_tools_for_one_job_contradict_however_far_apart_the_model_puts_them():
    assert compare("Use pnpm for installs", "Use yarn for installs", 0.34).contradicts(THRESHOLD)
    assert not compare("Use pnpm for installs", "Use yarn for docs", 0.34).contradicts(THRESHOLD)
