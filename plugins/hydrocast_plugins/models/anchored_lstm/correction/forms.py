"""The kinds of correction, and the choice among them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hydrocast import Floats
from hydrocast_plugins.models.anchored_lstm.upstream.regression import Cases, least_absolute

GAP, FIRST_GAP, LAST_ERROR = TERMS = range(3)
BLOCKS = 5
NEARLY_AS_GOOD = 1.1  # times the least error


class Form(NamedTuple):
    """An archive holds few floods, so a form with few weights often does best."""

    starts_from_theirs: bool
    fitted: tuple[int, ...]  # the terms whose weights are learnt

    def weights(self, terms: Floats, miss: Floats) -> Floats:
        weights, used = np.zeros(len(TERMS)), list(self.fitted)
        weights[GAP] = self.starts_from_theirs
        if used:
            weights[used] += least_absolute(terms[:, used], miss - terms @ weights)
        return weights

    def held_out(self, cases: Cases) -> Floats:
        """The correction of each case, as learnt from the other blocks of time."""
        miss = cases.miss
        blocks, found = np.arange(len(miss)) * BLOCKS // len(miss), np.zeros(len(miss))
        for is_out in blocks == np.arange(BLOCKS)[:, None]:
            found[is_out] = cases.terms[is_out] @ self.weights(cases.terms[~is_out], miss[~is_out])
        return found

    def error(self, cases: Cases) -> float:
        """As a share of the model's own."""
        left = cases.miss - self.held_out(cases)
        return float(np.abs(left).sum() / (np.abs(cases.miss).sum() or 1))


ALONE = Form(False, ())
FORMS = ALONE, Form(True, ()), Form(True, (LAST_ERROR,)), Form(False, tuple(TERMS))


def best_forms(by_lead: Collection[Cases]) -> list[Form]:
    """Those to average, which is safer than the one that happened to win; none if none gains."""
    errors = {form: sum(map(form.error, by_lead)) for form in FORMS}
    if (least := min(errors.values())) == errors[ALONE]:
        return []
    return [form for form, error in errors.items() if error <= NEARLY_AS_GOOD * least]
