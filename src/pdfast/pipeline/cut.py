"""Cut a recording into pulses."""

from typing import Any

from pdfast._releasing import releasing_on_error
from pdfast._threads import using_threads
from pdfast.acquire.folding import folded
from pdfast.acquire.inputs import Input, opened
from pdfast.acquire.recordings import pulses_of
from pdfast.data.pulses import Pulses
from pdfast.pipeline.options import SetupSource, cutting_setup_of


@releasing_on_error
def cut(source: Input, *, setup: SetupSource = None, **options: Any) -> Pulses:
    """Cut a recording into pulses, each with its time, phase and height.

    Args:
        source: a path, a Recording, Pulses, or an array: one trace, or one pulse a row.
        setup: a dict or a TOML file of options, as for `diagnose`. A keyword overrides it.
        fs: the sample rate in hertz, if the source gives none.
        channel: a name or an index from 0; or two, for the two loops of an antenna. The default
            is the first that is not the sync.
        window: samples a pulse. The default is 200, except that short frames, such as the rows
            of a table of pulses, are kept whole unless there is a trigger level.
        trigger: "auto" finds the pulses that stand out from the background, under radio too.
            A number takes each peak that far from the baseline, in the samples' unit. With None,
            which is the default, the windows are consecutive.
        sync: the mains voltage: a channel, an array, or another file of the same acquisition.
        mains: the mains frequency in hertz, at which to fold the times if there is no sync.
        layout, columns: as for `read`.
        phases: a file with the phase of each row of a table of waveforms.
        threads: the default is every usable core.

    Returns:
        Pulses, with waveforms of shape (n, window), or (n, 2, window) from two channels.

    >>> from pdfast import simulate
    >>> record = simulate.record(400_000, fs=20e6, discharges=30)
    >>> cut(record.signal, fs=record.fs, trigger="auto", sync=record.sync)
    <Pulses: 30 waveforms of 200 samples>
    """
    own = cutting_setup_of(setup, options)
    with (
        using_threads(own.threads),
        opened(source, own.fs, own.layout, own.phases, own.columns) as content,
    ):
        pulses = pulses_of(content, own)[0]
        return pulses if own.mains is None else folded(pulses, own.mains)
