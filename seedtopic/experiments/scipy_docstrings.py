"""A real corpus that needs no download: the docstrings of the installed SciPy's public functions."""

import importlib
import inspect
import re

from seedtopic.core.files.documents import Documents

# Model-written: three words for each subpackage.
SEEDS = {
    "signal": ["filter", "frequency", "window"],
    "stats": ["statistic", "distribution", "hypothesis"],
    "linalg": ["matrix", "decomposition", "eigenvalues"],
    "optimize": ["minimize", "root", "optimization"],
    "interpolate": ["interpolation", "spline", "knots"],
    "ndimage": ["image", "pixel", "morphology"],
    "special": ["bessel", "gamma", "integral"],
    "spatial": ["distance", "dissimilarity", "euclidean"],
}
_SUBMODULES = {"signal": ["signal.windows"], "spatial": ["spatial.distance"]}
# Examples import the subpackage and cross-references name it, which would give the answer away.
_GIVEAWAYS = re.compile(r"\n\s*Examples\n\s*-+\n.*|\bscipy(?:\.\w+)+", re.DOTALL)


def scipy_docstrings() -> Documents:
    """Each function's docstring, labelled with its subpackage."""
    found: dict[str, tuple[str, str]] = {}
    for label in SEEDS:
        for path in (label, *_SUBMODULES.get(label, ())):
            module = importlib.import_module(f"scipy.{path}")
            for name in sorted(module.__all__):
                member = getattr(module, name)
                if callable(member) and not inspect.isclass(member) and member.__doc__:
                    found.setdefault(_GIVEAWAYS.sub(" ", member.__doc__), (f"scipy.{path}.{name}", label))
    return Documents(
        [name for name, _ in found.values()], list(found), [label for _, label in found.values()]
    )
