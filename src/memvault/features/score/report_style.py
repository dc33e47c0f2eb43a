"""The report page's style sheet."""

STYLE = """
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1a202b; --soft: #586274; --rule: #e2e5eb;
  --accent: #3059d6; --good: #147a52; --fair: #c27d0a; --poor: #c03636; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #0f1218; --card: #181d26; --ink: #e8ebf1; --soft: #9ca6b7; --rule: #2b323f;
    --accent: #84a5ff; --good: #4cc795; --fair: #e8b250; --poor: #ff8585; } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1120px; margin: auto; padding: 32px 20px; display: grid; gap: 16px;
  grid-template-columns: repeat(2, minmax(0, 1fr)); }
header, .wide { grid-column: 1 / -1; }
h1 { margin: 0; font-size: 26px; line-height: 1.25; letter-spacing: -.01em; }
h2 { margin: 0 0 12px; font-size: 16px; }
h3 { margin: 22px 0 8px; font-size: 14px; }
h1, p, li { overflow-wrap: anywhere; }
p { margin: 0; }
header p, .note, small { color: var(--soft); font-size: 13px; }
.note { margin-top: 10px; }
h2 + .note { margin: -8px 0 12px; }
section { background: var(--card); border: 1px solid var(--rule); border-radius: 12px; padding: 20px;
  break-inside: avoid; }
time { white-space: nowrap; }
code { font: 12.5px ui-monospace, monospace; }
.good { color: var(--good); } .fair { color: var(--fair); } .poor { color: var(--poor); }

.top { display: flex; gap: 24px; align-items: center; }
#health { display: flex; flex-wrap: wrap; gap: 20px 40px; align-items: flex-start; }
#health > div { flex: 2 1 400px; min-width: 0; } #health .top { flex: 1 1 280px; }
#health li + li { margin-top: 12px; } #health li p { color: var(--soft); font-size: 13px; }
blockquote small { display: inline-block; }
blockquote { margin: 4px 0 0; padding-left: 10px; border-left: 3px solid var(--fair); }
.gauge { position: relative; flex: none; width: 148px; height: 148px; display: grid; place-content: center;
  text-align: center; }
.gauge svg { position: absolute; inset: 0; fill: none; stroke-width: 9; }
.gauge b { font-size: 38px; line-height: 1.05; letter-spacing: -.02em; }
.track { stroke: var(--rule); } .arc { stroke: currentColor; stroke-linecap: round; }
dl { margin: 20px 0 0; padding-top: 16px; border-top: 1px solid var(--rule); display: grid; gap: 12px;
  grid-template-columns: repeat(3, minmax(0, 1fr)); }
dl div { display: flex; flex-direction: column-reverse; justify-content: flex-end; }
dt { color: var(--soft); font-size: 13px; line-height: 1.3; } dd { margin: 0; font-size: 21px; font-weight: 650; }

ul, ol { list-style: none; margin: 0; padding: 0; }
#components { display: flex; flex-direction: column; }
#components ul { flex: 1; display: grid; align-content: space-between; }
#components li + li { margin-top: 13px; }
#components .row small { margin-right: 6px; }
.row { display: flex; justify-content: space-between; gap: 12px; }
.row > :last-child { white-space: nowrap; font-variant-numeric: tabular-nums; }
#components b { text-transform: capitalize; }
.bar { height: 7px; margin: 4px 0 2px; border-radius: 4px; background: var(--rule); overflow: hidden; }
.bar i { display: block; height: 100%; background: currentColor; }
#fixes li + li { margin-top: 12px; padding-top: 12px; border-top: 1px solid var(--rule); }
#fixes small { display: block; }

.plot { padding: 10px 6px 28px 34px; } .plot > svg { display: block; width: 100%; height: 100%; }
.plot svg { overflow: visible; } .trend { height: 220px; } .decay { height: 290px; }
svg text { fill: var(--soft); font-size: 12px; } svg .name { fill: var(--ink); font-size: 14px; }
svg path { fill: none; vector-effect: non-scaling-stroke; }
.halo { stroke: var(--card); stroke-width: 3; paint-order: stroke; }
.rule { stroke: var(--rule); } .limit { stroke: var(--poor); opacity: .7; }
.line { stroke: var(--accent); stroke-width: 2.2; stroke-linejoin: round; }
path.health { stroke: var(--good); stroke-dasharray: 5 3; } circle.health { fill: var(--good); stroke: var(--card); }
.curve { stroke: var(--soft); opacity: .75; stroke-width: 1.3; }
.medium { stroke-dasharray: 7 3; } .low { stroke-dasharray: 2 3; }
.link { stroke: var(--accent); opacity: .6; stroke-width: 1.5; } .links { display: block; width: 100%; }
.point, .active { fill: var(--accent); stroke: var(--card); } .done { fill: var(--good); stroke: var(--card); }
.faded, .alone { fill: var(--card); stroke: var(--poor); stroke-width: 2; } .alone { stroke: var(--soft); }
.key { display: flex; flex-wrap: wrap; gap: 2px 16px; } .key svg { margin-right: 5px; vertical-align: -1px; }

.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 7px 0 7px 14px; border-top: 1px solid var(--rule); text-align: right; vertical-align: top; }
thead th { border: 0; color: var(--soft); font-size: 12.5px; font-weight: 500; vertical-align: bottom; }
tbody th { min-width: 8em; font-weight: 550; overflow-wrap: anywhere; } td { white-space: nowrap; }
tr > :first-child { padding-left: 0; text-align: left; }
.words th, .words td { text-align: left; white-space: normal; } .words td { min-width: 4em; overflow-wrap: anywhere; }
details { margin-top: 12px; } h2 + details { margin: 0; }
summary { cursor: pointer; color: var(--accent); font-size: 13px; }

@media (max-width: 820px) { main { grid-template-columns: minmax(0, 1fr); } }
@media (max-width: 560px) {
  main { padding: 20px 12px; gap: 12px; } section { padding: 16px; }
  .top { gap: 16px; } .gauge { width: 120px; height: 120px; } .gauge b { font-size: 31px; }
  .stack thead { display: none; }
  .stack tr { display: grid; gap: 4px 10px; grid-template-columns: repeat(3, minmax(0, 1fr)); padding: 10px 0;
    border-top: 1px solid var(--rule); }
  #agents tr { grid-template-columns: repeat(2, minmax(0, 1fr)); }
  .stack th, .stack td { padding: 0; border: 0; text-align: left; white-space: normal; }
  .stack th, .stack.words td { grid-column: 1 / -1; }
  .stack td::before { content: attr(data-label); display: block; color: var(--soft); font-size: 12px; } }
"""
