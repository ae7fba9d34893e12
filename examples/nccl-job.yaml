# An all-reduce between two p5 nodes. Fill in the resource that the stack exports, and an image that has PyTorch,
# libfabric and aws-ofi-nccl:
#
#   export EFA_RESOURCE=$(pulumi stack output efa --json | jq -r .resourceName) IMAGE=...
#   envsubst '$EFA_RESOURCE $IMAGE' < examples/nccl-job.yaml | kubectl apply -f -
#
# A log with "Libfabric" and "GDRDMA" used EFA and GPUDirect. "NET/Socket" means that NCCL fell back to TCP.
apiVersion: v1
kind: Service
metadata:
  name: nccl
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: nccl}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: nccl
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  backoffLimit: 0
  template:
    metadata:
      labels: {app: nccl}
    spec:
      restartPolicy: Never
      subdomain: nccl
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      # EFA traffic does not cross zones.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector: {matchLabels: {app: nccl}}
      containers:
        - name: all-reduce
          image: $IMAGE
          command:
            - torchrun
            - --nnodes=2
            - --nproc-per-node=8
            - --node-rank=$(RANK_OF_NODE)
            - --master-addr=nccl-0.nccl
            - --no-python
            - python
            - -c
            - |
              import os, torch, torch.distributed as dist
              torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
              dist.init_process_group("nccl")
              data = torch.ones(2**28, device="cuda")
              dist.all_reduce(data)
              assert data[0] == dist.get_world_size()
              dist.destroy_process_group()
          env:
            - name: RANK_OF_NODE
              valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
            - {name: FI_PROVIDER, value: efa}
            - {name: NCCL_DEBUG, value: INFO}
            # Remove this, and request hugepages-2Mi, on nodes that reserve huge pages.
            - {name: FI_EFA_USE_HUGE_PAGE, value: "0"}
          resources:
            limits:
              nvidia.com/gpu: 8
              $EFA_RESOURCE: 32
          volumeMounts:
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: shm
          emptyDir: {medium: Memory}
