"""Breaks new text into lines, and finds the size and the height at which it fits its page.

A text first takes the free room beside and below it. Paragraphs that follow each other push each
other along. Only then does the type get narrower and smaller, alike for all that had one size.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from perpend.formats.pdf.writing.frames import Frame
from perpend.formats.pdf.writing.words import Word

_ASCENT, _DESCENT = 0.72, 0.2
_SMALLEST_SHARE, _SMALLEST_POINTS = 0.65, 6.0
_SMALL_PRINT = 7.5
_SMALL_PRINT_SHARE = 0.8
"""Type that is near or under the readable size already may still shrink to this."""
_TIGHTEST = 1.08
"""From baseline to baseline, in ems."""
_SHARED_DOWN_TO = 0.78
"""A text that must shrink further does so alone."""


class Fit(NamedTuple):
    scale: float
    narrowing: float
    leading: float


FITS = [
    Fit(1, 1, 1),
    Fit(1, 0.96, 0.98),
    *(Fit(1 - n / 40, max(0.96 - n / 150, 0.88), max(0.98 - n / 80, 0.86)) for n in range(1, 25)),
]
"""Each is tighter than the one before."""
_SLIGHT_FITS = 6


class Row(NamedTuple):
    words: Sequence[Word]
    left: float
    right: float


class Setting(NamedTuple):
    fit: Fit
    rows: list[Row]
    top: float
    """The first baseline."""
    step: float


def share_out(words: Sequence[Word], frames: Sequence[Frame]) -> Iterator[Sequence[Word]]:
    """Yield the words of each frame of a paragraph, in the proportions of the source."""
    per_point = sum(word.width for word in words) / (sum(frame.used for frame in frames) or 1)
    start, ahead = 0, 0.0
    for frame in frames[:-1]:
        end, ahead = start, ahead + per_point * frame.used
        while end < len(words) and ahead > words[end].width / 2:
            ahead -= words[end].width
            end += 1
        yield words[start:end]
        start = end
    yield words[start:]


def capacity(frame: Frame) -> float:
    """Return the length of all lines that a frame's room holds, in points of the source's size."""
    fit = _smallest_readable(frame)
    spare = frame.room.ceiling - frame.room.floor - (_ASCENT + _DESCENT) * frame.size * fit.scale
    count = max(int(spare / _step(frame, fit) + 0.01), 0) + 1
    widths = [right - left for left, right in (_edges(frame, at) for at in range(count))]
    # A line that breaks between words ends some way short of its edge.
    return (sum(widths) - 2 * frame.size * (count - 1)) / (fit.scale * _narrowing(frame, fit))


def is_readable(words: Sequence[Word], frame: Frame) -> bool:
    """Return whether the words fit the frame's own room at a size that can be read."""
    return _set_alone(words, frame, _smallest_readable(frame)) is not None


def set_page(texts: Mapping[Frame, Sequence[Word]]) -> dict[Frame, Setting]:
    runs = [part for run in _runs(texts) for part in _fit_run(run, texts)]
    shared: dict[object, int] = defaultdict(int)
    for run, at in runs:
        for frame in (each for each in run if _is_shared(each, FITS[at])):
            shared[_kind(frame)] = max(shared[_kind(frame)], at)
    settings: dict[Frame, Setting] = {}
    for run, at in runs:
        alike = [FITS[max(at, shared[_kind(frame)])] for frame in run]
        own = _set_together(run, texts, alike) or _set_together(run, texts, [FITS[at]] * len(run))
        settings |= own or {run[0]: _overflow(texts[run[0]], run[0])}
    return settings


def _is_shared(frame: Frame, fit: Fit) -> bool:
    """Return whether frames of the same kind should take this fit too.

    One tight label must not make all the others small print.
    """
    small = frame.in_table and frame.size * fit.scale < _SMALL_PRINT
    return fit.scale >= (0.87 if small else _SHARED_DOWN_TO)


def _kind(frame: Frame) -> object:
    """Return a key that is equal for frames that should have one size of type.

    Cells and labels are fitted apart from running text, which has far more room to give.
    """
    running = frame.used > 60 * frame.size and frame.right - frame.rest_left > 20 * frame.size
    return round(frame.size * 2), frame.angle, frame.in_table and not running


def _runs(texts: Mapping[Frame, Sequence[Word]]) -> Iterator[list[Frame]]:
    below = {frame.after: frame for frame in texts if frame.after in texts}
    for frame in texts:
        if frame.after not in texts:
            run = [frame]
            while run[-1] in below:
                run.append(below[run[-1]])
            yield run


def _fit_run(
    run: list[Frame], texts: Mapping[Frame, Sequence[Word]]
) -> Iterator[tuple[list[Frame], int]]:
    """Yield the run with its loosest fit, or its frames one by one if some text is far too long."""
    if len(run) == 1 and run[0].in_table and run[0].top == run[0].bottom:
        # A label looks better a little smaller than on two lines.
        for at, fit in enumerate(FITS[:_SLIGHT_FITS]):
            if (own := _set_alone(texts[run[0]], run[0], fit)) and len(own.rows) == 1:
                yield run, at
                return
    for at, fit in enumerate(FITS):
        if len(run) > 1 and fit.scale < _SHARED_DOWN_TO:
            for frame in run:
                yield from _fit_run([frame], texts)
            return
        if _set_together(run, texts, [fit] * len(run)) or fit is FITS[-1]:
            yield run, at
            return


def _set_together(
    run: Sequence[Frame], texts: Mapping[Frame, Sequence[Word]], fits: Sequence[Fit]
) -> dict[Frame, Setting] | None:
    """Return the frames one below the other, or None if they overflow their rooms."""
    settings = []
    for frame, fit in zip(run, fits, strict=True):
        rows, whole = _rows(texts[frame], frame, fit)
        if not whole:
            return None
        # Double-spaced lines often have numbers beside them, so they keep their heights.
        roomy = (
            frame.step > 1.7 * frame.size
            and (len(rows) - 1.1) * frame.step < frame.top - frame.bottom
        )
        settings.append(
            Setting(_narrow(frame, fit), rows, 0, frame.step if roomy else _step(frame, fit))
        )
    tops = _tops(run, settings)
    if tops[0] > run[0].room.ceiling + 0.02 * run[0].size:
        return None
    return {
        frame: setting._replace(top=top - _ASCENT * frame.size * setting.fit.scale)
        for frame, setting, top in zip(run, settings, tops, strict=True)
    }


def _tops(run: Sequence[Frame], settings: Sequence[Setting]) -> list[float]:
    """Return each frame's top: set down from the first, then pushed back up from the floor."""
    tops, heights, least_gaps = [], [], []
    y, last_foot = run[0].room.ceiling, None
    for frame, (fit, rows, _, step) in zip(run, settings, strict=True):
        on_baseline = len(rows) == 1 and frame.top == frame.bottom
        old_top = frame.top + _ASCENT * frame.size * (fit.scale if on_baseline else 1)
        gap = 0 if last_foot is None else last_foot - frame.top - _ASCENT * frame.size
        # A last short line heads whatever stays below it, such as a table.
        heads = frame is run[-1] and frame.top == frame.bottom and gap > 0.6 * frame.size
        stays = last_foot is None or heads
        tops.append(min(old_top, y - gap) if stays else y - gap)
        heights.append((len(rows) - 1) * step + (_ASCENT + _DESCENT) * frame.size * fit.scale)
        least_gaps.append(min(gap, 1.5 * frame.size) * fit.scale * fit.leading)
        y, last_foot = tops[-1] - heights[-1], frame.bottom - _DESCENT * frame.size
    y = run[-1].room.floor - 0.02 * run[-1].size
    for at in reversed(range(len(run))):
        tops[at] = max(tops[at], y + heights[at])
        y = tops[at] + least_gaps[at]
    return tops


def _set_alone(words: Sequence[Word], frame: Frame, fit: Fit) -> Setting | None:
    return (_set_together([frame], {frame: words}, [fit]) or {}).get(frame)


def _overflow(words: Sequence[Word], frame: Frame) -> Setting:
    """Return the tightest setting. What it cannot hold runs on below, and has been flagged."""
    fit = FITS[-1]
    top = frame.top + _ASCENT * frame.size * (1 - fit.scale)
    return Setting(_narrow(frame, fit), _rows(words, frame, fit)[0], top, _step(frame, fit))


def _smallest_readable(frame: Frame) -> Fit:
    least = max(_SMALLEST_SHARE, min(_SMALLEST_POINTS / frame.size, _SMALL_PRINT_SHARE))
    return next(fit for fit in reversed(FITS) if fit.scale >= least - 0.001)


def _narrowing(frame: Frame, fit: Fit) -> float:
    return max(frame.narrowing * fit.narrowing, min(frame.narrowing, 0.76))


def _narrow(frame: Frame, fit: Fit) -> Fit:
    return fit._replace(narrowing=_narrowing(frame, fit))


def _step(frame: Frame, fit: Fit) -> float:
    below_its_box = frame.ticked and frame.first_left > frame.rest_left + frame.size
    if frame.room.notches or below_its_box:  # Each line must stay clear of what it makes way for.
        return frame.step
    return fit.scale * max(frame.step * fit.leading, min(frame.step, _TIGHTEST * frame.size))


def _edges(frame: Frame, number: int) -> tuple[float, float]:
    room = frame.room
    if room.align in ("centre", "right") and not (frame.marker or room.notches):
        return room.left, room.right
    left, right = frame.rest_left if number else frame.first_left, room.right
    if room.notches:
        left, right = room.notches[min(number, len(room.notches) - 1)]
    leader = frame.leader
    if leader and number >= frame.last_row and (leader.is_blank or not frame.last_row):
        right = (
            leader.end - leader.kept
            if frame.last_row
            else max(leader.end - leader.kept, frame.right)
        )
    return left, right


def _rows(words: Sequence[Word], frame: Frame, fit: Fit) -> tuple[list[Row], bool]:
    """Return the lines, and whether each word had room on one."""
    rows: list[Row] = []
    scale, narrowing = fit.scale, _narrowing(frame, fit)
    left, right = _edges(frame, 0)
    start, spare, whole = 0, right - left + 0.3, True
    for at, (space, _, width, rigid) in enumerate(words):
        width = scale * (rigid + (width - rigid) * narrowing)
        gap = scale * narrowing * space.width if space and at > start else 0
        if at > start and gap + width > spare:
            rows.append(Row(words[start:at], left, right))
            left, right = _edges(frame, len(rows))
            start, spare, gap = at, right - left + 0.3, 0
        spare -= gap + width
        whole = whole and spare >= 0
    return [*rows, Row(words[start:], left, right)], whole
