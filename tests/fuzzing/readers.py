"""An atheris target: any file gives a value or a one-line ValueError, and prints nothing.

Its arguments are a folder of sample files, the suffixes to try, and then libFuzzer's own.
"""

import hashlib
import sys
import tempfile
from pathlib import Path

import atheris

samples, suffixes, corpus = Path(sys.argv[1]), sys.argv[2].split(","), Path(sys.argv[3])
with atheris.instrument_imports(include=["pdfast.io"], enable_loader_override=False):
    from pdfast.io import dispatch, read

    for name in {*dispatch.READERS.values(), *(reader for *_, reader in dispatch._SIGNATURES)}:
        dispatch._load_reader(name)
    dispatch._load_reader("text.reader")


def try_reading(data):
    """The first byte chooses the suffix."""
    if not data or b"\x89HDF" in data:  # The HDF5 library reads those, and can run out of memory.
        return
    path = Path(folder, f"a.{suffixes[data[0] % len(suffixes)]}")
    path.write_bytes(data[1:])
    try:
        read(path)
    except ValueError as error:
        if "\n" in str(error) or not str(error).startswith(str(path)):
            raise


corpus.mkdir(parents=True, exist_ok=True)
for number, suffix in enumerate(suffixes):
    for sample in samples.rglob(f"*.{suffix}"):
        if sample.is_file() and sample.stat().st_size < 8192:
            content = bytes([number]) + sample.read_bytes()
            (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)
with tempfile.TemporaryDirectory() as folder:
    atheris.Setup([sys.argv[0], *sys.argv[3:]], try_reading)
    atheris.Fuzz()
