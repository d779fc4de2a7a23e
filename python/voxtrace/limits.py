"""Limits on input, set well above real use. Anything past them is refused before work starts."""

MIN_SAMPLE_RATE = 1
MIN_RECORDING_RATE = 1000
"""A file that states less has a damaged header. Functions of arrays take any rate."""
MAX_SAMPLE_RATE = 768_000
MAX_CHANNELS = 64
MAX_FFT_SIZE = 2**16
MAX_FILTERS = 1024
MAX_DELTA_REACH = 500
MAX_LPC_ORDER = 4096
MAX_MLP_UNITS = 2**12
MAX_MLP_WEIGHTS = 2**22
MAX_FORMANT_WINDOW = 0.5
MAX_CEILING = 96_000
"""The longest window, in seconds, and the highest frequency of a formant analysis."""
MAX_SECONDS = 24 * 3600
MAX_VALUES = 2**31
"""The most values in any one array that a call returns or builds: 8 GiB of float32."""
MAX_AMPLITUDE = 1e12
"""Larger samples would overflow float32 when squared and summed."""
MAX_MODEL_BYTES = 2**32
MAX_ENCODER_BYTES = 2**30
MAX_COMPONENTS = MAX_DIMENSIONS = 2**16
MAX_MIXTURE_VALUES = 2**24
"""The most components times dimensions in a Gaussian mixture."""
MAX_LINKED = 20_000
"""Recordings. Every pair of them is scored and kept."""
MAX_TABLE_BYTES = 2**31
