"""What a file is worth to memory, told from its name and then from its text."""

import re

from ...messages.watching import FileKind, Reason
from ..text.sections import markup_of

# The file may be intact, so what was stored from it is kept.
INACCESSIBLE = frozenset({Reason.UNREADABLE, Reason.VANISHED})
# These count towards excluding a folder in a project. A checkout does not make `src/` noise.
NOISE = frozenset(Reason) - INACCESSIBLE - {Reason.BULK, Reason.UNCHANGED, Reason.DELETED}

MAX_FILE_BYTES = 5 * 1024 * 1024

_EXTENSIONS = {
    Reason.CREDENTIAL: """env pem key p12 pfx p8 ppk jks keystore keyring kdbx gpg asc ovpn keytab
        tfvars tfstate secret secrets token credentials""",
    Reason.SWAP: "swp swo swn swx swpx kate-swp",
    Reason.TEMPORARY: "tmp temp bak old orig rej part partial crdownload download save dpkg-new",
    Reason.LOCK: "lock lck lockb pid sock socket",
    Reason.JOURNAL: "journal wal shm",
    Reason.DATABASE: "db db3 sqlite sqlite3 vscdb ldb sst mdb rdb aof duckdb realm",
    Reason.CACHE: "cache pyc pyo tsbuildinfo elc zwc",
    Reason.LOG: "log out err trace jsonl ndjson hist history",
    Reason.GENERATED: "map snap lcov gcda gcno aux toc fls rmeta",
    Reason.BINARY: """png jpg jpeg gif webp avif heic ico icns bmp tiff psd svg pdf doc docx xls
        xlsx ppt pptx odt ods epub zip gz tgz bz2 xz zst lz4 7z rar tar jar war whl egg deb rpm
        dmg iso img o a so dylib dll exe lib rlib class wasm node bin dat pak blob mp3 mp4 m4a
        mov mkv avi wav flac ogg webm ttf otf woff woff2 eot onnx pt pth safetensors gguf npy
        npz pkl pickle parquet h5 mo dmp""",
}
_NAMES = {
    Reason.CREDENTIAL: """.envrc .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .s3cfg
        .git-credentials .dockercfg credentials kubeconfig auth.json .dev.vars""",
    Reason.SWAP: "4913",  # Vim writes it to test for permission
    Reason.LOCK: """lock lockfile singletonlock package-lock.json npm-shrinkwrap.json
        pnpm-lock.yaml go.sum packages.lock.json package.resolved""",
    Reason.DATABASE: "current cookies",
    Reason.CACHE: ".ds_store thumbs.db .eslintcache .stylelintcache cachedir.tag .coverage",
    Reason.LOG: "log log.txt .viminfo .lesshst .xsession-errors",
    Reason.GENERATED: "tags coverage.xml lcov.info compile_commands.json cmakecache.txt",
}
_BY_EXTENSION = {word: reason for reason, words in _EXTENSIONS.items() for word in words.split()}
_BY_NAME = {word: reason for reason, words in _NAMES.items() for word in words.split()}

_DATA = r"(?:json|ya?ml|toml|ini|conf|cfg|csv|xml|properties)"
_NAME_PATTERNS = {
    Reason.CREDENTIAL: rf"""\.env[.\-_].* | id_(?:rsa|dsa|ecdsa|ed25519)(?!.*\.md).*
        | \.?(?:secrets?|credentials?|passwords?|tokens?|api[-_]?keys?)\.(?:txt|{_DATA})
        | (?:client_secret|service[-_]account).*\.json
        | .*[._-](?:secrets?|credentials)\.{_DATA}""",
    Reason.SWAP: r"\.\#.* | \#.*\# | \..*\.sw[a-p]",
    Reason.TEMPORARY: r""".*~ | ~\$.* | \._.* | .*\.tmp[.\-_\d].* | \.tmp.* | .*___jb_\w+
        | (?:sed|tmp)(?=\w*\d)\w{6,8} | \.(?:goutputstream-|nfs|fuse_hidden|org\.chromium\.).*""",
    Reason.LOCK: r"\.~lock\..* | \.?lock[-.]\d+",
    Reason.JOURNAL: r".*-(?:journal|wal|shm)",
    Reason.DATABASE: r"manifest-\d+",
    Reason.CACHE: r"(?:data|f)_[0-9a-f]+ | [0-9a-f]{16,}(?:_\w)? | .*[-_.]cache(?:\.json)?",
    Reason.LOG: r".*\.log[.\-][\d.\-]+ | .*[._]history",
    Reason.MINIFIED: r".*[.-]min\.(?:m?js|css)",
    Reason.GENERATED: r""".*_pb2(?:_grpc)?\.pyi? | .*\.(?:pb\.(?:go|cc|h)|g\.dart|designer\.cs)
        | .*[._]generated\.\w+ | .*\.(?:bundle|chunk)\.(?:js|css)""",
}
_NAME_PATTERN = re.compile(
    "|".join(f"(?P<{reason.name}>{shape})" for reason, shape in _NAME_PATTERNS.items()),
    re.VERBOSE | re.DOTALL,
)
# Named like prose, but read by programs.
_SETTINGS_AS_TEXT = re.compile(r"(?:.*requirements.*|constraints.*|cmakelists|robots)\.txt")

_PRIVATE_KEY = re.compile(r"\s*(?:-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File-)")
_GENERATED_NOTICE = re.compile(
    r"@generated|generated\b.*\bdo not (?:edit|modify)|do not edit\b.*generated"
    r"|file (?:is|was) auto(?:matically |-)?generated",
    re.IGNORECASE,
)
# In prose `#` starts a title and `*` an item, and either may well speak of generated files.
_COMMENT_MARKS = {
    FileKind.DOCUMENT: ("<!--", "//", ".. "),
    FileKind.SOURCE: ("<!--", "//", "#", "/*", "*", "--", ";", '"""'),
}
_LOG_LINE = re.compile(r"\W?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )\d\d:\d\d:\d\d")


def kind_of(name: str) -> FileKind | Reason:
    """What a file of this name is, or why it is not worth opening."""
    name = name.lower()
    _, dot, extension = name.rpartition(".")
    if reason := _BY_NAME.get(name) or (dot and _BY_EXTENSION.get(extension)):
        return reason
    if (found := _NAME_PATTERN.fullmatch(name)) and found.lastgroup:
        return Reason[found.lastgroup]
    if markup_of(name) and not _SETTINGS_AS_TEXT.fullmatch(name):
        return FileKind.DOCUMENT
    return FileKind.SOURCE


def reason_to_reject(text: str, name: str, kind: FileKind) -> Reason | None:
    """Why the content of a file is rejected, if it is."""
    if not text.strip():
        return Reason.EMPTY
    if _PRIVATE_KEY.match(text):
        return Reason.CREDENTIAL
    head = [line[:200] for line in text[:8192].split("\n") if line.strip()]
    comments = (line for line in head[:5] if line.lstrip().startswith(_COMMENT_MARKS[kind]))
    if any(map(_GENERATED_NOTICE.search, comments)):
        return Reason.GENERATED
    if kind is FileKind.SOURCE and len(text) > 1000 * (text.count("\n") + 1):
        return Reason.MINIFIED
    # A person's diary has dates too, but it is marked up, or it does not count seconds.
    stamped = sum(bool(_LOG_LINE.match(line)) for line in head)
    if markup_of(name) in (None, "text") and stamped >= max(3, len(head) * 0.8):
        return Reason.LOG
    return None
