"""Which words mean the same, and which exclude each other."""


def groups(text: str) -> tuple[tuple[str, ...], ...]:
    """One group for each line, or each part of a line between semicolons."""
    parts = (part.split() for part in text.replace(";", "\n").splitlines())
    return tuple(tuple(part) for part in parts if part)


_IRREGULAR = """
    come came; see saw seen; know knew known; pay paid; meet met; lead led; throw threw thrown
    catch caught; bring brought; think thought; fly flew flown; write wrote written; build built
    make made; go went gone goes going; send sent; take took taken; give gave given; hold held
    find found; sit sat; stand stood; eat ate eaten; ride rode ridden; fall fell fallen; run ran
    rise rose risen; break broke broken; choose chose chosen; win won; lose lost; sell sold
    drive drove driven; draw drew drawn; grow grew grown; wear wore worn; sleep slept asleep
    spend spent; freeze froze frozen; hide hid hidden; sing sang sung; seek sought; feed fed
    agree agreed; tie tied; control controlled; cancel cancelled; label labelled
    die died dying dead death; lie lying lay; man men; woman women lady; foot feet; index indices
"""

_SHORT_FORMS = """
    repository repo; database db; configuration config; documentation docs; application app
    dependency deps; environment env; production prod; development dev; postgres postgresql
    kubernetes k8s; javascript js; typescript ts; mongodb mongo; argument args; parameter params
    variable vars; library lib; specification spec; information info; administrator admin
    maximum max; minimum min; second sec; minute mins; hour hr; millisecond ms; gigabyte gb gib
    megabyte mb mib; kilobyte kb kib; sync synchronous; async asynchronous; television tv
    monday mon; tuesday tue tues; wednesday wed; thursday thu thurs; friday fri; january jan
    february feb; august aug; september sep sept; october oct; november nov; december dec
    gray grey; color colour; center centre; behavior behaviour; license licence
    automatic automatically
"""

_SYNONYMS = """
    use using used prefer utilize utilise; run execute invoke; keep kept store save retain
    allow permit; require need mandatory necessary; enable activate; remove delete erase wipe
    clear flush purge; start begin began begun launch; end finish; stop halt cease; close shut
    fix repair mend; check verify validate; show shown display; change modify edit alter
    create generate produce; fetch retrieve obtain; increase raise boost; decrease reduce
    help assist aid; try attempt; buy bought purchase; say said tell told announce; ask request
    answer reply respond; talk speak spoke spoken; look watch stare gaze; put place; cut slice chop
    jump leap hop; hit strike struck; mix stir blend; throw toss; choose pick select; join connect
    approve endorse; reject refuse decline; quit resign; arrest detain; injure hurt wound
    fight fought battle clash; examine inspect; live reside; shout yell; stay remain; seem appear
    big large huge giant; small little tiny; fast quick rapid; hard difficult; easy simple
    whole entire; several multiple; correct accurate; ill sick; old elderly; outdoors outdoor
    person people human someone somebody; child children kid; man guy; baby infant; dog puppy
    cat kitten; car automobile; bike bicycle; plane airplane aeroplane aircraft; boat ship
    road street; sea ocean; sofa couch; shop market; company firm; job task
    picture photo photograph image; film movie; folder directory dir; error mistake; problem issue
    bug defect; method approach; goal aim; rule policy; deploy deployment; explosion blast
"""

# Each word of a group counts as the group's first.
SAME = groups(_IRREGULAR + _SHORT_FORMS + _SYNONYMS)

# At most one word of a group can be true of the same thing.
RIVALS = groups("""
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
    json yaml toml xml csv; linux macos windows; aws gcp azure; github gitlab bitbucket
    bash zsh fish; gcc clang; maven gradle; webpack vite; trio asyncio; django flask fastapi
""")

# Links that exclude each other before the same word: "inside the container", "outside" it.
RIVAL_LINKS = groups("""
    up down; on off; onto off; in out; into out; inside outside; above below; over under; to from
    into from
""")

# What may be left of two stems beyond their common root, if they are forms of one word.
DERIVATIONS = {
    "",
    *groups("ion ation ment er or al an ian n en ic it iv es ish abl anc enc ur a e y istan")[0],
}

REVERSING_PREFIXES = ("un", "in", "im", "ir", "il", "dis", "non", "de")
