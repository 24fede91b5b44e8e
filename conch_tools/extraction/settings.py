"""What a user can ask of the whole pipe."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from conch_tools.linking.settings import LinkSettings
from conch_tools.vectors.models import Composition


class Settings(NamedTuple):
    index_file: Path | None
    chunker: Path | None
    grammar: Path | None
    abbreviations: Path | None
    window: int
    composition: Composition
    link: LinkSettings
    rules: Path | None
    tagger: Path | None

    def with_files(self, change: Callable[[Path], Any]) -> "Settings":
        """These settings, with each file replaced by what `change` makes of it."""

        def changed(settings: Settings | LinkSettings) -> dict[str, Any]:
            return {name: change(value) for name, value in settings._asdict().items() if isinstance(value, Path)}

        return self._replace(**changed(self), link=self.link._replace(**changed(self.link)))
