# Needs an image of your own and a Secret named k8snotes: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: k8snotes
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
labels:
  - pairs:
      app.kubernetes.io/name: k8snotes
    includeSelectors: true
images:
  - name: k8snotes
    newName: registry.example.com/k8snotes
    newTag: 0.1.0
