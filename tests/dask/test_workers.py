"""DaskPerceptronClassifier on worker processes."""

import logging
import pickle
import threading
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from distributed import Client, LocalCluster

from cperceptron._linear.options import Options
from cperceptron._linear.state import TrainingState
from cperceptron.dask import DaskPerceptronClassifier, partitions

RNG = np.random.default_rng(0)
X = RNG.standard_normal((3000, 8))
Y = (X[:, :3] + RNG.normal(0, 0.5, (3000, 3))).argmax(axis=1)
CHUNKS = (900, 1, 0, 99, 500, 300, 200, 600, 150, 250)


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    settings["scheduler_kwargs"] = {
        "dashboard_address": "127.0.0.1:0"
    }  # Its health check takes any free port.
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        yield client


def cut(array):
    return da.from_array(array, chunks=(CHUNKS, -1), asarray=False)


def learned(X, y, **options):
    model = DaskPerceptronClassifier(**{"max_iter": 4, **options}).fit(X, y)
    return model.coef_.tolist(), model.intercept_.tolist(), model.history_


def learned_locally(X, y, **options):
    with dask.config.set(scheduler="synchronous"):
        return learned(X, y, **options)


@pytest.mark.parametrize(
    ("X", "y", "options"),
    [
        (cut(X), Y, {}),
        (cut(scipy.sparse.csr_array(X)), Y, {"keep": "best", "early_stopping": True}),
        (cut(X[Y.argsort()]), np.sort(Y), {"class_weight": "balanced"}),
    ],
)
def test_workers_give_the_local_result(client, X, y, options):
    assert learned(X, y, **options) == learned_locally(X, y, **options)


def test_the_order_of_finishing_does_not_matter(monkeypatch):
    expected, train, finished = learned_locally(cut(X), Y), partitions.Shard.train, []

    def delayed(shard, *arguments):
        time.sleep(np.random.default_rng().uniform(0, 0.02))
        finished.append(threading.get_ident())
        return train(shard, *arguments)

    monkeypatch.setattr(partitions.Shard, "train", delayed)
    with dask.config.set(scheduler="threads", num_workers=9):
        assert learned(cut(X), Y) == expected
    assert len(set(finished)) > 2


def test_parquet_files_with_text_labels(client, tmp_path):
    table = pd.DataFrame(X).add_prefix("x").assign(label=np.array(["a", "b", "c"])[Y])
    dd.from_pandas(table, npartitions=5).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    features, labels = frame.drop(columns="label"), frame["label"]
    assert learned(features, labels) == learned_locally(features, labels)
    model = DaskPerceptronClassifier(max_iter=2).fit(features, labels)
    expected = model.predict(table.drop(columns="label"))
    assert model.predict(features).compute().tolist() == expected.tolist()
    assert model.score(features, labels) == np.mean(expected == table["label"])


def test_collections_that_the_workers_already_hold(client):
    table = pd.DataFrame(X).add_prefix("x").assign(label=Y)
    expected = learned_locally(da.from_array(X, (750, -1)), Y)
    rows, labels = dask.persist(da.from_array(X, (750, -1)), da.from_array(Y, 750))
    frame = dd.from_pandas(table, 4).persist()
    assert learned(rows, labels) == learned(rows * 1, Y) == expected
    assert learned(frame.drop(columns="label"), frame["label"]) == expected


def test_rounds_move_weights_and_not_rows(client):
    rows = da.random.default_rng(0).standard_normal((400_000, 20), chunks=(50_000, -1))
    sent = []

    def meter(*_):
        sent.append(sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values()))

    learned(rows, rows[:, 0] > rows[:, 1], max_iter=6, callback=meter)
    assert 0 < sent[-1] - sent[0] < rows.blocks[0].nbytes / 10


def test_a_bad_value_on_a_worker_is_the_usual_error(client):
    bad = X.copy()
    bad[1003, 6] = np.nan
    with pytest.raises(ValueError, match=r"^X has NaN at row 3, column 6 \(in partition 4\)$"):
        learned(cut(bad), Y)


def test_a_shard_trains_alike_after_it_is_spilled():
    options = Options(early_stopping=True, class_weight={0: 2.0})
    shard = partitions.Shard(
        partitions.Plan(np.arange(3), options, 7), 1, partitions.read(0, (X, Y, X[:, 0] ** 2))
    )
    start = TrainingState.blank(np.arange(3), 8).weights
    spilled, held = pickle.loads(pickle.dumps(shard)).train(start, 5), shard.train(start, 5)
    assert held.epoch[0] > 0 and pickle.dumps(spilled) == pickle.dumps(held)


def test_losing_a_worker_and_its_rows_changes_nothing(client):
    lost = []

    def kill_a_worker(model, _):
        if model.n_iter_ == 2:
            held = {
                at: [key for key in keys if "Shard" in str(key)] for at, keys in client.has_what().items()
            }
            address = max(held, key=lambda at: len(held[at]))
            lost.extend(held[address])
            (nanny,) = (w for w in client.cluster.workers.values() if w.worker_address == address)
            client.sync(nanny.process.process.kill)  # No goodbye: the next round is sent to a dead worker.

    assert learned(cut(X), Y, callback=kill_a_worker) == learned_locally(cut(X), Y)
    assert lost
