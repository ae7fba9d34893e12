# Two OpenShift workers with one EFA interface each. docs/aws.md shows how to fill in the variables.
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: ${CLUSTER_ID}-efa-${ZONE}
  namespace: openshift-machine-api
  labels:
    machine.openshift.io/cluster-api-cluster: ${CLUSTER_ID}
spec:
  replicas: 2
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: ${CLUSTER_ID}
      machine.openshift.io/cluster-api-machineset: ${CLUSTER_ID}-efa-${ZONE}
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: ${CLUSTER_ID}
        machine.openshift.io/cluster-api-machineset: ${CLUSTER_ID}-efa-${ZONE}
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
    spec:
      taints:
        - {key: nvidia.com/gpu, effect: NoSchedule}
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1beta1
          kind: AWSMachineProviderConfig
          # The Machine API attaches one interface, which is all that this type takes.
          instanceType: g6e.8xlarge
          networkInterfaceType: EFA
          deviceIndex: 0
          placementGroupName: ${PLACEMENT_GROUP}
          placement:
            region: ${REGION}
            availabilityZone: ${ZONE}
          # These four are JSON from a MachineSet of the installer's. The groups have EFA's added.
          ami: ${AMI}
          iamInstanceProfile: ${INSTANCE_PROFILE}
          subnet: ${SUBNET}
          securityGroups: ${SECURITY_GROUPS}
          blockDevices:
            - ebs: {volumeSize: 200, volumeType: gp3, encrypted: true}
          credentialsSecret: {name: aws-cloud-credentials}
          userDataSecret: {name: worker-user-data}
