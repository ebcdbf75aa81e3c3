"""Rates as an SVG bar chart: a panel for each measure, a bar and its interval for each arm."""

from benchmarks.intervals import Estimate

LABELS, BAR, GAP, ROW, TOP = 170, 240, 70, 30, 44


def draw(panels: dict[str, dict[str, Estimate]]) -> str:
    arms = list(next(iter(panels.values())))
    width, height = LABELS + len(panels) * (BAR + GAP), TOP + len(arms) * ROW + 28
    parts = [f'<rect width="{width}" height="{height}" fill="#fff"/>']
    parts += [
        f'<text x="{LABELS - 10}" y="{TOP + row * ROW + 15}" text-anchor="end">{arm}</text>'
        for row, arm in enumerate(arms)
    ]
    for column, (title, rates) in enumerate(panels.items()):
        left = LABELS + column * (BAR + GAP)
        parts.append(f'<text x="{left}" y="26" font-weight="bold">{title}</text>')
        parts += [_bar(left, TOP + row * ROW, rates[arm]) for row, arm in enumerate(arms)]
    parts.append(
        f'<text x="{LABELS}" y="{height - 10}" fill="#555">'
        "Share of follow-up tasks. Lines are 95% Wilson intervals.</text>"
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13">\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _bar(left: int, top: int, rate: Estimate) -> str:
    low, high = (f"{left + BAR * end:.1f}" for end in (rate.low, rate.high))
    return (
        f'<rect x="{left}" y="{top}" width="{BAR}" height="20" fill="#eef1f5"/>'
        f'<rect x="{left}" y="{top}" width="{BAR * rate.value:.1f}" height="20" fill="#7aa6d6"/>'
        f'<path d="M{low} {top + 10}H{high}M{low} {top + 6}v8M{high} {top + 6}v8" stroke="#222"/>'
        f'<text x="{left + BAR + 8}" y="{top + 15}">{rate.value:.0%}</text>'
    )
