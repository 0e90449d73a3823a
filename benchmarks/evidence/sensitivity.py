"""What the detector finds, beside what a user would otherwise pick."""

from itertools import product

import numpy as np
from faint import riding
from markdown_table import table
from matplotlib.figure import Figure
from scipy.signal import periodogram
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import OneClassSVM

from pdfast import NoiseDetector, SpectrumClassifier, plots, simulate

LEVELS = ("Alone", "0 dB", "-3 dB", "-6 dB")


def sections(measured):
    if measured:
        yield "Switchgear, with default settings (measured)", defaults(measured)
    sets = {
        f"{name} (measured)": [(noise[::2], noise[1::2], discharges)]
        for name, (noise, discharges) in measured.items()
    }
    clean = simulate.discharges(1000, snr_db=None)
    sets["five sites (simulated)"] = [
        (simulate.noise(1000, site=site), simulate.noise(2000, site=site, seed=1), clean)
        for site in simulate.SITES
    ]
    yield "Other detectors at an equal false-alarm rate (measured and simulated)", rivals(sets)
    yield "False alarms against the request (simulated)", false_alarms()


def at_each_level(discharges, noise):
    return [discharges, *(riding(discharges, noise, decibels) for decibels in (0, -3, -6))]


def defaults(measured):
    rows = []
    for (name, (noise, discharges)), views in product(measured.items(), ("multi", "single")):
        detector = NoiseDetector(views=views).fit(noise[::2])
        labels = np.repeat([False, True], [len(noise[::2]), len(discharges[::2])])
        classifier = SpectrumClassifier().fit(np.vstack([noise[::2], discharges[::2]]), labels)
        unseen = np.vstack([noise[1::2], discharges[1::2]])
        tests = [noise[1::2], *at_each_level(discharges, noise[1::2])]
        shares = [*map(detector.is_pd, tests), classifier.predict(unseen) == detector.is_pd(unseen)]
        rows.append([name, views, *(f"{share.mean():.1%}" for share in shares)])
    return table(["Set", "Views", "False alarms", *LEVELS, "Agrees with the classifier"], rows)


def log_spectra(pulses, keep_amplitude, pool):
    power = periodogram(pulses)[1][:, 1:]
    power = np.add.reduceat(power, np.arange(0, power.shape[1], pool), axis=1)
    total = power.sum(axis=1, keepdims=True)
    return np.log((power + 1e-6 * total) / (1 if keep_amplitude else total))


def on_log_spectra(make, values):
    """A way to train for each setting: the estimator's own, the amplitude, and the pooling."""

    def trainer(value, keep_amplitude, pool):
        features = FunctionTransformer(lambda x: log_spectra(x, keep_amplitude, pool))
        bins = 100 / pool
        pipeline = make_pipeline(features, StandardScaler(), make(value, bins))
        return lambda noise: pipeline.fit(noise).decision_function

    return [trainer(*setting) for setting in product(values, (False, True), (1, 4))]


# Each gives, from training noise, a function that scores noise high.
METHODS = {
    "pdfast": [lambda noise: NoiseDetector().fit(noise).decision_function],
    "pdfast, one view": [lambda noise: NoiseDetector(views="single").fit(noise).decision_function],
    "Peak amplitude": [lambda _: lambda x: -abs(x - x.mean(axis=1, keepdims=True)).max(axis=1)],
    "`OneClassSVM`, RBF": on_log_spectra(
        lambda width, bins: OneClassSVM(gamma=width / bins, nu=0.05), (0.1, 0.3, 1, 3)
    ),
    "`IsolationForest`": on_log_spectra(
        lambda share, _: IsolationForest(n_estimators=200, max_samples=share, random_state=0),
        (0.3, 1.0),
    ),
    "`LocalOutlierFactor`": on_log_spectra(
        lambda count, _: LocalOutlierFactor(count, novelty=True), (5, 20, 50)
    ),
}


def found(train, noise, unseen, discharges):
    """At the threshold that flags 1% of the unseen noise."""
    score = train(noise)
    threshold = np.quantile(score(unseen), 0.01)
    return [np.mean(score(x) < threshold) for x in at_each_level(discharges, unseen)]


def rivals(sets):
    """Each rival gets, at each site, the setting that does best on the test itself."""
    rows = []
    for (name, sites), (method, trainers) in product(sets.items(), METHODS.items()):
        best = [max((found(train, *site) for train in trainers), key=sum) for site in sites]
        rows.append([name, method, *(f"{share:.1%}" for share in np.mean(best, axis=0))])
    return table(["Set", "Detector", *LEVELS], rows)


def false_alarms(seeds=30):
    rows = [["1,000", "1%"], ["10,000", "0.1%"]]
    for site in simulate.SITES:
        unseen = simulate.noise(100_000, site=site, seed=seeds).astype("f4")
        for row, count in zip(rows, (1000, 10_000), strict=True):
            trainings = (simulate.noise(count, site=site, seed=seed) for seed in range(seeds))
            fits = (NoiseDetector(false_alarm=10 / count).fit(noise) for noise in trainings)
            row.append(f"{100 * np.mean([fit.is_pd(unseen).mean() for fit in fits]):.3g}%")
    return table(["Noise pulses", "Request", *simulate.SITES], rows)


def draw_patterns(folders, path):
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    for ax, (name, folder) in zip(figure.subplots(1, 2), folders.items(), strict=True):
        pulses, labels = np.loadtxt(folder / "waveform.csv"), np.loadtxt(folder / "labels.txt", str)
        flagged = NoiseDetector().fit(pulses[labels == "noise"][::2]).is_pd(pulses)
        amplitude, phase = np.loadtxt(folder / "prpd.csv").T
        label = np.where(flagged, "pd", "noise")
        plots.prpd({"amplitude": amplitude, "phase_deg": phase, "label": label}, ax=ax)
        ax.set_title(name)
    figure.savefig(path, dpi=90, metadata={"Software": None})
