"""Puts settings, the pattern tables and the exclusions file together. Every call may block."""

import os
from collections.abc import Iterable

from ..base.times import DAY
from ..config.home import Home
from ..config.settings import Settings
from ..domain.watching.exclusions import default_exclusions, in_force
from ..domain.watching.scope import Scope
from ..messages.watching import Exclusion, Exclusions, SavedExclusions
from .folders import unescaped, user_bases


class ScopeBuilder:
    """Builds the `Scope` that the watcher, the tracker and perception must agree on."""

    def __init__(self, home: Home, settings: Settings) -> None:
        self.bases = user_bases()
        self.lifetime = settings.tracker.lapse_days * DAY
        self._home, self._watch = home, settings.watch
        self._defaults = default_exclusions(self.bases)

    def at_start(self, saved: SavedExclusions) -> Exclusions:
        """What holds until the tracker has published."""
        asked = self._watch.exclude
        return Exclusions(self.resolved(self._watch.paths), self.in_force(asked, saved), asked)

    def in_force(self, asked: Iterable[str], saved: SavedExclusions) -> tuple[Exclusion, ...]:
        return in_force(self._defaults, asked, saved, self.bases, self.lifetime)

    def scope_of(self, exclusions: Exclusions) -> Scope:
        own = self.resolved((self._home.root, self._home.brain))
        return Scope(self.bases, exclusions.roots, exclusions.in_force, self._watch.include, own)

    def resolved(self, folders: Iterable[str]) -> tuple[str, ...]:
        """Each folder once, by its real path. A relative one is taken from the home folder."""
        named = (unescaped(self.bases.expanded(f)) for f in folders if f.strip() and "\0" not in f)
        real = (os.path.realpath(os.path.join(self.bases.home, folder)) for folder in named)
        return tuple(dict.fromkeys(real))
