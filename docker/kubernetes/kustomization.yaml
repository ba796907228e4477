apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - autoscaler.yaml
labels:
  - pairs:
      app.kubernetes.io/name: tilecast
    includeSelectors: true
images:
  - name: tilecast
    newName: registry.invalid/tilecast # The repository that you pushed the image to.
    newTag: 0.1.0
