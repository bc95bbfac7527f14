"""Draws the speed-ups of the last full run: `python -m benchmarks.chart docs/speed.svg`."""

import json
import sys
from html import escape
from pathlib import Path

from benchmarks.measure import ROOT

RESULTS = ROOT / "build/bench/results"
_PEERS = {
    "crf": "against python-crfsuite",
    "models": "against NLTK (hmm) and scikit-learn",
    "tools": "against seqeval (eval) and SeqScore (convert)",
}
_WIDTH, _LEFT, _LONGEST, _ROW = 640, 170, 410, 21


def _bar(y: int, length: float, colour: str) -> str:
    return f'<rect x="{_LEFT}" y="{y - 12}" width="{length:.1f}" height="15" fill="{colour}"/>'


def draw(groups: dict[str, dict[str, float]]) -> str:
    """Bars on one linear scale from zero, each starting with the peer in grey."""
    unit = _LONGEST / max(ratio for bars in groups.values() for ratio in bars.values())
    parts, y = [], 26
    for title, bars in groups.items():
        y += _ROW + 8
        parts.append(f'<text x="{_LEFT}" y="{y}" fill="#59636e">{escape(title)}</text>')
        for name, ratio in bars.items():
            y += _ROW
            parts += [
                f'<text x="{_LEFT - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
                _bar(y, ratio * unit, "#2f6fb3"),
                _bar(y, min(ratio, 1) * unit, "#aab2bb"),
                f'<text x="{_LEFT + ratio * unit + 6:.1f}" y="{y}">{ratio:.1f}x</text>',
            ]
    title = "Times as fast as the peer (grey), as whole processes"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + 18}" '
            'role="img" font-family="sans-serif" font-size="13" fill="#1f2328">',
            f"<title>{title}</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            f'<text x="{_LEFT}" y="26" font-weight="bold">{title}</text>',
            *parts,
            "</svg>\n",
        ]
    )


def main(output: str, results: str | Path = RESULTS) -> None:
    paths = {title: Path(results, f"{section}.json") for section, title in _PEERS.items()}
    if missing := [path.stem for path in paths.values() if not path.exists()]:
        sys.exit(f"no results yet; run: make bench ONLY='{' '.join(missing)}'")
    groups = {title: json.loads(path.read_text()) for title, path in paths.items()}
    Path(output).write_text(draw(groups), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
