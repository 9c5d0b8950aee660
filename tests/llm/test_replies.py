"""Validating, importing and scoring replies."""

import json

import numpy as np
import pandas as pd
import pytest

from ipocast.core.errors import InputError
from ipocast.llm.asking import ask
from ipocast.llm.files import batch, import_replies, imported
from ipocast.llm.params import LlmParams
from ipocast.llm.prompt import questions
from ipocast.llm.records import all_targets
from ipocast.llm.replies import Reply, judged
from ipocast.llm.scoring import believed, joined, rule
from tests.llm.provider import answer, completion, week_one


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{answer()}\n```",
        answer() + answer(),
        f"[{answer()}]",
        answer()[:-1],
        answer()[:-1] + ', "why": "momentum"}',
        answer()[:-1] + ', "pred_type": 2}',
        '{"pred_type": 1, "pred_peak_pct": 0.1}',
        *(answer(kind=kind) for kind in (0, 5, "1", True, 1.5)),
        *(answer(peak=peak) for peak in ("10%", None, -1, 1e300, float("nan"), True)),
        *(answer(day=day) for day in (0, 22, 2.5)),
        "",
    ],
)
def test_an_invalid_reply_is_never_repaired(text):
    attempt = judged(None, Reply(text=text), 21)
    assert attempt.answer is None
    assert attempt.fault


def test_a_valid_reply_is_taken_as_it_is_unless_it_was_cut_short():
    text = f" {answer(4, 3, 21)}\n"
    assert judged(None, Reply(text=text), 21).answer.model_dump() == json.loads(text)
    assert judged(None, Reply.of(completion(text, "length")), 21).answer is None
    assert judged(None, Reply.of({"choices": []}), 21).answer is None


def jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def answers(run):
    return {target: tried[-1].answer for target, tried in run.attempts.items()}


def test_a_batch_file_gives_what_asking_gives(provider, pair, cache, tmp_path):
    params = LlmParams(models={"gpt": provider.settings("gpt", concurrency=1)})
    requests = [json.loads(line) for line in batch(params, "gpt@1", pair)]
    [asked] = ask("gpt", params.models["gpt"], pair, cache, 1)
    assert [request["body"] for request in requests] == provider.bodies
    results = [
        {
            "id": "batch_req_1",
            "custom_id": r["custom_id"],
            "response": {"body": week_one(r["body"])},
        }
        for r in reversed(requests)
    ]
    file, targets = tmp_path / "out.jsonl", all_targets(pair)
    run = import_replies(tmp_path, "gpt", [jsonl(file, results)], targets)
    assert answers(run) == answers(asked)
    results[0] |= {"response": None, "error": {"code": "batch_expired"}}
    assert import_replies(tmp_path, "gpt", [jsonl(file, results)], targets).failures == 1
    with pytest.raises(InputError, match=r"params\.yaml offers gpt@1$"):
        batch(params, "gpt@0.2", pair)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_chainforge_table_is_matched_by_its_prompts(provider, pair, tmp_path, suffix):
    asked = questions(pair, provider.endpoint())
    texts = [answer(day=4), f'{{\n "pred_type": 2,\n{answer(day=9)[16:]}']
    table = pd.DataFrame({"LLM": "any", "Prompt": [q.prompt for q in asked], "Response": texts})
    file = tmp_path / f"export.{suffix}"
    (table.to_csv if suffix == "csv" else table.to_excel)(file, index=False)
    made = answers(import_replies(tmp_path, "forge", [file], all_targets(pair)))
    assert [made[q.target].pred_peak_day for q in asked] == [4, 9]


def test_a_bad_reply_file_is_named_and_imports_nothing(pair, tmp_path):
    targets, folder = all_targets(pair), tmp_path / "replies"
    good = {"id": targets["id"].iloc[0], "reply": answer()}
    for rows, message in [
        ([good, good], "line 2: a second reply"),
        ([good, good | {"id": "tgt_bbbbbbbb"}], "line 2: tgt_bbbbbbbb is not in the holdout"),
        ([good | {"id": "AAPL"}], "line 1: expected the id of one target"),
        ([{"id": good["id"]}], "line 1: expected `id`"),
        ([[1]], "line 1: not a JSON object"),
        ([], "no replies"),
    ]:
        with pytest.raises(InputError, match=message):
            import_replies(folder, "mine", [jsonl(tmp_path / "in.jsonl", rows)], targets)
    with pytest.raises(InputError, match="a name takes"):
        import_replies(folder, "../mine", [jsonl(tmp_path / "in.jsonl", [good])], targets)
    assert not folder.exists()


def test_replies_to_another_holdout_are_refused(holdout, tmp_path):
    targets = all_targets(holdout)
    file = jsonl(tmp_path / "in.jsonl", [{"id": targets["id"].iloc[0], "reply": answer()}])
    import_replies(tmp_path, "mine", [file], targets)
    with pytest.raises(InputError, match="answers another holdout"):
        imported(tmp_path / "mine.json", targets[1:])


def test_scores_count_each_failure_as_the_median_baseline(judge, holdout, tmp_path):
    truth, targets = judge.truth, all_targets(holdout)
    outcomes = truth[["actual_path_type", "actual_peak_pct", "actual_peak_day"]].to_numpy()
    rows = [
        {"id": name, "reply": json.loads(answer(int(kind), peak, int(day)))}
        for name, (kind, peak, day) in zip(targets["id"], outcomes, strict=True)
    ]
    # An oracle, but for one invalid reply and four absent ones.
    rows[-5]["reply"] = "No idea."
    run = import_replies(tmp_path, "oracle", [jsonl(tmp_path / "in.jsonl", rows[:-4])], targets)
    median = rule(judge, "median")
    before = {"holdout": {"ridge": {"skill": None}}, "intervals": {}, "tests": []}
    scores = joined(before, judge, {run.name: believed(run, targets, median)}, {"median": median})

    own, actual, naive = scores["holdout"]["llm:oracle"], outcomes[:, 1], truth["ref_peak_pct"]
    errors = (abs(actual - naive) / (abs(actual) + abs(naive))).to_numpy()
    assert run.failures == 5
    assert own["uss_peak"] == pytest.approx(1 - errors[-5:].sum() / errors.sum(), abs=1e-5)
    assert own["type_accuracy"] >= 1 - 5 / len(truth)
    assert np.isnan([own["skill"], own["new_high_brier_skill"], own["upside_coverage_80"]]).all()
    assert {test["metric"] for test in scores["tests"] if test["p_value"] < 0.05} == {
        "uss_peak",
        "uss_day",
    }
    assert list(scores["holdout"]) == ["ridge", "llm:oracle"]
