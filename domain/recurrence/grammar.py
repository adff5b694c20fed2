"""The words whose part in a sentence decides what the sentence claims."""

from .thesaurus import groups


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Grammar, emphasis and politeness: two statements may differ in these and still say one thing.
FILLER = _words("""
    a an the this that these those some any each every all both another such there here
    i me my we us our ours you your he him his she her it its they them their itself themselves
    am is are was were be been being do does did done doing has have had having get gets got
    will would shall should must can could may might ought let lets gonna
    who whom whose which what where how as of also too very really just still again ever already
    always please kindly remember reminder note fyi btw ok okay sure actually currently now
    however s t d ll re ve m
""")

# These carry no subject matter, but they give their neighbours a role.
LINKS = _words("""
    to from into onto in on at by for with within via through over under than about against
    across along around among between during per near up down out off inside outside above below
    behind beside toward towards upon before after until unless when whenever while if once
    because since so then but and or nor
""")

DETERMINERS = _words("a an the this that these those some any each every all my our your its their")
AUXILIARIES = _words("""
    am is are was were be do does did has have had will would shall should must can could may might
    need
""")

# Denies only the phrase that follows it: "uv instead of pip for installs" is still for installs.
SETS_ASIDE = _words("instead without except")

# Denies the rest of its clause.
DENIES = SETS_ASIDE | _words("""
    not no never none nobody nothing nowhere neither rarely seldom avoid avoids avoiding skip
    skips refrain forget
    nicht kein keine keinen nie niemals pas jamais nunca nao non niet nooit не нет никогда
    不 没 沒 别 別 勿 禁 无 無
""")

# Denies its whole clause, wherever it stands, and otherwise means the word it maps to.
REVERSES = {
    word: positive
    for positive, *words in groups("""
        enable disable disables disabled disabling deactivate deactivated
        allow disallow disallowed forbid forbids forbidden prohibit prohibited ban banned
        include exclude excludes excluded excluding
        require optional unnecessary
        use deprecated discouraged
    """)
    for word in words
}

# A clause that starts with one of these stands by itself, even after a denial and a comma.
COMMANDS = _words("""
    use prefer always never do only just keep run enable disable allow avoid we i you it please
""")

# What follows one of these is a choice among named things, even in lower case.
CHOOSES = _words("use uses using used prefer choose pick install named called")

# The verbs that instructions start with, which would otherwise pass for names.
VERBS = _words("""
    add apply ask build call check clean clear close commit configure copy create define delete
    deploy document drop edit enforce ensure execute fetch fix follow format generate handle
    install keep launch limit lint load log maintain make manage merge move name open pass pin
    place prefer publish pull push put raise read release remove rename reset restart retain retry
    return review rotate run save send set ship sort squash start stop store tag test throw treat
    try update upgrade use validate verify wait wrap write
""")

# Said in several words, meant as one.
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

NUMBERS = {
    word: str(value)
    for words, values in (
        ("zero one two three four five six seven eight nine ten eleven twelve", range(13)),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(13, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety hundred", range(20, 101, 10)),
        ("twice thrice", (2, 3)),
    )
    for word, value in zip(words.split(), values, strict=True)
}
