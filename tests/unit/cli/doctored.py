"""What other programs publish of a node's EFA devices."""


def node_feature(node, attached, device="efa1"):
    """As NFD's worker writes it. Every instance has an ENA, which is of the same vendor."""
    devices = [{"attributes": {"vendor": "1d0f", "device": pci_id}} for pci_id in ["ec20", *[device] * attached]]
    return {
        "apiVersion": "nfd.k8s-sigs.io/v1alpha1",
        "kind": "NodeFeature",
        "metadata": {"name": node, "namespace": "default", "labels": {"nfd.node.kubernetes.io/node-name": node}},
        "spec": {"features": {"instances": {"pci.device": {"elements": devices}}}},
    }


def resource_slice(node, listed, usable, generation=1, product="Elastic Fabric Adapter (EFA)"):
    devices = [
        {
            "name": f"pci-0000-{bus:02x}-1b-0",
            "attributes": {"dra.net/pciDevice": {"string": product}, "dra.net/rdma": {"bool": bus < usable}},
        }
        for bus in range(listed)
    ]
    pool = {"name": node, "generation": generation, "resourceSliceCount": 1}
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceSlice",
        "metadata": {"name": f"{node}-{generation}"},
        "spec": {"driver": "dra.net", "nodeName": node, "pool": pool, "devices": devices},
    }


def device_class(driver="dra.net"):
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "DeviceClass",
        "metadata": {"name": "efa.networking.k8s.aws"},
        "spec": {"selectors": [{"cel": {"expression": f'device.driver == "{driver}"'}}]},
    }
