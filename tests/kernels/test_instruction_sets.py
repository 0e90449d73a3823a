import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfast

OTHERS = [name for name in pdfast.instruction_sets() if name != pdfast.instruction_set()]

EVERY_KERNEL = """
    import sys
    import numpy as np
    import pdfast

    x = np.random.default_rng(0).normal(size=(150, 202)).cumsum(axis=1)
    results = {"set": pdfast.instruction_set()}
    detector = pdfast.load(sys.argv[2])
    for dtype in ("f4", "f8"):
        y = x.astype(dtype)
        results |= {
            f"psd {dtype}": pdfast.psd(y),
            f"kernel {dtype}": pdfast.kl_kernel(pdfast.psd(y), sigma=1),
            f"score {dtype}": detector.decision_function(y[:, :200]),
            f"xwt {dtype}": pdfast.xwt(y[0], y[1], 1).coefficients,
            f"coherence {dtype}": pdfast.coherence(y[0], y[1], 1).coherence,
            f"features {dtype}": pdfast.mirror_features(y.reshape(3, 2, -1), 1, min_phase=0),
        }
    np.savez(sys.argv[1], **results)
"""


@pytest.mark.parametrize("name", OTHERS)
def test_the_kernel_tests_pass_on_the_other_instruction_sets(name):
    command = [sys.executable, "-m", "pytest", "-q", Path(__file__).parent, "--ignore", __file__]
    result = subprocess.run(
        command, env=os.environ | {"PDFAST_SIMD": name}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("name", OTHERS)
def test_instruction_sets_agree_within_rounding(name, python, detector, tmp_path):
    pdfast.save(detector, tmp_path / "model")
    python(EVERY_KERNEL, tmp_path / "a.npz", tmp_path / "model")
    python(EVERY_KERNEL, tmp_path / "b.npz", tmp_path / "model", PDFAST_SIMD=name)
    with np.load(tmp_path / "a.npz") as usual, np.load(tmp_path / "b.npz") as other:
        assert other["set"] == name
        for key in set(usual) - {"set"}:
            tolerance = (1e-10 if "f8" in key else 1e-4) * abs(usual[key]).max()
            assert_allclose(other[key], usual[key], rtol=0, atol=tolerance, err_msg=key)


def test_dispatch_finds_every_instruction_set_that_numpy_does(python):
    program = """
        from numpy._core._multiarray_umath import __cpu_features__ as features
        print(*(name for name, is_there in features.items() if is_there))
    """
    features = set(python(program, NPY_DISABLE_CPU_FEATURES="").split())
    needs = {
        "baseline": set(),
        "avx2": {"AVX2", "FMA3"},
        "avx512": {"AVX512F", "AVX512DQ", "AVX512BW", "AVX512VL"},
    }
    assert list(pdfast.instruction_sets()) == [name for name in needs if needs[name] <= features]


def test_an_unknown_instruction_set_is_refused(python):
    program = """
        import pdfast
        try:
            pdfast.psd([1.0, 2.0])
        except ValueError as error:
            print(error)
    """
    assert "PDFAST_SIMD=mmx is not available" in python(program, PDFAST_SIMD="mmx")
