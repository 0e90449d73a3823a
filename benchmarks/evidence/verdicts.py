"""Finding pulses, and verdicts on whole captures."""

from collections import Counter

import field
import numpy as np
from markdown_table import table

from pdfast import NoiseDetector, Pulses, cut, diagnose, scan, simulate

OUTCOMES = ("found", "suspected", "clear", "unknown")
HEADER = ("Captures", "Hold PD", *map(str.capitalize, OUTCOMES))


def sections(folder):
    if folder:
        yield "The automatic trigger (measured)", trigger(folder)
        yield "Sources (measured)", sources(folder)
        yield "Verdicts (measured)", verdicts([*without_model(folder), *with_model(folder)])
        yield "Kinds of discharge (measured)", kinds(folder)
    yield "Verdicts (simulated)", verdicts(simulated())


def verdicts(trials):
    """Each trial is its name, whether its captures hold discharges, and their results."""
    rows = []
    for name, truth, results in trials:
        counts = Counter(result.verdict.outcome for result in results)
        rows.append((name, truth, *(counts[outcome] for outcome in OUTCOMES)))
    return table(HEADER, rows)


def trigger(folder):
    rows = []
    for times_rms in (2, 1):
        found, others = field.added_discharge_test(folder, times_rms)
        rows.append((times_rms, f"{found:.1%}", f"{np.median(others):g}", max(others)))
    return table(
        ("Median peak, times the RMS", "Found", "Other pulses a record: median", "Most"), rows
    )


def sources(folder):
    rows = []
    for name in field.CAPTURES:
        pulses, labels = field.pulses(folder, name)
        diagnosis = diagnose(pulses)
        in_pd = diagnosis.events["label"] == "pd"
        shares = (f"{in_pd[labels == label].mean():.1%}" for label in ("pd", "interference"))
        rows.append((name, len(diagnosis.sources), *shares, diagnosis.sources[0].kind or "none"))
    return table(
        ("Capture", "Sources", "Discharges in PD sources", "Interference in them", "Kind"), rows
    )


def kinds(folder):
    records, truth, _ = field.patterns(folder)
    named, right = field.built_in_kinds([diagnose(record) for record in records], truth)
    rows = [
        ("The rules, on corona, floating, internal and surface", f"{named:.0%}", f"{right:.0%}"),
        (
            "`PatternClassifier`, on all five kinds, unseen days",
            "100%",
            f"{field.accuracy_on_unseen_days(folder):.0%}",
        ),
    ]
    return table(("Method", "Records named", "Right, of those"), rows)


def without_model(folder):
    captures = [field.pulses(folder, name) for name in field.CAPTURES]
    turned = [
        field.pulses(folder, name, phase_deg=pulses.phase_deg + 120)[0]
        for name, (pulses, _) in zip(field.CAPTURES, captures, strict=True)
    ]
    times = np.random.default_rng(0).uniform(0, 1, 2000)
    scattered = [Pulses(p.waveforms, time_s=times[: len(p)]) for p, _ in captures]
    yield (
        "The four captures, also turned by 120°",
        "yes",
        map(diagnose, [p for p, _ in captures] + turned),
    )
    yield (
        "Their interference alone",
        "no",
        (diagnose(p[labels == "interference"]) for p, labels in captures),
    )
    yield "Their pulses at random times", "no", (diagnose(p, mains=60) for p in scattered)

    records, truth, _ = field.patterns(folder)
    for name, is_noise in (("discharges", False), ("noise", True)):
        chosen = (
            r for r, kind in zip(records, truth, strict=True) if (kind == "noise") == is_noise
        )
        yield f"Patterns of {name}", "no" if is_noise else "yes", map(diagnose, chosen)

    def antennas(signals):
        return (diagnose(signal, fs=field.ANTENNA_FS, mains=50) for signal in signals)

    healthy, everything = field.healthy(folder), field.antenna(folder)
    added = (field.with_discharges(folder, x, 2, seed)[0] for seed, x in enumerate(healthy))
    yield "Healthy antenna cycles", "no", antennas(healthy)
    yield "The same with discharges at twice the RMS", "yes", antennas(added)
    yield "The faulty cycle of DP19", "yes", antennas([everything["DP19-500927-fault"]])
    yield (
        "The clipped cycles of 52007, faulty and healthy",
        "one",
        antennas(x for n, x in everything.items() if n.startswith("52007")),
    )


def with_model(folder):
    plain, added = [], []
    for station in ("52010", "DP19"):
        records = field.healthy(folder, (station,))
        for trained, training in enumerate(records):
            detector = NoiseDetector().fit(cut(training, fs=field.ANTENNA_FS))
            for seed, record in enumerate(records):
                if seed != trained:
                    plain.append(scan(detector, record, mains=50))
                    faulty, _ = field.with_discharges(folder, record, 2, seed)
                    added.append(scan(detector, faulty, mains=50))
    yield "Model of one antenna cycle: the station's others", "no", plain
    yield "The same with discharges at twice the RMS", "yes", added

    results = {}
    for name in field.CAPTURES:
        noise, discharges = field.noise_and_discharges(folder, name)
        trained_on, unseen, strays = noise[::2], noise[1::2], round(len(noise) / 80)
        detector = NoiseDetector().fit(trained_on)
        misled = NoiseDetector().fit(np.vstack([trained_on, discharges[:strays]]))
        mixes = [field.mixed(unseen, discharges, share) for share in (0.08, 0.5, 0.9)]
        for title, truth, model, captures in (
            ("Model, no phase: unchanged noise", "no", detector, [unseen]),
            ("The noise after each of ten changes", "no", detector, field.changed(unseen).values()),
            ("With 8, 50 and 90% of discharges", "yes", detector, mixes),
            ("With 8 discharges", "yes", detector, [np.vstack([unseen, discharges[:8]])]),
            (
                "With 25%, and 2.5% in the training noise",
                "yes",
                misled,
                [field.mixed(unseen, discharges[strays:], 0.25)],
            ),
        ):
            results.setdefault((title, truth), []).extend(scan(model, x) for x in captures)
    yield from ((*key, value) for key, value in results.items())


def simulated():
    def diagnosed(record):
        return diagnose(record.signal, fs=record.fs, sync=record.sync)

    def healthy(seed):
        rng = np.random.default_rng(seed)
        return simulate.record(
            int(rng.integers(600_000, 900_000)),
            fs=float(rng.choice([5e6, 10e6])),
            interference=int(rng.choice([0, 30, 100, 300])),
            rectifier=int(rng.choice([0, 0, 60, 200])),
            switching=int(rng.choice([0, 0, 60, 200])),
            carriers=float(rng.choice([0, 0, 0.02])),
            site=str(rng.choice(simulate.SITES)),
            seed=seed,
        )

    crowded = (
        simulate.record(13_000_000, discharges=100, interference=20_000, seed=s) for s in range(10)
    )
    yield (
        "Mixes of every interference, 3 to 9 cycles",
        "no",
        map(diagnosed, map(healthy, range(500))),
    )
    yield "100 discharges among 20,000 interference pulses", "yes", map(diagnosed, crowded)
