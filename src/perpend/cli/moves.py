"""Before a run: the outputs of renamed sources follow them, and those of deleted ones go."""

from collections.abc import Iterator

from perpend.cli.targets import Gathered
from perpend.sync.orphans import Orphan, Wanted, find_orphans, match_renamed
from perpend.system.storage import relative_path


class Moves:
    """What has become of the sources that earlier runs knew."""

    def __init__(self, found: Gathered) -> None:
        targets = [(each, each.output) for each in found.targets if each.output]
        orphans = find_orphans((output for _, output in targets), found.output_folders)
        wanted = [Wanted(each.source, output, each.options) for each, output in targets if orphans]
        self._renamed = match_renamed(orphans, wanted)
        languages = {each.options.to for each, _ in targets}
        rest = [o for o in orphans if o not in self._renamed and o.header.target_lang in languages]
        # A run on a part of the sources cannot tell a deleted page from one that moved elsewhere.
        self._deleted = [
            each
            for each in rest
            if any(map(each.source.is_relative_to, found.whole_folders)) and each.is_disposable()
        ]
        self._staying = [o for o in rest if o not in self._deleted and o.output.exists()]

    def due(self) -> Iterator[str]:
        """Yield what `carry_out` would do."""
        for old, new in self._renamed.items():
            yield f"{_name(old)} is to follow its source, which is now {new.source}."
        for old in self._deleted:
            yield f"{_name(old)} is to be removed, as its source is gone."

    def carry_out(self) -> Iterator[str]:
        """Yield what is done, and what is left to a person."""
        for old, new in self._renamed.items():
            old.move(new.output)
            yield f"{_name(old)} is now {new.output}, as its source was renamed."
        for old in self._deleted:
            if old.output.exists():
                yield f"{_name(old)} is removed: its source is gone, and only a model wrote it."
            old.remove()
        for old in self._staying:
            yield (
                f"{_name(old)} was made from {relative_path(old.source)}, which is gone. It stays, "
                f"and you can delete it with its lock, {relative_path(old.lock)}."
            )


def _name(orphan: Orphan) -> str:
    return relative_path(orphan.output)
