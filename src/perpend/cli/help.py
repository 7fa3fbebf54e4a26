"""Help in sections, with what everyone needs first and the flags for research last."""

import click

_SECTIONS = {
    "Options": "to task style output text source model glossary dry_run qe",
    "Wording": "formality description instructions memory keep effort document_terms save_terms",
    "Files": "format columns exclude copy_assets keys exclude_keys bilingual font "
    "segments chapters",
    "Subtitles": "reading_speed line_length extend_cues",
    "Projects and reruns": "config mark redo retry_failed overwrite accept skip_checks frozen "
    "annotations summary",
    "What is shown": "as_json quiet explain explain_id show_prompts",
    "Cost and speed": "budget price batch cache concurrency rpm timeout ray workers",
    "Servers and other models": "base_url miner judge context_size",
    "Research": "strategy select pack neighbours shots examples draft candidate detection faithful",
}


class Grouped(click.Command):
    """A flag that no section names stands in the first."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = (each for each in self.get_params(ctx) if isinstance(each, click.Option))
        left = {each.name: record for each in options if (record := each.get_help_record(ctx))}
        sections = {
            title: [left.pop(name) for name in names.split() if name in left]
            for title, names in _SECTIONS.items()
        }
        sections["Options"] += left.values()
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)
