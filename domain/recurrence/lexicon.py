"""The English word lists that statements are parsed and compared with."""

from ..learning.tables import words


def _groups(text: str) -> tuple[tuple[str, ...], ...]:
    """One group for each line, or each part of a line between semicolons."""
    parts = (part.split() for part in text.replace(";", "\n").splitlines())
    return tuple(tuple(part) for part in parts if part)


# Grammar, emphasis and politeness: two statements may differ in these and still say one thing.
FILLER = words("""
    a an the this that these those some any each every all both another such there here
    i me my we us our ours you your he him his she her it its they them their itself themselves
    am is are was were be been being do does did done doing has have had having get gets got
    will would shall should must can could may might ought let lets gonna
    who whom whose which what where how as of also too very really just still again ever already
    always please kindly remember reminder note fyi btw ok okay sure actually currently now
    however s t d ll re ve m
""")

# Prepositions and conjunctions: no subject matter, but they give their neighbours a role.
LINKS = words("""
    to from into onto in on at by for with within via through over under than about against
    across along around among between during per near up down out off inside outside above below
    behind beside toward towards upon before after until unless when whenever while if once
    because since so then but and or nor
""")

DETERMINERS = words("a an the this that these those some any each every all my our your its their")
AUXILIARIES = words("""
    am is are was were be do does did has have had will would shall should must can could may might
    need
""")

# Negates only the phrase that follows it: "uv instead of pip for installs" is still for installs.
SETS_ASIDE = words("instead without except")

# Negates the rest of its clause.
NEGATIONS = SETS_ASIDE | words("""
    not no never none nobody nothing nowhere neither rarely seldom avoid avoids avoiding skip
    skips refrain forget
    nicht kein keine keinen nie niemals pas jamais nunca nao non niet nooit не нет никогда
    不 没 沒 别 別 勿 禁 无 無
""")

# Negates its whole clause, wherever it stands, and otherwise means the word it maps to.
REVERSES = {
    word: positive
    for positive, *negatives in _groups("""
        enable disable disables disabled disabling deactivate deactivated
        allow disallow disallowed forbid forbids forbidden prohibit prohibited ban banned
        include exclude excludes excluded excluding
        require optional unnecessary
        use deprecated discouraged
    """)
    for word in negatives
}

# A clause that starts with one of these stands by itself, even after a negation and a comma.
COMMANDS = words("""
    use prefer always never do only just keep run enable disable allow avoid we i you it please
""")

# What follows one of these is a choice among named things, even in lower case.
CHOOSES = words("use uses using used prefer choose pick install named called")

# The verbs that instructions start with, which would otherwise pass for names.
VERBS = words("""
    add apply ask build call check clean clear close commit configure copy create define delete
    deploy document drop edit enforce ensure execute fetch fix follow format generate handle
    install keep launch limit lint load log maintain make manage merge move name open pass pin
    place prefer publish pull push put raise read release remove rename reset restart retain retry
    return review rotate run save send set ship sort squash start stop store tag test throw treat
    try update upgrade use validate verify wait wrap write
""")

# Phrases, and the single words that they are rewritten to before parsing.
PHRASES = {
    r"\b(?:can'?t|cannot|won'?t|shan'?t|ain'?t)\b": "do not",
    r"\b(do|does|did|is|are|was|were|has|have|had|should|would|could|must|need)n'?t\b": r"\1 not",
    r"\binstead\b(?! of\b)": "",
    r"\b(?:instead of|rather than|in place of|as opposed to|in preference to)\b": "instead",
    r"\b(prefer\w*|favou?r\w*|choose|chose|pick\w*)\b([^,;]{1,60}?) over\b": r"use \2 instead",
    r"\b(prefer\w*) (?!to\b)(\S{1,40}) to\b": r"use \2 instead",
    r"\b(?:switch|migrat|mov)\w* (?:away )?from (\S{1,40}) to\b": r"instead \1 use",
    r"\breplace (\S{1,40}) (?:with|by)\b": r"instead \1 use",
    r"\b(?:no longer|(?:stop|stopped|quit)(?= \w+ing\b)|(?:stay|keep) away from)": "not",
    r"\bno[ -]one\b": "nobody",
    r"\bnot only\b|\bno matter\b|\b(?:make|be) sure\b|\bfrom now on\b|\bgoing forward\b": "",
    r"\bkeep in mind\b|\bas i (?:said|told you)\b|\b(?:have|has|needs?) to\b": "",
    r"\b(?:in|for|on) (?:this|our) (?:project|repo|repository|codebase)\b|\bas a rule\b": "",
    r"^\W*(?:no|nope)\s*[,.!:]": "",
    r"\b(?:turn|switch)\w* off\b|\bis off\b(?= by\b|\W*$| in\b| for\b)": "disable",
    r"\b(?:turn|switch)\w* on\b|\bis on\b(?= by\b|\W*$| in\b| for\b)": "enable",
    r"\b(?:at least|no (?:less|fewer) than)\b|>=": " minimum ",
    r"\b(?:at most|no more than)\b|<=": " maximum ",
    r"\bprior to\b|\bahead of\b": "before",
    r"(?<=\d) ?a\.?m\b": " morning",
    r"(?<=\d) ?p\.?m\b": " afternoon",
    r"\bfar (?:away )?(?:from|to)\b": "not near",
    r"\b(?:close|next) to\b": "near",
    r"\bprs?\b": "pull request",
    r"%|\bper cent\b": " percent ",
}

# A number after one of these is its value, and not the label of one among many.
MEASURES = words("port version python node java go ruby php postgres limit timeout minimum maximum")

NUMBERS = {
    word: str(value)
    for names, values in (
        ("zero one two three four five six seven eight nine ten eleven twelve", range(13)),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(13, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety hundred", range(20, 101, 10)),
        ("twice thrice", (2, 3)),
    )
    for word, value in zip(names.split(), values, strict=True)
}

# Abbreviations and other spellings, each group led by the form that stands for it.
SPELLINGS = _groups("""
    repository repo; database db; configuration config; documentation docs; application app
    dependency deps; environment env; production prod; development dev; postgres postgresql
    kubernetes k8s; javascript js; typescript ts; mongodb mongo; argument args; parameter params
    variable vars; library lib; specification spec; information info; administrator admin
    maximum max; minimum min; second sec; minute mins; hour hr; millisecond ms; gigabyte gb gib
    megabyte mb mib; kilobyte kb kib; sync synchronous; async asynchronous
    monday mon; tuesday tue tues; wednesday wed; thursday thu thurs; friday fri; january jan
    february feb; august aug; september sep sept; october oct; november nov; december dec
    gray grey; color colour; center centre; behavior behaviour; license licence
    automatic automatically
""")

# At most one word of a group can be true of the same thing.
ALTERNATIVES = _groups("""
    monday tuesday wednesday thursday friday saturday sunday weekend weekday
    january february march april june july august september october november december
    morning noon afternoon evening night midnight; hourly daily nightly weekly monthly yearly
    millisecond second minute hour day week month year; byte kilobyte megabyte gigabyte
    thousand million billion; first second third fourth last; today tomorrow yesterday
    true false; yes no; minimum maximum; more less fewer; increase decrease; high low medium
    higher lower; upper lower; uppercase lowercase; newer older; newest oldest; new old
    ascending descending; left right; top bottom; north south east west; front back
    big small; long short; fast slow; early late; hot cold; light dark; full empty; good bad
    open close; start stop end; add remove keep; accept reject; allow deny block; show hide
    pass fail; succeed fail; work break; hit miss; clean dirty; commit ignore; attach detach
    win lose; day night; wet dry; young old; near far; enter exit; walk run; sit lie stand
    rise fall; buy sell; push pull; read write; import export; upload download; input output
    encode decode; upgrade downgrade; same different; public private; utc local
    internal external; local remote global; indoors outdoors; online offline
    manual automatic; sync async; static dynamic; strict loose; single double; absolute relative
    parallel serial sequential; client server; frontend backend; primary replica secondary
    major minor patch; debug info warning error; production staging development
    main master develop trunk; merge rebase squash; tab space; http https; tcp udp
    black white red green blue yellow orange purple pink brown gray; man woman; boy girl
    pip uv poetry conda pipenv pdm; npm yarn pnpm bun; pytest unittest nose; jest vitest mocha
    postgres mysql sqlite mariadb mongodb; redis memcached; docker podman; nginx apache caddy
    python ruby rust java kotlin javascript typescript; react vue angular svelte
    english german french spanish portuguese italian dutch russian chinese japanese korean
    json yaml toml xml csv; linux macos windows; aws gcp azure; github gitlab bitbucket
    bash zsh fish; gcc clang; maven gradle; webpack vite; trio asyncio; django flask fastapi
""")

# Prepositions that exclude each other before the same word: "inside the container", "outside" it.
OPPOSITE_LINKS = _groups("""
    up down; on off; onto off; in out; into out; inside outside; above below; over under; to from
    into from
""")

# What may be left of two stems beyond their common root, if they are forms of one word.
DERIVATIONS = {
    "",
    *_groups("ion ation ment er or al an ian n en ic it iv es ish abl anc enc ur a e y istan")[0],
}

REVERSING_PREFIXES = ("un", "in", "im", "ir", "il", "dis", "non", "de")
