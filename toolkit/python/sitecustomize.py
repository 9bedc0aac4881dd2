"""Python imports this as it starts, since `lanewise with` puts the folder on PYTHONPATH."""

import importlib.machinery
import importlib.util
import os
import sys

import lanewise_with


def _run_the_one_that_this_hides() -> None:
    here = os.path.dirname(os.path.realpath(__file__))
    elsewhere = [folder for folder in sys.path if os.path.realpath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, elsewhere)
    if spec and spec.loader:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


sys.meta_path.insert(0, lanewise_with.Finder())
_run_the_one_that_this_hides()
