"""The governance report as one page: no script, and nothing to fetch."""

from __future__ import annotations

from memvault.core.text.dates import ISO_DAY
from memvault.core.text.tokens import plural
from memvault.features.score import report_charts as charts
from memvault.features.score.report_charts import text
from memvault.features.score.report_facts import Facts, percent
from memvault.features.score.report_style import STYLE
from memvault.features.score.report_tables import Grid, shown_points
from memvault.features.score.score import shown_score

_HEAD = """<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""


def _note(words: str) -> str:
    return f'<p class="note">{text(words)}</p>' if words else ""


def _table(grid: Grid, classes: str = "stack") -> str:
    head = "".join(f'<th scope="col">{column}</th>' for column in grid.columns)
    rows = [
        f'<tr><th scope="row">{text(first)}</th>'
        + "".join(
            f'<td data-label="{name}">{text(cell)}</td>' for name, cell in zip(grid.columns[1:], rest, strict=True)
        )
        + "</tr>\n"
        for first, *rest in grid.rows
    ]
    table = f'<table class="{classes}"><thead><tr>{head}</tr></thead><tbody>\n{"".join(rows)}</tbody></table>'
    return (f'<div class="scroll">{table}</div>' if rows else "") + _note(grid.note)


def _folded(summary: str, grid: Grid, classes: str = "stack") -> str:
    return f"<details><summary>{summary}</summary>{_table(grid, classes)}</details>" if grid.rows else ""


def _line_key(classes: str, label: str) -> str:
    return f'<span><svg width="24" height="12"><path class="{classes}" d="M0 6H24"/></svg>{label}</span>'


def _health(facts: Facts) -> str:
    health = facts.score.health
    items = "".join(
        f"<li><p>{text(doubt.reason)}</p>"
        + "".join(
            f"<blockquote><bdi>{text(said)}</bdi> <small>{text(where)}</small></blockquote>"
            for said, where in doubt.claims
        )
        + "</li>"
        for doubt in facts.doubts
    )
    commands = " or ".join(f"<code>{text(line)}</code>" for line in dict.fromkeys(d.answer for d in facts.doubts))
    return (
        f'<div class="top"><div class="gauge">{charts.gauge(health)}<b>{health}</b><small>out of 100</small></div>'
        f"<div><h2>Health</h2><p>{facts.health}</p>"
        f"{_note('The share of standing claims that review has no question about.')}</div></div>"
        + (items and f'<div><h2>What may be wrong</h2><ol>{items}</ol><p class="note">To answer: {commands}</p></div>')
    )


def _score(facts: Facts) -> str:
    score = facts.score.score
    shown = "–" if score is None else shown_score(score)
    counts = "".join(
        f'<div><dt>{label}</dt><dd class="{"poor" if calls and number else ""}">{number:,}</dd></div>'
        for label, number, calls in facts.counts
    )
    change = ISO_DAY.sub(r"<time>\g<0></time>", facts.change)
    measured = sum(1 for part in facts.score.components.values() if part.total)
    basis = f"The mean of the {plural(measured, 'component')} with something to measure." if measured else ""
    return (
        f'<div class="top"><div class="gauge">{charts.gauge(score)}<b>{shown}</b>'
        f"<small>out of 100</small></div><div><h2>Score</h2><p>{change}</p>{_note(basis)}</div></div>"
        f"<dl>{counts}</dl>"
    )


def _trend(facts: Facts) -> str:
    grid = facts.trend_grid()
    if grid.note:
        return _note(grid.note)
    key = _line_key("line score", "Score") + _line_key("line health", "Health")
    return f'{charts.trend_chart(facts.trend)}<p class="note key">{key}</p>{_folded("The scores", grid, "")}'


def _components(facts: Facts) -> str:
    items = []
    for name, counts, ratio, share in facts.component_rows():
        value = "<small>nothing to measure</small>" if share is None else f"<small>{ratio}</small> {percent(share)}%"
        fill = f'<i class="{charts.grade(share)}" style="width:{100 * share:.1f}%"></i>' if share else ""
        items.append(
            f'<li><div class="row"><b>{name}</b><span>{value}</span></div><div class="bar">{fill}</div>'
            f"<small>{counts}</small></li>"
        )
    return f"<ul>{''.join(items)}</ul>"


def _fixes(facts: Facts) -> str:
    items = []
    for fix in facts.fixes:
        places = f"<small><code>{text(fix.first.path)}:{fix.first.line}</code>{fix.others()}</small>"
        lead, run, line = text(fix.how).partition(": memvault ")
        how = f"{lead} <code>memvault {line}</code>" if run else lead
        items.append(
            f'<li><div class="row"><b>{fix.title}</b>'
            f'<b class="good">+{text(shown_points(fix.gain))}</b></div><p>{how}</p>{places}</li>'
        )
    ranked = f"<ol>{''.join(items)}</ol>" if items else "<p>No points are lost.</p>"
    also = "".join(f"<li><p>{text(what)}</p><small>{text(how)}</small></li>" for what, how in facts.attention)
    return ranked + (also and f"<h3>Also needs attention</h3><ul>{also}</ul>")


def _decay(facts: Facts) -> str:
    if not facts.ranking:
        return _note(facts.decay_note())
    key = "".join(
        f'<span><svg width="12" height="12"><circle class="{kind}" cx="6" cy="6" r="5"/></svg>{label}</span>'
        for kind, label in charts.DOT_KINDS.items()
    )
    curves = "".join(_line_key(f"curve {name}", name) for name in charts.CURVES)
    return (
        f'{_note(facts.decay_note())}{charts.decay_chart(facts)}<p class="note key">{key}</p>'
        f'<p class="note key"><span>Importance:</span>{curves}</p>'
        + _note("Retention falls with each day unused. Reopening a session lifts it above its curve.")
        + _folded("The sessions", facts.decay_grid())
    )


def _links(facts: Facts) -> str:
    chart = charts.link_chart(facts.links) if facts.links.names else ""
    return _note(facts.links.note) + chart + _folded("The links", facts.link_grid(), "words")


def render(facts: Facts, mark: str) -> str:
    listed = f"{plural(len(facts.score.findings), 'finding')}, each with its file, line and fix"
    sections = (
        ("health", "wide", "", _health(facts)),
        ("score", "", "", _score(facts)),
        ("trend", "", "Trend", _trend(facts)),
        ("components", "", "Components", _components(facts)),
        ("fixes", "", "Fixes that gain most", _fixes(facts)),
        ("decay", "", "Decay", _decay(facts)),
        ("links", "", "Links", _links(facts)),
        ("projects", "wide", "By project", _table(facts.projects)),
        ("agents", "wide", "By agent", _table(facts.agents)),
        ("persons", "wide", "By person", _table(facts.persons)),
        ("findings", "wide", "Findings", _folded(listed, facts.finding_grid(), "stack words") or "<p>None.</p>"),
    )
    body = "\n".join(
        f'<section id="{name}" class="{classes}">{title and f"<h2>{title}</h2>"}{content}</section>'
        for name, classes, title, content in sections
        if content
    )
    vault = text(facts.vault)
    return (
        f'<!doctype html>\n{mark}\n<html lang="en">\n<head>\n{_HEAD}\n<title>Governance report: {vault}</title>\n'
        f"<style>{STYLE}</style>\n</head>\n<body><main>\n"
        f"<header><h1>Governance report</h1><p><bdi>{vault}</bdi> · {facts.made}</p></header>\n"
        f"{body}\n</main></body>\n</html>\n"
    )
