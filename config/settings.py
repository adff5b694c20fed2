"""The type of every setting. Their values and meanings are in `defaults.toml`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0, le=10**9)]
PositiveCount = Annotated[int, Meta(ge=1, le=10**9)]
Amount = Annotated[float, Meta(ge=0, le=10**6)]
PositiveAmount = Annotated[float, Meta(gt=0, le=10**6)]


class SettingsSection(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class WatchSettings(SettingsSection, frozen=True):
    paths: tuple[str, ...]
    exclude: tuple[str, ...]
    include: tuple[str, ...]
    debounce_ms: Count
    max_directories: Count
    backend: Literal["auto", "inotify", "watchfiles", "poll"]


class TrackerSettings(SettingsSection, frozen=True):
    threshold: PositiveCount
    window_minutes: PositiveAmount
    max_per_run: Count
    lapse_days: PositiveAmount


class GateSettings(SettingsSection, frozen=True):
    min_importance: Annotated[int, Meta(ge=0, le=100)]
    freshness_days: Amount


class ImportanceSettings(SettingsSection, frozen=True):
    severity: Amount
    novelty: Amount
    actionability: Amount
    repetition: Amount
    recency: Amount
    correction: Amount


class RecurrenceSettings(SettingsSection, frozen=True):
    enabled: bool
    threshold: Annotated[float, Meta(gt=0, le=1)]
    min_sessions: PositiveCount


class HookSettings(SettingsSection, frozen=True):
    ask: bool
    shell_hint: bool
    session_tokens: Count
    prompt_tokens: Count


class ModelSettings(SettingsSection, frozen=True):
    name: Annotated[str, Meta(min_length=1)]
    idle_seconds: PositiveAmount


class TriageSettings(SettingsSection, frozen=True):
    max_per_day: Count
    max_open: Count
    stale_days: PositiveAmount


class RetentionSettings(SettingsSection, frozen=True):
    event_days: PositiveAmount
    change_days: PositiveAmount
    daily_backups: Count


class LogSettings(SettingsSection, frozen=True):
    level: Literal["debug", "info", "warning", "error"]
    file_mb: PositiveAmount
    files: PositiveCount


class ServiceSettings(SettingsSection, frozen=True):
    autostart: bool


class Settings(SettingsSection, frozen=True):
    version: Literal[1]
    watch: WatchSettings
    tracker: TrackerSettings
    gate: GateSettings
    importance: ImportanceSettings
    recurrence: RecurrenceSettings
    hooks: HookSettings
    model: ModelSettings
    triage: TriageSettings
    retention: RetentionSettings
    log: LogSettings
    service: ServiceSettings
