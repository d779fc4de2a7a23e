import numpy as np
from numpy.typing import NDArray

_Codes = NDArray[np.uint64]
_Floats = NDArray[np.float32]
_Indices = NDArray[np.uintp]

def fingerprint(
    power: _Floats, bin_hz: float, speech: _Indices, f0: _Floats, levels: _Floats
) -> _Codes: ...
def repeated(codes: _Codes) -> NDArray[np.bool_]: ...
def shared(
    recordings: list[_Codes], known: _Indices, questioned: _Indices
) -> NDArray[np.bool_]: ...
