"""Every secret here is put together at run time, so that no scanner takes it for a real one."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.text.redaction import redact, redact_data

MIXED, HEX, UPPER = "aB3dE5gH7j" * 9, "0a1b2c3d" * 9, "A2B3C4D5" * 9
TOKENS = [
    *("AKIA" + UPPER[:16], "ASIA" + UPPER[:16], "AIza" + MIXED[:35], "ya29." + MIXED),
    *("ghp_" + MIXED[:36], "ghs_" + MIXED[:36], "github_pat_" + MIXED[:82], "glpat-" + MIXED[:20]),
    *("sk-" + MIXED[:48], "sk-proj-" + MIXED, "sk-ant-api03-" + MIXED, "hf_" + MIXED[:34]),
    *("sk_live_" + MIXED[:24], "rk_test_" + MIXED[:24], "whsec_" + MIXED[:32], "gsk_" + MIXED[:52]),
    *("xoxb-" + "123456789012-" + MIXED[:24], "xapp-1-" + MIXED, "npm_" + MIXED[:36]),
    *("pypi-AgEI" + MIXED, "dckr_pat_" + MIXED[:27], f"SG.{MIXED[:22]}.{MIXED[:43]}"),
    *(
        "SK" + HEX[:32],
        "dop_v1_" + HEX[:64],
        "shpat_" + HEX[:32],
        "hvs." + MIXED,
        "dapi" + HEX[:32],
    ),
    *(f"eyJ{MIXED[:20]}.eyJ{MIXED[:40]}.{MIXED[:43]}", "123456789:AA" + MIXED[:33]),
    *("AGE-SECRET-KEY-1" + UPPER[:58], "tskey-auth-" + MIXED[:30], "lin_api_" + MIXED[:40]),
    *("ABSK" + MIXED + MIXED, "abc8Q~" + MIXED[:34], f"{MIXED[:14]}.atlasv1.{MIXED[:67]}"),
    *("HRKU-AA" + MIXED[:58], "ops_eyJ" + MIXED, "pul-" + HEX[:40], "fo1_" + MIXED[:43]),
]
FRAMES = [
    "postgres://app:{}@db.internal/shop",
    "redis://:{}@cache:6379",
    "https://u:{}@host/x.git",
    "DB_PASSWORD={} make run",
    "export API_KEY='{}'",
    'export GITHUB_TOKEN="{}"',
    "PGPASSWORD={} psql",
    "aws_secret_access_key = {}",
    '{{"client_secret": "{}", "a": 1}}',
    "  password: {}\n  port: 1",
    "apiKey: '{}',",
    "Server=db;Pwd={}",
    "AccountKey={}",
    "//registry/:_authToken={}",
    "SECRET_KEY_BASE={}",
    "SECRET_KEY = b'{} and more'",
    "deploy --token {} --fast",
    "deploy --db-password={}",
    "deploy --api-key {}",
    "mysql -u root -p{} shop",
    "curl -u admin:{} localhost",
    "sshpass -p {} ssh host",
    "docker login -u me -p {}",
    "redis-cli -a {} ping",
    "Authorization: Bearer {}",
    "-H 'Authorization: Basic {}'",
    "X-Api-Key: {}",
    "Cookie: a=1; sid={}",
    "ALTER USER app PASSWORD '{}';",
    "GET /a?access_token={}",
    "the staging password is {}",
    'body "{{\\"password\\": \\"{}\\"}}"',
    "machine host login me password {}",
    "echo  x; echo {} | docker login --password-stdin",
    "echo -n '{}' | sudo -S true",
    "openssl enc -pass pass:{}",
    "htpasswd -b users ana {}",
    "gh secret set DEPLOY --body {}",
    "STRIPE_KEY={}",
    "net user backup {} /add",
    "snmpwalk -v2c -c {} host",
    "Das Passwort ist {}",
    "riffle forget --matching '{}'",
    "<db><password>{}</password></db>",
    "- name: DB_PASSWORD\n  value: {}",
    "found: \x1b[1mpassword\x1b[0m={}",
    "https://0123456789{}@host/x.git",
    "the password for staging is {}",
    "TOKEN={0} failed: {0} was refused",
]
LOOK_ALIKES = [
    "commit " + HEX[:40],
    "sha256:" + HEX[:64],
    "550e8400-e29b-41d4-a716-446655440000",
    "max_tokens=4096",
    "token = get_token(request)",
    "password: str",
    "PASSWORD=$DB_PASSWORD",
    "token: ${{ secrets.TOKEN }}",
    "api_key = os.environ['KEY']",
    "def login(user, password=None):",
    "SyntaxError: Unexpected token: expected a name",
    "pass the --token flag to it",
    "PWD=/srv/shop",
    "git@host.example:team/shop.git",
    "https://host.example:8443/@team/page",
    "ssh://git@host/x",
    "the password is stored in the vault",
    "sk-learn-style-estimators-everywhere",
    "mkdir -p build",
    "docker run -p 8080:80 web",
    "task-abcdefghijklmnopqrstuvwxyz012345",
    "if token == other:",
    "docker login --password-stdin",
    "mysql -p shop",
    "Bearer authentication is used",
    "a_secret_key",
    "FATAL: password authentication failed for user",
    "def f(self, token): self.token = token",
    "Rotate the API key: it expires soon",
    "tests/test_token.py::test_secret PASSED",
    "SORT_KEY=created_at",
    "echo $TOKEN | docker login --password-stdin",
    "\x1b[31mno secret here\x1b[0m",
    "mongo -p 27017:27017",
    "max_token = 4096",
    "git switch sk-1234-fix-the-login-redirect",
    "  id-token: write",
    "the login key is a secp256k1 key, hashed with sha256",
    "fixed the login in " + HEX[:40],
    "auth failed for request id " + MIXED[:20],
    "let private_key = vec![0u8; 32];",
    "expect(first.privateKey).toEqual(second2.privateKey);",
    "Authorization: Bearer YOUR_TOKEN",
    "password: 'Enter your password'",
    "the token is read in src/auth/v2.ts:404-410",
    "postgresql://user:password@localhost/shop",
    "the token is read by decodeBase64",
    "docker run -u app -p 8080:80 web",
    "PASSWORD_FILE=/run/secrets/db1",
]


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_known_by_its_format(token):
    assert redact(f"it said ({token}) and left") == "it said ([redacted]) and left"


@pytest.mark.parametrize("frame", FRAMES)
def test_a_secret_is_known_by_its_place(frame):
    redacted = redact(frame.format("Tr0ub4dor" + "x3"))
    assert "Tr0ub4dor" not in redacted
    assert redacted[:6] == frame.format("")[:6]
    assert redact(redacted) == redacted


def test_a_secret_is_known_in_any_syntax():
    places = json.loads(Path(__file__).with_name("secret_places.json").read_bytes())
    random = ["q7Zk2LmX9" + "pRt4Vw8", HEX[:32]]
    values = {
        "any password": [*random, "hunter2" + "go", "MapleFox" + "49"],
        "random values only": random,
    }
    leaks = [
        (place, value)
        for kind in places
        for place in places[kind]
        for value in values[kind]
        if value in redact(place.replace("@@", value, 1))
    ]
    assert leaks == []


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("wget --password={} host", "CorrectHorse"),
        ("cqlsh -u app -p {} host", "maple_Stone" + "42"),
        ("try the password {}, then", "maple-stone" + "42"),
        ("our signing secret is {}", HEX[:64]),
        ("doctl auth init -t {}", HEX[:64]),
        ("secret_key: {}", f"/{MIXED[:9]}abc{MIXED[:30]}="),
        ("Server=db;Pwd={};", "CorrectHorse"),
        ("use {} as the password for staging", "Maple-Stone" + "3045!"),
        ("secrets:\n  stripe:\n    live: {}", MIXED[:30]),
    ],
)
def test_a_surer_place_or_a_stronger_value_is_enough(frame, secret):
    assert secret not in redact(frame.format(secret))


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_a_look_alike_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("password", ["p@ss:word", "a/b+c", "hunter"])
def test_a_password_in_a_url_goes_whole(password):
    assert redact(f"amqp://app:{password}@queue/v") == "amqp://app:[redacted]@queue/v"


@pytest.mark.parametrize("password", ["Xy7(k9", "Abc[12]x", "pass", "p", "a,b;c"])
def test_an_assigned_password_goes_whatever_it_looks_like(password):
    assert redact(f"DB_PASSWORD={password} make") == "DB_PASSWORD=[redacted] make"


def test_a_private_key_goes_even_when_cut_short():
    begin, end = (f"-----{edge} OPENSSH PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
    assert redact(f"a\n{begin}\n{MIXED}\n{end}\nb") == "a\n[redacted]\nb"
    assert MIXED not in redact(f"a\n{begin}\n{MIXED}\n{MIXED}")
    assert MIXED not in redact(f"[900 characters truncated]\n{MIXED}\n{MIXED}\nAb==\n{end}")
    assert redact(f"A key opens with {begin}, as here.").endswith(", as here.")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a<private>b\nc</private>d", "ad"),
        ("a<PRIVATE>b<private>c</private>d</private>e", "ae"),
        ("a<private>b", "a"),
    ],
)
def test_private_spans_are_dropped(text, left):
    assert redact(text) == left


def test_data_is_redacted_by_value_and_by_name():
    data = {"env": {"DB_PASSWORD": "hunter"}, "args": [TOKENS[0], 5], "max_tokens": "9"}
    assert redact_data(data) == {
        "env": {"DB_PASSWORD": "[redacted]"},
        "args": ["[redacted]", 5],
        "max_tokens": "9",
    }


def test_a_command_given_as_a_list_is_redacted_as_a_line():
    assert redact_data(["psql", "--password", "hunter"]) == ["psql", "--password", "[redacted]"]


def test_a_password_that_is_a_word_goes_only_where_it_is_one():
    assert redact("postgres://app:postgres@db") == "postgres://app:[redacted]@db"


@given(st.text(), st.sampled_from(TOKENS), st.text())
def test_a_token_goes_whatever_stands_around_it(before, token, after):
    assert token not in redact(f"{before} {token} {after}")
