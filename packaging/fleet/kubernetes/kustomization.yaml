# Gleaner on the spare CPUs of every node: kubectl apply -k packaging/fleet/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - gleaner.yaml
images:
  - name: gleaner
    newName: gleaner # where you have pushed the image
    newTag: 0.1.0
