# Gleaner on one NVIDIA card of each node that has one, alone or beside the DaemonSet for CPUs:
# kubectl apply -k packaging/fleet/kubernetes-gpu
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kubernetes
patches:
  - target: {kind: DaemonSet}
    options: {allowNameChange: true}
    patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: gleaner-gpu
      spec:
        selector:
          matchLabels: {app.kubernetes.io/component: gpu}
        template:
          metadata:
            labels: {app.kubernetes.io/component: gpu}
          spec:
            nodeSelector:
              nvidia.com/gpu.present: "true" # as NVIDIA's GPU operator labels them
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: gleaner
                resources:
                  requests: {cpu: "1"} # to keep the card fed
                  limits: {cpu: "2", nvidia.com/gpu: 1}
            volumes:
              - name: data
                hostPath: {path: /var/lib/gleaner-gpu}
