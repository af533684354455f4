import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from medgraft import MedgraftError
from medgraft.training import Schedule, one_run, resumable
from medgraft.training.loop import Task, shuffled_batches, train


class Line(Task):
    """Learns y = 2x + 1 through dropout. It can be told to fail at a step, and what scores to report."""

    def __init__(self, scores=(), fail_at=None):
        super().__init__()
        torch.manual_seed(0)
        self.net = torch.nn.Sequential(torch.nn.Linear(1, 16), torch.nn.Dropout(0.1), torch.nn.Linear(16, 1))
        self.scores, self.fail_at, self.steps, self.seen = list(scores), fail_at, 0, []

    def batches(self, rng):
        return shuffled_batches(np.linspace(-1, 1, 40, dtype=np.float32), 8, rng)

    def forward(self, examples, rng):
        if (steps := self.steps) == self.fail_at:
            raise KeyboardInterrupt
        self.steps = steps + 1
        x = torch.from_numpy(examples + rng.normal(0, 0.01, len(examples)).astype(np.float32))[:, None]
        return (self.net(x).float() - (2 * x + 1)).pow(2).mean()

    def validate(self):
        self.seen.append(weights(self))
        return {"score": self.scores.pop(0)} if self.scores else {}


def weights(task):
    return torch.cat([each.detach().flatten() for each in task.parameters()])


@pytest.mark.parametrize("optimizer", ["adamw", "rmsprop"])
def test_it_learns_and_records_each_epoch(optimizer):
    history = train(Line(), Schedule(20, learning_rate=0.02, optimizer=optimizer))
    assert [(each["epoch"], each["step"]) for each in history] == [(n, 5 * n) for n in range(1, 21)]
    assert history[-1]["loss"] < 0.1 * history[0]["loss"]


def test_the_seed_decides_the_weights_and_spares_the_callers_generator():
    tasks = [Line(), Line(), Line()]
    state = torch.get_rng_state()
    for task, seed in zip(tasks, (1, 1, 2), strict=True):
        train(task, Schedule(2, learning_rate=0.01, seed=seed))
    assert torch.equal(weights(tasks[0]), weights(tasks[1]))
    assert not torch.equal(weights(tasks[0]), weights(tasks[2]))
    assert torch.equal(state, torch.get_rng_state())


def test_steps_can_end_a_run_within_an_epoch():
    assert [each["step"] for each in train(Line(), Schedule(None, max_steps=7))] == [5, 7]


def test_early_stopping_keeps_the_best_epoch():
    task = Line([0.1, 0.5, 0.4, 0.5, 0.9])
    assert len(train(task, Schedule(9, learning_rate=0.01, patience=2))) == 4
    assert torch.equal(weights(task), task.seen[1])


@pytest.mark.parametrize("fail_at", [1, 5, 13, 19])
@pytest.mark.parametrize("optimizer", ["adamw", "rmsprop"])
def test_an_interrupted_run_ends_as_one_left_alone(fail_at, optimizer, tmp_path, monkeypatch):
    monkeypatch.setenv("MEDGRAFT_CHECKPOINT_SECONDS", "0")
    schedule = Schedule(4, learning_rate=0.01, optimizer=optimizer, decay="plateau", patience=3)
    scores = [0.3, 0.2, 0.6, 0.1]
    history = train(whole := Line(scores), schedule)
    with pytest.raises(KeyboardInterrupt):
        train(Line(scores, fail_at), schedule, checkpoints=tmp_path)
    resumed = Line(scores[(fail_at - 1) // 5 :])
    assert train(resumed, schedule, checkpoints=tmp_path) == history
    assert resumed.steps == 20 - fail_at
    assert torch.equal(weights(resumed), weights(whole))


def test_another_runs_or_a_damaged_checkpoint_is_not_used(tmp_path):
    train(Line(), Schedule(1), checkpoints=tmp_path)
    train(other := Line(), Schedule(1, seed=1), checkpoints=tmp_path)
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    train(again := Line(), Schedule(1), checkpoints=tmp_path)
    assert (other.steps, again.steps) == (5, 5)


def test_checkpoints_outlive_only_a_failed_run():
    with pytest.raises(KeyboardInterrupt), resumable("data") as folder:
        train(Line(), Schedule(1), checkpoints=folder)
        raise KeyboardInterrupt
    with resumable("data") as same:
        train(task := Line(), Schedule(1), checkpoints=same)
    assert (same, task.steps, folder.exists()) == (folder, 0, False)


def test_divergence_is_an_error():
    task = Line()
    task.net[0].weight.data.fill_(float("inf"))
    with pytest.raises(MedgraftError, match="diverged"):
        train(task, Schedule(1))


@pytest.mark.parametrize(
    "options", [{"epochs": 0}, {"epochs": None}, {"max_steps": 0}, {"learning_rate": 0}, {"patience": 0}]
)
def test_impossible_schedules_are_refused(options):
    with pytest.raises(MedgraftError):
        Schedule(**options)


@given(st.integers(1, 500), st.floats(0, 0.99))
def test_a_linear_schedule_reaches_its_rate_and_wastes_no_step(steps, warmup):
    rates = [Schedule(learning_rate=0.5, warmup=warmup).rate(step, steps, 0) for step in range(steps)]
    assert min(rates) > 0
    assert max(rates) == 0.5


def test_a_plateau_halves_the_rate_down_to_its_floor():
    schedule = Schedule(learning_rate=0.4, decay="plateau", min_learning_rate=0.15)
    assert [schedule.rate(0, 9, setbacks) for setbacks in range(3)] == [0.4, 0.2, 0.15]


def test_a_finished_stage_is_kept_while_its_run_goes_on():
    with one_run():
        with resumable("data") as folder:
            train(Line(), Schedule(1), checkpoints=folder)
        assert folder.exists()
    assert not folder.exists()
