"""A comparison for showing flows, which an ungauged basin has too."""

from hydrocast.analysis.comparison import Comparison
from hydrocast.results.run_folder import SomeRuns


class AllBasins(Comparison):
    """Runs on every basin that they all finished, with the ungauged ones last."""

    def __init__(self, runs: SomeRuns) -> None:
        super().__init__(runs)
        finished = set.intersection(*(set(run.basins["basin"]) for run in self.runs.values()))
        self.ungauged = sorted(finished.difference(self.basins))
        self.basins = [*self.basins, *self.ungauged]
        self.places = self.first.basins.set_index("basin").loc[self.basins]
