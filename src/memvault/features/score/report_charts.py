"""The report's pictures, as inline SVG.

Positions are percentages and only the lines are stretched, so that text keeps its size on a phone.
"""

from __future__ import annotations

from html import escape
from math import ceil

from memvault.core.text.dates import DAY, utc_minute
from memvault.core.text.tokens import one_line
from memvault.features.archive.decay import retention
from memvault.features.score.score import shown_score

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from memvault.features.archive.decay import RankedSession
    from memvault.features.score.report_facts import Facts, LinkMap
    from memvault.features.score.trend import Point

    Ticks = list[tuple[float, str]]  # Each a share of the axis, and its label.

DOT_KINDS = {"active": "Active", "done": "Done", "faded": "Done, under the threshold"}
CURVES = {"high": 0.9, "medium": 0.5, "low": 0.3}
_COLUMNS, _ROWS = 40, 20  # Sessions in one cell of this grid share a dot, once there are too many to tell apart.
_MAX_SINGLE_DOTS = 200
_MAX_LABELS = 20


def text(words: str, width: int = 400) -> str:
    """Anyone's words, as inert HTML. Control characters, including those that reverse text, are replaced."""
    line = one_line(words, width)
    if not line.isprintable():
        line = "".join(char if char.isprintable() or char in "\u200c\u200d" else "�" for char in line)
    return escape(line)


def _path(points: Iterable[tuple[float, float]]) -> str:
    return "M" + "L".join(f"{100 * x:.2f} {100 - 100 * y:.2f}" for x, y in points)


def _stretched(paths: str) -> str:
    return f'<svg viewBox="0 0 100 100" preserveAspectRatio="none">{paths}</svg>'


def _dot(x: float, y: float, radius: float, kind: str, title: str) -> str:
    place = f'cx="{100 * x:.1f}%" cy="{100 - 100 * y:.1f}%" r="{radius:.1f}"'
    return f'<circle class="{kind}" {place}><title>{text(title)}</title></circle>'


def _plot(name: str, label: str, across: Ticks, up: Ticks, body: str) -> str:
    marks = [
        f'<line class="rule" x2="100%" y1="{100 - 100 * y:g}%" y2="{100 - 100 * y:g}%"/>'
        f'<text x="-10" y="{100 - 100 * y:g}%" dy="4" text-anchor="end">{words}</text>'
        for y, words in up
    ]
    for x, words in across:
        anchor = "start" if x == 0 else "end" if x == 1 else "middle"
        marks.append(f'<text x="{100 * x:g}%" y="100%" dy="22" text-anchor="{anchor}">{words}</text>')
    return f'<div class="plot {name}"><svg role="img" aria-label="{label}">{"".join(marks)}{body}</svg></div>'


def gauge(score: float | None) -> str:
    arc = f'<circle class="arc {grade(score / 100)}" stroke-dasharray="{score:g} 100"' if score else ""
    ring = 'cx="60" cy="60" r="53" pathLength="100" transform="rotate(-90 60 60)"/>'
    return f'<svg viewBox="0 0 120 120" aria-hidden="true"><circle class="track" {ring}{arc and f"{arc} {ring}"}</svg>'


def grade(share: float) -> str:
    return "good" if share >= 0.9 else "fair" if share >= 0.6 else "poor"


def trend_chart(trend: list[Point]) -> str:
    start, end = trend[0].time, trend[-1].time
    scores = [(point.time, point.score) for point in trend]
    healths = [(point.time, point.health) for point in trend if point.health is not None]
    floor = min(50, int(min(value for _, value in scores + healths) // 50 * 50))
    body = ""
    for name, values in (("health", healths), ("score", scores)):
        points = [((moment - start) / (end - start or 1), (value - floor) / (100 - floor)) for moment, value in values]
        body += _stretched(f'<path class="line {name}" d="{_path(points)}"/>')
        for (x, y), (moment, value) in zip(points, values, strict=True):
            radius = 4.5 if x == 1 else 3.5 if len(trend) < 20 else 2
            kind, label = ("point", "") if name == "score" else ("health", "health ")
            body += _dot(x, y, radius, kind, f"{utc_minute(moment)}: {label}{shown_score(value)}")
    width = 10 if end - start > 2 * DAY else 16
    across: Ticks = [(0, utc_minute(start)[:width]), (1, utc_minute(end)[:width])]
    up: Ticks = [(share, f"{floor + share * (100 - floor):g}") for share in (0, 0.5, 1)]
    return _plot("trend", "The recorded scores over time", across, up, body)


def decay_chart(facts: Facts) -> str:
    oldest = max(ranked.days for ranked in facts.ranking)
    # A few very old sessions sit at the right edge, so that they do not squeeze all the others.
    usual = sorted(ranked.days for ranked in facts.ranking)[int(0.9 * len(facts.ranking))]
    span = next((days for days in (60, 90, 120, 180) if usual <= days), 360)
    top = max(1.0, ceil(facts.ranking[0].score * 2) / 2)
    curves = ""
    for name, weight in CURVES.items():
        line = _path((n / 60, retention(weight, n / 60 * span, 0) / top) for n in range(61))
        curves += f'<path class="curve {name}" d="{line}"/>'
    limit = f"{100 - 100 * min(facts.threshold / top, 1):g}%"
    body = f'{_stretched(curves)}<line class="limit" x2="100%" y1="{limit}" y2="{limit}"/>'
    body += f'<text class="halo" x="100%" y="{limit}" dy="-6" text-anchor="end">threshold {facts.threshold:g}</text>'
    across: Ticks = [(n / 3, f"{n * span // 3}") for n in range(3)]
    across.append((1, f"{span}{'+' if oldest > span else ''} days"))
    up: Ticks = [(n / 2 / top, f"{n / 2:g}") for n in range(int(2 * top) + 1)]
    label = "Each session's retention against its days unused, with the curves for three importances"
    return _plot("decay", label, across, up, body + _session_dots(facts.ranking, span, top, facts.threshold / top))


def _session_dots(ranking: list[RankedSession], span: int, top: float, limit: float) -> str:
    cells: dict[tuple[float, float, str], list[str]] = {}
    for ranked in ranking:
        x, y = min(ranked.days / span, 1), min(ranked.score / top, 1)
        if len(ranking) > _MAX_SINGLE_DOTS:
            # Rows start at the threshold, so that no dot lands on the wrong side of it.
            x, y = round(x * _COLUMNS) / _COLUMNS, max(0, limit + ((y - limit) * _ROWS // 1 + 0.5) / _ROWS)
        kind = "faded" if ranked.suggest_archive else ranked.status
        cells.setdefault((round(x, 3), round(y, 3), kind), []).append(f"{ranked.session} ({ranked.score:.2f})")
    most = max(map(len, cells.values()))
    dots = []
    for (x, y, kind), names in sorted(cells.items(), key=lambda cell: -len(cell[1])):
        radius = 5 if len(ranking) <= _MAX_SINGLE_DOTS else 2 + 5 * (len(names) / most) ** 0.5
        dots.append(_dot(x, y, radius, kind, names[0] + (f" and {len(names) - 1:,} more" if names[1:] else "")))
    for (x, y, _), names in cells.items() if len(ranking) <= _MAX_LABELS else ():
        # A name is given only where it has room: clear of the edge, the threshold's label and other dots.
        if x < 0.5 and sum(abs(y - other[1]) < 0.06 and abs(x - other[0]) < 0.5 for other in cells) == len(names) == 1:
            place = f'x="{100 * x:.1f}%" y="{100 - 100 * y:.1f}%" dx="9" dy="-4"'
            dots.append(f'<text class="halo" {place}>{text(names[0].rpartition(" ")[0], 20)}</text>')
    return "".join(dots)


def link_chart(links: LinkMap) -> str:
    """An arc diagram: the names stand in one column, so that none covers another."""
    count = len(links.names)
    pitch = max(24, min(52, 360 // count))
    longest = max((b - a for a, b in links.edges), default=1)
    reach = min(38.0, 12.0 * longest)
    arcs = ""
    for a, b in links.edges:
        bulge = reach * ((b - a) / longest) ** 0.7
        arcs += f'<path class="link" d="M40 {a + 0.5}A{bulge:.1f} {(b - a) / 2} 0 0 0 40 {b + 0.5}"/>'
    parts = [f'<svg viewBox="0 0 100 {count}" preserveAspectRatio="none">{arcs}</svg>']
    linked = {end for edge in links.edges for end in edge}
    for n, name in enumerate(links.names):
        y = (n + 0.5) * pitch
        parts.append(f'<circle class="{"point" if n in linked else "alone"}" cx="40%" cy="{y:g}" r="5"/>')
        parts.append(f'<text class="name" x="40%" y="{y:g}" dx="14" dy="5">{text(name, 28)}</text>')
    label = "Links between project memories"
    return f'<svg class="links" height="{count * pitch}" role="img" aria-label="{label}">{"".join(parts)}</svg>'
