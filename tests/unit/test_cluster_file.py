"""The sandbox's cluster file refuses a cluster that cannot exist."""

import pydantic
import pytest

from sandbox import spec


@pytest.mark.parametrize(
    ("cluster", "complaint"),
    [
        ({"nfd": "gpuOperator"}, "needs platform: kubernetes"),
        ({"platform": "kubernetes", "olm": {"catalogs": []}}, "need platform: openshift"),
        ({"platform": "kubernetes", "imageRegistry": "Removed"}, "need platform: openshift"),
        ({"olm": {"faults": {"kmm": "installHangs"}}}, "kernel-module-management"),
    ],
)
def test_a_key_that_would_have_no_effect_is_refused(cluster, complaint):
    with pytest.raises(pydantic.ValidationError, match=complaint):
        spec.load(cluster)
