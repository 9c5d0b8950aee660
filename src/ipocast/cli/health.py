"""What `monitor` prints."""

from ipocast.core.console import print_table
from ipocast.reporting.leaderboard import cell
from ipocast.serving.monitor import Health

DRIFT_SHOWN = 5


def print_health(health: Health) -> None:
    record, moved = health.record, health.drift[health.drift["drifted"]]
    print(f"{health.predictor.title}: {health.verdict}\n{health.reason}")
    late = f", {record.replayed} of them logged after the outcome" * bool(record.replayed)
    print(f"Scored: {len(record.terms)}{late}. Awaiting an outcome: {record.waiting}.")
    if len(health.scores):
        print_table(list(health.scores), health.scores.map(cell).to_numpy())
    if len(health.drift):
        worst = (f"{row.input} {row.distance:.2f}" for row in moved[:DRIFT_SHOWN].itertuples())
        print(f"Inputs that drifted: {len(moved)} of {len(health.drift)}. {', '.join(worst)}")
    print()
