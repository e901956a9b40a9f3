"""Every part that a model file may hold."""

from riskpath._model.parts import Part
from riskpath._model.predictors.blend import Blend
from riskpath._model.predictors.committee import CommitteePredictor
from riskpath._model.predictors.duels import DuelPredictor
from riskpath._model.predictors.enrichment import Enriched, Enrichment, Lookup
from riskpath._model.predictors.exponential import Exponential, Unlogging
from riskpath._model.predictors.hidden_layer import HiddenLayer
from riskpath._model.predictors.kernel_basis import KernelBasis, SyntheticBasis
from riskpath._model.predictors.linear import LinearPredictor
from riskpath._model.predictors.logged_shares import LoggedShares
from riskpath._model.predictors.mean import Mean
from riskpath._model.predictors.metric import Metric
from riskpath._model.predictors.mlp import ClippedInputs, MLPPredictor
from riskpath._model.predictors.neighbors import NeighborPredictor, WeightedNeighbors
from riskpath._model.predictors.polynomial_basis import PolynomialBasis
from riskpath._model.predictors.stacked import Stacked
from riskpath._model.predictors.standardizer import Standardizer
from riskpath._model.predictors.text import TextPredictor
from riskpath._model.predictors.trees import Nodes, SparseTrees, SymmetricTrees, TreeEnsemble
from riskpath._model.predictors.vocabulary import Lexicon, Vocabulary

PREDICTORS: tuple[type[Part], ...] = (
    Blend,
    CommitteePredictor,
    DuelPredictor,
    Enriched,
    Exponential,
    LinearPredictor,
    LoggedShares,
    Mean,
    MLPPredictor,
    NeighborPredictor,
    SparseTrees,
    Stacked,
    TextPredictor,
    SymmetricTrees,
    TreeEnsemble,
    WeightedNeighbors,
)
PREDICTOR_PARTS: tuple[type[Part], ...] = (
    *PREDICTORS,
    ClippedInputs,
    Enrichment,
    HiddenLayer,
    KernelBasis,
    Lookup,
    Lexicon,
    Metric,
    Nodes,
    PolynomialBasis,
    Standardizer,
    SyntheticBasis,
    Unlogging,
    Vocabulary,
)
