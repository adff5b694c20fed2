"""Importance from 0 to 100, as a weighted sum of parts that a person can inspect."""

from msgspec.structs import asdict, replace

from ...config.settings import GateSettings, ImportanceSettings
from ...messages.learning import CallResult, ImportanceParts, KnownFailure, Purpose, ResultKind
from .lessons import chance_of, features

_LEAST_ACTIONABLE = 0.4
_SEVERITY_OF_A_LESSON = 0.3  # added, since it will cost its time again
_MOST_SEVERE_FAILURE = 0.8
_SEVERITY: dict[ResultKind, float] = {
    "near miss": 1.0,
    "failure": 0.4,
    "transient": 0.1,
    "slip": 0.05,
}
_SEVERITY_OF_FAILED: dict[Purpose, float] = {
    "deploy": 0.65,
    "install": 0.5,
    "build": 0.5,
    "test": 0.5,
    "prepare": 0.5,
}


A_CORRECTION = ImportanceParts(severity=0.6, novelty=1.0, actionability=1.0, correction=1.0)
A_STANDING_RULE = ImportanceParts(severity=0.6, novelty=1.0, actionability=1.0)
A_RISKY_ACTION = ImportanceParts(severity=1.0, actionability=1.0)


def importance(parts: ImportanceParts, weights: ImportanceSettings) -> int:
    return min(100, int(round(sum(points(parts, weights).values()), 1) + 0.5))


def points(parts: ImportanceParts, weights: ImportanceSettings) -> dict[str, float]:
    """What each part adds to the importance."""
    weight = asdict(weights)
    # Nothing is both new and repeated, so the highest score counts only the heavier of the two.
    highest = sum(weight.values()) - min(weights.novelty, weights.repetition) or 1.0
    return {
        name: round(100 * part * weight[name] / highest, 1) for name, part in asdict(parts).items()
    }


def first_parts(finding: CallResult, novelty: float = 0.0) -> ImportanceParts:
    """The parts of a call's result, taken by itself."""
    severity = _SEVERITY.get(finding.nature, 0.0)
    if finding.nature == "near miss":
        return ImportanceParts(severity, novelty, actionability=1.0)
    if finding.nature == "failure":
        severity = _SEVERITY_OF_FAILED.get(finding.purpose, severity)
        shown = features(finding.diagnosis.cause, finding.traits)
        chance = chance_of(shown) if finding.marks else 0.0
        return _likelier(ImportanceParts(severity, novelty, _LEAST_ACTIONABLE), chance)
    return ImportanceParts(severity)


def parts_now(known: KnownFailure, chance: float) -> ImportanceParts:
    """The second time says most: that it was no accident. Each further one adds a little."""
    parts = _likelier(known.parts, chance)
    if known.occurrences > 1:
        parts = replace(parts, novelty=0.0, repetition=min(1.0, 0.3 + 0.05 * known.occurrences))
    if known.fix:  # the names of edited files are only a hint
        worth = 0.3 if known.fix_kind == "edit" else 1.0
        parts = replace(parts, correction=min(1.0, parts.correction + worth))
    return parts


def _likelier(parts: ImportanceParts, chance: float) -> ImportanceParts:
    """The parts of a failure with this chance of being a lesson. They never fall."""
    span = 1 - _LEAST_ACTIONABLE
    gain = chance - (parts.actionability - _LEAST_ACTIONABLE) / span
    if gain <= 0:
        return parts
    severity = min(parts.severity + _SEVERITY_OF_A_LESSON * gain, _MOST_SEVERE_FAILURE)
    return replace(parts, severity=severity, actionability=parts.actionability + span * gain)


def corrected(parts: ImportanceParts) -> ImportanceParts:
    """A correction tells what not to do, which is half of knowing the fix."""
    return replace(parts, correction=0.5)


def refusal(finding: CallResult, score: int, gate: GateSettings) -> str | None:
    """Why the gate turns a failed call away, or None if it is worth a memory."""
    if finding.nature == "transient":
        return f"transient noise: {finding.reason}"
    if score < gate.min_importance:
        return f"importance {score} is under {gate.min_importance}: {finding.reason}"
    return None
