"""The model card that describes a registered version."""

from ipocast.core.console import titled
from ipocast.reporting.leaderboard import Scores, headline, method, trust, with_interval


def model_card(scores: Scores, results: str) -> str:
    """Markdown, within the 5,000 characters that MLflow keeps of a description."""
    plan, spans = scores["plan"], scores["spans"]
    selected = plan["selected"]
    market = titled(scores["market"]["name"], scores["market"]["simulated"])
    models = list(dict.fromkeys([selected, plan["standalone"], *scores["baselines"]]))
    members = ", ".join(f"{n} {w:.0%}" for n, w in plan["blends"].get(selected, {}).items())
    lines = [
        f"**{scores['question']}**",
        "",
        trust(scores),
        "",
        "### Data",
        f"- Market: {market}. Data hash `{scores['data']}`; results hash `{results}`.",
        "- Chosen on {examples:,} examples, {first} to {last}.".format(**spans["development"]),
        "- Refitted on {examples:,} examples, {first} to {last}.".format(**spans["all"]),
        *([f"- The blend is {members}."] if members else []),
        "",
        "### Holdout scores, with 95% intervals",
        method(scores),
        "",
        _row("Metric", *models),
        "| :-- " * (len(models) + 1) + "|",
        *(
            _row(m["label"], *(with_interval(scores, name, m["name"]) for name in models))
            for m in headline(scores)
        ),
        "",
        "### Limits",
        *(
            ["- The data is simulated, and says nothing of any real market."]
            * scores["market"]["simulated"]
        ),
        *(f"- {limit}" for limit in scores["limits"]),
    ]
    return "\n".join(lines) + "\n"


def _row(*cells: str) -> str:
    # MLflow gives a table's cells no padding.
    return "| " + "&emsp; | ".join(cells) + " |"
