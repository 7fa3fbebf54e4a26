"""Finds what a repository translates, from paths that differ only by a language's code.

`codes` reads languages in paths, `families` finds each translated file's source, and `entries`
sums those up as entries of a project file. `conventions` knows where a first translation goes.
"""

from perpend.cli.layouts.conventions import sites, suggest_entries
from perpend.cli.layouts.entries import Entry, entries_for
from perpend.cli.layouts.families import find_families
from perpend.cli.layouts.repository import Repository

__all__ = ["Entry", "Repository", "find_entries"]


def find_entries(repository: Repository) -> list[Entry]:
    """Return what is translated already, and then what could be."""
    families, found_sites = find_families(repository), list(sites(repository))
    found = entries_for(repository, families, [site.pages for site in found_sites])
    theirs = {path for family in families for path in family.files.values()}
    return [*found, *suggest_entries(repository, found, found_sites, theirs)]
