import hypothesis
import pytest
from hypothesis import strategies

from efa_stack.core import errors, record, settings
from efa_stack.numa import durations
from efa_stack.numa.settings import NumaSettings


def selecting(**expression):
    return {"machineConfigPoolSelector": {"matchExpressions": [{"key": "a"} | expression]}}


def fault(raw):
    with pytest.raises(errors.Refusal) as refusal:
        settings.parse(NumaSettings, raw, "numa")
    return str(refusal.value)


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ([{}], "nodeGroups[0]: needs poolName or machineConfigPoolSelector"),
        ([{"poolName": "a", "machineConfigPoolSelector": {}}], "nodeGroups[0]: takes poolName or a pool selector"),
        ([{"nodeSelector": {}, "machineConfigPoolSelector": {}}], "nodeGroups[0]: takes nodeSelector or a pool"),
        ([{"poolName": ""}], "nodeGroups[0]: poolName is empty"),
        ([{"poolName": "a b"}], "nodeGroups[0].poolName: must be"),
        ([{"poolName": f"{'a' * 40}.{'b' * 40}"}], "nodeGroups[0].poolName: "),
        ([{"poolName": "a"}, {"poolName": "b"}, {"poolName": "a"}], "groups 0 and 2 have the same poolName"),
        ([{"poolName": "a", "annotations": dict.fromkeys("abcdefghi", "")}], "has more than 8 annotations"),
        ([{"machineConfigPoolSelector": {}}] * 2, "groups 0 and 1 have the same machineConfigPoolSelector"),
        ([selecting(operator="In", values=list(order)) for order in ("xy", "yx")], "the same machineConfigPoolSel"),
        ([{"nodeSelector": {}}] * 2, "groups 0 and 1 have the same nodeSelector"),
        ([selecting(operator="Gt", values=["1"])], "matchExpressions[0].operator: must be 'In'"),
        ([selecting(operator="NotIn")], "matchExpressions[0]: `operator: NotIn` needs values"),
        ([selecting(operator="Exists", values=["x"])], "`operator: Exists` takes no values"),
        ([selecting(operator="Exists", key="a b")], "matchExpressions[0].key: must be a label key"),
        ([selecting(operator="In", values=["a b"])], "values[0]: must be a label value"),
        ([{"poolName": "a", "config": {"infoRefreshMode": "Never"}}], "config.infoRefreshMode: must be"),
        ([{"poolName": "a", "config": {"infoRefreshPeriod": "-1s"}}], "infoRefreshPeriod: must be more than 0"),
        ([{"poolName": "a", "config": {"infoRefreshPeriod": 0}}], "infoRefreshPeriod: must be more than 0"),
        ([{"poolName": "a", "config": {"infoRefreshPeriod": 10}}], "infoRefreshPeriod: must be a duration"),
        ([{"poolName": "a", "config": {"infoRefreshPeriod": "9999999h"}}], "infoRefreshPeriod: is too long"),
        ([{"poolName": "a", "tolerations": []}], "Did you mean config.tolerations?"),
        ([{"nodeSelector": {}, "kubelet": {"configFile": "/etc/../x"}}], "configFile: must be the absolute path"),
        ([{"nodeSelector": {}, "kubelet": {"topologyManagerScope": "pod"}}], "needs topologyManagerPolicy"),
        ([{"nodeSelector": {}, "kubelet": {"configFile": "/a/b", "topologyManagerPolicy": "none"}}], "not both"),
    ],
)
def test_a_wrong_group_is_named(groups, expected):
    assert expected in fault({"nodeGroups": groups})


def test_other_wrong_settings_are_named():
    assert "podExcludes[0].name: must be a name" in fault({"podExcludes": [{"namespace": "*", "name": "a["}]})
    assert "remove one" in fault({"paused": True, "enabled": False})


def test_a_whole_operator_spec_survives_the_record():
    config = {
        "podsFingerprinting": "Enabled",
        "infoRefreshMode": "PeriodicAndEvents",
        "infoRefreshPeriod": "90s",
        "infoRefreshPause": "Disabled",
        "tolerations": [{"key": "a", "operator": "", "effect": "NoExecute", "tolerationSeconds": 5}],
    }
    spec = {
        "logLevel": "",
        "imageSpec": "example.com/rte:1",
        "podExcludes": [{"namespace": "kube-*", "name": "[a-c]?"}, {"name": "x"}],
        "nodeGroups": [
            {"poolName": "gpu", "config": config, "annotations": dict.fromkeys("abcdefgh", "1")},
            {"machineConfigPoolSelector": {"matchLabels": {"pools.example.com/worker": ""}}},
            {"machineConfigPoolSelector": {}},
        ],
    }
    parsed = settings.parse(NumaSettings, spec, "numa")
    assert record.Content.of(parsed).load(NumaSettings) == parsed
    approved = settings.parse(NumaSettings, spec | {"allowReboot": "gpu", "paused": True}, "numa")
    assert record.Content.of(approved) == record.Content.of(parsed)


@pytest.mark.parametrize(
    ("period", "go"),
    [("90s", "1m30s"), ("1h", "1h0m0s"), ("1.5s", "1.5s"), (".5s", "500ms"), ("1500us", "1.5ms"), ("+10s", "10s")],
)
def test_a_period_takes_gos_form(period, go):
    assert durations.positive(period) == go


@hypothesis.given(strategies.integers(1, 2**63 - 1))
def test_gos_form_reads_back_as_itself(nanoseconds):
    written = durations.positive(f"{nanoseconds}ns")
    assert durations.positive(written) == written
