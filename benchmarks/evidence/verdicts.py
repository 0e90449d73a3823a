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
    for title, height_for in (
        ("Twice the RMS", lambda record: 2 * record.std()),
        ("The RMS", np.std),
        ("Half the RMS", lambda record: record.std() / 2),
        ("The stated sensitivity", field.sensitivity_of),
    ):
        tests = [field.added_discharge_test(folder, name, height_for) for name in field.CAPTURES]
        shares, others = zip(*tests, strict=True)
        found = (f"{share:.0%}" for share in (*shares, np.mean(shares)))
        rows.append((title, *found, f"{np.median(others):g}", np.max(others)))
    header = ("Peak", *field.CAPTURES, "In all", "Other pulses a cycle: median", "Most")
    stated = [field.sensitivity_of(record) / record.std() for record in field.healthy(folder)]
    low, median, high = np.quantile(stated, [0, 0.5, 1])
    return (
        f"{table(header, rows)}\nThe stated sensitivity is a median of {median:.1f} times the RMS, "
        f"and from {low:.1f} to {high:.1f} times.\n"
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
        chosen = [records[i] for i in np.flatnonzero((truth == "noise") == is_noise)]
        yield f"Patterns of {name}", "no" if is_noise else "yes", map(diagnose, chosen)

    yield (
        "Patterns of discharges, on three phases",
        "yes",
        map(diagnose, field.on_three_phases(folder)),
    )
    yield "Microphones, with discharges", "yes", map(diagnose, field.acoustic(folder, True))
    yield "Microphones, without", "no", map(diagnose, field.acoustic(folder, False))
    yield "Single cycles of a few discharges", "yes", map(diagnose, field.single_cycles(folder))

    yield (
        "Trains of corona and of surface discharges",
        "yes",
        map(diagnose, field.pulse_trains(folder)),
    )
    yield "Chargers, appliances, rectifiers and a drive", "no", field.diagnosed_machines(folder)

    def antennas(signals, mains=None):
        return (diagnose(signal, fs=field.ANTENNA_FS, mains=mains) for signal in signals)

    healthy, everything = field.healthy(folder), field.antenna(folder)
    added = [field.with_discharges(folder, x, 2 * x.std(), n)[0] for n, x in enumerate(healthy)]
    yield "Healthy antenna cycles", "no", antennas(healthy)
    yield "The same with discharges at twice the RMS", "yes", antennas(added)
    yield "The same, given `mains=50`", "yes", antennas(added, 50)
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
                    faulty, _ = field.with_discharges(folder, record, 2 * record.std(), seed)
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
    for truth, discharges in (("no", 0), ("yes", 100)):
        records = beside_machines(discharges, range(20))
        yield (
            f"A clock, dimmer, corrector or drive, and {discharges} discharges",
            truth,
            map(diagnosed, records),
        )
    ridden = (
        simulate.record(2_000_000, fs=20e6, machines=machine, riding=0.05, seed=seed)
        for machine in ("clock", "corrector", "pwm")
        for seed in range(20)
    )
    yield "Discharges on a twentieth of a machine's pulses", "yes", map(diagnosed, ridden)
    for title, make in (
        ("Steady corona", simulate.steady_corona),
        ("Direct voltage", simulate.direct_voltage),
    ):
        yield title, "yes", (diagnosed(make(seed=seed)) for seed in range(20))
    yield "100 discharges among 20,000 interference pulses", "yes", map(diagnosed, crowded)


def beside_machines(discharges, seeds):
    """Records of twelve cycles, each with one of the machines."""
    for machine in simulate.MACHINES:
        contents = {"machines": machine, "discharges": discharges, "kinds": "internal"}
        yield from (simulate.record(960_000, fs=4e6, seed=seed, **contents) for seed in seeds)
