# The lead's account. Workers run under the namespace's default one, without its token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: porthole-lead
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: porthole-lead
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, delete]
  # Attaching over a WebSocket needs `get`, and from Kubernetes 1.35 `create` too.
  - apiGroups: [""]
    resources: [pods/attach]
    verbs: [create, get]
  # Each window is a Secret, which the lead never reads back.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
  # Each run has one Job, which starts no Pod. It owns the rest, and expires unless the lead renews it.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: porthole-lead
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: porthole-lead
subjects:
  - kind: ServiceAccount
    name: porthole-lead
