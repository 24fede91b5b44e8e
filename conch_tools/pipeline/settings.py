"""What a user can ask of the whole pipe."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from conch_tools.index.vectors.models import Composition
from conch_tools.linking.settings import LinkSettings
from conch_tools.mentions.settings import FinderSettings


class Settings(NamedTuple):
    index_file: Path | None = None
    find: FinderSettings = FinderSettings()
    composition: Composition = Composition.FOCUS
    link: LinkSettings = LinkSettings()
    rules: Path | None = None
    attribute_words: Path | None = None

    def with_files(self, change: Callable[[Path], Any]) -> "Settings":
        """These settings, with each file replaced by what `change` makes of it."""

        def changed(settings: NamedTuple) -> dict[str, Any]:
            return {name: change(value) for name, value in settings._asdict().items() if isinstance(value, Path)}

        find, link = self.find._replace(**changed(self.find)), self.link._replace(**changed(self.link))
        return self._replace(**changed(self), find=find, link=link)
