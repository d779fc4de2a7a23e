# The public names. `__init__.py` reads this file, and imports each on first use.

from . import augment as augment
from . import metrics as metrics
from . import validation as validation
from .case.analysis import Analysis as Analysis
from .case.analysis import analyze as analyze
from .case.analysis import restore as restore
from .case.comparison import Comparison as Comparison
from .case.comparison import compare as compare
from .case.lists import score as score
from .case.lists import search as search
from .case.report import write_report as write_report
from .case.validating import Degradation as Degradation
from .case.validating import validate as validate
from .dsp.activity import detect_speech as detect_speech
from .dsp.cepstra import cmvn as cmvn
from .dsp.cepstra import deltas as deltas
from .dsp.cepstra import mfcc as mfcc
from .dsp.formants import Formants as Formants
from .dsp.formants import formants as formants
from .dsp.pitch import Pitch as Pitch
from .dsp.pitch import f0 as f0
from .dsp.prediction import lpc as lpc
from .dsp.resampling import resample as resample
from .dsp.stretching import disguise as disguise
from .errors import InputError as InputError
from .errors import OutputError as OutputError
from .errors import RefusalError as RefusalError
from .errors import VoxtraceError as VoxtraceError
from .io.audio import Audio as Audio
from .io.audio import load as load
from .io.corpus import read_corpus as read_corpus
from .io.encoding import save as save
from .io.recording import Recording as Recording
from .io.trials import read_trials as read_trials
from .models.mixture_estimator import GaussianMixture as GaussianMixture
from .models.nap_estimator import NAP as NAP
from .papers.formant_features import FormantFeatures as FormantFeatures
from .papers.sex_classifier import SexClassifier as SexClassifier
from .papers.speaker_verifier import SpeakerVerifier as SpeakerVerifier
from .speaker.embedding_comparer import EmbeddingComparer as EmbeddingComparer
from .speaker.supervector_estimator import Supervectors as Supervectors

__version__: str
