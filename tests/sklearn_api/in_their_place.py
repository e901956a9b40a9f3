"""A pytest plugin that gives our searches the names of scikit-learn's, before its tests load."""

from sklearn import model_selection

import riskpath as rp

routes = []


class Recording:
    def _set_route(self, paths, reasons):
        super()._set_route(paths, reasons)
        routes.append(self.route_)
        # One test wants a search of its own to have every attribute that GridSearchCV has.
        del self.route_, self.route_reason_


class GridSearchCV(Recording, rp.PathSearchCV):
    pass


class RandomizedSearchCV(Recording, rp.RandomizedPathSearchCV):
    pass


model_selection.GridSearchCV = GridSearchCV
model_selection.RandomizedSearchCV = RandomizedSearchCV


def pytest_terminal_summary(terminalreporter):
    followed = len(routes) - routes.count("refit")
    terminalreporter.write_line(f"{followed} searches followed a path, of {len(routes)}")
