"""Every method. Forms, the command line, the guide and the contract tests read this."""

from pkgutil import resolve_name

from core.methods.consensus import consensus_of
from core.methods.method import Method

_LISTED = (
    "plaid:PLAID",
    "robust_plaid:ROBUST_PLAID",
    "samba:SAMBA",
    "fabia:FABIA",
    "fabia:FABIAS",
    "treebic:TREEBIC",
    "isa:ISA",
    "ctwc:CTWC",
    "opsm:OPSM",
    "cc:CHENG_CHURCH",
    "floc:FLOC",
    "bimine:BIMINE",
    "qubic:QUBIC",
    "msbe:MSBE_CONSTANT",
    "msbe:MSBE_ADDITIVE",
    "bimax:BIMAX",
    "xmotif:XMOTIF",
    "spectral:SPECTRAL",
    "kmeans:KMEANS",
    "hierarchical:HIERARCHICAL",
)

_METHODS: list[Method] = [resolve_name(f"core.methods.{name}") for name in _LISTED]
_BY_KEY = {method.key: method for method in _METHODS}

CATALOGUE = {"consensus": consensus_of(_BY_KEY), **_BY_KEY}

# The fifteen that Oghabian et al. (2014) compared.
PAPER_METHODS = (
    "plaid", "samba", "opsm", "msbe-additive", "msbe-constant", "isa", "ctwc", "bimax", "fabia",
    "qubic", "floc", "cc", "bimine", "kmeans", "hierarchical",
)  # fmt: skip
