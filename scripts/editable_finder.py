"""Find deckflux.sim, .analysis and .scenarios beside the package, in a checkout that has no symbolic links.

Git on Windows writes each link as a text file. An editable install loads this module when Python starts.
"""

import os  # pathlib would slow every start of Python
import sys
from importlib.machinery import PathFinder


class BesideThePackage:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in ("deckflux.sim", "deckflux.analysis", "deckflux.scenarios"):
            return PathFinder.find_spec(name, [os.path.dirname(folder) for folder in path])  # noqa: PTH120
        return None


sys.meta_path.append(BesideThePackage)  # last, so that links are used where there are any
