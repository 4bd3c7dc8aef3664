# kubectl apply --kustomize deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: porthole
resources:
  - namespace.yaml
  - rbac.yaml
  - network-policy.yaml
