# Keep it for workers alone: whoever may create a Pod in a namespace can mount every Secret in it.
apiVersion: v1
kind: Namespace
metadata:
  name: porthole
  labels:
    pod-security.kubernetes.io/enforce: restricted
