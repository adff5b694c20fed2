"""Tells what a person wrote from what a tool, a host or Riffle itself put in its place."""

import re

CONTEXT_TAG = "riffle-context"
"""Wraps everything that Riffle hands to an agent, so that none of it is learned back."""

_SCAFFOLDING = "tool scaffolding"
_MACHINE = "a machine-written prompt"
_OWN = "Riffle's own injected context"

# Hosts wrap what they add to a conversation in these tags.
_TAGS = {
    CONTEXT_TAG: _OWN,
    **dict.fromkeys(
        (
            *("task-notification", "agent-message", "cross-session-message", "teammate-message"),
            *("scheduled-task", "subagent_notification", "tick", "goal", "turn_aborted"),
        ),
        _MACHINE,
    ),
    **dict.fromkeys(
        (
            *("system-reminder", "system_reminder", "session-start-hook", "hook_context"),
            *("user-prompt-submit-hook", "command-name", "command-message", "command-args"),
            *("local-command-stdout", "local-command-stderr", "local-command-caveat"),
            *("bash-input", "bash-stdout", "bash-stderr", "user_shell_command"),
            *("ide_opened_file", "ide_selection", "ide_diagnostics", "pasted_content"),
            *("environment_context", "environment_details", "user_instructions"),
            *("untrusted_context", "session_context", "additional_data", "attached_files"),
            *("tool_use", "tool_use_id", "tool_use_error", "tool_call", "tool_result"),
            *("function_calls", "function_results", "persisted-output"),
        ),
        _SCAFFOLDING,
    ),
}
_OPENING_TAG = re.compile(rf"<({'|'.join(_TAGS)})(?=[\s>/]|$)")

_OPENINGS = {
    _MACHINE: re.compile(
        r"Another Claude session sent a message"
        r"|This session is being continued from a previous conversation"
        r"|Caveat: The messages below were generated"
        r"|Your task is to create a detailed summary of the conversation"
        r"|You are (?:an?|the) [\w -]{0,60}(?:assistant|agent|model|summari[sz]er)\b"
        r"|# AGENTS\.md instructions"
        r"|Base directory for this skill:"
        r"|\[SYSTEM\b"
    ),
    _SCAFFOLDING: re.compile(
        r"\[Request interrupted by user"
        r"|\w{1,30}(?::\w{1,30})? hook (?:feedback|success|error|additional context)\b"
        r"|Tool (?:loaded|ran without output)"
        r"|API Error: "
        r"|[{\[]\s*\{?\s*\"[\w-]{1,60}\"\s*:"
    ),
}

_WORD = re.compile(r"[^\W_]+(?:['’_./-][^\W_]+)*")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]")
_STEERING = frozenset(
    """
    a again agree ahead all alright also an and approve approved are awesome be can carry check
    commit continue cool could did do does done fine finish first fix for from go going good got
    great have here i in is it it's its just keep left let let's lets lgtm like look looks me more
    much next nice no nope not now of off ok okay on once one perfect please proceed push ready
    rest retry right run same see ship so sounds start step still stop sure thank thanks that
    that's the them then there these this those time to too try up very want was we well were what
    when where with work working works would yeah yep yes you your
    """.split()  # noqa: SIM905
)


def ill_shaped(text: str) -> str | None:
    """Why `text` is not somebody's own words, or None when it is."""
    text = text.strip()
    if not text:
        return "empty text"
    if opening := _OPENING_TAG.match(text):
        reason = _TAGS[opening[1]]
        if reason is _MACHINE or not own_words(text):
            return reason
    return next((why for why, start in _OPENINGS.items() if start.match(text)), None)


def own_words(text: str) -> str:
    """`text` without the tagged blocks that a host or Riffle wrapped around or pasted into it."""
    kept, position = [], 0
    while opening := _OPENING_TAG.search(text, position):
        kept.append(text[position : opening.start()])
        closing = text.find(f"</{opening[1]}", opening.end())
        if closing < 0:
            # A tag in the middle of a line that nothing closes is only being talked about.
            if opening.start() and text[opening.start() - 1] != "\n":
                position = opening.start()
                break
            return "".join(kept).strip()
        position = text.find(">", closing) + 1 or len(text)
    return "".join([*kept, text[position:]]).strip()


def has_substance(text: str) -> bool:
    """Whether `text` says something by itself, as "yes, go ahead" does not."""
    said, telling = _word_counts(text)
    return said > 5 and telling >= 2


def only_steers(text: str) -> bool:
    """Whether `text` names no subject at all."""
    return not _word_counts(text)[1]


def _word_counts(text: str) -> tuple[int, int]:
    """How many words it has, and how many of them do more than steer a conversation."""
    words = _WORD.findall(text[:2000].lower().replace("’", "'"))
    # Scripts without spaces run to about two characters a word.
    unspaced = len(_UNSPACED.findall(text[:2000])) // 2
    return len(words) + unspaced, sum(word not in _STEERING for word in words) + unspaced
