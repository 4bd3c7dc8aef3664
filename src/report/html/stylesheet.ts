/** A severity's or an outcome's class sets `--tone`, and whatever is inside takes its colour from that. */
export const STYLESHEET = `
:root {
  --page: #fbfbfa; --card: #fff; --sunk: #f4f5f6; --rule: #dfe2e6; --ink: #1c2127; --quiet: #5c6672; --link: #1d5fb4;
  --read: #8fb2dc; --critical: #a3124f; --high: #bb3418; --medium: #8a5d00; --low: #1d6a96; --good: #1b7045;
  --mono: 12.5px/1.6 ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #111418; --card: #171b21; --sunk: #1c2128; --rule: #2d343d; --ink: #dfe4ea; --quiet: #98a2ae; --link: #82b4f5;
    --read: #3f648f; --critical: #ff86b3; --high: #ff9276; --medium: #e3b650; --low: #74c0ea; --good: #6bcb98;
  }
}
.critical { --tone: var(--critical) }
.high, .failed { --tone: var(--high) }
.medium, .rejected { --tone: var(--medium) }
.low { --tone: var(--low) }
.accepted { --tone: var(--good) }
.none { --tone: var(--quiet) }

* { box-sizing: border-box; margin: 0; min-width: 0 }
html { background: var(--page); scroll-padding-top: 96px; -webkit-text-size-adjust: 100% }
body {
  max-width: 1080px; margin: auto; padding: 32px clamp(14px, 4vw, 40px); color: var(--ink); overflow-wrap: anywhere;
  font: 14px/1.5 Inter, system-ui, -apple-system, "Segoe UI", sans-serif;
}
a { color: var(--link); text-decoration: none }
a:hover { text-decoration: underline }
b, h1, h2, h3, h4 { font-weight: 600 }
h1 { margin: 10px 0 6px; font-size: clamp(21px, 4vw, 27px); line-height: 1.25; letter-spacing: -.015em }
h2 { margin-bottom: 10px; font-size: 16px }
h4 { margin: 12px 0 6px; font-size: 13px }
small { color: var(--quiet); font-size: 12px; font-weight: 400 }
code, pre, dd, time, figure { font: var(--mono) }
pre { max-height: 420px; margin: 6px 0; padding: 8px 12px; overflow: auto; border-radius: 6px; background: var(--sunk); white-space: pre-wrap }
dl { display: grid; grid-template-columns: fit-content(45%) 1fr; gap: 1px 16px; align-items: baseline; margin: 6px 0 }
summary { cursor: pointer }
section { margin-top: 28px }
footer { margin-top: 40px; padding-top: 12px; border-top: 1px solid var(--rule) }
.quiet, .marks, .key, .axis, dt, footer { color: var(--quiet); font-size: 12.5px }

.brand { display: flex; flex-wrap: wrap; gap: 7px; align-items: center }
.brand::before { content: ""; width: 16px; height: 16px; border: 4px solid var(--tone); border-radius: 50% }
.brand code { margin-left: auto; color: var(--quiet) }
header.failed h1, header.rejected h1 { color: var(--tone) }
.marks, .chips, .key { display: flex; flex-wrap: wrap; gap: 2px 16px; align-items: baseline }
.marks b { color: var(--ink) }
.chips { gap: 4px }
.chips:empty { display: none }
.summary { margin: 16px 0 8px; padding: 10px 16px; border: 1px solid var(--rule); border-radius: 8px; background: var(--card) }
.summary p { display: flex; gap: 0 12px; padding: 3px 0 }
.summary b { flex: 0 0 112px }
nav {
  position: sticky; top: 0; z-index: 1; display: flex; gap: 18px; margin-top: 14px; overflow-x: auto;
  border-bottom: 1px solid var(--rule); background: var(--page); font-size: 13px;
}
nav a { flex: none; padding: 9px 0; color: var(--ink) }
.badge {
  flex: none; padding: 1px 7px; border-radius: 4px; color: var(--tone); font-size: 12px; font-weight: 600;
  background: color-mix(in srgb, var(--tone) 11%, transparent);
}
.more > summary { padding: 8px 0; color: var(--link); font-size: 13px }
.warning { margin: 6px 0; padding: 2px 12px; border-left: 3px solid var(--tone) }
.row { display: grid; grid-template-columns: 30% 1fr; gap: 0 16px; align-items: baseline; padding: 7px 0; border-top: 1px solid var(--rule) }

.event { display: grid; grid-template-columns: 210px 1fr; align-items: baseline }
.event time { padding-right: 16px; color: var(--quiet); text-align: right }
.event p { position: relative; padding: 3px 0 3px 16px; border-left: 1px solid var(--rule) }
.event p::before { content: ""; position: absolute; left: -5px; top: 9px; width: 9px; height: 9px; border-radius: 50%; background: var(--tone) }
.event a { margin-right: 6px }
svg { display: block; width: 100%; overflow: visible }
.chart { border-bottom: 1px solid var(--rule) }
.chart rect { fill: var(--tone); stroke: var(--page); stroke-width: .5; opacity: .75 }
.axis { display: flex; justify-content: space-between; gap: 12px; margin-top: 6px; white-space: nowrap }

.map { margin: 8px 0 6px }
.file { display: grid; grid-template-columns: 210px 1fr 110px; align-items: center; padding: 2px 0 }
.file code { padding-right: 12px }
.file span { text-align: right }
.file line { stroke: var(--tone); stroke-width: 3 }
.track { --paint: var(--rule) }
.read { --paint: var(--read) }
.missed { --paint: var(--medium) }
.file rect { fill: var(--paint) }
.file a rect { stroke: var(--paint) }
.key span::before { content: ""; display: inline-block; width: 12px; height: 9px; margin-right: 6px; background: var(--paint) }
.key .tick::before { width: 3px; height: 11px; background: var(--high) }

.card { margin-bottom: 12px; padding: 12px 16px; border: 1px solid var(--rule); border-radius: 8px; background: var(--card) }
.card:target { border-color: var(--tone) }
.card h3 { display: flex; gap: 10px; align-items: baseline; margin-bottom: 4px; font-size: 14.5px; font-weight: 500 }
figure { margin: 10px 0 4px; overflow: hidden; border: 1px solid var(--rule); border-radius: 6px }
figcaption { padding: 3px 10px; border-bottom: 1px solid var(--rule); background: var(--sunk) }
.lines div { display: flex; padding-right: 10px; color: var(--quiet); white-space: pre-wrap }
.lines i { flex: none; min-width: 7ch; padding-left: 6px; font-style: normal; text-align: right; user-select: none }
.lines i::after { content: "  " }
.lines .changed i::after { content: "+ "; color: var(--good) }
.lines .skip { border-top: 1px dashed var(--rule) }
.lines .cited { color: var(--ink); background: color-mix(in srgb, var(--tone) 11%, transparent); box-shadow: inset 3px 0 var(--tone) }
mark { color: inherit; background: none }

.branch { border-top: 1px solid var(--rule) }
.branch > summary { display: flex; gap: 2px 10px; align-items: baseline; padding: 6px 0 }
.branch > summary::-webkit-details-marker { display: none }
.branch > summary::before { content: "›"; flex: none; color: var(--quiet) }
.branch[open] > summary::before { rotate: 90deg }
.branch > summary:hover { background: var(--sunk) }
.branch > summary b { flex: none; min-width: 3ch }
.branch > summary .quiet { flex: none }
.branch > summary > :last-child { margin-left: auto; justify-content: end }
.branch > div { padding: 0 0 14px 16px }
.branch .lines div { color: var(--ink) }
.branch .lines i { color: var(--quiet) }
.task { margin: 8px 0; padding-left: 14px; border-left: 2px solid var(--rule); font-size: 13px }
.task summary { padding: 2px 0 }
.task summary::marker { color: var(--quiet) }
.columns { display: grid; grid-template-columns: 1fr 1fr; gap: 0 28px }

@media (max-width: 640px) {
  body { padding-top: 18px }
  .summary p, .card h3, .event, .row, .columns { display: block }
  .summary b { display: block }
  .card { padding: 10px }
  .card h3 .badge { margin-right: 8px }
  .event time { display: block; padding: 4px 0 0 16px; border-left: 1px solid var(--rule); text-align: left }
  .file { grid-template-columns: 1fr auto }
  .file svg { grid-area: 2 / 1 / 3 / 3 }
  #workers .branch > summary { flex-wrap: wrap }
  .lines i { min-width: 5ch }
  figure { font-size: 11.5px }
}
@media print {
  nav { display: none }
  .card { break-inside: avoid }
}
`;
