import numpy as np
from numpy.typing import NDArray

_Doubles = NDArray[np.float64]

def posteriors(log_likelihoods: _Doubles, changes: _Doubles, priors: _Doubles) -> _Doubles: ...
def likeliest_changes(logs: _Doubles, penalty: float) -> list[int]: ...
