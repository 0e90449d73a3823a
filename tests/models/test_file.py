import hashlib
import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pdfast

SAVED = Path(__file__).parent / "saved"


@pytest.fixture
def saved(model_and_pulses, tmp_path):
    model, pulses = model_and_pulses
    pdfast.save(model, tmp_path / "site.model")
    return tmp_path / "site.model", pulses, model.decision_function(pulses)


def test_a_loaded_model_is_the_same_model(model_and_pulses, saved):
    (model, _), (path, pulses, scores) = model_and_pulses, saved
    loaded = pdfast.load(path)
    assert_array_equal(loaded.decision_function(pulses), scores)
    assert (loaded.get_params(), loaded.cutting_) == (model.get_params(), model.cutting_)
    assert vars(loaded).keys() == vars(model).keys()
    pdfast.save(loaded, path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()


def holds(new, old):
    """Whether every value of an old document is in the new one, under the same keys."""
    if isinstance(old, dict):
        return all(holds(new.get(key, []), value) for key, value in old.items())
    if isinstance(old, list) and old and isinstance(old[0], dict):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def document_of(path):
    return json.loads(path.read_text("utf-8").partition("\n")[2])


def given(pulses):
    """The pulses of a saved file, or for the pattern classifier each capture's phases and sizes."""
    if isinstance(pulses[0], dict):
        return [pdfast.Pulses(**capture) for capture in pulses]
    return np.array(pulses, float)


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.model")), ids=lambda path: path.stem)
def test_every_released_format_opens_whole(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text("utf-8"))
    model = pdfast.load(path)
    scores = model.decision_function(given(expected["pulses"]))
    assert_allclose(scores, expected["scores"], rtol=1e-6)
    pdfast.save(model, tmp_path / "again")
    old, new = document_of(path), document_of(tmp_path / "again")
    if "noise" not in old and "cutting" in old:  # Format 1 had these in other places.
        del old["parameters"]["threads"]
        old["noise"] = {"scores": old.get("calibration", old).pop("tail")}
    assert holds(new, old)


def test_a_detector_of_format_1_still_gives_verdicts():
    model = pdfast.load(SAVED / "format-1-site.model")
    length = model.n_features_in_
    noise = pdfast.simulate.noise(300, length=length, seed=8)
    faulty = np.vstack([noise, pdfast.simulate.discharges(100, length=length, snr_db=20)])
    changed = noise + 3e-3 * np.sin(2.5 * np.arange(length))
    outcomes = [pdfast.scan(model, x).verdict.outcome for x in (noise, faulty, changed)]
    assert outcomes == ["clear", "suspected", "unknown"]


def test_a_model_of_format_2_scores_the_same_and_no_longer_knows_its_trigger(tmp_path):
    expected = json.loads((SAVED / "format-2-auto.json").read_text("utf-8"))
    signal = pdfast.simulate.record(100_000, discharges=20, interference=20, carriers=0.02).signal
    starts = (np.array(expected["event_samples"]) - 50).clip(0, len(signal) - 200)
    pdfast.save(pdfast.load(SAVED / "format-2-auto.model"), tmp_path / "again")
    for model in map(pdfast.load, (SAVED / "format-2-auto.model", tmp_path / "again")):
        scores = model.decision_function(signal[starts[:, None] + np.arange(200)])
        assert_allclose(scores, expected["event_scores"], rtol=1e-4, atol=1e-4)
        assert model.cutting_.ready_cut
        assert pdfast.scan(model, signal).verdict.outcome != "clear"


def test_a_subclass_is_saved_as_its_base_and_without_threads(tmp_path):
    class Named(pdfast.NoiseDetector):
        def __init__(self, site="bay 4"):
            super().__init__(views="single", threads=3)
            self.site = site

    noise = pdfast.simulate.noise(120)
    model = Named().fit(noise)
    pdfast.save(model, tmp_path / "model")
    loaded = pdfast.load(tmp_path / "model")
    assert (type(loaded), loaded.views, loaded.threads) == (pdfast.NoiseDetector, "single", None)
    assert_array_equal(loaded.decision_function(noise), model.decision_function(noise))


def test_a_mutated_file_never_loads_with_other_scores(saved):
    path, pulses, scores = saved
    original, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(200):
        at = int(rng.choice([rng.integers(90), rng.integers(len(original)), len(original) - 1]))
        inserted, removed = rng.bytes(rng.integers(3)), int(rng.choice([0, 1, 9, len(original)]))
        path.write_bytes(original[:at] + inserted + original[at + removed :])
        try:
            model = pdfast.load(path)
        except ValueError:
            refused += 1
        else:
            assert_array_equal(model.decision_function(pulses), scores)
    assert refused > 100


def places(value):
    """Each container of a document with one of its keys; of a list, only the first."""
    for key in value if isinstance(value, dict) else range(min(len(value), 1)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("kind", ["detector", "spectrum", "mirror"])
@pytest.mark.parametrize("version", [1, 2])
def test_wrong_contents_under_a_right_checksum_are_refused_or_work(kind, version, tmp_path):
    source = SAVED / f"format-{version}-{kind}.model"
    document = document_of(source)
    pulses = np.array(json.loads(source.with_suffix(".json").read_text("utf-8"))["pulses"])
    refused = 0
    for holder, key in list(places(document)):
        kept = holder[key]
        for holder[key] in (None, -1, 0, 2**40, 1e300, "x", [], [[1.0]], {}):
            body = json.dumps(document).encode()
            header = f"pdfast-model {version} sha256={hashlib.sha256(body).hexdigest()}\n"
            (tmp_path / "model").write_bytes(header.encode() + body)
            try:
                events = pdfast.scan(pdfast.load(tmp_path / "model"), pdfast.Recording(pulses))
            except ValueError:
                refused += 1
            else:
                assert len(events) == len(pulses)
        holder[key] = kept
    assert refused > 100


def test_a_newer_format_says_so(tmp_path):
    (tmp_path / "model").write_text("pdfast-model 4 whatever comes next\n")
    with pytest.raises(ValueError, match=r"format 4, newer.*upgrade"):
        pdfast.load(tmp_path / "model")


def test_a_failed_save_leaves_the_old_file(detector, tmp_path, monkeypatch):
    def fail(_):
        raise OSError("the disk is full")

    (tmp_path / "model").write_text("old")
    with pytest.raises(ValueError, match="not fitted"):
        pdfast.save(pdfast.NoiseDetector(), tmp_path / "model")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        pdfast.save(detector, tmp_path / "model")
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["old"]
