apiVersion: v1
kind: Namespace
metadata:
  name: gleaner
  labels:
    # The stricter levels forbid a hostPath volume, and a DaemonSet has no other per-node storage.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: gleaner
value: -2147483648
preemptionPolicy: Never
description: Volunteer computing, which gives way to every other pod.
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gleaner
  namespace: gleaner
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gleaner
      app.kubernetes.io/component: cpu
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0 # two pods cannot share a node's directory
      maxUnavailable: 25%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gleaner
        app.kubernetes.io/component: cpu
    spec:
      priorityClassName: gleaner
      terminationGracePeriodSeconds: 60 # 5 more than --grace
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001 # may read the secret
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # The kubelet makes a hostPath directory for root, and fsGroup does not apply to it.
        - name: own-directory
          image: gleaner
          command: [chown, "10001:10001", /var/lib/gleaner]
          workingDir: /
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [CHOWN]}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: 100m, memory: 32Mi}
          volumeMounts:
            - {name: data, mountPath: /var/lib/gleaner}
      containers:
        - name: gleaner
          image: gleaner
          args: [--grace, "55", --device_name, $(NODE_NAME)]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          # Gleaner keeps to the limits. The small CPU request is its weight against other pods.
          resources:
            requests: {cpu: 10m, memory: 4Gi}
            limits: {cpu: "4", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # On a busy node the pod gets little CPU time, which is no reason to restart it.
          startupProbe:
            exec: {command: [boinccmd, --get_cc_status]}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 30
          readinessProbe:
            exec: {command: [boinccmd, --get_cc_status]}
            periodSeconds: 60
            timeoutSeconds: 30
          livenessProbe:
            exec: {command: [boinccmd, --get_cc_status]}
            periodSeconds: 120
            timeoutSeconds: 60
            failureThreshold: 5
          volumeMounts:
            - {name: data, mountPath: /var/lib/gleaner}
            - {name: accounts, mountPath: /run/gleaner, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # It holds the host's identity and the checkpoints, so a new pod is the same host.
        - name: data
          hostPath: {path: /var/lib/gleaner-cpu, type: DirectoryOrCreate}
        - name: accounts
          secret: {secretName: gleaner, defaultMode: 0440}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
