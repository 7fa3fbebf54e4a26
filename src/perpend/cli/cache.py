"""`perpend cache`: where the replies are kept."""

import click


@click.command()
@click.option("--clear", is_flag=True, help="Forget every reply. They would be paid for again.")
def cache(clear: bool) -> None:
    """Show the reply cache's place and size, or clear it."""
    from contextlib import closing

    from perpend.calls.cache import Cache, cache_path
    from perpend.cli.messages import say

    with closing(Cache(cache_path(), say)) as store:
        if clear:
            store.clear()
        print(f"{store.path}: {store.count:,} entries, {store.size / 2**20:.1f} MB")
